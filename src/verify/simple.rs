//! A quick proof that a small ring is simple, which most are. Such a ring cannot cross itself, and as a polygon
//! without holes it always has an ear to cut, so neither the search for crossings nor earcut need run on it.

use crate::mvt::Point;

const MOST_VERTICES: usize = 64;
/// Within this, earcut's floating-point products are exact too.
const FARTHEST: u64 = 1 << 20;

type Vertex = [i32; 2];

fn side(a: Vertex, b: Vertex, c: Vertex) -> i64 {
    (i64::from(b[0] - a[0]) * i64::from(c[1] - a[1]) - i64::from(b[1] - a[1]) * i64::from(c[0] - a[0])).signum()
}

/// Whether no two edges meet but neighbours, at their shared vertex. False may only mean that the ring is large.
pub(super) fn is_small_and_simple(ring: &[Point]) -> bool {
    if ring.len() > MOST_VERTICES || ring.as_flattened().iter().fold(0, |bits, at| bits | at.unsigned_abs()) >= FARTHEST
    {
        return false;
    }
    let Some(first) = ring.first() else { return false };
    let (mut vertices, mut edges) = ([first.map(|at| at as i32); MOST_VERTICES + 2], 0);
    for point in ring[1..].iter().chain([first]) {
        vertices[edges + 1] = point.map(|at| at as i32);
        edges += usize::from(vertices[edges + 1] != vertices[edges]);
    }
    for at in 0..edges {
        let (a, b) = (vertices[at], vertices[at + 1]);
        let (low, high) = ([a[0].min(b[0]), a[1].min(b[1])], [a[0].max(b[0]), a[1].max(b[1])]);
        for other in at + 2..edges - usize::from(at == 0) {
            let (c, d) = (vertices[other], vertices[other + 1]);
            let apart = (c[0].max(d[0]) < low[0])
                | (c[0].min(d[0]) > high[0])
                | (c[1].max(d[1]) < low[1])
                | (c[1].min(d[1]) > high[1]);
            if !apart && side(a, b, c) * side(a, b, d) <= 0 && side(c, d, a) * side(c, d, b) <= 0 {
                return false;
            }
        }
    }
    true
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
            if is_small_and_simple(&ring) {
                let (vertices, mut triangles) = (ring.iter().map(|point| point.map(|at| at as f64)), Vec::<u32>::new());
                earcut::Earcut::new().earcut(vertices.clone(), &[], &mut triangles);
                prop_assert_eq!(earcut::deviation(vertices, &[], &triangles), 0.0);
                prop_assert_eq!(Crossings::default().find(&ring), None);
            }
        }
    }

    #[test]
    fn an_l_shaped_building_is_simple_and_one_that_touches_itself_is_not() {
        assert!(is_small_and_simple(&[[0, 0], [9, 0], [9, 4], [4, 4], [4, 9], [0, 9], [0, 0], [0, 0]]));
        assert!(!is_small_and_simple(&[[0, 0], [9, 0], [9, 4], [4, 0], [4, 9], [0, 9], [0, 0]]));
    }
}
