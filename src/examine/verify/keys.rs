//! Reads the tags of a layer's features, and notes what kinds of value each key has.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::finding::LayerFindings;
use super::rule::Rule;
use crate::base::support::text::{lossy, quoted};
use crate::examine::schema::ValueKind;
use crate::read::format::mvt::{self, Feature, Layer};

/// The first feature of a layer in which a key has a kind of value.
pub(super) struct FirstKeyUse {
    pub key: String,
    pub kind: ValueKind,
    pub feature: usize,
}

/// For each key of one layer, the kinds that a thread has reported, in the order of [`ValueKind::ALL`].
pub(super) type ReportedKinds = FxHashMap<Vec<u8>, [bool; 3]>;

const NO_FEATURE: usize = usize::MAX;

/// The features of the current layer that use one key. An index is `NO_FEATURE` until there is such a feature.
#[derive(Clone, Copy)]
struct Users {
    /// The last feature that has the key.
    last: usize,
    /// The first feature with each kind of value, in the order of [`ValueKind::ALL`].
    first: [usize; 3],
}

#[derive(Default)]
pub(super) struct Keys {
    /// For each row of the layer's keys, the row that represents it. A layer may list one key in several rows, and
    /// those all have the same representative.
    shared_rows: Vec<usize>,
    /// For each representative row, the features that use it.
    users: Vec<Users>,
    /// A buffer that `start_layer` reuses.
    sorted_rows: Vec<usize>,
}

/// Reports each key that a feature has twice. A viewer keeps the last value, so it is minor if the values are equal.
#[cold]
fn report_repeated_keys(layer: &Layer<'_>, feature: &Feature<'_>, findings: &mut LayerFindings) {
    let attributes = layer.attributes(feature).flatten().sorted_by_key(|(key, _)| *key);
    for ((key, value), (next_key, next_value)) in attributes.tuple_windows() {
        if key == next_key {
            let detail = || format!("key {} is repeated (MVT 2.1, 4.4)", quoted(lossy(key)));
            findings.add_by_visibility(value != next_value, Rule::Structure, detail);
        }
    }
}

impl Keys {
    pub fn start_layer(&mut self, layer: &Layer<'_>) {
        let keys = &layer.keys;
        self.sorted_rows.clear();
        self.sorted_rows.extend(0..keys.len());
        // Sorting by length first is faster, because most keys differ in length.
        self.sorted_rows.sort_unstable_by_key(|&row| (keys[row].len(), keys[row]));
        self.shared_rows.resize(keys.len(), 0);
        for same in self.sorted_rows.chunk_by(|&a, &b| keys[a] == keys[b]) {
            for &row in same {
                self.shared_rows[row] = same[0];
            }
        }
        self.users.clear();
        self.users.resize(keys.len(), Users { last: NO_FEATURE, first: [NO_FEATURE; 3] });
    }

    #[inline(always)]
    pub fn read_tags(&mut self, layer: &Layer<'_>, index: usize, feature: &Feature<'_>, findings: &mut LayerFindings) {
        let mut has_repeated_key = false;
        for tag in mvt::tags(&feature.tags, &self.shared_rows, &layer.values) {
            let (&row, value) = match tag {
                Ok(tag) => tag,
                Err(cause) => {
                    findings.add(Rule::Structure, || cause.to_string());
                    return;
                }
            };
            let users = &mut self.users[row];
            has_repeated_key |= users.last == index;
            users.last = index;
            if let Some(kind) = ValueKind::of(value) {
                users.first[kind as usize] = users.first[kind as usize].min(index);
            }
        }
        if has_repeated_key {
            report_repeated_keys(layer, feature, findings);
        }
    }

    /// Returns the uses that are not in `reported` yet, in the order of their features, and adds them to `reported`.
    ///
    /// A thread sees blobs in id order, so the first use in the whole archive is always new to the thread that sees it.
    pub fn new_uses(&self, layer: &Layer<'_>, reported: &mut ReportedKinds) -> Vec<FirstKeyUse> {
        let mut uses = Vec::new();
        for (&key, users) in layer.keys.iter().zip(&self.users).filter(|(_, users)| users.last != NO_FEATURE) {
            let kinds = match reported.get_mut(key) {
                Some(kinds) => kinds,
                None => reported.entry(key.to_vec()).or_default(),
            };
            for kind in ValueKind::ALL {
                let feature = users.first[kind as usize];
                if feature != NO_FEATURE && !std::mem::replace(&mut kinds[kind as usize], true) {
                    uses.push(FirstKeyUse { key: lossy(key), kind, feature });
                }
            }
        }
        uses.sort_by_key(|key_use| key_use.feature);
        uses
    }
}
