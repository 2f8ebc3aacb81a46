//! Validates an archive's declared bounds, and finds the tiles that they cover.

use crate::base::tile::{Bounds, MapPoint, TileFilter};

/// Bounds may be this far outside the globe, because producers round them and clients clamp them.
const SLACK_DEGREES: f64 = 0.01;
/// A tile that is this close to the bounds, in tile widths, may exist only for the data in its buffer.
const BUFFER: f64 = 1.0 / 16.0;

/// Whether the bounds lie on the globe, with west before east and south before north.
pub(super) fn is_possible(bounds: &Bounds) -> bool {
    let is_span = |low: f64, high: f64, limit: f64| -limit <= low && low <= high && high <= limit;
    is_span(bounds.west, bounds.east, 180.0 + SLACK_DEGREES)
        && is_span(bounds.south, bounds.north, 90.0 + SLACK_DEGREES)
}

/// Returns a filter for the tiles of zoom `z` that touch the bounds, or whose buffer does. The bounds must pass
/// [`is_possible`].
pub(super) fn tiles_near(bounds: &Bounds, z: u8) -> TileFilter {
    let margin = BUFFER / f64::from(z).exp2();
    let top_left = MapPoint::at(bounds.west, bounds.north);
    let bottom_right = MapPoint::at(bounds.east, bounds.south);
    let (west, north) = MapPoint { x: top_left.x - margin, y: top_left.y - margin }.lon_lat();
    let (east, south) = MapPoint { x: bottom_right.x + margin, y: bottom_right.y + margin }.lon_lat();
    TileFilter { bounds: Some(Bounds { west, south, east, north }), ..TileFilter::default() }
}
