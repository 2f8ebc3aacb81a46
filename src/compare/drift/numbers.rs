//! `number`: a measurement's mean and quantiles move by a factor of 1.25, a tenth of its values turn negative, or one
//! value takes over a fifth of its features; the features with its largest values are gone; or any numeric key reaches
//! 3 times its old extreme.
//!
//! Minimum: 20 features.
//!
//! Why it matters: a unit changed, or a placeholder value was written.

use super::Budget;
use super::identifiers::has_many_classes;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, KeyFacts, KeyReading};
use crate::snapshot::census::Numbers;

/// A key whose numbers are all smaller than this, such as a floor level, can easily triple its maximum.
const SMALL_NUMBERS: f64 = 10.0;
/// A value has taken over a key if it gained this share of the key's features.
const TAKEOVER_SHARE: f64 = 0.2;

/// Whether one statistic grew or shrank by more than the factor, or changed its sign.
///
/// A move that is small compared with the `spread` of the numbers does not count. Near zero, any move is a large
/// factor.
fn has_moved(figures: Sides<f64>, factor: f64, spread: f64) -> bool {
    let small = figures.old.abs().min(figures.new.abs());
    let large = figures.old.abs().max(figures.new.abs());
    // An infinite factor turns the whole check off, so it must turn this part off too.
    let changed_sign = figures.old * figures.new < 0.0 && factor.is_finite();
    (large > small * factor || changed_sign) && (figures.new - figures.old).abs() > spread / 20.0
}

/// Whether the typical value moved by the factor: either all the quantiles did, or the mean and at least one quantile
/// did. If the old quantiles were all equal, the mean is enough.
fn middle_moved(numbers: Sides<Numbers>, factor: f64) -> bool {
    let [lowest, .., highest] = numbers.old.quantiles;
    let spread = highest - lowest;
    let quantiles = numbers.old.quantiles.into_iter().zip(numbers.new.quantiles);
    let moved = quantiles.filter(|&(old, new)| has_moved(Sides { old, new }, factor, spread)).count();
    let has_mean_moved = has_moved(numbers.map(|side| side.mean), factor, spread);
    has_mean_moved && (moved > 0 || lowest == highest) || moved == numbers.old.quantiles.len()
}

/// Whether the largest absolute value grew by more than the factor.
fn range_grew(numbers: Sides<Numbers>, is_measurement: bool, factor: f64) -> bool {
    let sizes = numbers.map(|side| side.least.abs().max(side.greatest.abs()));
    let bound = if is_measurement { sizes.old } else { sizes.old.max(SMALL_NUMBERS) };
    sizes.old > 0.0 && sizes.new > bound * factor
}

/// Whether one value is suddenly on a large share of the features, as a placeholder such as -9999 would be.
///
/// No old value was on more features than the fullest bin of the old histogram, so that count gives a lower bound for
/// the gain. Features that were newly imported with a plausible value do not count.
fn value_took_over(numbers: Sides<Numbers>) -> bool {
    let new = numbers.new.fullest_bin;
    let commonest = numbers.old.fullest_bin.least;
    let is_commonest_nudged = (new.least - commonest).abs() <= commonest.abs() / 10.0;
    let was_possible = is_commonest_nudged || (numbers.old.least..=numbers.old.greatest).contains(&new.least);
    let imported = numbers.new.count.saturating_sub(numbers.old.count);
    let explained = if was_possible { numbers.old.fullest_bin.count.saturating_add(imported) } else { 0 };
    let is_one_value = new.least == new.greatest;
    is_one_value && new.count.saturating_sub(explained) as f64 >= TAKEOVER_SHARE * numbers.new.count as f64
}

/// Whether the many numbers of a key are codes for classes: whole numbers, each of which is on many features.
///
/// Real classes include rare ones, but a measurement also has rare values at the ends of its range. If many values are
/// rare, the numbers count as a measurement when nearly all of the sampled ones changed.
pub(super) fn are_codes(key: &KeyFacts, reading: &KeyReading, budget: Budget) -> bool {
    let is_whole = |number: f64| number.fract() == 0.0;
    let Fact::Known(counts) = &key.values.old else {
        // The old values were too many to count, so only the sampled ones can be tested.
        let mut sampled = reading.examples.iter().filter_map(|example| example.old.as_ref()?.number());
        return has_many_classes(key, budget) && sampled.all(is_whole);
    };
    let common = counts.values().filter(|features| budget.is_enough(**features)).count();
    let have_all_changed = 5 * key.changed_examples().len() > 4 * reading.examples.len();
    let are_common = 10 * common >= 9 * counts.len() || 2 * common >= counts.len() && !have_all_changed;
    are_common && counts.keys().filter_map(|value| value.number()).all(is_whole)
}

/// Whether the rule `number` has a finding for a key with these numbers.
pub(super) fn is_damaged(numbers: Sides<Numbers>, is_measurement: bool, budget: Budget) -> bool {
    if !budget.is_enough(numbers.old.count.min(numbers.new.count)) {
        return false;
    }
    // The first quantile is the value that a tenth of the features are at or below.
    let turned_negative = numbers.old.least >= 0.0 && numbers.new.quantiles[0] < 0.0 && numbers.old.quantiles[0] > 0.0;
    let has_sentinel = budget.number_factor.is_finite() && (turned_negative || value_took_over(numbers));
    // The maximum also falls when a typo is fixed, but then no features are lost.
    let lost_features = budget.is_enough(numbers.old.count.saturating_sub(numbers.new.count));
    let lost_its_top = lost_features && range_grew(numbers.swapped(), is_measurement, budget.range_factor);
    range_grew(numbers, is_measurement, budget.range_factor)
        || is_measurement && (middle_moved(numbers, budget.number_factor) || has_sentinel || lost_its_top)
}
