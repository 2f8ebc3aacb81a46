//! Where a name is repeated, order is content: that of a tile's layers, or of a feature's attributes.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::name_table::{NameTable, Others, TableRow};
use crate::base::support::sides::Sides;
use crate::base::support::text::percent_encoded;
use crate::snapshot::canon::{Fingerprint, Weight};

/// The tiles or features that have one sequence of names.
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

/// Each sequence with a repeat, as its percent-encoded names with a space between them.
pub(crate) type WireOrders = NameTable<OrderHolders>;

impl WireOrders {
    pub(super) fn add<'a>(&mut self, names: impl Iterator<Item = &'a [u8]>, weight: Weight) {
        self.entry(names.map(percent_encoded).join(" ").as_bytes()).0.add_weight(weight);
        self.keep_small();
    }

    /// Whether the order differs anywhere once the `ignored` names are taken out of both sides.
    pub(crate) fn differ(tables: Sides<&Self>, ignored: &BTreeSet<&[u8]>) -> bool {
        let ignored: BTreeSet<Vec<u8>> = ignored.iter().map(|name| percent_encoded(name).to_string().into()).collect();
        let aligned = Self::align(tables);
        let mut changes: BTreeMap<Vec<&[u8]>, Fingerprint> = BTreeMap::new();
        for (sequence, holders) in aligned.rows {
            let rest: Vec<&[u8]> =
                sequence.split(|&byte| byte == b' ').filter(|name| !ignored.contains(*name)).collect();
            if !rest.iter().all_unique() {
                let holders = holders.map(|holders| holders.copied().unwrap_or_default().0);
                *changes.entry(rest).or_default() += holders.new - holders.old;
            }
        }
        aligned.others.is_some_and(|others| !others.are_equal())
            || changes.values().any(|change| *change != Fingerprint::default())
    }
}
