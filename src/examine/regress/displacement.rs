//! Measures how far a feature moved: the largest distance from a vertex of either side to the nearest segment of the
//! other side.

use rstar::primitives::GeomWithData;
use rstar::{AABB, PointDistance, RTree, RTreeObject};

use crate::base::feature::{GeometryType, Point};
use crate::snapshot::canon::CanonicalFeature;

/// Up to this many segments, trying each is quicker than building a tree of them.
const MAX_UNINDEXED: usize = 256;
/// The segments to try first for a vertex, as offsets from the segment that was found for the previous vertex.
const LIKELY_STEPS: [isize; 9] = [0, 1, -1, 2, -2, 3, 4, 5, 6];

/// A point with floating-point coordinates, in the units of its layer.
pub(super) type RealPoint = [f64; 2];

pub(super) fn real(point: Point) -> RealPoint {
    point.map(|at| at as f64)
}

#[derive(Clone, Copy)]
pub(super) struct RealSegment {
    start: RealPoint,
    end: RealPoint,
}

/// The position of a point relative to the infinite line through a segment.
pub(super) struct Projection {
    /// The nearest point on the line is at `along / squared_length` of the way from the segment's start to its end.
    pub along: f64,
    pub squared_length: f64,
    pub squared_distance: f64,
}

impl RealSegment {
    pub fn new(start: Point, end: Point) -> Self {
        Self { start: real(start), end: real(end) }
    }

    #[inline]
    pub fn project(&self, point: RealPoint) -> Projection {
        let dx = self.end[0] - self.start[0];
        let dy = self.end[1] - self.start[1];
        let px = point[0] - self.start[0];
        let py = point[1] - self.start[1];
        let squared_length = dx * dx + dy * dy;
        let cross = dx * py - dy * px;
        let squared_distance = if squared_length == 0.0 { px * px + py * py } else { cross * cross / squared_length };
        Projection { along: dx * px + dy * py, squared_length, squared_distance }
    }
}

impl RTreeObject for RealSegment {
    type Envelope = AABB<RealPoint>;

    fn envelope(&self) -> Self::Envelope {
        AABB::from_corners(self.start, self.end)
    }
}

impl PointDistance for RealSegment {
    /// The distance comes from the cross product and not from the nearest point, which would be rounded. So a point on
    /// the segment has a distance of exactly 0.
    #[inline]
    fn distance_2(&self, point: &RealPoint) -> f64 {
        let projection = self.project(*point);
        if projection.along <= 0.0 {
            self.start.distance_2(point)
        } else if projection.along >= projection.squared_length {
            self.end.distance_2(point)
        } else {
            projection.squared_distance
        }
    }
}

/// Returns the segments of a feature. A single point becomes a segment of length 0.
fn segments(feature: &CanonicalFeature<'_>) -> Vec<RealSegment> {
    if feature.kind == GeometryType::POINT {
        return feature.geometry.points.iter().map(|&point| RealSegment::new(point, point)).collect();
    }
    let mut segments = Vec::with_capacity(feature.geometry.points.len());
    for path in feature.geometry.paths().iter() {
        match *path {
            [point] => segments.push(RealSegment::new(point, point)),
            _ => segments.extend(path.windows(2).map(|pair| RealSegment::new(pair[0], pair[1]))),
        }
    }
    segments
}

/// Whether a feature's points, lines or rings come within `reach` of a point.
pub(crate) fn is_within(feature: &CanonicalFeature<'_>, point: RealPoint, reach: f64) -> bool {
    segments(feature).iter().any(|segment| segment.distance_2(&point) <= reach * reach)
}

/// R-trees for finding a segment near a point. They are built only when none of the guessed segments is near enough.
struct SegmentIndex {
    /// The first point of each segment. In both trees, the data is the index of the segment.
    starts: RTree<GeomWithData<RealPoint, usize>>,
    segments: RTree<GeomWithData<RealSegment, usize>>,
}

impl SegmentIndex {
    fn new(segments: &[RealSegment]) -> Self {
        let numbered = segments.iter().enumerate();
        let starts = numbered.clone().map(|(index, segment)| GeomWithData::new(segment.start, index)).collect();
        let segments = numbered.map(|(index, segment)| GeomWithData::new(*segment, index)).collect();
        Self { starts: RTree::bulk_load(starts), segments: RTree::bulk_load(segments) }
    }

    /// Returns the index of any segment within reach of a point, or that of the nearest segment if none is within
    /// reach.
    ///
    /// Where many long segments cross, all their bounding boxes contain the point. A search for the nearest segment is
    /// slow there, so the searches that can stop at the first hit come first.
    fn find(&self, point: RealPoint, squared_reach: f64) -> usize {
        if let Some(start) = self.starts.locate_within_distance(point, squared_reach).next() {
            return start.data;
        }
        let within_reach = self.segments.locate_within_distance(point, squared_reach).next();
        within_reach.or_else(|| self.segments.nearest_neighbor(point)).expect("there are segments").data
    }
}

/// Increases `reach` to the smallest whole distance within which every vertex has a segment, and returns it.
fn widen(mut reach: f64, vertices: &[Point], segments: &[RealSegment]) -> f64 {
    if segments.is_empty() {
        return reach;
    }
    let mut index = None;
    let mut last = 0_usize;
    for (number, vertex) in vertices.iter().map(|&vertex| real(vertex)).enumerate() {
        // Only the largest distance matters, so any segment within the current reach will do. A vertex is usually near
        // the segment of the previous vertex, or the segment with its own number, so those are tried first.
        let squared_reach = reach * reach;
        let squared_distance = |at: usize| segments[at].distance_2(&vertex);
        let after_last = LIKELY_STEPS.iter().filter_map(|&step| last.checked_add_signed(step));
        let mut guesses = after_last.chain([number]).filter(|&at| at < segments.len());
        if let Some(guess) = guesses.find(|&at| squared_distance(at) <= squared_reach) {
            last = guess;
            continue;
        }
        last = if segments.len() <= MAX_UNINDEXED {
            let distances = (0..segments.len()).map(|at| (at, squared_distance(at)));
            distances.min_by(|(_, a), (_, b)| a.total_cmp(b)).map_or(0, |(at, _)| at)
        } else {
            index.get_or_insert_with(|| SegmentIndex::new(segments)).find(vertex, squared_reach)
        };
        reach = reach.max(squared_distance(last).sqrt().ceil());
    }
    reach
}

/// Returns the displacement between two features, in extent units and rounded up.
pub(super) fn between(old: &CanonicalFeature<'_>, new: &CanonicalFeature<'_>) -> u64 {
    let one_way = widen(0.0, &old.geometry.points, &segments(new));
    widen(one_way, &new.geometry.points, &segments(old)) as u64
}
