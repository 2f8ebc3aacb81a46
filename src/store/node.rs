//! The lines of leaves and rollups.

use std::io::Write;

use itertools::Itertools;

use super::{Label, ObjectId, ObjectName};
use crate::canon::Hash;
use crate::support::text::plain_number;
use crate::tile::{Address, Cell, Ids};

/// The most lines in a leaf or a rollup.
pub(super) const MAX_LINES: usize = 1024;

/// A line of a leaf: a run of tiles with one hash, or a bucket.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct LeafRow {
    pub ids: Ids,
    pub hash: Hash,
    /// For a bucket, its cell and how many tiles are present in it.
    pub bucket: Option<(Cell, u64)>,
}

impl LeafRow {
    pub fn run(ids: Ids, hash: Hash) -> Self {
        Self { ids, hash, bucket: None }
    }

    pub fn tiles(&self) -> u64 {
        self.bucket.map_or(self.ids.end - self.ids.start, |(_, tiles)| tiles)
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        if let Some((cell, tiles)) = self.bucket {
            write!(out, "bucket {} {} {tiles} ", cell.z, cell.ancestor()).expect("writes to memory succeed");
        } else {
            let Address { z, x, y } = Address::from_id(self.ids.start);
            for number in [z.into(), x.into(), y.into(), self.tiles()] {
                out.extend_from_slice(itoa::Buffer::new().format::<u64>(number).as_bytes());
                out.push(b' ');
            }
        }
        out.extend_from_slice(&self.hash.hex());
        out.push(b'\n');
    }

    fn parse(line: &str) -> Option<Self> {
        Some(match line.split(' ').collect_tuple()? {
            ("bucket", z, ancestor, tiles, hash) => {
                let cell = Cell::under(ancestor.parse().ok()?, plain_number(z)?)?;
                let tiles =
                    plain_number(tiles).filter(|tiles| (1..=cell.ids().end - cell.ids().start).contains(tiles))?;
                Self { ids: cell.ids(), hash: hash.parse().ok()?, bucket: Some((cell, tiles)) }
            }
            (z, x, y, length, hash) => {
                let first = Address::new(plain_number(z)?, plain_number(x)?, plain_number(y)?).ok()?.id();
                Self::run(first..first.checked_add(plain_number(length)?)?, hash.parse().ok()?)
            }
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum NodeKind {
    Leaf,
    Rollup,
}

/// A line of a rollup: a leaf or rollup below it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Child {
    pub level: NodeKind,
    pub cell: Cell,
    pub tiles: u64,
    pub id: ObjectId,
}

impl Child {
    pub fn name(&self) -> ObjectName {
        self.id.named(Label::Node(self.level, self.cell))
    }

    pub(super) fn write(&self, out: &mut Vec<u8>) {
        writeln!(out, "{} {} {} {}", self.name().label.kind(), self.cell.ancestor(), self.tiles, self.id)
            .expect("writes to memory succeed");
    }

    fn parse(line: &str, z: u8) -> Option<Self> {
        let (level, ancestor, tiles, id) = line.split(' ').collect_tuple()?;
        let level =
            [("leaf", NodeKind::Leaf), ("rollup", NodeKind::Rollup)].into_iter().find(|(name, _)| *name == level)?.1;
        Some(Self {
            level,
            cell: Cell::under(ancestor.parse().ok()?, z)?,
            tiles: plain_number(tiles)?,
            id: id.parse().ok()?,
        })
    }

    /// Parses this node's lines, which must be in order, inside its cell, and add up to its tile count.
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
            (room.start <= ids.start && ids.start < ids.end && ids.end <= room.end).then_some(())?;
            room.start = ids.end;
            left = left.checked_sub(tiles)?;
        }
        (left == 0 && lines.len() <= MAX_LINES).then_some(lines)
    }

    pub fn parse_leaf(&self, text: &str) -> Option<Vec<LeafRow>> {
        self.lines(text, LeafRow::parse, |row| (row.ids.clone(), row.tiles()))
    }

    pub fn parse_rollup(&self, text: &str) -> Option<Vec<Self>> {
        self.lines(text, |line| Self::parse(line, self.cell.z), |child| (child.cell.ids(), child.tiles))
    }
}
