//! The geometric tests behind the rules. They know nothing of findings, so `inspect` and `mutate` use them too.
//!
//! - `simple` proves quickly that a ring does not touch itself. Most rings pass, and so can skip the slower tests.
//! - `crossing` finds two edges of a ring that cross, in exact arithmetic.
//! - `polygons` finds holes outside their outer ring's box, and compares a polygon's area with that of its triangles.
//! - `lines` finds lines that return to a vertex.
//! - `distance` tells whether a polygon covers a point, how far a line is from a point, and whether it enters a box.
//!
//! All coordinates are in the units of the feature's layer.

pub(crate) mod crossing;
pub(crate) mod distance;
pub(crate) mod lines;
pub(crate) mod polygons;
pub(super) mod simple;

/// The width of a tile in pixels, when MapLibre draws it at its own zoom. Every rule measures in these pixels.
pub(super) const TILE_PIXELS: f64 = 512.0;
