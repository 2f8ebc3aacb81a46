//! A dataset's adjustments to the canonical form.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::feature::Value;
use crate::base::support::error::{Error, Result};
use crate::base::support::text::quoted;
use crate::base::support::toml_file::TomlFile;

/// In a list of layers, this name matches every layer.
pub(crate) const EVERY_LAYER: &str = "*";
/// The maximum number of `ordered_by` keys for one layer. It must be small, because the census records the paint order
/// for every subset of those keys.
const MAX_ORDER_KEYS: usize = 8;

/// The settings that decide which differences between two tiles matter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    /// The layers in which the order of features matters.
    pub ordered_layers: BTreeSet<String>,
    /// The layers in which feature ids do not matter.
    pub ignore_ids: BTreeSet<String>,
    /// The keys that are ignored in every layer.
    pub ignore_attributes: BTreeSet<String>,
    /// Whether equal numbers of different types, such as the integer 1 and the double 1.0, count as the same value.
    pub numbers_by_value: bool,
    /// Whether a polygon counts as the same if a ring starts at another vertex, or its holes are in another order.
    pub any_ring_start: bool,
    /// For each layer, the keys whose values must stay in the same order from feature to feature. An empty map is not
    /// serialised, so that a policy without this setting keeps the hash that baselines have recorded.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub ordered_by: BTreeMap<String, Vec<String>>,
}

/// How much the order of a layer's features matters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Order<'a> {
    /// The order does not matter.
    Any,
    /// Only the sequence of these keys' values matters, after consecutive repeats are removed.
    By(&'a [String]),
    /// The position of every feature matters.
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

    /// Rejects an `ordered_by` setting that would check less than it appears to.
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

    /// Returns the text of the policy's object in the store.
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
