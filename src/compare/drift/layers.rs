//! The rules that look at a whole layer at one zoom.
//!
//! `layer-lost`: a layer is gone from a zoom, or tiles begin to repeat a layer's name.
//!
//! Minimum: 20 features, or a quarter of a tile's area; 3 features if it is gone from every zoom.
//!
//! Why it matters: nothing of it is drawn.
//!
//! `spike`: a layer gains over 10% in straight segments that cross three quarters of a tile, ferries aside.
//!
//! Minimum: 10 segments.
//!
//! Why it matters: nodes were dragged, or roads vandalised.
//!
//! `amount`: a layer's features, length or area at a zoom fell by over 10%, or rose by over 50%; a geometry type, or
//! the points inside the tiles, lost over 25% of their share; or the extent changed.
//!
//! Minimum: 200 features, 3 tile widths or a tile; 20, 1 or a quarter if half is lost.
//!
//! Why it matters: the input was cut short, or doubled.

use std::collections::BTreeSet;

use super::finding::AMOUNTS;
use super::judged::Judged;
use super::keys::{KeyRules, old_kinds};
use super::{Budget, DriftRule, Measure, labels};
use crate::base::feature::{GeometryType, Value};
use crate::base::support::sides::Sides;
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, Facts, KeyFacts, LayerFacts, Row, Unknown, Unlisted};
use crate::snapshot::census::{GEOMETRY_TYPE_NAMES, Name, geometry_type_index};

/// `budget_of` is given `None` for the unlisted layers.
pub(super) fn judge(facts: &Facts, budget_of: impl Fn(Option<&Name>) -> Budget, judged: &mut Judged) {
    let old_kinds = &old_kinds(facts);
    let vanished = vanished_layers(facts);
    for (&z, zoom) in &facts.0 {
        if zoom.repeats_a_layer.new && !zoom.repeats_a_layer.old {
            judged.find(DriftRule::LayerLost, Statement::new(None, z, Claim::RepeatedLayers, Sides::default()));
        }
        for row in &zoom.layers {
            match row {
                Row::Named(name, layer) => {
                    let budget = budget_of(Some(name));
                    if !layer.is_present.new && (vanished.contains(name) || is_large(layer, budget)) {
                        let statement = Statement::new(Some(name), z, Claim::LayerRemoved, layer.features);
                        judged.find(DriftRule::LayerLost, statement);
                        continue;
                    }
                    judge_amounts(z, name, layer, budget, judged);
                    if layer.is_present.new {
                        judge_shapes(z, name, layer, budget, judged);
                        judge_spikes(z, name, layer, budget, judged);
                        labels::judge_names(z, name, layer, budget, judged);
                        KeyRules { z, name, layer, budget, old_kinds, judged }.judge();
                    }
                }
                Row::Unlisted(unlisted) => judge_unlisted(z, unlisted, budget_of(None), judged),
            }
        }
    }
}

/// The layers that are gone from every zoom. One with a feature or two goes when those are deleted.
fn vanished_layers(facts: &Facts) -> BTreeSet<&Name> {
    const MIN_FEATURES: u64 = 3;
    let names = |test: fn(&LayerFacts) -> bool| -> BTreeSet<&Name> {
        facts.named_layers().filter(|(_, _, layer)| test(layer)).map(|(_, name, _)| name).collect()
    };
    &names(|layer| layer.features.old >= MIN_FEATURES) - &names(|layer| layer.is_present.new)
}

fn is_large(layer: &LayerFacts, budget: Budget) -> bool {
    let has_large_area = match layer.amounts {
        Fact::Known(amounts) => budget.minimums.reached_by(Measure::Area, amounts.old.area),
        // A few features may have covered any area.
        Fact::Unknown(_) => layer.geometry_types.old[geometry_type_index(GeometryType::POLYGON)] > 0,
    };
    has_large_area || budget.counts(layer.features.old)
}

fn judge_amounts(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, judged: &mut Judged) {
    for amount in AMOUNTS {
        let figures = match layer.amounts {
            Fact::Known(amounts) => amounts.map(amount.of),
            Fact::Unknown(_) if amount.measure == Measure::Features => layer.features,
            Fact::Unknown(why) => {
                judged.cannot_judge(DriftRule::Amount, None, z, "the lengths and areas of layers", why);
                continue;
            }
        };
        if budget.is_exceeded(amount.measure, figures) {
            judged.find(DriftRule::Amount, Statement::new(Some(name), z, amount.claim, figures));
        }
    }
}

/// Damage that leaves the number of features as it was, and that points have no length or area to show.
fn judge_shapes(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, judged: &mut Judged) {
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

/// A dragged node draws long straight segments. So does a ferry, rightly.
fn judge_spikes(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, judged: &mut Judged) {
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
    let is_of_ferries = name.starts_with(b"ferr");
    if gain > figures.old / 10 && gain as f64 >= budget.min_spikes && layer.is_present.old && !is_of_ferries {
        judged.find(DriftRule::Spike, Statement::new(Some(name), z, Claim::LongSegments, figures));
    }
}

pub(super) fn judge_unlisted(z: u8, unlisted: &Unlisted, budget: Budget, judged: &mut Judged) {
    if unlisted.is_kept == Fact::Known(true) {
        return;
    }
    for (name, &features) in unlisted.crowded_out.iter().filter(|(_, features)| budget.counts(**features)) {
        judged.find(DriftRule::LayerLost, Statement::new(Some(name), z, Claim::LayerUnlisted, Sides::same(features)));
    }
    // Any fall of the sum may be one whole layer.
    let fall = unlisted.count.old.saturating_sub(unlisted.count.new);
    if budget.counts(fall) || budget.is_exceeded(Measure::Features, unlisted.count) {
        judged.find(DriftRule::Amount, Statement::new(None, z, Claim::OtherLayers, unlisted.count));
    } else {
        judged.cannot_judge(DriftRule::LayerLost, None, z, "some layers", Unknown::TooManyNames);
    }
}
