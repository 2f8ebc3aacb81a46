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
use super::judged::RuleResults;
use super::keys::{KeyRules, OldKinds, old_kinds};
use super::{Budget, Budgets, DriftRule, Measure, Thinning, gains, labels, samples};
use crate::base::feature::{GeometryType, Value};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_ferry_layer;
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, Facts, KeyFacts, LayerFacts, LayerFactsByZoom, Row, Unknown, Unlisted};
use crate::snapshot::census::{GEOMETRY_TYPE_NAMES, Name, TILE_WIDTH, geometry_type_index};

/// People zoom in at least this far, even if the tiles end sooner. A tile of a lower zoom contains whole countries.
const MIN_VIEWED_ZOOM: u8 = 5;

pub(super) fn judge(facts: &Facts, budgets: &Budgets, thinning: &Thinning, judged: &mut RuleResults) {
    for (&z, zoom) in &facts.0 {
        if zoom.repeats_a_layer.new && !zoom.repeats_a_layer.old {
            judged.find(DriftRule::LayerLost, Statement::new(None, z, Claim::RepeatedLayers, Sides::default()));
        }
        for row in &zoom.layers {
            if let Row::Unlisted(unlisted) = row {
                judge_unlisted(z, unlisted, budgets.of_layer(None), judged);
            }
        }
    }
    let old_kinds = old_kinds(facts);
    for (name, zooms) in facts.by_layer() {
        judge_layer(name, &zooms, budgets.of_layer(Some(name)), thinning, &old_kinds, judged);
    }
}

/// Applies the rules for one layer, and for its keys, at each of its zooms.
fn judge_layer(
    name: &Name,
    zooms: &LayerFactsByZoom<'_>,
    budget: Budget,
    thinning: &Thinning,
    old_kinds: &OldKinds<'_>,
    judged: &mut RuleResults,
) {
    let identifiers = &Identifiers::of(zooms, budget);
    let has_vanished = has_vanished(zooms);
    let overzoom = MIN_VIEWED_ZOOM.saturating_sub(zooms.keys().last().copied().unwrap_or(0));
    for (&z, &layer) in zooms {
        if !layer.is_present.new && (has_vanished || is_large(layer, budget)) {
            judged.find(DriftRule::LayerLost, Statement::new(Some(name), z, Claim::LayerRemoved, layer.features));
            continue;
        }
        judge_amounts(z, name, zooms, budget, judged);
        if !layer.is_present.new {
            continue;
        }
        judge_shapes(z, name, layer, budget, judged);
        judge_spikes(z, name, zooms, budget, judged);
        let is_thinned = thinning.includes(name, z);
        if !is_thinned {
            labels::judge_names(z, name, layer, budget, judged);
            labels::judge_garbling(z, name, layer, budget, judged);
        }
        let budget = if is_thinned { budget.when_thinned() } else { budget };
        KeyRules { z, name, layer, budget, old_kinds, identifiers, is_thinned, overzoom, judged }.judge();
    }
    if let Some((&z, layer)) = zooms.iter().rfind(|(_, layer)| layer.is_present == Sides::same(true)) {
        samples::judge(z, name, layer, budget, identifiers, judged);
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
    has_large_area || budget.counts(layer.features.old)
}

fn judge_amounts(z: u8, name: &Name, zooms: &LayerFactsByZoom<'_>, budget: Budget, judged: &mut RuleResults) {
    let layer = zooms[&z];
    for amount in AMOUNTS {
        let figures = match layer.amounts {
            Fact::Known(amounts) => amounts.map(amount.of),
            Fact::Unknown(_) if amount.measure == Measure::Features => layer.features,
            Fact::Unknown(why) => {
                judged.cannot_judge(DriftRule::Amount, None, z, "the lengths and areas of layers", why);
                continue;
            }
        };
        let is_ordinary_gain =
            || figures.new > figures.old && gains::is_ordinary_in_layer(name, zooms, z, &amount, budget);
        if budget.is_exceeded(amount.measure, figures) && !is_ordinary_gain() {
            judged.find(DriftRule::Amount, Statement::new(Some(name), z, amount.claim, figures));
        }
    }
}

/// Finds damage that does not change the number of features. Points need these checks most, because they have no length
/// or area that would show it.
fn judge_shapes(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, judged: &mut RuleResults) {
    let mut find = |claim: Claim, figures: Sides<u64>| {
        judged.find(DriftRule::Amount, Statement::new(Some(name), z, claim, figures));
    };
    let features = layer.features;
    for (index, type_name) in GEOMETRY_TYPE_NAMES.into_iter().enumerate() {
        let counts = layer.geometry_types.map(|counts| counts[index]);
        if budget.loses_share(counts, features) {
            find(Claim::GeometryType(type_name), counts);
        }
    }
    let is_of_points = layer.geometry_types.old[geometry_type_index(GeometryType::POINT)] == features.old;
    if is_of_points && budget.loses_share(layer.vertices, features) {
        find(Claim::Vertices, layer.vertices);
    }
    if layer.is_present.old && !layer.extent.are_equal() {
        find(Claim::Extent(layer.extent), features);
    }
    match &layer.reading {
        Fact::Known(reading) if is_of_points && budget.loses_share(reading.points_inside, layer.vertices) => {
            find(Claim::PointsInside, reading.points_inside);
        }
        Fact::Unknown(why) if is_of_points => {
            judged.cannot_judge(DriftRule::Amount, None, z, "whether points lie inside their tiles", *why);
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

/// Applies the rule `spike`. A dragged node makes long straight segments. Ferry routes have them too, and are ignored.
fn judge_spikes(z: u8, name: &Name, zooms: &LayerFactsByZoom<'_>, budget: Budget, judged: &mut RuleResults) {
    let layer = zooms[&z];
    let amounts = match layer.amounts {
        Fact::Known(amounts) => amounts,
        Fact::Unknown(why) => return judged.cannot_judge(DriftRule::Spike, None, z, "spikes in lines", why),
    };
    let ferry = Value::String(b"ferry".into());
    let of_ferries = |(_, key): (&Name, &KeyFacts)| match &key.reading {
        Fact::Known(reading) => {
            reading.tallies.get(&ferry).map(|tallies| tallies.map(|tally| tally.amounts.long_segments))
        }
        Fact::Unknown(_) => None,
    };
    let ferries = Row::named(&layer.keys).filter_map(of_ferries).max().unwrap_or_default();
    let figures = amounts.zip(ferries).map(|(amounts, ferries)| amounts.long_segments.saturating_sub(ferries));
    let gain = figures.new.saturating_sub(figures.old);
    let is_of_ferries = is_ferry_layer(&lossy(name));
    let usual_gain = if has_straight_lines(zooms) { figures.old / 2 } else { figures.old / 10 };
    if gain > usual_gain && gain as f64 >= budget.min_spikes && layer.is_present.old && !is_of_ferries {
        judged.find(DriftRule::Spike, Statement::new(Some(name), z, Claim::LongSegments, figures));
    }
}

/// Checks the layers that are beyond the census's limit, of which only the total number of features is known.
pub(super) fn judge_unlisted(z: u8, unlisted: &Unlisted, budget: Budget, judged: &mut RuleResults) {
    if unlisted.is_kept == Fact::Known(true) {
        return;
    }
    for (name, &features) in unlisted.crowded_out.iter().filter(|(_, features)| budget.counts(**features)) {
        judged.find(DriftRule::LayerLost, Statement::new(Some(name), z, Claim::LayerUnlisted, Sides::same(features)));
    }
    // Any decrease of the total could be the loss of one whole layer.
    let fall = unlisted.count.old.saturating_sub(unlisted.count.new);
    if budget.counts(fall) || budget.is_exceeded(Measure::Features, unlisted.count) {
        judged.find(DriftRule::Amount, Statement::new(None, z, Claim::OtherLayers, unlisted.count));
    } else {
        judged.cannot_judge(DriftRule::LayerLost, None, z, "some layers", Unknown::TooManyNames);
    }
}
