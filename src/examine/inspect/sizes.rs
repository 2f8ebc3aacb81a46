//! Measures what the bytes of an archive are used for.

use std::collections::BTreeMap;

use serde::Serialize;

use super::archive::LargeTile;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::stats::{add, percentile};
use crate::base::tile::{EVERYWHERE, zoom_of};
use crate::read::archive::Archive;
use crate::snapshot::census::{Census, Sizes};

/// The stored sizes of the addressed tiles of one zoom.
#[derive(Serialize)]
pub(crate) struct TileSizes {
    pub z: u8,
    pub tiles: u64,
    pub bytes: u64,
    pub median: u64,
    pub p99: u64,
    pub largest: LargeTile,
}

pub(crate) struct ArchiveSizes {
    pub zooms: Vec<TileSizes>,
    /// The sizes of the layers and their keys.
    pub parts: Sizes,
}

/// How many tiles of one zoom have each stored size, and the first of its largest tiles.
struct SizeCounts {
    tiles_by_size: BTreeMap<u64, u64>,
    largest: LargeTile,
}

impl SizeCounts {
    fn summary(self, z: u8) -> TileSizes {
        let tiles: u64 = self.tiles_by_size.values().sum();
        let mut bytes = 0;
        for (&size, &count) in &self.tiles_by_size {
            add(&mut bytes, size, count);
        }
        let percentile = |percent: u8| percentile(&self.tiles_by_size, percent).unwrap_or(0);
        TileSizes { z, tiles, bytes, median: percentile(50), p99: percentile(99), largest: self.largest }
    }
}

pub(crate) fn sizes(archive: &Archive, pool: &Pool) -> Result<ArchiveSizes> {
    let mut zooms: BTreeMap<u8, SizeCounts> = BTreeMap::new();
    for entry in archive.entries(EVERYWHERE)? {
        let entry = entry?;
        let bytes = u64::from(entry.blob.size);
        let this_tile = || LargeTile { tile: entry.address(), bytes };
        let first = || SizeCounts { tiles_by_size: BTreeMap::new(), largest: this_tile() };
        let counts = zooms.entry(zoom_of(entry.first)).or_insert_with(first);
        *counts.tiles_by_size.entry(bytes).or_default() += entry.tiles();
        if bytes > counts.largest.bytes {
            counts.largest = this_tile();
        }
    }
    let zooms = zooms.into_iter().map(|(z, counts)| counts.summary(z)).collect();
    Ok(ArchiveSizes { zooms, parts: Sizes::of(&Census::of(archive, pool)?) })
}
