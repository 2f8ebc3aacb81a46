//! Known exceptions, which are findings that a user has accepted. They are the `[[known]]` tables of `drift.toml` and
//! `verify.toml`, and they mean the same in both files.
//!
//! A `Known` is one such table. It is generic over the rule, because each command has its own rules. It must name a
//! rule, and every other field that it sets, except the note, narrows what it accepts. Only `drift` compares two
//! builds, so only its exceptions can set the kind, the size and the outcome of a change.
//!
//! A command tests a finding in two steps. It describes the finding as a `FindingSubject`, and `Known::is_about`
//! compares the rule, layer, zoom, key and value. Then `Known::covers` compares the place. An exception that names no
//! place applies everywhere (`Known::is_everywhere`).
//!
//! An exception that matches no finding is reported with `unused_message`. `to_toml` writes an exception as text that
//! the user can paste into the file.
//!
//! An `Allowed` is the short form that `--allow` takes: a rule, and optionally one layer.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::base::support::text::inert_json;
use crate::base::tile::{Address, Cell, Zooms};

/// One `[[known]]` table. It accepts the findings of its rule that match every other field that it sets.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known<Rule> {
    pub rule: Rule,
    pub layer: Option<String>,
    #[serde(default, deserialize_with = "parsed")]
    pub zooms: Option<Zooms>,
    pub key: Option<String>,
    pub value: Option<serde_json::Value>,
    /// The exact tile of the finding.
    #[serde(default, deserialize_with = "parsed")]
    pub tile: Option<Address>,
    /// The finding must lie within one of these tiles, which can be of any zoom. An empty list means anywhere.
    #[serde(default, deserialize_with = "one_or_more")]
    pub region: Vec<Address>,
    /// The `kind` of a finding of `drift`.
    pub kind: Option<String>,
    /// The largest change that is accepted in a finding of `drift`. The sign is the direction of the change.
    pub change: Option<f64>,
    /// The value that something was changed to, such as a label's new name.
    pub to: Option<serde_json::Value>,
    /// A comment for people, which the program does not read.
    #[serde(rename = "note")]
    pub _note: Option<String>,
}

/// A rule that is silenced, either everywhere or for one name. The name is the id of a style layer for `style-broken`,
/// and the name of a layer of the tiles for any other rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Allowed<Rule> {
    pub rule: Rule,
    pub name: Option<String>,
}

impl<Rule: PartialEq> Allowed<Rule> {
    pub fn everywhere(rule: Rule) -> Self {
        Self { rule, name: None }
    }

    /// Whether this silences `rule` for `name`. With no `name`, it must silence the whole rule.
    pub fn covers(&self, rule: Rule, name: Option<&[u8]>) -> bool {
        self.rule == rule && matches_name(self.name.as_deref(), name)
    }
}

/// Whether a finding's `name` is the `wanted` one. If no name is wanted, every finding matches.
fn matches_name(wanted: Option<&str>, name: Option<&[u8]>) -> bool {
    wanted.is_none_or(|wanted| Some(wanted.as_bytes()) == name)
}

/// Writes the form that `--allow` takes.
impl<Rule: Display> Display for Allowed<Rule> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}:{name}", self.rule),
            None => self.rule.fmt(f),
        }
    }
}

/// Reads a setting by parsing a TOML string or number with `FromStr`.
pub(crate) fn parsed<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(input: D) -> Result<Option<T>, D::Error> {
    let text = match toml::Value::deserialize(input)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map(Some).map_err(D::Error::custom)
}

/// Reads a setting that is the address of one tile, or a list of such addresses.
fn one_or_more<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<Address>, D::Error> {
    let items = match toml::Value::deserialize(input)? {
        toml::Value::Array(items) if items.is_empty() => {
            return Err(D::Error::custom("the list must have at least one tile"));
        }
        toml::Value::Array(items) => items,
        one => vec![one],
    };
    items.into_iter().filter_map(|item| parsed(item).map_err(D::Error::custom).transpose()).collect()
}

/// The parts of a finding that an exception is compared with, except for its place.
pub(crate) struct FindingSubject<'a, Rule> {
    pub rule: Rule,
    pub layer: Option<&'a [u8]>,
    pub zoom: Option<u8>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a serde_json::Value>,
}

impl<Rule: Copy + PartialEq + Display> Known<Rule> {
    /// Whether the rule, layer, key, zoom and value match. The place is not compared.
    pub fn is_about(&self, subject: &FindingSubject<'_, Rule>) -> bool {
        let is_value = |own: &serde_json::Value| {
            subject.value.is_some_and(|value| own == value || own.is_number() && own.as_f64() == value.as_f64())
        };
        self.rule == subject.rule
            && matches_name(self.layer.as_deref(), subject.layer)
            && matches_name(self.key.as_deref(), subject.key)
            && self.zooms.is_none_or(|zooms| subject.zoom.is_some_and(|z| zooms.contains(z)))
            && self.value.as_ref().is_none_or(is_value)
    }

    /// Whether the exception sets a field that only the findings of `drift` have.
    pub fn describes_a_change(&self) -> bool {
        self.kind.is_some() || self.change.is_some() || self.to.is_some()
    }

    /// Whether the exception names no place.
    pub fn is_everywhere(&self) -> bool {
        self.tile.is_none() && self.region.is_empty()
    }

    /// Whether the whole cell lies within the place that the exception names.
    pub fn covers(&self, cell: Cell) -> bool {
        let contains_cell = |tile: &Address| tile.z <= cell.level && cell.at_level(tile.z).ancestor() == *tile;
        self.tile.is_none_or(|tile| cell.ancestor() == tile)
            && (self.region.is_empty() || self.region.iter().any(contains_cell))
    }

    /// The warning for an exception that matches no finding. `number` is its position in the file, counted from 1.
    pub fn unused_message(&self, number: usize) -> String {
        format!("known exception {number} ({}) matches nothing, so you can remove it", self.rule)
    }

    /// Returns the exception as the lines to add to the settings file.
    pub fn to_toml(&self) -> String {
        let region = match &self.region[..] {
            [] => None,
            [tile] => Some(json_string(tile)),
            tiles => Some(tiles.iter().map(json_string).collect()),
        };
        let fields = [
            ("rule", Some(json_string(self.rule))),
            ("layer", self.layer.as_ref().map(json_string)),
            ("zooms", self.zooms.map(json_string)),
            ("key", self.key.as_ref().map(json_string)),
            ("value", self.value.clone()),
            ("tile", self.tile.map(json_string)),
            ("region", region),
            ("kind", self.kind.as_ref().map(json_string)),
            ("change", self.change.map(json_number)),
            ("to", self.to.clone()),
        ];
        let mut text = String::from("[[known]]\n");
        for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            // A JSON string is also a valid TOML string.
            text += &format!("{name} = {}\n", inert_json(&value.to_string()));
        }
        text
    }
}

fn json_string(text: impl Display) -> serde_json::Value {
    text.to_string().into()
}

/// Converts a number to JSON. A whole number is written without a fraction.
fn json_number(number: f64) -> serde_json::Value {
    if number.fract() == 0.0 && number.abs() < 1e15 { (number as i64).into() } else { number.into() }
}
