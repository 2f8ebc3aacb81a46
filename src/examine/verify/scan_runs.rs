//! The tiles that are judged, and those around them that are read only to be compared with.

use itertools::Itertools;

use super::pyramid::{Quarter, Side, child, neighbour, parent};
use crate::base::tile::{Address, Ids, MAX_ZOOM, TileFilter, clip, zoom_ids, zoom_of};

pub(super) struct ScanRuns {
    /// The sorted runs that the filter allows, its bounding box aside.
    pub judged: Vec<Ids>,
    /// Those, with their parents, children and neighbours. None lies partly in `judged`.
    pub read: Vec<Ids>,
}

impl ScanRuns {
    pub fn new(filter: &TileFilter, compares_tiles: bool) -> Self {
        let judged = filter.runs();
        let mut read = judged.clone();
        for run in judged.iter().filter(|_| compares_tiles) {
            if filter.tiles.is_empty() {
                let deepest = zoom_of(run.end - 1);
                read.extend((zoom_of(run.start).saturating_sub(1)..=MAX_ZOOM.min(deepest + 1)).map(zoom_ids));
            } else {
                read.extend(run.clone().flat_map(|id| relatives(Address::from_id(id))).map(Address::ids));
            }
        }
        Self { judged, read: read.into_iter().sorted_by_key(|run| run.start).dedup().collect() }
    }

    pub fn is_judged(&self, id: u64) -> bool {
        clip(id..id + 1, &self.judged).next().is_some()
    }
}

fn relatives(tile: Address) -> impl Iterator<Item = Address> {
    let neighbours = Side::ALL.into_iter().filter_map(move |side| neighbour(tile, side));
    let children = Quarter::ALL.into_iter().filter(move |_| tile.z < MAX_ZOOM).map(move |quarter| child(tile, quarter));
    neighbours.chain(parent(tile)).chain(children)
}
