//! The edits that change one tile's content.

use super::Op;
use crate::feature::rings::double_area;
use crate::feature::{Command, Geometry, GeometryType, Point};
use crate::format::mvt::DEFAULT_VERSION;
use crate::format::mvt::proto::{Feature, Layer, Tile};
use crate::support::text::lossy;

pub(super) fn preferred_layer(op: Op) -> Option<&'static str> {
    match op {
        Op::CrossedRing => Some("ocean"),
        Op::DuplicateLine => Some("boundaries"),
        _ => None,
    }
}

/// Edits the first layer that the op applies to, and returns its name.
pub(super) fn plant(op: Op, tile: &mut Tile, only: Option<&str>) -> Option<String> {
    let name = |layer: &Layer| lossy(layer.name.as_deref().unwrap_or_default());
    let mut layers = tile.layers.iter_mut().filter(|layer| only.is_none_or(|only| name(layer) == only));
    layers.find_map(|layer| plant_in(op, layer).then(|| name(layer)))
}

/// A feature's geometry, if it is regular.
pub(super) fn regular(feature: &Feature) -> Option<(GeometryType, Geometry)> {
    let kind = GeometryType(feature.kind?);
    let mut geometry = Geometry::default();
    geometry.decode(feature.geometry.as_ref()?).ok()?;
    geometry.split(kind, &mut Vec::new()).then_some((kind, geometry))
}

fn polygon(rings: impl IntoIterator<Item = Vec<Point>>) -> Geometry {
    let mut geometry = Geometry::default();
    for ring in rings {
        geometry.commands.extend([
            Command::MOVE,
            Command { id: crate::feature::CommandId::Line, count: ring.len() as u32 - 1 },
            Command::CLOSE,
        ]);
        geometry.points.extend(ring);
    }
    geometry
}

fn outer([x, y]: Point, side: i64) -> Vec<Point> {
    vec![[x, y], [x + side, y], [x + side, y + side], [x, y + side]]
}

fn hole(corner: Point, side: i64) -> Vec<Point> {
    outer(corner, side).into_iter().rev().collect()
}

/// Moves a vertex one unit, in a way that leaves every ring its role.
fn nudged(kind: GeometryType, geometry: &Geometry) -> Option<Geometry> {
    let roles =
        |geometry: &Geometry| geometry.paths().iter().map(|ring| double_area(ring).signum()).collect::<Vec<_>>();
    let moves = (0..geometry.points.len().min(8)).flat_map(|at| [(at, 0), (at, 1)]);
    let moved = |(at, axis): (usize, usize)| {
        let mut moved = geometry.clone();
        moved.points[at][axis] += 1;
        let is_closed_or_touching = geometry.points.iter().filter(|&&point| point == geometry.points[at]).count() > 1
            || geometry.points.contains(&moved.points[at]);
        (!is_closed_or_touching && (kind != GeometryType::POLYGON || roles(&moved) == roles(geometry))).then_some(moved)
    };
    moves.filter_map(moved).next()
}

fn plant_in(op: Op, layer: &mut Layer) -> bool {
    if op == Op::LayerVersion {
        layer.version = Some(if layer.version.unwrap_or(DEFAULT_VERSION) == 2 { 1 } else { 2 });
        return true;
    }
    (0..layer.features.len()).any(|index| {
        let Some((kind, geometry)) = regular(&layer.features[index]) else { return false };
        let (edited, is_addition) = match (op, kind) {
            (Op::NudgeGeometry, _) => (nudged(kind, &geometry), false),
            (Op::ReversedWinding, GeometryType::POLYGON)
                if layer.version == Some(2) && double_area(geometry.paths().get(0)) > 0 =>
            {
                (Some(polygon(geometry.paths().iter().map(|ring| ring[1..].iter().rev().copied().collect()))), false)
            }
            // An encoder that believes the cursor is back at the ring's start puts the hole off by the last edge.
            (Op::ClosepathCursor, GeometryType::POLYGON) => {
                (Some(polygon([outer([100, 100], 200), hole([150, 150 + 200], 100)])), true)
            }
            (Op::RingCap, GeometryType::POLYGON) => {
                let holes = (0..500).map(|number| hole([104 + number % 25 * 8, 104 + number / 25 * 8], 4));
                (Some(polygon(std::iter::once(outer([100, 100], 208)).chain(holes))), true)
            }
            (Op::CrossedRing, GeometryType::POLYGON) => {
                (Some(polygon([vec![[100, 100], [400, 100], [200, 300], [300, 300]]])), true)
            }
            (Op::DuplicateLine, GeometryType::LINE) => (Some(geometry), true),
            _ => return false,
        };
        let mut feature = layer.features[index].clone();
        if !edited.is_some_and(|edited| feature.set_geometry(&edited)) {
            return false;
        }
        if is_addition {
            layer.features.push(Feature { id: None, ..feature })
        } else {
            layer.features[index] = feature
        }
        true
    })
}
