//! What the tiles that were judged hold, findings aside.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::blob_report::BlobReport;
use super::layer_table::LayerId;
use super::ring_stats::RingCounts;
use crate::support::stats::add;
use crate::tile::{Ids, zoom_of};

#[derive(Default)]
pub(super) struct LayerInventory {}

#[derive(Default)]
pub(super) struct Inventory {
    pub tiles: u64,
    pub polygons: u64,
    pub layers: FxHashMap<LayerId, LayerInventory>,
    pub ring_counts: BTreeMap<u8, RingCounts>,
}

impl Inventory {
    pub fn add(&mut self, ids: &Ids, blob: &BlobReport) {
        let tiles = ids.end - ids.start;
        let z = zoom_of(ids.start);
        self.tiles += tiles;
        for report in &blob.layers {
            let Some(id) = report.layer else { continue };
            self.layers.entry(id).or_default();
            add(&mut self.polygons, report.polygons, tiles);
            if let Some(counts) = &report.ring_counts {
                self.ring_counts.entry(z).or_default().add_tiles(counts, tiles);
            }
        }
    }
}
