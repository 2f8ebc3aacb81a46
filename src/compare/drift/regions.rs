//! `region`: in one region a layer's area fell by over 10% or rose by over 50%; it lost half its features, or all of the
//! lines that still run into the region; a boundary lost over 10% of its length; or a key is gone from half the features.
//!
//! Minimum: a quarter of a tile, or much more for a gain that is not water; 20 features; a tile's width.
//!
//! Why it matters: a lost lake or a flood hardly moves a layer's total.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::finding::{AMOUNTS, Amount};
use super::judged::Judged;
use super::{Budget, Budgets, BuildFacts, DriftRule, Finding, Measure};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::support::text::{counted, lossy};
use crate::base::tile::{Cell, is_boundary_layer, is_label_layer, is_water_layer};
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{AmountsByRegion, Fact, Row, Unknown};
use crate::snapshot::census::{Amounts, Name, TILE_AREA};

/// A region has lost a layer by accident if this many of the layer's lines still run into it.
const MIN_LINES_LEADING_IN: u64 = 2;

pub(super) fn judge(facts: &BuildFacts<'_>, budgets: &Budgets, judged: &mut Judged) -> Result<()> {
    let regions = &facts.regions;
    let z = regions.z;
    let rows = match &regions.layers {
        Fact::Known(rows) => rows,
        Fact::Unknown(why) => {
            judged.cannot_judge(DriftRule::Region, None, z, "the regions", *why);
            return Ok(());
        }
    };
    let mut known = Vec::from(AMOUNTS);
    if let Fact::Unknown(why) = regions.lengths_and_areas {
        judged.cannot_judge(DriftRule::Region, None, z, "the lengths and areas in each region", why);
        known.retain(|amount| amount.measure == Measure::Features);
    }
    for row in rows {
        match row {
            Row::Named(layer, by_region) => {
                let budget = budgets.of_layer(Some(layer));
                let findings = findings_in(z, layer, by_region, &known, budget);
                let named: BTreeSet<Cell> = findings.iter().filter_map(|finding| finding.region).collect();
                judged.findings.extend(findings);
                for (&region, &amounts) in by_region.iter().filter(|(region, _)| !named.contains(region)) {
                    judge_lost_lines(facts, layer, region, amounts, budget, judged)?;
                }
            }
            Row::Unlisted(_) => {
                judged.cannot_judge(DriftRule::Region, None, z, "the regions of some layers", Unknown::TooManyNames);
            }
        }
    }
    Ok(())
}

/// A region that lost all its lines may have lost a query, or only the one line that was rerouted.
fn judge_lost_lines(
    facts: &BuildFacts<'_>,
    layer: &Name,
    region: Cell,
    amounts: Sides<Amounts>,
    budget: Budget,
    judged: &mut Judged,
) -> Result<()> {
    let length = amounts.map(|amounts| amounts.length);
    let is_suspect = amounts.new.features == 0 && budget.minimums.reached_by(Measure::Length, length.old);
    // A layer of labels leaves out the pieces that are too short for their text.
    if !is_suspect || !budget.is_over_percent(length) || is_label_layer(&lossy(layer)) {
        return Ok(());
    }
    let is_said_already = judged.has(DriftRule::LayerLost, layer, region.z)
        || judged.findings.iter().any(|it| it.rule == DriftRule::TileLost && it.places.contains(&region));
    if is_said_already {
        return Ok(());
    }
    match facts.traces.find(region, Some(layer))? {
        Fact::Known(traces) if traces.beside >= MIN_LINES_LEADING_IN => {
            let statement = Statement::new(Some(layer), region.z, Claim::Length, length);
            judged.findings.push(Finding::at(region, DriftRule::Region, statement));
        }
        Fact::Known(_) => {}
        Fact::Unknown(why) => {
            let what = "whether lines still run into the regions that lost the layer";
            judged.cannot_judge(DriftRule::Region, Some(layer), region.z, what, why);
        }
    }
    Ok(())
}

/// A baseline may have its regions at a zoom that holds only a part of the map.
pub(super) fn narrowness_warning(facts: &BuildFacts<'_>) -> Option<String> {
    let z = facts.regions.z;
    let own = facts.tiles.get(&z)?.filled;
    let (fullest_zoom, fullest) = facts.tiles.iter().max_by_key(|(_, tiles)| tiles.filled)?;
    (own < fullest.filled).then(|| {
        let tiles = format!("{}, where z{fullest_zoom} has {}", counted(own, "tile"), fullest.filled);
        format!("not judged: the regions outside z{z}, since the baseline has them only for its {tiles}")
    })
}

/// One finding at most for each region: the first measure that is out of its budget.
fn findings_in(z: u8, layer: &Name, by_region: &AmountsByRegion, known: &[Amount], budget: Budget) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_boundary = is_boundary_layer(&lossy(layer));
    for (&region, amounts) in by_region {
        // Polygons that overlap add up to more than the ground that they cover.
        let ground = TILE_AREA.saturating_mul(region.ids().end - region.ids().start);
        let amounts = amounts.map(|amounts| Amounts { area: amounts.area.min(ground), ..amounts });
        let is_finding = |amount: &&Amount| {
            let figures = amounts.map(amount.of);
            // Mappers add features and lines in bursts, and redraw paths and ferries. They leave borders alone.
            let is_suspect = match amount.measure {
                Measure::Area => true,
                Measure::Length => is_boundary && figures.new < figures.old,
                Measure::Features | Measure::Tiles => Budget::is_sharp_loss(figures),
            };
            let change = figures.new.abs_diff(figures.old);
            is_suspect && budget.is_over_percent(figures) && budget.minimums.reached_by(amount.measure, change)
        };
        if let Some(amount) = known.iter().find(is_finding) {
            let statement = Statement::new(Some(layer), z, amount.claim.clone(), amounts.map(amount.of));
            findings.push(Finding::at(region, DriftRule::Region, statement));
        }
    }
    findings
}

/// Makes one finding of the regional ones that say the same of regions that touch.
pub(super) fn join_touching(findings: Vec<Finding>) -> Vec<Finding> {
    let (regional, mut joined): (Vec<Finding>, Vec<Finding>) = findings.into_iter().partition(Finding::is_regional);
    let mut groups: BTreeMap<_, BTreeMap<Cell, Finding>> = BTreeMap::new();
    for finding in regional {
        let Statement { layer, claim, .. } = &finding.statement;
        let sameness = (finding.rule, layer.clone(), claim.clone(), finding.is_loss());
        groups.entry(sameness).or_default().extend(finding.region.map(|region| (region, finding)));
    }
    for group in groups.into_values() {
        for patch in Cell::patches(group.keys().copied().collect()) {
            let parts = patch.iter().map(|region| &group[region].statement).collect_vec();
            let most_changed = patch.iter().max_by_key(|region| group[region].statement.size);
            let mut whole = group[most_changed.expect("a patch has a region")].clone();
            whole.statement.figures = sum(parts.iter().map(|part| part.figures));
            whole.statement.detail.layer_features = sum(parts.iter().map(|part| part.detail.layer_features));
            whole.places = patch;
            joined.push(whole);
        }
    }
    joined
}

pub(super) fn sum(figures: impl Iterator<Item = Sides<u64>>) -> Sides<u64> {
    figures.fold(Sides::same(0), |sum, more| sum.zip(more).map(|(sum, more)| sum.saturating_add(more)))
}

/// Whether a finding that has been joined is a gain of land that mappers could have made. `tiles` is how many the zoom had.
pub(super) fn is_ordinary_gain(finding: &Finding, tiles: u64, budgets: &Budgets) -> bool {
    let Statement { layer, figures, .. } = &finding.statement;
    let is_water = layer.as_ref().is_some_and(|name| is_water_layer(&lossy(name)));
    let gain = Measure::Area.in_tile_units(figures.new.saturating_sub(figures.old));
    let is_land_gain = finding.rule == DriftRule::Region && !finding.is_loss() && !is_water;
    is_land_gain && gain < budgets.of_layer(layer.as_ref()).min_land_gain(tiles)
}
