//! Reads the tags of a layer's features.

use super::finding::LayerFindings;
use super::rule::Rule;
use crate::format::mvt::{self, Feature, Layer};
use crate::support::text::lossy;

#[derive(Default)]
pub(super) struct Keys {
    /// For each row of the layer's keys, the one row that stands for all with its text.
    shared_rows: Vec<usize>,
    /// For each such row, the last feature that used it.
    last_users: Vec<usize>,
    sorted_rows: Vec<usize>,
}

impl Keys {
    pub fn start_layer(&mut self, layer: &Layer<'_>) {
        let keys = &layer.keys;
        self.sorted_rows.clear();
        self.sorted_rows.extend(0..keys.len());
        // Lengths differ more often than not, and are quicker to compare.
        self.sorted_rows.sort_unstable_by_key(|&row| (keys[row].len(), keys[row]));
        self.shared_rows.resize(keys.len(), 0);
        for same in self.sorted_rows.chunk_by(|&a, &b| keys[a] == keys[b]) {
            for &row in same {
                self.shared_rows[row] = same[0];
            }
        }
        self.last_users.clear();
        self.last_users.resize(keys.len(), usize::MAX);
    }

    #[inline(always)]
    pub fn read_tags(&mut self, layer: &Layer<'_>, index: usize, feature: &Feature<'_>, findings: &mut LayerFindings) {
        for tag in mvt::tags(&feature.tags, &self.shared_rows, &layer.values) {
            let row = match tag {
                Ok((&row, _)) => row,
                Err(cause) => {
                    findings.add(Rule::Structure, || cause.to_string());
                    return;
                }
            };
            if std::mem::replace(&mut self.last_users[row], index) == index {
                findings
                    .add(Rule::Structure, || format!("key {:?} is repeated (MVT 2.1, 4.4)", lossy(layer.keys[row])));
            }
        }
    }
}
