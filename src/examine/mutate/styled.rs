//! The defects that show only with a style: labels that lose their text, and a class that has no icon.

use itertools::Itertools;

use super::edit::{layer_named, name_of, regular, text};
use super::plan::{ALL_IDS, Plan, Planted, Planting};
use super::search::TileSearch;
use super::values::{change_values, share};
use crate::base::feature::Value;
use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::base::tile::Address;
use crate::read::format::mvt::proto::{Feature, Layer, Tile};

/// `style-unmet` reports a style layer only if it selects at least this many features.
const MIN_LABELS: usize = 20;
/// Styles commonly take the name of an icon from one of these keys.
const ICON_KEYS: [&str; 5] = ["class", "kind", "subclass", "icon", "type"];

/// Returns the feature's value for a key, if it is a string that is not blank.
fn string_of(layer: &Layer, feature: &Feature, key: &str) -> Option<String> {
    let (_, &row) = feature.tags.iter().tuples().find(|(row, _)| layer.keys[**row as usize] == key.as_bytes())?;
    match Value::parse(&layer.values[row as usize]) {
        Ok(Value::String(bytes)) => Some(lossy(&bytes)).filter(|text| !text.trim().is_empty()),
        _ => None,
    }
}

/// Finds the first of `keys` for which at least `features` features of the layer have a string. The result has that
/// key and its distinct strings.
fn key_in_layer(tile: Address, layer: &Layer, keys: Vec<String>, features: usize) -> Option<Planted> {
    if keys.is_empty() || layer.features.len() < features {
        return None;
    }
    let drawable = layer.features.iter().filter(|feature| regular(feature).is_some()).collect_vec();
    for key in keys {
        let values = drawable.iter().filter_map(|feature| string_of(layer, feature, &key)).collect_vec();
        if values.len() >= features {
            let values = values.into_iter().sorted().dedup().collect();
            return Some(Planted { key: Some(key), values, ..Planted::in_tile(tile, Some(name_of(layer))) });
        }
    }
    None
}

/// Finds a tile in which at least `features` features of one layer have a string for one key. It looks through the
/// archive for the `preferred` keys first, and then for any key.
fn find_key(search: &TileSearch<'_>, preferred: &[&str], features: usize) -> Result<Option<Planted>> {
    for takes_any_key in [false, true] {
        let is_tried = |key: &String| takes_any_key || preferred.contains(&key.as_str());
        let keys_of = |layer: &Layer| layer.keys.iter().map(|key| lossy(key)).filter(is_tried).collect();
        let found = search.first_tile(|entry, tile| {
            Ok(tile.layers.iter().find_map(|layer| key_in_layer(entry.address(), layer, keys_of(layer), features)))
        })?;
        if found.is_some() {
            return Ok(found);
        }
    }
    Ok(None)
}

/// Replaces every value of a key with the empty string. The twin replaces only a few values.
pub(super) fn style_unmet(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let Some(planted) = find_key(search, &["name"], MIN_LABELS)? else { return Ok(None) };
    let [layer, key] = [&planted.layer, &planted.key].map(|name| name.clone().unwrap_or_default().into_bytes());
    let empty = move |value: Value<'_>, draw: u64| {
        Some(if draw < share(planting, 100) { text(String::new()) } else { value.into_owned() })
    };
    let change = move |tile: &mut Tile| change_values(tile, &layer, |each| each == key, empty);
    Ok(Some(Plan::change(ALL_IDS, change, Planted { cell: None, ..planted })))
}

/// Adds a copy of one feature with a new class. In the twin, the copy gets one of the existing classes, which have
/// icons.
pub(super) fn missing_icon(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let Some(planted) = find_key(search, &ICON_KEYS, 1)? else { return Ok(None) };
    let [name, key] = [&planted.layer, &planted.key].map(|name| name.clone().unwrap_or_default());
    let value = if planting == Planting::Defect { "no-such-icon".to_owned() } else { planted.values[0].clone() };
    let add_copy = move |tile: &mut Tile| {
        let Some(layer) = layer_named(tile, &name) else { return };
        let fits = |feature: &&Feature| regular(feature).is_some() && string_of(layer, feature, &key).is_some();
        let Some(mut copy) = layer.features.iter().find(fits).cloned() else { return };
        for [key_row, value_row] in copy.tags.as_chunks_mut().0 {
            if layer.keys[*key_row as usize] == key.as_bytes() {
                *value_row = layer.values.len() as u32;
            }
        }
        text(value.clone()).write(layer.values.push_mut(Vec::new()));
        layer.features.push(Feature { id: None, ..copy });
    };
    Ok(planted.tile.map(|tile| Plan::change(tile.ids(), add_copy, planted)))
}
