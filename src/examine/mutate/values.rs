//! Defects in new source data that affect keys, values, numbers, names and labels, but hardly change the size of a
//! layer.

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_64;

use super::edit::{extent_of, layer_named, name_of, plain_feature, segment, text};
use super::plan::{ALL_IDS, Plan, Planted, Planting, TileEdit};
use super::search::TileSearch;
use crate::base::feature::{GeometryType, Value};
use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::base::tile::{Zooms, zoom_ids};
use crate::read::format::mvt::proto::{Feature, Layer, Tile};
use crate::snapshot::census::{Census, KeyCensus, Label, Name, is_name_key};

/// With fewer features than this, a defect would be within `drift`'s budgets.
pub(super) const ENOUGH: u64 = 100;
/// The maximum zoom at which `renamed-label` looks for a label.
const LABEL_ZOOMS: u8 = 8;

/// A key of a layer, with its census at the zoom where it is most common.
struct TargetKey<'a> {
    layer: &'a [u8],
    key: &'a [u8],
    census: &'a KeyCensus,
}

impl TargetKey<'_> {
    /// Returns a plan that applies `change` to each value of the key, as [`change_values`] does.
    fn plan(&self, change: impl Fn(Value<'_>, u64) -> Option<Value<'static>> + Sync + 'static) -> Plan<'static> {
        let planted = Planted { layer: Some(lossy(self.layer)), key: Some(lossy(self.key)), ..Planted::default() };
        let (layer, key) = (self.layer.to_vec(), self.key.to_vec());
        Plan::change(ALL_IDS, move |tile| change_values(tile, &layer, |each| each == key, &change), planted)
    }
}

/// Returns the key with the most features among those that `fits` accepts and that have enough features.
fn commonest_key(census: &Census, fits: impl Fn(&[u8], &KeyCensus) -> bool) -> Option<TargetKey<'_>> {
    let targets = census
        .layers()
        // A layer with few features per tile may be one feature that many tiles repeat. It is not possible to change
        // only a share of that.
        .filter(|(_, row)| row.features() >= 4 * row.tiles)
        .flat_map(|(layer, row)| row.keys.iter().map(move |(key, census)| TargetKey { layer, key, census }));
    targets
        .filter(|target| target.census.features() >= ENOUGH && fits(target.key, target.census))
        .max_by_key(|target| target.census.features())
}

/// Returns a pseudo-random number from 0 to 99 for the feature at this index of its layer. An op compares it with a
/// percentage to choose a share of the features.
pub(super) fn draw_for(feature: &Feature, index: usize) -> u64 {
    xxh3_64(feature.geometry.as_deref().unwrap_or_default()).wrapping_add(index as u64 * 37) % 100
}

/// Changes the values of the keys that `is_key` accepts, in one layer.
///
/// `change` gets the old value and the feature's number from [`draw_for`]. It returns the new value, or `None` to
/// remove the attribute.
pub(super) fn change_values(
    tile: &mut Tile,
    layer: &[u8],
    is_key: impl Fn(&[u8]) -> bool,
    change: impl Fn(Value<'_>, u64) -> Option<Value<'static>>,
) {
    for Layer { features, keys, values, .. } in tile.layers.iter_mut().filter(|each| name_of(each) == lossy(layer)) {
        for (index, feature) in features.iter_mut().enumerate() {
            let draw = draw_for(feature, index);
            for (key, value) in std::mem::take(&mut feature.tags).into_iter().tuples() {
                let old = match Value::parse(&values[value as usize]) {
                    Ok(old) if is_key(&keys[key as usize]) => old,
                    _ => {
                        feature.tags.extend([key, value]);
                        continue;
                    }
                };
                let Some(new) = change(old.clone(), draw) else { continue };
                if new == old {
                    feature.tags.extend([key, value]);
                } else {
                    feature.tags.extend([key, values.len() as u32]);
                    new.write(values.push_mut(Vec::new()));
                }
            }
        }
    }
}

/// Returns the percentage of features to change: `defect` for the defect, and a harmless 3 for the twin.
pub(super) fn share(planting: Planting, defect: u64) -> u64 {
    if planting == Planting::Defect { defect } else { 3 }
}

/// Removes a common key from 60% of the features that have it.
pub(super) fn thinned_key(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let thin = move |value: Value<'_>, draw: u64| (draw >= share(planting, 60)).then(|| value.into_owned());
    let census = Census::of(search.archive, search.pool)?;
    Ok(commonest_key(&census, |key, _| !is_name_key(key)).map(|target| target.plan(thin)))
}

/// Returns the two most common string values of a key, if the first one is common enough.
fn two_values(key: &KeyCensus) -> Option<[Value<'static>; 2]> {
    let values = key.by_value()?.into_iter().filter(|(value, _)| matches!(value, Value::String(_)));
    let mut commonest = values.sorted_by_key(|(_, tally)| tally.amounts.features).rev();
    let (first, _) = commonest.next().filter(|(_, tally)| tally.amounts.features >= ENOUGH.max(key.features() / 10))?;
    Some([first, commonest.next()?.0])
}

/// Replaces the most common value of a key with the second most common one, in 70% of the features that have it.
pub(super) fn merged_values(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let Some(target) = commonest_key(&census, |_, key| two_values(key).is_some()) else { return Ok(None) };
    let Some([from, into]) = two_values(target.census) else { return Ok(None) };
    Ok(Some(target.plan(move |value, draw| {
        let is_merged = value == from && draw < share(planting, 70);
        Some(if is_merged { into.clone() } else { value.into_owned() })
    })))
}

/// Multiplies the numbers of a key by 10. The twin multiplies them by 1.02.
pub(super) fn scaled_numbers(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let factor = if planting == Planting::Defect { 10.0 } else { 1.02 };
    let scale = move |value: Value<'_>, _| {
        Some(value.number().map_or_else(|| value.into_owned(), |number| Value::Double((number * factor).to_bits())))
    };
    let census = Census::of(search.archive, search.pool)?;
    Ok(commonest_key(&census, |_, key| key.has_many_numbers()).map(|target| target.plan(scale)))
}

/// Returns the new value of a name for [`garbled_names`]. `draw` is the feature's number from [`draw_for`].
fn garbled(name: Value<'_>, draw: u64, planting: Planting) -> Value<'static> {
    match planting {
        // The extra letter makes sure that a name which is all ASCII is garbled too.
        Planting::Defect => text(format!("{name}é").bytes().map(char::from).collect()),
        Planting::Twin if draw < 2 => text(name.to_string().to_uppercase()),
        Planting::Twin => name.into_owned(),
    }
}

/// Garbles the names of one layer, as if their UTF-8 had been read as Latin-1. The twin converts a few names to upper
/// case.
pub(super) fn garbled_names(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let layers = census.layers().filter(|(_, layer)| layer.names.members.len() as u64 >= ENOUGH);
    let Some((layer, _)) = layers.max_by_key(|(_, layer)| layer.features()) else { return Ok(None) };
    let garble = move |name: Value<'_>, draw: u64| Some(garbled(name, draw, planting));
    let planted = Planted { layer: Some(lossy(layer)), ..Planted::default() };
    let layer = layer.to_vec();
    Ok(Some(Plan::change(ALL_IDS, move |tile| change_values(tile, &layer, is_name_key, garble), planted)))
}

/// Finds a label at a low zoom whose points are not thinned, in a layer that has few labels there. Returns the name of
/// the layer and the label.
fn early_label(search: &TileSearch<'_>, census: &Census) -> Result<Option<(Name, Label)>> {
    let thinned = search.archive.metadata()?.thinned_zooms().points;
    let zooms = census.0.range(..=LABEL_ZOOMS).filter(|(z, _)| !thinned.contains(z));
    for (name, layer) in zooms.flat_map(|(_, zoom)| zoom.layers.iter()) {
        let labels = &layer.labels.members;
        // The census shortens a long name, which then no longer equals the name in the tiles.
        let uncut = labels.values().find(|label| !label.name.ends_with("…".as_bytes()));
        if let Some(label) = uncut
            && labels.len() as u64 <= 2 * ENOUGH
        {
            return Ok(Some((name.into(), label.clone())));
        }
    }
    Ok(None)
}

/// Renames one label. The twin instead gives every named feature of the layer a name in one more language.
pub(super) fn renamed_label(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let Some((layer, label)) = early_label(search, &census)? else { return Ok(None) };
    let planted = Planted { layer: Some(lossy(&layer)), ..Planted::default() };
    let old_name = Value::String(label.name.to_vec().into());
    let rename =
        move |name: Value<'_>, _| Some(if name == old_name { text("Vandalville".into()) } else { name.into_owned() });
    let edit = move |tile: &mut Tile| match planting {
        Planting::Defect => change_values(tile, &layer, is_name_key, &rename),
        Planting::Twin => {
            if let Some(layer) = layer_named(tile, &lossy(&layer)) {
                add_language(layer);
            }
        }
    };
    Ok(Some(Plan::change(ALL_IDS, edit, planted)))
}

/// Copies the first name of each named feature to a new key, as if a language had been added.
fn add_language(layer: &mut Layer) {
    let new_key = layer.keys.len() as u32;
    layer.keys.push(b"name:zzz".to_vec());
    for feature in &mut layer.features {
        let name = feature.tags.iter().tuples().find(|(key, _)| is_name_key(&layer.keys[**key as usize]));
        if let Some((_, &value)) = name {
            feature.tags.extend([new_key, value]);
        }
    }
}

/// Adds straight lines across one tile of the maximum zoom. In the twin, the lines are short.
pub(super) fn spikes(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let census = Census::of(search.archive, search.pool)?;
    let layers = census.0.values().last().into_iter().flat_map(|zoom| zoom.layers.iter());
    let with_few_spikes = layers.filter(|(_, layer)| layer.amounts.long_segments < ENOUGH);
    let best = with_few_spikes.max_by_key(|(_, layer)| layer.amounts.length);
    let Some((name, _)) = best.filter(|(_, layer)| layer.amounts.length > 0) else { return Ok(None) };
    let name = lossy(name);
    let Some(tile) = search.first_tile_with_layer(&name)? else { return Ok(None) };
    Ok(Some(Plan::change_layer_in_tile(tile, name, move |layer| {
        let extent = extent_of(layer);
        let length = if planting == Planting::Defect { extent } else { extent / 64 };
        for row in 1..=24 {
            let y = row * extent / 32;
            layer.features.push(plain_feature(GeometryType::LINE, &segment([0, y], [length, y])));
        }
    })))
}

/// Removes the second highest zoom. It must be neither the minimum nor the maximum zoom, because those two are part of
/// the contract.
pub(super) fn lost_zoom(zooms: Zooms) -> Option<Plan<'static>> {
    (zooms.min + 1 < zooms.max).then(|| Plan::new(zoom_ids(zooms.max - 1), TileEdit::Remove, Planted::default()))
}
