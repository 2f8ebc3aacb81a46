//! How a point lies to a feature.

use crate::base::feature::rings::{Polygon, Ring};
use crate::base::feature::{Paths, Point};

fn real(point: Point) -> [f64; 2] {
    point.map(|at| at as f64)
}

/// Whether a point is inside the outer ring, and in none of the holes that are drawn.
pub(crate) fn covers(polygon: &Polygon<'_>, paths: &Paths, point: [f64; 2]) -> bool {
    let encloses = |ring: &Ring| is_inside(paths.get(ring.index), point);
    encloses(&polygon.rings[0]) && !polygon.rings[1..].iter().any(encloses)
}

fn is_inside(ring: &[Point], [x, y]: [f64; 2]) -> bool {
    let mut is_inside = false;
    for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
        let [from_x, from_y] = real(from);
        let [to_x, to_y] = real(to);
        if (from_y > y) != (to_y > y) && x < from_x + (y - from_y) * (to_x - from_x) / (to_y - from_y) {
            is_inside = !is_inside;
        }
    }
    is_inside
}

/// From a point to a line, or to a path of one vertex.
pub(crate) fn distance(path: &[Point], [x, y]: [f64; 2]) -> f64 {
    let to_edge = |(&from, &to): (&Point, &Point)| {
        let [from_x, from_y] = real(from);
        let [right, down] = real([to[0] - from[0], to[1] - from[1]]);
        let along = ((x - from_x) * right + (y - from_y) * down) / (right * right + down * down).max(1.0);
        let share = along.clamp(0.0, 1.0);
        (from_x + share * right - x).hypot(from_y + share * down - y)
    };
    path.iter().zip(path.iter().skip(1).chain(path.last())).map(to_edge).fold(f64::INFINITY, f64::min)
}

/// The length of the parts of a line that lie inside a tile of this extent, or on its edges.
pub(crate) fn length_inside(path: &[Point], extent: f64) -> f64 {
    let mut length = 0.0;
    for &[from, to] in path.array_windows() {
        let (from, to) = (real(from), real(to));
        // The part that is inside runs between these two shares of the edge.
        let (mut start, mut end) = (0.0_f64, 1.0_f64);
        for axis in [0, 1] {
            let step = to[axis] - from[axis];
            if step != 0.0 {
                let [at_near_side, at_far_side] = [0.0, extent].map(|side| (side - from[axis]) / step);
                start = start.max(at_near_side.min(at_far_side));
                end = end.min(at_near_side.max(at_far_side));
            } else if !(0.0..=extent).contains(&from[axis]) {
                end = 0.0;
            }
        }
        length += (end - start).max(0.0) * (to[0] - from[0]).hypot(to[1] - from[1]);
    }
    length
}

/// Whether a line, or a path of one vertex, has any point in the box from `low` to `high`.
pub(crate) fn enters(path: &[Point], low: [f64; 2], high: [f64; 2]) -> bool {
    let edge_enters = |(&from, &to): (&Point, &Point)| {
        let (from, to) = (real(from), real(to));
        let overlaps = |axis: usize| from[axis].min(to[axis]) <= high[axis] && from[axis].max(to[axis]) >= low[axis];
        let side = |x: f64, y: f64| (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]);
        let corners = [side(low[0], low[1]), side(low[0], high[1]), side(high[0], low[1]), side(high[0], high[1])];
        overlaps(0) && overlaps(1) && corners.iter().any(|it| *it <= 0.0) && corners.iter().any(|it| *it >= 0.0)
    };
    path.iter().zip(path.iter().skip(1).chain(path.last())).any(edge_enters)
}
