//! Puts keys, values and moves into words.

use itertools::Itertools;

use super::Sides;
use super::feature_diff::AttributeDiff;
use crate::base::feature::{GeometryType, Point, Value};
use crate::base::support::text::{counted, grouped, lossy, shorten};
use crate::snapshot::canon::CanonicalFeature;

/// The maximum length of a key or a value in a report, in characters.
const MAX_LENGTH: usize = 80;
/// How many characters are shown before the first one in which two long values differ.
const CONTEXT_LENGTH: usize = 20;

/// Formats a key, cut to a length that fits a line.
pub(super) fn key(key: &[u8]) -> String {
    shorten(&start_of(key, MAX_LENGTH + 1), MAX_LENGTH)
}

/// Returns at least the first `characters` characters, or the whole text if it is shorter. The rest is not decoded,
/// because thousands of features may share one huge string.
fn start_of(bytes: &[u8], characters: usize) -> String {
    lossy(&bytes[..bytes.len().min(characters * char::MAX.len_utf8())])
}

/// Quotes text as JSON does. Rust's `{:?}` would escape the combining marks that many scripts use.
pub(crate) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A value, cut to a length that fits a line.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ValueText {
    text: String,
    type_name: &'static str,
}

impl ValueText {
    /// Leaves out the first `skipped` characters.
    fn new(value: &Value<'_>, skipped: usize) -> Self {
        let start = match value {
            Value::String(bytes) => start_of(bytes, skipped + MAX_LENGTH + 1),
            other => other.to_string(),
        };
        let rest: String = start.chars().skip(skipped).take(MAX_LENGTH + 1).collect();
        let ellipsis = if skipped > 0 { "…" } else { "" };
        Self { text: format!("{ellipsis}{}", shorten(&rest, MAX_LENGTH)), type_name: value.type_name() }
    }

    fn is_string(&self) -> bool {
        self.type_name == "string"
    }

    fn quoted(&self) -> String {
        if self.is_string() { quoted(&self.text) } else { self.text.clone() }
    }

    fn with_type(&self) -> String {
        format!("{} ({})", self.text, self.type_name)
    }
}

/// Formats a value, for example as `"park"` or `12`.
pub(super) fn value(value: &Value<'_>) -> String {
    ValueText::new(value, 0).quoted()
}

/// Returns how many characters to leave out at the start of two values, so that their first difference is visible.
fn shared_start(values: Sides<&Value<'_>>) -> usize {
    let texts = values.map(Value::to_string);
    let shared = texts.old.chars().zip(texts.new.chars()).take_while(|(a, b)| a == b).count();
    if shared > MAX_LENGTH - CONTEXT_LENGTH { shared - CONTEXT_LENGTH } else { 0 }
}

/// The old and the new value of one key, as text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Transition {
    /// A value is `None` if that side lacks the key.
    values: Sides<Option<ValueText>>,
    /// Whether the values differ only in their types.
    is_type_only: bool,
}

impl Transition {
    pub(super) fn of(diff: &AttributeDiff<'_>) -> Self {
        let skipped = diff.values.both().map_or(0, shared_start);
        let values = diff.values.map(|value| Some(ValueText::new(value?, skipped)));
        let is_type_only = values.as_ref().map(Option::as_ref).both().is_some_and(|Sides { old, new }| {
            old.type_name != new.type_name && (old.text == new.text || diff.is_number_type_only())
        });
        Self { values, is_type_only }
    }

    /// Returns the values without quotes, for JSON output. If only their types differ, the types are appended.
    pub fn unquoted(&self) -> Sides<Option<String>> {
        let text = |value: &ValueText| if self.is_type_only { value.with_type() } else { value.text.clone() };
        self.values.as_ref().map(|value| value.as_ref().map(text))
    }
}

/// Formats a transition, for example as `1 -> "1"` or `1 (int) -> 1 (uint)`.
impl std::fmt::Display for Transition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let needs_types = self.is_type_only && !self.values.as_ref().into_iter().flatten().any(ValueText::is_string);
        let texts = self.values.as_ref().map(|value| match value {
            None => "(none)".into(),
            Some(value) if needs_types => value.with_type(),
            Some(value) => value.quoted(),
        });
        write!(f, "{} -> {}", texts.old, texts.new)
    }
}

/// Returns the start and the end of each segment, sorted.
fn directed_segments(feature: &CanonicalFeature<'_>) -> Vec<(Point, Point)> {
    let paths = feature.geometry.paths();
    paths.iter().flat_map(|path| path.iter().copied().tuple_windows()).sorted_unstable().collect()
}

/// Turns each segment so that its smaller end comes first, and sorts the segments again.
fn undirected(segments: Vec<(Point, Point)>) -> Vec<(Point, Point)> {
    segments.into_iter().map(|(start, end)| (start.min(end), start.max(end))).sorted_unstable().collect()
}

/// Describes a change of geometry with a displacement of 0, where every vertex lies on the outline of the other side.
fn change_of_geometry(features: Sides<&CanonicalFeature<'_>>) -> &'static str {
    let segments = features.map(directed_segments);
    if features.new.kind == GeometryType::POINT {
        "same positions"
    } else if segments.are_equal() {
        "same segments, with another start or split into different parts"
    } else if !segments.map(undirected).are_equal() {
        "same outline"
    } else if features.new.kind == GeometryType::POLYGON {
        "winding reversed"
    } else {
        "direction reversed"
    }
}

/// Describes a change in the number of something, such as `12 -> 9 vertices`. Returns `None` if the counts are equal.
fn change_of_count(counts: Sides<usize>, noun: &str) -> Option<String> {
    if counts.are_equal() {
        return None;
    }
    Some(format!("{} -> {} {noun}", grouped(counts.old as u64), grouped(counts.new as u64)))
}

/// Describes a change of geometry, for example as `moved by 3 units, 12 -> 9 vertices` or `direction reversed`.
pub(crate) fn movement(features: Sides<&CanonicalFeature<'_>>, displacement: u64) -> String {
    let Sides { old, new } = features;
    let mut parts = Vec::new();
    if old.kind != new.kind {
        parts.push(format!("{} became {}", old.kind.name(), new.kind.name()));
    } else if displacement == 0 {
        parts.push(change_of_geometry(features).to_owned());
    }
    if displacement > 0 {
        parts.push(format!("moved by {}", counted(displacement, "unit")));
    }
    let paths = features.map(|feature| feature.geometry.paths().len());
    let vertices = features.map(|feature| feature.geometry.points.len());
    if new.kind == GeometryType::POINT {
        parts.extend(change_of_count(vertices, "points"));
    } else {
        parts.extend(change_of_count(paths, if new.kind == GeometryType::POLYGON { "rings" } else { "parts" }));
        parts.extend(change_of_count(vertices, "vertices"));
    }
    parts.join(", ")
}
