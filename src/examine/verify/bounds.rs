//! The tiles that belong to an archive by its declared bounds.

use crate::base::tile::{Bounds, MapPoint, TileFilter};

/// Clients clamp bounds to the globe, and producers round them.
const SLACK_DEGREES: f64 = 0.01;
/// A tile this close to the data, in tiles, may be there only for what its buffer holds.
const BUFFER: f64 = 1.0 / 16.0;

pub(super) fn is_possible(bounds: &Bounds) -> bool {
    let is_span = |low: f64, high: f64, limit: f64| -limit <= low && low <= high && high <= limit;
    is_span(bounds.west, bounds.east, 180.0 + SLACK_DEGREES)
        && is_span(bounds.south, bounds.north, 90.0 + SLACK_DEGREES)
}

/// Takes the tiles of zoom `z` that possible bounds touch, or whose buffer they do.
pub(super) fn tiles_near(bounds: &Bounds, z: u8) -> TileFilter {
    let margin = BUFFER / f64::from(z).exp2();
    let top_left = MapPoint::at(bounds.west, bounds.north);
    let bottom_right = MapPoint::at(bounds.east, bounds.south);
    let (west, north) = MapPoint { x: top_left.x - margin, y: top_left.y - margin }.lon_lat();
    let (east, south) = MapPoint { x: bottom_right.x + margin, y: bottom_right.y + margin }.lon_lat();
    TileFilter { bounds: Some(Bounds { west, south, east, north }), ..TileFilter::default() }
}
