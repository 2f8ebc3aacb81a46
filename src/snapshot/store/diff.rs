//! Compares two sets of trees. It reads only the nodes that differ.
//!
//! Each side has a `TreeCursor`, which is a stack of the nodes and rows that have not been compared yet. If the next
//! items of both sides are the same node, both are skipped. If not, nodes are *opened*, which replaces them by their
//! lines, until rows can be compared.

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
    /// The tiles exist on both sides, but their content differs.
    Changed,
    /// The tiles exist only on the new side.
    Added,
    /// The tiles exist only on the old side.
    Removed,
    /// The tiles form a bucket, and at least one tile in it differs.
    Bucket,
}

/// A run of tiles whose hash differs between the two sides, or a bucket that differs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TileChange {
    pub ids: Ids,
    /// The cell of the bucket, if this change is a bucket.
    pub bucket: Option<Cell>,
    /// The tiles' hash on the old side. It is `None` if they are missing there, or if this change is a bucket.
    pub old: Option<TileHash>,
    /// The tiles' hash on the new side. It is `None` if they are missing there, or if this change is a bucket.
    pub new: Option<TileHash>,
}

impl TileChange {
    pub fn kind(&self) -> ChangeKind {
        match (self.bucket, self.old, self.new) {
            (Some(_), ..) => ChangeKind::Bucket,
            (_, None, _) => ChangeKind::Added,
            (_, _, None) => ChangeKind::Removed,
            _ => ChangeKind::Changed,
        }
    }

    /// Returns whether `next` is the rest of this run. A run arrives in two parts if it crosses the edge of a leaf.
    fn continues(&self, next: &Self) -> bool {
        let touch = self.ids.end == next.ids.start && zoom_of(self.ids.start) == zoom_of(next.ids.start);
        touch && self.bucket.is_none() && (self.old, self.new) == (next.old, next.new)
    }
}

/// A set of trees, and the places where their objects are. An object is looked up in `pending` first, and then in
/// `store`.
#[derive(Clone, Copy)]
pub(crate) struct TreeSide<'a> {
    pub trees: &'a Trees,
    pub store: &'a Store,
    pub pending: &'a PendingObjects,
}

/// Something that a cursor has not visited yet: a node that has not been opened, or a row of a leaf.
enum TreeItem {
    Node(Child),
    Row(LeafRow),
}

impl TreeItem {
    fn ids(&self) -> Ids {
        match self {
            Self::Node(node) => node.cell.ids(),
            Self::Row(row) => row.ids.clone(),
        }
    }

    /// Returns the size and kind of a node, or `None` for a row. If two items overlap, the one with the higher rank is
    /// opened first, so that equal nodes can be found without opening them.
    fn rank(&self) -> Option<(u64, NodeKind)> {
        if let Self::Node(node) = self { Some((node.cell.ids().end - node.cell.ids().start, node.kind)) } else { None }
    }
}

/// The items of one side that have not been visited yet. The next item is at the end of `stack`.
struct TreeCursor<'a> {
    side: TreeSide<'a>,
    within: &'a [Ids],
    stack: Vec<TreeItem>,
}

impl<'a> TreeCursor<'a> {
    fn new(side: TreeSide<'a>, within: &'a [Ids]) -> Self {
        let mut cursor = Self { side, within, stack: Vec::new() };
        cursor.extend(side.trees.zooms.iter().copied().map(TreeItem::Node));
        cursor
    }

    /// Puts items in front of the remaining ones. Items that lie outside `self.within` are dropped.
    fn extend(&mut self, items: impl DoubleEndedIterator<Item = TreeItem>) {
        self.stack.extend(items.rev().filter(|item| clip(item.ids(), self.within).next().is_some()));
    }

    /// If the next item is a node, this reads the node and replaces it by its lines.
    fn open(&mut self) -> Result<()> {
        let Some(TreeItem::Node(node)) = self.stack.pop_if(|item| item.rank().is_some()) else { return Ok(()) };
        match node.kind {
            NodeKind::Leaf => {
                let rows = self.side.read(&node.name(), |text| node.parse_leaf(text))?;
                self.extend(rows.into_iter().map(TreeItem::Row));
            }
            NodeKind::Rollup => {
                let children = self.side.read(&node.name(), |text| node.parse_rollup(text))?;
                self.extend(children.into_iter().map(TreeItem::Node));
            }
        }
        Ok(())
    }

    /// If the next item is a row that starts at `ids.start`, this returns the row and advances the cursor past `ids`.
    fn take(&mut self, ids: &Ids) -> Option<LeafRow> {
        let Some(TreeItem::Row(row)) = self.stack.last_mut().filter(|item| item.ids().start == ids.start) else {
            return None;
        };
        let taken = row.clone();
        row.ids.start = ids.end;
        self.stack.pop_if(|item| item.ids().is_empty());
        Some(taken)
    }
}

/// Compares the rows that the two sides have at `ids`. Returns `None` if their content is equal.
fn row_change(ids: Ids, old: Option<LeafRow>, new: Option<LeafRow>) -> Option<TileChange> {
    if old.as_ref().map(|row| row.content) == new.as_ref().map(|row| row.content) {
        return None;
    }
    let bucket = old.iter().chain(&new).find_map(LeafRow::bucket).map(|bucket| bucket.cell);
    Some(TileChange { ids, bucket, old: old.and_then(|row| row.tile_hash()), new: new.and_then(|row| row.tile_hash()) })
}

/// If the next items of both sides are leaves of the same cell, this replaces each leaf by the rows that the other leaf
/// does not have, and returns true.
///
/// When the changed tiles are scattered, most leaves differ, but only in a few rows. This then saves most of the
/// parsing.
fn open_matching_leaves<'a>(old: &mut TreeCursor<'a>, new: &mut TreeCursor<'a>) -> Result<bool> {
    let (Some(&TreeItem::Node(old_leaf)), Some(&TreeItem::Node(new_leaf))) = (old.stack.last(), new.stack.last())
    else {
        return Ok(false);
    };
    if old_leaf.cell != new_leaf.cell || old_leaf.kind != NodeKind::Leaf || new_leaf.kind != NodeKind::Leaf {
        return Ok(false);
    }
    // Each text exists only inside its callback, so the second read is nested in the first.
    let rows =
        old.side.read(&old_leaf.name(), |old_text| {
            Some(new.side.read(&new_leaf.name(), |new_text| {
                Some(old_leaf.differing_rows(Sides { old: old_text, new: new_text }))
            }))
        })??;
    // If a leaf is malformed, the caller opens each leaf separately, which gives an error that names the right one.
    let Some(rows) = rows else { return Ok(false) };
    for (cursor, rows) in [(old, rows.old), (new, rows.new)] {
        cursor.stack.pop();
        cursor.extend(rows.into_iter().map(TreeItem::Row));
    }
    Ok(true)
}

/// Advances both cursors to the next difference, and returns it. Returns `None` when both cursors are at the end.
fn next_change<'a>(old: &mut TreeCursor<'a>, new: &mut TreeCursor<'a>) -> Result<Option<TileChange>> {
    const PAST_THE_END: Ids = u64::MAX..u64::MAX;
    loop {
        if let Some(TreeItem::Node(old_node)) = old.stack.last()
            && let Some(TreeItem::Node(new_node)) = new.stack.last()
            && old_node == new_node
        {
            old.stack.pop();
            new.stack.pop();
            continue;
        }
        if open_matching_leaves(old, new)? {
            continue;
        }
        let old_ids = old.stack.last().map_or(PAST_THE_END, TreeItem::ids);
        let new_ids = new.stack.last().map_or(PAST_THE_END, TreeItem::ids);
        // An item that starts after the end of the other side's item is left for a later round.
        let old_item = if old_ids.start < new_ids.end { old.stack.last() } else { None };
        let new_item = if new_ids.start < old_ids.end { new.stack.last() } else { None };
        if old_item.is_none() && new_item.is_none() {
            return Ok(None);
        }
        let old_rank = old_item.and_then(TreeItem::rank);
        let new_rank = new_item.and_then(TreeItem::rank);
        // The larger node is opened first. If both have the same rank, both are opened.
        if old_rank.is_some() || new_rank.is_some() {
            if old_rank >= new_rank {
                old.open()?;
            }
            if new_rank >= old_rank {
                new.open()?;
            }
            continue;
        }
        // Only rows are involved now. Compare them from the earliest start up to the next id where a row starts or
        // ends.
        let start = old_ids.start.min(new_ids.start);
        let ids = start..next_edge(&old_ids, start).min(next_edge(&new_ids, start));
        if let Some(change) = row_change(ids.clone(), old.take(&ids), new.take(&ids)) {
            return Ok(Some(change));
        }
    }
}

/// Returns the first id after `start` at which a row with these `ids` starts or ends.
fn next_edge(ids: &Ids, start: u64) -> u64 {
    if ids.start == start { ids.end } else { ids.start }
}

/// Trees that were rebuilt in a mode with less detail, and their objects.
struct FoldedTrees {
    trees: Trees,
    objects: PendingObjects,
}

impl<'a> TreeSide<'a> {
    /// Reads an object, and returns the result of `parse` for its text.
    pub fn read<T>(self, name: &ObjectName, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        let bytes = match self.pending.get(name)? {
            Some(bytes) => bytes,
            None => self.store.bytes(name)?,
        };
        self.store.parsed(name, &bytes, parse)
    }

    /// Calls `visit` with each change that overlaps `within`, in the order of tile ids. If the two sides have different
    /// modes, they are compared in the mode that keeps less detail.
    pub fn changes_to(self, new: TreeSide<'_>, within: &[Ids], mut visit: impl FnMut(TileChange)) -> Result<()> {
        let mode = self.trees.mode.coarser(new.trees.mode);
        let old_folded = self.folded(mode)?;
        let new_folded = new.folded(mode)?;
        let mut old = TreeCursor::new(self.or(&old_folded), within);
        let mut new = TreeCursor::new(new.or(&new_folded), within);
        // The latest change is held back, because the next one may continue it.
        let mut open: Option<TileChange> = None;
        while let Some(change) = next_change(&mut old, &mut new)? {
            if clip(change.ids.clone(), within).next().is_none() {
                continue;
            }
            if let Some(open) = &mut open
                && open.continues(&change)
            {
                open.ids.end = change.ids.end;
            } else if let Some(finished) = open.replace(change) {
                visit(finished);
            }
        }
        if let Some(last) = open {
            visit(last);
        }
        Ok(())
    }

    /// Returns a side for the `folded` trees if there are any, and this side if not.
    fn or(self, folded: &'a Option<FoldedTrees>) -> Self {
        match folded {
            Some(folded) => TreeSide { trees: &folded.trees, pending: &folded.objects, store: self.store },
            None => self,
        }
    }

    /// Rebuilds this side's trees in `mode`, which must not keep more detail than its own. Returns `None` if the trees
    /// are in that mode already.
    fn folded(self, mode: Mode) -> Result<Option<FoldedTrees>> {
        if mode == self.trees.mode {
            return Ok(None);
        }
        let mut objects = PendingObjects::new();
        let mut builder = Builder::new(mode, |name, text| objects.insert(name, text));
        self.each_row(EVERYWHERE, |row| builder.push(row))?;
        let trees = builder.finish()?;
        Ok(Some(FoldedTrees { trees, objects }))
    }

    /// Returns every leaf, in the order of tile ids. Only rollups are read.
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

    /// Visits each row that overlaps `within`. The rows are not clipped to `within`.
    pub fn each_row(self, within: &[Ids], mut visit: impl FnMut(LeafRow) -> Result<()>) -> Result<()> {
        let mut cursor = TreeCursor::new(self, within);
        while !cursor.stack.is_empty() {
            match cursor.stack.pop_if(|item| item.rank().is_none()) {
                Some(TreeItem::Row(row)) => visit(row)?,
                _ => cursor.open()?,
            }
        }
        Ok(())
    }
}
