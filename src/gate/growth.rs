//! Finds what gained or lost bytes, and whether a zoom grew by more than `--max-growth` allows.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::support::sides::Sides;
use crate::snapshot::census::{LayerOrKey, Sizes};

/// The limit does not apply to a zoom with fewer bytes than this. Such a zoom has only a tile or two, so one more
/// feature can grow it by many percent.
const MIN_GATED_BYTES: u64 = 10_000;

/// How the size of the tiles changed between two builds.
pub(crate) struct Growth {
    /// The stored bytes of each zoom.
    pub zooms: BTreeMap<u8, Sides<u64>>,
    /// The bytes of each layer and key. They are empty unless both sides record them.
    pub sizes: Sides<Sizes>,
    /// The total bytes of each layer and key that changed in size. The largest change comes first.
    pub parts: Vec<(LayerOrKey, Sides<u64>)>,
    /// By how many percent a zoom may grow.
    pub limit: Option<f64>,
}

/// Returns the growth in percent. It is infinite if the size grew from zero.
pub(crate) fn percent_gained(bytes: Sides<u64>) -> f64 {
    100.0 * (bytes.new as f64 - bytes.old as f64) / bytes.old as f64
}

impl Growth {
    pub fn between(stored: Sides<BTreeMap<u8, u64>>, sizes: Sides<Option<Sizes>>, limit: Option<f64>) -> Self {
        let mut zooms = BTreeMap::new();
        for &z in stored.old.keys().chain(stored.new.keys()) {
            zooms.insert(z, stored.as_ref().map(|side| side.get(&z).copied().unwrap_or(0)));
        }
        let sizes = sizes.both().unwrap_or_default();
        let mut parts = Vec::new();
        for part in sizes.old.0.keys().merge(sizes.new.0.keys()).dedup() {
            let bytes = sizes.as_ref().map(|side| side.total(part));
            if !bytes.are_equal() {
                parts.push((part.clone(), bytes));
            }
        }
        parts.sort_by_key(|(_, bytes)| Reverse(bytes.old.abs_diff(bytes.new)));
        Self { zooms, sizes, parts, limit }
    }

    /// Replaces the new side's stored bytes. A candidate that kept the baseline's receipts needs this, since those
    /// receipts have the old sizes.
    pub(super) fn set_new_stored_bytes(&mut self, stored: &BTreeMap<u8, u64>) {
        self.zooms.values_mut().for_each(|bytes| bytes.new = 0);
        for (&z, &bytes) in stored {
            self.zooms.entry(z).or_default().new = bytes;
        }
    }

    pub fn stored_total(&self) -> Sides<u64> {
        Sides::sum(self.zooms.values().copied())
    }

    /// The zooms that grew by more than the limit.
    pub fn overgrown(&self) -> impl Iterator<Item = (u8, Sides<u64>)> {
        let is_over = |bytes: Sides<u64>| self.limit.is_some_and(|limit| percent_gained(bytes) > limit);
        let zooms = self.zooms.iter().map(|(&z, &bytes)| (z, bytes));
        zooms.filter(move |&(_, bytes)| bytes.new >= MIN_GATED_BYTES && is_over(bytes))
    }

    pub fn is_over_limit(&self) -> bool {
        self.overgrown().next().is_some()
    }
}
