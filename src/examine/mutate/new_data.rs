//! Defects that come with new source data: a lost lake, a flood and a lost key.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::edit::{extent_of, hole, layer_named, name_of, plain_feature, polygon, remove_layer, square};
use super::plan::{ALL_IDS, Plan, Planted, Planting};
use super::search::TileSearch;
use super::survey::{PlaceLayer, SurveySquare, area_of, places};
use crate::base::feature::GeometryType;
use crate::base::support::error::Result;
use crate::base::support::stats::add;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, is_water_layer};
use crate::read::format::mvt::DEFAULT_EXTENT;
use crate::read::format::mvt::proto::{Layer, Tile};

/// A polygon is large if it covers at least this fraction of a tile.
const LARGE_AREA: f64 = 0.3;
/// The loss of a polygon is noticeable if it is at least this fraction of its layer's area in that place.
const NOTICEABLE_SHARE: f64 = 0.25;

fn area_in(place: &SurveySquare, layer: &str) -> f64 {
    place.layers.get(layer).map_or(0.0, |layer| layer.areas.total)
}

/// Describes a change of `area` tiles to one layer of a place. `tile` is one of the tiles that change.
fn planted_in(place: &SurveySquare, tile: Address, layer: &str, area: f64) -> Planted {
    Planted {
        tile: Some(tile),
        cell: Some(place.cell),
        layer: Some(layer.to_owned()),
        area: Some(area),
        ..Planted::default()
    }
}

/// Converts an area to an integer, which can be used as a sort key.
fn millionths(area: f64) -> u64 {
    (area * 1e6) as u64
}

/// Returns a lower bound for the area that a layer stops covering if it loses its largest polygons. The gap can be
/// smaller than those polygons, because other polygons may overlap them.
fn gap_without_largest(place: &SurveySquare, layer: &PlaceLayer) -> f64 {
    let overlap = (layer.areas.total - place.tiles as f64).max(0.0);
    (layer.areas.largest - overlap).max(0.0)
}

/// Removes the largest polygon of one layer from each tile of one place. Large polygons are preferred, and among those,
/// water.
pub(super) fn lost_lake(search: &TileSearch<'_>) -> Result<Option<Plan<'static>>> {
    let places = places(search)?;
    let candidates = places.iter().flat_map(|place| place.layers.iter().map(move |(name, layer)| (place, name, layer)));
    let best = candidates.min_by_key(|(place, name, layer)| {
        let gap = gap_without_largest(place, layer);
        let is_large = gap >= LARGE_AREA.max(NOTICEABLE_SHARE * layer.areas.total);
        Reverse((is_large, is_large && is_water_layer(name), millionths(gap), millionths(layer.areas.largest)))
    });
    let Some((place, name, layer)) = best else { return Ok(None) };
    let planted = planted_in(place, layer.first_tile, name, gap_without_largest(place, layer));
    let name = name.clone();
    Ok(Some(Plan::change(place.cell.ids(), move |tile| remove_largest_polygon(tile, &name), planted)))
}

fn remove_largest_polygon(tile: &mut Tile, name: &str) {
    let Some(layer) = layer_named(tile, name) else { return };
    let areas: Vec<f64> = layer.features.iter().map(|feature| area_of(feature, extent_of(layer))).collect();
    if let Some(largest) = areas.iter().position_max_by(|a, b| a.total_cmp(b)).filter(|&index| areas[index] > 0.0) {
        layer.features.remove(largest);
    }
    if layer.features.is_empty() {
        remove_layer(tile, name);
    }
}

/// Covers a place that has many features and little water with water. The twin leaves an island in the middle of each
/// tile.
pub(super) fn flood(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let places = places(search)?;
    let layers = places.iter().flat_map(|place| &place.layers);
    let areas = layers.map(|(name, layer)| (name.clone(), layer.areas.total)).into_grouping_map().sum();
    let declared = search.declared_layers().into_iter().map(|layer| layer.name).filter(|name| is_water_layer(name));
    // The water goes into the largest water layer. If there is none, it goes into the layer with the largest area.
    let rank = |name: &String| (is_water_layer(name), areas.get(name).copied().map(millionths), name.clone());
    let Some(name) = areas.keys().cloned().chain(declared).max_by_key(rank) else { return Ok(None) };
    let is_dry = |place: &SurveySquare| area_in(place, &name) < place.tiles as f64 / 2.0;
    let Some(place) = places.iter().min_by_key(|place| Reverse((is_dry(place), place.features))) else {
        return Ok(None);
    };
    let planted = planted_in(place, place.busiest_tile, &name, place.tiles as f64);
    Ok(Some(Plan::change(place.cell.ids(), move |tile| cover(tile, &name, planting), planted)))
}

/// Adds a polygon over the whole tile and its buffer.
fn cover(tile: &mut Tile, name: &str, planting: Planting) {
    if layer_named(tile, name).is_none() {
        let extent = Some(DEFAULT_EXTENT);
        tile.layers.push(Layer { name: Some(name.into()), version: Some(2), extent, ..Layer::default() });
    }
    let layer = layer_named(tile, name).expect("it was there, or has just been added");
    let extent = extent_of(layer);
    let buffer = extent / 64;
    let mut rings = vec![square([-buffer; 2], extent + 2 * buffer)];
    if planting == Planting::Twin {
        rings.push(hole([extent / 8; 2], extent * 3 / 4));
    }
    let mut water = plain_feature(GeometryType::POLYGON, &polygon(rings));
    if let Some(like) = layer.features.iter().find(|feature| feature.kind == water.kind) {
        water.tags = like.tags.clone();
    }
    layer.features.push(water);
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct LayerKey {
    layer: String,
    key: Vec<u8>,
}

struct KeyCount {
    features: u64,
    first_tile: Address,
}

/// Returns each key of each layer of a tile, with the number of times that features use it.
fn count_keys(tile: &Tile) -> Vec<(LayerKey, u64)> {
    let mut counts = Vec::new();
    for layer in &tile.layers {
        let rows = layer.features.iter().flat_map(|feature| feature.tags.iter().step_by(2)).counts();
        for (&row, features) in rows {
            counts.push((LayerKey { layer: name_of(layer), key: layer.keys[row as usize].clone() }, features as u64));
        }
    }
    counts
}

/// Finds the most common key within the search, and removes it from its layer in every tile.
pub(super) fn lost_key(search: &TileSearch<'_>) -> Result<Option<Plan<'static>>> {
    let mut uses: BTreeMap<LayerKey, KeyCount> = BTreeMap::new();
    search.measure(count_keys, |entry, counts| {
        for (key, features) in counts {
            let known =
                uses.entry(key.clone()).or_insert_with(|| KeyCount { features: 0, first_tile: entry.address() });
            add(&mut known.features, *features, entry.tiles());
        }
    })?;
    let Some((lost, used)) = uses.into_iter().min_by_key(|(_, used)| Reverse(used.features)) else { return Ok(None) };
    let planted = Planted {
        tile: Some(used.first_tile),
        layer: Some(lost.layer.clone()),
        key: Some(lossy(&lost.key)),
        ..Planted::default()
    };
    Ok(Some(Plan::change(ALL_IDS, move |tile| remove_key(tile, &lost), planted)))
}

fn remove_key(tile: &mut Tile, lost: &LayerKey) {
    for layer in tile.layers.iter_mut().filter(|layer| name_of(layer) == lost.layer) {
        for feature in &mut layer.features {
            let kept = feature.tags.chunks(2).filter(|tag| layer.keys[tag[0] as usize] != lost.key);
            feature.tags = kept.flatten().copied().collect();
        }
    }
}
