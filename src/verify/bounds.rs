//! The tiles that belong to an archive by its declared bounds.

use std::f64::consts::PI;

use crate::archive::DeclaredBounds;
use crate::tile::{Address, Bounds, TileFilter};

/// Clients clamp bounds to the globe, and producers round them.
const SLACK_DEGREES: f64 = 0.01;
/// A tile this close to the data, in tiles, may be there only for what its buffer holds.
const BUFFER: f64 = 1.0 / 16.0;

/// A point as shares of the map's width and height, from the north-west.
pub(super) fn world_position(longitude: f64, latitude: f64) -> [f64; 2] {
    [longitude / 360.0 + 0.5, 0.5 - latitude.clamp(-90.0, 90.0).to_radians().tan().asinh() / (2.0 * PI)]
}

pub(super) fn is_possible(bounds: &DeclaredBounds) -> bool {
    let is_span = |low: f64, high: f64, limit: f64| -limit <= low && low <= high && high <= limit;
    is_span(bounds.west, bounds.east, 180.0 + SLACK_DEGREES)
        && is_span(bounds.south, bounds.north, 90.0 + SLACK_DEGREES)
}

/// Takes the tiles of zoom `z` that possible bounds touch, or whose buffer they do.
pub(super) fn tiles_near(bounds: &DeclaredBounds, z: u8) -> TileFilter {
    let margin = BUFFER / f64::from(z).exp2();
    let [left, top] = world_position(bounds.west, bounds.north);
    let [right, bottom] = world_position(bounds.east, bounds.south);
    let (west, north) = Address::lon_lat(left - margin, top - margin);
    let (east, south) = Address::lon_lat(right + margin, bottom + margin);
    TileFilter { bounds: Some(Bounds { west, south, east, north }), ..TileFilter::default() }
}
