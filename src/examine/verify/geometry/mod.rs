//! The geometric tests behind the rules. They know nothing of findings, so `inspect` and `mutate` use them too.
//!
//! - `simple` proves quickly that a ring does not touch itself. Most rings pass, and so can skip the slower tests.
//! - `crossing` finds two edges of a ring that cross, in exact arithmetic.
//! - `polygons` finds holes outside their outer ring's box, and measures how far earcut's triangles miss a polygon.
//! - `lines` finds lines that return to a vertex.
//! - `distance` tells whether a polygon covers a point, and how a line lies to a point or a box.
//!
//! All coordinates are in the units of the feature's layer.

pub(crate) mod crossing;
pub(crate) mod distance;
pub(crate) mod lines;
pub(crate) mod polygons;
pub(super) mod simple;

/// Pixels are those of a tile this wide, as MapLibre draws it at its own zoom.
pub(super) const TILE_PIXELS: f64 = 512.0;
