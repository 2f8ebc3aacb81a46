//! A sample that keeps the items with the smallest hashes. The sample is the same in whatever order the items arrive,
//! and however they are divided among threads.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

/// An item in a [`SmallestHashes`] sample.
pub(crate) trait Member {
    /// Merges in another item that has the same hash. The result must not depend on which of the two came first.
    fn absorb(&mut self, other: Self);
}

impl Member for () {
    fn absorb(&mut self, (): Self) {}
}

#[derive(Clone, Debug)]
pub(crate) struct SmallestHashes<T> {
    pub members: BTreeMap<u64, T>,
    /// Every item whose hash is at most this value is in the sample.
    pub threshold: u64,
}

impl<T> Default for SmallestHashes<T> {
    fn default() -> Self {
        Self { members: BTreeMap::new(), threshold: u64::MAX }
    }
}

/// A sample of the distinct members of a set, such as a layer's names, by the low 32 bits of their hashes.
pub(crate) type Sketch<T = ()> = SmallestHashes<T>;

impl<T: Member> SmallestHashes<T> {
    #[inline(always)]
    pub fn admits(&self, hash: u64) -> bool {
        hash <= self.threshold
    }

    /// Returns whether the sample contains every item that was offered to it.
    pub fn is_whole(&self) -> bool {
        self.threshold == u64::MAX
    }

    /// Inserts an item if its hash is within the threshold. Most items are not, and then this is only a comparison.
    #[inline(always)]
    pub fn offer(&mut self, hash: u64, member: T, limit: usize) {
        if self.admits(hash) {
            self.insert(hash, member, limit);
        }
    }

    /// Inserts an item without checking the threshold, and keeps at most `limit` items.
    pub fn insert(&mut self, hash: u64, member: T, limit: usize) {
        match self.members.entry(hash) {
            Entry::Occupied(mut known) => known.get_mut().absorb(member),
            Entry::Vacant(room) => {
                room.insert(member);
                self.cut(limit);
            }
        }
    }

    /// Removes the items with the largest hashes until at most `limit` are left. The threshold stays just below the
    /// smallest hash that was ever removed.
    pub fn cut(&mut self, limit: usize) {
        while self.members.len() > limit
            && let Some((hash, _)) = self.members.pop_last()
        {
            self.threshold = self.threshold.min(hash.saturating_sub(1));
        }
    }

    pub fn merge(&mut self, other: Self, limit: usize) {
        self.threshold = self.threshold.min(other.threshold);
        for (hash, member) in other.members {
            self.insert(hash, member, limit);
        }
    }
}
