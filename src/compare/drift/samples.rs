//! The rules that look at a sample of a layer's features, at its highest zoom.
//!
//! `reshuffle`: over 50% of the sampled features that kept their shape have a different value for a key, and the layer
//! still has the old values.
//!
//! Minimum: 20 features, of which 8 are sampled.
//!
//! Why it matters: a join is off by a row, so features have their neighbours' attributes.
//!
//! `shift`: over 50% of a layer's sampled shapes were replaced by others.
//!
//! Minimum: 20 shapes, and 5 m where the distance is known.
//!
//! Why it matters: the datum is wrong, or coordinates were rounded.

use std::cmp::Reverse;

use itertools::Itertools;

use super::identifiers::Identifiers;
use super::results::RuleResults;
use super::{Budget, DriftRule, gains, piles};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_id_key;
use crate::compare::explain::{Claim, KeyClaim, Move, Statement, StatementDetail};
use crate::compare::facts::{Fact, KeyFacts, KeyReading, LayerFacts, Row, ShapeFacts, ValueExample, paired};
use crate::snapshot::census::{Name, Numbers, is_name_key};

/// A sample with fewer features than this is too small to draw a conclusion from.
const MIN_SAMPLED: u64 = 8;
/// The values of a key count as swapped between features only if at least this percentage of them is left.
const MIN_PERCENT_LEFT: u64 = 80;

/// Applies every rule that reads the samples of a layer: `shift`, `reshuffle`, and the checks for piles and copies.
pub(super) fn check(
    z: u8,
    name: &Name,
    layer: &LayerFacts,
    budget: Budget,
    identifiers: &Identifiers,
    results: &mut RuleResults,
) {
    let shapes = match layer.shapes {
        Fact::Known(shapes) => shapes,
        Fact::Unknown(_) if layer.is_unchanged() => return,
        Fact::Unknown(why) => {
            return results.cannot_check(DriftRule::Shift, None, z, "whether features moved or swapped values", why);
        }
    };
    check_shift(z, name, shapes, budget, results);
    piles::check_spot(z, name, shapes.piles, budget, results);
    if gains::has_new_copies(layer, shapes, budget) {
        results.report(DriftRule::Amount, Statement::new(Some(name), z, Claim::Copies, shapes.single));
    }
    check_reshuffles(z, name, layer, budget, identifiers, results);
}

/// Applies the rule `reshuffle` to each key of a layer.
fn check_reshuffles(
    z: u8,
    name: &Name,
    layer: &LayerFacts,
    budget: Budget,
    identifiers: &Identifiers,
    results: &mut RuleResults,
) {
    // Only the most common name key is checked, because its translations would repeat the same finding.
    let name_keys = Row::named(&layer.keys).filter(|(key, _)| is_name_key(key));
    let main_name = name_keys.min_by_key(|(_, key)| Reverse(key.features.new));
    for (key, facts) in main_name.into_iter().chain(Row::named(&layer.keys).filter(|(key, _)| !is_name_key(key))) {
        let Fact::Known(reading) = &facts.reading else { continue };
        if !keeps_values(key, facts, layer) || is_row_number(key, reading, identifiers) {
            continue;
        }
        let figures = kept_in_sample(facts, reading);
        if figures.old >= MIN_SAMPLED && budget.is_enough(facts.features.old) && budget.is_over_in_sample(figures) {
            let claim = Claim::Key { key: key.clone(), claim: KeyClaim::Reshuffled };
            let detail = StatementDetail::default().with_examples(facts.changed_examples().into_iter().take(1));
            results.report(DriftRule::Reshuffle, Statement { detail, ..Statement::new(Some(name), z, claim, figures) });
        }
    }
}

/// Applies the rule `shift`.
fn check_shift(z: u8, name: &Name, shapes: ShapeFacts, budget: Budget, results: &mut RuleResults) {
    // A shape that is gone and was not replaced is a loss, which other rules check.
    let sampled = shapes.distinct.sampled;
    let replaced = (sampled.old - sampled.new).min(shapes.distinct.sampled_additions);
    let figures = Sides { old: sampled.old, new: sampled.old - replaced };
    let is_large = sampled.old >= MIN_SAMPLED && budget.is_enough(shapes.distinct.estimated.old);
    let is_far = shapes.metres_moved.is_none_or(|metres| metres >= budget.shift_metres);
    if is_large && is_far && budget.is_over_in_sample(figures) {
        let detail = StatementDetail {
            moved: shapes.metres_moved.map(|metres| Move { metres, z }),
            ..StatementDetail::default()
        };
        let statement = Statement::new(Some(name), z, Claim::ShapesChanged, figures);
        results.report(DriftRule::Shift, Statement { detail, ..statement });
    }
}

/// How many sampled features have the key, and how many of those kept their value.
fn kept_in_sample(key: &KeyFacts, reading: &KeyReading) -> Sides<u64> {
    let spread = if key.is_measurement { reading.numbers.old } else { None };
    let kept = reading.examples.iter().filter(|example| is_about_the_same(example, spread)).count();
    Sides { old: reading.examples.len() as u64, new: kept as u64 }
}

/// Whether the key still has its old values, on about as many features.
fn keeps_values(name: &Name, key: &KeyFacts, layer: &LayerFacts) -> bool {
    let most = key.features.old.max(key.features.new);
    let is_most = |features: u64| 100.0 * features as f64 >= MIN_PERCENT_LEFT as f64 * most as f64;
    // If the values are counted, the counts give an exact answer. Otherwise a sample of the values has to do.
    if let (Fact::Known(old), Fact::Known(new)) = (&key.values.old, &key.values.new) {
        let left = paired(Sides { old, new }).map(|(_, counts)| counts.old.min(counts.new));
        return is_most(left.fold(0, u64::saturating_add));
    }
    let distinct = match (&layer.reading, key.distinct) {
        (Fact::Known(reading), _) if is_name_key(name) => reading.names,
        (_, Fact::Known(distinct)) => distinct,
        (_, Fact::Unknown(_)) => return false,
    };
    distinct.keeps(MIN_PERCENT_LEFT) && is_most(key.features.old.min(key.features.new))
}

/// Whether the key seems to be the row number in the source. Such numbers move to other features when a row is added.
fn is_row_number(name: &Name, reading: &KeyReading, identifiers: &Identifiers) -> bool {
    let ends_in_a_digit = |value: &Value<'_>| value.to_string().ends_with(|letter: char| letter.is_ascii_digit());
    if is_id_key(&lossy(name)) && reading.examples.iter().filter_map(|it| it.old.as_ref()).all(ends_in_a_digit) {
        return true;
    }
    let Some(Numbers { count, least, greatest, .. }) = reading.numbers.old else { return false };
    // Row numbers start at 0 or 1, and there are about as many features as numbers. A row can have more than two
    // features only if tiles cut it into pieces, and the key is then known to contain identifiers.
    let rows = greatest - least + 1.0;
    let has_one_each = identifiers.has_key(name) || 2.0 * rows >= count as f64;
    [0.0, 1.0].contains(&least) && greatest.fract() == 0.0 && rows <= 1.1 * count as f64 && has_one_each
}

/// Whether a sampled feature kept its value. For a measurement, `spread` has its statistics, and the value may move by
/// a quarter of the interquartile range.
fn is_about_the_same(example: &ValueExample, spread: Option<Numbers>) -> bool {
    let numbers = example.as_ref().map(|value| value.as_ref().and_then(Value::number)).both();
    if let (Some(numbers), Some(spread)) = (numbers, spread) {
        let [_, lower_quartile, _, upper_quartile, _] = spread.quantiles;
        return (numbers.new - numbers.old).abs() <= (upper_quartile - lower_quartile) / 4.0;
    }
    example.as_ref().into_iter().map(|value| value.clone().map(Value::by_value)).all_equal()
}
