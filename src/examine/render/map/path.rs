//! A feature's geometry in the picture's units, and as short path data.

use std::fmt::Write;

use itertools::Itertools;

use super::look::rounded;
use super::{SIDE, Subject};
use crate::base::feature::rings::Polygons;
use crate::base::feature::{GeometryType, Point};
use crate::examine::render::lines::{self, Segment};

pub(super) type Position = [f64; 2];

pub(super) fn distance(from: Position, to: Position) -> f64 {
    let [x, y] = [to[0] - from[0], to[1] - from[1]];
    (x * x + y * y).sqrt()
}

/// Of length 1. The two must differ.
pub(super) fn direction(from: Position, to: Position) -> Position {
    let length = distance(from, to);
    [(to[0] - from[0]) / length, (to[1] - from[1]) / length]
}

#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub least: Position,
    pub greatest: Position,
}

impl Bounds {
    pub const TILE: Self = Self { least: [0.0; 2], greatest: [SIDE; 2] };

    pub fn of(positions: &[Position]) -> Self {
        let along = |axis: usize| positions.iter().map(move |position| position[axis]);
        Self {
            least: [0, 1].map(|axis| along(axis).fold(f64::INFINITY, f64::min)),
            greatest: [0, 1].map(|axis| along(axis).fold(f64::NEG_INFINITY, f64::max)),
        }
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { least: self.least.map(|edge| edge - margin), greatest: self.greatest.map(|edge| edge + margin) }
    }

    pub fn meets(self, other: Self) -> bool {
        (0..2).all(|axis| self.least[axis] <= other.greatest[axis] && other.least[axis] <= self.greatest[axis])
    }

    pub fn holds(self, other: Self) -> bool {
        (0..2).all(|axis| self.least[axis] <= other.least[axis] && other.greatest[axis] <= self.greatest[axis])
    }

    pub fn centre(self) -> Position {
        [0, 1].map(|axis| (self.least[axis] + self.greatest[axis]) / 2.0)
    }

    pub fn area(self) -> f64 {
        (self.greatest[0] - self.least[0]) * (self.greatest[1] - self.least[1])
    }
}

/// Turns a layer's points into positions in the picture. Neighbouring positions differ.
pub(super) fn scaled(points: &[Point], extent: u32) -> Vec<Position> {
    let scale = SIDE / f64::from(extent.max(1));
    points.iter().map(|point| point.map(|along| (along as f64 * scale).round())).dedup().collect()
}

/// The segments of a feature's lines that come into view, in the units of its layer.
pub(super) fn segments(subject: &Subject<'_>, view: Bounds) -> Vec<Segment> {
    let paths = subject.feature.geometry.paths();
    let all = paths.iter().flat_map(lines::segments_of);
    all.filter(|segment| view.meets(Bounds::of(&scaled(segment, subject.layer.extent)))).collect()
}

/// Its lines, its rings as MapLibre groups them, or each of its points. Neighbouring positions differ.
///
/// All outer rings turn the same way, so that polygons in one path do not cancel where they overlap.
pub(super) fn parts(subject: &Subject<'_>) -> Vec<Vec<Position>> {
    let extent = subject.layer.extent;
    let paths = subject.feature.geometry.paths();
    let mut parts = Vec::new();
    match subject.feature.kind {
        GeometryType::POINT => parts.extend(paths.points.chunks(1).map(|point| scaled(point, extent))),
        GeometryType::POLYGON => Polygons::of(&paths).iter().for_each(|polygon| {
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
        }),
        _ => parts.extend(paths.iter().map(|line| scaled(line, extent))),
    }
    parts
}

/// The line that runs beside another, to its right.
pub(super) fn beside(line: &[Position], offset: f64) -> Vec<Position> {
    let directions = line.windows(2).map(|pair| direction(pair[0], pair[1])).collect_vec();
    let Some(last) = directions.len().checked_sub(1) else { return line.to_vec() };
    let moved = |(index, [x, y]): (usize, &Position)| {
        let before = directions[index.saturating_sub(1)];
        let after = directions[index.min(last)];
        // A mitre, cut short where the line turns back.
        let reach = offset / (1.0 + before[0] * after[0] + before[1] * after[1]).max(0.5);
        [x - (before[1] + after[1]) * reach, y + (before[0] + after[0]) * reach]
    };
    line.iter().enumerate().map(moved).collect()
}

/// The path data of a circle, as two arcs. Adding 0 to `y` turns `-0` into `0`.
pub(super) fn circle([x, y]: Position, radius: f64) -> String {
    let arc = format!("a{radius} {radius} 0 0 0");
    format!("M{} {}{arc} {across} 0{arc} -{across} 0z", rounded(x - radius), y + 0.0, across = 2.0 * radius)
}

/// Appends a part in whole, relative coordinates.
pub(super) fn trace(data: &mut String, part: &[Position]) {
    let mut points = part.iter().map(|position| position.map(|along| along.round() as i64)).dedup().collect_vec();
    let is_closed = points.len() > 2 && points.first() == points.last();
    points.truncate(points.len() - usize::from(is_closed));
    let [[x, y], _, ..] = points[..] else { return };
    let _ = write!(data, "M{x} {y}l");
    for step in points.windows(2).flat_map(|pair| [0, 1].map(|axis| pair[1][axis].saturating_sub(pair[0][axis]))) {
        let space = if step < 0 || data.ends_with('l') { "" } else { " " };
        let _ = write!(data, "{space}{step}");
    }
    data.extend(is_closed.then_some('z'));
}
