//! The rules that look at a whole layer at one zoom.
//!
//! `layer-lost`: a layer is gone from a zoom, or tiles begin to repeat a layer's name.
//!
//! Minimum: 20 features, or a quarter of a tile's area; 3 features in total if it is gone from every zoom.
//!
//! Why it matters: the layer is not drawn.
//!
//! `spike`: a layer other than ferries gains over 10% in straight segments that cross three quarters of a tile; or over
//! 50%, if such segments are usual in it.
//!
//! Minimum: 10 segments.
//!
//! Why it matters: nodes were dragged, or roads vandalised.
//!
//! `amount`: a layer's features, length or area at a zoom fell by over 10%, or rose by over 50% in a way that normal
//! edits do not explain; over a tenth of its features were duplicated; a geometry type, or the points inside the tiles,
//! lost over 25% of their share; or the extent changed.
//!
//! Minimum: 200 features, 3 tile widths or 1 tile's area; if half is lost, 20, 1 or 0.25.
//!
//! Why it matters: the input was truncated or duplicated.

use super::finding::AMOUNTS;
use super::identifiers::Identifiers;
use super::keys::{KeyRules, OldKinds, old_kinds};
use super::results::RuleResults;
use super::{Budget, Budgets, DriftRule, Measure, Thinning, gains, labels, samples};
use crate::base::feature::{GeometryType, Value};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_ferry_layer;
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, Facts, LayerFacts, LayerFactsByZoom, Row, Unknown, Unlisted};
use crate::snapshot::census::{GEOMETRY_TYPE_NAMES, Name, TILE_WIDTH, geometry_type_index};

/// People zoom in at least this far, even if the tiles end sooner. A tile of a lower zoom contains whole countries.
const MIN_VIEWED_ZOOM: u8 = 5;

/// Applies the rules for whole layers, and those for their keys, names and samples.
pub(super) fn check(facts: &Facts, budgets: &Budgets, thinning: &Thinning, results: &mut RuleResults) {
    for (&z, zoom) in &facts.0 {
        if zoom.repeats_a_layer.new && !zoom.repeats_a_layer.old {
            results.report(DriftRule::LayerLost, Statement::new(None, z, Claim::RepeatedLayers, Sides::default()));
        }
        for row in &zoom.layers {
            if let Row::Unlisted(unlisted) = row {
                check_unlisted(z, unlisted, budgets.of_layer(None), results);
            }
        }
    }
    let old_kinds = old_kinds(facts);
    for (name, zooms) in facts.by_layer() {
        check_layer(name, &zooms, budgets.of_layer(Some(name)), thinning, &old_kinds, results);
    }
}

/// Applies the rules for one layer, and for its keys, at each of its zooms.
fn check_layer(
    name: &Name,
    zooms: &LayerFactsByZoom<'_>,
    budget: Budget,
    thinning: &Thinning,
    old_kinds: &OldKinds<'_>,
    results: &mut RuleResults,
) {
    let identifiers = &Identifiers::of(zooms, budget);
    let has_vanished = has_vanished(zooms);
    let overzoom = MIN_VIEWED_ZOOM.saturating_sub(zooms.keys().last().copied().unwrap_or(0));
    for (&z, &layer) in zooms {
        if !layer.is_present.new && (has_vanished || is_large(layer, budget)) {
            results.report(DriftRule::LayerLost, Statement::new(Some(name), z, Claim::LayerRemoved, layer.features));
            continue;
        }
        check_amounts(z, name, zooms, budget, results);
        if !layer.is_present.new {
            continue;
        }
        check_shapes(z, name, layer, budget, results);
        check_spikes(z, name, zooms, budget, results);
        let is_thinned = thinning.includes(name, z);
        if !is_thinned {
            labels::check_names(z, name, layer, budget, results);
            labels::check_garbling(z, name, layer, budget, results);
        }
        let budget = if is_thinned { budget.when_thinned() } else { budget };
        KeyRules { z, name, layer, budget, old_kinds, identifiers, is_thinned, overzoom, results }.check();
    }
    // The samples are compared only once, at the highest zoom at which both sides have the layer.
    if let Some((&z, layer)) = zooms.iter().rfind(|(_, layer)| layer.is_present == Sides::same(true)) {
        samples::check(z, name, layer, budget, identifiers, results);
    }
}

/// Whether a layer is gone from every zoom. Its features are counted over all zooms, as a report counts them.
fn has_vanished(zooms: &LayerFactsByZoom<'_>) -> bool {
    const MIN_FEATURES: u64 = 3;
    let features = zooms.values().map(|layer| layer.features.old).fold(0, u64::saturating_add);
    features >= MIN_FEATURES && zooms.values().all(|layer| !layer.is_present.new)
}

/// Whether the old layer was large enough at this zoom for its loss to be a finding.
fn is_large(layer: &LayerFacts, budget: Budget) -> bool {
    let has_large_area = match layer.amounts {
        Fact::Known(amounts) => budget.minimums.reached_by(Measure::Area, amounts.old.area),
        // The area is unknown, and even a few polygons may have covered a large one.
        Fact::Unknown(_) => layer.geometry_types.old[geometry_type_index(GeometryType::POLYGON)] > 0,
    };
    has_large_area || budget.is_enough(layer.features.old)
}

/// Checks the layer's area, length and number of features at zoom `z` against the budget.
fn check_amounts(z: u8, name: &Name, zooms: &LayerFactsByZoom<'_>, budget: Budget, results: &mut RuleResults) {
    let layer = zooms[&z];
    for amount in AMOUNTS {
        let figures = match layer.amounts {
            Fact::Known(amounts) => amounts.map(amount.of),
            Fact::Unknown(_) if amount.measure == Measure::Features => layer.features,
            Fact::Unknown(why) => {
                results.cannot_check(DriftRule::Amount, None, z, "the lengths and areas of layers", why);
                continue;
            }
        };
        if !budget.is_exceeded(amount.measure, figures) {
            continue;
        }
        let is_ordinary_gain =
            figures.new > figures.old && gains::is_ordinary_in_layer(name, zooms, z, &amount, budget);
        if !is_ordinary_gain {
            results.report(DriftRule::Amount, Statement::new(Some(name), z, amount.claim, figures));
        }
    }
}

/// Finds damage that does not change the number of features. Points need these checks most, because they have no length
/// or area that would show it.
fn check_shapes(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, results: &mut RuleResults) {
    let mut report = |claim: Claim, figures: Sides<u64>| {
        results.report(DriftRule::Amount, Statement::new(Some(name), z, claim, figures));
    };
    let features = layer.features;
    for (index, type_name) in GEOMETRY_TYPE_NAMES.into_iter().enumerate() {
        let counts = layer.geometry_types.map(|counts| counts[index]);
        if budget.loses_share(counts, features) {
            report(Claim::GeometryType(type_name), counts);
        }
    }
    let is_of_points = layer.geometry_types.old[geometry_type_index(GeometryType::POINT)] == features.old;
    if is_of_points && budget.loses_share(layer.vertices, features) {
        report(Claim::Vertices, layer.vertices);
    }
    if layer.is_present.old && !layer.extent.are_equal() {
        report(Claim::Extent(layer.extent), features);
    }
    match &layer.reading {
        Fact::Known(reading) if is_of_points && budget.loses_share(reading.points_inside, layer.vertices) => {
            report(Claim::PointsInside, reading.points_inside);
        }
        Fact::Unknown(why) if is_of_points => {
            results.cannot_check(DriftRule::Amount, None, z, "whether points lie inside their tiles", *why);
        }
        Fact::Known(_) | Fact::Unknown(_) => {}
    }
}

/// Whether long straight segments are usual in a layer, as they are in a layer of cables or air routes.
fn has_straight_lines(zooms: &LayerFactsByZoom<'_>) -> bool {
    zooms.values().any(|layer| match layer.amounts {
        Fact::Known(Sides { old, .. }) => old.long_segments >= (old.length / (10 * TILE_WIDTH)).max(20),
        Fact::Unknown(_) => false,
    })
}

/// Returns the number of long segments in a layer's ferry routes, which are the features with the value `ferry`. If
/// several keys have that value, the one with the most such segments on the old side is used.
fn long_segments_of_ferries(layer: &LayerFacts) -> Sides<u64> {
    let ferry = Value::String(b"ferry".into());
    let mut most = Sides::default();
    for (_, key) in Row::named(&layer.keys) {
        if let Fact::Known(reading) = &key.reading
            && let Some(tallies) = reading.tallies.get(&ferry)
        {
            most = most.max(tallies.map(|tally| tally.amounts.long_segments));
        }
    }
    most
}

/// Applies the rule `spike`. A dragged node makes long straight segments. Ferry routes have them too, and are ignored.
fn check_spikes(z: u8, name: &Name, zooms: &LayerFactsByZoom<'_>, budget: Budget, results: &mut RuleResults) {
    let layer = zooms[&z];
    let amounts = match layer.amounts {
        Fact::Known(amounts) => amounts,
        Fact::Unknown(why) => return results.cannot_check(DriftRule::Spike, None, z, "spikes in lines", why),
    };
    let ferries = long_segments_of_ferries(layer);
    let figures = amounts.zip(ferries).map(|(amounts, ferries)| amounts.long_segments.saturating_sub(ferries));
    let gain = figures.new.saturating_sub(figures.old);
    let is_of_ferries = is_ferry_layer(&lossy(name));
    let usual_gain = if has_straight_lines(zooms) { figures.old / 2 } else { figures.old / 10 };
    if gain > usual_gain && gain as f64 >= budget.min_spikes && layer.is_present.old && !is_of_ferries {
        results.report(DriftRule::Spike, Statement::new(Some(name), z, Claim::LongSegments, figures));
    }
}

/// Checks the layers that are beyond the census's limit, of which only the total number of features is known.
pub(super) fn check_unlisted(z: u8, unlisted: &Unlisted, budget: Budget, results: &mut RuleResults) {
    if unlisted.is_kept == Fact::Known(true) {
        return;
    }
    for (name, &features) in unlisted.crowded_out.iter().filter(|(_, features)| budget.is_enough(**features)) {
        results
            .report(DriftRule::LayerLost, Statement::new(Some(name), z, Claim::LayerUnlisted, Sides::same(features)));
    }
    // Any decrease of the total could be the loss of one whole layer.
    let fall = unlisted.count.old.saturating_sub(unlisted.count.new);
    if budget.is_enough(fall) || budget.is_exceeded(Measure::Features, unlisted.count) {
        results.report(DriftRule::Amount, Statement::new(None, z, Claim::OtherLayers, unlisted.count));
    } else {
        results.cannot_check(DriftRule::LayerLost, None, z, "some layers", Unknown::TooManyNames);
    }
}
