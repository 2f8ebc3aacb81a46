//! The places that a page points at, and their degrees in words.

use crate::base::tile::{Address, MapPoint};
use crate::examine::render::svg::SIDE;

/// Of a point in the units of a tile's picture.
pub(super) fn in_picture(tile: Address, x: f64, y: f64) -> MapPoint {
    let point = tile.point(x / SIDE, y / SIDE);
    // A buffer can reach round the antimeridian.
    if (0.0..=1.0).contains(&point.x) { point } else { MapPoint { x: point.x.rem_euclid(1.0), ..point } }
}

/// `43.7°N 7.4°E`, with the digits that tell apart places which are `step` of the world's width apart.
pub(super) fn degrees(point: MapPoint, step: f64) -> String {
    let (lon, lat) = point.lon_lat();
    let digits = (-(step * 360.0).log10()).ceil().clamp(0.0, 6.0) as usize;
    let north_south = if lat < 0.0 { 'S' } else { 'N' };
    let east_west = if lon < 0.0 { 'W' } else { 'E' };
    format!("{:.digits$}°{north_south} {:.digits$}°{east_west}", lat.abs(), lon.abs())
}
