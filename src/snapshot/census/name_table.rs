//! A table with a row for each name, which stays small however many names there are.
//!
//! The table keeps the names that come first by [`TableRow::rank`]. *Cutting* the table merges all other names into one
//! shared row. Which names are kept depends only on the names, and not on the order in which they were added.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::support::sides::Sides;
use crate::snapshot::canon::{Fingerprint, Hash};

pub(crate) type Name = Arc<[u8]>;

/// The sort key of a name. The fields are compared in this order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct NameRank<'a> {
    is_too_long: bool,
    comes_last: bool,
    length: usize,
    name: &'a [u8],
}

/// The value that a [`NameTable`] stores for each name.
pub(crate) trait TableRow: Default {
    const MAX_ROWS: usize;
    const MAX_NAME_LENGTH: usize = 256;

    /// Returns whether a name is ranked after ordinary names, so that it loses its row before they do.
    fn comes_last(_name: &[u8]) -> bool {
        false
    }

    /// Returns the sort key of a name. The table keeps the names with the smallest keys.
    fn rank(name: &[u8]) -> NameRank<'_> {
        let comes_last = Self::comes_last(name);
        NameRank { is_too_long: name.len() > Self::MAX_NAME_LENGTH, comes_last, length: name.len(), name }
    }

    fn merge(&mut self, other: Self);
    /// Returns what is kept of this row if it is merged into the shared row.
    fn summary(&self) -> Others;
}

/// The row that the names beyond the limit share.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Others {
    /// The number of features in a table of layers, or the number of attributes in a table of keys.
    pub count: u64,
    pub fingerprint: Fingerprint,
}

impl Others {
    fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.fingerprint += other.fingerprint;
    }

    fn add_row(&mut self, name: &[u8], row: &impl TableRow) {
        let summary = row.summary();
        self.add(Self { count: summary.count, fingerprint: summary.fingerprint.under_name(name) });
    }
}

/// The rows of two tables, paired by name. Both tables are cut at the same name.
pub(crate) struct Aligned<'a, T> {
    pub rows: BTreeMap<&'a [u8], Sides<Option<&'a T>>>,
    /// The shared row of each side. It is `None` if neither table has a shared row.
    pub others: Option<Sides<Others>>,
    /// The rows of the old table that were merged into `others`, because the new table has no room for their names.
    pub crowded_out: BTreeMap<&'a [u8], &'a T>,
}

/// A row for each name, up to the limit of `T`, and one shared row for all other names.
#[derive(Clone, Debug, Default)]
pub(crate) struct NameTable<T> {
    index: FxHashMap<Name, usize>,
    /// A second index, for names that were looked up with their hashes. Hashes are faster to compare than names.
    index_by_hash: FxHashMap<Hash, usize>,
    rows: Vec<(Name, T)>,
    /// The shared row. It is `None` while every name has its own row.
    pub others: Option<Others>,
    /// Whether the table had no room left after the last cut. If it had room, the shared row contains only names that
    /// are too long.
    is_full: bool,
}

impl<T: TableRow> NameTable<T> {
    /// Returns the index of a name's row, and adds the row if it is missing. The index is valid until the next cut.
    #[inline]
    pub fn index_of(&mut self, name: &[u8]) -> usize {
        if let Some(&index) = self.index.get(name) {
            return index;
        }
        let name = Name::from(name);
        self.index.insert(name.clone(), self.rows.len());
        self.rows.push((name, T::default()));
        self.rows.len() - 1
    }

    /// Does the same as [`NameTable::index_of`], but faster. `hash` must be a hash of the name.
    #[inline(always)]
    pub fn index_of_hashed(&mut self, name: &[u8], hash: Hash) -> usize {
        if let Some(&index) = self.index_by_hash.get(&hash) {
            return index;
        }
        let index = self.index_of(name);
        self.index_by_hash.insert(hash, index);
        index
    }

    #[inline]
    pub fn at(&mut self, index: usize) -> &mut T {
        &mut self.rows[index].1
    }

    pub fn name_at(&self, index: usize) -> &Name {
        &self.rows[index].0
    }

    pub fn entry(&mut self, name: &[u8]) -> &mut T {
        let index = self.index_of(name);
        self.at(index)
    }

    pub fn get(&self, name: &[u8]) -> Option<&T> {
        self.index.get(name).map(|&index| &self.rows[index].1)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty() && self.others.is_none()
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Returns the rows. Directly after a cut, they are sorted by rank.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &T)> {
        self.rows.iter().map(|(name, row)| (&**name, row))
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.rows.iter_mut().map(|(_, row)| row)
    }

    /// Cuts the table if it has more than twice its maximum number of rows. Waiting that long keeps cuts rare.
    #[inline]
    pub fn keep_small(&mut self) {
        if self.rows.len() > 2 * T::MAX_ROWS {
            self.cut(T::MAX_ROWS);
        }
    }

    /// Sorts the rows. Rows beyond `max_rows`, and rows whose name is too long, are merged into the shared row.
    pub fn cut(&mut self, max_rows: usize) {
        self.rows.sort_unstable_by(|a, b| T::rank(&a.0).cmp(&T::rank(&b.0)));
        let short_enough = self.rows.partition_point(|(name, _)| name.len() <= T::MAX_NAME_LENGTH);
        for (name, row) in self.rows.drain(short_enough.min(max_rows)..) {
            self.others.get_or_insert_default().add_row(&name, &row);
        }
        self.is_full = self.rows.len() >= max_rows;
        self.rows.shrink_to(2 * T::MAX_ROWS);
        self.index_by_hash = FxHashMap::default();
        self.index = self.rows.iter().enumerate().map(|(index, (name, _))| (name.clone(), index)).collect();
    }

    pub fn merge(&mut self, other: Self) {
        for (name, row) in other.rows {
            self.entry(&name).merge(row);
        }
        if let Some(others) = other.others {
            self.others.get_or_insert_default().add(others);
        }
        self.keep_small();
    }

    /// Returns whether this name would have its own row if it occurred. If so, a missing row proves that the name is
    /// absent. If not, the name may be in the shared row.
    pub fn would_list(&self, name: &[u8]) -> bool {
        let has_room = !self.is_full && name.len() <= T::MAX_NAME_LENGTH;
        self.others.is_none() || has_room || self.rows.last().is_some_and(|(last, _)| T::rank(name) <= T::rank(last))
    }

    /// Pairs the rows of two tables. If a name may be in the shared row of one side, it is moved to the shared row of
    /// the other side too, so that it is never mistaken for an added or a removed name.
    pub fn align(tables: Sides<&Self>) -> Aligned<'_, T> {
        let mut rows: BTreeMap<&[u8], Sides<Option<&T>>> = BTreeMap::new();
        let mut others = tables.map(|table| table.others.unwrap_or_default());
        let mut crowded_out = BTreeMap::new();
        for (name, row) in tables.old.iter() {
            if tables.new.would_list(name) {
                rows.entry(name).or_default().old = Some(row);
            } else {
                others.old.add_row(name, row);
                crowded_out.insert(name, row);
            }
        }
        for (name, row) in tables.new.iter() {
            if tables.old.would_list(name) {
                rows.entry(name).or_default().new = Some(row);
            } else {
                others.new.add_row(name, row);
            }
        }
        let is_folded = tables.into_iter().any(|table| table.others.is_some());
        Aligned { rows, others: is_folded.then_some(others), crowded_out }
    }
}
