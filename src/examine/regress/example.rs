//! Describes a difference in words, and identifies its feature by the attributes that set it apart from the others.

use std::fmt;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};

use super::difference::{CATEGORY_KEYS, DifferenceSubject, FeatureDifference};
use super::group::DiffKind;
use super::tile_diff::LayerDiff;
use super::wording::{self, Transition};
use super::{DifferenceClass, TileDiff};
use crate::base::feature::Value;
use crate::base::feature::rings::bounds;
use crate::base::support::text::{counted, lossy};
use crate::base::tile::Address;
use crate::snapshot::canon::{Attribute, CanonicalFeature};

/// The maximum number of attributes that identify a feature in an example.
const MAX_ATTRIBUTES: usize = 3;

/// One difference in words.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct DifferenceExample {
    pub class: DifferenceClass,
    pub layer: String,
    pub id: Option<u64>,
    pub change: String,
    /// A description of the feature, for example `polygon at 12,40 (name="Jardin", kind="park")`.
    pub feature: Option<String>,
}

impl DifferenceExample {
    /// Returns the change and its feature as one phrase.
    fn phrase(&self) -> String {
        match (&self.feature, self.class) {
            (None, _) => self.change.clone(),
            (Some(feature), DifferenceClass::AttributesChanged) => format!("{}, in {feature}", self.change),
            (Some(feature), _) => format!("{}: {feature}", self.change),
        }
    }
}

impl fmt::Display for DifferenceExample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.id.map_or("-".into(), |id| id.to_string());
        write!(f, "{} {id} {}", self.layer, self.phrase())
    }
}

/// An example, and the tile that it is from.
#[derive(derive_more::Display)]
#[display("{tile} {example}")]
pub(crate) struct TileExample {
    pub tile: Address,
    pub example: DifferenceExample,
}

impl Serialize for TileExample {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct ExampleJson<'a> {
            tile: Address,
            class: DifferenceClass,
            layer: &'a str,
            id: Option<u64>,
            change: String,
        }
        let DifferenceExample { class, ref layer, id, .. } = self.example;
        ExampleJson { tile: self.tile, class, layer, id, change: self.example.phrase() }.serialize(serializer)
    }
}

fn is_name((key, value): &Attribute<'_>) -> bool {
    matches!(value, Value::String(_)) && lossy(key).to_lowercase().contains("name")
}

/// How many features of a layer, on both sides, have each attribute.
struct Frequencies<'t> {
    features: usize,
    by_attribute: FxHashMap<&'t Attribute<'t>, usize>,
}

impl<'t> Frequencies<'t> {
    fn of(layer: &LayerDiff<'t>) -> Self {
        let mut frequencies = Self { features: 0, by_attribute: FxHashMap::default() };
        for feature in layer.layers.into_iter().flatten().flat_map(|layer| &layer.features) {
            frequencies.features += 1;
            for attribute in &feature.attributes {
                *frequencies.by_attribute.entry(attribute).or_default() += 1;
            }
        }
        frequencies
    }

    /// Returns the attributes that identify a feature best: one name, then the category, then the rarest other
    /// attributes, with strings first. An attribute that every feature has comes last.
    fn identifying_attributes<'f>(&self, feature: &'f CanonicalFeature<'t>) -> Vec<&'f Attribute<'t>> {
        let (names, others): (Vec<_>, Vec<_>) = feature.attributes.iter().partition(|attribute| is_name(attribute));
        // The shortest key is the main name, such as `name` rather than `name:de`.
        let name = names.into_iter().min_by_key(|(key, _)| key.len());
        let rank = |attribute: &&Attribute<'t>| {
            let (key, value) = attribute;
            let frequency = self.by_attribute.get(attribute).copied().unwrap_or_default();
            let is_category = CATEGORY_KEYS.iter().any(|category| *category.as_bytes() == **key);
            (frequency >= self.features, !is_category, !matches!(value, Value::String(_)), frequency)
        };
        name.into_iter().chain(others.into_iter().sorted_by_cached_key(rank)).take(MAX_ATTRIBUTES).collect()
    }
}

/// Makes the examples of one tile.
pub(crate) struct Describer<'d, 't> {
    diff: &'d TileDiff<'t>,
    /// The frequencies by layer index. A layer is counted when its first example is made.
    frequencies: FxHashMap<usize, Frequencies<'t>>,
}

impl<'d, 't> Describer<'d, 't> {
    pub fn new(diff: &'d TileDiff<'t>) -> Self {
        Self { diff, frequencies: FxHashMap::default() }
    }

    /// Describes a feature by its type, the top left corner of its bounding box, and a few of its attributes.
    fn identify(&mut self, layer: usize, feature: &CanonicalFeature<'t>) -> String {
        let frequencies = self.frequencies.entry(layer).or_insert_with(|| Frequencies::of(&self.diff.layers[layer]));
        let [x, y] = bounds(&feature.geometry.points)[0];
        let place = format!("{} at {x},{y}", feature.kind.name());
        match &frequencies.identifying_attributes(feature)[..] {
            [] => place,
            attributes => format!("{place} ({})", attribute_list(feature, attributes.iter().copied())),
        }
    }

    /// Describes the features of those `layers` that were added or removed as a whole, for example as
    /// `polygon at 12,40 (kind="lake"), and 2 more features`.
    fn identify_all(&mut self, layers: Range<usize>) -> Option<String> {
        let diff = self.diff;
        let of_layer = |layer: usize| diff.layers[layer].features.iter().map(move |feature| (layer, feature));
        let mut features = layers.filter(|&layer| diff.layers[layer].layers.both().is_none()).flat_map(of_layer);
        let (layer, first) = features.next()?;
        let first = self.identify(layer, first.features.latest());
        Some(match features.count() {
            0 => first,
            count => format!("{first}, and {}", counted(count as u64, "more feature")),
        })
    }

    pub fn describe(&mut self, difference: &FeatureDifference<'t>) -> DifferenceExample {
        let kind = &difference.group.kind;
        let mut example = DifferenceExample {
            class: kind.class(),
            layer: difference.group.layer.clone(),
            id: None,
            change: kind.to_string(),
            feature: None,
        };
        match difference.subject {
            DifferenceSubject::Tile => example.feature = self.identify_all(0..self.diff.layers.len()),
            DifferenceSubject::Layer { layer } => {
                example.change = self.diff.layers[layer].remark.clone().unwrap_or(example.change);
                example.feature = self.identify_all(layer..layer + 1);
            }
            DifferenceSubject::Feature { layer, feature } => {
                let diff = &self.diff.layers[layer].features[feature];
                example.id = diff.features.latest().id;
                example.feature = Some(self.identify(layer, diff.features.latest()));
                example.change = match (kind, &difference.attribute, diff.features.both().zip(diff.movement)) {
                    (DiffKind::KeyReplaced { .. }, ..) => example.change,
                    (_, Some(attribute), _) => {
                        format!("{}: {}", wording::key(attribute.key), Transition::of(attribute))
                    }
                    (_, None, Some((features, movement))) => wording::movement(features, movement.displacement),
                    (_, None, None) => kind.family().into(),
                };
            }
        }
        example
    }
}

/// Lists some of a feature's attributes and counts the others, for example as `kind="park", area=12, +3 more`.
pub(super) fn attribute_list<'a>(
    feature: &CanonicalFeature<'_>,
    shown: impl Iterator<Item = &'a Attribute<'a>>,
) -> String {
    let mut parts = shown.map(|(key, value)| format!("{}={}", wording::key(key), wording::value(value))).collect_vec();
    let others = feature.attributes.len() - parts.len();
    if others > 0 {
        parts.push(format!("+{others} more"));
    }
    parts.join(", ")
}
