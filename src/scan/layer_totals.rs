//! Adds up the census from what the hasher learns of each layer.

use std::sync::Mutex;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::canon::{Hash, HashedLayer};
use crate::store::{Census, CensusRow};
use crate::support::stats::add;
use crate::tile::{Ids, zoom_of};

/// Layer names by their hashes, so that results need not carry them.
#[derive(Default)]
pub(super) struct Names(Mutex<FxHashMap<Hash, Vec<u8>>>);

impl Names {
    /// A tile's layers, those of one name as one. `known` is what this thread has already entered.
    pub fn enter(&self, known: &mut FxHashSet<Hash>, tile: &[u8], layers: &[HashedLayer]) -> Vec<HashedLayer> {
        for layer in layers.iter().filter(|layer| known.insert(layer.name_hash)) {
            self.0
                .lock()
                .expect("no holder of the lock panics")
                .insert(layer.name_hash, tile[layer.name.clone()].to_vec());
        }
        let mut layers = layers.to_vec();
        layers.sort_by_key(|layer| layer.name_hash);
        layers.dedup_by(|later, first| {
            let repeated = later.name_hash == first.name_hash;
            if repeated {
                first.hash = first.hash.then(later.hash);
                first.features = first.features + later.features;
                first.vertices = first.vertices + later.vertices;
            }
            repeated
        });
        layers
    }
}

#[derive(Default)]
pub(super) struct LayerTotals(FxHashMap<(u8, Hash), CensusRow>);

impl LayerTotals {
    pub fn add(&mut self, ids: &Ids, layers: &[HashedLayer]) {
        let z = zoom_of(ids.start);
        let tiles = ids.end - ids.start;
        let weight = Hash::weight(ids);
        for layer in layers {
            let row = self.0.entry((z, layer.name_hash)).or_default();
            row.tiles += tiles;
            add(&mut row.features, layer.features, tiles);
            add(&mut row.vertices, layer.vertices, tiles);
            row.fingerprint += layer.hash * weight;
        }
    }

    pub fn finish(self, names: Names) -> Census {
        let names = names.0.into_inner().expect("no holder of the lock panics");
        Census(self.0.into_iter().map(|((z, name), row)| ((z, names[&name].clone()), row)).collect())
    }
}
