//! Compares `drift` with brute force. The census's limits are made so small that layers, keys and values exceed them.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;
use proptest::prelude::*;

use super::model::{Case, KEYS, WORDS, ZOOMS, case};
use super::{baseline, is_true};
use crate::base::support::toml_file::TomlFile;
use crate::compare::drift::{Budgets, BuildFacts, DriftRule, Findings};
use crate::compare::explain::{Claim, KeyClaim};
use crate::compare::facts::{Facts, RegionFacts, TileFacts, TraceFinder};
use crate::gate::baseline::Baseline;
use crate::read::archive::ThinnedZooms;
use crate::snapshot::census::{Census, kind_of_type};
use crate::snapshot::store::Mode;
use crate::testing::seeded;

const NO_MINIMUM: &str = "[budget]\nmin_features = 0\nmin_tiles = 0\ndown_percent = 0";

/// Returns the baseline's census, cut to at most `limit` layers, keys and values.
fn folded(baseline: &Baseline, limit: usize) -> Census {
    let mut census = baseline.full_census().unwrap();
    for zoom in census.0.values_mut() {
        zoom.layers.rows_mut().for_each(|layer| layer.keys.cut(limit));
        zoom.layers.cut(limit);
        for key in zoom.layers.rows_mut().flat_map(|layer| layer.keys.rows_mut()) {
            if key.counts.as_ref().is_some_and(|counts| counts.len() > limit) {
                key.counts = None;
            }
        }
    }
    census
}

fn drift(case: &Case, limit: usize) -> Findings {
    let baselines = case.maps.as_ref().map(|map| baseline(map, case));
    let censuses = baselines.as_ref().map(|baseline| folded(baseline, limit));
    let regions = baselines.as_ref().map(|side| side.regions().unwrap());
    let facts = BuildFacts {
        census: Facts::between(censuses.as_ref(), Some(&case.policy)),
        regions: RegionFacts::between(&regions.old, Some(&regions.new).filter(|new| new.z == regions.old.z)),
        failed_landmarks: Vec::new(),
        tiles: TileFacts::by_zoom(baselines.as_ref().map(Baseline::side), censuses.as_ref(), |_| true).unwrap(),
        lost_attribution: None,
        thinned: &ThinnedZooms::default(),
        traces: TraceFinder::new(None),
    };
    let path = Path::new("drift.toml");
    Findings::of(&facts, &Budgets::parse(path, &TomlFile::new(path, NO_MINIMUM)).unwrap(), None).unwrap()
}

/// Something that brute force finds to be lost at one zoom. If there is no key, the layer itself lost features.
#[derive(Debug)]
struct Loss {
    z: u8,
    layer: &'static str,
    key: Option<&'static str>,
}

fn losses(case: &Case) -> Vec<Loss> {
    let mut losses = Vec::new();
    for (layer, z) in WORDS.into_iter().cartesian_product(ZOOMS) {
        let features = case.maps.as_ref().map(|map| map.features(layer, &[z]).count());
        if features.new < features.old {
            losses.push(Loss { z, layer, key: None });
            continue;
        }
        for key in KEYS {
            let values = case.maps.as_ref().map(|map| map.values(layer, key, &[z], &case.policy));
            let distinct =
                values.as_ref().map(|all| BTreeSet::from_iter(all.iter().map(|(_, v)| v.clone().by_value())));
            let kinds =
                distinct.as_ref().map(|all| BTreeSet::from_iter(all.iter().map(|v| kind_of_type(v.type_name()))));
            let loses_share = 4 * values.new.len() < 3 * values.old.len();
            if loses_share || !distinct.old.is_subset(&distinct.new) || !kinds.old.is_subset(&kinds.new) {
                losses.push(Loss { z, layer, key: Some(key) });
            }
        }
    }
    losses
}

/// Whether a finding is about the layer, key and zoom of the loss.
fn names(findings: &Findings, loss: &Loss) -> bool {
    findings.listed.iter().any(|finding| {
        finding.layer() == Some(loss.layer.as_bytes())
            && finding.statement.zooms.contains(&loss.z)
            && finding.key().map(|key| &**key) == loss.key.map(str::as_bytes)
    })
}

/// Whether the report says that it could not check the place where the loss is.
fn admits_blindness(findings: &Findings, loss: &Loss) -> bool {
    let is_of_unlisted = |claim: &Claim| matches!(claim, Claim::OtherLayers | Claim::OtherKeys | Claim::LayerUnlisted);
    let in_finding = findings.listed.iter().any(|finding| {
        is_of_unlisted(&finding.statement.claim)
            && finding.statement.zooms.contains(&loss.z)
            && finding.layer().is_none_or(|layer| layer == loss.layer.as_bytes())
    });
    let own_layer = format!("not checked: {} z", loss.layer);
    in_finding || findings.warnings.iter().any(|each| each.contains("some layers") || each.starts_with(&own_layer))
}

/// Whether the key already had too many values to count. This is the only case in which a loss goes unreported.
fn was_uncounted(case: &Case, loss: &Loss, limit: usize) -> bool {
    let values = |key: &str| case.maps.old.values(loss.layer, key, &[loss.z], &case.policy);
    loss.key.is_some_and(|key| values(key).into_iter().map(|(_, value)| value).unique().count() > limit)
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_loss_is_named_or_said_to_be_unseen_and_no_finding_is_false(case in case(), limit in 1..6_usize) {
        let findings = drift(&case, limit);
        for loss in losses(&case) {
            let is_told = names(&findings, &loss) || admits_blindness(&findings, &loss);
            prop_assert!(is_told || was_uncounted(&case, &loss, limit), "a silent pass of {loss:?}");
            prop_assert!(names(&findings, &loss) || limit < 5 || was_uncounted(&case, &loss, limit), "{loss:?}");
        }
        if case.mode == Mode::Leaves {
            for z in ZOOMS {
                let mut of_tiles = findings.listed.iter().filter(|finding| finding.rule == DriftRule::TileLost);
                let is_found = of_tiles.any(|finding| finding.statement.zooms.contains(&z));
                prop_assert_eq!(is_found, case.lost_tiles(&[z]) > 0);
            }
        }
        // The model knows neither regions nor samples.
        let is_modelled = |rule: DriftRule| {
            ![DriftRule::Region, DriftRule::PileUp, DriftRule::Number, DriftRule::Shift, DriftRule::Reshuffle].contains(&rule)
        };
        for finding in findings.listed.iter().filter(|it| is_modelled(it.rule) && it.statement.claim != Claim::Copies) {
            let is_of_folding = matches!(
                finding.statement.claim,
                Claim::OtherLayers | Claim::OtherKeys | Claim::LayerUnlisted
                    | Claim::Key { claim: KeyClaim::Unlisted | KeyClaim::Uncounted(_), .. }
            );
            prop_assert!(is_true(&finding.statement, &case) || is_of_folding && limit < 5, "untrue: {finding:?}");
        }
    }

    #[test]
    fn a_build_never_drifts_from_itself(mut case in case(), limit in 1..6_usize) {
        case.maps.new = case.maps.old.clone();
        prop_assert!(drift(&case, limit).listed.is_empty());
    }
}
