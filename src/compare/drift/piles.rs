//! `pile-up`: three times as many points as before lie on one spot, many points appear in a region that had almost
//! nothing, or features move far outside the old map.
//!
//! Minimum: 20 features; 40 in a region, and 0.5% of the layer.
//!
//! Why it matters: points without a position were put at 0°, 0° or another default, or coordinates were swapped.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use itertools::Itertools;

use super::results::RuleResults;
use super::{Budget, BudgetFinding, Budgets, BuildFacts, DriftRule};
use crate::base::support::sides::Sides;
use crate::base::tile::{Address, Cell};
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{AmountsByRegion, Fact, Row};
use crate::snapshot::census::{Name, Pile};

/// The points that appear in a region must be at least one part in this many of their layer.
const PARTS_OF_LAYER: u64 = 200;

/// Finds too many points on one spot. `piles` has the largest pile of each side, at the layer's highest zoom.
pub(super) fn check_spot(z: u8, layer: &Name, piles: Sides<Pile>, budget: Budget, results: &mut RuleResults) {
    let points = piles.map(|pile| pile.points);
    if budget.is_enough(points.new) && points.new / 3 >= points.old {
        let statement = Statement::new(Some(layer), z, Claim::Pile, points);
        results.findings.push(BudgetFinding::at(Cell::containing(piles.new.tile_id, z), DriftRule::PileUp, statement));
    }
}

/// Returns the number of features in each region, summed over all listed layers.
fn features_by_region(layers: &[Row<AmountsByRegion>]) -> BTreeMap<Cell, Sides<u64>> {
    let mut totals: BTreeMap<Cell, Sides<u64>> = BTreeMap::new();
    for (region, amounts) in Row::named(layers).flat_map(|(_, by_region)| by_region) {
        let total = totals.entry(*region).or_default();
        *total = total.saturating_add(amounts.map(|amounts| amounts.features));
    }
    totals
}

/// Finds many points that appear in an almost empty region. Points that are added where the map had other things, or
/// together with other things, are ordinary edits.
pub(super) fn check_regions(facts: &BuildFacts<'_>, budgets: &Budgets, results: &mut RuleResults) {
    let z = facts.regions.z;
    let Fact::Known(layers) = &facts.regions.layers else { return };
    let totals = features_by_region(layers);
    for (name, by_region) in Row::named(layers) {
        let Some(layer) = facts.census.layer(z, name) else { continue };
        if !layer.is_present.old || !layer.has_only_points() {
            continue;
        }
        // If the layer already has a finding for a pile, the regions at and around that spot need no second one.
        let pile = results.findings.iter().find(|it| it.statement.claim == Claim::Pile && it.layer() == Some(&**name));
        let reported_spot = pile.and_then(|finding| finding.region);
        for (&region, amounts) in by_region {
            let points = amounts.map(|amounts| amounts.features);
            let gain = points.new.saturating_sub(points.old);
            let is_reported =
                reported_spot.is_some_and(|spot| region.around().any(|it| it == spot.at_level(region.level)));
            // Everything else in the region, in any layer, is at most a tenth of the gain.
            let is_alone = totals[&region].new.saturating_sub(gain) <= gain / 10;
            // A large layer sometimes gains a whole province, so the gain must be large compared with the layer.
            let are_many = gain >= layer.features.old / PARTS_OF_LAYER;
            if is_alone && !is_reported && are_many && budgets.of_layer(Some(name)).is_enough(gain / 2) {
                let statement = Statement::new(Some(name), z, Claim::FeaturesAppeared, points);
                results.findings.push(BudgetFinding::at(region, DriftRule::PileUp, statement));
            }
        }
    }
}

/// Returns the ranges of columns and of rows that count as near the old map. They reach as far beyond it as it is wide
/// or high, and at least `MIN_DISTANCE` regions.
fn surroundings(old_regions: impl Iterator<Item = Address>) -> Option<[RangeInclusive<u32>; 2]> {
    const MIN_DISTANCE: u32 = 8;
    let (columns, rows): (Vec<u32>, Vec<u32>) = old_regions.map(|tile| (tile.x, tile.y)).unzip();
    let (west, east) = columns.into_iter().minmax().into_option()?;
    let (north, south) = rows.into_iter().minmax().into_option()?;
    let distance = MIN_DISTANCE.max(east - west).max(south - north);
    Some([(west, east), (north, south)].map(|(low, high)| low.saturating_sub(distance)..=high.saturating_add(distance)))
}

/// Finds features that appear far from the old map. They were moved there, unless the layer gained about as many.
pub(super) fn check_strays(facts: &BuildFacts<'_>, budgets: &Budgets, results: &mut RuleResults) {
    let z = facts.regions.z;
    let Fact::Known(layers) = &facts.regions.layers else { return };
    let old_regions = Row::named(layers).flat_map(|(_, by_region)| by_region).filter(|(_, it)| it.old.features > 0);
    let Some([columns, rows]) = surroundings(old_regions.map(|(region, _)| region.ancestor())) else { return };
    let is_far = |tile: Address| !columns.contains(&tile.x) || !rows.contains(&tile.y);
    for (name, by_region) in Row::named(layers) {
        if results.has(DriftRule::PileUp, name, z) {
            continue;
        }
        let Some(layer) = facts.census.layer(z, name) else { continue };
        let far = by_region.iter().filter(|(region, _)| is_far(region.ancestor())).collect_vec();
        let strays = far.iter().map(|(_, amounts)| amounts.new.features).fold(0, u64::saturating_add);
        let gain = layer.features.new.saturating_sub(layer.features.old);
        if budgets.of_layer(Some(name)).is_enough(strays) && gain < strays / 4 * 3 {
            let statement = Statement::new(Some(name), z, Claim::FeaturesStrayed, Sides { old: 0, new: strays });
            results.findings.push(BudgetFinding {
                region: far.iter().max_by_key(|(_, amounts)| amounts.new.features).map(|(region, _)| **region),
                places: far.iter().map(|(region, _)| **region).collect(),
                ..BudgetFinding::new(DriftRule::PileUp, statement)
            });
        }
    }
}
