//! `region`: in one region, the area that a layer covers fell by over 10%, or rose by over 50% in a way that normal
//! edits do not explain; the layer lost half its features, or all its lines though some still lead into the region; a
//! boundary lost over 10% of its length; or a key is gone from half the features.
//!
//! Minimum: a quarter of a tile, or 3 tiles for a gain that is not water; 20 features; a tile's width.
//!
//! Why it matters: a lost lake or a flood hardly changes a layer's total.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::results::RuleResults;
use super::{Budget, BudgetFinding, Budgets, BuildFacts, DriftRule, Measure};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::support::text::{counted, lossy};
use crate::base::tile::{Cell, is_boundary_layer, is_label_layer, is_water_layer};
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, Row, Unknown};
use crate::snapshot::census::{Amounts, Name, TILE_AREA};

/// A region has lost a layer by accident if this many of the layer's lines still run into it.
const MIN_LINES_LEADING_IN: u64 = 2;

/// Applies the rule `region` to the amounts of each layer. `regional_keys` applies it to the keys.
pub(super) fn check(facts: &BuildFacts<'_>, budgets: &Budgets, results: &mut RuleResults) -> Result<()> {
    let regions = &facts.regions;
    let z = regions.z;
    let rows = match &regions.layers {
        Fact::Known(rows) => rows,
        Fact::Unknown(why) => {
            results.cannot_check(DriftRule::Region, None, z, "the regions", *why);
            return Ok(());
        }
    };
    if let Fact::Unknown(why) = regions.lengths_and_areas {
        results.cannot_check(DriftRule::Region, None, z, "the lengths and areas in each region", why);
    }
    let has_lengths_and_areas = regions.lengths_and_areas == Fact::Known(());
    for row in rows {
        match row {
            Row::Named(layer, by_region) => {
                let rules = RegionRules { facts, layer, budget: budgets.of_layer(Some(layer)), has_lengths_and_areas };
                for (&region, &amounts) in by_region.iter().filter(|(_, amounts)| !amounts.are_equal()) {
                    rules.check(region, amounts, results)?;
                }
            }
            Row::Unlisted(_) => {
                results.cannot_check(DriftRule::Region, None, z, "the regions of some layers", Unknown::TooManyNames);
            }
        }
    }
    Ok(())
}

/// Returns a warning if the baseline recorded its regions at a zoom that covers only a part of the map.
pub(super) fn narrowness_warning(facts: &BuildFacts<'_>) -> Option<String> {
    let z = facts.regions.z;
    let own = facts.tiles.get(&z)?.filled;
    let (fullest_zoom, fullest) = facts.tiles.iter().max_by_key(|(_, tiles)| tiles.filled)?;
    if own >= fullest.filled {
        return None;
    }
    let tiles = format!("{}, while z{fullest_zoom} has {}", counted(own, "tile"), fullest.filled);
    Some(format!(
        "not checked: regional changes outside the area of z{z}, since the baseline has regions only for its {tiles}"
    ))
}

/// The total area of a region's tiles.
fn area_of(region: Cell) -> u64 {
    TILE_AREA.saturating_mul(region.ids().end - region.ids().start)
}

/// The rules for the regions of one layer.
struct RegionRules<'a> {
    facts: &'a BuildFacts<'a>,
    layer: &'a Name,
    budget: Budget,
    /// Whether the baseline recorded lengths and areas. If not, only the numbers of features are checked.
    has_lengths_and_areas: bool,
}

impl RegionRules<'_> {
    /// Adds a finding for the first measure that is over its budget in this region.
    fn check(&self, region: Cell, amounts: Sides<Amounts>, results: &mut RuleResults) -> Result<()> {
        let features = amounts.map(|amounts| amounts.features);
        let length = amounts.map(|amounts| amounts.length);
        let area = self.covered_area(region, amounts.map(|amounts| amounts.area))?;
        // Length is checked only for borders. Mappers often redraw paths and ferries, but they rarely change borders.
        let loses_border = is_boundary_layer(&lossy(self.layer)) && self.is_loss(Measure::Length, length);
        let loses_features = Budget::is_sharp_loss(features) && self.is_loss(Measure::Features, features);
        let mut found = Vec::new();
        if self.is_suspect_area(region, area) {
            found.push((Claim::Area, area));
        }
        // A small change of area counts only together with those around it, so it must not hide another finding.
        if !self.budget.minimums.reached_by(Measure::Area, area.new.abs_diff(area.old)) || found.is_empty() {
            if loses_border {
                found.push((Claim::Length, length));
            } else if loses_features {
                found.push((Claim::Features, features));
            } else if features.new == 0 && self.has_lost_lines(region, length, results)? {
                found.push((Claim::Length, length));
            }
        }
        for (claim, figures) in found {
            let statement = Statement::new(Some(self.layer), region.z, claim, figures);
            results.findings.push(BudgetFinding::at(region, DriftRule::Region, statement));
        }
        Ok(())
    }

    /// Whether a figure changed by more than its percentage, and fell by at least its minimum.
    fn is_loss(&self, measure: Measure, figures: Sides<u64>) -> bool {
        let is_known = self.has_lengths_and_areas || measure == Measure::Features;
        let fall = figures.old.saturating_sub(figures.new);
        is_known && self.budget.is_over_percent(figures) && self.budget.minimums.reached_by(measure, fall)
    }

    /// Whether a change of area may be a finding. A gap in a fully covered area may lie on the corner of four regions,
    /// so each of those needs only a quarter of the minimum.
    fn is_suspect_area(&self, region: Cell, area: Sides<u64>) -> bool {
        let is_gap = area.new < area.old && area.old >= area_of(region) / 10 * 9;
        let change = area.new.abs_diff(area.old).saturating_mul(if is_gap { 4 } else { 1 });
        let is_large = self.budget.minimums.reached_by(Measure::Area, change);
        self.has_lengths_and_areas && is_large && self.budget.is_over_percent(area)
    }

    /// Converts the sums of the polygons' areas to the area that they cover, which is less if they overlap.
    fn covered_area(&self, region: Cell, sums: Sides<u64>) -> Result<Sides<u64>> {
        let covered = sums.map(|sum| sum.min(area_of(region)));
        if sums.new > sums.old {
            // New water on top of other water may have covered the islands in it, so overlaps count for water.
            return Ok(if is_water_layer(&lossy(self.layer)) { sums } else { covered });
        }
        if covered == sums || !self.is_suspect_area(region, sums) {
            return Ok(covered);
        }
        // Overlapping polygons were removed, and only the tiles can tell whether that left a gap.
        Ok(match self.facts.traces.covered_area(region, self.layer)? {
            // The measured area is approximate, and no more can have been uncovered than the area that was removed.
            Fact::Known(area) => {
                Sides { old: covered.old, new: area.max(covered.old.saturating_sub(sums.old - sums.new)) }
            }
            Fact::Unknown(_) => sums,
        })
    }

    /// Whether a region lost all its lines by accident, for example through a failed query. It may instead have had
    /// only one line, which was rerouted.
    fn has_lost_lines(&self, region: Cell, length: Sides<u64>, results: &mut RuleResults) -> Result<bool> {
        // A layer of labels leaves out the pieces that are too short for their text.
        if !self.is_loss(Measure::Length, length) || is_label_layer(&lossy(self.layer)) {
            return Ok(false);
        }
        // A lost layer or a lost tile already explains the missing lines.
        let is_hole = |finding: &BudgetFinding| finding.rule == DriftRule::TileLost && finding.places.contains(&region);
        if results.has(DriftRule::LayerLost, self.layer, region.z) || results.findings.iter().any(is_hole) {
            return Ok(false);
        }
        match self.facts.traces.find(region, Some(self.layer))? {
            Fact::Known(traces) => Ok(traces.beside >= MIN_LINES_LEADING_IN),
            Fact::Unknown(why) => {
                let what = "whether lines still run into the regions that lost the layer";
                results.cannot_check(DriftRule::Region, Some(self.layer), region.z, what, why);
                Ok(false)
            }
        }
    }
}

/// Joins the regional findings that say the same thing about regions that touch.
pub(super) fn join_touching(findings: Vec<BudgetFinding>) -> Vec<BudgetFinding> {
    let (regional, mut joined): (Vec<BudgetFinding>, Vec<BudgetFinding>) =
        findings.into_iter().partition(BudgetFinding::is_regional);
    let mut groups: BTreeMap<_, BTreeMap<Cell, BudgetFinding>> = BTreeMap::new();
    for finding in regional {
        let Statement { layer, claim, .. } = &finding.statement;
        let group = (finding.rule, layer.clone(), claim.clone(), finding.is_loss());
        groups.entry(group).or_default().extend(finding.region.map(|region| (region, finding)));
    }
    for group in groups.into_values() {
        for patch in Cell::patches(group.keys().copied().collect()) {
            let parts = patch.iter().map(|region| &group[region].statement).collect_vec();
            // The joined finding keeps the region that changed most, and has the summed figures of the whole patch.
            let most_changed = patch.iter().max_by_key(|region| group[region].statement.size);
            let mut whole = group[most_changed.expect("a patch has a region")].clone();
            whole.statement.figures = Sides::sum(parts.iter().map(|part| part.figures));
            whole.statement.detail.layer_features = Sides::sum(parts.iter().map(|part| part.detail.layer_features));
            whole.places = patch;
            joined.push(whole);
        }
    }
    joined
}

/// Whether a joined finding is large enough. Only an area needs this test, because its parts may be under the minimum.
pub(super) fn reaches_minimum(finding: &BudgetFinding, budget: Budget) -> bool {
    let Sides { old, new } = finding.statement.figures;
    finding.measure() != Measure::Area || budget.minimums.reached_by(Measure::Area, new.abs_diff(old))
}
