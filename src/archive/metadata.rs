//! An archive's metadata, in the shape that PMTiles gives it whatever the container.

use std::path::Path;

use serde_json::{Map, Value};

use super::Limit;
use crate::support::error::{Error, Result};

/// MBTiles and `metadata.json` keep these as JSON inside a string.
const NESTED: [&str; 2] = ["json", "vector_layers"];
/// The keys of a provenance block. A converter may leave one as a string in PMTiles too.
pub(super) const BLOCKS: [&str; 2] = ["elivagar", "provenance"];

#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata(pub Map<String, Value>);

impl Metadata {
    pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<Self> {
        if bytes.len() > Limit::METADATA.bytes {
            return Err(Error::refused(format!("{}: the metadata {}", path.display(), Limit::METADATA.exceeded())));
        }
        let parsed = serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        parsed.map(Self).map_err(|cause| {
            Error::refused(format!("{}: the metadata is not a UTF-8 JSON object: {cause}", path.display()))
        })
    }

    pub(super) fn unnest(self, path: &Path, keys: &[&str]) -> Result<Self> {
        let mut rows = self.0;
        for &key in keys {
            if let Some(Value::String(text)) = rows.get(key) {
                match serde_json::from_str(text) {
                    Ok(value) => drop(rows.insert(key.into(), value)),
                    // Other tools use this word for a note in prose.
                    Err(_) if key == "provenance" && !text.trim_start().starts_with('{') => {}
                    Err(cause) => {
                        return Err(Error::refused(format!(
                            "{}: the metadata's `{key}` is not JSON: {cause}",
                            path.display()
                        )));
                    }
                }
            }
        }
        Ok(Self(rows))
    }

    pub(super) fn from_rows(path: &Path, rows: Map<String, Value>) -> Result<Self> {
        let mut rows = Self(rows).unnest(path, &NESTED)?.0;
        if let Some(Value::Object(nested)) = rows.remove("json") {
            rows.extend(nested);
        }
        Self(rows).unnest(path, &BLOCKS)
    }

    /// A string or a number as text: containers differ in which they use.
    pub fn text(&self, key: &str) -> Option<String> {
        match self.0.get(key)? {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// The names that `vector_layers` declares, or what is wrong with it.
    pub fn declared_layers(&self) -> Result<Vec<String>, String> {
        let layers = self.0.get("vector_layers").ok_or("vector_layers is missing")?;
        let name = |(index, layer): (usize, &Value)| match (
            layer["id"].as_str(),
            layer.get("fields").is_none_or(Value::is_object),
        ) {
            (Some(id), true) => Ok(id.to_owned()),
            _ => Err(format!("vector_layers[{index}] needs a string `id`, and `fields`, if there, must be an object")),
        };
        layers.as_array().ok_or("vector_layers is not an array")?.iter().enumerate().map(name).collect()
    }
}
