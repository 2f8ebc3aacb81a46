//! The rules that look at a sample of a layer's features, at its deepest zoom.
//!
//! `reshuffle`: over 50% of the sampled features that kept their shape have another value of a key, and the layer still has
//! the old values.
//!
//! Minimum: 20 features, of which 8 are sampled.
//!
//! Why it matters: a join is off by a row, so features have their neighbours' attributes.
//!
//! `shift`: over 50% of a layer's sampled shapes gave way to others.
//!
//! Minimum: 20 shapes.
//!
//! Why it matters: the datum is wrong, or coordinates were rounded.

use itertools::Itertools;

use super::identifiers::Identifiers;
use super::judged::Judged;
use super::{Budget, DriftRule, piles};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_id_key;
use crate::compare::explain::{Claim, Detail, KeyClaim, Statement};
use crate::compare::facts::{Example, Fact, KeyFacts, KeyReading, LayerFacts, Row, ShapeFacts, paired};
use crate::snapshot::census::{Name, Numbers, is_name_key};

/// Fewer sampled features than this say too little of the rest.
const MIN_SAMPLED: u64 = 8;
/// The values of a key have only traded places if this percentage of them is left.
const MIN_PERCENT_LEFT: u64 = 80;

pub(super) fn judge(
    z: u8,
    name: &Name,
    layer: &LayerFacts,
    budget: Budget,
    identifiers: &Identifiers,
    judged: &mut Judged,
) {
    let shapes = match layer.shapes {
        Fact::Known(shapes) => shapes,
        Fact::Unknown(_) if layer.is_unchanged() => return,
        Fact::Unknown(why) => {
            return judged.cannot_judge(DriftRule::Shift, None, z, "whether features moved or traded values", why);
        }
    };
    // A shape that is gone and has no successor is a loss, which other rules judge.
    let sampled = shapes.distinct.sampled;
    let replaced = (sampled.old - sampled.new).min(shapes.distinct.sampled_additions);
    let figures = Sides { old: sampled.old, new: sampled.old - replaced };
    if sampled.old >= MIN_SAMPLED && budget.counts(shapes.distinct.estimated.old) && budget.is_over_in_sample(figures) {
        judged.find(DriftRule::Shift, Statement::new(Some(name), z, Claim::ShapesChanged, figures));
    }
    piles::judge_spot(z, name, shapes.piles, budget, judged);

    let other_keys = Row::named(&layer.keys).filter(|(key, _)| !is_name_key(key) && !is_id_key(&lossy(key)));
    let traded =
        other_keys.filter_map(|(key, facts)| Some((key, facts, traded_values(facts, identifiers.has_key(key))?)));
    for (key, facts, figures) in traded_names(layer, shapes).into_iter().chain(traded) {
        if figures.old >= MIN_SAMPLED && budget.counts(facts.features.old) && budget.is_over_in_sample(figures) {
            let claim = Claim::Key { key: key.clone(), claim: KeyClaim::Reshuffled };
            let detail = Detail::default().with_examples(facts.changed_examples().into_iter().take(1));
            judged.find(DriftRule::Reshuffle, Statement { detail, ..Statement::new(Some(name), z, claim, figures) });
        }
    }
}

/// The commonest key of names, with how many sampled shapes have a name and how many of those kept it. These shapes are
/// paired whatever their ids. The result is `None` unless the layer still has its old names.
fn traded_names(layer: &LayerFacts, shapes: ShapeFacts) -> Option<(&Name, &KeyFacts, Sides<u64>)> {
    let Fact::Known(reading) = &layer.reading else { return None };
    let name_keys = Row::named(&layer.keys).filter(|(key, _)| is_name_key(key));
    let (key, facts) = name_keys.min_by_key(|(_, facts)| std::cmp::Reverse(facts.features.new))?;
    reading.names.keeps(MIN_PERCENT_LEFT).then_some((key, facts, shapes.named))
}

/// How many sampled features have the key, and how many of those kept their value. The result is `None` unless the key
/// still has its old values.
fn traded_values(key: &KeyFacts, holds_identifiers: bool) -> Option<Sides<u64>> {
    let Fact::Known(reading) = &key.reading else { return None };
    if !keeps_values(key) || numbers_the_rows(reading, holds_identifiers) {
        return None;
    }
    let spread = if key.is_measurement { reading.numbers.old } else { None };
    let kept = reading.examples.iter().filter(|example| is_about_the_same(example, spread)).count();
    Some(Sides { old: reading.examples.len() as u64, new: kept as u64 })
}

fn keeps_values(key: &KeyFacts) -> bool {
    let features = key.features.old.max(key.features.new) as f64;
    match (&key.values.old, &key.values.new, key.distinct) {
        (Fact::Known(old), Fact::Known(new), _) => {
            let left = paired(Sides { old, new }).map(|(_, counts)| counts.old.min(counts.new) as f64).sum::<f64>();
            100.0 * left >= MIN_PERCENT_LEFT as f64 * features
        }
        (_, _, Fact::Known(distinct)) => {
            let fewer = key.features.old.min(key.features.new) as f64;
            distinct.keeps(MIN_PERCENT_LEFT) && 100.0 * fewer >= MIN_PERCENT_LEFT as f64 * features
        }
        (_, _, Fact::Unknown(_)) => false,
    }
}

/// Whether the key seems to number the rows of the source. Such numbers move to other features whenever a row is added.
fn numbers_the_rows(reading: &KeyReading, holds_identifiers: bool) -> bool {
    let Some(Numbers { count, least, greatest, .. }) = reading.numbers.old else { return false };
    let rows = greatest - least + 1.0;
    let has_one_each = holds_identifiers || 2.0 * rows >= count as f64;
    [0.0, 1.0].contains(&least) && greatest.fract() == 0.0 && rows <= 1.1 * count as f64 && has_one_each
}

/// A measurement, whose figures `spread` gives, may move by a quarter of the range that holds the middle half of it.
fn is_about_the_same(example: &Example, spread: Option<Numbers>) -> bool {
    let numbers = example.as_ref().map(|value| value.as_ref().and_then(Value::number)).both();
    if let (Some(numbers), Some(spread)) = (numbers, spread) {
        let [_, lower_quartile, _, upper_quartile, _] = spread.quantiles;
        return (numbers.new - numbers.old).abs() <= (upper_quartile - lower_quartile) / 4.0;
    }
    example.as_ref().into_iter().map(|value| value.clone().map(Value::by_value)).all_equal()
}
