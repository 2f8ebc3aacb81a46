//! The keys and values of the layer that is being counted.

use std::cell::Cell;
use std::ops::Range;

use super::Labels;
use super::key::type_index;
use crate::base::feature::Value;
use crate::read::format::mvt;
use crate::snapshot::canon::{Hash, Policy};

/// One entry in the current layer's table of keys.
pub(super) struct TileKey {
    /// The position of the key's bytes in the tile.
    pub range: Range<usize>,
    /// The key's index in the layer's table of keys.
    pub index: usize,
    pub hash: Hash,
    pub is_name: bool,
    /// The key's row in the census. It is set when a feature first uses the key, because an unused key is not content.
    pub row: Cell<Option<usize>>,
    /// The number of features counted so far in this layer that have the key.
    pub holders: Cell<u64>,
}

/// One entry in the current layer's table of values.
pub(super) struct TileValue {
    /// The position of the value's protobuf message in the tile.
    pub range: Range<usize>,
    /// The value's index in the layer's table of values.
    pub index: usize,
    pub hash: Hash,
    pub type_index: usize,
    /// Whether the value can be counted as a category. Long strings and irregular values cannot.
    pub is_short: bool,
    /// Whether the value is a string that was encoded as UTF-8 twice.
    pub is_garbled: bool,
    /// The value as a number, or NaN if it is not a number.
    pub number: f64,
}

impl TileValue {
    pub fn parse<'a>(&self, tile: &'a [u8], policy: &Policy) -> Value<'a> {
        policy.canonical_value(Value::parse(&tile[self.range.clone()]).expect("it has just been hashed"))
    }

    #[inline(always)]
    pub fn short_hash(&self) -> u64 {
        short_hash(self.hash)
    }

    #[inline(always)]
    pub fn is_string(&self) -> bool {
        self.type_index == type_index(&Value::String(Default::default()))
    }
}

/// Returns the low 32 bits of a hash.
#[inline(always)]
pub(super) fn short_hash(hash: Hash) -> u64 {
    u64::from(hash.0 as u32)
}

#[derive(Default)]
pub(super) struct Tables {
    pub keys: Vec<TileKey>,
    pub values: Vec<TileValue>,
}

impl Tables {
    pub fn clear(&mut self) {
        self.keys.clear();
        self.values.clear();
    }

    /// Returns whether any value could be the name of a label that the sample admits. Once the sample is full, this is
    /// false for most tiles.
    pub fn may_name_one_of(&self, labels: &Labels) -> bool {
        self.values.iter().any(|value| labels.admits(value.short_hash() << 32))
    }

    /// Returns the attributes of a feature that has already been hashed, except those that the policy ignores.
    #[inline(always)]
    pub fn attributes<'a>(&'a self, tags: &'a [u8]) -> impl Iterator<Item = (&'a TileKey, &'a TileValue)> {
        mvt::tags(tags, &self.keys, &self.values)
            .filter_map(Result::ok)
            .filter(|(key, _)| key.hash != Hash::IGNORED_KEY)
    }
}
