//! Compares the reported losses and the impact with brute force.

use std::collections::BTreeSet;

use itertools::Itertools;
use proptest::prelude::*;

use super::model::{Case, KEYS, WORDS, ZOOMS, case};
use super::{baseline, compare, is_true};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::compare::explain::Claim;
use crate::gate::Impact;
use crate::snapshot::census::kind_of_type;
use crate::snapshot::store::Mode;
use crate::testing::seeded;

/// The model's maps are far too small to reach the default minimums.
pub const BUDGETS: &str = "[budget]\nmin_features = 0\nmin_length = 0\nmin_area = 0\ndown_percent = 10";

fn has_shrunk(sizes: Sides<[u64; 3]>) -> bool {
    (0..3).any(|index| 10 * sizes.new[index] < 9 * sizes.old[index])
}

impl Case {
    /// The points, length and area of a layer, or of its features that have a key, or one value of that key.
    pub fn sizes(&self, layer: &str, zooms: &[u8], key: Option<&str>, value: Option<&Value<'_>>) -> Sides<[u64; 3]> {
        self.maps.as_ref().map(|map| {
            let mut total = [0; 3];
            for feature in map.features(layer, zooms) {
                let values = |key| feature.values_of(key, &self.policy).filter(|own| value.is_none_or(|it| it == own));
                let times = key.map_or(1, |key| values(key).count() as u64);
                total = std::array::from_fn(|index| total[index] + times * feature.sizes()[index]);
            }
            total
        })
    }

    /// How many distinct names the old map has in the layer, and how many of those the new map still has.
    pub fn kept_names(&self, layer: &str, z: u8) -> Sides<u64> {
        let values = self.maps.as_ref().map(|map| map.values(layer, "name", &[z], &self.policy));
        let names = values.map(|values| BTreeSet::from_iter(values.into_iter().map(|(_, name)| name)));
        Sides { old: names.old.len() as u64, new: names.old.intersection(&names.new).count() as u64 }
    }

    /// Whether the layer, a key or a counted value is gone, or is over a tenth smaller. It is also a loss if over a
    /// tenth of the old names are gone, even when new names replace them.
    pub fn has_loss(&self, layer: &str, z: u8) -> bool {
        let is_present = self.maps.as_ref().map(|map| map.layers(layer, &[z]).count() > 0);
        let loses_value = |key: &str| {
            let values = self.maps.old.values(layer, key, &[z], &self.policy).into_iter();
            values.into_iter().any(|(_, value)| has_shrunk(self.sizes(layer, &[z], Some(key), Some(&value.by_value()))))
        };
        let names = self.kept_names(layer, z);
        is_present.old && !is_present.new
            || 10 * names.new < 9 * names.old
            || has_shrunk(self.sizes(layer, &[z], None, None))
            || KEYS.into_iter().chain(["name"]).any(|key| has_shrunk(self.sizes(layer, &[z], Some(key), None)))
            || KEYS.into_iter().any(loses_value)
    }

    /// Whether some key has fewer values of one kind, and more of another.
    pub fn has_retyped_key(&self, layer: &str, z: u8) -> bool {
        KEYS.into_iter().any(|key| {
            let values = self.maps.as_ref().map(|map| map.values(layer, key, &[z], &self.policy));
            let kinds = values.map(|values| values.into_iter().map(|(_, it)| kind_of_type(it.type_name())).counts());
            let has_fewer = |kinds: Sides<&std::collections::HashMap<&str, usize>>| {
                kinds.old.iter().any(|(kind, count)| kinds.new.get(kind) < Some(count))
            };
            has_fewer(kinds.as_ref()) && has_fewer(kinds.as_ref().swapped())
        })
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn every_loss_is_listed_and_nothing_else_is(case in case()) {
        let comparison = compare(&case.maps.as_ref().map(|map| baseline(map, &case)), &[]).unwrap();
        let mut listed = BTreeSet::new();
        for loss in comparison.losses.iter().map(|loss| &loss.statement) {
            prop_assert!(is_true(loss, &case), "untrue: {loss:?}");
            if !matches!(loss.claim, Claim::RepeatedKeys | Claim::RepeatedLayers) {
                listed.extend(loss.zooms.iter().map(|&z| (loss.layer.as_deref(), z)));
            }
        }
        for (layer, z) in WORDS.into_iter().cartesian_product(ZOOMS) {
            let is_listed = listed.contains(&(Some(layer.as_bytes()), z));
            prop_assert!(is_listed || !case.has_loss(layer, z), "a silent loss in {layer} at z{z}");
            prop_assert!(!is_listed || case.has_loss(layer, z) || case.has_retyped_key(layer, z), "{layer} z{z}");
        }
        if case.mode == Mode::Leaves {
            for z in ZOOMS {
                prop_assert_eq!(listed.contains(&(None, z)), case.lost_tiles(&[z]) > 0);
            }
        }
        prop_assert_eq!(comparison.impact() == Impact::Breaking, !comparison.losses.is_empty());
        prop_assert_eq!(comparison.impact() == Impact::None, !comparison.content_differs());
    }
}
