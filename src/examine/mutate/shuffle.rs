//! Reverses every order that the hash ignores. Unlike a random order, a reversed order is sure to differ.

use itertools::Itertools;

use super::edit::{TypedGeometry, regular};
use crate::read::format::mvt::proto::{Layer, Tile};
use crate::snapshot::canon::{Order, Policy};

pub(super) fn shuffle(tile: &mut Tile, policy: &Policy) {
    // The order of layers matters if a name is repeated.
    if tile.layers.iter().map(|layer| layer.name.as_deref().unwrap_or_default()).all_unique() {
        tile.layers.reverse();
    }
    for layer in &mut tile.layers {
        shuffle_layer(layer, policy);
    }
}

fn shuffle_layer(layer: &mut Layer, policy: &Policy) {
    if policy.order(layer.name.as_deref().unwrap_or_default()) == Order::Any {
        layer.features.reverse();
    }
    layer.keys.reverse();
    layer.values.reverse();
    let mut components = Vec::new();
    for feature in &mut layer.features {
        let (tags, _) = feature.tags.as_chunks_mut::<2>();
        for [key, value] in tags.iter_mut() {
            *key = layer.keys.len() as u32 - 1 - *key;
            *value = layer.values.len() as u32 - 1 - *value;
        }
        // The order of attributes matters if a key is repeated.
        if tags.iter().map(|&[key, _]| &layer.keys[key as usize]).all_unique() {
            tags.reverse();
        }
        if let Some(TypedGeometry { kind, geometry }) = regular(feature) {
            geometry.split(kind, &mut components);
            components.reverse();
            feature.set_geometry(&geometry.rearranged(&components));
        }
    }
}
