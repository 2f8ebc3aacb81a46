//! Writes and parses the lines of leaves and rollups.

use std::io::Write;

use itertools::Itertools;

use super::{NodeKind, ObjectId, ObjectKind, ObjectName};
use crate::base::support::sides::Sides;
use crate::base::support::text::plain_number;
use crate::base::tile::{Address, Cell, Ids};
use crate::snapshot::canon::{Fingerprint, TileHash};

/// The maximum number of lines in a leaf or a rollup.
pub(super) const MAX_LINES: usize = 1024;

/// A line of a leaf.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LeafRow {
    pub ids: Ids,
    pub content: RowContent,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RowContent {
    /// Every tile in the row's range of ids exists, and has this hash.
    Run(TileHash),
    Bucket(Bucket),
}

/// The number and the fingerprint of the tiles that exist in one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bucket {
    pub cell: Cell,
    pub tiles: u64,
    pub fingerprint: Fingerprint,
}

impl From<Bucket> for LeafRow {
    fn from(bucket: Bucket) -> Self {
        Self { ids: bucket.cell.ids(), content: RowContent::Bucket(bucket) }
    }
}

impl LeafRow {
    pub fn run(ids: Ids, hash: TileHash) -> Self {
        Self { ids, content: RowContent::Run(hash) }
    }

    pub fn tile_hash(&self) -> Option<TileHash> {
        if let RowContent::Run(hash) = self.content { Some(hash) } else { None }
    }

    pub fn bucket(&self) -> Option<Bucket> {
        if let RowContent::Bucket(bucket) = self.content { Some(bucket) } else { None }
    }

    pub fn tiles(&self) -> u64 {
        match self.content {
            RowContent::Run(_) => self.ids.end - self.ids.start,
            RowContent::Bucket(bucket) => bucket.tiles,
        }
    }

    /// Appends the row as a line: `Z X Y LENGTH HASH` for a run, or `bucket Z ANCESTOR TILES FINGERPRINT` for a bucket.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        match self.content {
            RowContent::Bucket(Bucket { cell, tiles, fingerprint }) => {
                writeln!(out, "bucket {} {} {tiles} {fingerprint}", cell.z, cell.ancestor())
                    .expect("writes to memory succeed");
            }
            RowContent::Run(TileHash(hash)) => {
                let Address { z, x, y } = Address::from_id(self.ids.start);
                for number in [z.into(), x.into(), y.into(), self.tiles()] {
                    out.extend_from_slice(itoa::Buffer::new().format::<u64>(number).as_bytes());
                    out.push(b' ');
                }
                out.extend_from_slice(&hash.hex());
                out.push(b'\n');
            }
        }
    }

    fn parse(line: &str) -> Option<Self> {
        Some(match line.split(' ').collect_tuple()? {
            ("bucket", z, ancestor, tiles, fingerprint) => {
                let cell = Cell::under(ancestor.parse().ok()?, plain_number(z)?)?;
                let room = cell.ids().end - cell.ids().start;
                let tiles = plain_number(tiles).filter(|tiles| (1..=room).contains(tiles))?;
                Bucket { cell, tiles, fingerprint: fingerprint.parse().ok()? }.into()
            }
            (z, x, y, length, hash) => {
                let first = Address::new(plain_number(z)?, plain_number(x)?, plain_number(y)?).ok()?.id();
                Self::run(first..first.checked_add(plain_number(length)?)?, TileHash(hash.parse().ok()?))
            }
        })
    }
}

/// Whether `ids` is not empty, and lies inside `room`.
fn fits(ids: &Ids, room: &Ids) -> bool {
    !ids.is_empty() && room.start <= ids.start && ids.end <= room.end
}

/// Returns the length in bytes of the whole lines that are equal at the start of two texts.
fn common_lines(texts: Sides<&str>) -> usize {
    /// Blocks of this many bytes are compared at once, which is faster than comparing one byte at a time.
    const BLOCK: usize = 32;
    let Sides { old, new } = texts.map(str::as_bytes);
    let blocks = old.chunks_exact(BLOCK).zip(new.chunks_exact(BLOCK)).take_while(|(old, new)| old == new).count();
    let after_blocks = old.iter().zip(new).skip(blocks * BLOCK);
    let common = blocks * BLOCK + after_blocks.take_while(|(old, new)| old == new).count();
    old[..common].iter().rposition(|&byte| byte == b'\n').map_or(0, |line_end| line_end + 1)
}

/// Parses the first of some lines of a leaf, and returns the row and the remaining lines. Returns `None` if there are
/// no lines, and an error if the first line is malformed.
fn first_row(lines: &str) -> Result<Option<(LeafRow, &str)>, ()> {
    if lines.is_empty() {
        return Ok(None);
    }
    let (line, rest) = lines.split_once('\n').ok_or(())?;
    Ok(Some((LeafRow::parse(line).ok_or(())?, rest)))
}

/// A line of a rollup. It refers to a leaf or to another rollup.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Child {
    pub kind: NodeKind,
    pub cell: Cell,
    /// The number of tiles that exist in the cell.
    pub tiles: u64,
    pub id: ObjectId,
}

impl Child {
    pub fn name(&self) -> ObjectName {
        self.id.named(ObjectKind::Node(self.kind, self.cell))
    }

    /// Appends the line `KIND ANCESTOR TILES ID`. The zoom is left out, because it is the same for the whole tree.
    pub(super) fn write(&self, out: &mut Vec<u8>) {
        writeln!(out, "{} {} {} {}", self.name().label.kind(), self.cell.ancestor(), self.tiles, self.id)
            .expect("writes to memory succeed");
    }

    fn parse(line: &str, z: u8) -> Option<Self> {
        let (kind, ancestor, tiles, id) = line.split(' ').collect_tuple()?;
        let cell = Cell::under(ancestor.parse().ok()?, z)?;
        Some(Self { kind: kind.parse().ok()?, cell, tiles: plain_number(tiles)?, id: id.parse().ok()? })
    }

    /// Parses this node's lines. They must be in order, lie inside the node's cell, and add up to its tile count.
    /// `measure` returns the ids that a line covers, and its number of tiles.
    fn lines<T>(
        &self,
        text: &str,
        parse: impl Fn(&str) -> Option<T>,
        measure: impl Fn(&T) -> (Ids, u64),
    ) -> Option<Vec<T>> {
        let lines: Vec<T> = text.strip_suffix('\n')?.split('\n').map(parse).collect::<Option<_>>()?;
        let mut room = self.cell.ids();
        let mut left = self.tiles;
        for (ids, tiles) in lines.iter().map(measure) {
            if !fits(&ids, &room) {
                return None;
            }
            room.start = ids.end;
            left = left.checked_sub(tiles)?;
        }
        (left == 0 && lines.len() <= MAX_LINES).then_some(lines)
    }

    /// Parses the text of this node as a leaf. Returns `None` if it is malformed, or does not match this line.
    pub fn parse_leaf(&self, text: &str) -> Option<Vec<LeafRow>> {
        self.lines(text, LeafRow::parse, |row| (row.ids.clone(), row.tiles()))
    }

    /// Returns the rows of two versions of this leaf, without the rows that both versions have. Equal lines are skipped
    /// without being parsed. Returns `None` if a line that was parsed is malformed or out of order.
    pub(super) fn differing_rows(&self, texts: Sides<&str>) -> Option<Sides<Vec<LeafRow>>> {
        let mut unread = texts;
        let mut rows = Sides::<Vec<LeafRow>>::default();
        loop {
            let common = common_lines(unread);
            unread = unread.map(|text| &text[common..]);
            if unread.old.is_empty() && unread.new.is_empty() {
                return Some(rows);
            }
            // Take the row that starts first, or both rows if they start at the same id. Then look for equal lines
            // again.
            let next = unread.try_map(first_row).ok()?;
            let start = next.as_ref().into_iter().flatten().map(|(row, _)| row.ids.start).min()?;
            for ((next, text), rows) in next.zip(unread.as_mut()).zip(rows.as_mut()) {
                let Some((row, rest)) = next.filter(|(row, _)| row.ids.start == start) else { continue };
                let room = rows.last().map_or(self.cell.ids().start, |last| last.ids.end)..self.cell.ids().end;
                if !fits(&row.ids, &room) {
                    return None;
                }
                rows.push(row);
                *text = rest;
            }
        }
    }

    /// Parses the text of this node as a rollup. Returns `None` if it is malformed, or does not match this line.
    pub fn parse_rollup(&self, text: &str) -> Option<Vec<Self>> {
        self.lines(text, |line| Self::parse(line, self.cell.z), |child| (child.cell.ids(), child.tiles))
    }
}
