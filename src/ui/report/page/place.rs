//! The places that a page points at, and their degrees in words.

use crate::base::tile::{Address, MapPoint};
use crate::examine::render::svg::SIDE;

/// Of a point in the units of a tile's picture.
pub(super) fn in_picture(tile: Address, x: f64, y: f64) -> MapPoint {
    let point = tile.point(x / SIDE, y / SIDE);
    // A buffer can reach round the antimeridian.
    if (0.0..=1.0).contains(&point.x) { point } else { MapPoint { x: point.x.rem_euclid(1.0), ..point } }
}

/// The longitude and then the latitude, as the command line takes them: `7.4,43.7`. There are enough digits to tell
/// apart places which are `step` of the world's width apart.
pub(super) fn degrees(point: MapPoint, step: f64) -> String {
    let (lon, lat) = point.lon_lat();
    let digits = (-(step * 360.0).log10()).ceil().clamp(0.0, 6.0) as usize;
    format!("{lon:.digits$},{lat:.digits$}")
}
