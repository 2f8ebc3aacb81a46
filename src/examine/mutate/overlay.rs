//! The accidents of a data export: a bad join, a wrong datum, rows with no position, and a lost column or credit.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::edit::{extent_of, layer_named, name_of, plain_feature, point, regular, text};
use super::plan::{ALL_IDS, Plan, Planted, Planting, TileEdit};
use super::search::Search;
use super::values::{ENOUGH, change_values, draw_for, share};
use crate::base::feature::{GeometryType, Point, Value};
use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, Cell, is_id_key};
use crate::read::archive::Entry;
use crate::read::format::mvt::proto::{Feature, Layer, Tile};
use crate::snapshot::census::{Census, KeyCensus, LayerCensus, geometry_type_index, is_name_key};

/// `drift` finds a new label up to this zoom, if the zoom has few labels.
const MAX_ZOOM_OF_NEW_LABEL: u8 = 5;
/// A layer is moved by this part of a tile, which is a pixel.
const MOVE_PART: i64 = 512;
/// In a deeper archive, the move at its deepest zoom is as long as a pixel of this zoom, which is 40 m at the equator.
const DEEPEST_ZOOM_OF_MOVE: u8 = 11;

fn point_at(at: Point) -> Feature {
    plain_feature(GeometryType::POINT, &point(at))
}

/// The layers of the deepest zoom.
fn deepest_layers(census: &Census) -> impl Iterator<Item = (&[u8], &LayerCensus)> {
    census.0.values().last().into_iter().flat_map(|zoom| zoom.layers.iter())
}

/// Edits one layer in every tile.
fn plan_for_layer(name: &[u8], key: Option<&[u8]>, edit: impl Fn(&mut Layer) + Sync + 'static) -> Plan<'static> {
    let name = lossy(name);
    let planted = Planted { layer: Some(name.clone()), key: key.map(lossy), ..Planted::default() };
    Plan::change(ALL_IDS, move |tile| layer_named(tile, &name).into_iter().for_each(&edit), planted)
}

/// Edits one layer in one tile.
fn plan_for_tile(tile: Address, name: String, edit: impl Fn(&mut Layer) + Sync + 'static) -> Plan<'static> {
    let planted = Planted::in_tile(tile, Some(name.clone()));
    Plan::change(tile.ids(), move |tile| layer_named(tile, &name).into_iter().for_each(&edit), planted)
}

/// The twin adds a point that has no name.
pub(super) fn invented_label(search: &Search<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let has_labels = |(_, layer): &(&[u8], &LayerCensus)| !layer.labels.members.is_empty();
    let mut zooms = census.0.range(..=MAX_ZOOM_OF_NEW_LABEL).map(|(_, zoom)| zoom.layers.iter().filter(has_labels));
    let Some(layers) = zooms.find_map(|layers| Some(layers.collect_vec()).filter(|it| !it.is_empty())) else {
        return Ok(None);
    };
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
    Ok(Some(plan_for_tile(Address::from_id(labels[0].tile_id), lossy(layers[0].0), add_point)))
}

/// Whether nearly every feature has a value of its own, or at least one that few others have.
fn tells_features_apart(name: &[u8], key: &KeyCensus, layer: &LayerCensus) -> bool {
    let has_many_strings = !key.has_many_numbers() && key.value_sketch().members.len() >= 30;
    let has_many_names = is_name_key(name) && layer.names.members.len() as u64 >= ENOUGH;
    (has_many_names || has_many_strings && !is_id_key(&lossy(name))) && key.features() >= layer.features() / 10 * 9
}

/// The twin lets only a few features trade their attributes.
pub(super) fn reshuffled_values(search: &Search<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    // A feature that is alone in its tile has nobody to trade with.
    let layers = deepest_layers(&census).filter(|(_, layer)| layer.features() >= ENOUGH.max(4 * layer.tiles));
    let keys = layers.flat_map(|(name, layer)| layer.keys.iter().map(move |(key, row)| (name, layer, key, row)));
    let fitting = keys.filter(|(_, layer, key, row)| tells_features_apart(key, row, layer));
    let Some((name, ..)) = fitting.max_by_key(|(.., row)| row.features()) else { return Ok(None) };
    Ok(Some(plan_for_layer(name, None, move |layer| {
        // Neighbours are often pieces of one thing, so each feature trades with one that is half the layer away.
        let half = layer.features.len() / 2;
        let (earlier, later) = layer.features.split_at_mut(half);
        for (index, (one, other)) in earlier.iter_mut().zip(later).enumerate() {
            if draw_for(one, index) < share(planting, 100) {
                std::mem::swap(&mut one.tags, &mut other.tags);
            }
        }
    })))
}

/// The twin moves only a few features.
pub(super) fn shifted_layer(search: &Search<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let layers = deepest_layers(&census).filter(|(_, layer)| !layer.shapes.is_whole());
    let Some((name, _)) = layers.max_by_key(|(_, layer)| layer.features()) else { return Ok(None) };
    let deepest = census.0.keys().last().copied().unwrap_or(0);
    let pixels: i64 = 1 << deepest.saturating_sub(DEEPEST_ZOOM_OF_MOVE).min(8);
    Ok(Some(plan_for_layer(name, None, move |layer| {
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

/// The twin spreads a few new points over the tile.
pub(super) fn pile_up(search: &Search<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let points = |layer: &LayerCensus| layer.geometry_types[geometry_type_index(GeometryType::POINT)];
    let layers = deepest_layers(&census).filter(|(_, layer)| points(layer) > 0 && layer.pile.points <= ENOUGH / 3);
    let Some((name, _)) = layers.max_by_key(|(_, layer)| points(layer)) else { return Ok(None) };
    let name = lossy(name);
    let has_layer = |entry: &Entry, mut tile: Tile| Ok(layer_named(&mut tile, &name).map(|_| entry.address()));
    let Some(tile) = search.first_tile(has_layer)? else { return Ok(None) };
    Ok(Some(plan_for_tile(tile, name, move |layer| {
        let step = extent_of(layer) / 32;
        let spots = match planting {
            Planting::Defect => vec![[step; 2]; ENOUGH as usize],
            Planting::Twin => (1..=30).map(|index| [index * step; 2]).collect(),
        };
        layer.features.extend(spots.into_iter().map(point_at));
    })))
}

/// How many features each layer of a tile has.
fn count_features(tile: &Tile) -> Vec<(String, u64)> {
    tile.layers.iter().map(|layer| (name_of(layer), layer.features.len() as u64)).collect()
}

/// The fullest square of tiles that holds no more than a fifth of a layer's features, and enough of them.
fn part_of_layer(search: &Search<'_>, name: &str, features: u64) -> Result<Option<Cell>> {
    const FINEST_LEVEL: u8 = 12;
    let mut by_cell: BTreeMap<Cell, u64> = BTreeMap::new();
    search.measure(count_features, |entry, layers| {
        let own = layers.iter().filter(|(layer, _)| layer == name).map(|(_, features)| features).sum::<u64>();
        for level in 0..=entry.address().z.min(FINEST_LEVEL) {
            *by_cell.entry(Cell::holding(entry.first, level)).or_default() += own.saturating_mul(entry.tiles());
        }
    })?;
    let fitting = by_cell.into_iter().filter(|(_, own)| (ENOUGH.max(features / 50)..=features / 5).contains(own));
    Ok(fitting.max_by_key(|(_, own)| *own).map(|(cell, _)| cell))
}

/// The twin removes the key from only a few features there.
pub(super) fn regional_key(search: &Search<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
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

/// The twin adds two words to the attribution.
pub(super) fn lost_attribution(search: &Search<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let mut metadata = search.archive.metadata()?;
    let Some(credit) = metadata.text("attribution").filter(|text| !text.trim().is_empty()) else { return Ok(None) };
    match planting {
        Planting::Defect => metadata.0.remove("attribution"),
        Planting::Twin => metadata.0.insert("attribution".into(), format!("{credit} and others").into()),
    };
    Ok(Some(Plan { metadata: Some(metadata), ..Plan::new(ALL_IDS, TileEdit::Keep, Planted::default()) }))
}
