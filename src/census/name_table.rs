//! A table of rows by name that stays small however many names there are.
//!
//! It keeps the names that come first by length and then by bytes, and the rest share one row. Which those are
//! depends on the names alone, not on the order in which they were met.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::canon::Fingerprint;
use crate::support::sides::Sides;

pub(crate) type Name = Arc<[u8]>;

pub(crate) trait TableRow: Default {
    const MAX_ROWS: usize;
    const MAX_NAME_LENGTH: usize = 256;

    fn merge(&mut self, other: Self);
    /// All of it that is kept if it has to share a row.
    fn summary(&self) -> Others;
}

/// The row that the names beyond the limit share.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Others {
    /// Features, for layers; attributes, for keys.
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

/// Two tables side by side, cut at the same name.
pub(crate) struct Aligned<'a, T> {
    pub rows: BTreeMap<&'a [u8], Sides<Option<&'a T>>>,
    pub others: Sides<Others>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct NameTable<T> {
    index: FxHashMap<Name, usize>,
    rows: Vec<(Name, T)>,
    /// `None` while every name has a row.
    pub others: Option<Others>,
}

fn rank(name: &[u8]) -> (usize, &[u8]) {
    (name.len(), name)
}

impl<T: TableRow> NameTable<T> {
    /// Adds a row if the name has none. The index holds until the table is cut.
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

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// By length and then by bytes, once the table has been cut.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &T)> {
        self.rows.iter().map(|(name, row)| (&**name, row))
    }

    pub fn rows_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.rows.iter_mut().map(|(_, row)| row)
    }

    /// Cuts the table if it has grown well past its limit, so that cutting stays rare.
    #[inline]
    pub fn keep_small(&mut self) {
        if self.rows.len() > 2 * T::MAX_ROWS {
            self.cut(T::MAX_ROWS);
        }
    }

    /// Sorts the rows, and folds those beyond `max_rows` or with too long a name into the shared one.
    pub fn cut(&mut self, max_rows: usize) {
        self.rows.sort_unstable_by(|a, b| rank(&a.0).cmp(&rank(&b.0)));
        let short_enough = self.rows.partition_point(|(name, _)| name.len() <= T::MAX_NAME_LENGTH);
        for (name, row) in self.rows.drain(short_enough.min(max_rows)..) {
            self.others.get_or_insert_default().add_row(&name, &row);
        }
        self.rows.shrink_to(2 * T::MAX_ROWS);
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

    /// Whether a name that has no row is known to be absent, and not just in the shared row.
    pub fn would_list(&self, name: &[u8]) -> bool {
        self.others.is_none() || self.rows.last().is_some_and(|(last, _)| rank(name) <= rank(last))
    }

    /// A name that one side may have folded is folded on both, so that it is never taken for new or gone.
    pub fn align(tables: Sides<&Self>) -> Aligned<'_, T> {
        let mut rows: BTreeMap<&[u8], Sides<Option<&T>>> = BTreeMap::new();
        let mut others = tables.map(|table| table.others.unwrap_or_default());
        for (name, row) in tables.old.iter() {
            if tables.new.would_list(name) {
                rows.entry(name).or_default().old = Some(row);
            } else {
                others.old.add_row(name, row);
            }
        }
        for (name, row) in tables.new.iter() {
            if tables.old.would_list(name) {
                rows.entry(name).or_default().new = Some(row);
            } else {
                others.new.add_row(name, row);
            }
        }
        Aligned { rows, others }
    }
}
