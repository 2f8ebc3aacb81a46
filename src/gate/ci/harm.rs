//! Finds the changes that are no losses, and that still must not merge unless they are declared.
//!
//! A build from the same data must not pass with damage that would stop a build from new data. So the rules of `drift`
//! that no loss stands for apply too, and so do two that only builds from the same data allow.

use std::collections::BTreeMap;

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_water_layer;
use crate::compare::drift::{Budgets, BuildFacts, DriftRule, Finding, Findings, Measure};
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, Facts, LabelFate, RegionFacts, Row};
use crate::gate::baseline::Baseline;
use crate::snapshot::census::{Dimension, Regions};

/// A label's point moves whenever the generator places it in another way, but seldom this far.
const MIN_MOVE_METRES: f64 = 100_000.0;
/// A layer that grows to this many times its size has probably taken in features of another kind.
const MIN_FACTOR_OF_GAIN: u64 = 5;
/// Features count as dropped if their number falls by this share, and their length or area by the next.
const MIN_SHARE_OF_FEATURES: f64 = 0.1;
const MIN_SHARE_OF_SIZE: f64 = 0.01;

/// Whether a layer has a tenth fewer points, or less length or area, in any region of a finding.
fn loses_size(finding: &Finding, regions: &RegionFacts) -> bool {
    let Fact::Known(layers) = &regions.layers else { return true };
    let own = Row::named(layers).filter(|(name, _)| finding.statement.layer.as_ref() == Some(*name));
    let mut amounts = own.flat_map(|(_, by_region)| finding.regions.iter().filter_map(|region| by_region.get(region)));
    amounts.any(|amounts| {
        // Regions record no points, so features stand for them where there is nothing else.
        let has_only_points = amounts.old.length == 0 && amounts.old.area == 0;
        let fall = amounts.old.beyond(amounts.new);
        has_only_points || Dimension::ALL.into_iter().any(|it| fall.of(it) > amounts.old.of(it) / 10)
    })
}

/// Whether a finding of `drift` is damage that the losses and the broken style layers do not already name.
fn is_damage(finding: &Finding, regions: &RegionFacts) -> bool {
    let statement = &finding.statement;
    match finding.rule {
        DriftRule::Label => match (&statement.claim, statement.detail.moved) {
            (Claim::Label { claim: LabelFate::Moved, .. }, Some(moved)) => moved.metres >= MIN_MOVE_METRES,
            _ => true,
        },
        DriftRule::Number | DriftRule::Spike => true,
        // A change of code may well add to a region, but more water takes land away.
        DriftRule::Region if !finding.is_loss() => finding.layer().is_some_and(|name| is_water_layer(&lossy(name))),
        // It may also merge the features there.
        DriftRule::Region => finding.measure() != Measure::Features || loses_size(finding, regions),
        DriftRule::Amount => {
            let is_of_size = matches!(statement.claim, Claim::Features | Claim::Length | Claim::Area);
            is_of_size
                && statement.figures.old > 0
                && statement.figures.new / statement.figures.old >= MIN_FACTOR_OF_GAIN
        }
        DriftRule::StyleBroken
        | DriftRule::Landmark
        | DriftRule::TileLost
        | DriftRule::LayerLost
        | DriftRule::KeyLost
        | DriftRule::ValueLost
        | DriftRule::TypeChanged
        | DriftRule::Names
        | DriftRule::KeyShare
        | DriftRule::ValueShare => false,
    }
}

/// The findings of `drift` that are damage in a change of code too. `facts` are those of the two baselines' censuses.
pub(super) fn findings(
    facts: Facts,
    baselines: Sides<&Baseline>,
    budgets: &Budgets,
    pool: &Pool,
) -> Result<Vec<Finding>> {
    let mut regions = Sides::<Regions>::default();
    if !baselines.map(|side| &side.roots.regions).are_equal() {
        let (old, new) = pool.both(|| baselines.old.regions(), || baselines.new.regions());
        regions = Sides { old: old?, new: new? };
    }
    let regions = RegionFacts::between(&regions.old, (regions.old.z == regions.new.z).then_some(&regions.new));
    let facts = BuildFacts { census: facts, regions, tiles: BTreeMap::new(), false_landmarks: Vec::new() };
    let mut findings = Findings::of(&facts, budgets, None).listed;
    findings.retain(|finding| is_damage(finding, &facts.regions));
    Ok(findings)
}

/// Whether a finding says only that a layer has more, which is what `LAYER:more` declares.
pub(super) fn is_gain(finding: &Finding) -> bool {
    matches!(finding.rule, DriftRule::Amount | DriftRule::Region) && !finding.is_loss()
}

fn falls_by(statement: &Statement, share: f64) -> bool {
    statement.figures.new as f64 <= (1.0 - share) * statement.figures.old as f64
}

/// The statements that say that lines were reversed, or that many small features were dropped.
///
/// Merging lines lowers only their number, and simplifying them only their length. If both fall, pieces are missing,
/// even though the length stays within its budget.
pub(super) fn damaging_statements<'a>(explanation: &[&'a Statement]) -> Vec<&'a Statement> {
    let is_fall_of_size =
        |it: &Statement| matches!(it.claim, Claim::Length | Claim::Area) && falls_by(it, MIN_SHARE_OF_SIZE);
    let is_fall_of_features = |it: &Statement| it.claim == Claim::Features && falls_by(it, MIN_SHARE_OF_FEATURES);
    let goes_with = |statement: &Statement, test: &dyn Fn(&Statement) -> bool| {
        explanation.iter().any(|other| test(other) && other.layer == statement.layer && other.shares_a_zoom(statement))
    };
    let is_damaging = |statement: &&Statement| {
        statement.claim == Claim::Direction
            || is_fall_of_features(statement) && goes_with(statement, &is_fall_of_size)
            || is_fall_of_size(statement) && goes_with(statement, &is_fall_of_features)
    };
    explanation.iter().copied().filter(is_damaging).collect()
}
