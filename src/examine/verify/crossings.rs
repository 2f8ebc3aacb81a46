//! Finds where lines and rings cross the edges of their tile, and keeps those places for the lines of each layer.

use super::layer_table::LayerId;
use super::pyramid::Side;
use crate::base::feature::{Paths, Point};

/// A position along a side is measured in this many steps, from the west or north end of the side.
pub(super) const STEPS: u16 = 4096;

/// The positions at which the lines of one layer cross the sides of their tile.
#[derive(Clone, Debug)]
pub(super) struct LineCrossings {
    pub layer: LayerId,
    /// The positions in [`STEPS`]. They are grouped by side in the order of [`Side::ALL`], and sorted within a side.
    offsets: Box<[u16]>,
    /// The index in `offsets` at which each side starts, followed by the total length.
    starts: [usize; 5],
}

impl LineCrossings {
    pub fn on(&self, side: Side) -> &[u16] {
        &self.offsets[self.starts[side as usize]..self.starts[side as usize + 1]]
    }
}

/// Returns the other coordinate of the point at which the edge from `a` to `b` has `value` on `axis`.
#[inline(always)]
pub(super) fn crossing(a: Point, b: Point, axis: usize, value: f64) -> f64 {
    let along = 1 - axis;
    a[along] as f64 + (value - a[axis] as f64) * (b[along] - a[along]) as f64 / (b[axis] - a[axis]) as f64
}

/// Calls `visit` for each place where a line or ring crosses the straight line along a side of its tile. The position
/// is a share of the side's length, so it is below 0 or above 1 in a corner of the buffer.
///
/// A path that ends on an edge counts as crossing it, because every line ends there in a tile with no buffer.
#[inline(always)]
pub(super) fn each_crossing(paths: &Paths, [low, high]: [Point; 2], extent: u32, mut visit: impl FnMut(Side, f64)) {
    let extent = i64::from(extent);
    if low[0].min(low[1]) > 0 && high[0].max(high[1]) < extent {
        return;
    }
    for side in Side::ALL {
        let axis = side.axis();
        let edge = if side.is_far() { extent } else { 0 };
        let is_out = |point: Point| if side.is_far() { point[axis] >= edge } else { point[axis] <= edge };
        if is_out(low) == is_out(high) {
            continue;
        }
        for &[from, to] in paths.iter().flat_map(<[Point]>::array_windows) {
            if is_out(from) != is_out(to) {
                visit(side, crossing(from, to, axis, edge as f64) / extent as f64);
            }
        }
    }
}

/// Gathers the places where the lines of one layer cross each side.
#[derive(Default)]
pub(super) struct CrossingFinder {
    sides: [Vec<u16>; 4],
}

impl CrossingFinder {
    #[inline(always)]
    pub fn add(&mut self, side: Side, share: f64) {
        if (0.0..1.0).contains(&share) {
            self.sides[side as usize].push((share * f64::from(STEPS)) as u16);
        }
    }

    /// Returns the crossings, or `None` if no line crosses an edge. The finder is then ready for another layer.
    pub fn finish(&mut self, layer: LayerId) -> Option<LineCrossings> {
        let mut starts = [0; 5];
        for (index, side) in self.sides.iter_mut().enumerate() {
            side.sort_unstable();
            side.dedup();
            starts[index + 1] = starts[index] + side.len();
        }
        let crossings = (starts[4] > 0).then(|| LineCrossings { layer, offsets: self.sides.concat().into(), starts });
        self.sides.iter_mut().for_each(Vec::clear);
        crossings
    }
}
