//! A schema says which layers, keys and values every build may have.
//!
//! [`Schema::read`] loads a TOML file or a preset, and merges it into the schemas that it `extends`. It refuses a rule
//! that could never apply. The resulting [`Schema`] has a [`LayerSchema`] for each layer, and that has a [`KeySchema`]
//! for each key or pattern of keys.
//!
//! This module reads no tiles. `verify` walks the features, finds the one rule for a key with
//! [`LayerSchema::rule_for`], and asks [`KeySchema::breach`] what is wrong with a value. An exact name wins over a
//! pattern, and a longer pattern wins over a shorter one.
//!
//! [`draft()`] works in the other direction: from the census of an archive, it writes a schema that the archive passes.

mod draft;
mod read;

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

pub(crate) use self::draft::draft;
use crate::base::feature::{GeometryType, Value};
use crate::base::tile::Zooms;
use crate::snapshot::map_style::Literal;

/// The types that a style can tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ValueKind {
    String,
    Number,
    Boolean,
}

impl ValueKind {
    pub const ALL: [Self; 3] = [Self::String, Self::Number, Self::Boolean];

    #[inline(always)]
    pub fn of(value: &Value<'_>) -> Option<Self> {
        match value {
            Value::String(_) => Some(Self::String),
            Value::Bool(_) => Some(Self::Boolean),
            Value::Irregular(_) => None,
            _ => Some(Self::Number),
        }
    }
}

#[derive(Default)]
pub(crate) struct Schema {
    /// The path of the schema's file, or the name of a preset.
    pub name: String,
    /// Whether a layer or key that is not listed is a breach.
    pub is_closed: bool,
    pub layers: BTreeMap<String, LayerSchema>,
}

#[derive(Default)]
pub(crate) struct LayerSchema {
    /// The file and line that name the layer, or `None` if only a preset does.
    pub source_line: Option<String>,
    /// Whether some tile must have a feature of the layer.
    pub is_required: bool,
    pub geometry: Option<Vec<GeometryType>>,
    pub zooms: Option<Zooms>,
    /// Exact names come first, in sorted order, and then patterns from the longest to the shortest.
    pub keys: Vec<KeySchema>,
}

#[derive(Default)]
pub(crate) struct KeySchema {
    /// The key, or a pattern in which each `*` stands for any text.
    pub name: String,
    /// The file and line that name the key, or `None` if only a preset does.
    pub source_line: Option<String>,
    pub kinds: Option<Vec<ValueKind>>,
    pub min: Option<f64>,
    pub max: Option<f64>,
    /// The minimum share of the layer's features that must have the key.
    pub present: Option<f64>,
    pub values: Option<AllowedValues>,
}

/// The list `values` of a key. The strings are in a set of their own, because there may be hundreds, and they are
/// looked up for every tile.
#[derive(Default)]
pub(crate) struct AllowedValues {
    strings: BTreeSet<Box<[u8]>>,
    others: Vec<Literal>,
}

/// What is wrong with a value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ValueBreach {
    Kind,
    Below(f64),
    Above(f64),
    Unlisted,
}

impl AllowedValues {
    fn contains(&self, value: &Value<'_>) -> bool {
        match value {
            Value::String(text) => self.strings.contains(&text[..]),
            _ => self.others.iter().any(|literal| literal.matches_at_its_precision(value)),
        }
    }
}

impl KeySchema {
    pub fn is_pattern(&self) -> bool {
        self.name.contains('*')
    }

    /// Whether a key has this name, or fits this pattern.
    pub fn matches(&self, key: &str) -> bool {
        let Some((start, after_start)) = self.name.split_once('*') else { return self.name == key };
        let (middle, end) = after_start.rsplit_once('*').unwrap_or(("", after_start));
        let Some(mut rest) = key.strip_prefix(start).and_then(|rest| rest.strip_suffix(end)) else { return false };
        for part in middle.split('*') {
            let Some((_, after)) = rest.split_once(part) else { return false };
            rest = after;
        }
        true
    }

    /// Whether a value may be of this kind. If `kinds` is not set, `min` or `max` implies that it must be a number.
    fn allows_kind(&self, kind: ValueKind) -> bool {
        match &self.kinds {
            Some(kinds) => kinds.contains(&kind),
            None => kind == ValueKind::Number || self.min.or(self.max).is_none(),
        }
    }

    /// Returns what is wrong with a value, or `None` if the value is allowed.
    pub fn breach(&self, value: &Value<'_>) -> Option<ValueBreach> {
        if !ValueKind::of(value).is_some_and(|kind| self.allows_kind(kind)) {
            return Some(ValueBreach::Kind);
        }
        if let Some(number) = value.number() {
            if let Some(min) = self.min.filter(|&min| number.is_nan() || number < value.at_own_precision(min)) {
                return Some(ValueBreach::Below(min));
            }
            if let Some(max) = self.max.filter(|&max| number.is_nan() || number > value.at_own_precision(max)) {
                return Some(ValueBreach::Above(max));
            }
        }
        match &self.values {
            Some(values) if !values.contains(value) => Some(ValueBreach::Unlisted),
            _ => None,
        }
    }
}

impl LayerSchema {
    /// Returns the index in `keys` of the one rule that applies to a key.
    pub fn rule_for(&self, key: &str) -> Option<usize> {
        let first_pattern = self.keys.partition_point(|rule| !rule.is_pattern());
        let exact = self.keys[..first_pattern].binary_search_by_key(&key, |rule| &rule.name).ok();
        exact.or_else(|| (first_pattern..self.keys.len()).find(|&index| self.keys[index].matches(key)))
    }
}
