//! Decides which tiles the scan reads: the judged tiles, and the tiles around them that they are compared with.

use itertools::Itertools;

use super::pyramid::{Quarter, Side, child, neighbour, parent};
use crate::base::tile::{Address, Ids, MAX_ZOOM, TileFilter, clip, zoom_ids, zoom_of};

pub(super) struct ScanRuns {
    /// The sorted runs that the filter selects, before its bounding box is applied.
    pub judged: Vec<Ids>,
    /// The judged runs, with their parents, children and neighbours. Each is wholly inside or wholly outside `judged`.
    pub read: Vec<Ids>,
}

impl ScanRuns {
    pub fn new(filter: &TileFilter, compares_tiles: bool) -> Self {
        let judged = filter.runs();
        let mut read = judged.clone();
        if compares_tiles {
            for run in &judged {
                if filter.tiles.is_empty() {
                    let last_zoom = zoom_of(run.end - 1);
                    read.extend((zoom_of(run.start).saturating_sub(1)..=MAX_ZOOM.min(last_zoom + 1)).map(zoom_ids));
                } else {
                    read.extend(run.clone().flat_map(|id| relatives(Address::from_id(id))).map(Address::ids));
                }
            }
        }
        Self { judged, read: read.into_iter().sorted_by_key(|run| run.start).dedup().collect() }
    }

    pub fn is_judged(&self, id: u64) -> bool {
        clip(id..id + 1, &self.judged).next().is_some()
    }
}

/// Returns the neighbours, the parent and the children of a tile.
fn relatives(tile: Address) -> Vec<Address> {
    let mut relatives = Side::ALL.into_iter().filter_map(|side| neighbour(tile, side)).collect_vec();
    relatives.extend(parent(tile));
    if tile.z < MAX_ZOOM {
        relatives.extend(Quarter::ALL.map(|quarter| child(tile, quarter)));
    }
    relatives
}
