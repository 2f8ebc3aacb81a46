//! `tile-lost`: a zoom is gone; a tile is gone or empty, and the tiles under or around it show that it is missing; or
//! over 10% of a zoom's tiles are gone or empty.
//!
//! Minimum: 20 tiles for the last case.
//!
//! Why it matters: the map has holes.

use std::collections::BTreeMap;

use super::results::RuleResults;
use super::{Budget, BudgetFinding, BuildFacts, DriftRule, Thinning};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::support::text::counted;
use crate::base::tile::Cell;
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, Gaps, RegionFacts, Row, TileFacts};

/// An enclosed tile that had this many features is a hole, even if nothing leads into it.
const MIN_FEATURES_OF_TILE: u64 = 5;
/// If the next zoom has this many features under a tile, even thinning would have kept one of them in the tile.
const MIN_FEATURES_BELOW: u64 = 10;

/// Whether the regions show that a lost tile had more than a few features.
fn had_many_features(tile: Cell, regions: &RegionFacts, budget: Budget) -> bool {
    let Fact::Known(layers) = &regions.layers else { return false };
    if tile.z != regions.z {
        return false;
    }
    // `fall` is the loss of features in the tile's region. `is_exact` says that this region is just that one tile.
    let mut fall: u64 = 0;
    let mut is_exact = false;
    for (_, by_region) in Row::named(layers) {
        let Some(first) = by_region.keys().next() else { continue };
        if let Some(amounts) = by_region.get(&tile.at_level(first.level)) {
            fall = fall.saturating_add(amounts.old.features.saturating_sub(amounts.new.features));
            is_exact = first.level == tile.level;
        }
    }
    budget.is_enough(fall) || is_exact && fall >= MIN_FEATURES_OF_TILE
}

/// The rule for the lost tiles of one zoom.
struct TileRules<'a> {
    z: u8,
    tiles: &'a TileFacts,
    facts: &'a BuildFacts<'a>,
    thinning: &'a Thinning,
    budget: Budget,
}

impl TileRules<'_> {
    /// Whether a lost tile is a hole in the map. A tile can also be empty because its last feature was deleted or
    /// rerouted, or because thinning picked different features.
    fn is_hole(&self, tile: Cell, gaps: &Gaps) -> Result<bool> {
        let id = tile.ids().start;
        let is_thinned = self.thinning.includes_any_layer(self.z);
        let is_under_thinned = self.z > 0 && self.thinning.includes_any_layer(self.z - 1);
        let has_full_parent = self.z > 0 && self.facts.tiles.contains_key(&(self.z - 1)) && !is_under_thinned;
        // An edit may not be visible in a thinned zoom, so unchanged tiles in that zoom prove nothing.
        let is_unexplained = gaps.unexplained.contains(&id) && (gaps.above_filled.contains(&id) || !is_under_thinned);
        if !is_thinned && (is_unexplained || had_many_features(tile, &self.facts.regions, self.budget)) {
            return Ok(true);
        }
        let Fact::Known(traces) = self.facts.traces.find(tile, None)? else {
            // Without the tiles, the tile counts as a hole. At a thinned zoom, it must also have filled tiles both
            // under it and all around it.
            return Ok(!is_thinned || gaps.above_filled.contains(&id) && gaps.enclosed.contains(&id));
        };
        // It is normal for a higher zoom to show more, so it counts only if there is no parent zoom without thinning.
        let has_much_below = !has_full_parent && traces.below >= MIN_FEATURES_BELOW;
        Ok(traces.beside > 0 || traces.above > 0 && !is_thinned || has_much_below)
    }

    fn statement(&self, claim: Claim, lost: u64) -> Statement {
        Statement::new(None, self.z, claim, Sides { old: self.tiles.filled, new: self.tiles.filled - lost })
    }

    /// Adds one finding for the whole zoom if too many tiles are lost. Otherwise it adds a finding for each hole.
    fn check(&self, results: &mut RuleResults) -> Result<()> {
        let Self { z, tiles, budget, .. } = *self;
        // At a thinned zoom, other tiles take the place of those that are lost.
        let is_thinned = self.thinning.includes_any_layer(z);
        let lost = if is_thinned { tiles.filled.saturating_sub(tiles.filled_now) } else { tiles.lost };
        let are_many = lost as f64 >= budget.min_tiles;
        let figures = Sides { old: tiles.filled, new: tiles.filled - lost };
        let is_over_budget = figures.new == 0 || are_many && budget.is_over_percent(figures);
        match &tiles.gaps {
            Fact::Known(gaps) if !is_over_budget => {
                for tile in gaps.above_filled.union(&gaps.enclosed).map(|&id| Cell::containing(id, z)) {
                    if self.is_hole(tile, gaps)? {
                        let statement = self.statement(Claim::Holes, 1);
                        results.findings.push(BudgetFinding::at(tile, DriftRule::TileLost, statement));
                    }
                }
            }
            Fact::Unknown(why) if !is_over_budget && !are_many => {
                let what = format!("whether {} left a hole", counted(tiles.lost, "lost tile"));
                results.cannot_check(DriftRule::TileLost, None, z, &what, *why);
            }
            // The zoom is over its budget, or it lost many tiles that cannot be examined one by one.
            Fact::Known(_) | Fact::Unknown(_) => {
                let finding = BudgetFinding::new(DriftRule::TileLost, self.statement(Claim::TilesLost, tiles.lost));
                results.findings.push(BudgetFinding {
                    region: tiles.first_lost,
                    places: tiles.places.clone(),
                    ..finding
                });
            }
        }
        Ok(())
    }
}

/// Applies the rule `tile-lost`. Each hole is its own finding, so that an exception for one hole accepts no other.
pub(super) fn check(
    facts: &BuildFacts<'_>,
    thinning: &Thinning,
    budget: Budget,
    results: &mut RuleResults,
) -> Result<()> {
    for (&z, tiles) in facts.tiles.iter().filter(|(_, tiles)| tiles.lost > 0) {
        TileRules { z, tiles, facts, thinning, budget }.check(results)?;
    }
    Ok(())
}

/// Joins the holes of each zoom into one finding.
pub(super) fn join_holes(mut findings: Vec<BudgetFinding>) -> Vec<BudgetFinding> {
    let mut by_zoom: BTreeMap<u8, BudgetFinding> = BTreeMap::new();
    for hole in findings.extract_if(.., |finding| finding.statement.claim == Claim::Holes) {
        let z = hole.statement.zooms[0];
        if let Some(joined) = by_zoom.get_mut(&z) {
            joined.statement.figures.new = joined.statement.figures.new.saturating_sub(1);
            joined.places.extend(hole.places);
        } else {
            by_zoom.insert(z, hole);
        }
    }
    findings.extend(by_zoom.into_values());
    findings
}
