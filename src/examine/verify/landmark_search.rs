//! Looks for the features of a landmark at one zoom, and for the one that comes nearest to it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::geometry::TILE_PIXELS;
use super::geometry::distance::{covers, distance, enters};
use super::landmark::{Landmark, LonLat, Place};
use crate::base::feature::rings::{Polygons, bounds};
use crate::base::feature::{Geometry, GeometryType, Paths, Value};
use crate::base::support::error::Result;
use crate::base::tile::{Address, MapPoint, TileFilter, zoom_ids};
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt::{Fault, Feature, Layer};
use crate::snapshot::canon::Hash;
use crate::snapshot::census::is_name_key;

/// A feature of another name is another thing, which says less than one that has moved or changed its class.
const FAULTS_OF_A_NAME: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub tile: Address,
    pub feature: usize,
}

/// A feature that is not at the landmark's place, or has other attributes.
pub(super) struct Miss {
    pub hit: Hit,
    /// `None` if it is at the place.
    pub metres: Option<f64>,
    /// Such as `class = "park"`, or `no name`.
    pub differences: Vec<String>,
    faults: usize,
}

pub(super) struct Search<'a> {
    landmark: &'a Landmark,
    z: u8,
    archive: &'a Archive,
    found: u64,
    /// The ids and attributes of those that reach an edge, since the next tile has them too.
    cut_features: BTreeSet<Hash>,
    pub first_hit: Option<Hit>,
    miss: Option<Miss>,
}

/// How a feature lies to the place, in units of its layer.
enum Position {
    There,
    Away(f64),
    /// Another tile has the part that counts.
    InBuffer,
}

/// A tile, and where its north-west corner is. That differs from its address beyond the antimeridian.
#[derive(Clone, Copy)]
struct PlacedTile {
    tile: Address,
    corner: [f64; 2],
}

impl<'a> Search<'a> {
    pub fn new(landmark: &'a Landmark, z: u8, archive: &'a Archive) -> Self {
        Self { landmark, z, archive, found: 0, cut_features: BTreeSet::new(), first_hit: None, miss: None }
    }

    /// Counts features until there are enough.
    pub fn run(&mut self) -> Result<u64> {
        match self.landmark.place {
            Place::At { point, within } => {
                let tiles = self.tiles_around(point, within / TILE_PIXELS);
                tiles.into_iter().try_for_each(|placed| self.read(placed))?;
            }
            Place::Box(bounds) => self.scan(&TileFilter { bounds: Some(bounds), ..TileFilter::default() })?,
            Place::Anywhere => self.scan(TileFilter::NONE)?,
        }
        Ok(self.found)
    }

    /// For a point it looks a tile further on each side, where a damaged tile is no fault of the landmark.
    pub fn nearest_miss(mut self) -> Option<Miss> {
        if let Place::At { point, .. } = self.landmark.place {
            self.found = 0;
            for placed in self.tiles_around(point, 1.0) {
                self.read(placed).ok();
            }
        }
        self.miss
    }

    /// In tiles of the zoom, from the north-west of the map.
    fn on_grid(&self, longitude: f64, latitude: f64) -> [f64; 2] {
        MapPoint::at(longitude, latitude).on_grid(self.z)
    }

    fn tiles_around(&self, point: LonLat, reach: f64) -> Vec<PlacedTile> {
        let on_grid = self.on_grid(point.longitude, point.latitude);
        let [columns, rows] = on_grid.map(|at| (at - reach).floor() as i64..=(at + reach).floor() as i64);
        let placed = |(column, row): (i64, i64)| {
            let tile = Address::new(self.z.into(), column.rem_euclid(1 << self.z), row).ok()?;
            Some(PlacedTile { tile, corner: [column as f64, row as f64] })
        };
        columns.cartesian_product(rows).filter_map(placed).collect()
    }

    fn read(&mut self, placed: PlacedTile) -> Result<()> {
        let archive = self.archive;
        let Some(entry) = archive.entries_with_faults(&[placed.tile.ids()])?.next().transpose()? else { return Ok(()) };
        self.visit(placed, Reader::new(archive).tile(&entry)?, &entry)
    }

    fn scan(&mut self, filter: &TileFilter) -> Result<()> {
        let archive = self.archive;
        let zoom = [zoom_ids(self.z)];
        let mut reader = Reader::new(archive);
        for entry in archive.entries_with_faults(&zoom)? {
            let entry = entry?;
            for tile in filter.within_bounds(entry.ids()).flatten().map(Address::from_id) {
                let placed = PlacedTile { tile, corner: [tile.x, tile.y].map(f64::from) };
                let found_before = self.found;
                self.visit(placed, reader.tile(&entry)?, &entry)?;
                if self.found >= self.landmark.at_least {
                    return Ok(());
                }
                // If a whole tile adds nothing, neither do the others of its run.
                if self.found == found_before && self.box_in(placed) == [[0.0; 2], [1.0; 2]] {
                    break;
                }
            }
        }
        Ok(())
    }

    /// The part of a tile that a landmark's box holds, in shares of the tile.
    fn box_in(&self, placed: PlacedTile) -> [[f64; 2]; 2] {
        let Place::Box(bounds) = self.landmark.place else { return [[0.0; 2], [1.0; 2]] };
        let corners = [self.on_grid(bounds.west, bounds.north), self.on_grid(bounds.east, bounds.south)];
        corners.map(|corner| [0, 1].map(|axis| (corner[axis] - placed.corner[axis]).clamp(0.0, 1.0)))
    }

    fn position(&self, placed: PlacedTile, kind: GeometryType, paths: &Paths, extent: f64) -> Position {
        let is_in_tile = |point: [f64; 2]| point.iter().all(|at| (0.0..extent).contains(at));
        let is_covered =
            |point| kind == GeometryType::POLYGON && Polygons::of(paths).iter().any(|it| covers(&it, paths, point));
        let distance_to = |point| paths.iter().map(|path| distance(path, point)).fold(f64::INFINITY, f64::min);
        if let Place::At { point, within } = self.landmark.place {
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

    fn visit(&mut self, placed: PlacedTile, tile: &[u8], entry: &Entry) -> Result<()> {
        let archive = self.archive;
        let refusal = |fault: Fault| archive.tile_refusal(entry, fault);
        let layers = Layer::all(tile).map_err(refusal)?;
        let mut geometry = Geometry::default();
        for layer in layers.iter().filter(|layer| layer.name() == self.landmark.layer.as_bytes()) {
            for index in 0..layer.features.len() {
                let feature = layer.feature(index, &mut geometry).map_err(refusal)?;
                let has_known_type = (GeometryType::POINT..=GeometryType::POLYGON).contains(&feature.kind());
                if has_known_type && !geometry.points.is_empty() {
                    self.weigh(placed, layer, index, &feature, &geometry);
                }
            }
        }
        Ok(())
    }

    fn weigh(
        &mut self,
        placed: PlacedTile,
        layer: &Layer<'_>,
        index: usize,
        feature: &Feature<'_>,
        geometry: &Geometry,
    ) {
        let value_of = |key: &str| {
            layer.attributes(feature).flatten().find(|(it, _)| *it == key.as_bytes()).map(|(_, value)| value)
        };
        let wanted = self.landmark.attributes.iter();
        let differing = wanted.filter(|(key, literal)| !value_of(key).is_some_and(|value| literal.matches(value)));
        let differing = differing.map(|(key, _)| key).collect_vec();
        let faults = differing.iter().map(|key| if is_name_key(key.as_bytes()) { FAULTS_OF_A_NAME } else { 1 }).sum();
        if self.miss.as_ref().is_some_and(|miss| miss.faults < faults) {
            return;
        }
        let extent = f64::from(layer.extent());
        let hit = Hit { tile: placed.tile, feature: index };
        let metres = match self.position(placed, feature.kind(), &geometry.paths(), extent) {
            Position::InBuffer => return,
            Position::There if differing.is_empty() => return self.count(hit, layer, feature, geometry),
            Position::There => None,
            Position::Away(units) => {
                let tiles_across = f64::from(self.z).exp2();
                let middle_row = MapPoint { x: 0.0, y: (placed.corner[1] + 0.5) / tiles_across };
                Some(middle_row.metres(units / extent / tiles_across))
            }
        };
        let faults = faults + usize::from(metres.is_some());
        if self.miss.as_ref().is_none_or(|miss| (faults, metres) < (miss.faults, miss.metres)) {
            let difference = |key: &String| match value_of(key) {
                Some(text @ Value::String(_)) => format!("{key} = {:?}", text.to_string()),
                Some(value) => format!("{key} = {value}"),
                None => format!("no {key}"),
            };
            self.miss =
                Some(Miss { hit, metres, differences: differing.into_iter().map(difference).collect(), faults });
        }
    }

    fn count(&mut self, hit: Hit, layer: &Layer<'_>, feature: &Feature<'_>, geometry: &Geometry) {
        self.first_hit.get_or_insert(hit);
        let [low, high] = bounds(&geometry.points);
        let is_whole = low[0].min(low[1]) >= 0 && high[0].max(high[1]) < layer.extent().into();
        let is_whole = is_whole && (feature.kind() == GeometryType::POINT || low[0].min(low[1]) > 0);
        // The tile that a point lies in counts it. Near a landmark's own point, another's buffer may be all there is.
        if feature.kind() == GeometryType::POINT && geometry.points.len() == 1 && !is_whole {
            let is_enough = matches!(self.landmark.place, Place::At { .. }) && self.landmark.at_least == 1;
            self.found = self.found.max(u64::from(is_enough));
            return;
        }
        let attributes = layer.attributes(feature).flatten().sorted().collect_vec();
        let is_new =
            is_whole || self.cut_features.insert(Hash::of(format!("{:?} {attributes:?}", feature.id).as_bytes()));
        self.found += u64::from(is_new);
    }
}
