//! Decides which old feature became which new one.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Sides;
use super::assign::{self, Signature};
use crate::snapshot::canon::{Attribute, CanonicalFeature};

/// The result of pairing, as indices into the old and the new features.
#[derive(Debug, Default)]
pub(super) struct Pairing {
    pub equal: Vec<Sides<usize>>,
    pub changed: Vec<Sides<usize>>,
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
}

/// The features that have no partner yet.
struct Unpaired<'a> {
    features: Sides<&'a [CanonicalFeature<'a>]>,
    indices: Sides<Vec<usize>>,
}

impl Unpaired<'_> {
    /// Splits the unpaired features into sets that are equal under `order`, and calls `pair` with the indices of each
    /// set that occurs on both sides. Returns the pairs that `pair` made, and removes their features from `self`.
    fn pair_alike(
        &mut self,
        order: impl Fn(&CanonicalFeature<'_>, &CanonicalFeature<'_>) -> Ordering,
        pair: impl Fn(Sides<&[usize]>, &mut Vec<Sides<usize>>),
    ) -> Vec<Sides<usize>> {
        let mut pairs = Vec::new();
        if self.indices.old.is_empty() || self.indices.new.is_empty() {
            return pairs;
        }
        let order = &order;
        let features = self.features;
        for (indices, features) in self.indices.as_mut().zip(features) {
            indices.sort_by(|&a, &b| order(&features[a], &features[b]));
        }
        let sets = self
            .indices
            .as_ref()
            .zip(features)
            .map(|(indices, features)| indices.chunk_by(move |&a, &b| order(&features[a], &features[b]).is_eq()));
        let merged = sets.old.merge_join_by(sets.new, |a, b| order(&features.old[a[0]], &features.new[b[0]]));
        for (old, new) in merged.filter_map(|sets| sets.both()) {
            pair(Sides { old, new }, &mut pairs);
        }
        let mut is_paired = features.map(|features| vec![false; features.len()]);
        for indices in &pairs {
            is_paired.old[indices.old] = true;
            is_paired.new[indices.new] = true;
        }
        for (indices, is_paired) in self.indices.as_mut().zip(is_paired) {
            indices.retain(|&index| !is_paired[index]);
        }
        pairs
    }
}

/// Pairs the first old feature with the first new one, the second with the second, and so on.
fn in_turn(sets: Sides<&[usize]>, pairs: &mut Vec<Sides<usize>>) {
    pairs.extend(sets.old.iter().zip(sets.new).map(|(&old, &new)| Sides { old, new }));
}

/// Pairs each feature of the smaller set with a nearby feature of the other set.
fn pair_by_nearness(features: Sides<&[CanonicalFeature<'_>]>, sets: Sides<&[usize]>, pairs: &mut Vec<Sides<usize>>) {
    let signatures = sets
        .zip(features)
        .map(|(set, features)| set.iter().map(|&index| Signature::of(&features[index].geometry.points)).collect_vec());
    for members in assign::nearest(&signatures.old, &signatures.new) {
        pairs.push(Sides { old: sets.old[members.old], new: sets.new[members.new] });
    }
}

/// Returns the ids that occur more than once on either side.
fn repeated_ids(features: Sides<&[CanonicalFeature<'_>]>) -> FxHashSet<u64> {
    features.into_iter().flat_map(|features| features.iter().filter_map(|feature| feature.id).duplicates()).collect()
}

/// Under this order, features are equal if they have the same id, type and geometry.
fn geometry_order(a: &CanonicalFeature<'_>, b: &CanonicalFeature<'_>) -> Ordering {
    (a.id, a.kind, &a.geometry).cmp(&(b.id, b.kind, &b.geometry))
}

/// Under this order, features are equal if they have the same id, type and attributes.
fn attribute_order(a: &CanonicalFeature<'_>, b: &CanonicalFeature<'_>) -> Ordering {
    (a.id, a.kind, &a.attributes).cmp(&(b.id, b.kind, &b.attributes))
}

/// Like [`attribute_order`], but ignores the types of numbers. Another producer or tile format may choose other types.
fn value_order(a: &CanonicalFeature<'_>, b: &CanonicalFeature<'_>) -> Ordering {
    fn by_value<'a>((key, value): &Attribute<'a>) -> Attribute<'a> {
        (key.clone(), value.clone().by_value())
    }
    let of_attributes = || a.attributes.iter().map(by_value).cmp(b.attributes.iter().map(by_value));
    (a.id, a.kind).cmp(&(b.id, b.kind)).then_with(of_attributes)
}

impl Pairing {
    /// Pairs the features in several passes, from the strongest evidence to the weakest:
    ///
    /// 1. Features that are equal.
    /// 2. Features with the same id, if no other feature has that id.
    /// 3. Features with the same geometry. Those that also have the same values are paired first.
    /// 4. Features with the same attributes, by nearness. Those that also have the same number types are paired first.
    ///
    /// Features with different ids never pair, so a changed id is always a difference.
    pub fn of<'a>(features: Sides<&'a [CanonicalFeature<'a>]>) -> Self {
        // If several features are equal, one that kept its index pairs with itself, so that its order seems unchanged.
        let kept_index: Vec<bool> = features.old.iter().zip(features.new).map(|(a, b)| a == b).collect();
        let indices = features.map(|side| (0..side.len()).filter(|&at| kept_index.get(at) != Some(&true)).collect());
        let mut unpaired = Unpaired { features, indices };
        let mut equal = kept_index.iter().positions(|&kept| kept).map(|at| Sides { old: at, new: at }).collect_vec();
        equal.extend(unpaired.pair_alike(|a, b| a.cmp(b), in_turn));

        let repeated = repeated_ids(features);
        let if_id_is_unique = |sets: Sides<&[usize]>, pairs: &mut Vec<Sides<usize>>| {
            if features.old[sets.old[0]].id.is_some_and(|id| !repeated.contains(&id)) {
                in_turn(sets, pairs);
            }
        };
        let by_nearness =
            |sets: Sides<&[usize]>, pairs: &mut Vec<Sides<usize>>| pair_by_nearness(features, sets, pairs);
        let mut changed = unpaired.pair_alike(|a, b| a.id.cmp(&b.id), if_id_is_unique);
        changed.extend(unpaired.pair_alike(|a, b| geometry_order(a, b).then_with(|| value_order(a, b)), in_turn));
        changed.extend(unpaired.pair_alike(geometry_order, in_turn));
        changed.extend(unpaired.pair_alike(attribute_order, by_nearness));
        changed.extend(unpaired.pair_alike(value_order, by_nearness));
        Self { equal, changed, removed: unpaired.indices.old, added: unpaired.indices.new }
    }

    /// Whether the paired features are in the same order on both sides.
    pub fn keeps_order(&self) -> bool {
        self.equal.iter().chain(&self.changed).sorted_unstable().map(|indices| indices.new).is_sorted()
    }
}
