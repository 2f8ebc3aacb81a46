//! The ops that change one feature or layer of one tile, and need to know nothing of other tiles.

use xxhash_rust::xxh3::xxh3_64;

use super::Op;
use super::edit::{
    TypedGeometry, extent_of, hole, name_of, plain_feature, point, polygon, regular, segment, square, text,
};
use super::plan::{Plan, Planted, Planting, TileEdit};
use super::search::TileSearch;
use crate::base::feature::{Geometry, GeometryType, Point, Value, double_area};
use crate::base::support::error::Result;
use crate::read::format::mvt::DEFAULT_VERSION;
use crate::read::format::mvt::proto::{Feature, Layer, Tile};

/// How many vertices of a feature `nudge-geometry` tries. Later vertices are no more likely to be free to move.
const VERTICES_TRIED: usize = 8;
/// The maximum size of the tile that the op `tile-size` changes. The tile must start well under the rule's limit, so
/// that the defect exceeds the limit and the twin does not.
const MAX_LIGHT_TILE_BYTES: u32 = 300_000;

pub(super) fn drop_tile(search: &TileSearch<'_>) -> Result<Option<Plan<'static>>> {
    let Some(entry) = search.archive.entries(std::slice::from_ref(&search.within))?.next() else { return Ok(None) };
    let tile = entry?.address();
    Ok(Some(Plan::new(tile.ids(), TileEdit::Remove, Planted::in_tile(tile, None))))
}

/// Applies `edit` to the first layer that it accepts. `edit` returns whether it changed the layer.
pub(super) fn plan(
    op: Op,
    search: &TileSearch<'_>,
    edit: impl Fn(&mut Layer) -> bool,
) -> Result<Option<Plan<'static>>> {
    // Some rules report errors only in one particular layer, so that layer is tried first if the archive declares it.
    let preferred = match op {
        Op::CrossedRing => Some("ocean"),
        Op::DuplicateLine => Some("boundaries"),
        _ => None,
    };
    if let Some(name) = preferred
        && search.declared_layers().iter().any(|layer| layer.name == name)
        && let Some(plan) = edit_first_layer(op, search, Some(name), &edit)?
    {
        return Ok(Some(plan));
    }
    edit_first_layer(op, search, None, &edit)
}

/// Applies `edit` to the first layer that it accepts. If `only` is given, layers with other names are skipped.
fn edit_first_layer(
    op: Op,
    search: &TileSearch<'_>,
    only: Option<&str>,
    edit: impl Fn(&mut Layer) -> bool,
) -> Result<Option<Plan<'static>>> {
    search.first_tile(|entry, mut tile| {
        if op == Op::TileSize && entry.blob.size > MAX_LIGHT_TILE_BYTES {
            return Ok(None);
        }
        let mut layers = tile.layers.iter_mut().filter(|layer| only.is_none_or(|only| name_of(layer) == only));
        let Some(name) = layers.find_map(|layer| edit(layer).then(|| name_of(layer))) else { return Ok(None) };
        let planted = Planted::in_tile(entry.address(), Some(name));
        Ok(Some(Plan::change(entry.address().ids(), move |old: &mut Tile| *old = tile.clone(), planted)))
    })
}

pub(super) fn change_version(layer: &mut Layer) -> bool {
    layer.version = Some(if layer.version.unwrap_or(DEFAULT_VERSION) == 2 { 1 } else { 2 });
    true
}

pub(super) fn nudge_vertex(layer: &mut Layer) -> bool {
    replace_first(layer, nudged)
}

pub(super) fn reverse_rings(layer: &mut Layer) -> bool {
    layer.version == Some(2) && replace_first(layer, with_reversed_rings)
}

/// Reverses every ring of a polygon. Returns `None` unless its first ring has the winding of an outer ring.
fn with_reversed_rings(shape: &TypedGeometry) -> Option<Geometry> {
    let paths = shape.geometry.paths();
    if shape.kind != GeometryType::POLYGON || double_area(paths.get(0)) <= 0 {
        return None;
    }
    // A path repeats its first vertex at the end, but `polygon` expects each vertex once.
    Some(polygon(paths.iter().map(|ring| ring[1..].iter().rev().copied().collect())))
}

/// Adds the polygon that a faulty encoder writes if it assumes that ClosePath moves the cursor back to the ring's
/// start. The hole is then displaced by the last edge of the outer ring.
pub(super) fn add_displaced_hole(layer: &mut Layer) -> bool {
    add_polygon(layer, [square([100, 100], 200), hole([150, 150 + 200], 100)])
}

pub(super) fn add_501_rings(layer: &mut Layer) -> bool {
    let holes = (0..500).map(|number| hole([104 + number % 25 * 8, 104 + number / 25 * 8], 4));
    add_polygon(layer, std::iter::once(square([100, 100], 208)).chain(holes))
}

pub(super) fn add_crossed_ring(layer: &mut Layer) -> bool {
    add_polygon(layer, [vec![[100, 100], [400, 100], [200, 300], [300, 300]]])
}

pub(super) fn repeat_line(layer: &mut Layer) -> bool {
    add_like_first(layer, |shape| (shape.kind == GeometryType::LINE).then(|| shape.geometry.clone()))
}

/// Adds a line that ends far outside the tile. The twin ends at the last coordinate that MapLibre keeps.
pub(super) fn add_far_line(layer: &mut Layer, planting: Planting) -> bool {
    let extent = extent_of(layer);
    let end = if planting == Planting::Twin { 2 * extent } else { 3 * extent };
    let line = segment([extent / 2; 2], [end, extent / 2]);
    layer.features.push(plain_feature(GeometryType::LINE, &line));
    true
}

/// Adds a number and a string under the same key. The twin adds two numbers of different types.
pub(super) fn add_unlike_values(layer: &mut Layer, planting: Planting) -> bool {
    let other = match planting {
        Planting::Defect => text("5".into()),
        Planting::Twin => Value::Double(5.5_f64.to_bits()),
    };
    add_points(layer, [Value::Int(5), other]);
    true
}

/// Adds a long random text, which hardly compresses. The twin's text is a seventh as long.
pub(super) fn add_long_text(layer: &mut Layer, planting: Planting) -> bool {
    let length: u32 = if planting == Planting::Twin { 100_000 } else { 700_000 };
    let printable = |index: u32| char::from(b' ' + (xxh3_64(&index.to_le_bytes()) % 95) as u8);
    add_points(layer, [text((0..length).map(printable).collect())]);
    true
}

/// Adds a point for each value, under the key `planted`.
fn add_points(layer: &mut Layer, values: impl IntoIterator<Item = Value<'static>>) {
    let key = layer.keys.len() as u32;
    layer.keys.push(b"planted".to_vec());
    let point = point([extent_of(layer) / 2; 2]);
    for value in values {
        let tags = vec![key, layer.values.len() as u32];
        value.write(layer.values.push_mut(Vec::new()));
        layer.features.push(Feature { tags, ..plain_feature(GeometryType::POINT, &point) });
    }
}

/// Returns the sign of each ring's area, which tells an outer ring from a hole.
fn windings(geometry: &Geometry) -> Vec<i128> {
    geometry.paths().iter().map(|ring| double_area(ring).signum()).collect()
}

/// Moves one vertex by one unit, in such a way that no outer ring becomes a hole and no hole becomes an outer ring.
fn nudged(TypedGeometry { kind, geometry }: &TypedGeometry) -> Option<Geometry> {
    for (index, vertex) in geometry.points.iter().enumerate().take(VERTICES_TRIED) {
        let is_shared = geometry.points.iter().filter(|point| *point == vertex).count() > 1;
        if is_shared {
            continue;
        }
        for axis in [0, 1] {
            let mut moved = geometry.clone();
            moved.points[index][axis] += 1;
            let meets_another = geometry.points.contains(&moved.points[index]);
            if !meets_another && (*kind != GeometryType::POLYGON || windings(&moved) == windings(geometry)) {
                return Some(moved);
            }
        }
    }
    None
}

/// Returns a copy of the feature with its geometry changed by `edit`, or `None` if `edit` does not accept the geometry.
fn edited(feature: &Feature, edit: impl Fn(&TypedGeometry) -> Option<Geometry>) -> Option<Feature> {
    let geometry = edit(&regular(feature)?)?;
    let mut feature = feature.clone();
    feature.set_geometry(&geometry).then_some(feature)
}

/// Changes the geometry of the first feature that `edit` accepts, and returns whether there was one.
fn replace_first(layer: &mut Layer, edit: impl Fn(&TypedGeometry) -> Option<Geometry>) -> bool {
    for feature in &mut layer.features {
        if let Some(new) = edited(feature, &edit) {
            *feature = new;
            return true;
        }
    }
    false
}

/// Adds an edited copy, without an id, of the first feature that `edit` accepts. Returns whether there was one.
fn add_like_first(layer: &mut Layer, edit: impl Fn(&TypedGeometry) -> Option<Geometry>) -> bool {
    let Some(feature) = layer.features.iter().find_map(|feature| edited(feature, &edit)) else { return false };
    layer.features.push(Feature { id: None, ..feature });
    true
}

/// Adds a polygon with the attributes of the layer's first polygon. Returns false if the layer has no polygon.
fn add_polygon(layer: &mut Layer, rings: impl IntoIterator<Item = Vec<Point>>) -> bool {
    let geometry = polygon(rings);
    add_like_first(layer, |shape| (shape.kind == GeometryType::POLYGON).then(|| geometry.clone()))
}
