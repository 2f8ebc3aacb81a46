//! Simulates a week of ordinary edits to the source data. This is the harmless twin of the defects in `new_data`.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::edit::{extent_of, regular};
use crate::base::feature::rings::bounds;
use crate::base::feature::{Geometry, GeometryType};
use crate::read::format::mvt::proto::{Feature, Layer, Tile};
use crate::snapshot::census::is_name_key;

/// One feature in this many is edited.
const FEATURES_PER_EDIT: u64 = 100;
/// A feature that spans more than `1 / LARGE_PART` of its tile is only moved. Removing it would look like a lost lake.
const LARGE_PART: i64 = 4;
/// A feature moves by up to `1 / MOVE_PART` of a tile, which is one pixel.
const MOVE_PART: i64 = 512;
/// An added feature lies up to `1 / COPY_PART` of a tile away from the feature that it copies.
const COPY_PART: i64 = 32;

/// A sequence of pseudo-random numbers for one feature. With the same seed, the same feature at the same index in its
/// layer always gets the same edit.
struct Draws(u64);

impl Draws {
    fn below(&mut self, limit: u64) -> u64 {
        self.0 = xxh3_64_with_seed(&self.0.to_le_bytes(), 0);
        self.0 % limit
    }

    /// Returns a step of 1 to `reach` units, in either direction.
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

/// Returns the geometry of a feature that may be edited. A point with a name may not, because editing a label at one
/// zoom but not at the others would be a defect.
fn editable_geometry(feature: &Feature, keys: &[Vec<u8>]) -> Option<Geometry> {
    let shape = regular(feature)?;
    let has_name =
        feature.tags.iter().step_by(2).any(|&key| keys.get(key as usize).is_some_and(|key| is_name_key(key)));
    if shape.kind == GeometryType::POINT && has_name { None } else { Some(shape.geometry) }
}

fn edit_layer(layer: &mut Layer, seed: u64) {
    let extent = extent_of(layer);
    let seed = xxh3_64_with_seed(layer.name.as_deref().unwrap_or_default(), seed);
    // A layer's only feature is never removed. Many tiles may share the blob, so that could remove the whole layer.
    let is_alone = layer.features.len() == 1;
    for (index, feature) in std::mem::take(&mut layer.features).into_iter().enumerate() {
        let bytes = feature.geometry.as_deref().unwrap_or_default();
        let mut draws = Draws(xxh3_64_with_seed(bytes, seed.wrapping_add(index as u64)));
        let is_chosen = draws.below(FEATURES_PER_EDIT) == 0;
        let geometry = if is_chosen { editable_geometry(&feature, &layer.keys) } else { None };
        let Some(geometry) = geometry else {
            layer.features.push(feature);
            continue;
        };
        let [low, high] = bounds(&geometry.points);
        let is_large = (high[0] - low[0]).max(high[1] - low[1]) > extent / LARGE_PART;
        let only_moves = is_large || is_alone;
        // The feature is removed, copied or moved, with equal chances.
        match draws.below(3) {
            0 if !only_moves => {}
            1 if !only_moves => {
                let copy = shifted(&feature, geometry, &mut draws, extent / COPY_PART);
                layer.features.extend([feature, Feature { id: None, ..copy }]);
            }
            _ => layer.features.push(shifted(&feature, geometry, &mut draws, extent / MOVE_PART)),
        }
    }
}

/// Returns a copy of the feature that has moved by 1 to `reach` units on each axis.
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
