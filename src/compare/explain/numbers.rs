//! Chooses what to say about a measurement, which is a numeric key with many values.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::detail::{Spread, StatementDetail};
use super::factor::{Factor, factor_of};
use super::{KeyClaim, Remark};
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, Facts, KeyFacts, KeyReading, Row, ValueExample};
use crate::snapshot::census::{Name, Numbers};

/// Returns the old and the new value of a sampled feature, if both are finite numbers.
fn number_pair(example: &ValueExample) -> Option<Sides<f64>> {
    example.as_ref().map(|value| value.as_ref()?.number().filter(|number| number.is_finite())).both()
}

/// Returns the factor by which each key was scaled, by layer and key. The samples of all the zooms at which a key
/// changed must agree on its factor.
pub(super) fn factors(facts: &Facts) -> BTreeMap<[&Name; 2], Factor> {
    let mut pairs: BTreeMap<[&Name; 2], Vec<Sides<f64>>> = BTreeMap::new();
    for (_, layer_name, layer) in facts.named_layers() {
        for (key_name, key) in Row::named(&layer.keys).filter(|(_, key)| key.is_measurement) {
            let Fact::Known(reading) = &key.reading else { continue };
            let examples = reading.examples.iter().filter_map(number_pair).collect_vec();
            if examples.iter().any(|pair| !pair.are_equal()) {
                pairs.entry([layer_name, key_name]).or_default().extend(examples);
            }
        }
    }
    pairs.into_iter().filter_map(|(names, pairs)| Some((names, factor_of(&pairs)?))).collect()
}

/// Whether the minimum, the maximum or the mean moved by more than adding and removing a few features would explain.
fn is_notable(numbers: Sides<Numbers>) -> bool {
    let range = numbers.old.greatest - numbers.old.least;
    let Sides { old, new } = numbers;
    let extreme_move = (new.least - old.least).abs().max((new.greatest - old.greatest).abs());
    let mean_move = (new.mean - old.mean).abs();
    extreme_move > range / 4.0 || mean_move > old.mean.abs() / 10.0 && old.count >= 20
}

/// Returns the remark about a measurement, if there is one. `keeps_holders` says that the same features have the key.
pub(super) fn remark(
    key: &KeyFacts,
    reading: &KeyReading,
    factor: Option<Factor>,
    keeps_holders: bool,
) -> Option<Remark<KeyClaim>> {
    let numbers = reading.numbers.both()?;
    let is_changed = |example: &&ValueExample| number_pair(example).is_some_and(|pair| !pair.are_equal());
    let examples = reading.examples.iter().filter(is_changed).cloned().collect_vec();
    let spreads = numbers.map(Spread::from);
    let claim = match factor {
        Some(factor) if !examples.is_empty() => KeyClaim::Scaled(factor),
        _ if !examples.is_empty() || is_notable(numbers) => KeyClaim::Numbers,
        _ if keeps_holders && key.kinds.are_equal() && !spreads.are_equal() => KeyClaim::Numbers,
        _ => return None,
    };
    let detail = StatementDetail { numbers: Some(spreads), ..StatementDetail::default() }.with_examples(examples);
    Some(Remark { detail, ..Remark::new(claim, key.features) })
}
