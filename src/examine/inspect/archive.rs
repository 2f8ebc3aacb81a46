//! Collects the facts about the zooms of an archive, and finds its largest tiles.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::stats::add;
use crate::base::tile::{Address, EVERYWHERE, zoom_of};
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt;
use crate::snapshot::scan::each_blob;

const LARGEST_TILES: usize = 5;

#[derive(Default, Serialize)]
pub(crate) struct ZoomSummary {
    pub z: u8,
    pub tiles: u64,
    /// The stored size of the zoom. A shared blob counts once for each tile that uses it.
    pub bytes: u64,
    pub layers: BTreeSet<String>,
}

#[derive(Serialize)]
pub(crate) struct LargeTile {
    pub tile: Address,
    pub bytes: u64,
}

#[derive(Default, Serialize)]
pub(crate) struct ArchiveFacts {
    pub tiles: u64,
    pub zooms: Vec<ZoomSummary>,
    pub largest: Vec<LargeTile>,
    /// The number of tiles whose layers could not be read.
    pub unreadable_tiles: u64,
}

impl ArchiveFacts {
    /// Counts one entry. `layers` is `None` if its blob cannot be read. `is_fresh` is false if an earlier entry had the
    /// same blob, so that a blob is listed among the largest only once.
    fn add(&mut self, entry: &Entry, layers: Option<&[String]>, is_fresh: bool) {
        let z = zoom_of(entry.first);
        let bytes = u64::from(entry.blob.size);
        let zoom = match self.zooms.last_mut() {
            Some(zoom) if zoom.z == z => zoom,
            _ => self.zooms.push_mut(ZoomSummary { z, ..ZoomSummary::default() }),
        };
        self.tiles += entry.tiles();
        zoom.tiles += entry.tiles();
        add(&mut zoom.bytes, bytes, entry.tiles());
        for name in layers.unwrap_or_default() {
            if !zoom.layers.contains(name) {
                zoom.layers.insert(name.clone());
            }
        }
        if layers.is_none() {
            self.unreadable_tiles += entry.tiles();
        }
        let rank = self.largest.partition_point(|other| other.bytes >= bytes);
        if is_fresh && rank < LARGEST_TILES {
            self.largest.insert(rank, LargeTile { tile: entry.address(), bytes });
            self.largest.truncate(LARGEST_TILES);
        }
    }
}

pub(crate) fn archive(archive: &Archive, pool: &Pool) -> Result<ArchiveFacts> {
    let mut facts = ArchiveFacts::default();
    let layer_names = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| {
        Ok(reader.read(entry)?.inflate().ok().and_then(mvt::layer_names))
    };
    let add_run = |entry: &Entry, layers: &Option<Vec<String>>, is_fresh: bool| {
        facts.add(entry, layers.as_deref(), is_fresh);
        Ok(())
    };
    each_blob(pool, archive, EVERYWHERE, || (), layer_names, add_run)?;
    Ok(facts)
}
