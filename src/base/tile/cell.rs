//! Cells: the squares of the quadtree over one zoom.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Address, Ids, first_id, zoom_of};

/// The tiles of zoom `z` under one ancestor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cell {
    pub z: u8,
    /// The ancestor's zoom: 0 for the whole of `z`, and `z` for one tile.
    pub level: u8,
    /// The ancestor's place along the Hilbert curve of its zoom.
    index: u64,
}

impl Cell {
    pub fn whole(z: u8) -> Self {
        Self { z, level: 0, index: 0 }
    }

    /// The cell that is just this tile.
    pub fn of_tile(tile: Address) -> Self {
        Self::holding(tile.id(), tile.z)
    }

    pub fn under(ancestor: Address, z: u8) -> Option<Self> {
        let cell = Self { z, level: ancestor.z, index: ancestor.id() - first_id(ancestor.z) };
        (ancestor.z..=super::MAX_ZOOM).contains(&z).then_some(cell)
    }

    /// The cell that holds a tile. A level deeper than the tile gives the tile itself.
    pub fn holding(id: u64, level: u8) -> Self {
        let z = zoom_of(id);
        let level = level.min(z);
        Self { z, level, index: (id - first_id(z)) >> (2 * (z - level)) }
    }

    /// The cell of a coarser level that holds this one.
    pub fn at_level(self, level: u8) -> Self {
        Self::holding(self.ids().start, level.min(self.level))
    }

    pub fn ancestor(self) -> Address {
        Address::from_id(first_id(self.level) + self.index)
    }

    pub fn ids(self) -> Ids {
        let shift = 2 * (self.z - self.level);
        let first = first_id(self.z) + (self.index << shift);
        first..first + (1 << shift)
    }

    /// This cell and those that touch it, at a side or a corner.
    pub fn around(self) -> impl Iterator<Item = Self> {
        let Address { z, x, y } = self.ancestor();
        let beside = move |(dx, dy): (i64, i64)| Address::new(z.into(), i64::from(x) + dx, i64::from(y) + dy).ok();
        (-1..=1).cartesian_product(-1..=1).filter_map(beside).filter_map(move |tile| Self::under(tile, self.z))
    }

    /// Sorts cells of one level into groups that touch.
    pub fn patches(mut cells: BTreeSet<Self>) -> Vec<Vec<Self>> {
        let mut patches = Vec::new();
        while let Some(first) = cells.pop_first() {
            let mut patch = vec![first];
            let mut visited = 0;
            while let Some(&cell) = patch.get(visited) {
                patch.extend(cell.around().filter(|neighbour| cells.remove(neighbour)));
                visited += 1;
            }
            patch.sort();
            patches.push(patch);
        }
        patches
    }

    /// The smallest cells, no more than `limit` of each zoom, that hold all of these.
    pub fn covering(cells: impl IntoIterator<Item = Self>, limit: usize) -> Vec<Self> {
        let mut covering = Vec::new();
        for (z, own) in &cells.into_iter().sorted_by_key(|cell| cell.z).chunk_by(|cell| cell.z) {
            let mut own: BTreeSet<Self> = own.collect();
            for level in (0..z).rev() {
                if own.len() > limit {
                    own = own.into_iter().map(|cell| cell.at_level(level)).collect();
                }
            }
            covering.extend(own);
        }
        covering
    }

    /// The four quarters in id order. The cell must be larger than one tile.
    pub fn quarters(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quarter| Self { z: self.z, level: self.level + 1, index: self.index * 4 + quarter })
    }

    /// The largest cell that holds `id` and lies inside `room`, which must hold `id`.
    pub fn largest(id: u64, room: &Ids) -> Self {
        let fits = |cell: &Self| room.start <= cell.ids().start && cell.ids().end <= room.end;
        (0..=zoom_of(id)).map(|level| Self::holding(id, level)).find(fits).expect("one tile always fits")
    }
}
