//! Pairs two sets of shapes by nearness.
//!
//! The cost of a pair is a *squared* distance. Under it the cheapest pairing of a cluster that moved together is
//! each shape with itself, however far it went, which is not so for each shape's nearest neighbour.

use itertools::Itertools;
use pathfinding::kuhn_munkres::kuhn_munkres_min;
use pathfinding::matrix::Matrix;

use crate::feature::Point;
use crate::feature::rings::bounds;

/// The exact pairing takes the square of the smaller set times the larger. Past this, sets are cut up first.
const MAX_EXACT_STEPS: usize = 24 * 24 * 24;
const MAX_CLUSTERS: usize = 16;

/// A shape's mean vertex, the corners of its box, and its first vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature([Point; 4]);

impl Signature {
    pub fn of(points: &[Point]) -> Self {
        let [low, high] = bounds(points);
        let count = points.len().max(1) as i64;
        let mean = [0, 1].map(|axis| {
            low[axis] + points.iter().fold(0_i64, |sum, point| sum.saturating_add(point[axis] - low[axis])) / count
        });
        Self([mean, low, high, points.first().copied().unwrap_or_default()])
    }

    /// Capped for absurd coordinates, so that no sum of costs can overflow.
    pub fn cost(&self, other: &Self) -> i64 {
        self.0.as_flattened().iter().zip(other.0.as_flattened()).map(|(a, b)| (a - b).abs().min(1 << 22).pow(2)).sum()
    }

    fn shifted(self, [dx, dy]: Point) -> Self {
        Self(self.0.map(|[x, y]| [x + dx, y + dy]))
    }
}

/// A shape and its index.
type Item = (Signature, usize);

fn is_small(old: &[Item], new: &[Item]) -> bool {
    old.len().min(new.len()) <= 1
        || old.len().saturating_mul(new.len()).saturating_mul(old.len().min(new.len())) <= MAX_EXACT_STEPS
}

fn exact(old: &[Item], new: &[Item], pairs: &mut Vec<(usize, usize)>) {
    let flipped = old.len() > new.len();
    let (few, many) = if flipped { (new, old) } else { (old, new) };
    let pair = |a: &Item, b: &Item| if flipped { (b.1, a.1) } else { (a.1, b.1) };
    match few {
        [] => {}
        [only] => pairs.extend(many.iter().min_by_key(|other| only.0.cost(&other.0)).map(|other| pair(only, other))),
        _ => {
            let (_, chosen) =
                kuhn_munkres_min(&Matrix::from_fn(few.len(), many.len(), |(a, b)| few[a].0.cost(&many[b].0)));
            pairs.extend(few.iter().zip(chosen).map(|(a, b)| pair(a, &many[b])));
        }
    }
}

/// The pairs that one shift maps exactly onto each other, if they are a fair share. Both sets are sorted.
fn cluster(old: &[Item], new: &[Item]) -> Option<Vec<(usize, usize)>> {
    let places = |side: &[Item]| [0, side.len() / 2, side.len() - 1].map(|at| side[at].0.0[0]);
    let shifts = places(old).into_iter().zip(places(new)).map(|(a, b)| [b[0] - a[0], b[1] - a[1]]).dedup();
    let matched = |shift: Point| {
        let both = old.iter().merge_join_by(new, |a, b| a.0.shifted(shift).cmp(&b.0)).filter_map(|pair| pair.both());
        (both.map(|(a, b)| (a.1, b.1)).collect::<Vec<_>>(), std::cmp::Reverse(shift[0].abs() + shift[1].abs()))
    };
    let (best, _) = shifts.map(matched).max_by_key(|(pairs, nearness)| (pairs.len(), *nearness))?;
    (best.len() >= (old.len().min(new.len()) / MAX_CLUSTERS).max(4)).then_some(best)
}

/// Pairs the shapes that share a square of one grid.
fn within_squares(sides: &mut [Vec<Item>; 2], shift: u32, offset: i64, pairs: &mut Vec<(usize, usize)>) {
    let square = |item: &Item| item.0.0[0].map(|at| (at + offset) >> shift);
    sides.iter_mut().for_each(|side| side.sort_unstable_by_key(square));
    let [old, new] = sides.each_ref().map(|side| side.chunk_by(|a, b| square(a) == square(b)));
    for (old, new) in old.merge_join_by(new, |a, b| square(&a[0]).cmp(&square(&b[0]))).filter_map(|pair| pair.both()) {
        if is_small(old, new) {
            exact(old, new, pairs);
        } else {
            pairs.extend(old.iter().sorted_unstable().zip(new.iter().sorted_unstable()).map(|(a, b)| (a.1, b.1)));
        }
    }
}

/// Pairs up to `clusters` exact shifts first, then the rest by ever coarser grids. Also says whether it found a shift.
fn in_stages(mut sides: [Vec<Item>; 2], clusters: usize) -> (Vec<(usize, usize)>, bool) {
    let mut taken = sides.each_ref().map(|side| vec![false; side.len()]);
    let mut done = 0;
    let mut pairs = Vec::new();
    let mut drop_paired = |sides: &mut [Vec<Item>; 2], pairs: &[(usize, usize)]| {
        pairs[std::mem::replace(&mut done, pairs.len())..]
            .iter()
            .for_each(|&(a, b)| (taken[0][a], taken[1][b]) = (true, true));
        sides.iter_mut().zip(&taken).for_each(|(side, taken)| side.retain(|item| !taken[item.1]));
    };
    sides.iter_mut().for_each(|side| side.sort_unstable());
    for _ in 0..clusters {
        let Some(found) = (!is_small(&sides[0], &sides[1])).then(|| cluster(&sides[0], &sides[1])).flatten() else {
            break;
        };
        pairs.extend(found);
        drop_paired(&mut sides, &pairs);
    }
    let shifted = !pairs.is_empty();
    // Two shapes nearer than a third of a square share one in some of three staggered grids.
    // The last grids hold everything.
    for (shift, third) in (2..=62).step_by(2).cartesian_product(0..3) {
        if is_small(&sides[0], &sides[1]) {
            break;
        }
        within_squares(&mut sides, shift, (1 << shift) / 3 * third, &mut pairs);
        drop_paired(&mut sides, &pairs);
    }
    exact(&sides[0], &sides[1], &mut pairs);
    (pairs, shifted)
}

/// Pairs every shape of the smaller set. Exact for small sets, and close to linear in time for any.
pub(super) fn nearest(old: &[Signature], new: &[Signature]) -> Vec<(usize, usize)> {
    let sides = || [old, new].map(|side| side.iter().copied().zip(0..).collect::<Vec<Item>>());
    let [before, after] = sides();
    let mut pairs = Vec::new();
    if is_small(&before, &after) {
        exact(&before, &after, &mut pairs);
        return pairs;
    }
    // In a regular pattern a wrong shift matches many shapes too, so a pairing by shifts must prove the cheaper.
    let (pairs, shifted) = in_stages([before, after], MAX_CLUSTERS);
    let cost = |pairs: &[(usize, usize)]| pairs.iter().map(|&(a, b)| i128::from(old[a].cost(&new[b]))).sum::<i128>();
    shifted.then(|| in_stages(sides(), 0).0).filter(|other| cost(other) < cost(&pairs)).unwrap_or(pairs)
}
