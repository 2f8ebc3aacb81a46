//! Decides whether a feature that moved only a little keeps its structure: the same parts, the same outer rings and
//! holes, the same direction and the same order of vertices.
//!
//! The displacement alone cannot show this. A reversed line, or a hole that became an island, has a displacement of 0.

use itertools::Itertools;
use rstar::PointDistance;

use super::assign::{self, Signature};
use super::displacement::{RealSegment, real};
use crate::base::feature::{Component, Geometry, GeometryType, Point, double_area};
use crate::snapshot::canon::CanonicalFeature;

fn squared_distance(a: Point, b: Point) -> f64 {
    real(a).distance_2(&real(b))
}

/// Returns 1 for an outer ring, -1 for a hole, and 0 for a ring with no area.
fn winding(ring: &[Point]) -> i128 {
    double_area(ring).signum()
}

/// Whether the vertices of `a` can be placed along `b` in order, each within the tolerance, without ever going back.
fn follows(a: &[Point], b: &[Point], tolerance: f64) -> bool {
    /// The allowance for rounding errors.
    const SLACK: f64 = 1e-9;
    let mut segments = b.windows(2).map(|pair| RealSegment::new(pair[0], pair[1])).peekable();
    // This is the fraction of the current segment that earlier vertices have used up.
    let mut passed = 0.0_f64;
    for &point in a {
        let point = real(point);
        loop {
            let Some(segment) = segments.peek() else { return false };
            if segment.distance_2(&point) <= tolerance * tolerance {
                // The vertex can be placed from `foot - reach` to `foot + reach`, as fractions of the segment.
                let projection = segment.project(point);
                let squared_length = projection.squared_length.max(1.0);
                let foot = projection.along / squared_length;
                let reach = ((tolerance * tolerance - projection.squared_distance).max(0.0) / squared_length).sqrt();
                if passed <= foot + reach + SLACK {
                    passed = passed.max(foot - reach);
                    break;
                }
            }
            segments.next();
            passed = 0.0;
        }
    }
    true
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct IndexedVertex {
    point: Point,
    index: usize,
}

fn sorted_vertices(path: &[Point]) -> Vec<IndexedVertex> {
    path.iter().enumerate().map(|(index, &point)| IndexedVertex { point, index }).sorted_unstable().collect()
}

/// Returns the vertices whose point occurs only once in the path.
fn visited_once(sorted: &[IndexedVertex]) -> impl Iterator<Item = &IndexedVertex> {
    sorted.chunk_by(|a, b| a.point == b.point).filter(|visits| visits.len() == 1).flatten()
}

/// Whether the vertices that did not move come in the same order. This is required however large the tolerance is.
///
/// Two paths with exactly the same vertices fail, because the caller has already found that they are not identical.
fn keeps_vertex_order(a: &[Point], b: &[Point]) -> bool {
    let a = sorted_vertices(a);
    let b = sorted_vertices(b);
    let only_permuted = a.iter().map(|vertex| vertex.point).eq(b.iter().map(|vertex| vertex.point));
    let merged = visited_once(&a).merge_join_by(visited_once(&b), |p, q| p.point.cmp(&q.point));
    let shared = merged.filter_map(|pair| pair.both()).sorted_unstable_by_key(|(in_a, _)| in_a.index);
    !only_permuted && shared.map(|(_, in_b)| in_b.index).is_sorted()
}

fn step(from: Point, to: Point) -> [i128; 2] {
    [0, 1].map(|axis| (to[axis] - from[axis]).into())
}

/// Whether two paths run in opposite directions overall. Open paths are compared by the step from their start to their
/// end. If either path is closed, the windings are compared instead.
fn run_opposite_ways(a: &[Point], b: &[Point]) -> bool {
    let heading_a = step(a[0], a[a.len() - 1]);
    let heading_b = step(b[0], b[b.len() - 1]);
    if heading_a == [0, 0] || heading_b == [0, 0] {
        winding(a) * winding(b) < 0
    } else {
        heading_a[0] * heading_b[0] + heading_a[1] * heading_b[1] < 0
    }
}

/// Whether two paths have the same course, within the tolerance. A ring must repeat its first vertex at the end.
fn same_path(a: &[Point], b: &[Point], tolerance: f64) -> bool {
    let only_shifted = a.len() == b.len() && a.iter().zip(b).map(|(p, q)| step(*p, *q)).all_equal();
    if only_shifted {
        return squared_distance(a[0], b[0]) <= tolerance * tolerance;
    }
    // With a large tolerance, a path also follows its own reverse. Only the overall direction then tells them apart.
    let reversed = run_opposite_ways(a, b) && follows(&a.iter().rev().copied().collect_vec(), b, tolerance);
    !reversed && follows(a, b, tolerance) && follows(b, a, tolerance) && keeps_vertex_order(a, b)
}

/// Returns a ring as a path that starts and ends at the vertex with the index `start`.
fn closed_from(ring: &[Point], start: usize) -> Vec<Point> {
    [&ring[start..], &ring[..=start]].concat()
}

fn nearest_vertex(ring: &[Point], point: Point) -> Option<usize> {
    ring.iter().position_min_by(|&&p, &&q| squared_distance(p, point).total_cmp(&squared_distance(q, point)))
}

/// Whether two rings have the same winding and course. With `any_start`, they may start at different vertices.
fn same_ring(a: &[Point], b: &[Point], tolerance: f64, any_start: bool) -> bool {
    const STARTS_TRIED: usize = 4;
    if winding(a) != winding(b) {
        return false;
    }
    if same_path(&closed_from(a, 0), &closed_from(b, 0), tolerance) {
        return true;
    }
    if !any_start {
        return false;
    }
    // With `any_ring_start`, a canonical ring starts at its smallest vertex. A move can change which vertex that is, so
    // a few other starts are tried.
    for (start_in_a, &vertex) in a.iter().enumerate().take(STARTS_TRIED) {
        if let Some(start_in_b) = nearest_vertex(b, vertex)
            && same_path(&closed_from(a, start_in_a), &closed_from(b, start_in_b), tolerance)
        {
            return true;
        }
    }
    false
}

/// Whether the rings of two polygons match. The first ring of each is its outer ring. With `any_ring_start`, the holes
/// may come in any order.
fn same_polygon(a: &[&[Point]], b: &[&[Point]], tolerance: f64, any_ring_start: bool) -> bool {
    let is_same = |a: &&[Point], b: &&[Point]| same_ring(a, b, tolerance, any_ring_start);
    if any_ring_start {
        is_same(&a[0], &b[0]) && all_pair(&a[1..], &b[1..], |hole| hole, is_same)
    } else {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
    }
}

/// Pairs the items of two lists by nearness, and returns whether the lists are equally long and every pair passes
/// `test`.
fn all_pair<T>(a: &[T], b: &[T], points: impl Fn(&T) -> &[Point], test: impl Fn(&T, &T) -> bool) -> bool {
    let signatures = |items: &[T]| items.iter().map(|item| Signature::of(points(item))).collect_vec();
    a.len() == b.len()
        && assign::nearest(&signatures(a), &signatures(b)).into_iter().all(|pair| test(&a[pair.old], &b[pair.new]))
}

/// Returns the paths of each component: one point, one line, or the rings of one polygon. Returns `None` if the
/// geometry is irregular and cannot be split into components.
fn components(geometry: &Geometry, kind: GeometryType) -> Option<Vec<Vec<&[Point]>>> {
    let mut found = Vec::new();
    if !geometry.split(kind, &mut found) {
        return None;
    }
    Some(found.iter().map(|component| paths_of(geometry, component)).collect())
}

fn paths_of<'g>(geometry: &'g Geometry, component: &Component) -> Vec<&'g [Point]> {
    let (commands, mut points) = geometry.part(component);
    // A ring has three commands. A point or a line has fewer, and is the only path of its component.
    let lengths = commands.chunks(3).map(|path| path.iter().map(|command| command.points()).sum::<usize>());
    lengths.filter_map(|length| points.split_off(..length)).collect()
}

/// Compares two irregular geometries. They have no components, so they must match command by command.
fn same_irregular(a: &Geometry, b: &Geometry, kind: GeometryType, tolerance: f64) -> bool {
    if a.commands != b.commands {
        return false;
    }
    if !a.points.iter().zip(&b.points).all(|(p, q)| squared_distance(*p, *q) <= tolerance * tolerance) {
        return false;
    }
    a.paths().iter().zip(b.paths().iter()).all(|(a, b)| {
        let keeps_winding = kind != GeometryType::POLYGON || winding(a) == winding(b);
        keeps_winding && same_path(a, b, tolerance)
    })
}

/// Whether each component of `old` matches a component of `new` within the tolerance, which is in extent units.
pub(super) fn keeps_structure(
    old: &CanonicalFeature<'_>,
    new: &CanonicalFeature<'_>,
    tolerance: u64,
    any_ring_start: bool,
) -> bool {
    let kind = old.kind;
    if kind != new.kind {
        return false;
    }
    let tolerance = tolerance as f64;
    let same_component = |a: &Vec<&[Point]>, b: &Vec<&[Point]>| match kind {
        GeometryType::POLYGON => same_polygon(a, b, tolerance, any_ring_start),
        _ => same_path(a[0], b[0], tolerance),
    };
    match (components(&old.geometry, kind), components(&new.geometry, kind)) {
        (Some(a), Some(b)) => all_pair(&a, &b, |paths| paths[0], same_component),
        (None, None) => same_irregular(&old.geometry, &new.geometry, kind, tolerance),
        _ => false,
    }
}
