//! Works out whether a feature is at the place of a landmark, or how far away it is.

use itertools::Itertools;

use super::{LonLat, Place};
use crate::base::feature::rings::{Polygons, bounds};
use crate::base::feature::{GeometryType, Paths};
use crate::base::tile::{Address, MapPoint};
use crate::examine::verify::geometry::TILE_PIXELS;
use crate::examine::verify::geometry::distance::{covers, distance, enters};

/// Where a feature is in relation to the landmark's place.
pub(super) enum RelationToPlace {
    There,
    /// The feature is this far from the place, in the units of its layer.
    Away(f64),
    /// The part of the feature that matters is in the buffer, so another tile decides.
    InBuffer,
}

/// A tile, and the position of its north-west corner on the grid. Beyond the antimeridian, the address wraps around
/// but the position does not.
#[derive(Clone, Copy)]
pub(super) struct PlacedTile {
    pub tile: Address,
    pub corner: [f64; 2],
}

impl PlacedTile {
    /// Converts a length from tile widths to metres, at the latitude of the tile's middle.
    pub fn metres(self, tiles: f64) -> f64 {
        let tiles_across = f64::from(self.tile.z).exp2();
        let middle_row = MapPoint { x: 0.0, y: (self.corner[1] + 0.5) / tiles_across };
        middle_row.metres(tiles / tiles_across)
    }
}

/// The place of a landmark, on the grid of tiles of one zoom.
pub(super) struct PlaceAtZoom {
    pub place: Place,
    pub z: u8,
}

impl PlaceAtZoom {
    /// Converts degrees to a position in tiles of the zoom, from the north-west corner of the map.
    fn on_grid(&self, longitude: f64, latitude: f64) -> [f64; 2] {
        MapPoint::at(longitude, latitude).on_grid(self.z)
    }

    /// Returns the tiles that are within `reach` of a point on both axes. `reach` is in tile widths.
    pub fn tiles_around(&self, point: LonLat, reach: f64) -> Vec<PlacedTile> {
        let on_grid = self.on_grid(point.longitude, point.latitude);
        let [columns, rows] = on_grid.map(|at| (at - reach).floor() as i64..=(at + reach).floor() as i64);
        let mut tiles = Vec::new();
        for (column, row) in columns.cartesian_product(rows) {
            // A column wraps around at the antimeridian, but a row beyond a pole has no tile.
            if let Ok(tile) = Address::new(self.z.into(), column.rem_euclid(1 << self.z), row) {
                tiles.push(PlacedTile { tile, corner: [column as f64, row as f64] });
            }
        }
        tiles
    }

    /// Returns the part of a tile that is inside the landmark's box, in shares of the tile. That is the whole tile if
    /// the landmark has no box.
    pub fn box_in(&self, placed: PlacedTile) -> [[f64; 2]; 2] {
        let Place::Box(bounds) = self.place else { return [[0.0; 2], [1.0; 2]] };
        let corners = [self.on_grid(bounds.west, bounds.north), self.on_grid(bounds.east, bounds.south)];
        corners.map(|corner| [0, 1].map(|axis| (corner[axis] - placed.corner[axis]).clamp(0.0, 1.0)))
    }

    /// Returns where a feature of the tile `placed` is in relation to the place. `extent` is that of its layer.
    pub fn position(&self, placed: PlacedTile, kind: GeometryType, paths: &Paths, extent: f64) -> RelationToPlace {
        let shape = Shape { kind, paths, extent };
        match self.place {
            Place::At { point, within } => {
                let on_grid = self.on_grid(point.longitude, point.latitude);
                let point = [0, 1].map(|axis| (on_grid[axis] - placed.corner[axis]) * extent);
                shape.position_to_point(point, within)
            }
            Place::Box(_) | Place::Anywhere => {
                let [low, high] = self.box_in(placed).map(|corner| corner.map(|share| share * extent));
                shape.position_to_box(low, high)
            }
        }
    }
}

/// The geometry of a feature. Its methods take coordinates in the units of the feature's layer.
struct Shape<'a> {
    kind: GeometryType,
    paths: &'a Paths,
    extent: f64,
}

impl Shape<'_> {
    fn is_in_tile(&self, point: [f64; 2]) -> bool {
        point.iter().all(|at| (0.0..self.extent).contains(at))
    }

    fn covers(&self, point: [f64; 2]) -> bool {
        self.kind == GeometryType::POLYGON
            && Polygons::of(self.paths).iter().any(|polygon| covers(&polygon, self.paths, point))
    }

    /// A polygon is at the point if it covers the point. Any other feature may be up to `within` pixels away.
    fn position_to_point(&self, point: [f64; 2], within: f64) -> RelationToPlace {
        let [low, high] = bounds(&self.paths.points);
        if high[0].min(high[1]) < 0 || low[0].max(low[1]) as f64 >= self.extent {
            return RelationToPlace::InBuffer;
        }
        if self.covers(point) {
            return if self.is_in_tile(point) { RelationToPlace::There } else { RelationToPlace::InBuffer };
        }
        let away = self.paths.iter().map(|path| distance(path, point)).fold(f64::INFINITY, f64::min);
        if self.kind != GeometryType::POLYGON && away <= within / TILE_PIXELS * self.extent {
            RelationToPlace::There
        } else {
            RelationToPlace::Away(away)
        }
    }

    /// For a feature outside the box, the distance is that of its nearest vertex inside the tile.
    fn position_to_box(&self, low: [f64; 2], high: [f64; 2]) -> RelationToPlace {
        let middle = [0, 1].map(|axis| low[axis].midpoint(high[axis]));
        if self.paths.iter().any(|path| enters(path, low, high)) || self.covers(middle) {
            return RelationToPlace::There;
        }
        let vertices = self.paths.points.iter().map(|point| point.map(|at| at as f64));
        let in_tile = vertices.filter(|point| self.is_in_tile(*point));
        let gaps = in_tile.map(|[x, y]| (x - x.clamp(low[0], high[0])).hypot(y - y.clamp(low[1], high[1])));
        gaps.min_by(f64::total_cmp).map_or(RelationToPlace::InBuffer, RelationToPlace::Away)
    }
}
