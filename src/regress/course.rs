//! Whether a feature that moved little still takes the same course: same parts, same roles, same direction, same order.
//!
//! Displacement alone cannot tell. A reversed line, or a hole turned into an island, is displaced by 0.

use itertools::Itertools;
use rstar::PointDistance;

use super::assign::{self, Signature};
use super::displacement::{Segment, real};
use crate::canon::Feature;
use crate::feature::rings::double_area;
use crate::feature::{Component, Geometry, GeometryType, Point};

/// Whether the vertices of `a` can be placed along `b`, each within the tolerance, without ever going back.
fn follows(a: &[Point], b: &[Point], tolerance: f64) -> bool {
    const SLACK: f64 = 1e-9;
    let mut segments = b.windows(2).map(|pair| Segment(real(pair[0]), real(pair[1]))).peekable();
    let mut done = 0.0_f64;
    a.iter().map(|point| real(*point)).all(|point| {
        while let Some(segment) = segments.peek() {
            if segment.distance_2(&point) <= tolerance * tolerance {
                let (along, length, across) = segment.project(point);
                let foot = along / length.max(1.0);
                let reach = ((tolerance * tolerance - across).max(0.0) / length.max(1.0)).sqrt();
                if done <= foot + reach + SLACK {
                    done = done.max(foot - reach);
                    return true;
                }
            }
            segments.next();
            done = 0.0;
        }
        false
    })
}

/// Whether the vertices that did not move come in the same order. This holds whatever the tolerance.
fn keeps_vertex_order(a: &[Point], b: &[Point]) -> bool {
    let [a, b] = [a, b].map(|path| path.iter().copied().zip(0..).sorted_unstable().collect::<Vec<(Point, usize)>>());
    let [once_a, once_b] =
        [&a, &b].map(|sorted| sorted.chunk_by(|p, q| p.0 == q.0).filter(|same| same.len() == 1).flatten());
    let shared =
        once_a.merge_join_by(once_b, |p, q| p.0.cmp(&q.0)).filter_map(|pair| pair.both()).map(|(p, q)| (p.1, q.1));
    let only_permuted = a.iter().map(|vertex| vertex.0).eq(b.iter().map(|vertex| vertex.0));
    !only_permuted && shared.sorted_unstable().map(|(_, place)| place).is_sorted()
}

fn step(from: Point, to: Point) -> [i128; 2] {
    [0, 1].map(|axis| (to[axis] - from[axis]).into())
}

/// Open lines, or rings that end on their start.
fn same_path(a: &[Point], b: &[Point], tolerance: f64) -> bool {
    if a.len() == b.len() && a.iter().zip(b).map(|(p, q)| step(*p, *q)).all_equal() {
        return real(a[0]).distance_2(&real(b[0])) <= tolerance * tolerance;
    }
    let [ax, ay] = step(a[0], a[a.len() - 1]);
    let [bx, by] = step(b[0], b[b.len() - 1]);
    let turned = if [ax, ay] == [0, 0] || [bx, by] == [0, 0] {
        double_area(a).signum() * double_area(b).signum() < 0
    } else {
        ax * bx + ay * by < 0
    };
    // Under a wide tolerance a path follows its own reverse too, and only its heading tells them apart.
    let reversed = turned && follows(&a.iter().rev().copied().collect::<Vec<Point>>(), b, tolerance);
    !reversed && follows(a, b, tolerance) && follows(b, a, tolerance) && keeps_vertex_order(a, b)
}

fn same_ring(a: &[Point], b: &[Point], tolerance: f64, any_start: bool) -> bool {
    let closed = |ring: &[Point], start: usize| [&ring[start..], &ring[..=start]].concat();
    let nearest = |from: usize| {
        (0..b.len())
            .min_by(|&p, &q| real(b[p]).distance_2(&real(a[from])).total_cmp(&real(b[q]).distance_2(&real(a[from]))))
    };
    // A move can change which vertex is the least, and so where a freed ring starts.
    let others = (0..a.len().min(4)).filter(|_| any_start).filter_map(|from| Some((from, nearest(from)?)));
    let mut starts = std::iter::once((0, 0)).chain(others);
    double_area(a).signum() == double_area(b).signum()
        && starts.any(|(from, to)| same_path(&closed(a, from), &closed(b, to), tolerance))
}

/// Whether the two lists pair off by nearness into pairs that all pass.
fn all_pair<T>(a: &[T], b: &[T], points: impl Fn(&T) -> &[Point], test: impl Fn(&T, &T) -> bool) -> bool {
    let [old, new] = [a, b].map(|side| side.iter().map(|item| Signature::of(points(item))).collect::<Vec<_>>());
    a.len() == b.len() && assign::nearest(&old, &new).into_iter().all(|(p, q)| test(&a[p], &b[q]))
}

/// Each component as its point, its line or its rings. `None` if the geometry is irregular.
fn components(geometry: &Geometry, kind: GeometryType) -> Option<Vec<Vec<&[Point]>>> {
    let mut found = Vec::new();
    let paths = |component: &Component| {
        let (commands, mut points) = geometry.part(component);
        commands
            .chunks(3)
            .filter_map(|path| points.split_off(..path.iter().map(|command| command.points()).sum::<usize>()))
            .collect()
    };
    geometry.split(kind, &mut found).then(|| found.iter().map(paths).collect())
}

pub(super) fn is_kept(old: &Feature<'_>, new: &Feature<'_>, tolerance: u64, any_ring_start: bool) -> bool {
    let kind = old.kind;
    let tolerance = tolerance as f64;
    let a = &old.geometry;
    let b = &new.geometry;
    let ring = |a: &&[Point], b: &&[Point]| same_ring(a, b, tolerance, any_ring_start);
    let component = |a: &Vec<&[Point]>, b: &Vec<&[Point]>| match kind {
        GeometryType::POLYGON if any_ring_start => ring(&a[0], &b[0]) && all_pair(&a[1..], &b[1..], |hole| hole, ring),
        GeometryType::POLYGON => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| ring(a, b)),
        _ => same_path(a[0], b[0], tolerance),
    };
    match (components(a, kind), components(b, new.kind)) {
        _ if kind != new.kind => false,
        (Some(a), Some(b)) => all_pair(&a, &b, |paths| paths[0], component),
        (None, None) if a.commands == b.commands => {
            let near =
                a.points.iter().zip(&b.points).all(|(p, q)| real(*p).distance_2(&real(*q)) <= tolerance * tolerance);
            let same = |(a, b): (&[Point], &[Point])| {
                (kind != GeometryType::POLYGON || double_area(a).signum() == double_area(b).signum())
                    && same_path(a, b, tolerance)
            };
            near && a.paths().iter().zip(b.paths().iter()).all(same)
        }
        _ => false,
    }
}
