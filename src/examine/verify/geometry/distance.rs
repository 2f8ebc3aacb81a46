//! Measures where a feature lies in relation to a point, a box or its tile.

use crate::base::feature::rings::{Polygon, Ring};
use crate::base::feature::{Paths, Point};
use crate::snapshot::census::inside_share;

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

/// Returns the distance from a point to a line, or to a path of one vertex.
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

/// Returns the length of the parts of a line that lie inside a tile of this extent, or on its edges.
pub(crate) fn length_inside(path: &[Point], extent: i64) -> f64 {
    let mut length = 0.0;
    for &[from, to] in path.array_windows() {
        let whole = ((to[0] - from[0]) as f64).hypot((to[1] - from[1]) as f64);
        length += inside_share(from, to, extent) * whole;
    }
    length
}

/// Whether a line, or a path of one vertex, has any point in the box from `low` to `high`.
pub(crate) fn enters(path: &[Point], low: [f64; 2], high: [f64; 2]) -> bool {
    path.iter().zip(path.iter().skip(1).chain(path.last())).any(|(&from, &to)| edge_enters(from, to, low, high))
}

/// An edge meets a box if their bounding boxes overlap, and the box's corners are not all on one side of the edge.
fn edge_enters(from: Point, to: Point, low: [f64; 2], high: [f64; 2]) -> bool {
    let (from, to) = (real(from), real(to));
    let overlaps = (0..2).all(|axis| from[axis].min(to[axis]) <= high[axis] && from[axis].max(to[axis]) >= low[axis]);
    let corners = [low, [low[0], high[1]], [high[0], low[1]], high];
    let sides = corners.map(|[x, y]| (to[0] - from[0]) * (y - from[1]) - (to[1] - from[1]) * (x - from[0]));
    overlaps && sides.iter().any(|&side| side <= 0.0) && sides.iter().any(|&side| side >= 0.0)
}
