//! The keys and values of the layer that is being counted.

use std::cell::Cell;
use std::ops::Range;

use super::Labels;
use super::key::type_index;
use crate::base::feature::Value;
use crate::read::format::mvt;
use crate::snapshot::canon::{Hash, Policy};

pub(super) struct TileKey {
    /// Where its bytes are in the tile.
    pub range: Range<usize>,
    /// Its row in the table.
    pub index: usize,
    pub hash: Hash,
    pub is_name: bool,
    /// Its row in the census, once a feature has used it. An unused key is no content.
    pub row: Cell<Option<usize>>,
    /// How many of the layer's features have it, as far as they have been counted.
    pub holders: Cell<u64>,
}

pub(super) struct TileValue {
    /// Where its message is in the tile.
    pub range: Range<usize>,
    /// Its row in the table.
    pub index: usize,
    pub hash: Hash,
    pub type_index: usize,
    pub is_short: bool,
    /// Whether it is a string that was encoded as UTF-8 twice.
    pub is_garbled: bool,
    /// NaN if it is no number.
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

/// The low 32 bits of a hash.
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

    /// Whether a value could be the name of a label that is kept. Once the sample is full, most tiles have none.
    pub fn may_name_one_of(&self, labels: &Labels) -> bool {
        self.values.iter().any(|value| labels.admits(value.short_hash() << 32))
    }

    /// Those of a feature that has been hashed, less what the policy ignores.
    #[inline(always)]
    pub fn attributes<'a>(&'a self, tags: &'a [u8]) -> impl Iterator<Item = (&'a TileKey, &'a TileValue)> {
        mvt::tags(tags, &self.keys, &self.values)
            .filter_map(Result::ok)
            .filter(|(key, _)| key.hash != Hash::IGNORED_KEY)
    }
}
