//! What the census holds of one key of a layer.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::name_table::{Others, TableRow};
use crate::canon::{Fingerprint, Hash};
use crate::feature::Value;

/// A key with more distinct short values than this holds names, not categories.
pub(super) const MAX_VALUES: usize = 1024;
pub(super) const MAX_VALUE_LENGTH: usize = 64;
/// Up to this many values are categories even if none of them repeats.
const FEW_VALUES: usize = 32;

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

/// What a style can tell apart: `string`, `number` or `boolean`.
pub(crate) fn kind_of_type(type_name: &'static str) -> &'static str {
    match type_name {
        "float" | "double" | "int" | "uint" | "sint" => "number",
        "bool" => "boolean",
        other => other,
    }
}

/// Whether a key's values are worth counting. Those of `name`, `name:de` and `name_en` are not, however few.
pub(super) fn may_hold_categories(key: &[u8]) -> bool {
    !matches!(key.strip_prefix(b"name"), Some([] | [b':' | b'_', ..]))
}

#[derive(Clone, Debug)]
pub(crate) struct ValueCount {
    pub value: Value<'static>,
    pub features: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct KeyCensus {
    /// How many features have it, by the type of its value. One that repeats the key counts once for each value.
    pub types: [u64; TYPE_NAMES.len()],
    /// Of the features that have it, by their geometry and id.
    pub holders: Fingerprint,
    /// Of its values, each tied to its feature's geometry and id. The key's own name is no part of it.
    pub values: Fingerprint,
    /// Each short value, by its hash; `None` if they are not categories.
    pub counts: Option<FxHashMap<Hash, ValueCount>>,
}

impl Default for KeyCensus {
    fn default() -> Self {
        Self {
            types: [0; TYPE_NAMES.len()],
            holders: Fingerprint::default(),
            values: Fingerprint::default(),
            counts: Some(FxHashMap::default()),
        }
    }
}

impl KeyCensus {
    pub fn features(&self) -> u64 {
        self.types.iter().fold(0, |sum, count| sum.saturating_add(*count))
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

    /// The count of each short value, with numbers of any type taken by their value.
    pub fn by_value(&self) -> Option<BTreeMap<Value<'static>, u64>> {
        let mut values: BTreeMap<Value<'static>, u64> = BTreeMap::new();
        for count in self.counts.as_ref()?.values() {
            let sum = values.entry(count.value.clone().by_value()).or_default();
            *sum = sum.saturating_add(count.features);
        }
        Some(values)
    }

    /// The counts that a baseline keeps: those of values that are few, or that repeat.
    pub(super) fn category_counts(&self) -> Option<&FxHashMap<Hash, ValueCount>> {
        self.counts.as_ref().filter(|counts| counts.len() <= FEW_VALUES || self.features() >= 2 * counts.len() as u64)
    }

    /// `value` is called only for a hash that is new.
    #[inline(always)]
    pub(super) fn count_value(&mut self, hash: Hash, features: u64, value: impl FnOnce() -> Value<'static>) {
        let Some(counts) = &mut self.counts else { return };
        match counts.get_mut(&hash) {
            Some(count) => count.features = count.features.saturating_add(features),
            None => self.add_value(hash, ValueCount { value: value(), features }),
        }
    }

    #[cold]
    fn add_value(&mut self, hash: Hash, count: ValueCount) {
        let Some(counts) = &mut self.counts else { return };
        counts.insert(hash, count);
        if counts.len() > MAX_VALUES {
            self.counts = None;
        }
    }
}

impl TableRow for KeyCensus {
    const MAX_ROWS: usize = 512;

    fn merge(&mut self, other: Self) {
        for (sum, count) in self.types.iter_mut().zip(other.types) {
            *sum = sum.saturating_add(count);
        }
        self.holders += other.holders;
        self.values += other.values;
        match other.counts {
            Some(counts) => {
                counts.into_iter().for_each(|(hash, count)| self.count_value(hash, count.features, || count.value))
            }
            None => self.counts = None,
        }
    }

    fn summary(&self) -> Others {
        Others { count: self.features(), fingerprint: self.values }
    }
}

/// A value that outlives the bytes that it was read from.
pub(super) fn owned(value: Value<'_>) -> Value<'static> {
    match value {
        Value::String(text) => Value::String(text.into_owned().into()),
        Value::Irregular(bytes) => Value::Irregular(bytes.into_owned().into()),
        Value::Float(bits) => Value::Float(bits),
        Value::Double(bits) => Value::Double(bits),
        Value::Int(number) => Value::Int(number),
        Value::Uint(number) => Value::Uint(number),
        Value::Sint(number) => Value::Sint(number),
        Value::Bool(truth) => Value::Bool(truth),
    }
}
