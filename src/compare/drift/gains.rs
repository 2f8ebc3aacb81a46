//! Distinguishes the gains that come from ordinary edits of the data from those that come from accidents.
//!
//! The roads or woods of a small country can grow by half in a week. So a gain of lines or polygons is ordinary, unless
//! it is one of these: water, copies of existing features, a doubling, an explosion of one zoom, a vast area, or a
//! large area of a new class.

use super::finding::ChangedAmount;
use super::identifiers::Identifiers;
use super::{Budget, BudgetFinding, BuildFacts, Measure};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_water_layer;
use crate::compare::facts::{Fact, LayerFacts, LayerFactsByZoom, Row, ShapeFacts};
use crate::snapshot::census::{Name, TILE_AREA};

/// A layer counts as doubled if its features grew by this factor. It is under 2 to allow for a week of edits.
const DOUBLING: f64 = 1.9;
/// One zoom has exploded if it grew by this factor, while the highest zoom did not double.
const EXPLOSION: f64 = 5.0;
/// If the sample has fewer copies than this, they may be there by chance.
const MIN_SAMPLED_COPIES: u64 = 6;

/// The new figure divided by the old one. An old figure of zero counts as 1.
fn factor(figures: Sides<u64>) -> f64 {
    figures.new as f64 / figures.old.max(1) as f64
}

/// Whether the layer gained features, and over a tenth of its sampled shapes gained an exact copy in their tile.
pub(super) fn has_new_copies(layer: &LayerFacts, shapes: ShapeFacts, budget: Budget) -> bool {
    let copied = shapes.single.old - shapes.single.new;
    let gain = layer.features.new.saturating_sub(layer.features.old);
    let are_many = copied >= MIN_SAMPLED_COPIES && 10 * copied > shapes.single.old;
    are_many && budget.is_enough(gain) && budget.up_percent.is_finite()
}

/// Whether a gain of one amount of a whole layer at zoom `z` is ordinary, although it is over its percentage.
pub(super) fn is_ordinary_in_layer(
    name: &Name,
    zooms: &LayerFactsByZoom<'_>,
    z: u8,
    amount: &ChangedAmount,
    budget: Budget,
) -> bool {
    let layer = zooms[&z];
    let Some(deepest) = zooms.values().rfind(|layer| layer.is_present.new) else { return false };
    let (Fact::Known(own), Fact::Known(at_deepest)) = (layer.amounts, deepest.amounts) else { return false };
    if budget.checks_every_gain || layer.has_only_points() || is_water_layer(&lossy(name)) {
        return false;
    }
    let has_exploded = factor(own.map(amount.of)) >= EXPLOSION && factor(at_deepest.map(amount.of)) < DOUBLING;
    let covers_half_the_map =
        at_deepest.new.area.saturating_sub(at_deepest.old.area) / TILE_AREA >= deepest.tiles.new.div_ceil(2);
    let has_copies = match layer.shapes {
        Fact::Known(shapes) => has_new_copies(layer, shapes, budget),
        // Without a sample, copies cannot be ruled out, so the gain is reported.
        Fact::Unknown(_) => true,
    };
    !has_exploded && !covers_half_the_map && !has_copies && factor(deepest.features) < DOUBLING
}

/// Returns the total area of the layer's new classes, for the key where that area is largest.
fn area_of_new_classes(zooms: &LayerFactsByZoom<'_>, z: u8, budget: Budget) -> u64 {
    let identifiers = Identifiers::of(zooms, budget);
    let mut largest = 0;
    for (name, key) in zooms.get(&z).into_iter().flat_map(|layer| Row::named(&layer.keys)) {
        let (Fact::Known(reading), Fact::Known(old)) = (&key.reading, &key.values.old) else { continue };
        if key.repeats_values(old) && !key.is_measurement && !identifiers.has_key(name) {
            let new = reading.tallies.values().filter(|tallies| tallies.old.amounts.features == 0);
            largest = largest.max(new.map(|tallies| tallies.new.amounts.area).fold(0, u64::saturating_add));
        }
    }
    largest
}

/// Whether a joined finding of the rule `region` is an ordinary gain of land.
pub(super) fn is_ordinary_in_region(finding: &BudgetFinding, facts: &BuildFacts<'_>, budget: Budget) -> bool {
    let Some(name) = &finding.statement.layer else { return false };
    if finding.is_loss() || is_water_layer(&lossy(name)) {
        return false;
    }
    let z = facts.regions.z;
    let gain = finding.statement.figures.new - finding.statement.figures.old;
    let tiles = Measure::Area.in_tile_units(gain);
    if tiles < budget.min_land_gain {
        return true;
    }
    let is_vast = tiles >= Budget::vast_area(facts.tiles.get(&z).map_or(0, |tiles| tiles.filled));
    if budget.checks_every_gain || is_vast {
        return false;
    }
    // The gain is not ordinary if half of it may belong to classes that the layer did not have before.
    match facts.census.by_layer().get(name) {
        Some(zooms) => area_of_new_classes(zooms, z, budget) < gain / 2,
        None => true,
    }
}
