//! Simulates a week of edits to the source data: the harmless twin of the accidents that come with new data.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::edit::{extent_of, regular};
use crate::base::feature::rings::bounds;
use crate::base::feature::{Geometry, GeometryType};
use crate::read::format::mvt::proto::{Feature, Layer, Tile};
use crate::snapshot::census::is_name_key;

const FEATURES_PER_EDIT: u64 = 100;
/// A feature that spans over this part of its tile is only ever moved: to remove it would be to lose a lake.
const LARGE_PART: i64 = 4;
/// A moved feature goes up to this part of a tile, which is a pixel.
const MOVE_PART: i64 = 512;
/// An added feature lies up to this part of a tile from the one that it copies.
const COPY_PART: i64 = 32;

/// The same feature at the same place in its layer always meets the same fate under one seed.
struct Draws(u64);

impl Draws {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = xxh3_64_with_seed(&self.0.to_le_bytes(), 0);
        self.0 % limit
    }

    /// One unit or more either way, up to `reach`.
    fn step(&mut self, reach: i64) -> i64 {
        let size = 1 + self.below(reach.max(1) as u64) as i64;
        if self.below(2) == 0 { size } else { -size }
    }
}

pub(super) fn edit(tile: &mut Tile, seed: u64) {
    for layer in &mut tile.layers {
        edit_layer(layer, seed);
    }
    tile.layers.retain(|layer| !layer.features.is_empty());
}

fn edit_layer(layer: &mut Layer, seed: u64) {
    let extent = extent_of(layer);
    let seed = xxh3_64_with_seed(layer.name.as_deref().unwrap_or_default(), seed);
    // Many tiles may share a blob, so to remove a layer's only feature could be to lose the layer.
    let is_alone = layer.features.len() == 1;
    for (index, feature) in std::mem::take(&mut layer.features).into_iter().enumerate() {
        let bytes = feature.geometry.as_deref().unwrap_or_default();
        let mut draws = Draws(xxh3_64_with_seed(bytes, seed.wrapping_add(index as u64)));
        let chosen = (draws.below(FEATURES_PER_EDIT) == 0).then(|| regular(&feature)).flatten();
        // To edit a label at one zoom and not at the others is an accident.
        let has_name = || {
            feature.tags.iter().step_by(2).any(|&key| layer.keys.get(key as usize).is_some_and(|key| is_name_key(key)))
        };
        let chosen = chosen.filter(|shape| shape.kind != GeometryType::POINT || !has_name());
        let Some(shape) = chosen else {
            layer.features.push(feature);
            continue;
        };
        let [low, high] = bounds(&shape.geometry.points);
        let is_large = (high[0] - low[0]).max(high[1] - low[1]) > extent / LARGE_PART;
        let only_moves = is_large || is_alone;
        match draws.below(3) {
            0 if !only_moves => {}
            1 if !only_moves => {
                let copy = shifted(&feature, shape.geometry, &mut draws, extent / COPY_PART);
                layer.features.extend([feature, Feature { id: None, ..copy }]);
            }
            _ => layer.features.push(shifted(&feature, shape.geometry, &mut draws, extent / MOVE_PART)),
        }
    }
}

fn shifted(feature: &Feature, mut geometry: Geometry, draws: &mut Draws, reach: i64) -> Feature {
    let right = draws.step(reach);
    let down = draws.step(reach);
    for [x, y] in &mut geometry.points {
        *x += right;
        *y += down;
    }
    let mut feature = feature.clone();
    feature.set_geometry(&geometry);
    feature
}
