//! `z/x/y` addresses, their Hilbert ids, and their places on the map.

use std::str::FromStr;

use itertools::Itertools;
use pmtiles::{TileCoord, TileId};
use serde::Serialize;

use super::{Ids, MapPoint};

/// The highest zoom that PMTiles ids can express.
pub(crate) const MAX_ZOOM: u8 = 31;
/// One past the last id of the highest zoom.
pub(crate) const END_ID: u64 = first_id(MAX_ZOOM + 1);

/// Returns the first id of a zoom. This is the number of tiles at all lower zooms: 1 + 4 + 16 + ..., which in binary
/// is `0101...01`.
pub(crate) const fn first_id(z: u8) -> u64 {
    if z == 0 { 0 } else { 0x5555_5555_5555_5555 >> (64 - 2 * z as u32) }
}

/// Returns the run of all the tiles of a zoom.
pub(crate) fn zoom_ids(z: u8) -> Ids {
    first_id(z)..first_id(z + 1)
}

/// Returns the zoom of an id, which must be below [`END_ID`]. Zoom `z` starts at id `(4^z - 1) / 3`, and this
/// solves that formula for `z`.
pub(crate) fn zoom_of(id: u64) -> u8 {
    ((3 * id + 1).ilog2() / 2) as u8
}

/// A tile's address, with rows counted from the north. The column and the row are always valid for the zoom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, derive_more::Display)]
#[display("{z}/{x}/{y}")]
#[non_exhaustive]
pub(crate) struct Address {
    pub z: u8,
    pub x: u32,
    pub y: u32,
}

impl Address {
    /// Makes an address. An error says which of the numbers is out of range.
    pub fn new(z: i64, x: i64, y: i64) -> Result<Self, String> {
        if !(0..=i64::from(MAX_ZOOM)).contains(&z) {
            return Err(format!("zoom {z} is outside the limit of 0 to {MAX_ZOOM}"));
        }
        let last: i64 = (1 << z) - 1;
        if !(0..=last).contains(&x) || !(0..=last).contains(&y) {
            return Err(format!("tile {z}/{x}/{y} is outside zoom {z}, where x and y run from 0 to {last}"));
        }
        Ok(Self { z: z as u8, x: x as u32, y: y as u32 })
    }

    /// Whether the zoom is valid, but the column or the row lies beyond the edge of the map.
    pub fn is_off_the_map(z: i64, x: i64, y: i64) -> bool {
        Self::new(z, 0, 0).is_ok() && Self::new(z, x, y).is_err()
    }

    /// Returns the address that has this id. It panics unless the id is below [`END_ID`].
    pub fn from_id(id: u64) -> Self {
        let coord = TileCoord::from(TileId::new(id).expect("ids are checked where they are read"));
        Self { z: coord.z(), x: coord.x(), y: coord.y() }
    }

    pub fn id(self) -> u64 {
        TileId::from(TileCoord::new(self.z, self.x, self.y).expect("an address is inside its zoom")).value()
    }

    /// Returns the run that has only this tile.
    pub fn ids(self) -> Ids {
        let id = self.id();
        id..id + 1
    }

    /// The row as MBTiles and TMS count it.
    pub fn row_from_south(self) -> u32 {
        (1 << self.z) - 1 - self.y
    }

    /// Returns the tile that contains a point. For a point beyond the edge of the map, it returns the nearest tile.
    pub fn at(lon: f64, lat: f64, z: u8) -> Self {
        let last = f64::from(z).exp2() - 1.0;
        let [x, y] = MapPoint::at(lon, lat).on_grid(z).map(|index| index.min(last) as u32);
        Self { z, x, y }
    }

    /// Returns a point in the tile. `x` and `y` are fractions of the tile's side, measured from its top left corner.
    pub fn point(self, x: f64, y: f64) -> MapPoint {
        let tiles_across = f64::from(self.z).exp2();
        MapPoint { x: (f64::from(self.x) + x) / tiles_across, y: (f64::from(self.y) + y) / tiles_across }
    }

    /// Returns the address in a form for file names, such as `z7-x68-y39`.
    pub fn stem(self) -> String {
        format!("z{}-x{}-y{}", self.z, self.x, self.y)
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split('/').map(str::parse::<i64>).collect_tuple() {
            Some((Ok(z), Ok(x), Ok(y))) => Self::new(z, x, y),
            _ => Err(format!("{text:?} is not a tile address such as 7/68/39")),
        }
    }
}
