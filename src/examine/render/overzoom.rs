//! Makes a tile above the archive's maximum zoom, by cutting it out of its ancestor at the maximum zoom.
//!
//! The result is a canonical tile like any other, so it is pinned, compared and painted in the same way.

use itertools::Itertools;

use crate::base::feature::rings::Polygons;
use crate::base::feature::{Command, CommandId, Geometry, GeometryType, Point, double_area};
use crate::base::tile::{Address, Cell};
use crate::snapshot::canon::{CanonicalFeature, CanonicalLayer, CanonicalTile};
use crate::snapshot::map_style::MapStyle;

/// How far the geometry reaches past each edge, as a fraction of the side. This keeps the cut edges out of the picture.
const BUFFER: f64 = 0.125;

type Position = [f64; 2];

/// Returns the tile that a map reads in order to draw `tile`. `deepest` is the archive's maximum zoom.
///
/// Up to that zoom, a tile is its own source. Above it, the `maxzoom` of the style's source decides which zoom the map
/// requests.
pub(crate) fn source_of(tile: Address, deepest: u8, style: Option<&MapStyle>) -> Address {
    if tile.z <= deepest {
        return tile;
    }
    let zoom = style.map_or(deepest, |style| style.deepest_zoom(deepest));
    Cell::containing(tile.id(), zoom).ancestor()
}

/// Cuts the tile at `address` out of the tile at `source`, which must be the same tile or an ancestor of it.
pub(crate) fn cut(tile: CanonicalTile<'_>, source: Address, address: Address) -> CanonicalTile<'_> {
    if source == address {
        return tile;
    }
    let mut layers = Vec::new();
    for layer in tile.layers {
        let window = Window::new(source, address, layer.extent);
        let mut features = Vec::new();
        for feature in layer.features {
            let geometry = window.geometry_of(&feature);
            if !geometry.points.is_empty() {
                features.push(CanonicalFeature { geometry, ..feature });
            }
        }
        if !layer.ordered {
            features.sort_unstable();
        }
        if !features.is_empty() {
            // The paint order is left out, because it also describes the features that lie elsewhere.
            layers.push(CanonicalLayer { features, paint_order: Vec::new(), ..layer });
        }
    }
    CanonicalTile { layers }
}

/// One side of a [`Window`].
#[derive(Clone, Copy)]
struct WindowSide {
    axis: usize,
    at: f64,
    /// This is 1 if the inside has the larger coordinates, and -1 if it has the smaller ones.
    inwards: f64,
}

impl WindowSide {
    fn keeps(self, position: Position) -> bool {
        (position[self.axis] - self.at) * self.inwards >= 0.0
    }

    /// Returns where a segment crosses this edge. The result is exactly the same for both directions of the segment.
    fn crossing(self, a: Position, b: Position) -> Position {
        let [from, to] = if a < b { [a, b] } else { [b, a] };
        let other = 1 - self.axis;
        let rise = (to[other] - from[other]) * (self.at - from[self.axis]) / (to[self.axis] - from[self.axis]);
        let mut crossing = [self.at; 2];
        crossing[other] = from[other] + rise;
        crossing
    }

    /// Returns the parts of a line that lie on the inside of this edge.
    fn stretches(self, line: &[Position]) -> Vec<Vec<Position>> {
        let mut stretches = Vec::new();
        let mut stretch = Vec::new();
        for (index, &position) in line.iter().enumerate() {
            if index > 0 && self.keeps(line[index - 1]) != self.keeps(position) {
                stretch.push(self.crossing(line[index - 1], position));
            }
            if self.keeps(position) {
                stretch.push(position);
            } else if !stretch.is_empty() {
                stretches.push(std::mem::take(&mut stretch));
            }
        }
        if !stretch.is_empty() {
            stretches.push(stretch);
        }
        stretches
    }
}

/// The area of the overzoomed tile and its buffer, for one layer. The layer keeps its extent, so its coordinates are
/// scaled up.
struct Window {
    scale: f64,
    /// The top left corner of the overzoomed tile, in the scaled coordinates of the source tile.
    origin: Position,
    edges: [WindowSide; 4],
}

impl Window {
    fn new(source: Address, address: Address, extent: u32) -> Self {
        let levels = address.z - source.z;
        let side = f64::from(extent.max(1));
        let place = [address.x - (source.x << levels), address.y - (source.y << levels)];
        let buffer = (side * BUFFER).ceil();
        let edges = [
            WindowSide { axis: 0, at: -buffer, inwards: 1.0 },
            WindowSide { axis: 0, at: side + buffer, inwards: -1.0 },
            WindowSide { axis: 1, at: -buffer, inwards: 1.0 },
            WindowSide { axis: 1, at: side + buffer, inwards: -1.0 },
        ];
        Self { scale: f64::from(1_u32 << levels), origin: place.map(|index| f64::from(index) * side), edges }
    }

    fn enlarged(&self, points: &[Point]) -> Vec<Position> {
        points.iter().map(|point| [0, 1].map(|axis| point[axis] as f64 * self.scale - self.origin[axis])).collect()
    }

    fn clip_line(&self, line: &[Point]) -> Vec<Vec<Point>> {
        let mut stretches = vec![self.enlarged(line)];
        for edge in self.edges {
            stretches = stretches.iter().flat_map(|stretch| edge.stretches(stretch)).collect();
        }
        // A line that only touches the window leaves one point, which would be drawn as a dot.
        let is_dot = line.iter().all_equal();
        stretches.iter().map(|stretch| rounded(stretch)).filter(|stretch| stretch.len() > 1 || is_dot).collect()
    }

    /// Clips a ring to the window. The result does not repeat its first point. Returns `None` if the ring encloses
    /// nothing in the window.
    fn clip_ring(&self, ring: &[Point]) -> Option<Vec<Point>> {
        // This is the Sutherland-Hodgman algorithm: the ring is clipped to one side of the window at a time.
        let mut positions = self.enlarged(ring);
        for edge in self.edges {
            positions.push(*positions.first()?);
            positions = edge.stretches(&positions).concat();
        }
        let mut clipped = rounded(&positions);
        if clipped.first() == clipped.last() {
            clipped.pop();
        }
        // The ring starts at its smallest vertex, so that the start does not depend on a vertex outside the window.
        let start = clipped.iter().position_min()?;
        clipped.rotate_left(start);
        (double_area(&clipped) != 0).then_some(clipped)
    }

    /// Returns the part of a feature's geometry that lies in the window. It has no points if nothing lies there.
    fn geometry_of(&self, feature: &CanonicalFeature<'_>) -> Geometry {
        let paths = feature.geometry.paths();
        let mut geometry = Geometry::default();
        match feature.kind {
            GeometryType::POINT => {
                geometry.points = paths.points.chunks(1).flat_map(|point| self.clip_line(point).concat()).collect();
                geometry.commands.push(Command { id: CommandId::Move, count: geometry.points.len() as u32 });
            }
            GeometryType::POLYGON => {
                for polygon in Polygons::of(&paths).iter() {
                    let mut rings = polygon.rings.iter().map(|ring| self.clip_ring(paths.get(ring.index)));
                    // The holes are dropped too if nothing is left of the outer ring.
                    let Some(outer) = rings.next().flatten() else { continue };
                    for ring in std::iter::once(outer).chain(rings.flatten()) {
                        add_path(&mut geometry, &ring);
                        geometry.commands.push(Command::CLOSE);
                    }
                }
            }
            _ => {
                for line in paths.iter().flat_map(|line| self.clip_line(line)) {
                    add_path(&mut geometry, &line);
                }
            }
        }
        geometry
    }
}

fn rounded(positions: &[Position]) -> Vec<Point> {
    positions.iter().map(|position| position.map(|along| along.round() as i64)).dedup().collect()
}

/// Appends a line, or a ring that is not yet closed. A line of no length gets a second point, as MVT requires.
fn add_path(geometry: &mut Geometry, path: &[Point]) {
    let path = if let [only] = *path { &[only, only][..] } else { path };
    geometry.commands.push(Command::MOVE);
    geometry.commands.push(Command { id: CommandId::Line, count: path.len() as u32 - 1 });
    geometry.points.extend(path);
}
