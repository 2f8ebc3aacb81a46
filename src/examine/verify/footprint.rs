//! Where the polygons of a tile's layers lie, as far as the rules that compare tiles need to know.
//!
//! A footprint comes from fixed sample points, in shares of the tile, so tiles of any extent can be compared.

use smallvec::SmallVec;

use super::crossings::{LineCrossings, crossing};
use super::identity::CutFeature;
use super::layer_table::LayerId;
use super::pyramid::{Quarter, Side};
use crate::base::feature::rings::{Polygon, bounds};
use crate::base::feature::{Paths, Point};

/// The number of samples along each side. Each is one bit of a `u64`.
pub(crate) const SIDE_SAMPLES: u32 = 64;
/// The samples of a side lie this share of a tile inside and outside the edge, which is 4 units of 4,096.
const SIDE_OFFSET: f64 = 1.0 / 1024.0;
/// The number of rows and of columns in the grid of samples over the tile. Each block has 4 by 4 samples.
const GRID_SAMPLES: usize = 32;

/// The samples along one side that polygons cover, with a bit for each, starting from the west or north end.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct SideSamples {
    pub inside: u64,
    pub outside: u64,
}

/// A square cut into 8 by 8 blocks, with a bit for each, row by row from the north-west.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Blocks {
    /// The blocks in which every sample is covered.
    pub full: u64,
    /// The blocks in which at least one sample is covered.
    pub touched: u64,
}

/// Returns the mask of the 4 by 4 blocks that make up one quarter of a square.
pub(super) fn blocks_of(quarter: Quarter) -> u64 {
    0x0f0f_0f0f << first_block(quarter)
}

fn first_block(quarter: Quarter) -> u32 {
    4 * quarter.column() + 32 * quarter.row()
}

/// Packs bits 0, 2, 4 and so on into the lower 16 bits.
fn even_bits(word: u32) -> u32 {
    let word = word & 0x5555_5555;
    let word = (word | word >> 1) & 0x3333_3333;
    let word = (word | word >> 2) & 0x0f0f_0f0f;
    let word = (word | word >> 4) & 0x00ff_00ff;
    (word | word >> 8) & 0xffff
}

/// Packs the blocks of even rows and columns into the north-west quarter.
fn even_blocks(blocks: u64) -> u64 {
    let blocks = blocks & 0x0055_0055_0055_0055;
    let blocks = (blocks | blocks >> 1) & 0x0033_0033_0033_0033;
    let blocks = (blocks | blocks >> 2) & 0x000f_000f_000f_000f;
    let blocks = (blocks | blocks >> 8) & 0x0000_0f0f_0000_0f0f;
    (blocks | blocks >> 16) & 0x0f0f_0f0f
}

impl Blocks {
    /// Shrinks the blocks to half their size, and places them in the given quarter of a square that is twice as wide.
    pub fn as_quarter(self, quarter: Quarter) -> Self {
        let full = self.full & self.full >> 1;
        let touched = self.touched | self.touched >> 1;
        Self {
            full: even_blocks(full & full >> 8) << first_block(quarter),
            touched: even_blocks(touched | touched >> 8) << first_block(quarter),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct LayerFootprint {
    pub layer: LayerId,
    /// The samples along each side, in the order of [`Side::ALL`].
    pub sides: [SideSamples; 4],
    /// The 8 by 8 blocks of each quarter of the tile. A quarter covers the same ground as a child tile.
    pub quarters: [Blocks; 4],
}

impl LayerFootprint {
    /// Returns the 8 by 8 blocks of the whole tile.
    pub fn blocks(&self) -> Blocks {
        let mut blocks = Blocks::default();
        for quarter in Quarter::ALL {
            let part = self.quarters[quarter.index()].as_quarter(quarter);
            blocks.full |= part.full;
            blocks.touched |= part.touched;
        }
        blocks
    }
}

pub(super) type PresentLayers = SmallVec<[LayerId; 4]>;

/// What the rules that compare tiles know about one tile. The default stands for an absent tile, which covers nothing.
#[derive(Debug, Default)]
pub(super) struct Footprint {
    /// Whether some of the tile cannot be decoded. If so, nothing may be concluded from what the tile lacks.
    pub is_unknown: bool,
    /// The layers whose polygons cover any sample, sorted by id.
    pub layers: Vec<LayerFootprint>,
    /// The crossings of each layer that has a line across an edge.
    pub lines: Vec<LineCrossings>,
    /// The features with an id that cross an edge, sorted by [`CutFeature::order`].
    pub cut_features: Vec<CutFeature>,
    /// The layers that have any feature in the tile.
    pub present_layers: PresentLayers,
}

impl Footprint {
    pub fn layer(&self, id: LayerId) -> Option<&LayerFootprint> {
        self.layers.binary_search_by_key(&id, |footprint| footprint.layer).ok().map(|index| &self.layers[index])
    }

    /// Whether no rule can find anything at an edge between two tiles that both have this footprint. That is so if no
    /// line crosses a side, no feature with an id does either, and the polygons cover opposite sides alike.
    pub fn is_seamless(&self) -> bool {
        let covers_opposite_sides_alike = |layer: &LayerFootprint| {
            let [west, east, north, south] = layer.sides;
            west == east && north == south
        };
        self.lines.is_empty() && self.cut_features.is_empty() && self.layers.iter().all(covers_opposite_sides_alike)
    }

    /// Whether polygons cover two samples in a row just inside a side. The samples outside are ignored, because in a
    /// tile with no buffer a polygon ends at the edge even if it continues in the next tile.
    pub fn has_polygon_along(&self, side: Side) -> bool {
        let covered = self.layers.iter().fold(0, |all, layer| all | layer.sides[side as usize].inside);
        covered & covered << 1 != 0
    }
}

/// Evenly spaced samples across a tile. The tile is divided into equal intervals, with a sample in the middle of each.
#[derive(Clone, Copy)]
struct Spacing {
    samples: f64,
    per_unit: f64,
}

impl Spacing {
    fn new(samples: usize, extent: f64) -> Self {
        Self { samples: samples as f64, per_unit: samples as f64 / extent }
    }

    /// Returns the number of samples that lie at or before a coordinate.
    #[inline(always)]
    fn up_to(self, coordinate: f64) -> u32 {
        (coordinate * self.per_unit + 0.5).clamp(0.0, self.samples) as u32
    }

    /// Returns the mask of the samples that lie after a coordinate.
    #[inline(always)]
    fn after(self, coordinate: f64) -> u64 {
        u64::MAX.unbounded_shl(self.up_to(coordinate))
    }

    fn coordinate(self, sample: u32) -> f64 {
        (f64::from(sample) + 0.5) / self.per_unit
    }
}

/// Builds the footprint of one layer, one polygon at a time. It uses the even-odd rule: a sample is inside a ring if an
/// odd number of the ring's edges lie before it on its row.
pub(super) struct Sampler {
    extent: f64,
    grid: Spacing,
    side: Spacing,
    /// The covered samples of the grid, with one word for each row and one bit for each column.
    rows: [u32; GRID_SAMPLES],
    sides: [SideSamples; 4],
}

impl Sampler {
    pub fn new(extent: u32) -> Self {
        let extent = f64::from(extent.max(1));
        let grid = Spacing::new(GRID_SAMPLES, extent);
        let side = Spacing::new(SIDE_SAMPLES as usize, extent);
        Self { extent, grid, side, rows: [0; GRID_SAMPLES], sides: Default::default() }
    }

    /// Marks the samples that a polygon covers. `feature_bounds` is the bounding box of all of `paths`.
    #[inline(always)]
    pub fn add(&mut self, polygon: &Polygon<'_>, paths: &Paths, feature_bounds: [Point; 2]) {
        let outer = paths.get(polygon.rings[0].index);
        let [low, high] = if paths.len() == 1 { feature_bounds } else { bounds(outer) };
        let holes = || polygon.rings[1..].iter().map(|hole| paths.get(hole.index));
        let spans_a_sample = |axis: usize| self.grid.up_to(low[axis] as f64) < self.grid.up_to(high[axis] as f64);
        if spans_a_sample(0) && spans_a_sample(1) {
            self.add_to_grid(outer, holes());
        }
        // A polygon that stays away from the edges covers no sample along a side.
        let offset = SIDE_OFFSET * self.extent;
        if low[0].min(low[1]) as f64 > offset && (high[0].max(high[1]) as f64) < self.extent - offset {
            return;
        }
        for side in Side::ALL {
            let axis = side.axis();
            let covered = |inward: f64| {
                let value = if side.is_far() { self.extent - inward } else { inward };
                if value < low[axis] as f64 || value >= high[axis] as f64 {
                    return 0;
                }
                holes().fold(self.on_line(outer, axis, value), |left, hole| left & !self.on_line(hole, axis, value))
            };
            let inside = covered(offset);
            let outside = covered(-offset);
            self.sides[side as usize].inside |= inside;
            self.sides[side as usize].outside |= outside;
        }
    }

    fn add_to_grid<'p>(&mut self, outer: &[Point], holes: impl Iterator<Item = &'p [Point]>) {
        let mut covered = self.on_grid(outer);
        for hole in holes {
            for (row, in_hole) in covered.iter_mut().zip(self.on_grid(hole)) {
                *row &= !in_hole;
            }
        }
        for (row, covered) in self.rows.iter_mut().zip(covered) {
            *row |= covered;
        }
    }

    /// Returns the grid samples that a ring encloses, with one word for each row.
    fn on_grid(&self, ring: &[Point]) -> [u32; GRID_SAMPLES] {
        let mut rows = [0; GRID_SAMPLES];
        let Some(&(mut from)) = ring.last() else { return rows };
        let mut from_row = self.grid.up_to(from[1] as f64);
        for &to in ring {
            let to_row = self.grid.up_to(to[1] as f64);
            for row in from_row.min(to_row)..from_row.max(to_row) {
                rows[row as usize] ^= self.grid.after(crossing(from, to, 1, self.grid.coordinate(row))) as u32;
            }
            from = to;
            from_row = to_row;
        }
        rows
    }

    /// Returns the side samples that a ring encloses, on the straight line where `axis` has `value`.
    fn on_line(&self, ring: &[Point], axis: usize, value: f64) -> u64 {
        let mut samples = 0;
        let Some(&(mut from)) = ring.last() else { return samples };
        for &to in ring {
            if (from[axis] as f64 > value) != (to[axis] as f64 > value) {
                samples ^= self.side.after(crossing(from, to, axis, value));
            }
            from = to;
        }
        samples
    }

    /// Returns the layer's footprint, or `None` if no sample is covered.
    pub fn finish(&self, layer: LayerId) -> Option<LayerFootprint> {
        let is_on_a_side = self.sides.iter().any(|side| side.inside | side.outside != 0);
        if !is_on_a_side && self.rows == [0; GRID_SAMPLES] {
            return None;
        }
        let mut quarters = [Blocks::default(); 4];
        // Each block of a quarter has 2 by 2 samples, so two rows of samples make one row of blocks.
        for (row, &[upper, lower]) in self.rows.as_chunks().0.iter().enumerate() {
            let full = even_bits(upper & lower & (upper & lower) >> 1);
            let touched = even_bits(upper | lower | (upper | lower) >> 1);
            for column in [0, 1] {
                let blocks = &mut quarters[Quarter::at(column, row as u32 / 8).index()];
                let shifted = |bits: u32| u64::from(bits >> (8 * column) & 0xff) << (row % 8 * 8);
                blocks.full |= shifted(full);
                blocks.touched |= shifted(touched);
            }
        }
        Some(LayerFootprint { layer, sides: self.sides, quarters })
    }
}
