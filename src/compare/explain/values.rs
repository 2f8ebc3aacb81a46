//! What is worth saying of the counted values of one key.

use std::cmp::Reverse;

use itertools::Itertools;

use super::detail::Detail;
use super::notable::stands_out;
use super::{Claim, KeyClaim, Remark};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Example, Fact, KeyReading, LayerFacts, Row, ValueCounts, paired};
use crate::snapshot::canon::Mark;
use crate::snapshot::census::{Amounts, TILE_AREA, TILE_WIDTH, ValueTally};

/// Of the values whose length or area stands out in a layer, as many are named.
const MAX_SIZE_REMARKS: usize = 2;

/// How the features that have one value changed.
#[derive(Clone, Copy)]
struct Shift<'a> {
    value: &'a Value<'static>,
    features: i128,
    holders: Mark,
}

impl<'a> Shift<'a> {
    fn of((value, tallies): (&'a Value<'static>, &Sides<ValueTally>)) -> Option<Self> {
        let features = i128::from(tallies.new.amounts.features) - i128::from(tallies.old.amounts.features);
        let holders = tallies.new.holders - tallies.old.holders;
        (features != 0).then_some(Self { value, features, holders })
    }

    /// Whether just the features that it gained or lost are those that `others` lost or gained.
    fn is_balanced_by(&self, others: &[Self]) -> bool {
        let mut holders = self.holders;
        others.iter().for_each(|other| holders += other.holders);
        holders == Mark::default() && others.iter().map(|other| other.features).sum::<i128>() == -self.features
    }

    /// Takes out of `others` those that balance it. The sample only suggests them: their holders are the proof.
    fn take_balance(&self, others: &mut Vec<Self>, examples: &[Example]) -> Option<Vec<Self>> {
        let is_paired = |other: &&Self| {
            let shows = |example: &Example| {
                let values = example.as_ref().map(|value| value.clone().map(Value::by_value));
                [self, *other].iter().all(|shift| values.as_ref().into_iter().contains(&Some(shift.value.clone())))
            };
            examples.iter().any(shows)
        };
        let alone = others.iter().find(|other| self.is_balanced_by(&[**other])).map(|other| vec![*other]);
        let groups = || [others.clone(), others.iter().filter(is_paired).copied().collect_vec()];
        let balance = alone.or_else(|| groups().into_iter().find(|group| self.is_balanced_by(group)))?;
        others.retain(|other| balance.iter().all(|taken| taken.value != other.value));
        Some(balance)
    }
}

/// The values that are proved to have become others.
pub(super) fn moves(reading: &KeyReading) -> Vec<Remark<KeyClaim>> {
    let shifts = reading.tallies.iter().filter_map(Shift::of);
    let (mut risen, mut fallen): (Vec<Shift<'_>>, Vec<Shift<'_>>) = shifts.partition(|shift| shift.features > 0);
    let mut remarks = Vec::new();
    let mut state = |claim: KeyClaim, shift: &Shift<'_>, others: Vec<Shift<'_>>| {
        let detail =
            Detail { values: Some(others.iter().map(|other| other.value.clone()).collect()), ..Detail::default() };
        remarks.push(Remark { detail, ..Remark::new(claim, Sides::same(shift.features.unsigned_abs() as u64)) });
    };
    // One that is balanced may leave just what balances another.
    for _ in 0..2 {
        risen.retain(|shift| {
            let sources = shift.take_balance(&mut fallen, &reading.examples);
            sources.map(|sources| state(KeyClaim::Merged { into: shift.value.clone() }, shift, sources)).is_none()
        });
    }
    for shift in &fallen {
        if let Some(targets) = shift.take_balance(&mut risen, &reading.examples) {
            state(KeyClaim::Split { from: shift.value.clone() }, shift, targets);
        }
    }
    remarks
}

/// Of each value whose count changed.
pub(super) fn counts(layer: &LayerFacts, values: Sides<&ValueCounts>) -> Vec<Remark<KeyClaim>> {
    let remark = |(value, figures): (&Value<'static>, Sides<u64>)| {
        let claim = match figures {
            _ if figures.are_equal() => return None,
            Sides { new: 0, .. } => KeyClaim::ValueRemoved(value.clone()),
            Sides { old: 0, .. } => KeyClaim::ValueAdded(value.clone()),
            _ => stands_out(layer, figures).then(|| KeyClaim::ValueCount(value.clone()))?,
        };
        Some(Remark::new(claim, figures))
    };
    paired(values).filter_map(remark).collect()
}

/// The categories that lost or gained far more of their length or area than the layer did.
pub(super) fn sizes(layer: &LayerFacts) -> Vec<Remark<Claim>> {
    let Fact::Known(layer_amounts) = layer.amounts else { return Vec::new() };
    type ValueClaim = fn(Value<'static>) -> KeyClaim;
    type Size = fn(Amounts) -> u64;
    let measures: [(ValueClaim, Size, u64); 2] = [
        (KeyClaim::ValueLength, |amounts| amounts.length, TILE_WIDTH / 4),
        (KeyClaim::ValueArea, |amounts| amounts.area, TILE_AREA / 16),
    ];
    let ratio = |figures: Sides<u64>| figures.new as f64 / figures.old.max(1) as f64;
    let mut remarks = Vec::new();
    for (key, facts) in Row::named(&layer.keys).filter(|(_, facts)| !facts.is_measurement) {
        let Fact::Known(reading) = &facts.reading else { continue };
        for ((value, tallies), (claim, size_of, minimum)) in reading.tallies.iter().cartesian_product(measures) {
            let figures = tallies.map(|tally| size_of(tally.amounts));
            let is_large = figures.old > 0 && figures.new > 0 && figures.new.abs_diff(figures.old) >= minimum;
            if is_large
                && (ratio(figures) - ratio(layer_amounts.map(size_of))).abs() >= 0.1
                && (ratio(figures) - 1.0).abs() >= 0.1
            {
                remarks.push(Remark::new(Claim::Key { key: key.clone(), claim: claim(value.clone()) }, figures));
            }
        }
    }
    let weight = |remark: &Remark<Claim>| {
        let change = remark.figures.new.abs_diff(remark.figures.old);
        Reverse(u128::from(change).pow(2) / u128::from(remark.figures.old.max(remark.figures.new)))
    };
    remarks.into_iter().sorted_by_key(weight).take(MAX_SIZE_REMARKS).collect()
}
