//! Pairs two sets of shapes by nearness.
//!
//! The cost of a pair is a *squared* distance. With this cost, if a cluster of shapes moves together, the cheapest
//! pairing matches each shape with itself, however far the cluster moved. Matching each shape with its nearest
//! neighbour does not have that property.
//!
//! Small sets are paired exactly, with the Hungarian algorithm. For large sets, clusters that moved by one common shift
//! are paired first, and the remaining shapes are paired within the squares of ever coarser grids.

use std::cmp::Reverse;

use itertools::Itertools;
use pathfinding::kuhn_munkres::kuhn_munkres_min;
use pathfinding::matrix::Matrix;

use super::Sides;
use crate::base::feature::Point;
use crate::base::feature::rings::bounds;

/// The exact pairing takes `smaller² × larger` steps for sets of these sizes. Sets that need more steps are split
/// first.
const MAX_EXACT_STEPS: usize = 24 * 24 * 24;
/// The maximum number of shifted clusters to look for.
const MAX_CLUSTERS: usize = 16;

/// A summary of a shape in four points: the mean of its vertices, two corners of its bounding box, and its first
/// vertex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Signature {
    mean: Point,
    low: Point,
    high: Point,
    first: Point,
}

impl Signature {
    pub fn of(points: &[Point]) -> Self {
        let [low, high] = bounds(points);
        let count = points.len().max(1) as i64;
        let mean = [0, 1].map(|axis| {
            low[axis] + points.iter().fold(0_i64, |sum, point| sum.saturating_add(point[axis] - low[axis])) / count
        });
        Self { mean, low, high, first: points.first().copied().unwrap_or_default() }
    }

    /// Returns the sum of the squared distances between the points of two signatures. Each distance is capped, so that
    /// a sum of costs cannot overflow even with extreme coordinates.
    pub fn cost(&self, other: &Self) -> i64 {
        let squared = |step: i64| step.abs().min(1 << 22).pow(2);
        let between = |a: Point, b: Point| squared(a[0] - b[0]) + squared(a[1] - b[1]);
        let corners = between(self.low, other.low) + between(self.high, other.high);
        between(self.mean, other.mean) + corners + between(self.first, other.first)
    }

    fn shifted(self, [dx, dy]: Point) -> Self {
        let shift = |[x, y]: Point| [x + dx, y + dy];
        Self { mean: shift(self.mean), low: shift(self.low), high: shift(self.high), first: shift(self.first) }
    }
}

/// A signature, and its index in the list that the caller gave.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct NumberedSignature {
    signature: Signature,
    index: usize,
}

fn numbered(signatures: &[Signature]) -> Vec<NumberedSignature> {
    signatures.iter().enumerate().map(|(index, &signature)| NumberedSignature { signature, index }).collect()
}

fn indices(old: &NumberedSignature, new: &NumberedSignature) -> Sides<usize> {
    Sides { old: old.index, new: new.index }
}

fn can_pair_exactly(old: &[NumberedSignature], new: &[NumberedSignature]) -> bool {
    let fewer = old.len().min(new.len());
    fewer <= 1 || old.len().saturating_mul(new.len()).saturating_mul(fewer) <= MAX_EXACT_STEPS
}

/// Returns the cheapest pairing, which gives a partner to every shape of the smaller set.
fn pair_exactly(old: &[NumberedSignature], new: &[NumberedSignature]) -> Vec<Sides<usize>> {
    if old.len() > new.len() {
        return pair_exactly(new, old).into_iter().map(Sides::swapped).collect();
    }
    match old {
        [] => Vec::new(),
        [only] => {
            let nearest = new.iter().min_by_key(|other| only.signature.cost(&other.signature));
            Vec::from_iter(nearest.map(|other| indices(only, other)))
        }
        _ => {
            let costs = Matrix::from_fn(old.len(), new.len(), |(a, b)| old[a].signature.cost(&new[b].signature));
            let (_, chosen) = kuhn_munkres_min(&costs);
            old.iter().zip(chosen).map(|(shape, partner)| indices(shape, &new[partner])).collect()
        }
    }
}

/// Returns the pairs in which the new shape is exactly the old one moved by `shift`. Both sets must be sorted.
fn pairs_with_shift(old: &[NumberedSignature], new: &[NumberedSignature], shift: Point) -> Vec<Sides<usize>> {
    // A shift keeps the order of the signatures, so one merge finds all pairs.
    let merged = old.iter().merge_join_by(new, |a, b| a.signature.shifted(shift).cmp(&b.signature));
    merged.filter_map(|pair| pair.both()).map(|(a, b)| indices(a, b)).collect()
}

/// Returns the positions of the first, the middle and the last shape.
fn probes(shapes: &[NumberedSignature]) -> [Point; 3] {
    [0, shapes.len() / 2, shapes.len() - 1].map(|at| shapes[at].signature.mean)
}

/// Looks for one shift that maps many old shapes exactly onto new shapes, and returns those pairs.
///
/// Both sets must be sorted. The shifts to try come from their first, middle and last shapes. Returns `None` if even
/// the best shift matches only a small share of the shapes.
fn shifted_cluster(old: &[NumberedSignature], new: &[NumberedSignature]) -> Option<Vec<Sides<usize>>> {
    let shifts = probes(old).into_iter().zip(probes(new)).map(|(a, b)| [b[0] - a[0], b[1] - a[1]]).dedup();
    let candidates = shifts.map(|shift| (shift, pairs_with_shift(old, new, shift)));
    let (_, best) = candidates.max_by_key(|([dx, dy], pairs)| (pairs.len(), Reverse(dx.abs() + dy.abs())))?;
    let fair_share = (old.len().min(new.len()) / MAX_CLUSTERS).max(4);
    (best.len() >= fair_share).then_some(best)
}

/// The state of a pairing of two large sets.
struct Assignment {
    unpaired: Sides<Vec<NumberedSignature>>,
    is_paired: Sides<Vec<bool>>,
    pairs: Vec<Sides<usize>>,
}

impl Assignment {
    fn new(mut unpaired: Sides<Vec<NumberedSignature>>) -> Self {
        unpaired.old.sort_unstable();
        unpaired.new.sort_unstable();
        let is_paired = unpaired.as_ref().map(|shapes| vec![false; shapes.len()]);
        Self { unpaired, is_paired, pairs: Vec::new() }
    }

    fn rest_is_small(&self) -> bool {
        can_pair_exactly(&self.unpaired.old, &self.unpaired.new)
    }

    fn accept(&mut self, pairs: Vec<Sides<usize>>) {
        for pair in &pairs {
            self.is_paired.old[pair.old] = true;
            self.is_paired.new[pair.new] = true;
        }
        for (shapes, is_paired) in self.unpaired.as_mut().zip(self.is_paired.as_ref()) {
            shapes.retain(|shape| !is_paired[shape.index]);
        }
        self.pairs.extend(pairs);
    }

    fn pair_shifted_clusters(&mut self) {
        for _ in 0..MAX_CLUSTERS {
            if self.rest_is_small() {
                return;
            }
            let Some(cluster) = shifted_cluster(&self.unpaired.old, &self.unpaired.new) else { return };
            self.accept(cluster);
        }
    }

    /// Pairs the shapes that share a square of one grid, whose squares have a side of `2^bits`.
    fn pair_within_squares(&mut self, bits: u32, offset: i64) {
        let square = |shape: &NumberedSignature| shape.signature.mean.map(|at| (at + offset) >> bits);
        self.unpaired.old.sort_unstable_by_key(square);
        self.unpaired.new.sort_unstable_by_key(square);
        let squares = self.unpaired.as_ref().map(|shapes| shapes.chunk_by(|a, b| square(a) == square(b)));
        let merged = squares.old.merge_join_by(squares.new, |a, b| square(&a[0]).cmp(&square(&b[0])));
        let mut pairs = Vec::new();
        for (old, new) in merged.filter_map(|squares| squares.both()) {
            // A square that is too crowded to pair exactly is paired in sorted order.
            if can_pair_exactly(old, new) {
                pairs.extend(pair_exactly(old, new));
            } else {
                let in_order = old.iter().sorted_unstable().zip(new.iter().sorted_unstable());
                pairs.extend(in_order.map(|(a, b)| indices(a, b)));
            }
        }
        self.accept(pairs);
    }

    /// Pairs the remaining shapes within ever coarser grids. In the coarsest grids, one square contains every shape.
    fn finish(mut self) -> Vec<Sides<usize>> {
        // Each size is tried with three offsets. Two shapes that are less than a third of a square apart then share a
        // square in at least one of the three grids.
        for (bits, third) in (2..=62).step_by(2).cartesian_product(0..3) {
            if self.rest_is_small() {
                break;
            }
            self.pair_within_squares(bits, (1 << bits) / 3 * third);
        }
        self.pairs.extend(pair_exactly(&self.unpaired.old, &self.unpaired.new));
        self.pairs
    }
}

fn total_cost(old: &[Signature], new: &[Signature], pairs: &[Sides<usize>]) -> i128 {
    pairs.iter().map(|pair| i128::from(old[pair.old].cost(&new[pair.new]))).sum()
}

/// Pairs every shape of the smaller set with a shape of the larger set, and returns their indices.
///
/// The pairing is optimal for small sets. The time is close to linear for sets of any size.
pub(super) fn nearest(old: &[Signature], new: &[Signature]) -> Vec<Sides<usize>> {
    let signatures = Sides { old, new };
    let shapes = signatures.map(numbered);
    if can_pair_exactly(&shapes.old, &shapes.new) {
        return pair_exactly(&shapes.old, &shapes.new);
    }
    let mut assignment = Assignment::new(shapes);
    assignment.pair_shifted_clusters();
    if assignment.pairs.is_empty() {
        return assignment.finish();
    }
    // In a regular pattern, a wrong shift also matches many shapes. So the pairing by shifts is used only if it costs
    // no more than the pairing by grids alone.
    let by_shifts = assignment.finish();
    let by_grids = Assignment::new(signatures.map(numbered)).finish();
    if total_cost(old, new, &by_grids) < total_cost(old, new, &by_shifts) { by_grids } else { by_shifts }
}
