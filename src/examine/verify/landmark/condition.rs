//! The tests of attributes in a landmark's `where` and `require`.

use std::collections::BTreeMap;
use std::fmt;

use itertools::Itertools;
use serde::Deserialize;

use crate::base::feature::Value;
use crate::base::support::text::{quoted, shorten};
use crate::read::format::mvt::{Feature, Layer};
use crate::snapshot::map_style::Literal;

/// A value is cut to this length before its edit distance is computed, which limits the time that takes.
const MAX_LETTERS_COMPARED: usize = 100;

#[derive(Clone, Debug, derive_more::Display)]
pub(crate) enum WantedValue {
    /// Matches any value, except a string that is empty or all white space.
    #[display("\"*\"")]
    Any,
    Exactly(Literal),
}

impl WantedValue {
    fn matches(&self, value: &Value<'_>) -> bool {
        match (self, value) {
            (Self::Any, Value::String(text)) => !String::from_utf8_lossy(text).trim().is_empty(),
            (Self::Any, _) => true,
            (Self::Exactly(literal), _) => literal.matches_at_its_precision(value),
        }
    }

    fn parse(key: &str, value: toml::Value) -> Result<Self, String> {
        match value {
            toml::Value::String(text) if text == "*" => Ok(Self::Any),
            toml::Value::String(text) => Ok(Self::Exactly(Literal::String(text))),
            toml::Value::Integer(number) => Ok(Self::Exactly(Literal::Number(number as f64))),
            toml::Value::Float(number) => Ok(Self::Exactly(Literal::Number(number))),
            toml::Value::Boolean(truth) => Ok(Self::Exactly(Literal::Boolean(truth))),
            toml::Value::Table(_) => {
                Err(format!("the value of {} is a table; quote a key that has a dot", quoted(key)))
            }
            _ => Err(format!("the value of {} must be a string, a number, a boolean, or a list of them", quoted(key))),
        }
    }
}

/// The wanted values for each key. A feature meets the conditions if it has every key, with one of that key's values.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "toml::Table")]
pub(crate) struct Conditions(pub BTreeMap<String, Vec<WantedValue>>);

impl TryFrom<toml::Table> for Conditions {
    type Error = String;

    fn try_from(table: toml::Table) -> Result<Self, String> {
        let mut conditions = BTreeMap::new();
        for (key, value) in table {
            let members = match value {
                toml::Value::Array(members) if members.is_empty() => {
                    return Err(format!("the list of {} is empty, so no feature can match it", quoted(key)));
                }
                toml::Value::Array(members) => members,
                one => vec![one],
            };
            let values = members.into_iter().map(|member| WantedValue::parse(&key, member)).try_collect()?;
            conditions.insert(key, values);
        }
        Ok(Self(conditions))
    }
}

/// Returns a feature's value for a key. If the key is repeated, it returns the last value, as a viewer does.
pub(super) fn value_of<'s, 'a>(layer: &'s Layer<'a>, feature: &'s Feature<'_>, key: &str) -> Option<&'s Value<'a>> {
    layer.attributes(feature).flatten().filter(|(each, _)| *each == key.as_bytes()).last().map(|(_, value)| value)
}

/// Whether the feature has one of the `wanted` values for the key.
fn is_met(layer: &Layer<'_>, feature: &Feature<'_>, key: &str, wanted: &[WantedValue]) -> bool {
    value_of(layer, feature, key).is_some_and(|value| wanted.iter().any(|each| each.matches(value)))
}

impl Conditions {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the edit distance from the feature's values to the nearest wanted strings. A small distance suggests a
    /// typo, and a large one a different name.
    pub fn edits_to_meet(&self, layer: &Layer<'_>, feature: &Feature<'_>) -> usize {
        let mut edits = 0;
        for (key, wanted) in &self.0 {
            let own = value_of(layer, feature, key).map(|value| shorten(&value.to_string(), MAX_LETTERS_COMPARED));
            let distances = wanted.iter().filter_map(|each| match each {
                WantedValue::Exactly(Literal::String(text)) => {
                    Some(strsim::levenshtein(text, own.as_deref().unwrap_or_default()))
                }
                _ => None,
            });
            edits += distances.min().unwrap_or(0);
        }
        edits
    }

    /// Returns the keys for which the feature has none of the wanted values.
    pub fn unmet_keys<'c>(&'c self, layer: &Layer<'_>, feature: &Feature<'_>) -> impl Iterator<Item = &'c String> {
        self.0.iter().filter(move |(key, wanted)| !is_met(layer, feature, key, wanted)).map(|(key, _)| key)
    }
}

/// Formats the conditions, for example as `class = "city" or "town", name = "*"`.
impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let conditions = self.0.iter().map(|(key, wanted)| format!("{key} = {}", wanted.iter().format(" or ")));
        write!(f, "{}", conditions.format(", "))
    }
}
