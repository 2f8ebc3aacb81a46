//! The differences between the old and the new version of one feature.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Sides;
use crate::base::feature::{Point, Value};
use crate::snapshot::canon::CanonicalFeature;

/// A change in the geometry of a feature.
#[derive(Clone, Copy)]
pub(crate) struct Movement {
    /// How far the feature moved, in extent units.
    pub displacement: u64,
    pub tolerated: bool,
}

/// A feature that was added, removed or changed.
#[derive(Clone, Copy)]
pub(crate) struct FeatureDiff<'t> {
    pub features: Sides<Option<&'t CanonicalFeature<'t>>>,
    /// This is set if both sides have the feature and its geometry differs.
    pub movement: Option<Movement>,
}

/// A key whose value differs. A value is `None` if that side lacks the key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct AttributeDiff<'t> {
    pub key: &'t [u8],
    pub values: Sides<Option<&'t Value<'t>>>,
}

/// The key that is reported when only the order or the number of a repeated key's values changed.
pub(super) const REPEATED_KEYS: &[u8] = b"(repeated keys)";

impl AttributeDiff<'_> {
    /// Whether both sides have the same number, and only its type differs.
    pub fn is_number_type_only(&self) -> bool {
        self.values.both().is_some_and(|values| values.map(|value| value.clone().by_value()).are_equal())
    }
}

impl<'t> FeatureDiff<'t> {
    pub fn unchanged(feature: &'t CanonicalFeature<'t>) -> Self {
        Self { features: Sides { old: Some(feature), new: Some(feature) }, movement: None }
    }

    pub(super) fn removed(feature: &'t CanonicalFeature<'t>) -> Self {
        Self { features: Sides { old: Some(feature), new: None }, movement: None }
    }

    pub(super) fn added(feature: &'t CanonicalFeature<'t>) -> Self {
        Self { features: Sides { old: None, new: Some(feature) }, movement: None }
    }

    /// Returns the attributes that differ, sorted by key. The list is empty for an added or removed feature.
    pub(super) fn attribute_diffs(&self) -> Vec<AttributeDiff<'t>> {
        let Some(features) = self.features.both().filter(|both| both.old.attributes != both.new.attributes) else {
            return Vec::new();
        };
        // If a key is repeated, a map viewer sees only its last value, so only that value is compared.
        let seen = features
            .map(|feature| feature.attributes.iter().rev().sorted_by_key(|(key, _)| key).dedup_by(|a, b| a.0 == b.0));
        let mut diffs = Vec::new();
        for pair in seen.old.merge_join_by(seen.new, |a, b| a.0.cmp(&b.0)) {
            let (old, new) = pair.left_and_right();
            let attributes = Sides { old, new };
            let values = attributes.map(|attribute| attribute.map(|(_, value)| value));
            if !values.are_equal() {
                let (key, _) = attributes.latest();
                diffs.push(AttributeDiff { key, values });
            }
        }
        if diffs.is_empty() {
            diffs.push(AttributeDiff { key: REPEATED_KEYS, values: Sides::default() });
        }
        diffs
    }

    /// Returns the vertices that only one side has, sorted.
    pub fn unshared_vertices(&self) -> Vec<Point> {
        let vertices = self.features.map(|feature| {
            feature.into_iter().flat_map(|feature| &feature.geometry.points).copied().collect::<FxHashSet<Point>>()
        });
        vertices.old.symmetric_difference(&vertices.new).copied().sorted_unstable().collect()
    }
}
