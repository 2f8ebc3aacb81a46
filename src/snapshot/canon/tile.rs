//! The decoded canonical tile. Two such tiles are equal exactly when their hashes are equal.

use std::borrow::Cow;

use itertools::Itertools;

use super::shape::Shaper;
use super::{Order, Policy};
use crate::base::feature::{Geometry, GeometryType, Value};
use crate::read::format::mvt::{self, DEFAULT_VERSION, Fault};

pub(crate) type Attribute<'a> = (Cow<'a, [u8]>, Value<'a>);

/// A feature in canonical form. Features are sorted by the derived `Ord`, so the order of these fields must not change.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CanonicalFeature<'a> {
    pub kind: GeometryType,
    pub geometry: Geometry,
    /// The attributes are sorted by key, or are in wire order if a key is repeated.
    pub attributes: Vec<Attribute<'a>>,
    pub id: Option<u64>,
}

impl<'a> CanonicalFeature<'a> {
    /// Returns the feature's geometry as it would be under the `any_ring_start` policy.
    pub fn with_any_ring_start(&self) -> Geometry {
        let mut geometry = self.geometry.clone();
        Shaper::default().make_canonical(
            &mut geometry,
            self.kind,
            &Policy { any_ring_start: true, ..Policy::default() },
        );
        geometry
    }

    /// Returns the feature's last attribute for each of `keys`, and skips the keys that it does not have.
    fn attributes_named(&self, keys: &[String]) -> Vec<Attribute<'a>> {
        let last_with = |key: &String| self.attributes.iter().rfind(|(name, _)| **name == *key.as_bytes());
        keys.iter().filter_map(last_with).cloned().collect()
    }

    /// Returns the value of `key`. If the key is repeated, this is the last value, which is the one a map viewer uses.
    pub fn get(&self, key: &[u8]) -> Option<&Value<'a>> {
        self.attributes.iter().rev().find(|(name, _)| **name == *key).map(|(_, value)| value)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CanonicalLayer<'a> {
    pub name: Cow<'a, [u8]>,
    pub version: u32,
    pub extent: u32,
    /// Whether the policy makes the order of the features matter. If it does not, the features are sorted.
    pub ordered: bool,
    pub features: Vec<CanonicalFeature<'a>>,
    /// Each feature's attributes for the `ordered_by` keys, in wire order and without consecutive repeats. This is
    /// empty if that setting does not cover the layer.
    pub paint_order: Vec<Vec<Attribute<'a>>>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct CanonicalTile<'a> {
    /// The layers are sorted by name, or are in wire order if a name is repeated.
    pub layers: Vec<CanonicalLayer<'a>>,
}

/// Sorts the items by key, unless two keys are equal. In that case the order matters, so it is kept.
fn sort_if_distinct<T>(items: &mut [T], key: impl Fn(&T) -> &[u8]) {
    if items.is_sorted_by(|a, b| key(a) <= key(b)) {
        return;
    }
    // For a few items, comparing all pairs avoids allocating a hash set.
    let distinct = match items.len() {
        ..16 => (1..items.len()).all(|at| items[..at].iter().all(|earlier| key(earlier) != key(&items[at]))),
        _ => items.iter().map(&key).all_unique(),
    };
    if distinct {
        items.sort_unstable_by(|a, b| key(a).cmp(key(b)));
    }
}

impl<'a> CanonicalLayer<'a> {
    pub fn decode(wire: &mvt::Layer<'a>, policy: &Policy) -> Result<Self, Fault> {
        let name = wire.name();
        let mut shaper = Shaper::default();
        let ordered = policy.is_ordered(name);
        let with_ids = !policy.ignores_ids(name);
        let mut features = Vec::with_capacity(wire.features.len());
        for index in 0..wire.features.len() {
            let mut geometry = Geometry::default();
            let feature = wire.feature(index, &mut geometry)?;
            shaper.make_canonical(&mut geometry, feature.kind(), policy);
            let mut attributes = Vec::with_capacity(feature.tags.len() / 2);
            for pair in wire.attributes(&feature) {
                let (key, value) = pair.map_err(|cause| cause.within(wire.bytes, Some(index)))?;
                if !policy.ignores_key(key) {
                    attributes.push((Cow::from(key), policy.canonical_value(value.clone())));
                }
            }
            sort_if_distinct(&mut attributes, |(key, _)| key);
            let id = if with_ids { feature.id } else { None };
            features.push(CanonicalFeature { kind: feature.kind(), geometry, attributes, id });
        }
        let paint_order = match policy.order(name) {
            Order::By(keys) => features.iter().map(|feature| feature.attributes_named(keys)).dedup().collect(),
            Order::Any | Order::Exact => Vec::new(),
        };
        if !ordered {
            features.sort_unstable();
        }
        Ok(Self {
            name: name.into(),
            version: wire.version.unwrap_or(DEFAULT_VERSION),
            extent: wire.extent(),
            ordered,
            features,
            paint_order,
        })
    }
}

impl<'a> CanonicalTile<'a> {
    pub fn decode(bytes: &'a [u8], policy: &Policy) -> Result<Self, Fault> {
        let mut layers: Vec<CanonicalLayer<'a>> =
            mvt::Layer::all(bytes)?.iter().map(|layer| CanonicalLayer::decode(layer, policy)).try_collect()?;
        sort_if_distinct(&mut layers, |layer| &layer.name);
        Ok(Self { layers })
    }

    /// Keeps only the named layers. If `names` is empty, it keeps all layers.
    pub fn only(mut self, names: &[String]) -> Self {
        self.layers.retain(|layer| names.is_empty() || names.iter().any(|name| *name.as_bytes() == *layer.name));
        self
    }
}
