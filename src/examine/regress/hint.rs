//! Finds the policy setting under which a layer would have no differences.

use super::feature_diff::{AttributeDiff, FeatureDiff, REPEATED_KEYS};
use super::tile_diff::LayerDiff;
use super::{DifferenceCounts, Sides};
use crate::base::support::text::lossy;
use crate::snapshot::canon::CanonicalFeature;

/// A line of `policy.toml` that would hide all of a layer's differences.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, derive_more::Display)]
pub(super) enum PolicyLine {
    #[display("ignore_ids = [{}]", toml::Value::from(_0.as_str()))]
    IgnoreIds(String),
    #[display("ignore_attributes = [{}]", toml::Value::from(_0.as_str()))]
    IgnoreAttribute(String),
    #[display("numbers_by_value = true")]
    NumbersByValue,
    #[display("any_ring_start = true")]
    AnyRingStart,
}

fn differs_only_in_id(a: &CanonicalFeature<'_>, b: &CanonicalFeature<'_>) -> bool {
    a.kind == b.kind && a.attributes == b.attributes && a.geometry == b.geometry
}

fn differs_only_in_ring_starts(diff: &FeatureDiff<'_>) -> bool {
    let Some(Sides { old, new }) = diff.features.both() else { return false };
    diff.movement.is_some_and(|movement| movement.displacement == 0)
        && old.kind == new.kind
        && old.attributes == new.attributes
        && old.with_any_ring_start() == new.with_any_ring_start()
}

impl LayerDiff<'_> {
    /// Returns the single policy setting that would hide all of this layer's differences, if there is one.
    pub(super) fn hint(&self) -> Option<PolicyLine> {
        let Sides { old, new } = self.layers.both()?;
        if self.remark.is_some() || old.features.len() != new.features.len() {
            return None;
        }
        if old.features.iter().zip(&new.features).all(|(a, b)| differs_only_in_id(a, b)) {
            return Some(PolicyLine::IgnoreIds(lossy(self.name)));
        }
        if self.features.iter().all(differs_only_in_ring_starts) {
            return Some(PolicyLine::AnyRingStart);
        }
        if (DifferenceCounts { attributes_changed: 0, ..self.counts }).any() {
            return None;
        }
        let diffs = self.features.iter().flat_map(FeatureDiff::attribute_diffs);
        let diffs: Vec<AttributeDiff<'_>> = diffs.filter(|diff| diff.key != REPEATED_KEYS).collect();
        let key = diffs.first()?.key;
        if diffs.iter().all(AttributeDiff::is_number_type_only) {
            return Some(PolicyLine::NumbersByValue);
        }
        diffs.iter().all(|diff| diff.key == key).then(|| PolicyLine::IgnoreAttribute(lossy(key)))
    }
}
