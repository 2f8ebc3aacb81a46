//! The part of the rule `region` that finds a key which is lost in one part of the map.

use std::collections::BTreeMap;

use super::results::RuleResults;
use super::{Budget, BudgetFinding, Budgets, BuildFacts, DriftRule};
use crate::base::support::sides::Sides;
use crate::base::tile::Cell;
use crate::compare::explain::{Claim, KeyClaim, Statement, StatementDetail, shown_name};
use crate::compare::facts::{Fact, KeyRegions, Row};

/// How many features one region has, and how many of them have a key.
#[derive(Clone, Copy, Default)]
struct RegionKeyCounts {
    features: Sides<u64>,
    /// How many of the features have the key.
    holders: Sides<u64>,
}

impl RegionKeyCounts {
    /// How many features lost the key. Features that left the region do not count.
    fn stripped(self) -> u64 {
        Budget::shortfall(self.holders, self.features)
    }
}

/// Returns the regions of one level in which at least half of the features with the key lost it. A group of regions
/// that touch is kept only if its total loss is over the budget.
fn stripped_regions(key: &KeyRegions, level: u8, budget: Budget) -> BTreeMap<Cell, RegionKeyCounts> {
    let mut regions: BTreeMap<Cell, RegionKeyCounts> = BTreeMap::new();
    for (region, &features) in &key.features {
        let counts = regions.entry(region.at_level(level)).or_default();
        counts.features = counts.features.saturating_add(features);
        counts.holders = counts.holders.saturating_add(key.holders[region]);
    }
    regions.retain(|_, counts| counts.stripped() >= counts.holders.new.max(1));
    let mut found = BTreeMap::new();
    for patch in Cell::patches(regions.keys().copied().collect()) {
        let holders = Sides::sum(patch.iter().map(|region| regions[region].holders));
        let features = Sides::sum(patch.iter().map(|region| regions[region].features));
        if budget.loses_share(holders, features) {
            found.extend(patch.into_iter().map(|region| (region, regions[&region])));
        }
    }
    found
}

/// How many features lost the key in all these regions together.
fn total_stripped(regions: &BTreeMap<Cell, RegionKeyCounts>) -> u128 {
    regions.values().map(|counts| u128::from(counts.stripped())).sum()
}

/// Returns the regions of the level that shows most of the loss. If the features are scattered, their regions touch
/// only at a level with larger regions.
fn clearest_regions(key: &KeyRegions, budget: Budget) -> BTreeMap<Cell, RegionKeyCounts> {
    let finest = key.features.keys().next().map_or(0, |region| region.level);
    (0..=finest).map(|level| stripped_regions(key, level, budget)).max_by_key(total_stripped).unwrap_or_default()
}

/// Adds a finding for each region in which a key is lost. A key that is gone from the whole zoom, or that has a finding
/// of `key-share`, is skipped.
pub(super) fn check(facts: &BuildFacts<'_>, budgets: &Budgets, results: &mut RuleResults) {
    let z = facts.regions.z;
    let Some(zoom) = facts.census.0.get(&z) else { return };
    for (layer_name, layer) in Row::named(&zoom.layers).filter(|(_, layer)| !layer.is_unchanged()) {
        let budget = budgets.of_layer(Some(layer_name));
        for (name, key) in Row::named(&layer.keys) {
            if key.features.new == 0 || results.has_in_key(DriftRule::KeyShare, layer_name, name, z) {
                continue;
            }
            let regions = match &facts.regions.keys {
                Fact::Known(keys) => keys.get(&[layer_name.clone(), name.clone()]),
                Fact::Unknown(why) => {
                    // The warning is needed only if the key lost enough features in the whole zoom for a finding.
                    if budget.is_enough(Budget::shortfall(key.features, layer.features)) {
                        let what = format!("whether {} is lost in one part of the map", shown_name(name));
                        results.cannot_check(DriftRule::Region, Some(layer_name), z, &what, *why);
                    }
                    None
                }
            };
            for (region, counts) in regions.into_iter().flat_map(|regions| clearest_regions(regions, budget)) {
                let claim = Claim::Key { key: name.clone(), claim: KeyClaim::Count };
                let detail = StatementDetail { layer_features: counts.features, ..StatementDetail::default() };
                let statement = Statement { detail, ..Statement::new(Some(layer_name), z, claim, counts.holders) };
                results.findings.push(BudgetFinding::at(region, DriftRule::Region, statement));
            }
        }
    }
}
