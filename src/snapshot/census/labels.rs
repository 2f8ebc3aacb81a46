//! The named points of a layer, and the keys that hold names.

use super::least::{LeastHashes, Member};
use super::name_table::Name;
use super::sample::AttributeWords;

/// The labels of deeper zooms are a smaller sample, and keep only a digest of their names in other languages.
pub(crate) const MAX_LABEL_ZOOM: u8 = 10;
/// The most bytes that the labels of one zoom may take for their names in every language.
const MAX_NAMES_BYTES: usize = 96 << 10;

/// The keys that give a label its name, best first. Any other name comes after them.
const MAIN_NAME_KEYS: [&[u8]; 5] = [b"name", b"name:latin", b"name_int", b"name:en", b"name_en"];
/// The keys that datasets commonly have in place of `name`.
const OTHER_NAME_KEYS: [&[u8]; 5] = [b"title", b"nom", b"nombre", b"nome", b"naam"];

/// `name`, `name:de` or `name_en`, in lower case.
#[inline(always)]
pub(crate) fn is_plain_name_key(key: &[u8]) -> bool {
    matches!(key.strip_prefix(b"name"), Some([] | [b':' | b'_', ..]))
}

/// Whether a key holds names: `name`, `name:de`, `name_en`, `title` or `nom`, in any letter case. The values of such a key
/// are never counted, however few they are.
#[inline(always)]
pub(crate) fn is_name_key(key: &[u8]) -> bool {
    match key.split_at_checked(4) {
        Some((start, [] | [b':' | b'_', ..])) if start.eq_ignore_ascii_case(b"name") => true,
        _ => OTHER_NAME_KEYS.iter().any(|other| key.eq_ignore_ascii_case(other)),
    }
}

/// Whether a key holds a name in another language.
pub(super) fn is_translation_key(key: &[u8]) -> bool {
    is_plain_name_key(key) && key != b"name"
}

/// Orders the name keys of a feature. The least is the label's name.
pub(crate) fn name_rank(key: &[u8]) -> (usize, bool, &[u8]) {
    let rank = MAIN_NAME_KEYS.iter().position(|main| main.eq_ignore_ascii_case(key));
    (rank.unwrap_or(MAIN_NAME_KEYS.len()), !is_name_key(key), key)
}

/// The most labels that one layer keeps at a zoom.
pub(super) fn max_labels(z: u8) -> usize {
    match z {
        0..=5 => 4096,
        6..=MAX_LABEL_ZOOM => 1024,
        _ => 512,
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Label {
    pub tile_id: u64,
    /// Within its tile, in the census's unit of length.
    pub position: [u64; 2],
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
}

/// Drops the names in other languages that the layers of one zoom have no room for. Small layers are served first.
pub(super) fn cut_translations(mut layers: Vec<&mut Labels>) {
    layers.sort_by_key(|labels| labels.members.len());
    let mut bytes = 0;
    for label in layers.into_iter().flat_map(|labels| labels.members.values_mut()) {
        bytes += label.names.0.len();
        if bytes > MAX_NAMES_BYTES {
            label.names = AttributeWords::default();
        }
    }
}
