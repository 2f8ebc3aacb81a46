//! The facts of one key of a layer at one zoom.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::sample::Pairs;
use super::{Evidence, Example, Fact, Row, SketchFacts, Unknown};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::snapshot::census::{
    Aligned, Amounts, Figures, KeyCensus, Name, NameTable, Numbers, ValueTally, is_name_key,
};

/// How many features have each thing.
type Counts<T> = BTreeMap<T, u64>;
/// How many features have each value of a key.
pub(crate) type ValueCounts = Counts<Value<'static>>;

pub(crate) struct KeyFacts {
    /// 0 on a side that lacks the key.
    pub features: Sides<u64>,
    /// The amounts of the features that have it.
    pub amounts: Fact<Sides<Amounts>>,
    /// By MVT's types of value.
    pub types: Sides<Counts<&'static str>>,
    /// By what a style can tell apart: string, number or boolean.
    pub kinds: Sides<Counts<&'static str>>,
    pub values: Sides<Fact<ValueCounts>>,
    /// What became of its distinct values, whether or not they are counted. It is empty for a key of names.
    pub distinct: Fact<SketchFacts>,
    /// How many features have a string that was encoded as UTF-8 twice.
    pub garbled: Fact<Sides<u64>>,
    pub kept: Fact<KeyKept>,
    /// If it is gone: each key that has gained just its values, on just its features.
    pub heirs: Vec<Name>,
    pub reading: Fact<KeyReading>,
    /// Whether it had many numbers, so that its figures describe it, and not its single values.
    pub is_measurement: bool,
}

/// What the census records of a key's values beyond their counts.
pub(crate) struct KeyReading {
    /// `None` on a side where it has no number.
    pub numbers: Sides<Option<Numbers>>,
    /// Empty unless both sides count its values.
    pub tallies: BTreeMap<Value<'static>, Sides<ValueTally>>,
    /// From each sampled pair of features that had or has the key, changed or not.
    pub examples: Vec<Example>,
}

/// What fingerprints prove to be the same of a key.
#[derive(Clone, Copy)]
pub(crate) struct KeyKept {
    /// Which features have it, by their geometry and id.
    pub holders: bool,
    /// Those, and the value of each.
    pub values: bool,
}

/// Each key of either map, in order, with its value on both sides. A side that lacks the key has the default value.
pub(crate) fn paired<K: Ord, V: Copy + Default>(maps: Sides<&BTreeMap<K, V>>) -> impl Iterator<Item = (&K, Sides<V>)> {
    let keys = maps.old.keys().merge(maps.new.keys()).dedup();
    keys.map(move |key| (key, maps.map(|side| side.get(key).copied().unwrap_or_default())))
}

fn heirs_of(gone: &KeyCensus, aligned: &Aligned<'_, KeyCensus>) -> Vec<Name> {
    let inherits = |heir: &Sides<Option<&KeyCensus>>| {
        let values = heir.map(|key| key.map(|key| key.values).unwrap_or_default());
        values.new - values.old == gone.values
    };
    aligned.rows.iter().filter(|(_, heir)| inherits(heir)).map(|(name, _)| Name::from(*name)).collect()
}

/// Older formats did not record how many points a value has. So that both sides can still be compared, a value with no
/// length and no area is taken to have one point for each feature.
fn count_features_as_points(tally: &mut ValueTally) {
    let amounts = &mut tally.amounts;
    amounts.points = if amounts.length == 0 && amounts.area == 0 { amounts.features } else { 0 };
}

impl KeyFacts {
    /// Whether the `old` values of the key were on several features each, as classes are.
    pub fn repeats_values(&self, old: &ValueCounts) -> bool {
        self.features.old >= 4 * old.len() as u64
    }

    /// The sampled features whose value is another. Another type of number is not.
    pub fn changed_examples(&self) -> Vec<Example> {
        let is_changed =
            |example: &&Example| !example.as_ref().map(|value| value.clone().map(Value::by_value)).are_equal();
        match &self.reading {
            Fact::Known(reading) => reading.examples.iter().filter(is_changed).cloned().collect(),
            Fact::Unknown(_) => Vec::new(),
        }
    }

    pub(super) fn rows(tables: Sides<&NameTable<KeyCensus>>, pairs: &Pairs, evidence: Evidence<'_>) -> Vec<Row<Self>> {
        let aligned = NameTable::align(tables);
        let absent = KeyCensus::default();
        Row::all(&aligned, evidence, |name, listed| {
            let keys = listed.map(|key| key.unwrap_or(&absent));
            let why_uncounted = if is_name_key(name) { Unknown::NamesAreNotCounted } else { Unknown::TooManyValues };
            let is_proved_gone = evidence.policy.is_some() && listed.new.is_none();
            let heirs = if is_proved_gone { heirs_of(keys.old, &aligned) } else { Vec::new() };
            // An older census may have counted the values of a key that now holds names.
            let mut tallies =
                keys.map(|key| if is_name_key(name) && key.features() > 0 { None } else { key.by_value() });
            let amounts = evidence.count(Figures::Classes, keys.map(|key| key.amounts));
            if let Fact::Unknown(_) = amounts {
                tallies
                    .as_mut()
                    .into_iter()
                    .flatten()
                    .flat_map(BTreeMap::values_mut)
                    .for_each(count_features_as_points);
            }
            let counts = |tallies: &BTreeMap<Value<'static>, ValueTally>| {
                Fact::Known(tallies.iter().map(|(value, tally)| (value.clone(), tally.amounts.features)).collect())
            };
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
                values: tallies.as_ref().map(|tallies| tallies.as_ref().map_or(Fact::Unknown(why_uncounted), counts)),
                distinct: evidence
                    .read(Figures::Sketches, || SketchFacts::between(keys.map(KeyCensus::value_sketch).as_ref())),
                garbled: evidence.count(Figures::Sketches, keys.map(|key| key.garbled)),
                kept: evidence.prove(|_| KeyKept {
                    holders: keys.map(|key| key.holders).are_equal(),
                    values: keys.map(|key| key.values).are_equal(),
                }),
                heirs,
                is_measurement: matches!(reading, Fact::Known(_)) && listed.old.unwrap_or(keys.new).has_many_numbers(),
                reading,
            }
        })
    }
}
