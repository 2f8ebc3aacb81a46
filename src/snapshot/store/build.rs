//! Turns a stream of hashed runs into one quadtree for each zoom. The result depends only on the tiles' content.
//!
//! The trees are defined from the top: a cell with more than [`MAX_LINES`] rows is split in four, until every cell is
//! small enough to be a leaf. The builder finds the same leaves from the stream, with only about one leaf's rows in
//! memory. At the end of a zoom, it groups the leaves into rollups by the same rule.

use std::collections::VecDeque;

use itertools::Itertools;

use super::node::MAX_LINES;
use super::{Bucket, Child, LeafRow, NodeKind, ObjectId, ObjectKind, ObjectName, RootHash, RowContent};
use crate::base::support::error::Result;
use crate::base::tile::{Cell, Ids, overlap, zoom_ids, zoom_of};
use crate::snapshot::canon::{Fingerprint, Weight};

/// How much detail the trees keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
pub(crate) enum Mode {
    /// There is one hash for each tile.
    #[default]
    #[strum(to_string = "leaves")]
    Leaves,
    /// Above this zoom, there is one hash for each group of tiles that have the same ancestor at this zoom.
    #[strum(to_string = "buckets {0}")]
    Buckets(u8),
}

impl Mode {
    pub const DEFAULT_BUCKET_ZOOM: u8 = 7;
    pub const MAX_BUCKET_ZOOM: u8 = 14;

    pub fn bucket_zoom(self) -> Option<u8> {
        if let Self::Buckets(zoom) = self { Some(zoom) } else { None }
    }

    pub fn name(self) -> &'static str {
        if self == Self::Leaves { "leaves" } else { "buckets" }
    }

    /// Returns whichever of the two modes keeps less detail.
    pub fn coarser(self, other: Self) -> Self {
        match (self, other) {
            (Self::Buckets(own), Self::Buckets(other)) => Self::Buckets(own.min(other)),
            (Self::Leaves, mode) | (mode, Self::Leaves) => mode,
        }
    }
}

/// The top rollup of each zoom that has tiles.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Trees {
    pub mode: Mode,
    pub zooms: Vec<Child>,
}

impl Trees {
    /// Returns the `zoom` lines of the `roots` file.
    pub fn lines(&self) -> String {
        self.zooms.iter().map(|top| format!("zoom {} {} {}\n", top.cell.z, top.tiles, top.id)).join("")
    }

    /// Returns the hash of these trees. It is the root hash of the build only in [`Mode::Leaves`].
    pub fn hash(&self) -> RootHash {
        RootHash::of(&self.lines())
    }

    /// Returns the top node of one zoom's tree, or `None` if the zoom has no tiles.
    pub fn top(&self, z: u8) -> Option<Child> {
        self.zooms.iter().find(|top| top.cell.z == z).copied()
    }

    pub fn tiles(&self) -> u64 {
        self.zooms.iter().fold(0, |sum, top| sum.saturating_add(top.tiles))
    }
}

/// Returns the cell of the next node. This is the same cell that splitting from the top would reach.
///
/// It is the largest cell that contains the id `first`, starts at or after `done`, and ends before `too_many`. `done`
/// is the end of the previous node, and `too_many` is the id of the first line that would not fit in the node.
fn next_cell(done: u64, first: u64, too_many: Option<u64>) -> Cell {
    Cell::largest(first, &(done..too_many.unwrap_or(u64::MAX)))
}

/// Builds the trees, and passes each finished object to `emit`. Rows must arrive in the order of tile ids, and no row
/// may span two zooms.
pub(crate) struct Builder<F> {
    emit: F,
    /// The bucket that rows are being folded into. It becomes a row itself when a row arrives that lies after it.
    open_bucket: Option<Bucket>,
    /// The rows that are not in a leaf yet.
    rows: VecDeque<LeafRow>,
    /// The ids of the current zoom that no leaf covers yet.
    room: Ids,
    /// The finished leaves of the current zoom.
    leaves: Vec<Child>,
    trees: Trees,
    /// The text of the object that is being written.
    text: Vec<u8>,
}

impl<F: FnMut(ObjectName, &[u8]) -> Result<()>> Builder<F> {
    pub fn new(mode: Mode, emit: F) -> Self {
        let trees = Trees { mode, zooms: Vec::new() };
        Self { emit, open_bucket: None, rows: VecDeque::new(), room: 0..0, leaves: Vec::new(), trees, text: Vec::new() }
    }

    /// Adds the next row. Above the bucket zoom, it is folded into buckets.
    pub fn push(&mut self, row: LeafRow) -> Result<()> {
        match self.trees.mode {
            Mode::Buckets(level) if zoom_of(row.ids.start) > level => self.fold(row, level),
            Mode::Buckets(_) | Mode::Leaves => self.add(row),
        }
    }

    /// Emits the remaining objects, and returns the tops of the trees.
    pub fn finish(mut self) -> Result<Trees> {
        if let Some(last) = self.open_bucket.take() {
            self.add(last.into())?;
        }
        self.finish_zoom()?;
        Ok(self.trees)
    }

    /// Folds a run, or a smaller bucket, into the buckets whose ancestor tiles are at zoom `level`.
    fn fold(&mut self, row: LeafRow, level: u8) -> Result<()> {
        let mut rest = row.ids;
        while !rest.is_empty() {
            let cell = Cell::containing(rest.start, level);
            if let Some(full) = self.open_bucket.take_if(|open| open.cell != cell) {
                self.add(full.into())?;
            }
            let open = self.open_bucket.get_or_insert(Bucket { cell, tiles: 0, fingerprint: Fingerprint::default() });
            let part = overlap(&cell.ids(), &rest);
            match row.content {
                RowContent::Run(hash) => {
                    open.fingerprint.add(hash.0, Weight::of(&part));
                    open.tiles += part.end - part.start;
                }
                RowContent::Bucket(finer) => {
                    open.fingerprint += finer.fingerprint;
                    open.tiles += finer.tiles;
                }
            }
            rest.start = part.end;
        }
        Ok(())
    }

    /// Appends a row, or extends the previous row if the two form one run. It writes leaves when enough rows are
    /// waiting.
    fn add(&mut self, row: LeafRow) -> Result<()> {
        if row.ids.start >= self.room.end {
            self.finish_zoom()?;
            self.room = zoom_ids(zoom_of(row.ids.start));
        }
        match self.rows.back_mut() {
            Some(last) if last.ids.end == row.ids.start && last.content == row.content => last.ids.end = row.ids.end,
            _ => self.rows.push_back(row),
        }
        while self.rows.len() > MAX_LINES {
            self.cut_leaf()?;
        }
        Ok(())
    }

    /// Writes the next leaf from the waiting rows. A run that crosses the end of the leaf's cell is split there.
    fn cut_leaf(&mut self) -> Result<()> {
        let too_many = self.rows.get(MAX_LINES).map(|row| row.ids.start);
        let cell = next_cell(self.room.start, self.rows[0].ids.start, too_many);
        let end = cell.ids().end;
        let mut tiles = 0;
        while let Some(mut row) = self.rows.pop_front_if(|row| row.ids.start < end) {
            if row.ids.end > end {
                self.rows.push_front(LeafRow { ids: end..row.ids.end, content: row.content });
                row.ids.end = end;
            }
            tiles += row.tiles();
            row.write(&mut self.text);
        }
        self.room.start = end;
        let leaf = self.seal(NodeKind::Leaf, cell, tiles)?;
        self.leaves.push(leaf);
        Ok(())
    }

    /// Emits `self.text` as the object of a node, and returns the line that refers to that node.
    fn seal(&mut self, kind: NodeKind, cell: Cell, tiles: u64) -> Result<Child> {
        let id = ObjectId::of(&self.text);
        (self.emit)(id.named(ObjectKind::Node(kind, cell)), &self.text)?;
        self.text.clear();
        Ok(Child { kind, cell, tiles, id })
    }

    /// Writes the remaining leaves of the current zoom, and the rollups above all its leaves.
    fn finish_zoom(&mut self) -> Result<()> {
        while !self.rows.is_empty() {
            self.cut_leaf()?;
        }
        let mut nodes = std::mem::take(&mut self.leaves);
        // The top of a tree is always a rollup, even if the zoom has only one leaf.
        while nodes.len() > 1 || nodes.first().is_some_and(|node| node.kind == NodeKind::Leaf) {
            nodes = self.roll_up(&nodes)?;
        }
        self.trees.zooms.extend(nodes);
        Ok(())
    }

    /// Groups nodes into the next level of rollups.
    fn roll_up(&mut self, mut nodes: &[Child]) -> Result<Vec<Child>> {
        let mut rollups = Vec::new();
        let mut done = 0;
        while let Some(first) = nodes.first() {
            let cell = next_cell(done, first.cell.ids().start, nodes.get(MAX_LINES).map(|node| node.cell.ids().start));
            done = cell.ids().end;
            let (inside, rest) = nodes.split_at(nodes.partition_point(|node| node.cell.ids().start < done));
            nodes = rest;
            for node in inside {
                node.write(&mut self.text);
            }
            rollups.push(self.seal(NodeKind::Rollup, cell, inside.iter().map(|node| node.tiles).sum())?);
        }
        Ok(rollups)
    }
}
