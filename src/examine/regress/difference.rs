//! Lists a tile's differences one by one, each with its group.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::feature_diff::{AttributeDiff, FeatureDiff};
use super::group::{DiffKind, EVERY_LAYER, Group, GroupKey, in_fair_order};
use super::tile_diff::LayerDiff;
use super::{Sides, TileDiff, wording};
use crate::base::feature::Value;
use crate::base::support::text::lossy;
use crate::snapshot::canon::CanonicalFeature;
use crate::snapshot::census::kind_of_type;

/// The keys by which the common schemas sort features into categories, the most specific first.
pub(super) const CATEGORY_KEYS: [&str; 8] =
    ["subclass", "class", "kind", "amenity", "shop", "tourism", "highway", "type"];

/// The tile, layer or feature that a difference is about. The numbers are indices into the [`TileDiff`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DifferenceSubject {
    Tile,
    Layer { layer: usize },
    Feature { layer: usize, feature: usize },
}

/// One thing that differs. For example, a feature that moved and has two changed keys has three differences.
pub(crate) struct FeatureDifference<'t> {
    pub group: GroupKey,
    pub subject: DifferenceSubject,
    /// The attribute that changed, if any. For a replaced key, this is the attribute with the old key.
    pub(super) attribute: Option<AttributeDiff<'t>>,
}

/// Returns the feature's most specific category as text, for example `kind = "park"`.
fn category(feature: &CanonicalFeature<'_>) -> Option<String> {
    CATEGORY_KEYS.iter().find_map(|key| Some(format!("{key} = {}", wording::value(feature.get(key.as_bytes())?))))
}

fn attribute_kind(diff: &AttributeDiff<'_>) -> DiffKind {
    let key = wording::key(diff.key);
    let types = match diff.values {
        Sides { old: Some(old), new: Some(new) } => Sides { old, new }.map(Value::type_name),
        Sides { old: Some(_), new: None } => return DiffKind::KeyRemoved { key },
        Sides { old: None, new: Some(_) } => return DiffKind::KeyAdded { key },
        Sides { old: None, new: None } => return DiffKind::ValueChanged { key },
    };
    // The exact types of two numbers are shown only if nothing else differs.
    let Sides { old, new } = if diff.is_number_type_only() { types } else { types.map(kind_of_type) };
    if old == new { DiffKind::ValueChanged { key } } else { DiffKind::TypeChanged { key, old, new } }
}

/// Classifies each changed attribute of a feature.
///
/// A removed key and an added key with the same value are one difference, `KeyReplaced`. It is not called a rename,
/// because unrelated keys can have the same value: two flags can both be 1.
fn attribute_kinds<'t>(feature: &FeatureDiff<'t>) -> Vec<(DiffKind, AttributeDiff<'t>)> {
    let (added, others): (Vec<_>, Vec<_>) =
        feature.attribute_diffs().into_iter().partition(|diff| diff.values.old.is_none());
    let mut added_by_value = FxHashMap::<Option<&Value<'_>>, Vec<AttributeDiff<'t>>>::default();
    for diff in added.into_iter().rev() {
        added_by_value.entry(diff.values.new).or_default().push(diff);
    }
    let mut kinds = Vec::new();
    for diff in others {
        let is_removed = diff.values.new.is_none();
        let replacement = if is_removed { added_by_value.get_mut(&diff.values.old).and_then(Vec::pop) } else { None };
        let kind = match replacement {
            Some(added) => DiffKind::KeyReplaced { old: wording::key(diff.key), new: wording::key(added.key) },
            None => attribute_kind(&diff),
        };
        kinds.push((kind, diff));
    }
    kinds.extend(added_by_value.into_values().flatten().sorted().map(|diff| (attribute_kind(&diff), diff)));
    kinds
}

/// Returns the differences of one feature: its changed attributes first, and then its addition, removal or move.
fn feature_differences<'t>(
    feature: &FeatureDiff<'t>,
    layer_name: &str,
    subject: DifferenceSubject,
) -> Vec<FeatureDifference<'t>> {
    let group = |kind| GroupKey { layer: layer_name.to_owned(), kind };
    let mut differences = Vec::new();
    for (kind, attribute) in attribute_kinds(feature) {
        differences.push(FeatureDifference { group: group(kind), subject, attribute: Some(attribute) });
    }
    let own_kind = match feature.features {
        Sides { old: Some(old), new: None } => Some(DiffKind::FeatureRemoved { category: category(old) }),
        Sides { old: None, new: Some(new) } => Some(DiffKind::FeatureAdded { category: category(new) }),
        _ => feature.movement.map(|movement| DiffKind::Moved { tolerated: movement.tolerated }),
    };
    if let Some(kind) = own_kind {
        differences.push(FeatureDifference { group: group(kind), subject, attribute: None });
    }
    differences
}

impl<'t> LayerDiff<'t> {
    /// Returns the layer's own difference, and then those of its features. `index` is the layer's index in the
    /// [`TileDiff`].
    fn differences(&self, index: usize) -> impl Iterator<Item = FeatureDifference<'t>> {
        let name = lossy(self.name);
        let own_kind = match self.layers {
            Sides { new: None, .. } => Some(DiffKind::LayerRemoved),
            Sides { old: None, .. } => Some(DiffKind::LayerAdded),
            _ => self.remark.is_some().then_some(DiffKind::LayerChanged),
        };
        let own = own_kind.map(|kind| FeatureDifference {
            group: GroupKey { layer: name.clone(), kind },
            subject: DifferenceSubject::Layer { layer: index },
            attribute: None,
        });
        let paired = if self.is_paired() { &self.features[..] } else { &[] };
        let of_features = paired.iter().enumerate().flat_map(move |(feature_index, feature)| {
            feature_differences(feature, &name, DifferenceSubject::Feature { layer: index, feature: feature_index })
        });
        own.into_iter().chain(of_features)
    }
}

impl<'t> TileDiff<'t> {
    /// Returns every difference. An added or removed tile is a single difference.
    pub fn differences(&self) -> impl Iterator<Item = FeatureDifference<'t>> {
        let own_kind = match self.tiles {
            Sides { old: None, .. } => Some(DiffKind::TileAdded),
            Sides { new: None, .. } => Some(DiffKind::TileRemoved),
            _ => None,
        };
        let layers = if own_kind.is_some() { &[] } else { &self.layers[..] };
        let own = own_kind.map(|kind| FeatureDifference {
            group: GroupKey { layer: EVERY_LAYER.into(), kind },
            subject: DifferenceSubject::Tile,
            attribute: None,
        });
        own.into_iter().chain(layers.iter().enumerate().flat_map(|(index, layer)| layer.differences(index)))
    }

    /// Counts the differences by group. Losses come first, and larger groups come before smaller ones.
    pub fn groups(&self) -> Vec<Group> {
        let mut counts = FxHashMap::<GroupKey, u64>::default();
        for difference in self.differences() {
            *counts.entry(difference.group).or_default() += 1;
        }
        counts.into_iter().map(|(key, count)| Group { key, count }).sorted_by_cached_key(Group::rank).collect()
    }

    /// Returns the layer and the feature that `subject` names, or `None` if it is a whole tile or layer.
    pub fn feature(&self, subject: DifferenceSubject) -> Option<(&LayerDiff<'t>, &FeatureDiff<'t>)> {
        let DifferenceSubject::Feature { layer, feature } = subject else { return None };
        Some((&self.layers[layer], &self.layers[layer].features[feature]))
    }

    /// Returns every changed feature that belongs to `subject`, each with its layer.
    pub fn features(&self, subject: DifferenceSubject) -> Vec<(&LayerDiff<'t>, &FeatureDiff<'t>)> {
        let layers = match subject {
            DifferenceSubject::Tile => &self.layers[..],
            DifferenceSubject::Layer { layer } => &self.layers[layer..=layer],
            DifferenceSubject::Feature { .. } => return Vec::from_iter(self.feature(subject)),
        };
        layers.iter().flat_map(|layer| layer.features.iter().map(move |feature| (layer, feature))).collect()
    }

    /// Returns how far a feature moved, or `None` if the difference is not a move.
    fn displacement(&self, difference: &FeatureDifference<'t>) -> Option<u64> {
        if difference.attribute.is_some() {
            return None;
        }
        let (_, feature) = self.feature(difference.subject)?;
        Some(feature.movement?.displacement)
    }

    /// Returns at most `limit` differences. The groups take turns, and within a group the longest moves come first.
    pub fn sample(&self, limit: usize) -> Vec<FeatureDifference<'t>> {
        let mut by_group = FxHashMap::<GroupKey, Vec<FeatureDifference<'t>>>::default();
        let keep_best = |differences: &mut Vec<FeatureDifference<'t>>| {
            differences.sort_by_key(|difference| Reverse(self.displacement(difference)));
            differences.truncate(limit);
        };
        for difference in self.differences() {
            let differences = by_group.entry(difference.group.clone()).or_default();
            differences.push(difference);
            // Trimming a group only when it has doubled bounds the memory without a sort for every difference.
            if differences.len() / 2 > limit {
                keep_best(differences);
            }
        }
        by_group.values_mut().for_each(keep_best);
        let in_order = self.groups().into_iter().filter_map(|group| by_group.remove(&group.key)).flatten();
        let mut sample = in_fair_order(in_order.collect(), |difference| &difference.group);
        sample.truncate(limit);
        sample
    }
}
