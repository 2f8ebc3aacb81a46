//! An archive's metadata. For every container, it has the same shape as in PMTiles.
//!
//! A part that cannot be parsed is left out and recorded as a fault, because the tiles are still usable.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::Path;

use serde_json::{Map, Value};

use super::refusal;
use crate::base::support::error::Error;
use crate::base::tile::Bounds;

/// The keys under which a producer records how it built the archive. A converter may leave such a block as JSON inside
/// a string.
pub(crate) const PROVENANCE_KEYS: [&str; 2] = ["elivagar", "provenance"];

/// The members of the metadata's JSON object.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata(pub Map<String, Value>);

impl Metadata {
    /// Returns a string or a number as text. Containers differ in which of the two types they use.
    pub fn text(&self, key: &str) -> Option<String> {
        match self.0.get(key)? {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// Parses `bounds`, which is text in MBTiles and an array in TileJSON. The caller adds the subject to an error.
    pub(super) fn bounds(&self) -> Result<Option<Bounds>, &'static str> {
        let edges: Vec<Option<f64>> = match self.0.get("bounds") {
            None | Some(Value::Null) => return Ok(None),
            Some(Value::String(text)) if text.trim().is_empty() => return Ok(None),
            Some(Value::String(text)) => text.trim_matches(['[', ']', ' ']).split(',').map(parse_degrees).collect(),
            Some(Value::Array(items)) => items.iter().map(Value::as_f64).collect(),
            Some(_) => Vec::new(),
        };
        match edges[..] {
            [Some(west), Some(south), Some(east), Some(north)] => Ok(Some(Bounds { west, south, east, north })),
            _ => Err("is not four numbers"),
        }
    }
}

fn parse_degrees(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|degrees: &f64| degrees.is_finite())
}

/// The metadata as it was found.
#[derive(Debug, Default)]
pub(crate) struct StoredMetadata {
    pub metadata: Metadata,
    /// Whether the archive has no metadata at all: no table, no `metadata.json`, or an empty section.
    pub is_absent: bool,
    /// The problems that were found while the metadata was parsed.
    pub faults: Vec<Error>,
}

impl StoredMetadata {
    pub(super) fn absent() -> Self {
        Self { is_absent: true, ..Self::default() }
    }

    /// Returns empty metadata, with a fault that says why the stored metadata could not be read.
    pub(super) fn unreadable(name: &Path, cause: impl Display) -> Self {
        let fault = refusal(name, format!("the metadata is read as empty, since it {cause}"));
        Self { faults: vec![fault], ..Self::default() }
    }

    /// Parses the JSON metadata of PMTiles or TileJSON.
    pub(super) fn from_json(name: &Path, bytes: &[u8]) -> Self {
        let mut stored = Self::parse(name, bytes);
        stored.unnest(name, &PROVENANCE_KEYS);
        stored.unnest(name, &["strategies"]);
        stored
    }

    /// Parses a `metadata.json`, which has the metadata rows of MBTiles as one object.
    pub(super) fn from_json_of_rows(name: &Path, bytes: &[u8]) -> Self {
        Self::parse(name, bytes).with_rows_unnested(name)
    }

    /// Converts the rows of the `metadata` table of MBTiles.
    pub(super) fn from_rows(name: &Path, rows: Map<String, Value>) -> Self {
        Self { is_absent: rows.is_empty(), metadata: Metadata(rows), faults: Vec::new() }.with_rows_unnested(name)
    }

    fn parse(name: &Path, bytes: &[u8]) -> Self {
        let text = String::from_utf8_lossy(bytes);
        let members = match parse_json(&text) {
            Ok(Value::Object(members)) => members,
            Ok(_) => return Self::unreadable(name, "is not a JSON object"),
            Err(cause) => return Self::unreadable(name, format!("is not JSON: {cause}")),
        };
        let mut faults = Vec::new();
        // The text is a copy only if invalid bytes had to be replaced.
        if matches!(text, Cow::Owned(_)) {
            faults.push(refusal(name, "the metadata is not UTF-8"));
        }
        Self { metadata: Metadata(members), is_absent: false, faults }
    }

    /// Converts MBTiles rows to the shape of PMTiles. The members of the `json` row move to the top level.
    fn with_rows_unnested(mut self, name: &Path) -> Self {
        self.unnest(name, &["json", "vector_layers", "strategies"]);
        match self.metadata.0.remove("json") {
            Some(Value::Object(members)) => self.metadata.0.extend(members),
            Some(Value::Null) | None => {}
            Some(_) => self.note_ignored(name, "json", "is not a JSON object"),
        }
        self.unnest(name, &PROVENANCE_KEYS);
        if let Err(cause) = self.metadata.bounds() {
            self.note_ignored(name, "bounds", cause);
        }
        self
    }

    /// Replaces each of `keys` whose value is JSON inside a string with the parsed value. An empty string is removed.
    fn unnest(&mut self, name: &Path, keys: &[&str]) {
        for &key in keys {
            let Some(Value::String(text)) = self.metadata.0.get(key) else { continue };
            match parse_json(text) {
                Ok(value) => drop(self.metadata.0.insert(key.into(), value)),
                // Other tools use the key `provenance` for plain text, which is not a fault.
                Err(_) if key == "provenance" && !text.trim_start().starts_with('{') => {}
                Err(cause) => {
                    if !text.trim().is_empty() {
                        self.note_ignored(name, key, format!("is not JSON: {cause}"));
                    }
                    self.metadata.0.remove(key);
                }
            }
        }
    }

    fn note_ignored(&mut self, name: &Path, key: &str, cause: impl Display) {
        self.faults.push(refusal(name, format!("the metadata's `{key}` is ignored, since it {cause}")));
    }
}

/// Parses JSON. It also accepts a byte order mark and lone surrogates, as clients do.
fn parse_json(text: &str) -> serde_json::Result<Value> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    serde_json::from_str(text).or_else(|_| serde_json::from_str(&without_lone_surrogates(text)))
}

/// Replaces each escaped lone surrogate with `\ufffd`. Producers leave one behind when they cut a string in the middle
/// of a pair. JSON allows it and clients read it, but a Rust string cannot contain it.
fn without_lone_surrogates(mut json: &str) -> String {
    const ESCAPE_SIZE: usize = r"\u0000".len();
    let mut out = String::with_capacity(json.len());
    while let Some(backslash) = json.find('\\') {
        out.push_str(&json[..backslash]);
        json = &json[backslash..];
        let escape = match (escaped_code_unit(json), json.get(ESCAPE_SIZE..).and_then(escaped_code_unit)) {
            // A high surrogate followed by a low one is a valid pair.
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => &json[..2 * ESCAPE_SIZE],
            (Some(0xd800..=0xdfff), _) => r"\ufffd",
            // The next character is copied too, so that the second half of `\\` does not start an escape.
            _ => json.get(..2).unwrap_or(r"\"),
        };
        out.push_str(escape);
        json = &json[escape.len()..];
    }
    out + json
}

/// Returns the UTF-16 code unit if the text starts with an escape such as `\u00e9`.
fn escaped_code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let json = r#"["a\ud83d", "\ude00b", "\ud83d\ude00", "\\ud83d", "\ud83d\u00e9\n"]"#;
        let expected = ["a\u{fffd}", "\u{fffd}b", "\u{1f600}", r"\ud83d", "\u{fffd}\u{e9}\n"];
        assert_eq!(parse_json(json).unwrap(), serde_json::json!(expected));
        assert!(parse_json(r#"["\é", "\"#).is_err());
    }
}
