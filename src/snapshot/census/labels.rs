//! The labels of a layer, which are its points that have a name, and the rules for which keys contain names.

use super::name_table::Name;
use super::sample::AttributeWords;
use super::smallest_hashes::{Member, SmallestHashes};

/// Above this zoom, fewer labels are sampled, and only a digest of their translated names is kept.
pub(crate) const MAX_LABEL_ZOOM: u8 = 10;
/// The maximum number of bytes that the labels of one zoom may use for their names in all languages.
const MAX_NAMES_BYTES: usize = 96 << 10;

/// The keys from which a label takes its name, in order of preference. All other name keys come after these.
const MAIN_NAME_KEYS: [&[u8]; 5] = [b"name", b"name:latin", b"name_int", b"name:en", b"name_en"];
/// The keys that datasets commonly have in place of `name`.
const OTHER_NAME_KEYS: [&[u8]; 5] = [b"title", b"nom", b"nombre", b"nome", b"naam"];

/// Returns whether a key is `name`, or starts with `name:` or `name_`. Only lower case matches.
#[inline(always)]
pub(crate) fn is_plain_name_key(key: &[u8]) -> bool {
    matches!(key.strip_prefix(b"name"), Some([] | [b':' | b'_', ..]))
}

/// Returns whether a key contains names, such as `name`, `name:de`, `name_en`, `title` or `nom`, in any letter case.
/// The values of such a key are never counted one by one, however few there are.
#[inline(always)]
pub(crate) fn is_name_key(key: &[u8]) -> bool {
    match key.split_at_checked(4) {
        Some((start, [] | [b':' | b'_', ..])) if start.eq_ignore_ascii_case(b"name") => true,
        _ => OTHER_NAME_KEYS.iter().any(|other| key.eq_ignore_ascii_case(other)),
    }
}

/// Returns whether a key contains translated names, such as `name:de` or `name_en`.
pub(super) fn is_translation_key(key: &[u8]) -> bool {
    is_plain_name_key(key) && key != b"name"
}

/// Returns a sort key for the name keys of a feature. The smallest one gives the label its name.
pub(crate) fn name_rank(key: &[u8]) -> (usize, bool, &[u8]) {
    let rank = MAIN_NAME_KEYS.iter().position(|main| main.eq_ignore_ascii_case(key));
    (rank.unwrap_or(MAIN_NAME_KEYS.len()), !is_name_key(key), key)
}

/// Returns the maximum number of labels that one layer keeps at a zoom.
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
    /// The position within the tile, in census units.
    pub position: [u64; 2],
    /// The label's main name. A long name is shortened.
    pub name: Name,
    /// The number of name keys that the label has.
    pub languages: u32,
    /// A hash of all of the label's names and their keys.
    pub digest: u32,
    /// The label's names in all languages. This is empty if its only name key is `name`, if it is above
    /// [`MAX_LABEL_ZOOM`], or if the zoom has no room left for names.
    pub names: AttributeWords,
}

impl Member for Label {
    fn absorb(&mut self, other: Self) {
        if other < *self {
            *self = other;
        }
    }
}

/// A sample of labels. The upper half of a label's hash depends only on its name, so the labels with one name are
/// sampled together, wherever they are.
pub(crate) type Labels = SmallestHashes<Label>;

impl Labels {
    /// Returns whether the sample contains every label that has the same name as the label with this hash.
    pub fn covers_name_of(&self, hash: u64) -> bool {
        self.admits(hash | u64::from(u32::MAX))
    }
}

/// Drops the translated names that exceed the size limit of one zoom. Layers with fewer labels get room first.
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
