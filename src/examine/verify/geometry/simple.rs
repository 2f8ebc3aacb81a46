//! A quick proof that a ring is simple, which most are. Such a ring cannot cross itself, and as a polygon
//! without holes it always has an ear to cut, so neither the search for crossings nor earcut need run on it.

use crate::base::feature::Point;

/// A small ring has fewer vertices than a word has bits.
const SMALL: usize = 64;
/// Most have far fewer, and clearing the room for a small one would cost them more than the proof.
const TINY: usize = 12;
/// Within this, a coordinate fits 15 bits, and earcut's floating-point products are exact too.
const FARTHEST: i64 = 1 << 14;
/// How many others an edge of a large ring may be tried against, on average, before the proof is given up.
const TRIES_PER_EDGE: usize = 64;
const LANE_TOPS: u64 = 0x8000_8000_8000_8000;
const LANE_REST: u64 = !LANE_TOPS;

type Vertex = [i16; 2];

fn side(a: Vertex, b: Vertex, c: Vertex) -> i32 {
    let step = |to: Vertex, axis: usize| i32::from(to[axis] - a[axis]);
    (step(b, 0) * step(c, 1)).cmp(&(step(b, 1) * step(c, 0))) as i32
}

/// An edge's box in four 16-bit lanes: its low corner, then its high corner counted from the far side.
fn packed_box(a: Vertex, b: Vertex) -> u64 {
    let corner = |x: i16, y: i16| x as u64 | (y as u64) << 16;
    corner(a[0].min(b[0]), a[1].min(b[1])) | (corner(a[0].max(b[0]), a[1].max(b[1])) ^ 0x7fff_7fff) << 32
}

#[inline(always)]
fn edges_meet([a, b]: [Vertex; 2], [c, d]: [Vertex; 2]) -> bool {
    (side(a, b, c) * side(a, b, d) <= 0) & (side(c, d, a) * side(c, d, b) <= 0)
}

/// An edge of a large ring, by its place in the ring and its box.
struct Edge {
    index: usize,
    low: Vertex,
    high: Vertex,
}

#[derive(Default)]
pub(crate) struct SimpleRings {
    vertices: Vec<Vertex>,
    edges: Vec<Edge>,
}

impl SimpleRings {
    /// Whether no two edges meet but neighbours, at their shared vertex. False may only mean that it is hard to tell.
    #[inline]
    pub fn is_simple(&mut self, ring: &[Point]) -> bool {
        match ring.len() {
            0..TINY => is_small_and_simple::<TINY>(ring),
            TINY..SMALL => is_small_and_simple::<SMALL>(ring),
            _ => self.is_large_and_simple(ring),
        }
    }

    /// Tries the edges whose spans of x overlap.
    fn is_large_and_simple(&mut self, ring: &[Point]) -> bool {
        if !ring.as_flattened().iter().all(|at| (-FARTHEST..FARTHEST).contains(at)) {
            return false;
        }
        self.vertices.clear();
        self.vertices.extend(ring.iter().chain(ring.first()).map(|point| point.map(|at| (at + FARTHEST) as i16)));
        self.vertices.dedup();
        self.edges.clear();
        self.edges.extend(self.vertices.array_windows().enumerate().map(|(index, [a, b])| Edge {
            index,
            low: [a[0].min(b[0]), a[1].min(b[1])],
            high: [a[0].max(b[0]), a[1].max(b[1])],
        }));
        self.edges.sort_unstable_by_key(|edge| edge.low[0]);
        let ends = |edge: &Edge| [self.vertices[edge.index], self.vertices[edge.index + 1]];
        let mut tries = TRIES_PER_EDGE * self.edges.len();
        for (at, edge) in self.edges.iter().enumerate() {
            for other in self.edges[at + 1..].iter().take_while(|other| other.low[0] <= edge.high[0]) {
                tries -= 1;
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

/// The ring has fewer than `ROOM` vertices.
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
        edges += usize::from(vertex != previous);
        previous = vertex;
    }
    if !(0..2 * FARTHEST).contains(&bits) {
        return false;
    }
    vertices[edges] = previous;
    (2..edges).all(|at| {
        // Two boxes overlap if no lane of this subtraction borrows.
        let reach = (boxes[at] ^ LANE_REST).rotate_left(32) | LANE_TOPS;
        let overlaps = |other: &u64| u64::from((reach - other) & LANE_TOPS == LANE_TOPS);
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

        // Sorted round a point and then disturbed, so that many are simple and many only just fail to be.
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

        // Earcut indexes a ring of this size, and so takes other paths than for a small one.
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
