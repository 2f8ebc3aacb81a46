//! The geometric tests behind the rules, which `inspect` shows too.

pub(crate) mod crossing;
pub(crate) mod distance;
pub(crate) mod lines;
pub(crate) mod polygons;
pub(super) mod simple;

/// Pixels are those of a tile this wide, as MapLibre draws it at its own zoom.
pub(super) const TILE_PIXELS: f64 = 512.0;
