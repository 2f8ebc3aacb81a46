//! Small functions for editing a tile, which the ops share.

use crate::base::feature::{Command, CommandId, Geometry, GeometryType, Point, Value};
use crate::base::support::text::lossy;
use crate::read::format::mvt::DEFAULT_EXTENT;
use crate::read::format::mvt::proto::{Feature, Layer, Tile};

pub(super) struct TypedGeometry {
    pub kind: GeometryType,
    pub geometry: Geometry,
}

/// Decodes a feature's geometry. Returns `None` unless it is regular, which means that it splits into valid components.
pub(super) fn regular(feature: &Feature) -> Option<TypedGeometry> {
    let kind = GeometryType(feature.kind?);
    let mut geometry = Geometry::default();
    geometry.decode(feature.geometry.as_ref()?).ok()?;
    geometry.split(kind, &mut Vec::new()).then_some(TypedGeometry { kind, geometry })
}

pub(super) fn name_of(layer: &Layer) -> String {
    lossy(layer.name.as_deref().unwrap_or_default())
}

pub(super) fn extent_of(layer: &Layer) -> i64 {
    layer.extent.unwrap_or(DEFAULT_EXTENT).into()
}

pub(super) fn layer_named<'t>(tile: &'t mut Tile, name: &str) -> Option<&'t mut Layer> {
    tile.layers.iter_mut().find(|layer| name_of(layer) == name)
}

pub(super) fn remove_layer(tile: &mut Tile, name: &str) {
    tile.layers.retain(|layer| name_of(layer) != name);
}

pub(super) fn polygon(rings: impl IntoIterator<Item = Vec<Point>>) -> Geometry {
    let mut geometry = Geometry::default();
    for ring in rings {
        let line_to = Command { id: CommandId::Line, count: ring.len() as u32 - 1 };
        geometry.commands.extend([Command::MOVE, line_to, Command::CLOSE]);
        geometry.points.extend(ring);
    }
    geometry
}

pub(super) fn point(at: Point) -> Geometry {
    Geometry { points: vec![at], commands: vec![Command::MOVE] }
}

pub(super) fn segment(from: Point, to: Point) -> Geometry {
    Geometry { points: vec![from, to], commands: vec![Command::MOVE, Command { id: CommandId::Line, count: 1 }] }
}

/// Returns a square with the winding of an outer ring.
pub(super) fn square([x, y]: Point, side: i64) -> Vec<Point> {
    vec![[x, y], [x + side, y], [x + side, y + side], [x, y + side]]
}

/// Returns a square with the winding of a hole.
pub(super) fn hole(corner: Point, side: i64) -> Vec<Point> {
    square(corner, side).into_iter().rev().collect()
}

/// Returns a feature with no id and no attributes.
pub(super) fn plain_feature(kind: GeometryType, geometry: &Geometry) -> Feature {
    let mut feature = Feature { kind: Some(kind.0), ..Feature::default() };
    feature.set_geometry(geometry);
    feature
}

pub(super) fn text(words: String) -> Value<'static> {
    Value::String(words.into_bytes().into())
}
