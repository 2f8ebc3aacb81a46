//! How far a feature moved: the greatest distance from a vertex of either side to the segments of the other.

use rstar::{AABB, PointDistance, RTree, RTreeObject};

use crate::canon::Feature;
use crate::feature::{GeometryType, Point};

/// Up to this many segments, trying each is quicker than building a tree of them.
const MAX_UNINDEXED: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Segment(pub [f64; 2], pub [f64; 2]);

pub(super) fn real(point: Point) -> [f64; 2] {
    point.map(|at| at as f64)
}

impl Segment {
    /// Where a point's foot is, as a multiple of the squared length; that squared length; and the squared distance from the line.
    #[inline]
    pub fn project(&self, [x, y]: [f64; 2]) -> (f64, f64, f64) {
        let dx = self.1[0] - self.0[0];
        let dy = self.1[1] - self.0[1];
        let px = x - self.0[0];
        let py = y - self.0[1];
        let length = dx * dx + dy * dy;
        let cross = dx * py - dy * px;
        (dx * px + dy * py, length, if length == 0.0 { px * px + py * py } else { cross * cross / length })
    }
}

impl RTreeObject for Segment {
    type Envelope = AABB<[f64; 2]>;

    fn envelope(&self) -> Self::Envelope {
        AABB::from_corners(self.0, self.1)
    }
}

impl PointDistance for Segment {
    /// From the cross product, not from a rounded foot, so a point on the segment is at exactly 0.
    #[inline]
    fn distance_2(&self, point: &[f64; 2]) -> f64 {
        match self.project(*point) {
            (along, ..) if along <= 0.0 => self.0.distance_2(point),
            (along, length, _) if along >= length => self.1.distance_2(point),
            (.., across) => across,
        }
    }
}

/// A lone point is a segment of no length.
fn segments(feature: &Feature<'_>) -> Vec<Segment> {
    let dot = |point: &Point| Segment(real(*point), real(*point));
    if feature.kind == GeometryType::POINT {
        return feature.geometry.points.iter().map(dot).collect();
    }
    let paths = feature.geometry.paths();
    let mut segments = Vec::with_capacity(feature.geometry.points.len());
    for path in paths.iter() {
        segments.extend(path.windows(2).map(|pair| Segment(real(pair[0]), real(pair[1]))));
        segments.extend(path.first().filter(|_| path.len() == 1).map(dot));
    }
    segments
}

/// Raises `worst` to the greatest squared distance from a vertex of `from` to `to`.
fn raise(mut worst: f64, from: &[Point], to: &[Segment]) -> f64 {
    let mut tree = None;
    let mut last = 0;
    for point in from.iter().map(|point| real(*point)).filter(|_| !to.is_empty()) {
        // A vertex matters only if no segment is within the worst so far, and the last one that was is the likeliest.
        let mut nearest = f64::INFINITY;
        let tries = if to.len() <= MAX_UNINDEXED { to.len() } else { 8 };
        for at in (last..to.len()).chain(0..last).take(tries) {
            let distance = to[at].distance_2(&point);
            if distance < nearest {
                nearest = distance;
                last = at;
            }
            if nearest <= worst {
                break;
            }
        }
        if nearest > worst && tries < to.len() {
            let indexed = to.iter().zip(0..).map(|(segment, at)| rstar::primitives::GeomWithData::new(*segment, at));
            let found = tree
                .get_or_insert_with(|| RTree::bulk_load(indexed.collect()))
                .nearest_neighbor(point)
                .expect("there are segments");
            nearest = found.geom().distance_2(&point);
            last = found.data;
        }
        worst = worst.max(nearest);
    }
    worst
}

/// In extent units, rounded up.
pub(super) fn between(old: &Feature<'_>, new: &Feature<'_>) -> u64 {
    let one_way = raise(0.0, &old.geometry.points, &segments(new));
    raise(one_way, &new.geometry.points, &segments(old)).sqrt().ceil() as u64
}
