//! Measures what each place of a zoom contains, so that a loss can be planted where there is something to lose.

use std::collections::BTreeMap;

use super::edit::{extent_of, name_of, regular};
use super::search::TileSearch;
use crate::base::feature::GeometryType;
use crate::base::support::error::Result;
use crate::base::tile::{Address, Cell, TileGrids, overlap};
use crate::read::format::mvt::proto::{Feature, Tile};
use crate::snapshot::census::share_covered;

/// Returns the area of a feature, measured in tiles. It is 0 unless the feature is a regular polygon.
pub(super) fn area_of(feature: &Feature, extent: i64) -> f64 {
    let polygon = regular(feature).filter(|shape| shape.kind == GeometryType::POLYGON);
    polygon.map_or(0.0, |polygon| share_covered(&polygon.geometry, extent))
}

/// The areas of the polygons of one layer, measured in tiles.
#[derive(Clone, Copy, Default)]
pub(super) struct Areas {
    pub total: f64,
    /// The area of the largest feature of each tile, summed over the tiles.
    pub largest: f64,
}

/// The polygons of one layer in one [`SurveySquare`].
pub(super) struct PlaceLayer {
    pub areas: Areas,
    /// The first tile in which the layer has any area.
    pub first_tile: Address,
}

/// A *place*, which is a square of tiles. It is a single tile in a small archive, and larger if a zoom has more than a
/// few thousand tiles.
pub(super) struct SurveySquare {
    pub cell: Cell,
    /// The tile with the most features. The first tile wins a tie.
    pub busiest_tile: Address,
    /// The number of features in `busiest_tile`.
    most_features: u64,
    pub tiles: u64,
    pub features: u64,
    pub layers: BTreeMap<String, PlaceLayer>,
}

/// The number of features in one tile, and the areas of those of its layers that have any area.
struct TileAreas {
    features: u64,
    layers: BTreeMap<String, Areas>,
}

fn measure(tile: &Tile) -> TileAreas {
    let mut measures = TileAreas { features: 0, layers: BTreeMap::new() };
    for layer in &tile.layers {
        measures.features += layer.features.len() as u64;
        let mut areas = Areas::default();
        for area in layer.features.iter().map(|feature| area_of(feature, extent_of(layer))) {
            areas.total += area;
            areas.largest = areas.largest.max(area);
        }
        if areas.total > 0.0 {
            measures.layers.entry(name_of(layer)).or_insert(areas);
        }
    }
    measures
}

impl SurveySquare {
    fn new(cell: Cell) -> Self {
        let layers = BTreeMap::new();
        Self { cell, busiest_tile: Address::default(), most_features: 0, tiles: 0, features: 0, layers }
    }

    /// Adds a run of `tiles` tiles that starts at `first_tile`. Each of them has these `measures`.
    fn add(&mut self, first_tile: Address, tiles: u64, measures: &TileAreas) {
        if self.tiles == 0 || measures.features > self.most_features {
            self.busiest_tile = first_tile;
            self.most_features = measures.features;
        }
        self.tiles += tiles;
        self.features = self.features.saturating_add(measures.features.saturating_mul(tiles));
        for (name, areas) in &measures.layers {
            let layer = self.layers.entry(name.clone()).or_insert(PlaceLayer { areas: Areas::default(), first_tile });
            layer.areas.total += areas.total * tiles as f64;
            layer.areas.largest += areas.largest * tiles as f64;
        }
    }
}

/// Returns the places that contain tiles, in id order. The search must be within one zoom.
pub(super) fn places(search: &TileSearch<'_>) -> Result<Vec<SurveySquare>> {
    // The grid is needed only for the size of its cells, which becomes the size of a place.
    let mut grids = TileGrids::default();
    for entry in search.archive.entries(std::slice::from_ref(&search.within))? {
        grids.add(entry?.ids());
    }
    let Some(&(first_cell, _)) = grids.0.values().flat_map(|grid| &grid.cells).next() else { return Ok(Vec::new()) };
    let mut places: Vec<SurveySquare> = Vec::new();
    search.measure(measure, |entry, measures| {
        // A run may reach over several places, so it is added piece by piece.
        let mut ids = entry.ids();
        while !ids.is_empty() {
            let cell = Cell::containing(ids.start, first_cell.level);
            let first_tile = Address::from_id(ids.start);
            let part = overlap(&cell.ids(), &ids);
            let place = match places.last_mut() {
                Some(place) if place.cell == cell => place,
                _ => places.push_mut(SurveySquare::new(cell)),
            };
            place.add(first_tile, part.end - part.start, measures);
            ids.start = part.end;
        }
    })?;
    Ok(places)
}
