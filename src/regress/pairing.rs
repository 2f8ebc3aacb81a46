//! Decides which old feature became which new one.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::assign::{self, Signature};
use crate::canon::Feature;

/// Indices into the old and the new features.
#[derive(Debug, Default)]
pub(super) struct Pairing {
    pub equal: Vec<(usize, usize)>,
    pub changed: Vec<(usize, usize)>,
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
}

/// The features that are still unpaired.
struct Rest<'a> {
    features: [&'a [Feature<'a>]; 2],
    left: [Vec<usize>; 2],
}

impl Rest<'_> {
    /// Offers `pair` each set of features that `order` finds equal. It returns pairs of places in the two sets.
    fn pair_alike(
        &mut self,
        order: impl Fn(&Feature<'_>, &Feature<'_>) -> Ordering,
        mut pair: impl FnMut(&[usize], &[usize], &mut Vec<(usize, usize)>),
        pairs: &mut Vec<(usize, usize)>,
    ) {
        if self.left.iter().any(Vec::is_empty) {
            return;
        }
        let [old, new] = self.features;
        for (left, features) in self.left.iter_mut().zip(self.features) {
            left.sort_by(|&a, &b| order(&features[a], &features[b]));
        }
        let mut before = &self.left[0][..];
        let mut after = &self.left[1][..];
        let first = pairs.len();
        while let (Some(&a), Some(&b)) = (before.first(), after.first()) {
            match order(&old[a], &new[b]) {
                Ordering::Less => before = &before[1..],
                Ordering::Greater => after = &after[1..],
                Ordering::Equal => {
                    let alike = |left: &[usize], features: &[Feature<'_>]| {
                        1 + left[1..].iter().take_while(|&&at| order(&features[at], &old[a]).is_eq()).count()
                    };
                    let (olds, old_rest) = before.split_at(alike(before, old));
                    let (news, new_rest) = after.split_at(alike(after, new));
                    pair(olds, news, pairs);
                    before = old_rest;
                    after = new_rest;
                }
            }
        }
        let mut taken = self.features.map(|features| vec![false; features.len()]);
        pairs[first..].iter().for_each(|&(a, b)| (taken[0][a], taken[1][b]) = (true, true));
        self.left.iter_mut().zip(taken).for_each(|(left, taken)| left.retain(|&at| !taken[at]));
    }
}

impl Pairing {
    /// Features with different ids never pair, so a changed id is always a difference.
    pub fn of<'a>(old: &'a [Feature<'a>], new: &'a [Feature<'a>]) -> Self {
        // Of several equal features, one that kept its place cancels with itself.
        let kept: Vec<bool> = old.iter().zip(new).map(|(a, b)| a == b).collect();
        let left = [old, new].map(|side| (0..side.len()).filter(|&at| kept.get(at) != Some(&true)).collect());
        let equal = kept.iter().positions(|&kept| kept).map(|at| (at, at)).collect();
        let mut rest = Rest { features: [old, new], left };
        let mut pairing = Self { equal, ..Self::default() };
        let in_turn = |olds: &[usize], news: &[usize], pairs: &mut Vec<(usize, usize)>| {
            pairs.extend(olds.iter().copied().zip(news.iter().copied()))
        };
        rest.pair_alike(|a, b| a.cmp(b), in_turn, &mut pairing.equal);

        let ids = |side: &[Feature<'_>]| side.iter().filter_map(|feature| feature.id).sorted_unstable();
        let repeated: FxHashSet<u64> = [old, new]
            .into_iter()
            .flat_map(|side| ids(side).tuple_windows().filter(|(a, b)| a == b).map(|(id, _)| id))
            .collect();
        let by_id = |olds: &[usize], news: &[usize], pairs: &mut Vec<(usize, usize)>| {
            pairs.extend(old[olds[0]].id.filter(|id| !repeated.contains(id)).map(|_| (olds[0], news[0])));
        };
        rest.pair_alike(|a, b| a.id.cmp(&b.id), by_id, &mut pairing.changed);
        rest.pair_alike(
            |a, b| (a.id, a.kind, &a.geometry).cmp(&(b.id, b.kind, &b.geometry)),
            in_turn,
            &mut pairing.changed,
        );

        let by_distance = |olds: &[usize], news: &[usize], pairs: &mut Vec<(usize, usize)>| {
            let signatures = |at: &[usize], side: &[Feature<'_>]| {
                at.iter().map(|&at| Signature::of(&side[at].geometry.points)).collect::<Vec<_>>()
            };
            pairs.extend(
                assign::nearest(&signatures(olds, old), &signatures(news, new))
                    .into_iter()
                    .map(|(a, b)| (olds[a], news[b])),
            );
        };
        rest.pair_alike(
            |a, b| (a.id, a.kind, &a.attributes).cmp(&(b.id, b.kind, &b.attributes)),
            by_distance,
            &mut pairing.changed,
        );
        [pairing.removed, pairing.added] = rest.left;
        pairing
    }

    /// Whether the paired features stand in the same order on both sides.
    pub fn keeps_order(&self) -> bool {
        self.equal.iter().chain(&self.changed).sorted_unstable().map(|(_, new)| new).is_sorted()
    }
}
