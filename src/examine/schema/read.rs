//! Reads a schema file, and the schemas that it extends.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::{AllowedValues, KeySchema, LayerSchema, Schema, ValueKind};
use crate::base::feature::{GeometryType, Value};
use crate::base::support::error::{Error, Result};
use crate::base::support::text::quoted;
use crate::base::support::toml_file::TomlFile;
use crate::base::tile::Zooms;
use crate::snapshot::map_style::Literal;

const PRESETS: [(&str, &str); 2] = [
    ("openmaptiles", include_str!("presets/openmaptiles.toml")),
    ("shortbread", include_str!("presets/shortbread.toml")),
];
/// A longer chain of `extends` is assumed to be a cycle.
const MAX_EXTENDS: usize = 16;

/// A schema as it is written in its file. A setting that is `None` is inherited from the schema that it extends.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SchemaTable {
    extends: Option<Spanned<String>>,
    closed: Option<bool>,
    #[serde(default)]
    layer: BTreeMap<Spanned<String>, LayerToml>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LayerToml {
    required: Option<bool>,
    #[serde(default, deserialize_with = "one_or_more")]
    geometry: Option<Vec<GeometryName>>,
    #[serde(default, deserialize_with = "crate::compare::known::parsed")]
    zooms: Option<Zooms>,
    #[serde(default)]
    key: BTreeMap<Spanned<String>, KeyTable>,
}

/// The name of a [`GeometryType`], with that type's number.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum GeometryName {
    Point = 1,
    Line = 2,
    Polygon = 3,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KeyTable {
    #[serde(default, deserialize_with = "one_or_more")]
    kind: Option<Vec<ValueKind>>,
    #[serde(default, deserialize_with = "bound")]
    min: Option<f64>,
    #[serde(default, deserialize_with = "bound")]
    max: Option<f64>,
    #[serde(default, deserialize_with = "share")]
    present: Option<f64>,
    #[serde(default, deserialize_with = "one_or_more")]
    values: Option<Vec<Literal>>,
}

/// Deserializes one value or a non-empty list of values, as a list.
fn one_or_more<'de, D: Deserializer<'de>, T: Deserialize<'de>>(input: D) -> Result<Option<Vec<T>>, D::Error> {
    let members = match toml::Value::deserialize(input)? {
        toml::Value::Array(members) if members.is_empty() => {
            return Err(D::Error::custom("an empty list allows nothing"));
        }
        toml::Value::Array(members) => members,
        one => vec![one],
    };
    let member = |value: toml::Value| value.try_into().map_err(|cause| D::Error::custom(cause.message()));
    members.into_iter().map(member).collect::<Result<_, _>>().map(Some)
}

fn bound<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let number = f64::deserialize(input)?;
    if number.is_finite() { Ok(Some(number)) } else { Err(D::Error::custom("expected a finite number")) }
}

fn share<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let share = f64::deserialize(input)?;
    if (0.0..=1.0).contains(&share) { Ok(Some(share)) } else { Err(D::Error::custom("expected a share from 0 to 1")) }
}

impl Schema {
    /// Reads a schema. `source` is the name of a preset, or a path that is relative to `folder`.
    pub fn read(source: &str, folder: &Path) -> Result<Self> {
        let mut schema = Self::default();
        schema.add(source, folder, 0)?;
        for layer in schema.layers.values_mut() {
            // Exact names have the sort key `None`, so they come before all patterns.
            let order = |key: &KeySchema| (key.is_pattern().then_some(Reverse(key.name.len())), key.name.clone());
            layer.keys.sort_by_cached_key(order);
        }
        Ok(schema)
    }

    /// Merges one file or preset into this schema, after the schema that it extends. `depth` counts the `extends` that
    /// led here.
    fn add(&mut self, source: &str, folder: &Path, depth: usize) -> Result<()> {
        let preset = PRESETS.iter().find(|(name, _)| *name == source);
        let path = if preset.is_some() { source.into() } else { folder.join(source) };
        let file = match preset {
            Some((_, text)) => TomlFile::new(&path, text),
            None => TomlFile::read(&path).map_err(with_hint)?,
        };
        let table: SchemaTable = file.parse()?;
        if let Some(base) = &table.extends {
            if depth == MAX_EXTENDS {
                return Err(file.error(base.span(), "the schema extends itself"));
            }
            let extended = self.add(base.get_ref(), path.parent().unwrap_or(folder), depth + 1);
            extended.map_err(|cause| if depth == 0 { with_hint(file.error(base.span(), cause)) } else { cause })?;
        }
        self.name = path.display().to_string();
        self.is_closed = table.closed.unwrap_or(self.is_closed);
        let source = SchemaSource { file: &file, is_preset: preset.is_some() };
        for (name, layer_table) in table.layer {
            let layer = self.layers.entry(name.get_ref().clone()).or_default();
            layer.source_line = source.line_of(&name);
            layer.amend(layer_table, &source)?;
        }
        Ok(())
    }
}

fn with_hint(error: Error) -> Error {
    error.hint("a schema is a TOML file, or the preset openmaptiles or shortbread")
}

/// The file or preset that is being merged into a schema.
struct SchemaSource<'a> {
    file: &'a TomlFile,
    is_preset: bool,
}

impl SchemaSource<'_> {
    /// Returns the file and line at which a name is written, or `None` for a preset, which the user cannot edit.
    fn line_of(&self, name: &Spanned<String>) -> Option<String> {
        if self.is_preset { None } else { Some(self.file.source_line(name.span())) }
    }
}

impl LayerSchema {
    /// Replaces the inherited settings with those that the table gives, and merges its keys with the inherited ones.
    fn amend(&mut self, table: LayerToml, source: &SchemaSource<'_>) -> Result<()> {
        self.geometry = table.geometry.map(geometry_types).or(self.geometry.take());
        self.zooms = table.zooms.or(self.zooms);
        self.is_required = table.required.unwrap_or(self.is_required);
        let mut by_name: BTreeMap<_, _> = self.keys.drain(..).map(|key| (key.name.clone(), key)).collect();
        for (name, key_table) in table.key {
            let key = by_name
                .entry(name.get_ref().clone())
                .or_insert_with_key(|name| KeySchema { name: name.clone(), ..KeySchema::default() });
            key.source_line = source.line_of(&name);
            if let Err(cause) = key.amend(key_table) {
                return Err(source.file.error(name.span(), format!("key {}: {cause}", quoted(name.get_ref()))));
            }
        }
        self.keys.extend(by_name.into_values());
        Ok(())
    }
}

fn geometry_types(names: Vec<GeometryName>) -> Vec<GeometryType> {
    names.into_iter().map(|name| GeometryType(name as u64)).collect()
}

impl KeySchema {
    /// Replaces the inherited settings with those that the table gives. It fails if the result could never apply.
    fn amend(&mut self, table: KeyTable) -> Result<(), String> {
        self.kinds = table.kind.or(self.kinds.take());
        self.min = table.min.or(self.min);
        self.max = table.max.or(self.max);
        self.present = table.present.or(self.present);
        if self.min.zip(self.max).is_some_and(|(min, max)| min > max) {
            return Err("`min` is above `max`, so no number can pass".into());
        }
        if table.min.or(table.max).is_some() && !self.allows_kind(ValueKind::Number) {
            return Err("`min` and `max` can never apply, since `kind` allows no number".into());
        }
        if self.present.is_some() && self.is_pattern() {
            return Err("`present` cannot apply to a pattern; name the key".into());
        }
        let Some(literals) = table.values else { return Ok(()) };
        // The inherited list is dropped first, so that `breach` tests each new value only for its kind and range.
        self.values = None;
        let mut values = AllowedValues::default();
        for literal in literals {
            let value = match &literal {
                Literal::String(text) => Value::String(text.as_bytes().into()),
                Literal::Number(number) => Value::Double(number.to_bits()),
                Literal::Boolean(truth) => Value::Bool(*truth),
            };
            if self.breach(&value).is_some() {
                return Err(format!("{literal} in `values` can never pass `kind`, `min` or `max`"));
            }
            match literal {
                Literal::String(text) => {
                    values.strings.insert(text.into_bytes().into());
                }
                other => values.others.push(other),
            }
        }
        self.values = Some(values);
        Ok(())
    }
}
