//! What became of one feature.

use itertools::{EitherOrBoth, Itertools};

use crate::canon::{Attribute, Feature};
use crate::feature::Value;

#[derive(Clone, Copy)]
pub(super) struct Movement {
    pub displacement: u64,
    pub tolerated: bool,
}

/// A feature that was added, removed or changed.
pub(super) struct FeatureChange<'t> {
    pub old: Option<&'t Feature<'t>>,
    pub new: Option<&'t Feature<'t>>,
    pub movement: Option<Movement>,
}

/// A key, with its old and its new value.
pub(super) type Change<'t> = (&'t [u8], Option<&'t Value<'t>>, Option<&'t Value<'t>>);

/// Stands for the key when only the order or number of a repeated key's values changed.
pub(super) const REPEATED_KEYS: &[u8] = b"(repeated keys)";

impl<'t> FeatureChange<'t> {
    pub fn attribute_changes(&self) -> Vec<Change<'t>> {
        let Some((old, new)) = self.old.zip(self.new).filter(|(old, new)| old.attributes != new.attributes) else {
            return Vec::new();
        };
        // As a viewer sees them: by key, the last of each.
        let [old, new] = [old, new]
            .map(|feature| feature.attributes.iter().rev().sorted_by_key(|(key, _)| key).dedup_by(|a, b| a.0 == b.0));
        let change = |pair: EitherOrBoth<&'t (_, Value<'t>)>| -> Change<'t> {
            let (key, _): &'t Attribute<'t> = pair.reduce(|old, _| old);
            (key, pair.left().map(|(_, value)| value), pair.right().map(|(_, value)| value))
        };
        let changes: Vec<Change<'t>> =
            old.merge_join_by(new, |a, b| a.0.cmp(&b.0)).map(change).filter(|(_, old, new)| old != new).collect();
        if changes.is_empty() { vec![(REPEATED_KEYS, None, None)] } else { changes }
    }
}
