//! 128-bit hashes, and a type for each thing that one can stand for.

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

/// Adding absorbs order and keeps count: unlike XOR, a doubled member does not cancel.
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

    /// A file's size and hash.
    pub fn of_file(path: &Path) -> io::Result<(u64, Self)> {
        let mut state = Xxh3Default::new();
        let size = io::copy(&mut BufReader::with_capacity(1 << 17, File::open(path)?), &mut state)?;
        Ok((size, Self(state.digest128())))
    }

    /// Each word has its own place in the hashed bytes, so none can stand in for another.
    #[inline(always)]
    pub fn of_words<const N: usize>(words: [u128; N]) -> Self {
        Self::of(words.map(u128::to_le_bytes).as_flattened())
    }

    /// Extends a sequence, whose order counts.
    #[inline(always)]
    pub fn then(self, next: Self) -> Self {
        Self::of_words([self.0, next.0])
    }

    /// The sum of its halves.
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
        let decoded = text.len() == 32 && faster_hex::hex_decode(text.as_bytes(), &mut bytes).is_ok();
        decoded.then(|| Self(u128::from_be_bytes(bytes))).ok_or(())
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

/// Where a member of a [`Fingerprint`] is: in which tiles, and perhaps on which feature.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Weight(u128);

impl Weight {
    /// The weights of a run's parts add up to the run's own, so a fingerprint is the same however the runs are cut,
    /// and costs nothing per tile.
    #[inline]
    pub fn of(ids: &Ids) -> Self {
        let mark = |id: u64| xxh3_128(&id.to_le_bytes());
        Self(mark(ids.end).wrapping_sub(mark(ids.start)))
    }

    /// Its low half, which adds up as the whole does.
    #[inline(always)]
    pub fn mark(self) -> Mark {
        Mark(self.0 as u64)
    }

    /// Narrows it to one thing in those tiles.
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

/// Stands for something that is spread over many tiles: the sum of each member's hash times its [`Weight`].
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

    /// What it adds to a fingerprint that many names share, so that no two of them can trade members.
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
