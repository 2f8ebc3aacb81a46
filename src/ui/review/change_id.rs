//! Identifies a difference by its content, so that a URL still means the same change after the archives are rebuilt.

use std::hash::{Hash, Hasher};
use std::num::ParseIntError;
use std::str::FromStr;

use rustc_hash::FxHashMap;
use serde::{Serialize, Serializer};
use xxhash_rust::xxh3::Xxh3Default;

use crate::examine::regress::{DifferenceSubject, FeatureDifference, TileDiff};

/// An id that distinguishes one difference from the others in its tile. It is written as 16 hexadecimal digits.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ChangeId(u64);

impl FromStr for ChangeId {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        u64::from_str_radix(text, 16).map(Self)
    }
}

impl Serialize for ChangeId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&format_args!("{:016x}", self.0))
    }
}

pub(super) struct ListedChange<'t> {
    pub id: ChangeId,
    pub difference: FeatureDifference<'t>,
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = Xxh3Default::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Hashes both sides of every feature that a difference concerns.
fn hash_of_features(diff: &TileDiff<'_>, subject: DifferenceSubject) -> u64 {
    let mut hasher = Xxh3Default::new();
    for (_, feature) in diff.features(subject) {
        feature.features.old.hash(&mut hasher);
        feature.features.new.hash(&mut hasher);
    }
    hasher.finish()
}

/// Lists a tile's differences with their ids. An id is a hash of the difference's group and its features. Differences
/// that are equal in both are also numbered, so that each has its own id.
pub(super) fn changes<'t>(diff: &TileDiff<'t>) -> Vec<ListedChange<'t>> {
    let mut changes: Vec<ListedChange<'t>> = Vec::new();
    let mut copies = FxHashMap::<u64, u64>::default();
    let mut features = 0;
    for difference in diff.differences() {
        // The differences of one feature are consecutive, so the feature is hashed only once.
        if changes.last().is_none_or(|last| last.difference.subject != difference.subject) {
            features = hash_of_features(diff, difference.subject);
        }
        let content = hash_of((&difference.group, features));
        let copy = copies.entry(content).or_default();
        *copy += 1;
        changes.push(ListedChange { id: ChangeId(hash_of((content, *copy))), difference });
    }
    changes
}
