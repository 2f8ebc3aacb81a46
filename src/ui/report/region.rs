//! A region of the census in degrees.

use crate::base::tile::{Bounds, Cell};

/// A region's box in degrees. `inset` is the share of its side to leave off at each edge.
pub(crate) fn region_bounds(region: Cell, inset: f64) -> Bounds {
    let tile = region.ancestor();
    let side = f64::from(tile.z).exp2();
    let corner = |offset: f64| tile.point(offset, offset).lon_lat();
    let precision = 10_f64.powf((side * 4.0).log10().ceil().max(2.0));
    let rounded = |degrees: f64| (degrees * precision).round() / precision;
    let (west, north) = corner(inset);
    let (east, south) = corner(1.0 - inset);
    Bounds { west: rounded(west), south: rounded(south), east: rounded(east), north: rounded(north) }
}

/// The west, south, east and north edges of a whole region.
pub(crate) fn region_edges(region: Cell) -> [f64; 4] {
    region_bounds(region, 0.0).edges()
}
