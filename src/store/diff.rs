//! Compares two sets of trees, reading only the objects under which they differ.

use serde::Serialize;

use super::{Builder, Changes, Child, Level, Mode, ObjectName, Row, Spool, Store, Trees};
use crate::canon::Hash;
use crate::support::error::Result;
use crate::tile::{Cell, EVERYWHERE, HeatMaps, Ids, clip, zoom_ids, zoom_of};

/// What happened to a run of tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// They are on both sides, with other content.
    Changed,
    /// They are on the new side only.
    Added,
    /// They are on the old side only.
    Removed,
    /// They are a bucket, in which some tile differs.
    Bucket,
}

/// A run that had one hash, or none, and has another now; or a bucket that differs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Change {
    pub ids: Ids,
    pub bucket: Option<Cell>,
    pub old: Option<Hash>,
    pub new: Option<Hash>,
}

impl Change {
    pub fn kind(&self) -> ChangeKind {
        match (self.bucket, self.old, self.new) {
            (Some(_), ..) => ChangeKind::Bucket,
            (_, None, _) => ChangeKind::Added,
            (_, _, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    /// Whether the two are one run that a leaf's edge has cut.
    fn continues(&self, next: &Self) -> bool {
        let touch = self.ids.end == next.ids.start && zoom_of(self.ids.start) == zoom_of(next.ids.start);
        touch && self.bucket.is_none() && (self.old, self.new) == (next.old, next.new)
    }
}

/// Trees, and where their objects are: in the spool if it has them, else in the store.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub trees: &'a Trees,
    pub store: &'a Store,
    pub spool: &'a Spool,
}

enum Item {
    Node(Child),
    Row(Row),
}

impl Item {
    fn ids(&self) -> Ids {
        match self {
            Self::Node(node) => node.cell.ids(),
            Self::Row(row) => row.ids.clone(),
        }
    }

    /// Of two overlapping items the greater is opened first, so that equal nodes meet unopened.
    fn rank(&self) -> Option<(u64, Level)> {
        if let Self::Node(node) = self { Some((node.cell.ids().end - node.cell.ids().start, node.level)) } else { None }
    }
}

/// What is left of one side, with the next item last.
struct Cursor<'a> {
    side: Side<'a>,
    within: &'a [Ids],
    stack: Vec<Item>,
}

impl<'a> Cursor<'a> {
    fn new(side: Side<'a>, within: &'a [Ids]) -> Self {
        let mut cursor = Self { side, within, stack: Vec::new() };
        cursor.extend(side.trees.zooms.iter().copied().map(Item::Node));
        cursor
    }

    fn extend(&mut self, items: impl DoubleEndedIterator<Item = Item>) {
        self.stack.extend(items.rev().filter(|item| clip(item.ids(), self.within).next().is_some()));
    }

    /// Replaces the next item, if it is a node, by its lines.
    fn open(&mut self) -> Result<()> {
        let Some(Item::Node(node)) = self.stack.pop_if(|item| item.rank().is_some()) else { return Ok(()) };
        match node.level {
            Level::Leaf => {
                self.extend(self.side.read(&node.name(), |text| node.parse_leaf(text))?.into_iter().map(Item::Row))
            }
            Level::Rollup => {
                self.extend(self.side.read(&node.name(), |text| node.parse_rollup(text))?.into_iter().map(Item::Node))
            }
        }
        Ok(())
    }

    /// Takes the part of the next row that lies in `ids`, if it starts there.
    fn take(&mut self, ids: &Ids) -> Option<Row> {
        let Some(Item::Row(row)) = self.stack.last_mut().filter(|item| item.ids().start == ids.start) else {
            return None;
        };
        let taken = row.clone();
        row.ids.start = ids.end;
        self.stack.pop_if(|item| item.ids().is_empty());
        Some(taken)
    }
}

fn next_change(old: &mut Cursor<'_>, new: &mut Cursor<'_>) -> Result<Option<Change>> {
    loop {
        let (a, b) = (old.stack.last(), new.stack.last());
        if let (Some(Item::Node(a)), Some(Item::Node(b))) = (a, b)
            && a == b
        {
            old.stack.pop();
            new.stack.pop();
            continue;
        }
        let [a_ids, b_ids] = [a, b].map(|item| item.map_or(u64::MAX..u64::MAX, Item::ids));
        let (a, b) = (a.filter(|_| a_ids.start < b_ids.end), b.filter(|_| b_ids.start < a_ids.end));
        let (a_rank, b_rank) = (a.and_then(Item::rank), b.and_then(Item::rank));
        if a.is_none() && b.is_none() {
            return Ok(None);
        } else if a_rank.is_some() || b_rank.is_some() {
            if a_rank >= b_rank {
                old.open()?;
            }
            if b_rank >= a_rank {
                new.open()?;
            }
            continue;
        }
        let start = a_ids.start.min(b_ids.start);
        let edge = |ids: &Ids| if ids.start == start { ids.end } else { ids.start };
        let ids = start..edge(&a_ids).min(edge(&b_ids));
        let (before, after) = (old.take(&ids), new.take(&ids));
        let facts = |row: &Option<Row>| row.as_ref().map(|row| (row.hash, row.bucket));
        if facts(&before) != facts(&after) {
            let bucket = before.iter().chain(&after).find_map(|row| row.bucket).map(|(cell, _)| cell);
            return Ok(Some(Change { ids, bucket, old: before.map(|row| row.hash), new: after.map(|row| row.hash) }));
        }
    }
}

impl Side<'_> {
    /// Reads an object as what `parse` makes of its text.
    pub fn read<T>(self, name: &ObjectName, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.store.parsed(name, &self.spool.get(name)?.map_or_else(|| self.store.bytes(name), Ok)?, parse)
    }

    /// Calls `visit` with each change that touches `within`, in id order, at the coarser of the two modes.
    pub fn changes_to(self, new: Side<'_>, within: &[Ids], mut visit: impl FnMut(Change)) -> Result<()> {
        let mode = self.trees.mode.coarser(new.trees.mode);
        let (old_folded, new_folded) = (self.folded(mode)?, new.folded(mode)?);
        let (mut old, mut new) = (Cursor::new(self.or(&old_folded), within), Cursor::new(new.or(&new_folded), within));
        let mut open: Option<Change> = None;
        while let Some(change) = next_change(&mut old, &mut new)? {
            match &mut open {
                _ if clip(change.ids.clone(), within).next().is_none() => {}
                Some(open) if open.continues(&change) => open.ids.end = change.ids.end,
                _ => open.replace(change).into_iter().for_each(&mut visit),
            }
        }
        open.into_iter().for_each(visit);
        Ok(())
    }

    fn or<'b>(self, folded: &'b Option<(Trees, Spool)>) -> Side<'b>
    where
        Self: 'b,
    {
        folded.as_ref().map_or(self, |(trees, spool)| Side { trees, spool, store: self.store })
    }

    fn folded(self, mode: Mode) -> Result<Option<(Trees, Spool)>> {
        if mode == self.trees.mode {
            return Ok(None);
        }
        let mut spool = Spool::new();
        let mut builder = Builder::new(mode, |name, text| spool.insert(name, text));
        self.each_row(EVERYWHERE, |row| builder.push(row))?;
        Ok(Some((builder.finish()?, spool)))
    }

    /// Where it has tiles, at the zooms that have changes.
    pub fn coverage(self, changes: &Changes) -> Result<HeatMaps> {
        let mut coverage = HeatMaps::default();
        self.each_row(&changes.zooms.keys().copied().map(zoom_ids).collect::<Vec<Ids>>(), |row| {
            coverage.add(row.ids);
            Ok(())
        })?;
        Ok(coverage)
    }

    /// Visits the rows that touch `within`, whole.
    pub fn each_row(self, within: &[Ids], mut visit: impl FnMut(Row) -> Result<()>) -> Result<()> {
        let mut cursor = Cursor::new(self, within);
        while !cursor.stack.is_empty() {
            match cursor.stack.pop_if(|item| item.rank().is_none()) {
                Some(Item::Row(row)) => visit(row)?,
                _ => cursor.open()?,
            }
        }
        Ok(())
    }
}
