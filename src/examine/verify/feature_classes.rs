//! Groups features into classes, so that a style is evaluated once for each class and not for each feature. Two
//! features are in the same class if they agree in everything that the style layers read.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::check::{FeatureView, LayerView};
use crate::read::format::mvt;
use crate::snapshot::canon::Mark;
use crate::snapshot::map_style::{Inputs, KeyUse};

/// The cache of classes is cleared when it has more entries than this.
const MAX_CLASSES: usize = 1 << 15;

pub(super) struct FeatureClass<T> {
    /// The result of evaluating the style layers, which is the same for every feature of the class.
    pub result: T,
    /// How many features of the current layer are in the class, and the first of them.
    pub features: usize,
    pub first: usize,
}

/// A cache of classes, which one thread keeps from blob to blob.
#[derive(Default)]
pub(super) struct FeatureClasses<T> {
    /// For each row of the current layer's keys, how the style reads the key, and the hash of the key. It is `None`
    /// for a key that the style does not read.
    key_rows: Vec<Option<(KeyUse, u64)>>,
    reads_id: bool,
    classes: FxHashMap<Mark, FeatureClass<T>>,
    /// The classes that have a feature in the current layer.
    met: Vec<Mark>,
}

impl<T> FeatureClasses<T> {
    pub fn start_layer(&mut self, layer: &LayerView<'_>, inputs: &Inputs) {
        self.reads_id = inputs.id;
        let key_use = |key: &[u8]| match inputs.every_key {
            true => Some(KeyUse::Value),
            false => inputs.keys.get(str::from_utf8(key).ok()?).copied(),
        };
        self.key_rows.clear();
        self.key_rows.extend(layer.layer.keys.iter().map(|key| Some((key_use(key)?, FxBuildHasher.hash_one(key)))));
        if self.classes.len() > MAX_CLASSES {
            self.classes.clear();
        }
    }

    /// Counts a feature in its class. `evaluate` is called only if the class is new.
    #[inline(always)]
    pub fn add(&mut self, FeatureView { layer, index, feature }: FeatureView<'_>, evaluate: impl FnOnce() -> T) {
        let feature_id = match feature.id {
            Some(id) if self.reads_id => Mark::mix(id, 0).0,
            _ => 0,
        };
        // The class is a sum of hashes, so it does not depend on the order of the tags.
        let mut key = Mark::mix(layer.id.0.into(), feature.kind().0 ^ feature_id);
        for (row, value) in mvt::tags(&feature.tags, &self.key_rows, &layer.layer.values).flatten() {
            match *row {
                Some((KeyUse::Value, hash)) => key += Mark::mix(hash, FxBuildHasher.hash_one(value)),
                Some((KeyUse::Presence, hash)) => key += Mark::mix(hash, 0),
                None => {}
            }
        }
        let class =
            self.classes.entry(key).or_insert_with(|| FeatureClass { result: evaluate(), features: 0, first: 0 });
        if class.features == 0 {
            class.first = index;
            self.met.push(key);
        }
        class.features += 1;
    }

    /// Visits each class that has features in the layer, in the order of their first features, and resets its count.
    pub fn end_layer(&mut self, mut visit: impl FnMut(&FeatureClass<T>)) {
        for key in self.met.drain(..) {
            if let Some(class) = self.classes.get_mut(&key) {
                visit(class);
                class.features = 0;
            }
        }
    }
}
