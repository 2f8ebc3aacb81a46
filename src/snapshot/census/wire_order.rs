//! Records the order of a tile's layers, or of a feature's attributes, when a name is repeated. The order is part of
//! the tile's content only in that case.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::name_table::{NameTable, Others, TableRow};
use crate::base::support::sides::Sides;
use crate::base::support::text::percent_encoded;
use crate::snapshot::canon::{Fingerprint, Weight};

/// A fingerprint of the tiles or features that have one sequence of names.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OrderHolders(pub Fingerprint);

impl TableRow for OrderHolders {
    const MAX_ROWS: usize = 64;
    const MAX_NAME_LENGTH: usize = 2048;

    fn merge(&mut self, other: Self) {
        self.0 += other.0;
    }

    fn summary(&self) -> Others {
        Others { count: 0, fingerprint: self.0 }
    }
}

/// A table with a row for each sequence of names that has a repeat. The name of a row is the percent-encoded names of
/// the sequence, joined by spaces.
pub(crate) type WireOrders = NameTable<OrderHolders>;

impl WireOrders {
    pub(super) fn add<'a>(&mut self, names: impl Iterator<Item = &'a [u8]>, weight: Weight) {
        self.entry(names.map(percent_encoded).join(" ").as_bytes()).0.add_weight(weight);
        self.keep_small();
    }

    /// Returns whether the order differs anywhere, after the `ignored` names are removed from both sides.
    pub(crate) fn differ(tables: Sides<&Self>, ignored: &BTreeSet<&[u8]>) -> bool {
        let ignored: BTreeSet<Vec<u8>> = ignored.iter().map(|name| percent_encoded(name).to_string().into()).collect();
        let aligned = Self::align(tables);
        let mut changes: BTreeMap<Vec<&[u8]>, Fingerprint> = BTreeMap::new();
        for (sequence, holders) in aligned.rows {
            let rest: Vec<&[u8]> =
                sequence.split(|&byte| byte == b' ').filter(|name| !ignored.contains(*name)).collect();
            // If no name repeats after the ignored names are removed, the order of this sequence does not matter.
            if !rest.iter().all_unique() {
                let holders = holders.map(|holders| holders.copied().unwrap_or_default().0);
                *changes.entry(rest).or_default() += holders.new - holders.old;
            }
        }
        aligned.others.is_some_and(|others| !others.are_equal())
            || changes.values().any(|change| *change != Fingerprint::default())
    }
}
