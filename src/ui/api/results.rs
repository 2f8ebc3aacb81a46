//! The types that the public functions return.

use std::path::PathBuf;

use super::DriftFinding;
use crate::base::support::text::lossy;
pub use crate::base::support::verdict::Verdict;
use crate::base::tile::Address;
use crate::compare::{explain, facts};
use crate::gate::Comparison;
pub use crate::gate::Impact;
pub use crate::snapshot::store::ChangeKind;
use crate::snapshot::store::TileChange;

/// The hash of an archive's content.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Digest {
    /// The root hash, as 64 hex digits. Two archives have the same root exactly when all their tiles are equal.
    pub root: String,
    /// The number of tile addresses in the archive.
    pub tiles: u64,
}

/// A baseline that [`bless`](crate::bless) wrote or confirmed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Blessed {
    /// The baseline's root hash. See [`Digest::root`].
    pub root: String,
    /// How many tiles the baseline covers.
    pub tiles: u64,
    /// Whether the baseline changed. It is false if the same baseline already existed.
    pub changed: bool,
    /// The changes from the replaced baseline, as in [`Difference::explanation`].
    pub explanation: Vec<Statement>,
    /// The warnings that the command would print.
    pub warnings: Vec<String>,
}

/// The result of [`check`](crate::check). It displays as the command's report.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a mismatch is not an error: assert `passed()`"]
pub struct Checked {
    /// The verdict on the archive.
    pub verdict: Verdict,
    /// The difference from the baseline to the archive.
    pub difference: Difference,
    /// The files that are out of date.
    pub stale: Vec<PathBuf>,
    /// The warnings that the command would print.
    pub warnings: Vec<String>,
}

impl Checked {
    /// Whether the command would exit 0.
    pub fn passed(&self) -> bool {
        matches!(self.verdict, Verdict::Pass | Verdict::Expected)
    }
}

display_as!(Checked, difference.report);

/// Consecutive tiles that differ, or one bucket (a group of tiles with one hash) that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The kind of change.
    pub kind: ChangeKind,
    /// The zoom.
    pub z: u8,
    /// The column of the first tile.
    pub x: u32,
    /// The row of the first tile, counted from the north.
    pub y: u32,
    /// The number of tile ids that the change covers, in the Hilbert order of PMTiles.
    pub length: u64,
}

impl Change {
    fn new(change: &TileChange) -> Self {
        let Address { z, x, y } = Address::from_id(change.ids.start);
        Self { kind: change.kind(), z, x, y, length: change.ids.end - change.ids.start }
    }
}

/// How the tiles of two sides differ. It displays as the command's report.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a difference is not an error: look at `differs`"]
pub struct Difference {
    /// Whether any tile differs.
    pub differs: bool,
    /// The number of tiles that exist on both sides with different content.
    pub tiles_changed: u64,
    /// The number of tiles that exist only on the new side.
    pub tiles_added: u64,
    /// The number of tiles that exist only on the old side.
    pub tiles_removed: u64,
    /// The number of buckets that differ, in mode `buckets`. The other counts do not include their tiles.
    pub buckets_changed: u64,
    /// The first changes in tile order, up to [`Options::limit`](crate::Options::limit).
    pub changes: Vec<Change>,
    /// Each zoom and layer name whose content differs.
    pub layers: Vec<(u8, String)>,
    /// The verdict, which is [`Verdict::Pass`], [`Verdict::Mismatch`] or [`Verdict::Expected`].
    pub verdict: Verdict,
    /// Whether the map has lost anything.
    pub impact: Impact,
    /// The layers, keys, values and tiles that are gone or shrank, and the keys whose type changed.
    pub losses: Vec<Statement>,
    /// The changes, with the largest first. The list is empty for a baseline in format 1.
    pub explanation: Vec<Statement>,
    /// The changes that are outside every scope of [`Options::expect`](crate::Options::expect).
    pub unexpected: Vec<Statement>,
    /// The scopes in which nothing changed.
    pub unmet_scopes: Vec<String>,
    /// The scopes that would allow just this change.
    pub narrowest_scopes: Vec<String>,
    /// The style layers that are broken.
    pub style_broken: Vec<DriftFinding>,
    /// What the style draws differently. Each statement's `value` is a style layer's id, and its zooms are map zooms.
    pub drawn: Vec<Statement>,
    report: String,
}

/// Returns each scope in the form that `--expect` takes.
fn scope_texts(scopes: &[explain::Scope]) -> Vec<String> {
    scopes.iter().map(ToString::to_string).collect()
}

impl Difference {
    /// Copies a comparison into the public type, which displays as `report`.
    pub(super) fn new(comparison: &Comparison, report: String) -> Self {
        let expectation = comparison.expectation.as_ref();
        let totals = comparison.tiles.totals;
        Self {
            differs: comparison.content_differs(),
            tiles_changed: totals.changed,
            tiles_added: totals.added,
            tiles_removed: totals.removed,
            buckets_changed: totals.buckets,
            changes: comparison.tiles.listed.iter().map(Change::new).collect(),
            layers: comparison.layers.iter().map(|layer| (layer.z, layer.layer.clone())).collect(),
            verdict: comparison.verdict(),
            impact: comparison.impact(),
            losses: comparison.losses.iter().map(|loss| Statement::new(&loss.statement)).collect(),
            explanation: Statement::all_of(comparison),
            unexpected: expectation.iter().flat_map(|it| &it.unexpected).map(Statement::new).collect(),
            unmet_scopes: expectation.map(|expectation| scope_texts(&expectation.unmet)).unwrap_or_default(),
            narrowest_scopes: scope_texts(&comparison.narrowest_scopes),
            style_broken: comparison.style_breaks.iter().map(DriftFinding::new).collect(),
            drawn: comparison.map.iter().flat_map(|map| &map.statements).map(Statement::new).collect(),
            report,
        }
    }
}

display_as!(Difference, report);

/// The old and the new value of one key in one sampled feature, as text.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// The value in the baseline, or `None` if the feature did not have the key.
    pub old: Option<String>,
    /// The value in the new build, or `None` if the feature does not have the key.
    pub new: Option<String>,
}

impl Example {
    fn new(example: &facts::ValueExample) -> Self {
        let values = example.as_ref().map(|value| value.as_ref().map(ToString::to_string));
        Self { old: values.old, new: values.new }
    }
}

/// One fact about a change, proved by comparing the statistics of the two sides. It displays as its line in a report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// The layer's name, or `None` if the statement is about whole tiles.
    pub layer: Option<String>,
    /// The zooms of the statement, in ascending order.
    pub zooms: Vec<u8>,
    /// The kind of statement, as in the JSON report, such as `key-renamed`.
    pub kind: String,
    /// The key, if the statement is about a key.
    pub key: Option<String>,
    /// The value as text, if the statement is about a value.
    pub value: Option<String>,
    /// The old state as text. It is a name for a rename or a change of type, and a number for other statements.
    pub old: String,
    /// The new state, in the same form as `old`.
    pub new: String,
    /// Sampled features that show the change.
    pub examples: Vec<Example>,
    line: String,
}

/// Returns a JSON value as text. A string is returned without quotes.
fn plain_text(value: serde_json::Value) -> String {
    match value {
        serde_json::Value::String(text) => text,
        other => other.to_string(),
    }
}

impl Statement {
    fn new(statement: &explain::Statement) -> Self {
        let states = statement.states().map(plain_text);
        let value = statement.value();
        Self {
            layer: statement.layer.as_deref().map(lossy),
            zooms: statement.zooms.clone(),
            kind: statement.kind().to_owned(),
            key: statement.key().map(|(key, _)| lossy(key)),
            value: if value.is_null() { None } else { Some(plain_text(value)) },
            old: states.old,
            new: states.new,
            examples: statement.detail.examples.iter().map(Example::new).collect(),
            line: format!("{}  {statement}", statement.subject()),
        }
    }

    /// Returns every statement that explains a comparison.
    pub(super) fn all_of(comparison: &Comparison) -> Vec<Self> {
        comparison.explanation.iter().flatten().map(|explained| Self::new(&explained.statement)).collect()
    }
}

display_as!(Statement, line);

/// Returns one line that explains why a change is not the expected one.
pub(super) fn obstacles(comparison: &Comparison) -> String {
    let difference = Difference::new(comparison, String::new());
    let mut reasons: Vec<String> = difference.unexpected.iter().map(ToString::to_string).collect();
    reasons.extend(difference.unmet_scopes.iter().map(|scope| format!("nothing changed in {scope}")));
    reasons.extend(difference.style_broken.iter().map(|finding| format!("the style breaks: {}", finding.text)));
    if comparison.expects_same_map {
        reasons.extend(difference.drawn.iter().map(ToString::to_string));
    }
    reasons.join("; ")
}
