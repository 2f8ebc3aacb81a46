//! Property tests that compare the gate with brute force, which reads every feature of both builds.
//!
//! `model` generates pairs of small maps. This file tests the statements and `--expect`. The other files test `drift`,
//! the losses, and the checks of the map's style.

mod drift;
mod losses;
mod model;
mod style;

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::prelude::*;

use self::model::{Case, Map, ModelScope, ScopePart, WORDS, ZOOMS, case};
use super::candidate::{Candidate, from_scratch};
use super::{Comparison, ComparisonContext, Intent};
use crate::base::feature::Value;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::support::verdict::Verdict;
use crate::compare::explain::{Claim, KeyClaim, Statement};
use crate::compare::facts::{EvaluatedStyle, LabelFate, ValueExample};
use crate::gate::baseline::{Baseline, Contract, Project};
use crate::read::archive::Archive;
use crate::snapshot::census::{Extras, kind_of_type};
use crate::snapshot::scan::Scan;
use crate::snapshot::store::Mode;
use crate::testing::seeded;

fn baseline(map: &Map, case: &Case) -> Baseline {
    candidate(map, case, Extras::default()).baseline
}

fn candidate(map: &Map, case: &Case, extras: Extras<'_>) -> Candidate {
    let folder = tempfile::tempdir().unwrap();
    map.write_folder(folder.path());
    let archive = Archive::open(folder.path()).unwrap();
    let dataset = Project::locate(Some(folder.path())).unwrap().dataset("model").unwrap();
    let pool = Pool::new(Some(1.try_into().unwrap()));
    let scan = Scan::new(&archive, &case.policy, &pool);
    from_scratch(&dataset, scan, &Contract::parse("{}").unwrap(), Some(case.mode), extras, None).unwrap()
}

/// Whether brute force confirms a statement. A claim that the generated maps cannot cause is always false.
fn is_true(statement: &Statement, case: &Case) -> bool {
    let zooms = &statement.zooms;
    let layer = statement.layer.as_deref().map(lossy).unwrap_or_default();
    let maps = case.maps.as_ref();
    let features = maps.map(|map| map.features(&layer, zooms).count() as u64);
    let has_layer = |map: &Map, name: &str| zooms.iter().any(|z| map.layers(name, &[*z]).count() > 0);
    let is_same_without = |part: ScopePart| zooms.iter().all(|&z| case.is_same_without(&layer, z, part.clone()));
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
        Claim::BufferCopies => false,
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
        Claim::PaintOrder | Claim::PaintOrderUnknown => zooms.iter().all(|&z| !case.keeps_paint_order(&layer, z)),
        Claim::TilesLost | Claim::Holes => (1..=case.lost_tiles(zooms)).contains(&(figures.old - figures.new)),
        Claim::RepeatedLayers => maps.new.repeats_a_layer(),
        Claim::RepeatedKeys => maps.new.repeats_a_key(),
        Claim::Vertices => figures == maps.map(|map| map.features(&layer, zooms).map(|each| each.vertices()).sum()),
        Claim::Ids => is_same_without(ScopePart::Ids),
        Claim::Direction => zooms.iter().all(|&z| {
            let zoom = [z];
            maps.new.features(&layer, &zoom).any(|line| line.is_reversed)
        }),
        Claim::PointsInside => {
            figures == maps.map(|map| map.features(&layer, zooms).filter(|each| each.vertices() == 1).count() as u64)
        }
        Claim::NamesLost => {
            let lost = |&z: &u8| {
                let names = case.kept_names(&layer, z);
                names.old - names.new
            };
            figures.old - figures.new == zooms.iter().map(lost).sum::<u64>()
        }
        Claim::Label { name, claim } => zooms.iter().all(|&z| is_true_of_label(&layer, z, &lossy(name), claim, case)),
        Claim::LongSegments
        | Claim::Landmark { .. }
        | Claim::ShapesChanged
        | Claim::Pile
        | Claim::Copies
        | Claim::FeaturesAppeared
        | Claim::FeaturesStrayed
        | Claim::AttributionRemoved(_)
        | Claim::Drawn { .. }
        | Claim::Undrawn => false,
        Claim::LayerOrder => maps.into_iter().any(Map::repeats_a_layer),
        Claim::Extent(_) | Claim::Version(_) | Claim::OtherLayers | Claim::OtherKeys | Claim::LayerUnlisted => false,
        Claim::Key { key, claim } => {
            is_true_of_key(statement, &lossy(key), claim, case) && has_true_detail(statement, &lossy(key), case)
        }
    }
}

fn is_true_of_label(layer: &str, z: u8, name: &str, claim: &LabelFate, case: &Case) -> bool {
    let places = |name: &str| case.maps.as_ref().map(|map| map.label_places(layer, z, name));
    let own = places(name);
    match claim {
        LabelFate::Gone | LabelFate::Later { .. } => own.new.len() < own.old.len(),
        LabelFate::Renamed { to } => own.new.len() < own.old.len() && !own.old.is_disjoint(&places(&lossy(to)).new),
        LabelFate::Moved => !own.old.is_subset(&own.new) && !own.new.is_subset(&own.old),
        LabelFate::New => own.new.len() > own.old.len(),
        LabelFate::Translated { .. } | LabelFate::OtherNames => false,
    }
}

/// Whether the old and new value of each example exist in the maps, and the minimum, maximum and mean are correct.
fn has_true_detail(statement: &Statement, key: &str, case: &Case) -> bool {
    let layer = lossy(statement.layer.as_deref().unwrap());
    let values = case.maps.as_ref().map(|map| map.values(&layer, key, &statement.zooms, &case.policy));
    let has = |value: &Option<Value<'_>>, values: &[(String, Value<'_>)]| {
        value.as_ref().is_none_or(|value| values.iter().any(|(_, each)| each == value))
    };
    let is_real = |example: &ValueExample| has(&example.old, &values.old) && has(&example.new, &values.new);
    let numbers = values.new.iter().filter_map(|(_, value)| value.number()).collect_vec();
    statement.detail.examples.iter().all(is_real)
        && statement.detail.numbers.is_none_or(|spreads| {
            let mean = numbers.iter().sum::<f64>() / numbers.len() as f64;
            numbers.iter().copied().minmax().into_option() == Some((spreads.new.least, spreads.new.greatest))
                && (mean - spreads.new.mean).abs() < 1e-9
        })
}

fn is_true_of_key(statement: &Statement, key: &str, claim: &KeyClaim, case: &Case) -> bool {
    let layer = lossy(statement.layer.as_deref().unwrap());
    let values = |key: &str| case.maps.as_ref().map(|map| map.values(&layer, key, &statement.zooms, &case.policy));
    let count = |test: &dyn Fn(&Value<'_>) -> bool| {
        values(key).map(|values| values.iter().filter(|(_, value)| test(value)).count() as u64)
    };
    let of_type = |name: &str| count(&|value| [value.type_name(), kind_of_type(value.type_name())].contains(&name));
    let size = |value: Option<&Value<'_>>, index: usize| {
        case.sizes(&layer, &statement.zooms, Some(key), value).map(|sizes| sizes[index])
    };
    let figures = statement.figures;
    match claim {
        KeyClaim::Removed | KeyClaim::Count => figures == count(&|_| true),
        KeyClaim::Added => {
            let all = BTreeSet::from_iter(values(key).new.into_iter().map(|(_, value)| value.by_value()));
            figures == count(&|_| true) && statement.detail.values.as_ref().is_none_or(|listed| *listed == all)
        }
        KeyClaim::Merged { into: one } | KeyClaim::Split { from: one } => {
            let others = statement.detail.values.as_ref().unwrap();
            let mut values = values(key);
            if matches!(claim, KeyClaim::Split { .. }) {
                values = values.swapped();
            }
            let holders = |side: &[(String, Value<'static>)], test: &dyn Fn(&Value<'static>) -> bool| {
                side.iter()
                    .filter(|(_, value)| test(&value.clone().by_value()))
                    .map(|(holder, _)| holder.clone())
                    .counts()
            };
            let of_one = values.as_ref().map(|side| holders(side, &|value| value == one));
            let of_others = holders(&values.old, &|value| others.contains(value));
            let mut gained = of_one.new.iter().filter(|(holder, count)| of_one.old.get(*holder) < Some(count));
            gained.all(|(holder, _)| of_others.contains_key(holder))
                && of_one.new.values().sum::<usize>() == of_one.old.values().sum::<usize>() + figures.new as usize
        }
        KeyClaim::Length => figures == size(None, 1),
        KeyClaim::Area => figures == size(None, 2),
        KeyClaim::ValueLength(value) => figures == size(Some(value), 1),
        KeyClaim::ValueArea(value) => figures == size(Some(value), 2),
        KeyClaim::ValueCount(value) if figures == size(Some(value), 0) => true,
        KeyClaim::Scaled(_) => false,
        KeyClaim::Renamed { to } => {
            let heir = values(&lossy(to));
            values(key).new.is_empty() && heir.old.into_iter().chain(values(key).old).sorted().eq(heir.new)
        }
        KeyClaim::Type(types) => {
            let before = of_type(types.old);
            let after = of_type(types.new);
            before.new < before.old && after.new == after.old + figures.new
        }
        KeyClaim::Unlisted | KeyClaim::Uncounted(_) => false,
        KeyClaim::Garbled | KeyClaim::ValuesLost | KeyClaim::Reshuffled => false,
        KeyClaim::FewValues(few) => statement.zooms.iter().all(|&z| {
            let values = case.maps.new.values(&layer, key, &[z], &case.policy);
            values.into_iter().map(|(_, value)| value.by_value()).unique().count() as u64 == *few
        }),
        KeyClaim::TypeCount(name) => figures == of_type(name),
        KeyClaim::Values | KeyClaim::Numbers => {
            !values(key).are_equal() || case.maps.as_ref().into_iter().any(Map::repeats_a_key)
        }
        KeyClaim::ValueRemoved(wanted)
        | KeyClaim::ValueAdded(wanted)
        | KeyClaim::ValueCount(wanted)
        | KeyClaim::ClassChanged(wanted) => figures == count(&|value| value.clone().by_value() == *wanted),
    }
}

fn compare(baselines: &Sides<Baseline>, scopes: &[String]) -> Option<Comparison> {
    compare_in_style(baselines.as_ref(), scopes, None)
}

fn compare_in_style(
    baselines: Sides<&Baseline>,
    scopes: &[String],
    style: Option<&EvaluatedStyle<'_>>,
) -> Option<Comparison> {
    let folder = tempfile::tempdir().unwrap();
    let dataset = &Project::locate(Some(folder.path())).unwrap().dataset("model").unwrap();
    std::fs::create_dir_all(dataset.corpus()).unwrap();
    std::fs::write(dataset.file("drift.toml"), losses::BUDGETS).unwrap();
    Comparison::of_tiles(
        baselines,
        0,
        ComparisonContext { dataset, intent: Intent { scopes, ..Intent::default() }, style, pool: &Pool::new(None) },
    )
    .ok()
}

fn is_accepted(baselines: &Sides<Baseline>, scopes: &[String]) -> bool {
    compare(baselines, scopes).is_some_and(|comparison| comparison.verdict() == Verdict::Expected)
}

/// Whether this is one of the cases in which the census cannot prove that a change is within its scopes.
/// `docs/reference/changes.md` lists them.
fn may_be_unprovable(case: &Case, scopes: &[ModelScope]) -> bool {
    let maps = || case.maps.as_ref().into_iter();
    let has_part = |test: fn(&ScopePart) -> bool| scopes.iter().any(|scope| test(&scope.part));
    let has_order =
        maps().any(|map| map.repeats_a_layer() || map.repeats_a_key()) || !case.policy.ordered_by.is_empty();
    let kinds_of_part = [
        has_part(|part| matches!(part, ScopePart::Geometry | ScopePart::Direction)),
        has_part(|part| matches!(part, ScopePart::Key(_))),
        has_part(|part| *part == ScopePart::Ids),
        has_part(|part| matches!(part, ScopePart::Class(..))),
    ];
    let has_repeats = maps().any(|map| map.repeats_a_layer() || map.repeats_a_key());
    let class_keys =
        scopes.iter().filter_map(|it| if let ScopePart::Class(key, ..) = &it.part { Some(key) } else { None });
    let may_hide_loss = case.lost_tiles(&ZOOMS) > 0
        || WORDS.into_iter().cartesian_product(ZOOMS).any(|(layer, z)| case.has_retyped_key(layer, z));
    let has_reversed_line = WORDS.iter().any(|name| case.maps.new.features(name, &ZOOMS).any(|line| line.is_reversed));
    kinds_of_part.iter().filter(|is_there| **is_there).count() > 1
        || has_repeats && has_part(|part| matches!(part, ScopePart::Class(..) | ScopePart::More))
        || class_keys.unique().count() > 1
        || may_hide_loss && has_part(|part| *part == ScopePart::More)
        || has_reversed_line && !has_part(|part| *part == ScopePart::Direction)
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
                let is_exact = |it: &ModelScope| matches!(it.part, ScopePart::Class(..) | ScopePart::More | ScopePart::Whole);
                let has_blind_spot =
                    !scopes.iter().all(is_exact) && maps.any(|map| map.has_coinciding_features(&case.policy));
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
    let kinds: [fn(&ModelScope) -> bool; 2] =
        [|scope| matches!(scope.part, ScopePart::Class(..)), |scope| scope.part == ScopePart::More];
    for is_of_kind in kinds {
        let lists = cases.iter().flat_map(|case| case.scope_lists.iter().map(move |scopes| (case, scopes)));
        let counts = lists.filter(|(_, scopes)| scopes.iter().all(is_of_kind)).counts_by(|(case, it)| fits(case, it));
        assert!(counts[&true] >= 30 && counts[&false] >= 30, "{counts:?}");
    }
}
