//! Finds a place to look at for a finding, and the one value that explains most of it. Neither is guessed: each is
//! given only if the facts show it.

use std::cmp::Reverse;

use super::finding::{AMOUNTS, ChangedAmount};
use super::{Budget, BudgetFinding, BuildFacts, Measure};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::tile::Cell;
use crate::compare::explain::{Claim, KeyClaim, Statement};
use crate::compare::facts::{Fact, RegionFacts, Row};
use crate::snapshot::census::ValueTally;

/// A value is the cause of a change only if it explains at least this share of it.
const MIN_SHARE: f64 = 0.6;
/// A value that changed by more than this multiple of its layer's change is not the cause of that change.
const MAX_SHARE: f64 = 1.5;

/// The new figure minus the old one.
fn change(figures: Sides<u64>) -> f64 {
    figures.new as f64 - figures.old as f64
}

/// The figure of a whole layer that a finding is about, if it is about one.
fn amount_of(finding: &BudgetFinding) -> Option<ChangedAmount> {
    AMOUNTS.into_iter().find(|amount| amount.claim == finding.statement.claim)
}

/// How many features the finding's layer had in each region.
fn old_features(finding: &BudgetFinding, regions: &RegionFacts) -> Option<Vec<(Cell, f64)>> {
    let by_region = regions.of_layer(finding.layer()?)?;
    Some(by_region.iter().map(|(region, amounts)| (*region, amounts.old.features as f64)).collect())
}

/// Returns the region in which a layer's amount, or a key's share, changed most. A finding about a value gets no
/// region, because the regions do not record values.
pub(super) fn place_of(finding: &BudgetFinding, regions: &RegionFacts) -> Option<Cell> {
    // The regions are recorded for one zoom, and do not show where another zoom changed.
    if !finding.statement.zooms.contains(&regions.z) {
        return None;
    }
    let Statement { claim, figures, detail, .. } = &finding.statement;
    // Each region gets a score for how much of the finding it has, and the highest score wins.
    let changes: Vec<(Cell, f64)> = match (claim, &regions.keys) {
        (Claim::Key { key, claim: KeyClaim::Count }, Fact::Known(keys)) => {
            let key = keys.get(&[finding.statement.layer.clone()?, key.clone()])?;
            let stripped = |region: &Cell| Budget::shortfall(key.holders[region], key.features[region]) as f64;
            key.holders.keys().map(|region| (*region, stripped(region))).collect()
        }
        (Claim::LayerRemoved, _) => old_features(finding, regions)?,
        // Only a key that every feature had is known to have been wherever its layer was.
        (Claim::Key { claim: KeyClaim::Removed, .. }, _) if figures.old == detail.layer_features.old => {
            old_features(finding, regions)?
        }
        _ => {
            let amount = amount_of(finding)?;
            let direction = if finding.is_loss() { -1.0 } else { 1.0 };
            let by_region = regions.of_layer(finding.layer()?)?.iter();
            by_region.map(|(region, amounts)| (*region, direction * change(amounts.map(amount.of)))).collect()
        }
    };
    let (region, size) = changes.into_iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    (size > 0.0).then_some(region)
}

/// By how much a layer's amount changed outside the regions of a finding, in the direction of that finding.
fn change_elsewhere(finding: &BudgetFinding, amount: &ChangedAmount, regions: &RegionFacts) -> Option<f64> {
    let elsewhere = regions.of_layer(finding.layer()?)?.iter().filter(|(region, _)| !finding.places.contains(region));
    let direction = change(finding.statement.figures).signum();
    Some(elsewhere.map(|(_, amounts)| (direction * change(amounts.map(amount.of))).max(0.0)).sum())
}

/// Returns the claim that describes how one value changed in this amount, and the figures of that claim.
fn value_claim(value: &Value<'static>, tallies: &Sides<ValueTally>, amount: &ChangedAmount) -> (KeyClaim, Sides<u64>) {
    let figures = tallies.map(|tally| (amount.of)(tally.amounts));
    let features = tallies.map(|tally| tally.amounts.features);
    match amount.measure {
        _ if features.old == 0 => (KeyClaim::ValueAdded(value.clone()), features),
        _ if features.new == 0 => (KeyClaim::ValueRemoved(value.clone()), features),
        Measure::Length => (KeyClaim::ValueLength(value.clone()), figures),
        Measure::Area => (KeyClaim::ValueArea(value.clone()), figures),
        Measure::Features | Measure::Tiles => (KeyClaim::ValueCount(value.clone()), features),
    }
}

/// Finds the change of one value that explains most of a change in a layer's amount, at the finding's highest zoom.
///
/// If several values fit, the one with the smallest old amount is chosen, because it is the most specific. A tie goes
/// to the value whose key has the most values.
pub(super) fn cause_of(finding: &BudgetFinding, facts: &BuildFacts<'_>) -> Option<Statement> {
    let amount = amount_of(finding)?;
    let z = *finding.statement.zooms.last()?;
    let name = finding.statement.layer.as_ref()?;
    let layer = facts.census.layer(z, name)?;
    // `to_explain` is the change that the finding reports. For a regional finding, `elsewhere` is how much the layer
    // changed in the same direction outside its regions.
    let (to_explain, elsewhere) = match layer.amounts {
        _ if finding.is_regional() => {
            (change(finding.statement.figures), Some(change_elsewhere(finding, &amount, &facts.regions)?))
        }
        Fact::Known(amounts) => (change(amounts.map(amount.of)), None),
        Fact::Unknown(_) => return None,
    };
    let mut candidates = Vec::new();
    for (key, key_facts) in Row::named(&layer.keys) {
        let Fact::Known(reading) = &key_facts.reading else { continue };
        let changes = reading.tallies.values().map(|tallies| change(tallies.map(|tally| (amount.of)(tally.amounts))));
        // Features that changed their value anywhere show as a change of another value in the opposite direction.
        let opposite: f64 = changes.filter(|change| change * to_explain < 0.0).map(f64::abs).sum();
        for (value, tallies) in reading.tallies.iter().filter(|(value, _)| matches!(value, Value::String(_))) {
            let figures = tallies.map(|tally| (amount.of)(tally.amounts));
            let share = change(figures) / to_explain;
            let is_cause = match elsewhere {
                // Values are counted for the whole zoom. Only the part of the change that cannot have happened
                // elsewhere is known to be in the finding's regions.
                Some(elsewhere) => share - (elsewhere + opposite) / to_explain.abs() >= MIN_SHARE,
                None => (MIN_SHARE..=MAX_SHARE).contains(&share),
            };
            if is_cause {
                let (claim, shown) = value_claim(value, tallies, &amount);
                let statement = Statement::new(Some(name), z, Claim::Key { key: key.clone(), claim }, shown);
                candidates.push(((figures.old, Reverse(reading.tallies.len())), statement));
            }
        }
    }
    candidates.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, statement)| statement)
}
