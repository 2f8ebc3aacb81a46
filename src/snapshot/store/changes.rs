//! Summarises a stream of changes in a limited amount of memory.

use serde::Serialize;

use super::{ChangeKind, TileChange, TreeSide};
use crate::base::support::error::Result;
use crate::base::tile::{Ids, TileGrids, TileSelection, zoom_ids, zoom_of};

/// The numbers of changed, added and removed tiles, and the number of buckets that differ. It is not known which tiles
/// of such a bucket differ, so they are not counted as tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct ZoomChanges {
    pub changed: u64,
    pub added: u64,
    pub removed: u64,
    pub buckets: u64,
}

impl ZoomChanges {
    fn add(&mut self, kind: ChangeKind, tiles: u64) {
        match kind {
            ChangeKind::Changed => self.changed += tiles,
            ChangeKind::Added => self.added += tiles,
            ChangeKind::Removed => self.removed += tiles,
            ChangeKind::Bucket => self.buckets += 1,
        }
    }

    pub fn tiles(&self) -> u64 {
        self.changed + self.added + self.removed
    }
}

/// The places on the map where tiles differ. A bucket that differs counts as changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeGrids {
    pub changed: TileGrids,
    pub added: TileGrids,
    pub removed: TileGrids,
}

/// A summary of all changes between two sides.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub totals: ZoomChanges,
    /// The counts for each zoom that has changes.
    pub zooms: std::collections::BTreeMap<u8, ZoomChanges>,
    /// The first changes, in the order of tile ids.
    pub listed: Vec<TileChange>,
    /// The number of changes that did not fit in `listed`.
    pub left_out: u64,
    pub grids: ChangeGrids,
    /// The maximum length of `listed`.
    limit: usize,
}

impl Changes {
    /// Creates a summary that counts every change, and lists the first `limit` of them.
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn add(&mut self, change: TileChange) {
        self.add_selection(&change, &TileSelection::whole(change.ids.clone()));
    }

    /// Adds only the selected tiles of a change. Each run of selected tiles is listed as a separate change.
    pub fn add_selection(&mut self, change: &TileChange, selection: &TileSelection) {
        let kind = change.kind();
        let tiles = selection.tiles();
        self.totals.add(kind, tiles);
        self.zooms.entry(zoom_of(change.ids.start)).or_default().add(kind, tiles);
        let grids = match kind {
            ChangeKind::Added => &mut self.grids.added,
            ChangeKind::Removed => &mut self.grids.removed,
            ChangeKind::Changed | ChangeKind::Bucket => &mut self.grids.changed,
        };
        grids.add_selection(selection);
        let listed_before = self.listed.len();
        let runs = selection.runs().take(self.limit - listed_before);
        self.listed.extend(runs.map(|ids| TileChange { ids, ..change.clone() }));
        self.left_out += selection.run_count() - (self.listed.len() - listed_before) as u64;
    }
}

impl TreeSide<'_> {
    /// Returns where this side has tiles, for the zooms that have changes.
    pub fn coverage(self, changes: &Changes) -> Result<TileGrids> {
        let mut coverage = TileGrids::default();
        let zooms: Vec<Ids> = changes.zooms.keys().copied().map(zoom_ids).collect();
        self.each_row(&zooms, |row| {
            coverage.add(row.ids);
            Ok(())
        })?;
        Ok(coverage)
    }
}
