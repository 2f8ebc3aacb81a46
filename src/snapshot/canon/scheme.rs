//! The steps of the tile hash. `docs/store-format.md` specifies them; changing one takes a new [`Scheme`].

use super::{Hash, TileHash};
use crate::base::feature::{GeometryType, Value};

pub(super) const SHORT_STREAM: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scheme {
    /// Kept for format 1. It multiplies key by value, so `a=b` and `b=a` collide one time in four.
    One,
    /// Each role has its own place in the hashed bytes, and a sum only ever adds hashed members.
    Two,
}

/// The hash of all the attributes of a feature.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Attributes {
    pub hash: Hash,
    /// If so, the hash is a chain in wire order, and else a sum.
    pub repeats_key: bool,
}

/// What a feature's hash is made of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FeatureParts {
    pub geometry: Hash,
    pub attributes: Attributes,
    pub id: Option<u64>,
    pub kind: GeometryType,
}

/// What a layer's hash is made of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerParts {
    pub name: Hash,
    /// The sum of its features, or their chain in an ordered layer.
    pub features: Hash,
    pub version: u32,
    pub extent: u32,
    /// The chain of the values that `ordered_by` gates; 0 without it.
    pub paint_order: Hash,
}

impl LayerParts {
    /// The version and the extent as one word.
    pub fn header(&self) -> u128 {
        u128::from(self.version) | u128::from(self.extent) << 64
    }
}

impl Scheme {
    pub const NEWEST: Self = Self::Two;
    pub const ALL: [Self; 2] = [Self::One, Self::Two];

    pub fn number(self) -> u8 {
        match self {
            Self::One => 1,
            Self::Two => 2,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::One => "xxh3-128-canonical-1",
            Self::Two => "xxh3-128-canonical-2",
        }
    }

    /// The hash of a tile with no layer.
    pub fn empty_tile(self) -> TileHash {
        self.tile(Hash::default(), false)
    }

    #[inline(always)]
    pub(super) fn attribute(self, key: Hash, value: Hash) -> Hash {
        match self {
            Self::One => Hash(key.0.wrapping_mul(value.0)),
            Self::Two => Hash::of_words([key.0, value.0]),
        }
    }

    #[inline(always)]
    pub fn feature(self, parts: &FeatureParts) -> Hash {
        let FeatureParts { geometry, attributes, id, kind } = *parts;
        let kind = u128::from(kind.0) << 64;
        match self {
            Self::One => {
                let sum = geometry.0.wrapping_add(attributes.hash.0).wrapping_add(kind);
                Hash::of_words([id.map_or(!sum, |id| sum.wrapping_add(id.into()))])
            }
            Self::Two => {
                let flags = u128::from(id.is_some()) | u128::from(attributes.repeats_key) << 1;
                Hash::of_words([geometry.0, attributes.hash.0, kind | u128::from(id.unwrap_or(0)), flags])
            }
        }
    }

    #[inline]
    pub(super) fn layer(self, parts: &LayerParts) -> Hash {
        match self {
            Self::One => Hash::of_words([parts.name.0, parts.features.0, parts.header()]),
            Self::Two => Hash::of_words([parts.name.0, parts.features.0, parts.header(), parts.paint_order.0]),
        }
    }

    /// `layers` is their sum, or their chain if the tile repeats a name.
    #[inline]
    pub(super) fn tile(self, layers: Hash, repeats_name: bool) -> TileHash {
        TileHash(match self {
            Self::One => Hash::of_words([layers.0]),
            Self::Two => Hash::of_words([layers.0, repeats_name.into()]),
        })
    }
}

/// The steps that the schemes share.
impl Hash {
    /// Stands for a key that the policy ignores. No key has this hash, since theirs are odd.
    pub const IGNORED_KEY: Self = Self(0);

    #[inline(always)]
    pub(super) fn key(key: &[u8]) -> Self {
        Self(Self::of(key).0 | 1)
    }

    /// Types of value are kept apart by what is added to the hash. XXH3's seed would not do: for short inputs,
    /// another seed is the same as a few other input bits.
    #[inline(always)]
    pub fn value(value: &Value<'_>) -> Self {
        let plus = |hash: Self, amount: u128| Self(hash.0.wrapping_add(amount));
        let number = |field: u128, bits: u64| plus(Self::of_words([field << 64 | u128::from(bits)]), 1);
        match value {
            Value::String(text) => Self::of(text),
            Value::Float(bits) => number(2, (*bits).into()),
            Value::Double(bits) => number(3, *bits),
            Value::Int(whole) => number(4, *whole as u64),
            Value::Uint(whole) => number(5, *whole),
            Value::Sint(whole) => number(6, *whole as u64),
            Value::Bool(truth) => number(7, (*truth).into()),
            Value::Irregular(bytes) => plus(Self::of(bytes), 2),
        }
    }

    /// Of a command stream. A short one is padded with zeros, which no stream can go on with: 0 is no command.
    #[inline]
    pub(super) fn stream(bytes: &[u8]) -> Self {
        let mut padded = [0; SHORT_STREAM];
        let Some(start) = padded.get_mut(..bytes.len()) else { return Self::of(bytes) };
        start.copy_from_slice(bytes);
        Self::short_stream(padded, SHORT_STREAM)
    }

    /// [`Hash::stream`] of the first `size` bytes, without a branch.
    #[inline(always)]
    pub(super) fn short_stream(bytes: [u8; SHORT_STREAM], size: usize) -> Self {
        static MASKS: [[u8; SHORT_STREAM]; 2] = [[0xff; SHORT_STREAM], [0; SHORT_STREAM]];
        let words = bytes.as_chunks().0;
        let masks = MASKS.as_flattened()[SHORT_STREAM - size..][..SHORT_STREAM].as_chunks().0;
        let word = |at: usize| u128::from_le_bytes(words[at]) & u128::from_le_bytes(masks[at]);
        Self::of_words([word(0), word(1)])
    }
}
