//! Compares two sets of trees, reading only the objects under which they differ.

use serde::Serialize;

use super::{Builder, Child, LeafRow, Mode, NodeKind, ObjectName, PendingObjects, Store, Trees};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::tile::{Cell, EVERYWHERE, Ids, clip, zoom_of};
use crate::snapshot::canon::TileHash;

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
    pub old: Option<TileHash>,
    pub new: Option<TileHash>,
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
    pub pending: &'a PendingObjects,
}

enum Item {
    Node(Child),
    LeafRow(LeafRow),
}

impl Item {
    fn ids(&self) -> Ids {
        match self {
            Self::Node(node) => node.cell.ids(),
            Self::LeafRow(row) => row.ids.clone(),
        }
    }

    /// Of two overlapping items the greater is opened first, so that equal nodes meet unopened.
    fn rank(&self) -> Option<(u64, NodeKind)> {
        if let Self::Node(node) = self { Some((node.cell.ids().end - node.cell.ids().start, node.kind)) } else { None }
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
        match node.kind {
            NodeKind::Leaf => {
                self.extend(self.side.read(&node.name(), |text| node.parse_leaf(text))?.into_iter().map(Item::LeafRow))
            }
            NodeKind::Rollup => {
                self.extend(self.side.read(&node.name(), |text| node.parse_rollup(text))?.into_iter().map(Item::Node))
            }
        }
        Ok(())
    }

    /// Takes the part of the next row that lies in `ids`, if it starts there.
    fn take(&mut self, ids: &Ids) -> Option<LeafRow> {
        let Some(Item::LeafRow(row)) = self.stack.last_mut().filter(|item| item.ids().start == ids.start) else {
            return None;
        };
        let taken = row.clone();
        row.ids.start = ids.end;
        self.stack.pop_if(|item| item.ids().is_empty());
        Some(taken)
    }
}

/// The change in `ids`, where one side or both have a row.
fn row_change(ids: Ids, old: Option<LeafRow>, new: Option<LeafRow>) -> Option<Change> {
    if old.as_ref().map(|row| row.content) == new.as_ref().map(|row| row.content) {
        return None;
    }
    let bucket = old.iter().chain(&new).find_map(LeafRow::bucket).map(|bucket| bucket.cell);
    Some(Change { ids, bucket, old: old.and_then(|row| row.tile_hash()), new: new.and_then(|row| row.tile_hash()) })
}

/// If both sides are at a leaf of the same cell, replaces each by the rows that the other lacks, and returns true.
///
/// A change of scattered tiles touches most leaves and few of their rows, so this saves most of the parsing.
fn open_matching_leaves<'a>(old: &mut Cursor<'a>, new: &mut Cursor<'a>) -> Result<bool> {
    let (Some(&Item::Node(old_leaf)), Some(&Item::Node(new_leaf))) = (old.stack.last(), new.stack.last()) else {
        return Ok(false);
    };
    if old_leaf.cell != new_leaf.cell || old_leaf.kind != NodeKind::Leaf || new_leaf.kind != NodeKind::Leaf {
        return Ok(false);
    }
    let rows =
        old.side.read(&old_leaf.name(), |old_text| {
            Some(new.side.read(&new_leaf.name(), |new_text| {
                Some(old_leaf.differing_rows(Sides { old: old_text, new: new_text }))
            }))
        })??;
    // If a leaf is malformed, opening it alone names it.
    let Some(rows) = rows else { return Ok(false) };
    for (cursor, rows) in [(old, rows.old), (new, rows.new)] {
        cursor.stack.pop();
        cursor.extend(rows.into_iter().map(Item::LeafRow));
    }
    Ok(true)
}

fn next_change<'a>(old: &mut Cursor<'a>, new: &mut Cursor<'a>) -> Result<Option<Change>> {
    const PAST_THE_END: Ids = u64::MAX..u64::MAX;
    loop {
        if let Some(Item::Node(old_node)) = old.stack.last()
            && let Some(Item::Node(new_node)) = new.stack.last()
            && old_node == new_node
        {
            old.stack.pop();
            new.stack.pop();
            continue;
        }
        if open_matching_leaves(old, new)? {
            continue;
        }
        let old_ids = old.stack.last().map_or(PAST_THE_END, Item::ids);
        let new_ids = new.stack.last().map_or(PAST_THE_END, Item::ids);
        // An item that starts after the other's end waits its turn.
        let old_item = old.stack.last().filter(|_| old_ids.start < new_ids.end);
        let new_item = new.stack.last().filter(|_| new_ids.start < old_ids.end);
        if old_item.is_none() && new_item.is_none() {
            return Ok(None);
        }
        let old_rank = old_item.and_then(Item::rank);
        let new_rank = new_item.and_then(Item::rank);
        if old_rank.is_some() || new_rank.is_some() {
            if old_rank >= new_rank {
                old.open()?;
            }
            if new_rank >= old_rank {
                new.open()?;
            }
            continue;
        }
        let start = old_ids.start.min(new_ids.start);
        let next_edge = |ids: &Ids| if ids.start == start { ids.end } else { ids.start };
        let ids = start..next_edge(&old_ids).min(next_edge(&new_ids));
        if let Some(change) = row_change(ids.clone(), old.take(&ids), new.take(&ids)) {
            return Ok(Some(change));
        }
    }
}

impl<'a> Side<'a> {
    /// Reads an object as what `parse` makes of its text.
    pub fn read<T>(self, name: &ObjectName, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.store.parsed(name, &self.pending.get(name)?.map_or_else(|| self.store.bytes(name), Ok)?, parse)
    }

    /// Calls `visit` with each change that touches `within`, in id order, at the coarser of the two modes.
    pub fn changes_to(self, new: Side<'_>, within: &[Ids], mut visit: impl FnMut(Change)) -> Result<()> {
        let mode = self.trees.mode.coarser(new.trees.mode);
        let old_folded = self.folded(mode)?;
        let new_folded = new.folded(mode)?;
        let mut old = Cursor::new(self.or(&old_folded), within);
        let mut new = Cursor::new(new.or(&new_folded), within);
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

    /// The folded trees if there are any, and else this side.
    fn or(self, folded: &'a Option<(Trees, PendingObjects)>) -> Self {
        folded.as_ref().map_or(self, |(trees, pending)| Side { trees, pending, store: self.store })
    }

    fn folded(self, mode: Mode) -> Result<Option<(Trees, PendingObjects)>> {
        if mode == self.trees.mode {
            return Ok(None);
        }
        let mut pending = PendingObjects::new();
        let mut builder = Builder::new(mode, |name, text| pending.insert(name, text));
        self.each_row(EVERYWHERE, |row| builder.push(row))?;
        Ok(Some((builder.finish()?, pending)))
    }

    /// Every leaf, in id order. Only rollups are read.
    pub fn leaves(self) -> Result<Vec<Child>> {
        let mut leaves = Vec::new();
        let mut stack: Vec<Child> = self.trees.zooms.iter().rev().copied().collect();
        while let Some(node) = stack.pop() {
            match node.kind {
                NodeKind::Leaf => leaves.push(node),
                NodeKind::Rollup => stack.extend(self.read(&node.name(), |text| node.parse_rollup(text))?.iter().rev()),
            }
        }
        Ok(leaves)
    }

    /// Visits the rows that touch `within`, whole.
    pub fn each_row(self, within: &[Ids], mut visit: impl FnMut(LeafRow) -> Result<()>) -> Result<()> {
        let mut cursor = Cursor::new(self, within);
        while !cursor.stack.is_empty() {
            match cursor.stack.pop_if(|item| item.rank().is_none()) {
                Some(Item::LeafRow(row)) => visit(row)?,
                _ => cursor.open()?,
            }
        }
        Ok(())
    }
}
