//! The geometric tests behind the rules. They know nothing of findings, so `inspect` and `mutate` use them too.
//!
//! - `simple` proves quickly that a ring does not touch itself. Most rings pass, and so can skip the slower tests.
//! - `crossing` finds two edges of a ring that cross, in exact arithmetic.
//! - `polygons` finds holes outside their outer ring's box, and compares a polygon's area with that of its triangles.
//! - [`spur`] finds lines that return to a vertex.
//! - `distance` tells whether a polygon covers a point, how far a line is from a point, and whether it enters a box.
//!
//! All coordinates are in the units of the feature's layer.

pub(crate) mod crossing;
pub(crate) mod distance;
pub(crate) mod polygons;
pub(super) mod simple;

use itertools::Itertools;

use crate::base::feature::Point;

/// The width of a tile in pixels, when MapLibre draws it at its own zoom. Every rule measures in these pixels.
pub(super) const TILE_PIXELS: f64 = 512.0;

/// Returns a vertex that the line comes back to after leaving it. The last vertex of a closed loop does not count.
pub(crate) fn spur(line: &[Point]) -> Option<Point> {
    let mut visited: Vec<Point> = line.iter().copied().dedup().collect();
    if visited.len() > 3 && visited.first() == visited.last() {
        visited.pop();
    }
    visited.sort_unstable();
    visited.windows(2).find(|pair| pair[0] == pair[1]).map(|pair| pair[0])
}
