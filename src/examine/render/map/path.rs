//! Converts a feature's geometry to picture units, and writes it as compact SVG path data.

use std::fmt::Write;

use itertools::Itertools;

use super::look::rounded;
use super::{EvaluatedFeature, SIDE};
use crate::base::feature::rings::Polygons;
use crate::base::feature::{GeometryType, Point};
use crate::examine::render::lines::{self, Segment};

pub(super) type Position = [f64; 2];

pub(super) fn distance(from: Position, to: Position) -> f64 {
    let [x, y] = [to[0] - from[0], to[1] - from[1]];
    (x * x + y * y).sqrt()
}

/// Returns the unit vector from one position towards another. The two positions must differ.
pub(super) fn direction(from: Position, to: Position) -> Position {
    let length = distance(from, to);
    [(to[0] - from[0]) / length, (to[1] - from[1]) / length]
}

/// A bounding box in picture units.
#[derive(Clone, Copy)]
pub(super) struct PictureBox {
    pub min: Position,
    pub max: Position,
}

impl PictureBox {
    pub const TILE: Self = Self { min: [0.0; 2], max: [SIDE; 2] };

    pub fn of(positions: &[Position]) -> Self {
        let along = |axis: usize| positions.iter().map(move |position| position[axis]);
        Self {
            min: [0, 1].map(|axis| along(axis).fold(f64::INFINITY, f64::min)),
            max: [0, 1].map(|axis| along(axis).fold(f64::NEG_INFINITY, f64::max)),
        }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { min: self.min.map(|edge| edge - margin), max: self.max.map(|edge| edge + margin) }
    }

    pub fn meets(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] <= other.max[axis] && other.min[axis] <= self.max[axis])
    }

    pub fn contains(self, other: Self) -> bool {
        (0..2).all(|axis| self.min[axis] <= other.min[axis] && other.max[axis] <= self.max[axis])
    }

    pub fn centre(self) -> Position {
        [0, 1].map(|axis| (self.min[axis] + self.max[axis]) / 2.0)
    }

    pub fn area(self) -> f64 {
        (self.max[0] - self.min[0]) * (self.max[1] - self.min[1])
    }
}

/// Converts a layer's points to positions in the picture. Consecutive equal positions are merged.
pub(super) fn scaled(points: &[Point], extent: u32) -> Vec<Position> {
    let scale = SIDE / f64::from(extent.max(1));
    points.iter().map(|point| point.map(|along| (along as f64 * scale).round())).dedup().collect()
}

/// Returns the segments of a feature's lines that come into view, in the units of its layer.
pub(super) fn segments(subject: &EvaluatedFeature<'_>, view: PictureBox) -> Vec<Segment> {
    let paths = subject.feature.geometry.paths();
    let all = paths.iter().flat_map(lines::segments_of);
    all.filter(|segment| view.meets(PictureBox::of(&scaled(segment, subject.layer.extent)))).collect()
}

/// Returns a feature's lines, its rings as MapLibre groups them, or each of its points. Consecutive equal positions are
/// merged.
///
/// All outer rings get the same winding, so that polygons in one path do not cancel each other where they overlap.
pub(super) fn parts(subject: &EvaluatedFeature<'_>) -> Vec<Vec<Position>> {
    let extent = subject.layer.extent;
    let paths = subject.feature.geometry.paths();
    let mut parts = Vec::new();
    match subject.feature.kind {
        GeometryType::POINT => parts.extend(paths.points.chunks(1).map(|point| scaled(point, extent))),
        GeometryType::POLYGON => {
            for polygon in Polygons::of(&paths).iter() {
                for ring in polygon.rings.iter() {
                    let mut positions = scaled(paths.get(ring.index), extent);
                    if positions.first() != positions.last() {
                        positions.push(positions[0]);
                    }
                    if polygon.rings[0].double_area < 0 {
                        positions.reverse();
                    }
                    parts.push(positions);
                }
            }
        }
        _ => parts.extend(paths.iter().map(|line| scaled(line, extent))),
    }
    parts
}

/// Returns the line that runs parallel to `line`, at a distance of `offset` to its right.
pub(super) fn beside(line: &[Position], offset: f64) -> Vec<Position> {
    let directions = line.windows(2).map(|pair| direction(pair[0], pair[1])).collect_vec();
    let Some(last) = directions.len().checked_sub(1) else { return line.to_vec() };
    let mut moved = Vec::with_capacity(line.len());
    for (index, [x, y]) in line.iter().enumerate() {
        let before = directions[index.saturating_sub(1)];
        let after = directions[index.min(last)];
        // The corner is a mitre join. Its length is limited where the line turns back sharply.
        let reach = offset / (1.0 + before[0] * after[0] + before[1] * after[1]).max(0.5);
        moved.push([x - (before[1] + after[1]) * reach, y + (before[0] + after[0]) * reach]);
    }
    moved
}

/// Returns the path data of a circle, as two arcs. Adding 0 to `y` turns `-0` into `0`.
pub(super) fn circle([x, y]: Position, radius: f64) -> String {
    let arc = format!("a{radius} {radius} 0 0 0");
    format!("M{} {}{arc} {across} 0{arc} -{across} 0z", rounded(x - radius), y + 0.0, across = 2.0 * radius)
}

/// Appends the path data of a line or a ring, in relative integer coordinates.
pub(super) fn trace(data: &mut String, part: &[Position]) {
    let mut points = part.iter().map(|position| position.map(|along| along.round() as i64)).dedup().collect_vec();
    let is_closed = points.len() > 2 && points.first() == points.last();
    if is_closed {
        points.pop();
    }
    // A part needs two distinct points to be drawn.
    let [[x, y], _, ..] = points[..] else { return };
    let _ = write!(data, "M{x} {y}l");
    for step in points.windows(2).flat_map(|pair| [0, 1].map(|axis| pair[1][axis].saturating_sub(pair[0][axis]))) {
        let space = if step < 0 || data.ends_with('l') { "" } else { " " };
        let _ = write!(data, "{space}{step}");
    }
    if is_closed {
        data.push('z');
    }
}
