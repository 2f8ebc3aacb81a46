//! A dataset's adjustments to the canonical form.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::feature::Value;
use crate::base::support::error::{Error, Result};
use crate::base::support::text::quoted;
use crate::base::support::toml_file::TomlFile;

/// In a list of layers, stands for all of them.
pub(crate) const EVERY_LAYER: &str = "*";
/// The census keeps the paint order under every subset of a layer's keys, so they must be few.
const MAX_ORDER_KEYS: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    pub ordered_layers: BTreeSet<String>,
    pub ignore_ids: BTreeSet<String>,
    pub ignore_attributes: BTreeSet<String>,
    pub numbers_by_value: bool,
    pub any_ring_start: bool,
    /// Left out while empty, so that a policy without it keeps the hash that baselines have recorded.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub ordered_by: BTreeMap<String, Vec<String>>,
}

/// How much of the order of a layer's features is content.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order<'a> {
    Any,
    /// The sequence of these keys' values, with consecutive repeats collapsed.
    By(&'a [String]),
    Exact,
}

fn names_layer(names: &BTreeSet<String>, layer: &[u8]) -> bool {
    !names.is_empty() && names.iter().any(|name| name == EVERY_LAYER || name.as_bytes() == layer)
}

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        TomlFile::read(path)?.parse::<Self>()?.validated(path)
    }

    pub fn read_optional(path: &Path) -> Result<Self> {
        TomlFile::read_optional(path)?.parse::<Self>()?.validated(path)
    }

    /// Refuses an `ordered_by` that would gate less than it seems to.
    fn validated(self, path: &Path) -> Result<Self> {
        for (layer, keys) in &self.ordered_by {
            let fault =
                |cause: String| Error::refused(format!("{}: ordered_by for {} {cause}", path.display(), quoted(layer)));
            if !(1..=MAX_ORDER_KEYS).contains(&keys.len()) {
                return Err(fault(format!("must list 1 to {MAX_ORDER_KEYS} keys")));
            }
            if let Some(key) = keys.iter().duplicates().next() {
                return Err(fault(format!("lists {} twice", quoted(key))));
            }
            if let Some(key) = keys.iter().find(|key| self.ignore_attributes.contains(*key)) {
                return Err(fault(format!("lists {}, which ignore_attributes removes", quoted(key))));
            }
        }
        Ok(self)
    }

    /// The text of its store object.
    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a policy is plain data") + "\n"
    }

    pub fn is_ordered(&self, layer: &[u8]) -> bool {
        names_layer(&self.ordered_layers, layer)
    }

    #[inline]
    pub fn order(&self, layer: &[u8]) -> Order<'_> {
        if self.is_ordered(layer) {
            return Order::Exact;
        }
        if self.ordered_by.is_empty() {
            return Order::Any;
        }
        let own_keys = str::from_utf8(layer).ok().and_then(|name| self.ordered_by.get(name));
        own_keys.or_else(|| self.ordered_by.get(EVERY_LAYER)).map_or(Order::Any, |keys| Order::By(keys))
    }

    pub fn ignores_ids(&self, layer: &[u8]) -> bool {
        names_layer(&self.ignore_ids, layer)
    }

    #[inline]
    pub fn ignores_key(&self, key: &[u8]) -> bool {
        !self.ignore_attributes.is_empty() && self.ignore_attributes.iter().any(|name| name.as_bytes() == key)
    }

    #[inline(always)]
    pub fn canonical_value<'a>(&self, value: Value<'a>) -> Value<'a> {
        if self.numbers_by_value { value.by_value() } else { value }
    }
}
