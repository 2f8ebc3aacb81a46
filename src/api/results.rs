//! What the public functions return.

use std::fmt;
use std::path::PathBuf;

use crate::gate::Comparison;
use crate::report::Report;
pub use crate::store::ChangeKind;
pub use crate::support::verdict::Verdict;
use crate::tile::{Address, zoom_of};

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
        self.verdict == Verdict::Pass
    }
}

impl fmt::Display for Checked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.difference.fmt(f)
    }
}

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
    report: String,
}

impl Difference {
    pub(super) fn new(comparison: &Comparison, report: &Report) -> Self {
        let change = |change: &crate::store::Change| {
            let Address { x, y, .. } = Address::from_id(change.ids.start);
            Change {
                kind: change.kind(),
                z: zoom_of(change.ids.start),
                x,
                y,
                length: change.ids.end - change.ids.start,
            }
        };
        let totals = comparison.tiles.totals;
        Self {
            differs: comparison.content_differs(),
            tiles_changed: totals.changed,
            tiles_added: totals.added,
            tiles_removed: totals.removed,
            buckets_changed: totals.buckets,
            changes: comparison.tiles.listed.iter().map(change).collect(),
            layers: comparison.layers.iter().map(|layer| (layer.z, layer.layer.clone())).collect(),
            report: anstream::adapter::strip_str(&report.to_text()).to_string(),
        }
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.report)
    }
}
