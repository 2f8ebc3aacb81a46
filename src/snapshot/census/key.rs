//! The census of one key of a layer.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::labels::is_translation_key;
use super::name_table::{Others, TableRow};
use super::numbers::Histogram;
use super::tables::short_hash;
use super::{Amounts, Numbers, Sketch};
use crate::base::feature::Value;
use crate::snapshot::canon::{Fingerprint, Hash, Mark};
use crate::snapshot::map_style::Literal;

/// If a key has more distinct short values than this, they are names and not categories, and are not counted one by
/// one.
pub(super) const MAX_VALUES: usize = 1024;
/// A string is *short* if it has at most this many bytes. Numbers and booleans are always short.
pub(super) const MAX_VALUE_LENGTH: usize = 64;
/// If a numeric key has more distinct values than this, they are measurements and not categories.
const MAX_NUMERIC_CATEGORIES: usize = 16;
/// If a key has at most this many distinct values, they are treated as categories even if none of them repeats.
const FEW_VALUES: usize = 32;
/// The number of values that are sampled for a key whose values are not counted.
pub(super) const VALUE_SKETCH_SIZE: usize = 32;

/// The types of MVT's values, in the order of [`KeyCensus::types`].
pub(super) const TYPE_NAMES: [&str; 8] = ["string", "float", "double", "int", "uint", "sint", "bool", "irregular"];

#[inline(always)]
pub(super) fn type_index(value: &Value<'_>) -> usize {
    match value {
        Value::String(_) => 0,
        Value::Float(_) => 1,
        Value::Double(_) => 2,
        Value::Int(_) => 3,
        Value::Uint(_) => 4,
        Value::Sint(_) => 5,
        Value::Bool(_) => 6,
        Value::Irregular(_) => 7,
    }
}

/// Returns the type as a map style sees it: `string`, `number` or `boolean`. `irregular` is returned unchanged.
pub(crate) fn kind_of_type(type_name: &'static str) -> &'static str {
    match type_name {
        "float" | "double" | "int" | "uint" | "sint" => "number",
        "bool" => "boolean",
        other => other,
    }
}

/// The totals of the features that share one value of a key.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ValueTally {
    /// The amounts of these features inside their tiles.
    pub amounts: Amounts,
    /// A hash that identifies these features by their tile, geometry and id.
    pub holders: Mark,
    /// The part of the layer's [`feature_sum`](super::LayerCensus::feature_sum) that comes from these features.
    pub feature_sum: Mark,
}

impl ValueTally {
    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.amounts.add(other.amounts, 1);
        self.holders += other.holders;
        self.feature_sum += other.feature_sum;
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ValueCount {
    pub value: Value<'static>,
    pub tally: ValueTally,
}

/// The statistics of one key of one layer at one zoom.
#[derive(Clone, Debug)]
pub(crate) struct KeyCensus {
    /// The number of features that have the key, by the type of the value. A feature that repeats the key counts once
    /// for each value.
    pub types: [u64; TYPE_NAMES.len()],
    /// The amounts of the features that have the key.
    pub amounts: Amounts,
    /// The number of features whose value is a string that was encoded as UTF-8 twice.
    pub garbled: u64,
    /// A fingerprint of the features that have the key, by their geometry and id.
    pub holders: Fingerprint,
    /// A fingerprint of the key's values, each tied to its feature's geometry and id. It does not cover the key's name.
    pub values: Fingerprint,
    /// The totals for each short value, by the value's hash. It is `None` if the values are not categories.
    pub counts: Option<FxHashMap<Hash, ValueCount>>,
    /// A sample of the short values that are not in `counts`. It is empty for a name key, such as `name:de`.
    pub(super) uncounted: Sketch,
    /// The numbers that are not in `counts`. It is used only while the census is being taken.
    pub(super) histogram: Histogram,
    /// The statistics of the key's numeric values, which are set when the census is finished. It is `None` if the key
    /// has no numeric value.
    pub numbers: Option<Numbers>,
    /// The key's size in the tiles. It is set only in a census that has just been taken, because a baseline stores it
    /// in [`Sizes`](super::Sizes).
    pub(super) bytes: u64,
}

impl Default for KeyCensus {
    fn default() -> Self {
        Self {
            types: [0; TYPE_NAMES.len()],
            amounts: Amounts::default(),
            garbled: 0,
            holders: Fingerprint::default(),
            values: Fingerprint::default(),
            counts: Some(FxHashMap::default()),
            uncounted: Sketch::default(),
            histogram: Histogram::default(),
            numbers: None,
            bytes: 0,
        }
    }
}

impl KeyCensus {
    pub fn features(&self) -> u64 {
        self.types.iter().fold(0, |sum, count| sum.saturating_add(*count))
    }

    /// Returns whether most values are numbers, and there are too many distinct values for them to be categories.
    pub fn has_many_numbers(&self) -> bool {
        let is_numeric = self.numbers.is_some_and(|numbers| numbers.count > self.features() / 2);
        is_numeric && self.counts.as_ref().is_none_or(|counts| counts.len() > MAX_NUMERIC_CATEGORIES)
    }

    pub fn by_type(&self) -> BTreeMap<&'static str, u64> {
        TYPE_NAMES.into_iter().zip(self.types).filter(|(_, count)| *count > 0).collect()
    }

    pub fn by_kind(&self) -> BTreeMap<&'static str, u64> {
        let mut kinds: BTreeMap<&'static str, u64> = BTreeMap::new();
        for (type_name, count) in self.by_type() {
            let sum = kinds.entry(kind_of_type(type_name)).or_default();
            *sum = sum.saturating_add(count);
        }
        kinds
    }

    /// Returns the totals for each short value, or `None` if the values are not counted. Equal numbers of different
    /// types are merged.
    pub fn by_value(&self) -> Option<BTreeMap<Value<'static>, ValueTally>> {
        let mut values: BTreeMap<Value<'static>, ValueTally> = BTreeMap::new();
        for count in self.counts.as_ref()?.values() {
            values.entry(count.value.clone().by_value()).or_default().add(count.tally);
        }
        Some(values)
    }

    /// Returns a sample of the key's distinct short values, whether or not they are counted.
    pub fn value_sketch(&self) -> Sketch {
        let mut sketch = self.uncounted.clone();
        for hash in self.counts.iter().flat_map(FxHashMap::keys) {
            sketch.offer(short_hash(*hash), (), VALUE_SKETCH_SIZE);
        }
        sketch
    }

    /// Returns true only if it is certain that no feature has this value.
    pub fn lacks(&self, literal: &Literal) -> bool {
        let is_short = !matches!(literal, Literal::String(text) if text.len() > MAX_VALUE_LENGTH);
        is_short
            && self.counts.as_ref().is_some_and(|counts| !counts.values().any(|count| literal.matches(&count.value)))
    }

    /// Returns the counts if a baseline should keep them. It does if there are few values, or if each value is used at
    /// least twice on average.
    pub(super) fn category_counts(&self) -> Option<&FxHashMap<Hash, ValueCount>> {
        self.counts.as_ref().filter(|counts| counts.len() <= FEW_VALUES || self.features() >= 2 * counts.len() as u64)
    }

    /// Adds `tally` to the totals of one value. `value` is called only if the hash is not in `counts`.
    #[inline(always)]
    pub(super) fn count_value(&mut self, hash: Hash, tally: ValueTally, value: impl FnOnce() -> Value<'static>) {
        match self.counts.as_mut().and_then(|counts| counts.get_mut(&hash)) {
            Some(count) => count.tally.add(tally),
            None => self.add_value(hash, ValueCount { value: value(), tally }),
        }
    }

    #[cold]
    fn add_value(&mut self, hash: Hash, count: ValueCount) {
        let Some(counts) = &mut self.counts else {
            self.uncounted.offer(short_hash(hash), (), VALUE_SKETCH_SIZE);
            return add_numbers(&mut self.histogram, [&count]);
        };
        counts.insert(hash, count);
        if counts.len() > MAX_VALUES {
            self.stop_counting();
        }
    }

    /// Stops counting each value, and moves what was counted into the sketch and the histogram.
    pub(super) fn stop_counting(&mut self) {
        self.uncounted = self.value_sketch();
        add_numbers(&mut self.histogram, self.counts.take().iter().flat_map(FxHashMap::values));
    }

    /// Computes `self.numbers`. Call it after every tile has been counted.
    pub(super) fn sum_up_numbers(&mut self) {
        let mut histogram = std::mem::take(&mut self.histogram);
        add_numbers(&mut histogram, self.counts.iter().flat_map(FxHashMap::values));
        self.numbers = histogram.into_numbers();
    }
}

fn add_numbers<'a>(histogram: &mut Histogram, counts: impl IntoIterator<Item = &'a ValueCount>) {
    for count in counts {
        histogram.add(count.value.number().unwrap_or(f64::NAN), count.tally.amounts.features);
    }
}

impl TableRow for KeyCensus {
    const MAX_ROWS: usize = 512;

    /// Keys for translated names, such as `name:de`, are the first to lose their rows.
    fn comes_last(name: &[u8]) -> bool {
        is_translation_key(name)
    }

    fn merge(&mut self, other: Self) {
        for (sum, count) in self.types.iter_mut().zip(other.types) {
            *sum = sum.saturating_add(count);
        }
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.amounts.add(other.amounts, 1);
        self.garbled = self.garbled.saturating_add(other.garbled);
        self.holders += other.holders;
        self.values += other.values;
        match other.counts {
            Some(counts) => {
                for (hash, count) in counts {
                    self.count_value(hash, count.tally, || count.value);
                }
            }
            None => self.stop_counting(),
        }
        self.histogram.merge(other.histogram);
        self.uncounted.merge(other.uncounted, VALUE_SKETCH_SIZE);
    }

    fn summary(&self) -> Others {
        Others { count: self.features(), fingerprint: self.values }
    }
}
