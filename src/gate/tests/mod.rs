//! The census's statements and `--expect`, against brute force on both builds.

mod model;

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::prelude::*;

use self::model::{Case, Map, ModelScope, ScopePart, ZOOMS, case};
use super::candidate::from_scratch;
use super::{Comparison, Intent};
use crate::archive::Archive;
use crate::baseline::{Baseline, Contract, Project};
use crate::canon::Scheme;
use crate::census::{Claim, KeyClaim, Statement, kind_of_type};
use crate::feature::Value;
use crate::scan::Scan;
use crate::store::Mode;
use crate::support::pool::Pool;
use crate::support::sides::Sides;
use crate::support::text::lossy;
use crate::support::verdict::Verdict;
use crate::testing::seeded;

fn baseline(map: &Map, case: &Case) -> Baseline {
    let folder = tempfile::tempdir().unwrap();
    map.write_folder(folder.path());
    let archive = Archive::open(folder.path()).unwrap();
    let dataset = Project::locate(Some(folder.path())).unwrap().dataset("model").unwrap();
    let pool = Pool::new(Some(1.try_into().unwrap()));
    let scan = Scan::new(&archive, &case.policy, Scheme::Two, &pool);
    from_scratch(&dataset, scan, &Contract::parse("{}").unwrap(), Some(case.mode)).unwrap().baseline
}

/// Whether brute force bears a statement out.
fn is_true(statement: &Statement, case: &Case) -> bool {
    let zooms = &statement.zooms;
    let layer = statement.layer.as_deref().map(lossy).unwrap_or_default();
    let maps = case.maps.as_ref();
    let features = maps.map(|map| map.features(&layer, zooms).count() as u64);
    let has_layer = |map: &Map, name: &str| zooms.iter().any(|z| map.layers(name, &[*z]).count() > 0);
    let is_same_without = |part: ScopePart| {
        let scope = [ModelScope { layer: Some(layer.clone()), part, zoom: None }];
        zooms.iter().all(|&z| maps.map(|map| map.masked(&scope).layer_text(&layer, z, &case.policy)).are_equal())
    };
    let figures = statement.figures;
    match &statement.claim {
        Claim::LayerRemoved => !has_layer(maps.new, &layer) && figures == features,
        Claim::LayerAdded => !has_layer(maps.old, &layer) && figures == features,
        Claim::LayerRenamed { to } => {
            let to = lossy(to);
            let renamed = maps.old.renamed(&layer, &to);
            let keeps_content =
                |z: u8| renamed.layer_text(&to, z, &case.policy) == maps.new.layer_text(&to, z, &case.policy);
            !has_layer(maps.new, &layer) && zooms.iter().all(|&z| keeps_content(z))
        }
        Claim::Features => figures == features,
        Claim::Geometry => is_same_without(ScopePart::Geometry),
        Claim::Content => features.are_equal() && !is_same_without(ScopePart::Attributes),
        Claim::Attributes => is_same_without(ScopePart::Attributes),
        Claim::Area => figures == maps.map(|map| map.features(&layer, zooms).map(|feature| feature.area()).sum()),
        Claim::Length => figures == maps.map(|map| map.features(&layer, zooms).map(|feature| feature.length()).sum()),
        Claim::GeometryType(name) => {
            figures
                == maps.map(|map| map.features(&layer, zooms).filter(|each| each.type_name() == *name).count() as u64)
        }
        Claim::Tiles => figures == maps.map(|map| map.tiles_with(&layer, zooms)),
        Claim::EmptyTiles => figures == maps.map(|map| map.empty_tiles(zooms)),
        Claim::PaintOrder => case.is_reordered || !case.policy.ordered_by.is_empty(),
        Claim::LayerOrder => maps.into_iter().any(Map::repeats_a_layer),
        Claim::Extent(_) | Claim::Version(_) | Claim::OtherLayers => false,
        Claim::Key { key, claim } => is_true_of_key(statement, &lossy(key), claim, case),
    }
}

fn is_true_of_key(statement: &Statement, key: &str, claim: &KeyClaim, case: &Case) -> bool {
    let layer = lossy(statement.layer.as_deref().unwrap());
    let values = |key: &str| case.maps.as_ref().map(|map| map.values(&layer, key, &statement.zooms, &case.policy));
    let count = |test: &dyn Fn(&Value<'_>) -> bool| {
        values(key).map(|values| values.iter().filter(|(_, value)| test(value)).count() as u64)
    };
    let of_type = |name: &str| count(&|value| [value.type_name(), kind_of_type(value.type_name())].contains(&name));
    let figures = statement.figures;
    match claim {
        KeyClaim::Removed | KeyClaim::Added | KeyClaim::Count => figures == count(&|_| true),
        KeyClaim::Renamed { to } => {
            let heir = values(&lossy(to));
            values(key).new.is_empty() && heir.old.into_iter().chain(values(key).old).sorted().eq(heir.new)
        }
        KeyClaim::Type(types) => {
            let before = of_type(types.old);
            let after = of_type(types.new);
            before.new < before.old && after.new == after.old + figures.new
        }
        KeyClaim::TypeCount(name) => figures == of_type(name),
        KeyClaim::Values => !values(key).are_equal() || case.maps.as_ref().into_iter().any(Map::repeats_a_key),
        KeyClaim::ValueRemoved(wanted) | KeyClaim::ValueAdded(wanted) | KeyClaim::ValueCount(wanted) => {
            figures == count(&|value| value.clone().by_value() == *wanted)
        }
    }
}

fn compare(baselines: &Sides<Baseline>, scopes: &[String]) -> Option<Comparison> {
    Comparison::of_tiles(baselines.as_ref(), 0, Intent { scopes, map_style: None }).ok()
}

fn is_accepted(baselines: &Sides<Baseline>, scopes: &[String]) -> bool {
    compare(baselines, scopes).is_some_and(|comparison| comparison.verdict() == Verdict::Expected)
}

/// The cases that `docs/changes.md` lists, in which the census cannot prove a change to be within its scopes.
fn may_be_unprovable(case: &Case, scopes: &[ModelScope]) -> bool {
    let maps = || case.maps.as_ref().into_iter();
    let has_part = |test: fn(&ScopePart) -> bool| scopes.iter().any(|scope| test(&scope.part));
    let has_order =
        maps().any(|map| map.repeats_a_layer() || map.repeats_a_key()) || !case.policy.ordered_by.is_empty();
    has_part(|part| *part == ScopePart::Geometry) && has_part(|part| matches!(part, ScopePart::Key(_)))
        || case.mode != Mode::Leaves && maps().any(|map| map.empty_tiles(&ZOOMS) > 0)
        || case.is_reordered && has_order
        || maps().any(|map| map.has_coinciding_features(&case.policy))
}

proptest! {
    #![proptest_config(seeded(700))]

    #[test]
    fn statements_are_true_and_complete_and_scopes_accept_what_they_should(case in case()) {
        let baselines = case.maps.as_ref().map(|map| baseline(map, &case));
        let plain = compare(&baselines, &[]).unwrap();
        let statements = plain.explanation.iter().flatten().map(|explained| &explained.statement).collect_vec();
        for statement in &statements {
            prop_assert!(is_true(statement, &case), "untrue: {statement:?}");
        }
        prop_assert_eq!(statements.is_empty(), !plain.content_differs());
        let mut named = BTreeSet::new();
        for statement in &statements {
            let heir = if let Claim::LayerRenamed { to } = &statement.claim { Some(to) } else { None };
            let layers = statement.layer.iter().chain(heir).map(|name| lossy(name));
            named.extend(layers.cartesian_product(statement.zooms.clone()));
        }
        prop_assert_eq!(named, case.differing_layers());

        let narrowest = plain.narrowest_scopes.iter().map(ToString::to_string).collect_vec();
        prop_assert_eq!(is_accepted(&baselines, &narrowest), plain.content_differs(), "{:?}", narrowest);
        for scopes in &case.scope_lists {
            let typed = scopes.iter().map(ToString::to_string).collect_vec();
            let is_within = case.is_within(scopes);
            if is_accepted(&baselines, &typed) {
                let mut maps = case.maps.as_ref().into_iter();
                let has_blind_spot = maps.any(|map| map.has_coinciding_features(&case.policy));
                prop_assert!(is_within || has_blind_spot, "a false pass: {typed:?}");
                prop_assert!(scopes.iter().all(|scope| case.layer_differs_in(scope)), "an idle scope: {typed:?}");
            } else if is_within && scopes.iter().all(|scope| case.part_differs_in(scope)) {
                prop_assert!(may_be_unprovable(&case, scopes), "a false alarm: {typed:?}");
            }
        }
    }
}

#[test]
fn the_generated_scopes_often_fit_and_often_do_not() {
    use proptest::strategy::ValueTree;
    let mut runner = proptest::test_runner::TestRunner::deterministic();
    let cases = (0..300).map(|_| case().new_tree(&mut runner).unwrap().current()).collect_vec();
    let fits = |case: &Case, scopes: &[ModelScope]| {
        case.is_within(scopes)
            && scopes.iter().all(|scope| case.part_differs_in(scope))
            && !may_be_unprovable(case, scopes)
    };
    let fitting = cases.iter().filter(|case| case.scope_lists.iter().any(|scopes| fits(case, scopes))).count();
    assert!((60..280).contains(&fitting), "{fitting} of 300 cases have scopes that must be accepted");
}
