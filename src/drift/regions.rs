//! The rule `region`: a loss or a flood in one place, too small to move a whole layer's figures.

use std::collections::BTreeMap;

use super::finding::Subject;
use super::{Budgets, DriftRule, Finding, Measure};
use crate::census::{Amounts, LayerRegions, NameTable, Regions};
use crate::support::sides::Sides;
use crate::tile::Cell;

type ByRegion = BTreeMap<Cell, Sides<Amounts>>;

/// Each layer's amounts by region, at the coarser of the two levels. Nothing if the deepest zooms differ.
fn side_by_side(regions: Sides<&Regions>) -> BTreeMap<&[u8], ByRegion> {
    if regions.old.z != regions.new.z {
        return BTreeMap::new();
    }
    let level = regions.old.level.min(regions.new.level);
    let pair_up = |layers: Sides<Option<&LayerRegions>>| {
        let layers = layers.map(|layer| layer.map(|layer| layer.at_level(level).0).unwrap_or_default());
        let mut by_region = ByRegion::new();
        layers.old.into_iter().for_each(|(region, amounts)| by_region.entry(region).or_default().old = amounts);
        layers.new.into_iter().for_each(|(region, amounts)| by_region.entry(region).or_default().new = amounts);
        by_region
    };
    let rows = NameTable::align(regions.map(|regions| &regions.layers)).rows;
    rows.into_iter().map(|(name, layers)| (name, pair_up(layers))).collect()
}

/// One finding at most for a layer in a region: the first measure that is out of its budget.
pub(super) fn findings(regions: Sides<&Regions>, budgets: &Budgets) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (layer, by_region) in side_by_side(regions) {
        let budget = budgets.of_layer(layer);
        for (region, amounts) in by_region {
            let figures = |measure: Measure| amounts.map(|amounts| measure.of(amounts));
            // Mappers add features and lines in bursts, so of gains only area is suspect.
            let is_suspect = |measure: Measure| measure == Measure::Area || figures(measure).new < figures(measure).old;
            let is_finding = |&measure: &Measure| is_suspect(measure) && budget.is_exceeded(measure, figures(measure));
            if let Some(measure) = Measure::ALL.into_iter().find(is_finding) {
                let finding =
                    Finding::new(DriftRule::Region, layer, region.z, Subject::Amount(measure), figures(measure));
                findings.push(Finding { region: Some(region), ..finding });
            }
        }
    }
    findings
}

/// Gives each finding about a whole layer a region to look at: where it changed most, or else where it had most.
pub(super) fn add_places(findings: &mut [Finding], regions: Sides<&Regions>) {
    let layers = side_by_side(regions);
    for finding in findings.iter_mut().filter(|finding| finding.region.is_none()) {
        let Some(by_region) = finding.layer.as_deref().and_then(|layer| layers.get(layer)) else { continue };
        let prominence = |amounts: Sides<Amounts>| {
            let figures = amounts.map(|amounts| finding.measure().of(amounts));
            let change = if finding.rule == DriftRule::Amount { figures.new.abs_diff(figures.old) } else { 0 };
            (change, figures.old)
        };
        finding.region = by_region.iter().max_by_key(|(_, amounts)| prominence(**amounts)).map(|(region, _)| *region);
    }
}
