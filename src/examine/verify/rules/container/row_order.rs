//! Detects rows that count from the wrong pole, from the shores that run from one tile into the next. A *shore* is a
//! side of a tile that polygons cover only in part.
//!
//! Flipping the rows swaps a tile's north and south neighbours. So each pair of tiles is tried in both orders. Only a
//! shore that continues is evidence: a tile that lacks its polygons supports neither order.

use std::sync::Arc;

use crate::examine::verify::rules::prelude::*;

/// Only the first tiles with a shore are kept. They are enough evidence, and this limits the memory use.
const MAX_TILES: usize = 1024;
/// Fewer pairs may fit by chance.
const MIN_FLIPPED_PAIRS: u32 = 3;
/// The pairs that fit only when flipped must be this many times as many as those that fit only as they are.
const MIN_MAJORITY: u32 = 4;

#[derive(Default)]
pub(super) struct RowOrder {
    tiles: BTreeMap<Address, Arc<Footprint>>,
}

/// Returns the covered samples of a side, if it has uncovered ones too.
fn shore(layer: &LayerFootprint, side: Side) -> Option<u64> {
    Some(layer.sides[side as usize].inside).filter(|&samples| samples != 0 && samples != u64::MAX)
}

/// Whether some layer has nearly the same shore on the south side of one tile as on the north side of the other.
fn shore_continues(north: &Footprint, south: &Footprint) -> bool {
    for layer in &north.layers {
        let Some(above) = shore(layer, Side::South) else { continue };
        let Some(below) = south.layer(layer.layer).and_then(|layer| shore(layer, Side::North)) else { continue };
        // A slanting shore moves a little between the two rows of samples.
        let slack = above.count_ones().min(above.count_zeros()) / 8;
        if (above ^ below).count_ones() <= slack {
            return true;
        }
    }
    false
}

impl RowOrder {
    #[inline]
    pub fn add(&mut self, run: &RunView<'_>) {
        let footprint = &run.blob.footprint;
        let has_shore = |layer| shore(layer, Side::North).or(shore(layer, Side::South)).is_some();
        if self.tiles.len() < MAX_TILES && footprint.layers.iter().any(has_shore) {
            self.tiles.insert(run.entry.address(), footprint.clone());
        }
    }

    /// Returns a note that explains the cause, if the rows seem to be flipped.
    pub fn hint(&self, archive: &Archive) -> Option<String> {
        let mut as_stored = 0;
        let mut flipped = 0;
        for (&tile, upper) in &self.tiles {
            if let Some(lower) = neighbour(tile, Side::South).and_then(|below| self.tiles.get(&below)) {
                let fits = shore_continues(upper, lower);
                let fits_flipped = shore_continues(lower, upper);
                as_stored += u32::from(fits && !fits_flipped);
                flipped += u32::from(fits_flipped && !fits);
            }
        }
        let cause = match archive.container_name() {
            "mbtiles" => "the rows seem to count from the north, but MBTiles counts them from the south",
            _ => "the rows seem to count from the south, as in TMS, but are read from the north",
        };
        let evidence = format!("{flipped} pairs of tiles fit only if flipped, and {as_stored} only as they are");
        let is_flipped = flipped >= MIN_FLIPPED_PAIRS.max(MIN_MAJORITY * as_stored);
        is_flipped.then(|| format!("{cause}: {evidence}. That makes seams and zoom gaps; row y belongs at 2^z - 1 - y"))
    }
}
