//! The facts of one key of a layer at one zoom.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::sample::Pairs;
use super::{Evidence, Fact, Row, SketchFacts, Unknown, ValueExample};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::snapshot::census::{
    Aligned, Amounts, Figures, KeyCensus, Name, NameTable, Numbers, ValueTally, is_name_key,
};

/// The number of features for each `T`.
type KeyFeatureCounts<T> = BTreeMap<T, u64>;
/// How many features have each value of a key.
pub(crate) type ValueCounts = KeyFeatureCounts<Value<'static>>;

/// The facts of one key of a layer at one zoom.
pub(crate) struct KeyFacts {
    /// How many features have the key. It is 0 on a side that lacks the key.
    pub features: Sides<u64>,
    /// The amounts of the features that have the key.
    pub amounts: Fact<Sides<Amounts>>,
    /// How many features have each of MVT's value types.
    pub types: Sides<KeyFeatureCounts<&'static str>>,
    /// How many features have each kind of value that a style can tell apart: string, number or boolean.
    pub kinds: Sides<KeyFeatureCounts<&'static str>>,
    /// How many features have each value, on each side that counts the key's values.
    pub values: Sides<Fact<ValueCounts>>,
    /// How many of the key's distinct values are left, whether or not they are counted. It is empty for a key of names.
    pub distinct: Fact<SketchFacts>,
    /// How many features have a string that was encoded as UTF-8 twice.
    pub garbled: Fact<Sides<u64>>,
    pub kept: Fact<KeyKept>,
    /// If the key is gone, these are the keys that it may have been renamed to. Each of them gained exactly its values,
    /// on exactly its features.
    pub rename_candidates: Vec<Name>,
    pub reading: Fact<KeyReading>,
    /// Whether the key had many different numbers, as a height does. Such a key is described by its minimum, maximum
    /// and mean, and not by its single values.
    pub is_measurement: bool,
}

/// What the census records about a key's values in addition to their counts.
pub(crate) struct KeyReading {
    /// The statistics of the key's numeric values. They are `None` on a side where the key has no number.
    pub numbers: Sides<Option<Numbers>>,
    /// The tally of each value. The map is empty unless both sides count the key's values.
    pub tallies: BTreeMap<Value<'static>, Sides<ValueTally>>,
    /// The old and new value of each sampled feature that had or has the key, whether or not the value changed.
    pub examples: Vec<ValueExample>,
}

/// The things that fingerprints prove to be unchanged about a key.
#[derive(Clone, Copy)]
pub(crate) struct KeyKept {
    /// Whether the same features have the key. Features are identified by their geometry and id.
    pub holders: bool,
    /// Whether the same features have the key, and each has the same value as before.
    pub values: bool,
}

/// Iterates in order over the keys of both maps, each with its old and new value. A side that lacks the key has the
/// default value.
pub(crate) fn paired<K: Ord, V: Copy + Default>(maps: Sides<&BTreeMap<K, V>>) -> impl Iterator<Item = (&K, Sides<V>)> {
    let keys = maps.old.keys().merge(maps.new.keys()).dedup();
    keys.map(move |key| (key, maps.map(|side| side.get(key).copied().unwrap_or_default())))
}

/// Returns the keys that gained exactly the values of the key that is `gone`, on the same features.
fn find_rename_candidates(gone: &KeyCensus, aligned: &Aligned<'_, KeyCensus>) -> Vec<Name> {
    let mut names = Vec::new();
    for (name, keys) in &aligned.rows {
        // A fingerprint is a sum, so the difference between the two sides is the fingerprint of what the key gained.
        let values = keys.map(|key| key.map(|key| key.values).unwrap_or_default());
        if values.new - values.old == gone.values {
            names.push(Name::from(*name));
        }
    }
    names
}

/// Older formats did not record how many points a value has. So that both sides can still be compared, a value with no
/// length and no area is taken to have one point for each feature.
fn count_features_as_points(tally: &mut ValueTally) {
    let amounts = &mut tally.amounts;
    amounts.points = if amounts.length == 0 && amounts.area == 0 { amounts.features } else { 0 };
}

/// Returns the tally of each value of a key, or `None` if its values are not counted.
fn tallies_of(name: &[u8], key: &KeyCensus) -> Option<BTreeMap<Value<'static>, ValueTally>> {
    // An older census may have counted the values of a key that is now treated as a key of names.
    if is_name_key(name) && key.features() > 0 { None } else { key.by_value() }
}

/// Returns how many features have each value of the key `name`, or the reason why they are not counted.
fn value_counts(name: &[u8], tallies: Option<&BTreeMap<Value<'static>, ValueTally>>) -> Fact<ValueCounts> {
    match tallies {
        Some(tallies) => {
            Fact::Known(tallies.iter().map(|(value, tally)| (value.clone(), tally.amounts.features)).collect())
        }
        None if is_name_key(name) => Fact::Unknown(Unknown::NamesAreNotCounted),
        None => Fact::Unknown(Unknown::TooManyValues),
    }
}

impl KeyFacts {
    /// Whether the `old` values of the key were on at least four features each on average, as classes are.
    pub fn repeats_values(&self, old: &ValueCounts) -> bool {
        self.features.old >= 4 * old.len() as u64
    }

    /// Returns the sampled features whose value changed. The same number with a different type is no change.
    pub fn changed_examples(&self) -> Vec<ValueExample> {
        let is_changed =
            |example: &&ValueExample| !example.as_ref().map(|value| value.clone().map(Value::by_value)).are_equal();
        match &self.reading {
            Fact::Known(reading) => reading.examples.iter().filter(is_changed).cloned().collect(),
            Fact::Unknown(_) => Vec::new(),
        }
    }

    /// Compares the keys of one layer.
    pub(super) fn rows(tables: Sides<&NameTable<KeyCensus>>, pairs: &Pairs, evidence: Evidence<'_>) -> Vec<Row<Self>> {
        let aligned = NameTable::align(tables);
        let absent = KeyCensus::default();
        Row::all(&aligned, evidence, |name, listed| {
            let keys = listed.map(|key| key.unwrap_or(&absent));
            // A rename is proved with fingerprints, which can be compared only under the same policy.
            let is_proved_gone = evidence.policy.is_some() && listed.new.is_none();
            let rename_candidates =
                if is_proved_gone { find_rename_candidates(keys.old, &aligned) } else { Vec::new() };
            let mut tallies = keys.map(|key| tallies_of(name, key));
            let amounts = evidence.count(Figures::Classes, keys.map(|key| key.amounts));
            if let Fact::Unknown(_) = amounts {
                for side in tallies.as_mut().into_iter().flatten() {
                    side.values_mut().for_each(count_features_as_points);
                }
            }
            let both_tallies = tallies.as_ref().map(Option::as_ref).both();
            let reading = evidence.read(Figures::Values, || KeyReading {
                numbers: keys.map(|key| key.numbers),
                tallies: both_tallies.into_iter().flat_map(paired).map(|(value, pair)| (value.clone(), pair)).collect(),
                examples: pairs.examples(name),
            });
            Self {
                features: keys.map(KeyCensus::features),
                amounts,
                types: keys.map(KeyCensus::by_type),
                kinds: keys.map(KeyCensus::by_kind),
                values: tallies.as_ref().map(|tallies| value_counts(name, tallies.as_ref())),
                distinct: evidence
                    .read(Figures::Sketches, || SketchFacts::between(keys.map(KeyCensus::value_sketch).as_ref())),
                garbled: evidence.count(Figures::Sketches, keys.map(|key| key.garbled)),
                kept: evidence.prove(|_| KeyKept {
                    holders: keys.map(|key| key.holders).are_equal(),
                    values: keys.map(|key| key.values).are_equal(),
                }),
                rename_candidates,
                is_measurement: matches!(reading, Fact::Known(_)) && listed.old.unwrap_or(keys.new).has_many_numbers(),
                reading,
            }
        })
    }
}
