//! Finds two edges of a ring that cross properly, in exact arithmetic. Touching and overlapping are not crossing.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::Bound;

use crate::base::feature::Point;

/// The quick search compares each edge with at most this many others on average. After that, the sweep takes over.
const QUICK_TRIES: usize = 64;

/// An edge whose ends are ordered by x and then by y, so that the sweep treats a vertical edge like a steep one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct SweptEdge {
    left: Point,
    right: Point,
}

/// Returns the sign of the cross product, which tells on which side of the line from `a` to `b` the point `c` lies.
#[inline]
fn turn(a: Point, b: Point, c: Point) -> Ordering {
    (i128::from(b[0] - a[0]) * i128::from(c[1] - a[1])).cmp(&(i128::from(b[1] - a[1]) * i128::from(c[0] - a[0])))
}

impl SweptEdge {
    #[inline]
    fn crosses(&self, other: &Self) -> bool {
        let separates_ends =
            |a: &Self, b: &Self| turn(a.left, a.right, b.left) as i8 * turn(a.left, a.right, b.right) as i8 == -1;
        separates_ends(self, other) && separates_ends(other, self)
    }
}

/// Orders edges along the sweep line. This is a total order as long as the sweep has not passed a crossing.
impl Ord for SweptEdge {
    fn cmp(&self, other: &Self) -> Ordering {
        let side = |base: &Self, later: &Self| {
            turn(base.left, base.right, later.left).then_with(|| turn(base.left, base.right, later.right))
        };
        let across = if self.left >= other.left { side(other, self) } else { side(self, other).reverse() };
        across.then_with(|| (self.left, self.right).cmp(&(other.left, other.right)))
    }
}

impl PartialOrd for SweptEdge {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The sweep line reaches one end of an edge.
struct SweepEvent {
    edge: SweptEdge,
    starts: bool,
}

impl SweepEvent {
    fn point(&self) -> Point {
        if self.starts { self.edge.left } else { self.edge.right }
    }
}

#[derive(Default)]
pub(crate) struct Crossings {
    edges: Vec<SweptEdge>,
}

impl Crossings {
    /// Finds two edges that cross, and returns one end of each. The ring is treated as closed, even if it does not end
    /// on its start.
    pub fn find(&mut self, ring: &[Point]) -> Option<[Point; 2]> {
        self.load(ring);
        self.quick().unwrap_or_else(|| self.sweep()).map(|pair| pair.map(|edge| edge.left))
    }

    fn load(&mut self, ring: &[Point]) {
        self.edges.clear();
        let mut previous = ring.last().copied().unwrap_or_default();
        for &point in ring {
            if point != previous {
                self.edges.push(SweptEdge { left: point.min(previous), right: point.max(previous) });
            }
            previous = point;
        }
        self.edges.sort_unstable_by_key(|edge| edge.left[0]);
    }

    /// Compares the pairs of edges whose ranges of x overlap. Returns `None` if there are too many such pairs, and
    /// `Some(None)` if none of them cross.
    fn quick(&self) -> Option<Option<[SweptEdge; 2]>> {
        let mut tries = QUICK_TRIES * self.edges.len();
        for (at, edge) in self.edges.iter().enumerate() {
            let low = edge.left[1].min(edge.right[1]);
            let high = edge.left[1].max(edge.right[1]);
            for other in self.edges[at + 1..].iter().take_while(|other| other.left[0] < edge.right[0]) {
                tries = tries.checked_sub(1)?;
                if other.left[1].max(other.right[1]) > low
                    && other.left[1].min(other.right[1]) < high
                    && edge.crosses(other)
                {
                    return Some(Some([*edge, *other]));
                }
            }
        }
        Some(None)
    }

    /// Runs the Shamos-Hoey sweep. It relies on the first crossing being between neighbours on the sweep line.
    fn sweep(&mut self) -> Option<[SweptEdge; 2]> {
        self.edges.sort_unstable_by_key(|edge| (edge.left, edge.right));
        self.edges.dedup();
        let ends = |&edge: &SweptEdge| [true, false].map(|starts| SweepEvent { edge, starts });
        let mut events: Vec<SweepEvent> = self.edges.iter().flat_map(ends).collect();
        // At one point, the edges that end there leave the sweep line before any new edge enters it.
        events.sort_unstable_by_key(|event| (event.point(), event.starts, event.edge.left, event.edge.right));
        let mut line: BTreeSet<SweptEdge> = BTreeSet::new();
        for SweepEvent { edge, starts } in events {
            let below = line.range(..edge).next_back().copied();
            let above = line.range((Bound::Excluded(edge), Bound::Unbounded)).next().copied();
            // A new edge gets two neighbours. When an edge ends, its two neighbours become neighbours of each other.
            let neighbours =
                if starts { [below.zip(Some(edge)), above.zip(Some(edge))] } else { [below.zip(above), None] };
            if let Some((a, b)) = neighbours.into_iter().flatten().find(|(a, b)| a.crosses(b)) {
                return Some([a, b]);
            }
            if starts {
                line.insert(edge)
            } else {
                line.remove(&edge)
            };
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(20_000))]

        // A tiny grid makes shared vertices, overlaps and vertical edges the common case.
        #[test]
        fn both_searches_agree_with_trying_every_pair(ring in prop::collection::vec([0..4_i64, 0..4_i64], 0..9)) {
            let mut crossings = Crossings::default();
            crossings.load(&ring);
            let expected = crossings.edges.iter().array_combinations().any(|[a, b]| a.crosses(b));
            prop_assert_eq!(crossings.quick().unwrap().is_some(), expected);
            prop_assert_eq!(crossings.sweep().is_some(), expected);
        }
    }

    #[test]
    fn a_long_comb_goes_to_the_sweep_which_finds_its_one_crossing() {
        let mut comb: Vec<Point> =
            (0..100_000).flat_map(|y| [[0, 2 * y], [9000, 2 * y + 1]]).chain([[-5, 200_000], [-5, 0]]).collect();
        let mut crossings = Crossings::default();
        assert_eq!(crossings.find(&comb), None);
        assert!(crossings.quick().is_none());
        comb[150_001][1] += 3;
        assert!(crossings.find(&comb).is_some());
    }
}
