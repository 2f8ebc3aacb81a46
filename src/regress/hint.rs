//! Finds the policy key that would absorb a layer's differences.

use std::fmt;

use super::Counts;
use super::edit::{Change, FeatureChange, REPEATED_KEYS};
use super::tile_diff::LayerDiff;
use crate::canon::Feature;
use crate::feature::Value;
use crate::support::text::lossy;

/// A line of `policy.toml` that would absorb all of a layer's differences.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint {
    IgnoreIds(String),
    IgnoreAttribute(String),
    NumbersByValue,
    AnyRingStart,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IgnoreIds(layer) => write!(f, "ignore_ids = [{}]", toml::Value::from(layer.as_str())),
            Self::IgnoreAttribute(key) => write!(f, "ignore_attributes = [{}]", toml::Value::from(key.as_str())),
            Self::NumbersByValue => f.write_str("numbers_by_value = true"),
            Self::AnyRingStart => f.write_str("any_ring_start = true"),
        }
    }
}

impl LayerDiff<'_> {
    pub fn hint(&self) -> Option<Hint> {
        let ([Some(old), Some(new)], None) = (self.sides, &self.remark) else { return None };
        if old.features.len() != new.features.len() {
            return None;
        }
        if old
            .features
            .iter()
            .zip(&new.features)
            .all(|(a, b)| (a.kind, &a.attributes, &a.geometry) == (b.kind, &b.attributes, &b.geometry))
        {
            return Some(Hint::IgnoreIds(lossy(self.name)));
        }
        let only_turned = |edit: &FeatureChange<'_>| {
            let same = |(a, b): (&Feature<'_>, &Feature<'_>)| {
                a.kind == b.kind && a.attributes == b.attributes && a.with_any_ring_start() == b.with_any_ring_start()
            };
            edit.movement.is_some_and(|movement| movement.displacement == 0) && edit.old.zip(edit.new).is_some_and(same)
        };
        if self.edits.iter().all(only_turned) {
            return Some(Hint::AnyRingStart);
        }
        if self.counts != (Counts { attributes_changed: self.counts.attributes_changed, ..Counts::default() }) {
            return None;
        }
        let changes: Vec<Change<'_>> = self
            .edits
            .iter()
            .flat_map(FeatureChange::attribute_changes)
            .filter(|change| change.0 != REPEATED_KEYS)
            .collect();
        let key = changes.first()?.0;
        if changes.iter().all(|(_, old, new)| old.cloned().map(Value::by_value) == new.cloned().map(Value::by_value)) {
            return Some(Hint::NumbersByValue);
        }
        changes.iter().all(|change| change.0 == key).then(|| Hint::IgnoreAttribute(lossy(key)))
    }
}
