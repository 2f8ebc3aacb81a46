//! Chooses what to say about the counted values of one key.

use std::cmp::Reverse;

use itertools::Itertools;

use super::detail::StatementDetail;
use super::layer::stands_out;
use super::{Claim, KeyClaim, Remark};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, KeyReading, LayerFacts, Row, ValueCounts, ValueExample, paired};
use crate::snapshot::canon::Mark;
use crate::snapshot::census::{TILE_AREA, TILE_WIDTH, ValueTally};

/// The maximum number of remarks about the length or area of values, in one layer.
const MAX_SIZE_REMARKS: usize = 2;

/// How the set of features that have one value changed.
#[derive(Clone, Copy)]
struct Shift<'a> {
    value: &'a Value<'static>,
    /// The change in the number of features.
    features: i128,
    /// The change in the sum of the features' hashes.
    holders: Mark,
}

impl<'a> Shift<'a> {
    /// Returns `None` if the value has as many features as before.
    fn of((value, tallies): (&'a Value<'static>, &Sides<ValueTally>)) -> Option<Self> {
        let features = i128::from(tallies.new.amounts.features) - i128::from(tallies.old.amounts.features);
        let holders = tallies.new.holders - tallies.old.holders;
        (features != 0).then_some(Self { value, features, holders })
    }

    /// Whether the features that this value gained or lost are exactly those that `others` lost or gained.
    fn is_balanced_by(&self, others: &[Self]) -> bool {
        let mut holders = self.holders;
        for other in others {
            holders += other.holders;
        }
        holders == Mark::default() && others.iter().map(|other| other.features).sum::<i128>() == -self.features
    }

    /// Whether some sampled feature changed from this value to the `other` one, or the other way round.
    fn is_sampled_with(&self, other: &Self, examples: &[ValueExample]) -> bool {
        examples.iter().any(|example| {
            let values = example.as_ref().map(|value| value.clone().map(Value::by_value));
            [self, other].iter().all(|shift| values.as_ref().into_iter().contains(&Some(shift.value.clone())))
        })
    }

    /// Finds the shifts among `others` that balance this one. It tries each one alone, then all of them together, and
    /// then those that the sample suggests. The sample proves nothing: only the sums of hashes do.
    fn find_balance(&self, others: &[Self], examples: &[ValueExample]) -> Option<Vec<Self>> {
        if let Some(other) = others.iter().find(|other| self.is_balanced_by(&[**other])) {
            return Some(vec![*other]);
        }
        if self.is_balanced_by(others) {
            return Some(others.to_vec());
        }
        let suggested = others.iter().filter(|other| self.is_sampled_with(other, examples)).copied().collect_vec();
        self.is_balanced_by(&suggested).then_some(suggested)
    }

    /// Removes the shifts that balance this one from `others`, and returns them.
    fn take_balance(&self, others: &mut Vec<Self>, examples: &[ValueExample]) -> Option<Vec<Self>> {
        let balance = self.find_balance(others, examples)?;
        others.retain(|other| balance.iter().all(|taken| taken.value != other.value));
        Some(balance)
    }

    /// Makes the remark that this value's features came from, or went to, the values of `others`.
    fn remark(&self, claim: KeyClaim, others: &[Self]) -> Remark<KeyClaim> {
        let values = others.iter().map(|other| other.value.clone()).collect();
        let detail = StatementDetail { values: Some(values), ..StatementDetail::default() };
        Remark { detail, ..Remark::new(claim, Sides::same(self.features.unsigned_abs() as u64)) }
    }
}

/// Returns the remarks about values that are proved to have been merged into one value, or split into several.
pub(super) fn moves(reading: &KeyReading) -> Vec<Remark<KeyClaim>> {
    let shifts = reading.tallies.iter().filter_map(Shift::of);
    let (mut risen, mut fallen): (Vec<Shift<'_>>, Vec<Shift<'_>>) = shifts.partition(|shift| shift.features > 0);
    let mut remarks = Vec::new();
    // There are two passes: once one merge is taken out, the remaining values may balance another.
    for _ in 0..2 {
        risen.retain(|shift| {
            let Some(sources) = shift.take_balance(&mut fallen, &reading.examples) else { return true };
            remarks.push(shift.remark(KeyClaim::Merged { into: shift.value.clone() }, &sources));
            false
        });
    }
    for shift in &fallen {
        if let Some(targets) = shift.take_balance(&mut risen, &reading.examples) {
            remarks.push(shift.remark(KeyClaim::Split { from: shift.value.clone() }, &targets));
        }
    }
    remarks
}

/// Returns a remark for each value that is gone or new, or whose count changed notably.
pub(super) fn counts(layer: &LayerFacts, values: Sides<&ValueCounts>) -> Vec<Remark<KeyClaim>> {
    let mut remarks = Vec::new();
    for (value, figures) in paired(values).filter(|(_, figures)| !figures.are_equal()) {
        let claim = match figures {
            Sides { new: 0, .. } => KeyClaim::ValueRemoved(value.clone()),
            Sides { old: 0, .. } => KeyClaim::ValueAdded(value.clone()),
            _ if stands_out(layer, figures) => KeyClaim::ValueCount(value.clone()),
            _ => continue,
        };
        remarks.push(Remark::new(claim, figures));
    }
    remarks
}

/// Whether the length or area of a class changed by at least `minimum`, by at least a tenth, and differently from that
/// of its whole `layer`.
fn size_stands_out(class: Sides<u64>, layer: Sides<u64>, minimum: u64) -> bool {
    let ratio = |figures: Sides<u64>| figures.new as f64 / figures.old.max(1) as f64;
    let is_large = class.old > 0 && class.new > 0 && class.new.abs_diff(class.old) >= minimum;
    is_large && (ratio(class) - ratio(layer)).abs() >= 0.1 && (ratio(class) - 1.0).abs() >= 0.1
}

/// Returns remarks about the classes that lost or gained far more of their length or area than the layer did.
pub(super) fn sizes(layer: &LayerFacts) -> Vec<Remark<Claim>> {
    let Fact::Known(layer_amounts) = layer.amounts else { return Vec::new() };
    let mut remarks = Vec::new();
    for (key, facts) in Row::named(&layer.keys).filter(|(_, facts)| !facts.is_measurement) {
        let Fact::Known(reading) = &facts.reading else { continue };
        for (value, tallies) in &reading.tallies {
            let length = tallies.map(|tally| tally.amounts.length);
            if size_stands_out(length, layer_amounts.map(|amounts| amounts.length), TILE_WIDTH / 4) {
                let claim = KeyClaim::ValueLength(value.clone());
                remarks.push(Remark::new(Claim::Key { key: key.clone(), claim }, length));
            }
            let area = tallies.map(|tally| tally.amounts.area);
            if size_stands_out(area, layer_amounts.map(|amounts| amounts.area), TILE_AREA / 16) {
                let claim = KeyClaim::ValueArea(value.clone());
                remarks.push(Remark::new(Claim::Key { key: key.clone(), claim }, area));
            }
        }
    }
    remarks.into_iter().sorted_by_key(|remark| Reverse(weight(remark.figures))).take(MAX_SIZE_REMARKS).collect()
}

/// Returns the absolute change times the relative change, so a change must be large in both ways to have a high weight.
fn weight(figures: Sides<u64>) -> u128 {
    u128::from(figures.new.abs_diff(figures.old)).pow(2) / u128::from(figures.old.max(figures.new))
}
