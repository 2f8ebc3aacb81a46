//! Defects of a data export: a bad join, a wrong datum, rows with no position, a lost column or a lost attribution.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::edit::{extent_of, name_of, plain_feature, point, regular, text};
use super::plan::{ALL_IDS, Plan, Planted, Planting, TileEdit};
use super::search::TileSearch;
use super::values::{ENOUGH, change_values, draw_for, share};
use crate::base::feature::{GeometryType, Point, Value};
use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, Cell, is_id_key};
use crate::read::format::mvt::proto::{Feature, Layer, Tile};
use crate::snapshot::census::{Census, KeyCensus, LayerCensus, geometry_type_index, is_name_key};

/// `drift` finds a new label up to this zoom, if the zoom has few labels.
const MAX_ZOOM_OF_NEW_LABEL: u8 = 5;
/// A layer is moved by `1 / MOVE_PART` of a tile, which is one pixel.
const MOVE_PART: i64 = 512;
/// If the archive's maximum zoom is higher than this, the move at its maximum zoom is as long as one pixel of this
/// zoom, which is 40 m at the equator.
const DEEPEST_ZOOM_OF_MOVE: u8 = 11;

fn point_at(at: Point) -> Feature {
    plain_feature(GeometryType::POINT, &point(at))
}

/// Returns the layers of the maximum zoom.
fn deepest_layers(census: &Census) -> impl Iterator<Item = (&[u8], &LayerCensus)> {
    census.0.values().last().into_iter().flat_map(|zoom| zoom.layers.iter())
}

/// Returns a plan that edits one layer in every tile.
fn plan_for_layer(name: &[u8], edit: impl Fn(&mut Layer) + Sync + 'static) -> Plan<'static> {
    let name = lossy(name);
    let planted = Planted { layer: Some(name.clone()), ..Planted::default() };
    Plan::change_layer(ALL_IDS, name, edit, planted)
}

/// Returns the layers that have labels, at the lowest zoom that has any. Only the zooms at which `drift` finds a new
/// label are searched.
fn first_layers_with_labels(census: &Census) -> Option<Vec<(&[u8], &LayerCensus)>> {
    for (_, zoom) in census.0.range(..=MAX_ZOOM_OF_NEW_LABEL) {
        let layers = zoom.layers.iter().filter(|(_, layer)| !layer.labels.members.is_empty()).collect_vec();
        if !layers.is_empty() {
            return Some(layers);
        }
    }
    None
}

/// Adds a named point at the lowest zoom that has labels. The twin adds a point that has no name.
pub(super) fn invented_label(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let Some(layers) = first_layers_with_labels(&census) else { return Ok(None) };
    let labels = layers.iter().flat_map(|(_, layer)| layer.labels.members.values()).collect_vec();
    if labels.len() as u64 > 2 * ENOUGH || !search.archive.metadata()?.thinned_zooms().points.is_empty() {
        return Ok(None);
    }
    let add_point = move |layer: &mut Layer| {
        let mut point = point_at([extent_of(layer) / 3, extent_of(layer) / 7]);
        if planting == Planting::Defect {
            point.tags = vec![layer.keys.len() as u32, layer.values.len() as u32];
            layer.keys.push(b"name".to_vec());
            text("Nowhere Republic".into()).write(layer.values.push_mut(Vec::new()));
        }
        layer.features.push(point);
    };
    Ok(Some(Plan::change_layer_in_tile(Address::from_id(labels[0].tile_id), lossy(layers[0].0), add_point)))
}

/// Whether nine features in ten have this key, and it has many different names or strings. Only then does swapping
/// the attributes of two features make a difference that can be noticed.
fn tells_features_apart(name: &[u8], key: &KeyCensus, layer: &LayerCensus) -> bool {
    let has_many_strings = !key.has_many_numbers() && key.value_sketch().members.len() >= 30;
    let has_many_names = is_name_key(name) && layer.names.members.len() as u64 >= ENOUGH;
    (has_many_names || has_many_strings && !is_id_key(&lossy(name))) && key.features() >= layer.features() / 10 * 9
}

/// Swaps the attributes of the features of one layer, in pairs. The twin swaps only a few pairs.
pub(super) fn reshuffled_values(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    // The layer needs several features per tile, because a feature that is alone in its tile has no partner to swap
    // with.
    let layers = deepest_layers(&census).filter(|(_, layer)| layer.features() >= ENOUGH.max(4 * layer.tiles));
    let keys = layers.flat_map(|(name, layer)| layer.keys.iter().map(move |(key, row)| (name, layer, key, row)));
    let fitting = keys.filter(|(_, layer, key, row)| tells_features_apart(key, row, layer));
    let Some((name, ..)) = fitting.max_by_key(|(.., row)| row.features()) else { return Ok(None) };
    Ok(Some(plan_for_layer(name, move |layer| {
        // Adjacent features are often pieces of one object, so each feature swaps with one that is half the layer away.
        let half = layer.features.len() / 2;
        let (earlier, later) = layer.features.split_at_mut(half);
        for (index, (one, other)) in earlier.iter_mut().zip(later).enumerate() {
            if draw_for(one, index) < share(planting, 100) {
                std::mem::swap(&mut one.tags, &mut other.tags);
            }
        }
    })))
}

/// Moves every feature of one layer to the east. The twin moves only a few features.
pub(super) fn shifted_layer(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    // The layer must have more shapes than the census keeps, so a layer with only a few features is not chosen.
    let layers = deepest_layers(&census).filter(|(_, layer)| !layer.shapes.is_whole());
    let Some((name, _)) = layers.max_by_key(|(_, layer)| layer.features()) else { return Ok(None) };
    let deepest = census.0.keys().last().copied().unwrap_or(0);
    let pixels: i64 = 1 << deepest.saturating_sub(DEEPEST_ZOOM_OF_MOVE).min(8);
    Ok(Some(plan_for_layer(name, move |layer| {
        let step = (extent_of(layer) * pixels / MOVE_PART).max(1);
        for (index, feature) in layer.features.iter_mut().enumerate() {
            if draw_for(feature, index) < share(planting, 100)
                && let Some(mut shape) = regular(feature)
            {
                shape.geometry.points.iter_mut().for_each(|[x, _]| *x += step);
                feature.set_geometry(&shape.geometry);
            }
        }
    })))
}

/// Adds many points on one spot. The twin spreads a few new points over the tile.
pub(super) fn pile_up(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let points = |layer: &LayerCensus| layer.geometry_types[geometry_type_index(GeometryType::POINT)];
    let layers = deepest_layers(&census).filter(|(_, layer)| points(layer) > 0 && layer.pile.points <= ENOUGH / 3);
    let Some((name, _)) = layers.max_by_key(|(_, layer)| points(layer)) else { return Ok(None) };
    let name = lossy(name);
    let Some(tile) = search.first_tile_with_layer(&name)? else { return Ok(None) };
    Ok(Some(Plan::change_layer_in_tile(tile, name, move |layer| {
        let step = extent_of(layer) / 32;
        let spots = match planting {
            Planting::Defect => vec![[step; 2]; ENOUGH as usize],
            Planting::Twin => (1..=30).map(|index| [index * step; 2]).collect(),
        };
        layer.features.extend(spots.into_iter().map(point_at));
    })))
}

/// Returns the name and the number of features of each layer of a tile.
fn count_features(tile: &Tile) -> Vec<(String, u64)> {
    tile.layers.iter().map(|layer| (name_of(layer), layer.features.len() as u64)).collect()
}

/// Returns the cell with the most features of a layer, among the cells that contain between a fiftieth and a fifth of
/// its `features`, and at least [`ENOUGH`].
fn part_of_layer(search: &TileSearch<'_>, name: &str, features: u64) -> Result<Option<Cell>> {
    const FINEST_LEVEL: u8 = 12;
    let mut by_cell: BTreeMap<Cell, u64> = BTreeMap::new();
    search.measure(count_features, |entry, layers| {
        let own = layers.iter().filter(|(layer, _)| layer == name).map(|(_, features)| features).sum::<u64>();
        for level in 0..=entry.address().z.min(FINEST_LEVEL) {
            *by_cell.entry(Cell::containing(entry.first, level)).or_default() += own.saturating_mul(entry.tiles());
        }
    })?;
    let fitting = by_cell.into_iter().filter(|(_, own)| (ENOUGH.max(features / 50)..=features / 5).contains(own));
    Ok(fitting.max_by_key(|(_, own)| *own).map(|(cell, _)| cell))
}

/// Removes a key that every feature of a layer has from one part of the map. The twin removes it from only a few
/// features there.
pub(super) fn regional_key(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let keys = deepest_layers(&census).flat_map(|(name, layer)| layer.keys.iter().map(move |key| (name, layer, key)));
    let everywhere = keys.filter(|(_, layer, (key, row))| !is_name_key(key) && row.features() == layer.features());
    let Some((name, layer, (key, _))) = everywhere.max_by_key(|(_, layer, _)| layer.features()) else {
        return Ok(None);
    };
    let Some(cell) = part_of_layer(search, &lossy(name), layer.features())? else { return Ok(None) };
    let planted = Planted { cell: Some(cell), layer: Some(lossy(name)), key: Some(lossy(key)), ..Planted::default() };
    let [name, key] = [name, key].map(<[u8]>::to_vec);
    let strip = move |value: Value<'_>, draw: u64| (draw >= share(planting, 100)).then(|| value.into_owned());
    Ok(Some(Plan::change(cell.ids(), move |tile| change_values(tile, &name, |each| each == key, strip), planted)))
}

/// Removes the attribution from the metadata. The twin adds two words to it instead.
pub(super) fn lost_attribution(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let mut metadata = search.archive.metadata()?;
    let Some(credit) = metadata.text("attribution").filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    match planting {
        Planting::Defect => metadata.0.remove("attribution"),
        Planting::Twin => metadata.0.insert("attribution".into(), format!("{credit} and others").into()),
    };
    Ok(Some(Plan { metadata: Some(metadata), ..Plan::new(ALL_IDS, TileEdit::Keep, Planted::default()) }))
}
