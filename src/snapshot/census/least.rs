//! The things with the least hashes: a sample that is the same in whatever order, or parts, its things are met.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

pub(crate) trait Member {
    /// Takes in another with the same hash. The result must not depend on which came first.
    fn absorb(&mut self, other: Self);
}

impl Member for () {
    fn absorb(&mut self, (): Self) {}
}

#[derive(Clone, Debug)]
pub(crate) struct LeastHashes<T> {
    pub members: BTreeMap<u64, T>,
    /// Every thing with a hash up to this is a member.
    pub threshold: u64,
}

impl<T> Default for LeastHashes<T> {
    fn default() -> Self {
        Self { members: BTreeMap::new(), threshold: u64::MAX }
    }
}

/// A sample of the distinct members of a set, such as a layer's names, by the low 32 bits of their hashes.
pub(crate) type Sketch<T = ()> = LeastHashes<T>;

impl<T: Member> LeastHashes<T> {
    #[inline(always)]
    pub fn admits(&self, hash: u64) -> bool {
        hash <= self.threshold
    }

    /// Whether it holds every thing that it was offered.
    pub fn is_whole(&self) -> bool {
        self.threshold == u64::MAX
    }

    /// Like [`LeastHashes::insert`], and quick for the many things that are not admitted.
    #[inline(always)]
    pub fn offer(&mut self, hash: u64, member: T, limit: usize) {
        if self.admits(hash) {
            self.insert(hash, member, limit);
        }
    }

    pub fn insert(&mut self, hash: u64, member: T, limit: usize) {
        match self.members.entry(hash) {
            Entry::Occupied(mut known) => known.get_mut().absorb(member),
            Entry::Vacant(room) => {
                room.insert(member);
                self.cut(limit);
            }
        }
    }

    /// The threshold stays just under the least hash that was left out.
    pub fn cut(&mut self, limit: usize) {
        while self.members.len() > limit
            && let Some((hash, _)) = self.members.pop_last()
        {
            self.threshold = self.threshold.min(hash.saturating_sub(1));
        }
    }

    pub fn merge(&mut self, other: Self, limit: usize) {
        self.threshold = self.threshold.min(other.threshold);
        other.members.into_iter().for_each(|(hash, member)| self.insert(hash, member, limit));
    }
}
