//! A quick proof that a ring is simple, which means that it neither crosses nor touches itself. Most rings are simple.
//! Earcut always tessellates such a ring correctly if it has no holes, so both earcut and the search for crossings can
//! be skipped.

use crate::base::feature::Point;

/// A small ring has fewer vertices than this, so a `u64` has a bit for each of its edges.
const SMALL: usize = 64;
/// Most rings have fewer vertices than this. For them, zeroing arrays of size `SMALL` would cost more than the proof.
const TINY: usize = 12;
/// Coordinates must be within this distance of 0. They then fit 15 bits, and earcut's floating-point products are
/// exact.
const FARTHEST: i64 = 1 << 14;
/// Each edge of a large ring is compared with at most this many others on average. After that, the proof gives up.
const TRIES_PER_EDGE: usize = 64;
/// The top bit of each of the four 16-bit lanes of a word.
const LANE_TOPS: u64 = 0x8000_8000_8000_8000;
const LANE_REST: u64 = !LANE_TOPS;

/// A point with `FARTHEST` added to each coordinate, so that neither is negative.
type Vertex = [i16; 2];

/// Returns 1 or -1 for the side of the line from `a` to `b` on which `c` lies, and 0 if it is on the line.
fn side(a: Vertex, b: Vertex, c: Vertex) -> i32 {
    let step = |to: Vertex, axis: usize| i32::from(to[axis] - a[axis]);
    (step(b, 0) * step(c, 1)).cmp(&(step(b, 1) * step(c, 0))) as i32
}

/// Packs an edge's bounding box into four 16-bit lanes: the low corner, and then the high corner subtracted from
/// 0x7fff.
fn packed_box(a: Vertex, b: Vertex) -> u64 {
    let corner = |x: i16, y: i16| x as u64 | (y as u64) << 16;
    corner(a[0].min(b[0]), a[1].min(b[1])) | (corner(a[0].max(b[0]), a[1].max(b[1])) ^ 0x7fff_7fff) << 32
}

/// Whether two edges cross or touch. It is also true for any two edges that lie on one straight line.
#[inline(always)]
fn edges_meet([a, b]: [Vertex; 2], [c, d]: [Vertex; 2]) -> bool {
    (side(a, b, c) * side(a, b, d) <= 0) & (side(c, d, a) * side(c, d, b) <= 0)
}

/// Whether a ring has four corners that all turn the same way, as most buildings do. Such a ring is simple.
#[inline(always)]
fn is_convex_quadrilateral(ring: &[Point]) -> bool {
    let &[a, b, c, d, last] = ring else { return false };
    let all_bits = [a, b, c, d].as_flattened().iter().fold(0, |bits, at| bits | (at + FARTHEST));
    if last != a || !(0..2 * FARTHEST).contains(&all_bits) {
        return false;
    }
    let [a, b, c, d] = [a, b, c, d].map(|[x, y]| [(x + FARTHEST) as i16, (y + FARTHEST) as i16]);
    (side(a, b, c) + side(b, c, d) + side(c, d, a) + side(d, a, b)).abs() == 4
}

/// An edge of a large ring: its index in the ring, and its bounding box.
struct BoxedEdge {
    index: usize,
    low: Vertex,
    high: Vertex,
}

#[derive(Default)]
pub(crate) struct SimpleRings {
    vertices: Vec<Vertex>,
    edges: Vec<BoxedEdge>,
}

impl SimpleRings {
    /// Whether the only edges that meet are neighbours, at their shared vertex. It may also return false for a simple
    /// ring that is hard to prove.
    #[inline]
    pub fn is_simple(&mut self, ring: &[Point]) -> bool {
        match ring.len() {
            _ if is_convex_quadrilateral(ring) => true,
            0..TINY => is_small_and_simple::<TINY>(ring),
            TINY..SMALL => is_small_and_simple::<SMALL>(ring),
            _ => self.is_large_and_simple(ring),
        }
    }

    /// Compares the pairs of edges whose ranges of x overlap.
    fn is_large_and_simple(&mut self, ring: &[Point]) -> bool {
        if !ring.as_flattened().iter().all(|at| (-FARTHEST..FARTHEST).contains(at)) {
            return false;
        }
        self.vertices.clear();
        self.vertices.extend(ring.iter().chain(ring.first()).map(|point| point.map(|at| (at + FARTHEST) as i16)));
        self.vertices.dedup();
        self.edges.clear();
        self.edges.extend(self.vertices.array_windows().enumerate().map(|(index, [a, b])| BoxedEdge {
            index,
            low: [a[0].min(b[0]), a[1].min(b[1])],
            high: [a[0].max(b[0]), a[1].max(b[1])],
        }));
        self.edges.sort_unstable_by_key(|edge| edge.low[0]);
        let ends = |edge: &BoxedEdge| [self.vertices[edge.index], self.vertices[edge.index + 1]];
        let mut tries = TRIES_PER_EDGE * self.edges.len();
        for (at, edge) in self.edges.iter().enumerate() {
            for other in self.edges[at + 1..].iter().take_while(|other| other.low[0] <= edge.high[0]) {
                tries -= 1;
                // Neighbouring edges always meet, so they are skipped. The first and the last edge are neighbours too.
                let apart = edge.index.abs_diff(other.index);
                let may_meet = (other.low[1] <= edge.high[1]) & (edge.low[1] <= other.high[1]) & (apart > 1);
                if tries == 0 || (may_meet && apart + 1 < self.edges.len() && edges_meet(ends(edge), ends(other))) {
                    return false;
                }
            }
        }
        true
    }
}

/// Compares the pairs of edges whose bounding boxes overlap. The ring must have fewer than `ROOM` vertices.
fn is_small_and_simple<const ROOM: usize>(ring: &[Point]) -> bool {
    let Some(last) = ring.last() else { return false };
    let mut vertices = [[0; 2]; ROOM];
    let mut boxes = [0; ROOM];
    let mut edges = 0;
    let mut bits = 0;
    let mut previous = last.map(|at| (at + FARTHEST) as i16);
    for [x, y] in ring.iter().map(|point| point.map(|at| at + FARTHEST)) {
        let vertex = [x as i16, y as i16];
        vertices[edges] = previous;
        boxes[edges] = packed_box(previous, vertex);
        bits |= x | y;
        // A repeated vertex makes no edge, so the next edge overwrites this one.
        edges += usize::from(vertex != previous);
        previous = vertex;
    }
    // `bits` is the OR of all shifted coordinates, so it is in range only if each of them is.
    if !(0..2 * FARTHEST).contains(&bits) {
        return false;
    }
    vertices[edges] = previous;
    (2..edges).all(|at| {
        // Two boxes overlap if no lane of this subtraction borrows.
        let reach = (boxes[at] ^ LANE_REST).rotate_left(32) | LANE_TOPS;
        let overlaps = |other: &u64| u64::from((reach - other) & LANE_TOPS == LANE_TOPS);
        // `near` has a bit for each earlier edge whose box overlaps. The neighbours of this edge are left out: the one
        // before it, and the first edge if this is the last.
        let mut near = boxes[..at - 1].iter().rev().fold(0, |near, other| near << 1 | overlaps(other))
            & !u64::from(at + 1 == edges);
        while near != 0 {
            let other = near.trailing_zeros() as usize;
            if edges_meet([vertices[at], vertices[at + 1]], [vertices[other], vertices[other + 1]]) {
                return false;
            }
            near &= near - 1;
        }
        true
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::crossing::Crossings;
    use super::*;

    proptest! {
            #![proptest_config(crate::testing::seeded(100_000))]

    // The vertices are sorted around a point, and then one is moved. So many rings are simple, and many are nearly so.
            #[test]
            fn a_simple_ring_has_no_crossing_and_tessellates_exactly(
                mut ring in prop::collection::vec([-4..5_i64, -4..5_i64], 1..14),
                (from, to) in (0..14_usize, 0..14_usize),
            ) {
                ring.sort_by(|a, b| (a[1] as f64).atan2(a[0] as f64).total_cmp(&(b[1] as f64).atan2(b[0] as f64)));
                let moved = ring.remove(from % ring.len());
                ring.insert(to % (ring.len() + 1), moved);
                ring.push(ring[0]);
                prop_assert_eq!(SimpleRings::default().is_large_and_simple(&ring), is_small_and_simple::<SMALL>(&ring));
                prop_assert!(!is_convex_quadrilateral(&ring) || is_small_and_simple::<SMALL>(&ring));
                if is_small_and_simple::<SMALL>(&ring) {
                    let vertices = ring.iter().map(|point| point.map(|at| at as f64));
                    let mut triangles = Vec::<u32>::new();
                    earcut::Earcut::new().earcut(vertices.clone(), &[], &mut triangles);
                    prop_assert_eq!(earcut::deviation(vertices, &[], &triangles), 0.0);
                    prop_assert_eq!(Crossings::default().find(&ring), None);
                }
            }
        }

    proptest! {
            #![proptest_config(crate::testing::seeded(500))]

    // Earcut indexes a ring of this size, so it runs different code than for a small ring.
            #[test]
            fn a_large_simple_ring_tessellates_exactly(
                upper in prop::collection::vec(1..9_i64, 50..90),
                lower in prop::collection::vec(-8..1_i64, 50..90),
            ) {
                let there = upper.iter().zip(0..).map(|(&y, x)| [x / 2 * 3 + x % 2, y]);
                let back = lower.iter().zip(0..).map(|(&y, x)| [x * 2, y]).collect::<Vec<_>>();
                let ring: Vec<Point> = there.chain([[200, 9], [200, -9]]).chain(back.into_iter().rev()).collect();
                prop_assert!(SimpleRings::default().is_simple(&ring));
                let vertices = ring.iter().map(|point| point.map(|at| at as f64));
                let mut triangles = Vec::<u32>::new();
                earcut::Earcut::new().earcut(vertices.clone(), &[], &mut triangles);
                prop_assert_eq!(earcut::deviation(vertices, &[], &triangles), 0.0);
            }
        }

    #[test]
    fn an_l_shaped_building_is_simple_and_one_that_touches_itself_is_not() {
        assert!(is_small_and_simple::<SMALL>(&[[0, 0], [9, 0], [9, 4], [4, 4], [4, 9], [0, 9], [0, 0], [0, 0]]));
        assert!(!is_small_and_simple::<SMALL>(&[[0, 0], [9, 0], [9, 4], [4, 0], [4, 9], [0, 9], [0, 0]]));
    }
}
