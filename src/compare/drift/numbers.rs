//! `number`: a measurement's mean and quantiles move by a factor of 1.25, a tenth of it turns negative, or one value
//! takes a fifth of it; the features with its largest values are gone; or any numeric key reaches 3 times its old
//! extreme.
//!
//! Minimum: 20 features.
//!
//! Why it matters: a unit changed, or a placeholder got in.

use super::Budget;
use super::identifiers::has_many_classes;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, KeyFacts, KeyReading};
use crate::snapshot::census::Numbers;

/// A key whose numbers all stay under this, such as a level, can easily triple its greatest.
const SMALL_NUMBERS: f64 = 10.0;
/// The share of the features that one value must newly have.
const TAKEOVER_SHARE: f64 = 0.2;

/// Most quantiles moved by the factor, or the mean did along with one of them. A move that is small beside the numbers'
/// own spread does not count: near zero, any move is a large factor.
fn middle_moved(numbers: Sides<Numbers>, factor: f64) -> bool {
    let [lowest, .., highest] = numbers.old.quantiles;
    let has_moved = |figures: Sides<f64>| {
        let [small, large] = [figures.old.abs().min(figures.new.abs()), figures.old.abs().max(figures.new.abs())];
        let is_by_factor = large > small * factor || figures.old * figures.new < 0.0 && factor.is_finite();
        is_by_factor && (figures.new - figures.old).abs() > (highest - lowest) / 20.0
    };
    let quantiles = numbers.old.quantiles.len();
    let moved = (0..quantiles).filter(|&index| has_moved(numbers.map(|side| side.quantiles[index]))).count();
    has_moved(numbers.map(|side| side.mean)) && (moved > 0 || lowest == highest) || moved == quantiles
}

fn range_burst(numbers: Sides<Numbers>, is_measurement: bool, factor: f64) -> bool {
    let sizes = numbers.map(|side| side.least.abs().max(side.greatest.abs()));
    let bound = if is_measurement { sizes.old } else { sizes.old.max(SMALL_NUMBERS) };
    sizes.old > 0.0 && sizes.new > bound * factor
}

/// No old value was on more features than the fullest bin, so the gain is at least this. An import is no takeover.
fn value_took_over(numbers: Sides<Numbers>) -> bool {
    let new = numbers.new.fullest_bin;
    let commonest = numbers.old.fullest_bin.least;
    let is_commonest_nudged = (new.least - commonest).abs() <= commonest.abs() / 10.0;
    let was_possible = is_commonest_nudged || (numbers.old.least..=numbers.old.greatest).contains(&new.least);
    let imported = numbers.new.count.saturating_sub(numbers.old.count);
    let explained = if was_possible { numbers.old.fullest_bin.count.saturating_add(imported) } else { 0 };
    new.least == new.greatest && new.count.saturating_sub(explained) as f64 >= TAKEOVER_SHARE * numbers.new.count as f64
}

/// Whether the many numbers of a key are codes for classes: whole numbers, each of which is on many features.
///
/// Real classes include rare ones, and so do the ends of a measurement's range. Where many values are rare, the numbers
/// are taken for a measurement if nearly all of them changed.
pub(super) fn are_codes(key: &KeyFacts, reading: &KeyReading, budget: Budget) -> bool {
    let is_whole = |number: f64| number.fract() == 0.0;
    let Fact::Known(counts) = &key.values.old else {
        let mut sampled = reading.examples.iter().filter_map(|example| example.old.as_ref()?.number());
        return has_many_classes(key, budget) && sampled.all(is_whole);
    };
    let common = counts.values().filter(|features| budget.counts(**features)).count();
    let have_all_changed = 5 * key.changed_examples().len() > 4 * reading.examples.len();
    let are_common = 10 * common >= 9 * counts.len() || 2 * common >= counts.len() && !have_all_changed;
    are_common && counts.keys().filter_map(|value| value.number()).all(is_whole)
}

pub(super) fn is_damaged(numbers: Sides<Numbers>, is_measurement: bool, budget: Budget) -> bool {
    if !budget.counts(numbers.old.count.min(numbers.new.count)) {
        return false;
    }
    let turned_negative = numbers.old.least >= 0.0 && numbers.new.quantiles[0] < 0.0 && numbers.old.quantiles[0] > 0.0;
    let has_sentinel = budget.number_factor.is_finite() && (turned_negative || value_took_over(numbers));
    // An extreme also falls when a typo is fixed, but then no features go with it.
    let lost_features = budget.counts(numbers.old.count.saturating_sub(numbers.new.count));
    let lost_its_top = lost_features && range_burst(numbers.swapped(), is_measurement, budget.range_factor);
    range_burst(numbers, is_measurement, budget.range_factor)
        || is_measurement && (middle_moved(numbers, budget.number_factor) || has_sentinel || lost_its_top)
}
