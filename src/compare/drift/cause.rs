//! Finds the statement that explains a change of a layer's amount: the one value that accounts for most of it.

use std::cmp::Reverse;

use super::finding::AMOUNTS;
use super::{DriftRule, Finding, Measure};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::compare::explain::{Claim, KeyClaim, Statement};
use crate::compare::facts::{Fact, Facts, Row};

fn change(figures: Sides<u64>) -> f64 {
    figures.new as f64 - figures.old as f64
}

/// At the deepest of the finding's zooms. Of several that fit, it takes the rarest, of the finest key, which says most.
pub(super) fn cause_of(finding: &Finding, facts: &Facts) -> Option<Statement> {
    let is_of_amount = matches!(finding.statement.claim, Claim::Area | Claim::Length | Claim::Features);
    let amount = AMOUNTS.into_iter().find(|amount| is_of_amount && amount.measure == finding.measure())?;
    let z = *finding.statement.zooms.last()?;
    let (name, layer) = Row::named(&facts.0.get(&z)?.layers).find(|(name, _)| Some(&***name) == finding.layer())?;
    let to_explain = match (finding.rule, layer.amounts) {
        (DriftRule::Region, _) => change(finding.statement.figures),
        (_, Fact::Known(amounts)) => change(amounts.map(amount.of)),
        (_, Fact::Unknown(_)) => return None,
    };
    let mut candidates = Vec::new();
    for (key, key_facts) in Row::named(&layer.keys) {
        let Fact::Known(reading) = &key_facts.reading else { continue };
        for (value, tallies) in reading.tallies.iter().filter(|(value, _)| matches!(value, Value::String(_))) {
            let figures = tallies.map(|tally| (amount.of)(tally.amounts));
            let features = tallies.map(|tally| tally.amounts.features);
            let (claim, shown) = match amount.measure {
                _ if features.old == 0 => (KeyClaim::ValueAdded(value.clone()), features),
                _ if features.new == 0 => (KeyClaim::ValueRemoved(value.clone()), features),
                Measure::Length => (KeyClaim::ValueLength(value.clone()), figures),
                Measure::Area => (KeyClaim::ValueArea(value.clone()), figures),
                Measure::Features | Measure::Tiles => (KeyClaim::ValueCount(value.clone()), features),
            };
            if (0.6..=1.5).contains(&(change(figures) / to_explain)) {
                let statement = Statement::new(Some(name), z, Claim::Key { key: key.clone(), claim }, shown);
                candidates.push(((figures.old, Reverse(reading.tallies.len())), statement));
            }
        }
    }
    candidates.into_iter().min_by_key(|(rank, _)| *rank).map(|(_, statement)| statement)
}
