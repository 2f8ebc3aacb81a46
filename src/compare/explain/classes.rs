//! Finds the classes of a layer that changed at one zoom. A *class* is the set of features that share one counted value
//! of a key.
//!
//! The census has a sum of hashes over the features of each layer, and one over the features of each class. If the
//! changes in the sums of a key's classes add up to the change in the layer's sum, then no other feature changed.

use std::collections::BTreeMap;

use super::{Claim, KeyClaim, Statement};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, KeyFacts, LayerFacts, Row, Unknown, ZoomFacts};
use crate::snapshot::canon::Mark;
use crate::snapshot::census::{Amounts, Dimension, Name};

/// The classes of one key whose features changed.
#[derive(Clone, Debug)]
pub(super) struct KeyClasses {
    /// The amounts of each class that changed, by its value.
    pub changed: BTreeMap<Value<'static>, Sides<Amounts>>,
    /// Whether it is proved that no feature outside these classes changed.
    pub contain_every_change: bool,
    /// Whether every feature of the layer is in one of these classes, on both sides.
    pub are_whole_layer: bool,
    pub is_measurement: bool,
}

/// The changed classes of every key of one layer.
#[derive(Clone, Debug)]
pub(super) struct ClassChanges {
    /// Whether the layer has exactly the features that it had, perhaps in a different order.
    pub keeps_features: bool,
    /// The changed classes of each key. A key that neither side has is left out.
    pub keys: BTreeMap<Name, Fact<KeyClasses>>,
}

/// Finds the changed classes of one key. `layer_change` is the change in the layer's sum of hashes.
fn classes_of(key: &KeyFacts, layer_features: Sides<u64>, layer_change: Mark) -> Fact<KeyClasses> {
    let reading = match (&key.reading, &key.values.old, &key.values.new) {
        (Fact::Known(reading), Fact::Known(_), Fact::Known(_)) => reading,
        (Fact::Unknown(why), ..) | (_, Fact::Unknown(why), _) | (.., Fact::Unknown(why)) => return Fact::Unknown(*why),
    };
    let mut changed = BTreeMap::new();
    let mut total_change = Mark::default();
    for (value, tallies) in &reading.tallies {
        let change = tallies.new.feature_sum - tallies.old.feature_sum;
        if change != Mark::default() {
            changed.insert(value.clone(), tallies.map(|tally| tally.amounts));
            total_change += change;
        }
    }
    let changed_features = Sides::sum(changed.values().map(|amounts| amounts.map(|side| side.features)));
    Fact::Known(KeyClasses {
        changed,
        are_whole_layer: changed_features == layer_features,
        contain_every_change: total_change == layer_change,
        is_measurement: key.is_measurement,
    })
}

impl ClassChanges {
    pub fn of(layer: &LayerFacts, zoom: &ZoomFacts) -> Fact<Self> {
        // Viewers keep only the last layer or key with a repeated name, so an unchanged feature may now be hidden.
        if zoom.repeats_a_layer.into_iter().chain(layer.repeats_a_key).any(|repeats| repeats) {
            return Fact::Unknown(Unknown::Repeats);
        }
        let change = match layer.feature_sum {
            Fact::Known(sums) => sums.new - sums.old,
            Fact::Unknown(why) => return Fact::Unknown(why),
        };
        let keys = Row::named(&layer.keys)
            .map(|(name, key)| (name.clone(), classes_of(key, layer.features, change)))
            .collect();
        Fact::Known(Self { keeps_features: change == Mark::default(), keys })
    }
}

impl KeyClaim {
    /// Returns the claim that one dimension of a class changed, with its figures.
    pub fn of_class_size(value: &Value<'static>, dimension: Dimension, amounts: Sides<Amounts>) -> (Self, Sides<u64>) {
        let claim = match dimension {
            Dimension::Points => Self::ValueCount(value.clone()),
            Dimension::Length => Self::ValueLength(value.clone()),
            Dimension::Area => Self::ValueArea(value.clone()),
        };
        (claim, amounts.map(|amounts| amounts.of(dimension)))
    }
}

impl Statement {
    /// Says what happened to a class whose features changed. If one dimension fell and another rose, it names the fall.
    pub(super) fn of_class(
        layer: Option<&Name>,
        z: u8,
        key: &Name,
        value: &Value<'static>,
        amounts: Sides<Amounts>,
    ) -> Self {
        let features = amounts.map(|amounts| amounts.features);
        let fall = amounts.old.beyond(amounts.new);
        let rise = amounts.new.beyond(amounts.old);
        let changed =
            [fall, rise].into_iter().find_map(|change| Dimension::ALL.into_iter().find(|&it| change.of(it) > 0));
        let (claim, figures) = match (features, changed) {
            (Sides { new: 0, .. }, _) => (KeyClaim::ValueRemoved(value.clone()), features),
            (Sides { old: 0, .. }, _) => (KeyClaim::ValueAdded(value.clone()), features),
            (_, Some(dimension)) => KeyClaim::of_class_size(value, dimension, amounts),
            (_, None) => (KeyClaim::ClassChanged(value.clone()), features),
        };
        Self::new(layer, z, Claim::Key { key: key.clone(), claim }, figures)
    }
}
