//! The samples of each layer. The main one has a few features with their attributes. Features are chosen by hash, so
//! two builds sample the same ones, and the old and the new version of a feature can be paired.

use std::cmp::Ordering;
use std::fmt::Write;

use super::name_table::Name;
use super::smallest_hashes::{Member, SmallestHashes};
use crate::base::feature::{GeometryType, Value};
use crate::base::support::text::percent_encoded;
use crate::snapshot::canon::text::{parse_attribute, value_word};

/// The maximum number of sampled features in one layer at one zoom.
pub(super) const SAMPLE_SIZE: usize = 40;
/// The maximum number of attributes that are kept for a sampled feature.
pub(super) const MAX_SAMPLED_KEYS: usize = 16;
/// Strings with more bytes than this are shortened.
const MAX_TEXT_LENGTH: usize = 48;

/// Attributes in their stored form: a space and a `KEY=TYPE:VALUE` word for each. Long strings are shortened.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AttributeWords(pub(super) String);

impl AttributeWords {
    pub(super) fn push(&mut self, key: &[u8], value: &Value<'_>) {
        let value = match value {
            Value::String(text) => Value::String(cut(text).into()),
            Value::Irregular(bytes) => Value::Irregular(cut(bytes).into()),
            other => other.clone(),
        };
        write!(self.0, " {}={}", percent_encoded(key), value_word(&value)).expect("writes to a string succeed");
    }

    /// Returns the attributes. Words that do not parse are skipped, but the parser rejects an object that has any.
    pub fn iter(&self) -> impl Iterator<Item = (Name, Value<'static>)> {
        let attributes = self.0.split(' ').skip(1).filter_map(parse_attribute);
        attributes.map(|(key, value)| (Name::from(&*key), value.into_owned()))
    }
}

/// Shortens a text that is longer than [`MAX_TEXT_LENGTH`]. It cuts at a character boundary and appends an ellipsis.
pub(super) fn cut(text: &[u8]) -> Vec<u8> {
    if text.len() <= MAX_TEXT_LENGTH {
        return text.to_vec();
    }
    let is_boundary = |&at: &usize| text[at] & 0xc0 != 0x80;
    let end = (0..=MAX_TEXT_LENGTH).rfind(is_boundary).unwrap_or(0);
    [&text[..end], "…".as_bytes()].concat()
}

/// How much of a sampled feature's attributes is known.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum SampledAttributes {
    /// All of the feature's attributes are recorded.
    All(AttributeWords),
    /// Some attributes are missing, because the feature has too many keys, a key that is too long, or a repeated key.
    Some(AttributeWords),
    /// The tile has several different features with this hash, so none of them can be paired.
    Ambiguous,
}

/// A feature in a layer's sample. If several tiles have a feature with the same geometry and id, the one in the first
/// tile is kept. A feature is also offered to the sample as if it had no id, so that some features can be paired after
/// their ids have changed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SampledFeature {
    pub tile_id: u64,
    /// The low bits of the geometry's hash. They change if a line is reversed, unlike the hash that selects the sample.
    pub direction: u16,
    /// The geometry type. It is unknown if the feature is ambiguous, or if the baseline did not record the type.
    pub geometry: GeometryType,
    pub attributes: SampledAttributes,
}

impl Member for SampledFeature {
    fn absorb(&mut self, other: Self) {
        match other.tile_id.cmp(&self.tile_id) {
            Ordering::Less => *self = other,
            Ordering::Equal if *self != other => {
                let attributes = SampledAttributes::Ambiguous;
                *self = Self { tile_id: self.tile_id, direction: 0, geometry: GeometryType::default(), attributes };
            }
            Ordering::Equal | Ordering::Greater => {}
        }
    }
}

impl SampledFeature {
    /// Estimates the number of bytes that the feature takes in the stored census.
    pub(super) fn text_size(&self) -> usize {
        const BESIDE_ATTRIBUTES: usize = 48;
        match &self.attributes {
            SampledAttributes::All(words) | SampledAttributes::Some(words) => BESIDE_ATTRIBUTES + words.0.len(),
            SampledAttributes::Ambiguous => BESIDE_ATTRIBUTES,
        }
    }
}

pub(crate) type Sample = SmallestHashes<SampledFeature>;

/// The maximum number of sampled names in one layer at one zoom.
pub(super) const NAME_SKETCH_SIZE: usize = 256;
/// The maximum number of sampled shapes in one layer at one zoom.
pub(super) const SHAPE_SKETCH_SIZE: usize = 64;

/// Whether some tile has a shape more than once in one layer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct IsRepeated(pub bool);

impl Member for IsRepeated {
    fn absorb(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

/// The maximum number of anchors in one layer at one zoom.
pub(super) const ANCHORS: usize = 12;

/// A reference point for the features that have one set of attributes. It is their smallest vertex in the first tile
/// that contains any of their vertices. A move does not change attributes, so anchors show how far features moved.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Anchor {
    pub tile_id: u64,
    /// The position within the tile, in census units.
    pub position: [u64; 2],
}

impl Member for Anchor {
    fn absorb(&mut self, other: Self) {
        *self = other.min(*self);
    }
}

/// A group of points that have the same position in one tile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pile {
    pub points: u64,
    pub tile_id: u64,
}

impl Pile {
    /// A smaller pile is not recorded.
    pub const MIN_POINTS: u64 = 5;

    /// Keeps the larger of two piles. If they are equally large, it keeps the one in the earlier tile.
    pub(super) fn keep_larger(&mut self, other: Self) {
        if other.points > self.points || other.points == self.points && other.tile_id < self.tile_id {
            *self = other;
        }
    }

    /// Looks for a larger pile in one layer of a tile. `spots` has a hash of each point's geometry, and may be
    /// reordered.
    pub(super) fn add_tile(&mut self, spots: &mut [u64], tile_id: u64) {
        let min_points = self.points.max(Self::MIN_POINTS);
        if (spots.len() as u64) < min_points {
            return;
        }
        spots.sort_unstable();
        let points = spots.chunk_by(|a, b| a == b).map(|pile| pile.len() as u64).max().unwrap_or(0);
        if points >= min_points {
            self.keep_larger(Self { points, tile_id });
        }
    }
}
