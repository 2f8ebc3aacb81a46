//! The statistics of the area layers' rings that `--geometry-stats` asks for.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::base::feature::Paths;
use crate::base::feature::rings::{Polygons, fills_tile};
use crate::base::support::stats::{add, percentile};

#[derive(Default)]
pub(super) struct RingCounts {
    features: u64,
    /// How many rings have each number of vertices.
    ring_sizes: BTreeMap<u64, u64>,
    repeated_vertices: u64,
    whole_tile_fills: u64,
}

/// The ring statistics of one zoom.
#[derive(Debug, Serialize)]
pub(crate) struct GeometryStats {
    pub z: u8,
    pub features: u64,
    pub rings: u64,
    pub largest_ring: u64,
    pub p99_ring: u64,
    pub repeated_vertices: u64,
    pub whole_tile_fills: u64,
}

impl RingCounts {
    pub fn add_feature(&mut self, paths: &Paths, polygons: &Polygons, extent: u32) {
        self.features += 1;
        for ring in paths.iter() {
            *self.ring_sizes.entry(ring.len() as u64).or_default() += 1;
            self.repeated_vertices += ring.windows(2).filter(|pair| pair[0] == pair[1]).count() as u64;
        }
        self.whole_tile_fills += polygons.iter().filter(|polygon| fills_tile(polygon, paths, extent)).count() as u64;
    }

    /// Adds `tiles` tiles that each have the counts in `each`.
    pub fn add_tiles(&mut self, each: &Self, tiles: u64) {
        add(&mut self.features, each.features, tiles);
        add(&mut self.repeated_vertices, each.repeated_vertices, tiles);
        add(&mut self.whole_tile_fills, each.whole_tile_fills, tiles);
        for (&size, &rings) in &each.ring_sizes {
            add(self.ring_sizes.entry(size).or_default(), rings, tiles);
        }
    }

    pub fn stats(&self, z: u8) -> GeometryStats {
        GeometryStats {
            z,
            features: self.features,
            rings: self.ring_sizes.values().fold(0, |sum, &rings| sum.saturating_add(rings)),
            largest_ring: percentile(&self.ring_sizes, 100).unwrap_or(0),
            p99_ring: percentile(&self.ring_sizes, 99).unwrap_or(0),
            repeated_vertices: self.repeated_vertices,
            whole_tile_fills: self.whole_tile_fills,
        }
    }
}
