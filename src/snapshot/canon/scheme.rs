//! The steps of the tile hash, as `docs/store-format.md` specifies them. Changing a step requires a new [`SCHEME`].

use super::{Hash, TileHash};
use crate::base::feature::{GeometryType, Value};

/// A command stream shorter than this is padded to this many bytes. Hashing a fixed length needs no branches.
pub(super) const SHORT_STREAM: usize = 32;

/// The version of the tile hash, as baselines and reports name it.
pub(crate) const SCHEME: &str = "xxh3-128-canonical-2";

/// The hash of all the attributes of a feature.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct AttributesHash {
    pub hash: Hash,
    /// Whether the feature has some key twice. If it does, `hash` is a chain in wire order. If not, `hash` is a sum.
    pub repeats_key: bool,
}

/// What a feature's hash is made of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FeatureParts {
    pub geometry: Hash,
    pub attributes: AttributesHash,
    pub id: Option<u64>,
    pub kind: GeometryType,
}

/// What a layer's hash is made of.
#[derive(Clone, Copy, Debug)]
pub(crate) struct LayerParts {
    pub name: Hash,
    /// The sum of the features' hashes, or their chain if the layer is ordered.
    pub features: Hash,
    pub version: u32,
    pub extent: u32,
    /// The chain of the features' values for the `ordered_by` keys. It is 0 if that setting does not cover the layer.
    pub paint_order: Hash,
}

impl FeatureParts {
    /// Returns the feature's hash. Each part has its own position in the hashed bytes, so a change in one part cannot
    /// cancel a change in another.
    #[inline(always)]
    pub fn hash(&self) -> Hash {
        let Self { geometry, attributes, id, kind } = *self;
        let kind_and_id = u128::from(kind.0) << 64 | u128::from(id.unwrap_or(0));
        let flags = u128::from(id.is_some()) | u128::from(attributes.repeats_key) << 1;
        Hash::of_words([geometry.0, attributes.hash.0, kind_and_id, flags])
    }
}

impl LayerParts {
    /// Returns the version and the extent, packed into one word.
    pub fn header(&self) -> u128 {
        u128::from(self.version) | u128::from(self.extent) << 64
    }

    #[inline]
    pub(super) fn hash(&self) -> Hash {
        Hash::of_words([self.name.0, self.features.0, self.header(), self.paint_order.0])
    }
}

impl TileHash {
    /// `layers` is the sum of the layers' hashes, or their chain if the tile repeats a layer's name.
    #[inline]
    pub(super) fn of(layers: Hash, repeats_name: bool) -> Self {
        Self(Hash::of_words([layers.0, repeats_name.into()]))
    }

    /// Returns the hash of a tile that has no layers.
    pub fn of_empty_tile() -> Self {
        Self::of(Hash::default(), false)
    }
}

impl Hash {
    /// The placeholder for a key that the policy ignores. No real key has this hash, because key hashes are always odd.
    pub const IGNORED_KEY: Self = Self(0);

    /// Hashes a key. The lowest bit is set, so the result is never [`Hash::IGNORED_KEY`].
    #[inline(always)]
    pub(super) fn key(key: &[u8]) -> Self {
        Self(Self::of(key).0 | 1)
    }

    /// Hashes an attribute value. A different constant is added to the hashes of strings, numbers and irregular values,
    /// to keep them apart. A different XXH3 seed for each would not work: for short inputs, changing the seed has the
    /// same effect as changing a few input bits.
    #[inline(always)]
    pub fn value(value: &Value<'_>) -> Self {
        let plus = |hash: Self, amount: u128| Self(hash.0.wrapping_add(amount));
        // `field` is the protobuf field number of the value's type.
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

    /// Hashes a command stream. A short stream is padded with zeros. The padding cannot make two valid streams equal,
    /// because 0 is not a command.
    #[inline]
    pub(super) fn stream(bytes: &[u8]) -> Self {
        let mut padded = [0; SHORT_STREAM];
        let Some(start) = padded.get_mut(..bytes.len()) else { return Self::of(bytes) };
        start.copy_from_slice(bytes);
        Self::short_stream(padded, SHORT_STREAM)
    }

    /// Returns [`Hash::stream`] of the first `size` bytes, without a branch.
    #[inline(always)]
    pub(super) fn short_stream(bytes: [u8; SHORT_STREAM], size: usize) -> Self {
        // The table is 32 bytes of `ff` and then 32 zeros. The 32 bytes that start at `32 - size` are therefore a mask
        // that keeps the first `size` bytes and clears the others.
        static MASKS: [[u8; SHORT_STREAM]; 2] = [[0xff; SHORT_STREAM], [0; SHORT_STREAM]];
        let words = bytes.as_chunks().0;
        let masks = MASKS.as_flattened()[SHORT_STREAM - size..][..SHORT_STREAM].as_chunks().0;
        let word = |at: usize| u128::from_le_bytes(words[at]) & u128::from_le_bytes(masks[at]);
        Self::of_words([word(0), word(1)])
    }
}
