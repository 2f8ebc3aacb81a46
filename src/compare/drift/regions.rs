//! `region`: in one region a layer's area fell by over 10% or rose by over 50%, it lost half its features, or a
//! boundary lost over 10% of its length.
//!
//! Minimum: a quarter of a tile, or 3 tiles for a gain that is not water; 20 features; a tile's width.
//!
//! Why it matters: a lost lake or a flood hardly moves a layer's total.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::finding::{AMOUNTS, Amount};
use super::judged::Judged;
use super::{Budget, Budgets, BuildFacts, DriftRule, Finding, Measure};
use crate::base::support::sides::Sides;
use crate::base::support::text::{counted, lossy};
use crate::base::tile::{Address, Cell, is_boundary_layer, is_water_layer};
use crate::compare::explain::Statement;
use crate::compare::facts::{AmountsByRegion, Fact, RegionFacts, Row, Unknown};
use crate::snapshot::census::{Amounts, Name};

pub(super) fn judge(regions: &RegionFacts, budgets: &Budgets, judged: &mut Judged) {
    let z = regions.z;
    let rows = match &regions.layers {
        Fact::Known(rows) => rows,
        Fact::Unknown(why) => return judged.cannot_judge(DriftRule::Region, None, z, "the regions", *why),
    };
    let mut amounts = Vec::from(AMOUNTS);
    if let Fact::Unknown(why) = regions.lengths_and_areas {
        judged.cannot_judge(DriftRule::Region, None, z, "the lengths and areas in each region", why);
        amounts.retain(|amount| amount.measure == Measure::Features);
    }
    for row in rows {
        match row {
            Row::Named(layer, by_region) => {
                judged.findings.extend(findings_in(z, layer, by_region, &amounts, budgets.of_layer(Some(layer))));
            }
            Row::Unlisted(_) => {
                judged.cannot_judge(DriftRule::Region, None, z, "the regions of some layers", Unknown::TooManyNames);
            }
        }
    }
}

/// A baseline may have its regions at a zoom that holds only a part of the map.
pub(super) fn narrowness_warning(facts: &BuildFacts) -> Option<String> {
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
            findings.push(Finding { region: Some(region), ..Finding::new(DriftRule::Region, statement) });
        }
    }
    findings
}

/// Makes one finding of those of the rule `region` that say the same of regions that touch. A gain of land must be
/// large as a whole.
pub(super) fn join_touching(findings: Vec<Finding>, budgets: &Budgets) -> Vec<Finding> {
    let (regional, mut joined): (Vec<Finding>, Vec<Finding>) =
        findings.into_iter().partition(|each| each.rule == DriftRule::Region);
    let mut groups: BTreeMap<_, BTreeMap<Cell, Finding>> = BTreeMap::new();
    for finding in regional {
        let sameness = (finding.statement.layer.clone(), finding.measure(), finding.is_loss());
        groups.entry(sameness).or_default().extend(finding.region.map(|region| (region, finding)));
    }
    for mut group in groups.into_values() {
        while let Some((first, finding)) = group.pop_first() {
            let mut patch = vec![finding];
            let mut unvisited = vec![first];
            while let Some(region) = unvisited.pop() {
                let touching = around(region).filter_map(|neighbour| group.remove_entry(&neighbour));
                for (neighbour, finding) in touching {
                    unvisited.push(neighbour);
                    patch.push(finding);
                }
            }
            let whole = as_one(&patch);
            let layer = whole.statement.layer.as_ref();
            let is_land_gain = !whole.is_loss() && !layer.is_some_and(|name| is_water_layer(&lossy(name)));
            let gain =
                Measure::Area.in_tile_units(whole.statement.figures.new.saturating_sub(whole.statement.figures.old));
            if !is_land_gain || gain >= budgets.of_layer(layer).min_land_gain {
                joined.push(whole);
            }
        }
    }
    joined
}

fn around(region: Cell) -> impl Iterator<Item = Cell> {
    let Address { z, x, y } = region.ancestor();
    let beside = move |(dx, dy): (i64, i64)| Address::new(z.into(), i64::from(x) + dx, i64::from(y) + dy).ok();
    (-1..=1).cartesian_product(-1..=1).filter_map(beside).filter_map(move |tile| Cell::under(tile, region.z))
}

fn as_one(patch: &[Finding]) -> Finding {
    let mut whole = patch.iter().max_by_key(|finding| finding.statement.size).expect("a patch has a region").clone();
    let sum = |side: fn(Sides<u64>) -> u64| {
        patch.iter().map(|each| side(each.statement.figures)).fold(0, u64::saturating_add)
    };
    whole.statement.figures = Sides { old: sum(|figures| figures.old), new: sum(|figures| figures.new) };
    whole.regions = patch.iter().filter_map(|finding| finding.region).sorted().collect();
    whole
}

/// Gives each finding about a whole layer a region to look at: where it changed most, or else where it had most.
pub(super) fn add_weights(findings: &mut [Finding], regions: &RegionFacts) {
    let Fact::Known(rows) = &regions.layers else { return };
    let layers: BTreeMap<&[u8], _> = Row::named(rows).map(|(name, by_region)| (&**name, by_region)).collect();
    // The regions say nothing of where another zoom changed.
    let lacks_place = |finding: &&mut Finding| finding.region.is_none() && finding.statement.zooms.contains(&regions.z);
    for finding in findings.iter_mut().filter(lacks_place) {
        let Some(by_region) = finding.layer().and_then(|layer| layers.get(layer)) else { continue };
        let Some(amount) = AMOUNTS.into_iter().find(|amount| amount.measure == finding.measure()) else { continue };
        let prominence = |amounts: Sides<Amounts>| {
            let figures = amounts.map(amount.of);
            let change = if finding.rule == DriftRule::Amount { figures.new.abs_diff(figures.old) } else { 0 };
            (change, figures.old)
        };
        finding.region = by_region.iter().max_by_key(|(_, amounts)| prominence(**amounts)).map(|(region, _)| *region);
    }
}
