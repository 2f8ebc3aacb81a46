//! Known exceptions, which are findings that a user has accepted. They are the `[[known]]` tables of `drift.toml` and
//! `verify.toml`, and they mean the same in both files.
//!
//! A `Known` is one such table. It is generic over the rule, because each command has rules of its own. It must name a
//! rule, and every other field that it gives, except the note, narrows what it accepts. Only `drift` compares two builds,
//! so only its exceptions can give the kind, the size and the outcome of a change.
//!
//! A command tests a finding in two steps. It describes the finding as a `Subject`, and `Known::is_about` compares the
//! rule, layer, zoom, key and value. Then `Known::covers` compares the place, unless the exception names none and so
//! `is_everywhere`.
//!
//! An exception that matches no finding is reported with `unused_message`. `to_toml` writes an exception as text that
//! the user can paste into the file.
//!
//! An `Allowed` is the short form that `--allow` takes: a rule, and perhaps one layer.

use std::fmt::{self, Display};
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::base::support::text::inert_json;
use crate::base::tile::{Address, Cell, Zooms};

/// Covers the findings of its rule that agree with all else that it gives.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known<Rule> {
    pub rule: Rule,
    pub layer: Option<String>,
    #[serde(default, deserialize_with = "parsed")]
    pub zooms: Option<Zooms>,
    pub key: Option<String>,
    pub value: Option<serde_json::Value>,
    /// The very tile.
    #[serde(default, deserialize_with = "parsed")]
    pub tile: Option<Address>,
    /// The tiles that hold the place, at whatever zoom that is. If there are none, it may be anywhere.
    #[serde(default, deserialize_with = "one_or_more")]
    pub region: Vec<Address>,
    /// The `kind` of a finding of `drift`.
    pub kind: Option<String>,
    /// The direction of a change that `drift` finds, and the greatest size that is accepted.
    pub change: Option<f64>,
    /// What something was changed to, such as a label's new name.
    pub to: Option<serde_json::Value>,
    #[serde(rename = "note")]
    pub _note: Option<String>,
}

/// A rule that is silenced: everywhere, or for one name. That is the id of a style layer for `style-broken`, and the
/// name of a layer for any other rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Allowed<Rule> {
    pub rule: Rule,
    pub name: Option<String>,
}

impl<Rule: PartialEq> Allowed<Rule> {
    pub fn everywhere(rule: Rule) -> Self {
        Self { rule, name: None }
    }

    /// With no `name`, this says whether it silences the whole rule.
    pub fn covers(&self, rule: Rule, name: Option<&[u8]>) -> bool {
        self.rule == rule && self.name.as_ref().is_none_or(|own| Some(own.as_bytes()) == name)
    }
}

/// As `--allow` takes it.
impl<Rule: Display> Display for Allowed<Rule> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "{}:{name}", self.rule),
            None => self.rule.fmt(f),
        }
    }
}

/// From a TOML string or number.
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
        toml::Value::Array(items) if items.is_empty() => return Err(D::Error::custom("the list has no tile")),
        toml::Value::Array(items) => items,
        one => vec![one],
    };
    items.into_iter().filter_map(|item| parsed(item).map_err(D::Error::custom).transpose()).collect()
}

/// All of a finding but its place.
pub(crate) struct Subject<'a, Rule> {
    pub rule: Rule,
    pub layer: Option<&'a [u8]>,
    pub zoom: Option<u8>,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a serde_json::Value>,
}

impl<Rule: Copy + PartialEq + Display> Known<Rule> {
    pub fn is_about(&self, subject: &Subject<'_, Rule>) -> bool {
        let is_named =
            |own: &Option<String>, name: Option<&[u8]>| own.as_ref().is_none_or(|own| Some(own.as_bytes()) == name);
        let is_value = |own: &serde_json::Value| {
            subject.value.is_some_and(|value| own == value || own.is_number() && own.as_f64() == value.as_f64())
        };
        self.rule == subject.rule
            && is_named(&self.layer, subject.layer)
            && is_named(&self.key, subject.key)
            && self.zooms.is_none_or(|zooms| subject.zoom.is_some_and(|z| zooms.contains(z)))
            && self.value.as_ref().is_none_or(is_value)
    }

    /// Whether it has a field that only the findings of `drift` have.
    pub fn describes_a_change(&self) -> bool {
        self.kind.is_some() || self.change.is_some() || self.to.is_some()
    }

    pub fn is_everywhere(&self) -> bool {
        self.tile.is_none() && self.region.is_empty()
    }

    /// Whether it covers all of a cell.
    pub fn covers(&self, cell: Cell) -> bool {
        let holds = |tile: &Address| tile.z <= cell.level && cell.at_level(tile.z).ancestor() == *tile;
        self.tile.is_none_or(|tile| cell.ancestor() == tile)
            && (self.region.is_empty() || self.region.iter().any(holds))
    }

    /// `number` counts from 1.
    pub fn unused_message(&self, number: usize) -> String {
        format!("known exception {number} ({}) matches nothing, and can go", self.rule)
    }

    /// The lines to add to the file.
    pub fn to_toml(&self) -> String {
        let quoted = |text: &dyn Display| serde_json::Value::from(text.to_string());
        let region = match &self.region[..] {
            [] => None,
            [tile] => Some(quoted(tile)),
            tiles => Some(tiles.iter().map(|tile| quoted(tile)).collect()),
        };
        // A whole number is written without a fraction.
        let number =
            |size: f64| if size.fract() == 0.0 && size.abs() < 1e15 { (size as i64).into() } else { size.into() };
        let fields = [
            ("rule", Some(quoted(&self.rule))),
            ("layer", self.layer.as_ref().map(|layer| quoted(layer))),
            ("zooms", self.zooms.map(|zooms| quoted(&zooms))),
            ("key", self.key.as_ref().map(|key| quoted(key))),
            ("value", self.value.clone()),
            ("tile", self.tile.map(|tile| quoted(&tile))),
            ("region", region),
            ("kind", self.kind.as_ref().map(|kind| quoted(kind))),
            ("change", self.change.map(number)),
            ("to", self.to.clone()),
        ];
        let mut text = String::from("[[known]]\n");
        for (name, value) in fields.into_iter().filter_map(|(name, value)| Some((name, value?))) {
            // JSON's strings are TOML's too.
            text += &format!("{name} = {}\n", inert_json(&value.to_string()));
        }
        text
    }
}
