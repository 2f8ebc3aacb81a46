//! A summary of what the judged tiles contain: the counts, layers and keys that rules need after the scan.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::blob_report::BlobReport;
use super::keys::FirstKeyUse;
use super::layer_table::LayerId;
use super::ring_stats::RingCounts;
use crate::base::support::stats::add;
use crate::base::tile::{Address, Ids, zoom_of};
use crate::examine::schema::ValueKind;

/// A feature that has a key, and the kind of its value.
#[derive(Clone, Copy)]
pub(super) struct KeySighting {
    pub kind: ValueKind,
    pub tile: Address,
    pub feature: usize,
}

pub(super) struct KeySightings {
    pub first: KeySighting,
    /// The first use that differs from `first` in being a string or not. `mixed-types` reports it.
    pub first_unlike: Option<KeySighting>,
}

#[derive(Default)]
pub(super) struct LayerContents {
    pub deepest_zoom: u8,
    pub keys: BTreeMap<String, KeySightings>,
}

impl LayerContents {
    fn add_key(&mut self, key_use: &FirstKeyUse, tile_id: u64) {
        let sighting = || KeySighting { kind: key_use.kind, tile: Address::from_id(tile_id), feature: key_use.feature };
        match self.keys.get_mut(&key_use.key) {
            None => {
                self.keys.insert(key_use.key.clone(), KeySightings { first: sighting(), first_unlike: None });
            }
            Some(key) if (key.first.kind == ValueKind::String) != (key_use.kind == ValueKind::String) => {
                key.first_unlike.get_or_insert_with(sighting);
            }
            Some(_) => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Contents {
    pub tiles: u64,
    /// The number of tiles in which some part cannot be decoded.
    pub undecodable_tiles: u64,
    pub polygons: u64,
    pub layers: FxHashMap<LayerId, LayerContents>,
    pub ring_counts: BTreeMap<u8, RingCounts>,
}

impl Contents {
    /// Adds a run of tiles. Runs must come in id order.
    pub fn add(&mut self, ids: &Ids, blob: &BlobReport) {
        let tiles = ids.end - ids.start;
        let z = zoom_of(ids.start);
        self.tiles += tiles;
        if blob.footprint.is_unknown {
            self.undecodable_tiles += tiles;
        }
        for (id, report) in blob.by_layer() {
            let layer = self.layers.entry(id).or_default();
            layer.deepest_zoom = z;
            for key_use in &report.key_uses {
                layer.add_key(key_use, ids.start);
            }
            add(&mut self.polygons, report.polygons, tiles);
            if let Some(counts) = &report.ring_counts {
                self.ring_counts.entry(z).or_default().add_tiles(counts, tiles);
            }
        }
    }
}
