//! Measures one feature's geometry. The results are the same on every platform, because IEEE 754 defines the exact
//! result of each operation that is used here, including the square root.

use super::headings::LineSums;
use super::{Amounts, TILE_AREA, TILE_WIDTH};
use crate::base::feature::{CommandId, Geometry, GeometryType, Point};
use crate::snapshot::canon::{HashedFeature, Mark, PathVisitor};

/// The length of each segment is rounded to whole *steps*. One unit of the layer's coordinates has this many steps.
const LENGTH_STEPS: u64 = 16;

/// The measurements that the census keeps for one geometry.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct MeasuredGeometry {
    pub inside_tile: Amounts,
    /// A hash of the geometry that does not change if a line is reversed.
    pub undirected: Mark,
    /// A hash of the start and end points of the geometry's lines.
    pub ends: Mark,
    /// A hash of those start and end points that does not change if a line is reversed.
    pub undirected_ends: Mark,
}

/// Measures the features of one layer of a tile.
#[derive(Default)]
pub(super) struct Ruler {
    extent: i64,
    /// The factor that converts steps of length to census units.
    length_scale: f64,
    /// The factor that converts a doubled area in the layer's units to an area in census units.
    area_scale: f64,
}

/// Rounds a number to the nearest integer. Its magnitude must be less than 2^51.
///
/// Doubles between 2^52 and 2^53 are exactly the integers. Adding `SHIFT` moves the number into that range, so the
/// addition rounds it and leaves it in the low bits of the sum. This is faster than a cast, and is the same on every
/// platform.
#[inline(always)]
pub(super) fn nearest(number: f64) -> i64 {
    const SHIFT: f64 = (3_u64 << 51) as f64;
    (number + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64
}

/// Returns whether both coordinates are in `0..=extent`. A negative coordinate is huge as a `u64`, so it fails too.
#[inline(always)]
fn is_inside([x, y]: Point, extent: i64) -> bool {
    (x as u64).max(y as u64) <= extent as u64
}

#[inline(always)]
fn mark([x, y]: Point) -> Mark {
    Mark::mix(x as u64, y as u64)
}

/// Returns the part of a segment in which one coordinate is inside the tile. The result is a start and an end, as
/// fractions of the way from `from` to `to`.
fn inside_span(from: i64, to: i64, extent: i64) -> [f64; 2] {
    if from == to {
        return if (0..=extent).contains(&from) { [0.0, 1.0] } else { [0.0, 0.0] };
    }
    let [a, b] = [0, extent].map(|edge| (edge - from) as f64 / (to - from) as f64);
    [a.min(b).clamp(0.0, 1.0), a.max(b).clamp(0.0, 1.0)]
}

/// Returns the fraction of a segment that lies inside a tile.
pub(crate) fn inside_share(from: Point, to: Point, extent: i64) -> f64 {
    let [x, y] = [0, 1].map(|axis| inside_span(from[axis], to[axis], extent));
    (x[1].min(y[1]) - x[0].max(y[0])).max(0.0)
}

/// Returns twice the signed area between an edge and the top of the tile, after every point of the edge is clamped to
/// the tile. The sum over the edges of a ring is twice the ring's area inside the tile.
fn inside_trapezoid(from: Point, to: Point, extent: i64) -> i128 {
    // Most edges outside a tile run along its buffer. Once clamped, they are horizontal or vertical, and need no
    // division.
    let [clamped_from, clamped_to] = [from, to].map(|point| point.map(|coordinate| coordinate.clamp(0, extent)));
    if clamped_from[0] == clamped_to[0] || clamped_from[1] == clamped_to[1] {
        return i128::from(clamped_from[0] - clamped_to[0]) * i128::from(2 * clamped_to[1]);
    }
    // Only the part in which x is inside the tile has any width. That part has up to three straight pieces: before y
    // enters the tile, while y is inside it, and after y leaves it.
    let [start, end] = inside_span(from[0], to[0], extent);
    let [enter, leave] = inside_span(from[1], to[1], extent).map(|share| share.clamp(start, end));
    let height = |share: f64| (from[1] as f64 + share * (to[1] - from[1]) as f64).clamp(0.0, extent as f64);
    let piece = |a: f64, b: f64| (b - a) * (height(a) + height(b));
    let heights = piece(start, enter) + piece(enter, leave) + piece(leave, end);
    ((from[0] - to[0]) as f64 * heights) as i64 as i128
}

/// Measures and hashes the lines of one feature.
struct LineWalk<'a> {
    extent: i64,
    /// The factor that converts the layer's unit of length to census units.
    scale: f64,
    /// The whole length so far, in steps. See [`LENGTH_STEPS`].
    steps: u64,
    /// The part of `steps` that lies outside the tile.
    steps_outside: u64,
    long_segments: u64,
    /// The hash of the current line's first point.
    start: Mark,
    /// The hash of the latest point.
    cursor: Mark,
    /// The sum, over all segments, of the product of the hashes of their two ends. It does not depend on direction.
    segments: Mark,
    ends: Mark,
    undirected_ends: Mark,
    /// Whether some part is not a plain open line. The marks that ignore direction are not used for such a geometry,
    /// because a reversal could not be distinguished from its other irregularities.
    is_irregular: bool,
    /// Twice the signed area of the current line. It is used only if the line ends where it starts.
    double_area: i64,
    headings: &'a mut LineSums,
}

impl<'a> LineWalk<'a> {
    #[inline(always)]
    fn new(ruler: &Ruler, headings: &'a mut LineSums) -> Self {
        Self {
            extent: ruler.extent,
            scale: ruler.length_scale * LENGTH_STEPS as f64,
            steps: 0,
            steps_outside: 0,
            long_segments: 0,
            start: Mark::default(),
            cursor: Mark::default(),
            segments: Mark::default(),
            ends: Mark::default(),
            undirected_ends: Mark::default(),
            is_irregular: false,
            double_area: 0,
            headings,
        }
    }
}

impl PathVisitor for LineWalk<'_> {
    #[inline(always)]
    fn start(&mut self, at: Point) {
        self.start = mark(at);
        self.cursor = self.start;
    }

    #[inline(always)]
    fn segment(&mut self, from: Point, to: Point) {
        let dx = (to[0] - from[0]) as f64;
        let dy = (to[1] - from[1]) as f64;
        let steps = nearest((dx * dx + dy * dy).sqrt() * LENGTH_STEPS as f64) as u64;
        let mut steps_inside = steps;
        if !(is_inside(from, self.extent) & is_inside(to, self.extent)) {
            steps_inside = (steps as f64 * inside_share(from, to, self.extent)) as u64;
            self.steps_outside = self.steps_outside.wrapping_add(steps.saturating_sub(steps_inside));
        }
        self.steps = self.steps.wrapping_add(steps);
        self.long_segments += u64::from(steps_inside >= self.extent as u64 * LENGTH_STEPS * 3 / 4);
        self.double_area = self.double_area.wrapping_add((from[0] - to[0]).wrapping_mul(from[1] + to[1]));
        let end = mark(to);
        self.segments += self.cursor.times(end);
        self.cursor = end;
    }

    #[inline(always)]
    fn end(&mut self, first: Point, last: Point, is_open_line: bool) {
        self.headings.add_line(first, last, std::mem::take(&mut self.double_area), self.scale);
        self.ends += Mark::mix(self.start.0, self.cursor.0);
        self.undirected_ends += Mark::mix(self.start.times(self.cursor).0, 0);
        self.is_irregular |= !is_open_line;
    }
}

/// Adds up twice the signed area of a polygon's rings, and the part of that area that is outside the tile.
#[derive(Default)]
struct RingWalk {
    extent: i64,
    double_area: i128,
    double_area_outside: i128,
}

impl PathVisitor for RingWalk {
    #[inline(always)]
    fn segment(&mut self, from: Point, to: Point) {
        let trapezoid = i128::from(from[0] - to[0]) * i128::from(from[1] + to[1]);
        self.double_area = self.double_area.wrapping_add(trapezoid);
        if !(is_inside(from, self.extent) & is_inside(to, self.extent)) {
            let outside = trapezoid.wrapping_sub(inside_trapezoid(from, to, self.extent));
            self.double_area_outside = self.double_area_outside.wrapping_add(outside);
        }
    }

    #[inline(always)]
    fn end(&mut self, first: Point, last: Point, _is_open_line: bool) {
        self.segment(last, first);
    }
}

/// Counts the points inside the tile.
#[derive(Default)]
struct PointWalk {
    extent: i64,
    inside: u64,
    /// The smallest point inside the tile, comparing x first and then y.
    smallest_inside: Option<Point>,
}

impl PathVisitor for PointWalk {
    #[inline(always)]
    fn start(&mut self, at: Point) {
        // A point on the far edge belongs to the next tile.
        if is_inside(at, self.extent - 1) {
            self.inside += 1;
            self.smallest_inside = Some(self.smallest_inside.map_or(at, |smallest| smallest.min(at)));
        }
    }
}

/// Finds the smallest vertex that lies inside the tile.
struct VertexWalk(PointWalk);

impl PathVisitor for VertexWalk {
    fn start(&mut self, at: Point) {
        self.0.start(at);
    }

    fn segment(&mut self, _from: Point, to: Point) {
        self.0.start(to);
    }
}

/// Visits a decoded geometry. This is the slow equivalent of `PlainStream::walk`.
fn walk_decoded(geometry: &Geometry, visitor: &mut impl PathVisitor) {
    // These are the first and the latest point of the current path.
    let mut path: Option<[Point; 2]> = None;
    let is_regular = geometry.is_grammatical(GeometryType::LINE);
    for (command, points) in geometry.steps() {
        for &point in points {
            if command.id == CommandId::Move {
                if let Some([first, last]) = path {
                    visitor.end(first, last, is_regular);
                }
                visitor.start(point);
                path = Some([point; 2]);
            } else {
                // Before any MoveTo, the cursor is at the origin.
                let [first, last] = path.unwrap_or([point, [0; 2]]);
                visitor.segment(last, point);
                path = Some([first, point]);
            }
        }
    }
    if let Some([first, last]) = path {
        visitor.end(first, last, is_regular);
    }
}

/// Visits a feature's geometry, and returns the visitor. A geometry that is not a plain stream is first decoded into
/// `scratch`.
#[inline(always)]
fn walk<V: PathVisitor>(feature: &HashedFeature<'_>, scratch: &mut Geometry, mut visitor: V) -> V {
    match feature.plain {
        Some(stream) => stream.walk(&mut visitor),
        None => {
            scratch.decode(feature.geometry).expect("it has just been hashed");
            walk_decoded(scratch, &mut visitor);
        }
    }
    visitor
}

/// Returns the fraction of its tile that a polygon feature covers, measured in the same way as in the census.
pub(crate) fn share_covered(polygon: &Geometry, extent: i64) -> f64 {
    let extent = extent.max(1);
    let mut rings = RingWalk { extent, ..RingWalk::default() };
    walk_decoded(polygon, &mut rings);
    rings.double_area.wrapping_sub(rings.double_area_outside).unsigned_abs() as f64 / 2.0 / (extent as f64).powi(2)
}

impl Ruler {
    pub fn new(extent: u32) -> Self {
        let width = f64::from(extent.max(1));
        Self {
            extent: extent.max(1).into(),
            length_scale: (TILE_WIDTH / LENGTH_STEPS) as f64 / width,
            area_scale: (TILE_AREA / 2) as f64 / (width * width),
        }
    }

    #[inline(always)]
    fn walk_points(&self, feature: &HashedFeature<'_>, scratch: &mut Geometry) -> PointWalk {
        walk(feature, scratch, PointWalk { extent: self.extent, ..PointWalk::default() })
    }

    /// Returns the feature's smallest vertex that lies inside the tile, in census units.
    pub fn position(&self, feature: &HashedFeature<'_>, scratch: &mut Geometry) -> Option<[u64; 2]> {
        let vertices = walk(feature, scratch, VertexWalk(PointWalk { extent: self.extent, ..PointWalk::default() }));
        Some(vertices.0.smallest_inside?.map(|coordinate| coordinate as u64 * TILE_WIDTH / self.extent as u64))
    }

    /// Measures a feature, and adds its lines to `headings`.
    #[inline(always)]
    pub fn measure(
        &self,
        feature: &HashedFeature<'_>,
        scratch: &mut Geometry,
        headings: &mut LineSums,
    ) -> MeasuredGeometry {
        let extent = self.extent;
        let inside_tile = Amounts { features: 1, ..Amounts::default() };
        let mut measured =
            MeasuredGeometry { inside_tile, undirected: feature.parts.geometry.mark(), ..MeasuredGeometry::default() };
        match feature.parts.kind {
            GeometryType::POINT => measured.inside_tile.points = self.walk_points(feature, scratch).inside,
            GeometryType::LINE => {
                let line = walk(feature, scratch, LineWalk::new(self, headings));
                let steps_inside = line.steps.wrapping_sub(line.steps_outside);
                measured.inside_tile.length = (steps_inside as f64 * self.length_scale) as u64;
                measured.inside_tile.long_segments = line.long_segments;
                if !line.is_irregular {
                    measured.undirected = Mark::mix(line.segments.0, line.undirected_ends.0);
                    measured.ends = line.ends;
                    measured.undirected_ends = line.undirected_ends;
                }
            }
            GeometryType::POLYGON => {
                // Map viewers treat the first ring's winding as the outer winding, so the sign of the sum is ignored.
                let rings = walk(feature, scratch, RingWalk { extent, ..RingWalk::default() });
                let inside = rings.double_area.wrapping_sub(rings.double_area_outside).unsigned_abs();
                measured.inside_tile.area = (u64::try_from(inside).unwrap_or(u64::MAX) as f64 * self.area_scale) as u64;
            }
            _ => {}
        }
        measured
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;
    use proptest::strategy::ValueTree;

    use super::{LineSums, MeasuredGeometry, Ruler};
    use crate::base::feature::Geometry;
    use crate::snapshot::canon::{HashedFeature, Hasher, Observer, Policy};
    use crate::testing::pairs::tile_pair;
    use crate::testing::tiles::{Shape, land, line, polygon, raw};

    /// Asserts that each feature measures the same on the fast path as after decoding.
    #[derive(Default)]
    struct BothWays(Vec<MeasuredGeometry>);

    impl Observer for BothWays {
        fn feature(&mut self, feature: &HashedFeature<'_>) {
            let [mut fast, mut plain] = [LineSums::default(); 2];
            let measured = Ruler::new(4096).measure(feature, &mut Geometry::default(), &mut fast);
            let decoded = HashedFeature { plain: None, ..*feature };
            assert_eq!(measured, Ruler::new(4096).measure(&decoded, &mut Geometry::default(), &mut plain));
            assert_eq!(fast, plain);
            self.0.extend(feature.plain.map(|_| measured));
        }
    }

    fn measured(shape: Shape) -> MeasuredGeometry {
        let mut observer = BothWays::default();
        Hasher::new(&Policy::default()).observed_tile(&land([shape]), &mut observer).unwrap();
        observer.0[0]
    }

    #[test]
    fn a_plain_stream_measures_as_its_decoded_geometry_does() {
        let mut runner = proptest::test_runner::TestRunner::deterministic();
        let mut observer = BothWays::default();
        for _ in 0..1000 {
            let (tiles, policy) = tile_pair().new_tree(&mut runner).unwrap().current();
            Hasher::new(&policy).observed_tile(&tiles[1], &mut observer).unwrap();
        }
        assert!(observer.0.len() > 200, "only {} features took the fast path", observer.0.len());
    }

    #[test]
    fn every_short_stream_of_possible_commands_measures_as_its_decoded_geometry_does() {
        let mut observer = BothWays::default();
        let policy = Policy::default();
        let mut hasher = Hasher::new(&policy);
        let tails =
            (0..=5).flat_map(|length| itertools::repeat_n([2, 9, 10, 15, 18], length).multi_cartesian_product());
        for (tail, kind) in tails.cartesian_product(1..=3) {
            let stream = raw(kind, &[&[9, 300, 15][..], &tail].concat());
            // The second feature provides bytes for reads that go past the first. Most of the streams are invalid.
            let _ = hasher.observed_tile(&land([stream, raw(0, &[15; 40])]), &mut observer);
        }
        assert!(observer.0.len() > 200, "only {} features took the fast path", observer.0.len());
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(100))]

        #[test]
        fn the_area_inside_is_that_of_the_pixels_covered(corners in [[-3000..7000, -3000..7000], [-3000..7000, -3000..7000], [-3000..7000, -3000..7000]]) {
            let side = |a: [i32; 2], b: [i32; 2], [x, y]: [i32; 2]| (b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0]);
            let covers = |at: [i32; 2]| (0..3).all(|n| side(corners[n], corners[(n + 1) % 3], at) == side(corners[0], corners[1], at));
            let pixels = (0..128 * 128).filter(|n| covers([n % 128 * 32 + 16, n / 128 * 32 + 16])).count() as u64;
            let area = measured(polygon(&[corners.to_vec()])).inside_tile.area;
            prop_assert!((area / (32 * 32)).abs_diff(pixels) < 60, "{area} for {pixels} pixels");
        }
    }

    #[test]
    fn a_line_counts_only_inside_the_tile_and_is_the_same_undirected_either_way() {
        let forth = measured(line(&[[-1000, 10], [5000, 10], [5000, 900], [4000, 900]]));
        let back = measured(line(&[[4000, 900], [5000, 900], [5000, 10], [-1000, 10]]));
        assert!((4190..=4192).contains(&forth.inside_tile.length) && forth.inside_tile.long_segments == 1);
        assert!(forth.undirected == back.undirected && forth.undirected_ends == back.undirected_ends);
        assert!(forth.ends != back.ends);
        assert!(forth.undirected != measured(line(&[[-1000, 10], [5001, 10], [5000, 900], [4000, 900]])).undirected);
    }
}
