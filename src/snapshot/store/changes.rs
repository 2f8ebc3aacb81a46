//! Sums up a stream of changes in bounded memory.

use serde::Serialize;

use super::{Change, ChangeKind, Side};
use crate::base::support::error::Result;
use crate::base::tile::{Ids, TileGrids, TileSelection, zoom_ids, zoom_of};

/// Counts of tiles, and of buckets whose tiles are not known.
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

/// Where tiles differ. A bucket counts as changed.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChangeGrids {
    pub changed: TileGrids,
    pub added: TileGrids,
    pub removed: TileGrids,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub totals: ZoomChanges,
    pub zooms: std::collections::BTreeMap<u8, ZoomChanges>,
    /// The first changes in id order.
    pub listed: Vec<Change>,
    pub left_out: u64,
    pub grids: ChangeGrids,
    limit: usize,
}

impl Changes {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn add(&mut self, change: Change) {
        self.add_selection(&change, &TileSelection::whole(change.ids.clone()));
    }

    /// Adds the selected tiles of a change, as one change for each of their runs.
    pub fn add_selection(&mut self, change: &Change, selection: &TileSelection) {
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
        self.listed.extend(runs.map(|ids| Change { ids, ..change.clone() }));
        self.left_out += selection.run_count() - (self.listed.len() - listed_before) as u64;
    }
}

impl Side<'_> {
    /// Where it has tiles, at the zooms that have changes.
    pub fn coverage(self, changes: &Changes) -> Result<TileGrids> {
        let mut coverage = TileGrids::default();
        self.each_row(&changes.zooms.keys().copied().map(zoom_ids).collect::<Vec<Ids>>(), |row| {
            coverage.add(row.ids);
            Ok(())
        })?;
        Ok(coverage)
    }
}
