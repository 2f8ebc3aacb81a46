//! What the public functions return.

use std::path::PathBuf;

use super::DriftFinding;
use crate::base::support::text::lossy;
pub use crate::base::support::verdict::Verdict;
use crate::base::tile::Address;
use crate::compare::{explain, facts};
use crate::gate::Comparison;
pub use crate::gate::Impact;
pub use crate::snapshot::store::ChangeKind;

/// The hash of an archive's content.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Digest {
    /// 64 hex digits, equal for two archives exactly when all their tiles are.
    pub root: String,
    /// How many tiles the archive addresses.
    pub tiles: u64,
}

/// A baseline that [`bless`](crate::bless) wrote or confirmed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Blessed {
    /// As in [`Digest::root`].
    pub root: String,
    /// How many tiles the baseline covers.
    pub tiles: u64,
    /// False if the baseline was this one already.
    pub changed: bool,
    /// What a rotation changed, as in [`Difference::explanation`].
    pub explanation: Vec<Statement>,
    /// What the command would print as warnings.
    pub warnings: Vec<String>,
}

/// The result of [`check`](crate::check). It displays as the command's report.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a mismatch is not an error: assert `passed()`"]
pub struct Checked {
    /// How it went.
    pub verdict: Verdict,
    /// From the baseline to the archive.
    pub difference: Difference,
    /// The files that are out of date.
    pub stale: Vec<PathBuf>,
    /// What the command would print as warnings.
    pub warnings: Vec<String>,
}

impl Checked {
    /// Whether the command would exit 0.
    pub fn passed(&self) -> bool {
        matches!(self.verdict, Verdict::Pass | Verdict::Expected)
    }
}

display_as!(Checked, difference.report);

/// A run of tiles that differ, or a bucket.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// What happened to it.
    pub kind: ChangeKind,
    /// The zoom.
    pub z: u8,
    /// The column of its first tile.
    pub x: u32,
    /// The row of its first tile, from the north.
    pub y: u32,
    /// How many tile ids it spans, in the Hilbert order of PMTiles.
    pub length: u64,
}

/// How the tiles of two sides differ. It displays as the command's report.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a difference is not an error: look at `differs`"]
pub struct Difference {
    /// Whether any tile differs.
    pub differs: bool,
    /// Tiles on both sides, with other content.
    pub tiles_changed: u64,
    /// Tiles on the new side only.
    pub tiles_added: u64,
    /// Tiles on the old side only.
    pub tiles_removed: u64,
    /// In buckets mode, buckets that differ. Their tiles are in none of the other counts.
    pub buckets_changed: u64,
    /// The first changes in tile order, up to [`Options::limit`](crate::Options::limit).
    pub changes: Vec<Change>,
    /// Each zoom and layer name whose content differs.
    pub layers: Vec<(u8, String)>,
    /// [`Verdict::Pass`], [`Verdict::Mismatch`] or [`Verdict::Expected`].
    pub verdict: Verdict,
    /// Whether the map has lost anything.
    pub impact: Impact,
    /// The layers, keys, values and tiles that are gone or shrank, and the keys whose type changed.
    pub losses: Vec<Statement>,
    /// What changed, the largest change first. A baseline of format 1 gives none.
    pub explanation: Vec<Statement>,
    /// What changed outside every scope of [`Options::expect`](crate::Options::expect).
    pub unexpected: Vec<Statement>,
    /// The scopes in which nothing changed.
    pub unmet_scopes: Vec<String>,
    /// The scopes that would allow just this change.
    pub narrowest_scopes: Vec<String>,
    /// The style layers that are broken.
    pub style_broken: Vec<DriftFinding>,
    /// What the style draws differently. The `value` of each is a style layer's id, and its zooms are the map's.
    pub drawn: Vec<Statement>,
    report: String,
}

impl Difference {
    pub(super) fn new(comparison: &Comparison, report: String) -> Self {
        let change = |change: &crate::snapshot::store::Change| {
            let Address { z, x, y } = Address::from_id(change.ids.start);
            Change { kind: change.kind(), z, x, y, length: change.ids.end - change.ids.start }
        };
        let expectation = comparison.expectation.as_ref();
        let spelled = |scopes: &[explain::Scope]| scopes.iter().map(ToString::to_string).collect();
        let totals = comparison.tiles.totals;
        Self {
            differs: comparison.content_differs(),
            tiles_changed: totals.changed,
            tiles_added: totals.added,
            tiles_removed: totals.removed,
            buckets_changed: totals.buckets,
            changes: comparison.tiles.listed.iter().map(change).collect(),
            layers: comparison.layers.iter().map(|layer| (layer.z, layer.layer.clone())).collect(),
            verdict: comparison.verdict(),
            impact: comparison.impact(),
            losses: comparison.losses.iter().map(|loss| Statement::new(&loss.statement)).collect(),
            explanation: Statement::all_of(comparison),
            unexpected: expectation.iter().flat_map(|it| &it.unexpected).map(Statement::new).collect(),
            unmet_scopes: expectation.map(|expectation| spelled(&expectation.unmet)).unwrap_or_default(),
            narrowest_scopes: spelled(&comparison.narrowest_scopes),
            style_broken: comparison.style_breaks.iter().map(DriftFinding::new).collect(),
            drawn: comparison.map.iter().flat_map(|map| &map.statements).map(Statement::new).collect(),
            report,
        }
    }
}

display_as!(Difference, report);

/// What one sampled feature had for a key, and has, as text. `None` where it lacks the key.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Example {
    /// In the baseline.
    pub old: Option<String>,
    /// In the new build.
    pub new: Option<String>,
}

/// One thing that the census proves about a change. It displays as its line in a report.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statement {
    /// `None` if it is about whole tiles.
    pub layer: Option<String>,
    /// Ascending.
    pub zooms: Vec<u8>,
    /// As in JSON, such as `key-renamed`.
    pub kind: String,
    /// The key, if it is about one.
    pub key: Option<String>,
    /// The value as text, if it is about one.
    pub value: Option<String>,
    /// What it was, as text: a name for a rename or a change of type, and else a number.
    pub old: String,
    /// What it is now.
    pub new: String,
    /// Sampled features that show it.
    pub examples: Vec<Example>,
    line: String,
}

impl Statement {
    fn new(statement: &explain::Statement) -> Self {
        let text = |value: serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let states = statement.states().map(text);
        let example = |example: &facts::Example| {
            let values = example.as_ref().map(|value| value.as_ref().map(ToString::to_string));
            Example { old: values.old, new: values.new }
        };
        Self {
            layer: statement.layer.as_deref().map(lossy),
            zooms: statement.zooms.clone(),
            kind: statement.kind().to_owned(),
            key: statement.key().map(|(key, _)| lossy(key)),
            value: Some(statement.value()).filter(|value| !value.is_null()).map(text),
            old: states.old,
            new: states.new,
            examples: statement.detail.examples.iter().map(example).collect(),
            line: format!("{}  {statement}", statement.subject()),
        }
    }

    pub(super) fn all_of(comparison: &Comparison) -> Vec<Self> {
        comparison.explanation.iter().flatten().map(|explained| Self::new(&explained.statement)).collect()
    }
}

display_as!(Statement, line);

/// Why a change is not the expected one, on one line.
pub(super) fn obstacles(comparison: &Comparison) -> String {
    let difference = Difference::new(comparison, String::new());
    let unexpected = difference.unexpected.iter().map(ToString::to_string);
    let unmet = difference.unmet_scopes.iter().map(|scope| format!("nothing changed in {scope}"));
    let broken = difference.style_broken.iter().map(|finding| format!("the style breaks: {}", finding.text));
    let drawn = difference.drawn.iter().filter(|_| comparison.expects_same_map).map(ToString::to_string);
    unexpected.chain(unmet).chain(broken).chain(drawn).collect::<Vec<String>>().join("; ")
}
