//! Sums up a stream of changes in bounded memory.

use serde::Serialize;

use super::{Change, ChangeKind};
use crate::tile::{TileGrids, zoom_of};

/// Counts of tiles, and of buckets whose tiles are not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct ZoomChanges {
    pub changed: u64,
    pub added: u64,
    pub removed: u64,
    pub buckets: u64,
}

impl ZoomChanges {
    fn add(&mut self, change: &Change) {
        let tiles = change.ids.end - change.ids.start;
        match change.kind() {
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

#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub totals: ZoomChanges,
    pub zooms: std::collections::BTreeMap<u8, ZoomChanges>,
    /// The first changes in id order.
    pub listed: Vec<Change>,
    pub left_out: u64,
    pub grid: TileGrids,
    limit: usize,
}

impl Changes {
    pub fn new(limit: usize) -> Self {
        Self { limit, ..Self::default() }
    }

    pub fn add(&mut self, change: Change) {
        self.totals.add(&change);
        self.zooms.entry(zoom_of(change.ids.start)).or_default().add(&change);
        self.grid.add(change.ids.clone());
        if self.listed.len() < self.limit { self.listed.push(change) } else { self.left_out += 1 }
    }
}
