//! Reverses every order that the hash absorbs. Unlike a random order, a reversed one is sure to differ.

use itertools::Itertools;

use super::plant::regular;
use crate::canon::Policy;
use crate::format::mvt::proto::{Layer, Tile};

pub(super) fn shuffle(tile: &mut Tile, policy: &Policy) {
    if tile.layers.iter().map(|layer| layer.name.as_deref().unwrap_or_default()).all_unique() {
        tile.layers.reverse();
    }
    tile.layers.iter_mut().for_each(|layer| shuffle_layer(layer, policy));
}

fn shuffle_layer(layer: &mut Layer, policy: &Policy) {
    if !policy.is_ordered(layer.name.as_deref().unwrap_or_default()) {
        layer.features.reverse();
    }
    layer.keys.reverse();
    layer.values.reverse();
    let rows = [layer.keys.len(), layer.values.len()];
    let mut components = Vec::new();
    for feature in &mut layer.features {
        let (pairs, _) = feature.tags.as_chunks_mut::<2>();
        pairs.iter_mut().for_each(|pair| *pair = [0, 1].map(|side| rows[side] as u32 - 1 - pair[side]));
        if pairs.iter().map(|pair| &layer.keys[pair[0] as usize]).all_unique() {
            pairs.reverse();
        }
        if let Some((kind, geometry)) = regular(feature) {
            geometry.split(kind, &mut components);
            components.reverse();
            feature.set_geometry(&geometry.rearranged(&components));
        }
    }
}
