//! How much a layer holds, in integers that are equal on every platform.

use crate::base::support::stats::add;

/// A tile's width in the census's unit of length, whatever the layer's extent.
pub(crate) const TILE_WIDTH: u64 = 4096;
pub(crate) const TILE_AREA: u64 = TILE_WIDTH * TILE_WIDTH;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amounts {
    pub features: u64,
    /// Of lines.
    pub length: u64,
    /// Of polygons, less their holes.
    pub area: u64,
    /// The segments of lines that are at least three quarters of a tile long.
    pub long_segments: u64,
}

impl Amounts {
    #[inline]
    pub fn add(&mut self, each: Self, tiles: u64) {
        add(&mut self.features, each.features, tiles);
        add(&mut self.length, each.length, tiles);
        add(&mut self.area, each.area, tiles);
        add(&mut self.long_segments, each.long_segments, tiles);
    }
}
