//! 128-bit hashes, with a separate type for each thing that a hash can identify.

use std::fs::File;
use std::io::{self, BufReader};
use std::ops::{AddAssign, Sub};
use std::path::Path;
use std::str::FromStr;

use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use super::Mark;
use crate::base::tile::Ids;

/// The XXH3-128 of some bytes, or a sum of such hashes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, derive_more::Display)]
#[display("{_0:032x}")]
pub(crate) struct Hash(pub u128);

/// A sum of hashes does not depend on their order, but does depend on how often each occurs. With XOR, a member that
/// occurs twice would cancel itself.
impl AddAssign for Hash {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}

impl Hash {
    #[inline(always)]
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxh3_128(bytes))
    }

    /// Returns the size and the hash of a file.
    pub fn of_file(path: &Path) -> io::Result<(u64, Self)> {
        let mut state = Xxh3Default::new();
        let size = io::copy(&mut BufReader::with_capacity(1 << 17, File::open(path)?), &mut state)?;
        Ok((size, Self(state.digest128())))
    }

    /// Hashes a fixed number of words. Each word has its own position in the hashed bytes, so a change in one word
    /// cannot cancel a change in another.
    #[inline(always)]
    pub fn of_words<const N: usize>(words: [u128; N]) -> Self {
        Self::of(words.map(u128::to_le_bytes).as_flattened())
    }

    /// Appends `next` to a chain of hashes. Unlike a sum, a chain depends on the order of its members.
    #[inline(always)]
    pub fn then(self, next: Self) -> Self {
        Self::of_words([self.0, next.0])
    }

    /// Reduces the hash to 64 bits by adding its two halves.
    #[inline(always)]
    pub fn mark(self) -> Mark {
        Mark((self.0 as u64).wrapping_add((self.0 >> 64) as u64))
    }

    pub fn hex(self) -> [u8; 32] {
        let mut digits = [0; 32];
        faster_hex::hex_encode(&self.0.to_be_bytes(), &mut digits).expect("16 bytes make 32 digits");
        digits
    }
}

impl FromStr for Hash {
    type Err = ();

    fn from_str(text: &str) -> Result<Self, ()> {
        let mut bytes = [0; 16];
        if text.len() != 32 || faster_hex::hex_decode(text.as_bytes(), &mut bytes).is_err() {
            return Err(());
        }
        Ok(Self(u128::from_be_bytes(bytes)))
    }
}

impl Serialize for Hash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The hash of one tile's canonical content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct TileHash(pub Hash);

/// A factor that says where a member of a [`Fingerprint`] is: in which tiles, and optionally on which feature.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weight(u128);

impl Weight {
    /// Returns the weight of a run of tiles, which is `hash(end) - hash(start)`.
    ///
    /// If a run is cut in two, the hash of the cut cancels out, so the weights of the parts add up to the weight of the
    /// whole run. A fingerprint is therefore the same however the runs are cut, and a long run costs no more than one
    /// tile.
    #[inline]
    pub fn of(ids: &Ids) -> Self {
        let mark = |id: u64| xxh3_128(&id.to_le_bytes());
        Self(mark(ids.end).wrapping_sub(mark(ids.start)))
    }

    /// Returns the low 64 bits. The low halves of weights add up in the same way as whole weights.
    #[inline(always)]
    pub fn mark(self) -> Mark {
        Mark(self.0 as u64)
    }

    /// Returns a weight that refers to one thing in these tiles, such as one feature.
    #[inline(always)]
    pub fn tied_to(self, thing: Hash) -> Self {
        Self(self.0.wrapping_mul(thing.0))
    }
}

impl AddAssign for Weight {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        self.0 = self.0.wrapping_add(other.0);
    }
}

/// Identifies something that is spread over many tiles. It is the sum of each member's hash times its [`Weight`].
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, derive_more::Display, derive_more::FromStr, derive_more::AddAssign,
)]
pub(crate) struct Fingerprint(pub Hash);

impl Fingerprint {
    #[inline(always)]
    pub fn add(&mut self, member: Hash, weight: Weight) {
        self.0 += Hash(member.0.wrapping_mul(weight.0));
    }

    /// Adds a member that has no content, only a weight.
    #[inline(always)]
    pub fn add_weight(&mut self, weight: Weight) {
        self.0 += Hash(weight.0);
    }

    /// Returns what this fingerprint adds to a fingerprint that many names share. It is multiplied by a hash of the
    /// name, so the shared fingerprint changes if a member moves from one name to another.
    pub fn under_name(self, name: &[u8]) -> Self {
        let factor = Hash::of_words([Hash::of(name).0]).0 | 1;
        Self(Hash(self.0.0.wrapping_mul(factor)))
    }
}

impl Sub for Fingerprint {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(Hash(self.0.0.wrapping_sub(other.0.0)))
    }
}
