//! The steps of the tile hash. `docs/store-format.md` specifies them; changing one needs a new [`SCHEME`].

use std::fmt;
use std::fs::File;
use std::io::{self, BufReader};
use std::ops::{AddAssign, Mul};
use std::path::Path;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::feature::{GeometryType, Value};
use crate::tile::Ids;

pub(crate) const SCHEME: &str = "xxh3-128-canonical-1";
pub(super) const SHORT_STREAM: usize = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Hash(pub u128);

/// Adding absorbs order and keeps count: unlike XOR, a doubled member does not cancel.
impl AddAssign for Hash {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}

/// Multiplying ties two hashes together as one member of a sum: a key to its value, a run to its place.
impl Mul for Hash {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self(self.0.wrapping_mul(other.0))
    }
}

impl Hash {
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxh3_128(bytes))
    }

    /// A file's size and hash.
    pub fn of_file(path: &Path) -> io::Result<(u64, Self)> {
        let mut state = Xxh3Default::new();
        let size = io::copy(&mut BufReader::with_capacity(1 << 17, File::open(path)?), &mut state)?;
        Ok((size, Self(state.digest128())))
    }

    #[inline(always)]
    fn of_words<const N: usize>(words: [u128; N]) -> Self {
        Self::of(words.map(u128::to_le_bytes).as_flattened())
    }

    /// Extends a sequence, whose order counts.
    #[inline]
    pub fn then(self, next: Self) -> Self {
        Self::of_words([self.0, next.0])
    }

    /// Odd, so that multiplying by it loses no bit of a value's hash.
    #[inline(always)]
    pub(super) fn key(key: &[u8]) -> Self {
        Self(xxh3_128(key) | 1)
    }

    /// Kinds of value are kept apart by what is added to the hash. XXH3's seed would not do: for short inputs,
    /// another seed is the same as a few other input bits.
    #[inline(always)]
    pub(super) fn value(value: &Value<'_>) -> Self {
        let number = |field: u128, bits: u64| (Self::of_words([field << 64 | u128::from(bits)]), 1);
        let (hash, domain) = match value {
            Value::String(text) => (Self::of(text), 0),
            Value::Float(bits) => number(2, (*bits).into()),
            Value::Double(bits) => number(3, *bits),
            Value::Int(whole) => number(4, *whole as u64),
            Value::Uint(whole) => number(5, *whole),
            Value::Sint(whole) => number(6, *whole as u64),
            Value::Bool(truth) => number(7, (*truth).into()),
            Value::Irregular(bytes) => (Self::of(bytes), 2),
        };
        Self(hash.0.wrapping_add(domain))
    }

    /// Of a command stream. A short one is padded with zeros, which no stream can go on with: 0 is no command.
    #[inline]
    pub(super) fn stream(bytes: &[u8]) -> Self {
        let mut padded = [0; SHORT_STREAM];
        let Some(start) = padded.get_mut(..bytes.len()) else { return Self::of(bytes) };
        start.copy_from_slice(bytes);
        Self::of(&padded)
    }

    /// [`Hash::stream`] of the first `size` bytes, without a branch.
    #[inline(always)]
    pub(super) fn short_stream(bytes: [u8; SHORT_STREAM], size: usize) -> Self {
        static MASKS: [[u8; SHORT_STREAM]; 2] = [[0xff; SHORT_STREAM], [0; SHORT_STREAM]];
        let words = bytes.as_chunks().0;
        let masks = MASKS.as_flattened()[SHORT_STREAM - size..][..SHORT_STREAM].as_chunks().0;
        let word = |at: usize| (u64::from_ne_bytes(words[at]) & u64::from_ne_bytes(masks[at])).to_ne_bytes();
        Self::of([word(0), word(1), word(2), word(3)].as_flattened())
    }

    /// Hashed once more so that no part of one feature can stand in for that of another in their layer's sum.
    #[inline(always)]
    pub(super) fn feature(geometry: Self, attributes: Self, id: Option<u64>, kind: GeometryType) -> Self {
        let sum = geometry.0.wrapping_add(attributes.0).wrapping_add(u128::from(kind.0) << 64);
        Self::of_words([id.map_or(!sum, |id| sum.wrapping_add(id.into()))])
    }

    #[inline]
    pub(super) fn layer(name: Self, features: Self, version: u32, extent: u32) -> Self {
        Self::of_words([name.0, features.0, u128::from(version) | u128::from(extent) << 64])
    }

    #[inline]
    pub(super) fn tile(layers: Self) -> Self {
        Self::of_words([layers.0])
    }

    /// What a run's hash is multiplied by in a fingerprint of many tiles. The weights of a run's parts add up to
    /// the run's own, so a fingerprint is the same however the runs are cut, and costs nothing per tile.
    #[inline]
    pub fn weight(ids: &Ids) -> Self {
        let mark = |id: u64| xxh3_128(&id.to_le_bytes());
        Self(mark(ids.end).wrapping_sub(mark(ids.start)))
    }

    pub fn hex(self) -> [u8; 32] {
        let mut digits = [0; 32];
        faster_hex::hex_encode(&self.0.to_be_bytes(), &mut digits).expect("16 bytes make 32 digits");
        digits
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

impl FromStr for Hash {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut bytes = [0; 16];
        let decoded = text.len() == 32 && faster_hex::hex_decode(text.as_bytes(), &mut bytes).is_ok();
        decoded.then(|| Self(u128::from_be_bytes(bytes))).ok_or(())
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
