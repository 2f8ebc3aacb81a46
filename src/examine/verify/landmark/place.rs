//! Works out how a feature lies to the place of a landmark.

use itertools::Itertools;

use super::{LonLat, Place};
use crate::base::feature::rings::{Polygons, bounds};
use crate::base::feature::{GeometryType, Paths};
use crate::base::tile::{Address, MapPoint};
use crate::examine::verify::geometry::TILE_PIXELS;
use crate::examine::verify::geometry::distance::{covers, distance, enters};

/// How a feature lies to the place, in units of its layer.
pub(super) enum Position {
    There,
    Away(f64),
    /// Another tile has the part that counts.
    InBuffer,
}

/// A tile, and where its north-west corner is. That differs from its address beyond the antimeridian.
#[derive(Clone, Copy)]
pub(super) struct PlacedTile {
    pub tile: Address,
    pub corner: [f64; 2],
}

impl PlacedTile {
    /// Converts a length in shares of the tile.
    pub fn metres(self, tiles: f64) -> f64 {
        let tiles_across = f64::from(self.tile.z).exp2();
        let middle_row = MapPoint { x: 0.0, y: (self.corner[1] + 0.5) / tiles_across };
        middle_row.metres(tiles / tiles_across)
    }
}

pub(super) struct PlaceAtZoom {
    pub place: Place,
    pub z: u8,
}

impl PlaceAtZoom {
    /// In tiles of the zoom, from the north-west of the map.
    fn on_grid(&self, longitude: f64, latitude: f64) -> [f64; 2] {
        MapPoint::at(longitude, latitude).on_grid(self.z)
    }

    pub fn tiles_around(&self, point: LonLat, reach: f64) -> Vec<PlacedTile> {
        let on_grid = self.on_grid(point.longitude, point.latitude);
        let [columns, rows] = on_grid.map(|at| (at - reach).floor() as i64..=(at + reach).floor() as i64);
        let placed = |(column, row): (i64, i64)| {
            let tile = Address::new(self.z.into(), column.rem_euclid(1 << self.z), row).ok()?;
            Some(PlacedTile { tile, corner: [column as f64, row as f64] })
        };
        columns.cartesian_product(rows).filter_map(placed).collect()
    }

    /// The part of a tile that a landmark's box holds, in shares of the tile.
    pub fn box_in(&self, placed: PlacedTile) -> [[f64; 2]; 2] {
        let Place::Box(bounds) = self.place else { return [[0.0; 2], [1.0; 2]] };
        let corners = [self.on_grid(bounds.west, bounds.north), self.on_grid(bounds.east, bounds.south)];
        corners.map(|corner| [0, 1].map(|axis| (corner[axis] - placed.corner[axis]).clamp(0.0, 1.0)))
    }

    pub fn position(&self, placed: PlacedTile, kind: GeometryType, paths: &Paths, extent: f64) -> Position {
        let is_in_tile = |point: [f64; 2]| point.iter().all(|at| (0.0..extent).contains(at));
        let is_covered =
            |point| kind == GeometryType::POLYGON && Polygons::of(paths).iter().any(|it| covers(&it, paths, point));
        let distance_to = |point| paths.iter().map(|path| distance(path, point)).fold(f64::INFINITY, f64::min);
        if let Place::At { point, within } = self.place {
            let [low, high] = bounds(&paths.points);
            if high[0].min(high[1]) < 0 || low[0].max(low[1]) as f64 >= extent {
                return Position::InBuffer;
            }
            let on_grid = self.on_grid(point.longitude, point.latitude);
            let point = [0, 1].map(|axis| (on_grid[axis] - placed.corner[axis]) * extent);
            let away = distance_to(point);
            return match is_covered(point) {
                true if is_in_tile(point) => Position::There,
                true => Position::InBuffer,
                false if kind != GeometryType::POLYGON && away <= within / TILE_PIXELS * extent => Position::There,
                false => Position::Away(away),
            };
        }
        let [low, high] = self.box_in(placed).map(|corner| corner.map(|share| share * extent));
        let middle = [0, 1].map(|axis| low[axis].midpoint(high[axis]));
        if paths.iter().any(|path| enters(path, low, high)) || is_covered(middle) {
            return Position::There;
        }
        let nearest_in_box = |point: [f64; 2]| [0, 1].map(|axis| point[axis].clamp(low[axis], high[axis]));
        let vertices = paths.points.iter().map(|point| point.map(|at| at as f64)).filter(|point| is_in_tile(*point));
        let gaps =
            vertices.map(|point| (point[0] - nearest_in_box(point)[0]).hypot(point[1] - nearest_in_box(point)[1]));
        gaps.min_by(f64::total_cmp).map_or(Position::InBuffer, Position::Away)
    }
}
