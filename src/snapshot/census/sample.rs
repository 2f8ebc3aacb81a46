//! A few features of each layer, with their attributes. Two builds sample the same ones, so old and new can be paired.

use std::cmp::Ordering;
use std::fmt::Write;

use super::least::{LeastHashes, Member};
use super::name_table::Name;
use crate::base::feature::{GeometryType, Value};
use crate::base::support::text::percent_encoded;
use crate::snapshot::canon::text::{parse_attribute, value_word};

pub(super) const SAMPLE_SIZE: usize = 40;
pub(super) const MAX_SAMPLED_KEYS: usize = 16;
const MAX_TEXT_LENGTH: usize = 48;

/// Attributes as the words of an object, each with a space before it. Long strings are cut.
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

    /// Words that do not parse are left out, and an object that has any is refused.
    pub fn iter(&self) -> impl Iterator<Item = (Name, Value<'static>)> {
        let attributes = self.0.split(' ').skip(1).filter_map(parse_attribute);
        attributes.map(|(key, value)| (Name::from(&*key), value.into_owned()))
    }
}

/// At a character's boundary, with an ellipsis.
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
    All(AttributeWords),
    /// It has more keys, or repeats one.
    Some(AttributeWords),
    /// Its tile has several such features that differ, so none can be paired.
    Ambiguous,
}

/// Of the features with one geometry and id, the one in the first tile. A feature is also offered to the sample as if it had
/// no id, so that some features can be paired after their ids have changed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SampledFeature {
    pub tile_id: u64,
    /// A part of its geometry's hash. The hash that it is sampled by leaves out the direction of lines.
    pub direction: u16,
    /// It is of no known type if it is ambiguous, or if the baseline did not record its type.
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
    pub(super) fn text_size(&self) -> usize {
        const BESIDE_ATTRIBUTES: usize = 48;
        match &self.attributes {
            SampledAttributes::All(words) | SampledAttributes::Some(words) => BESIDE_ATTRIBUTES + words.0.len(),
            SampledAttributes::Ambiguous => BESIDE_ATTRIBUTES,
        }
    }
}

pub(crate) type Sample = LeastHashes<SampledFeature>;

pub(super) const NAME_SKETCH_SIZE: usize = 256;
pub(super) const SHAPE_SKETCH_SIZE: usize = 64;

/// Whether some tile has a shape more than once in one layer.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct IsRepeated(pub bool);

impl Member for IsRepeated {
    fn absorb(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

pub(super) const ANCHORS: usize = 12;

/// Where the features with one set of attributes begin: their least vertex in the first tile that has one inside it. It
/// shows how far features moved, since a move does not change their attributes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Anchor {
    pub tile_id: u64,
    /// Within its tile, in the census's unit of length.
    pub position: [u64; 2],
}

impl Member for Anchor {
    fn absorb(&mut self, other: Self) {
        *self = other.min(*self);
    }
}

/// Points that lie on one spot of one tile.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Pile {
    pub points: u64,
    pub tile_id: u64,
}

impl Pile {
    /// A smaller pile is not recorded.
    pub const MIN_POINTS: u64 = 5;

    /// Keeps the larger of two piles, or the one in the earlier tile.
    pub(super) fn keep_larger(&mut self, other: Self) {
        if other.points > self.points || other.points == self.points && other.tile_id < self.tile_id {
            *self = other;
        }
    }

    /// Takes in the points of one layer of a tile, which are given by the marks of their geometry.
    pub(super) fn add_tile(&mut self, spots: &mut [u64], tile_id: u64) {
        let least = self.points.max(Self::MIN_POINTS);
        if (spots.len() as u64) < least {
            return;
        }
        spots.sort_unstable();
        let points = spots.chunk_by(|a, b| a == b).map(|pile| pile.len() as u64).max().unwrap_or(0);
        if points >= least {
            self.keep_larger(Self { points, tile_id });
        }
    }
}
