//! The named points of the shallow zooms: what a map shows first.

use super::least::{LeastHashes, Member};
use super::name_table::Name;
use super::sample::AttributeWords;

pub(crate) const MAX_LABEL_ZOOM: u8 = 10;
/// Of one zoom's labels, for their names in every language. The labels beyond keep only a digest of those.
const MAX_NAMES_BYTES: usize = 96 << 10;

/// The keys that give a label its name, best first. Any other name comes after them.
const MAIN_NAME_KEYS: [&[u8]; 5] = [b"name", b"name:latin", b"name_int", b"name:en", b"name_en"];

/// Orders the name keys of a feature. The least is the label's name.
pub(super) fn name_rank(key: &[u8]) -> (usize, &[u8]) {
    (MAIN_NAME_KEYS.iter().position(|main| *main == key).unwrap_or(MAIN_NAME_KEYS.len()), key)
}

pub(super) fn max_labels(z: u8) -> usize {
    match z {
        0..=5 => 4096,
        6..=MAX_LABEL_ZOOM => 1024,
        _ => 0,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Label {
    pub tile_id: u64,
    /// Within its tile, in the census's unit of length.
    pub position: [u64; 2],
    pub layer: Name,
    /// Cut, if it is long.
    pub name: Name,
    /// How many name keys it has.
    pub languages: u32,
    /// Stands for all its names, under their keys.
    pub digest: u32,
    /// Empty for a label beyond the limit, and for one whose only name key is `name`.
    pub names: AttributeWords,
}

impl Member for Label {
    fn absorb(&mut self, other: Self) {
        if other < *self {
            *self = other;
        }
    }
}

/// The upper half of a label's hash is of its name alone, so a name is in the sample everywhere or nowhere.
pub(crate) type Labels = LeastHashes<Label>;

impl Labels {
    /// Whether every label with the name of the one that has this hash is a member.
    pub fn covers_name_of(&self, hash: u64) -> bool {
        self.admits(hash | u64::from(u32::MAX))
    }

    pub(super) fn cut_names(&mut self) {
        let mut bytes = 0;
        for label in self.members.values_mut() {
            bytes += label.names.0.len();
            if bytes > MAX_NAMES_BYTES {
                label.names = AttributeWords::default();
            }
        }
    }
}
