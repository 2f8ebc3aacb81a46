//! Cells: the squares of the quadtree over one zoom.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Address, Ids, first_id, zoom_of};

/// The tiles of zoom `z` under one ancestor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cell {
    pub z: u8,
    /// The zoom of the ancestor. At level 0 the cell is the whole of zoom `z`, and at level `z` it is one tile.
    pub level: u8,
    /// The position of the ancestor along the Hilbert curve of its zoom.
    index: u64,
}

impl Cell {
    /// The cell with all the tiles of a zoom.
    pub fn whole(z: u8) -> Self {
        Self { z, level: 0, index: 0 }
    }

    /// The cell that is just this tile.
    pub fn of_tile(tile: Address) -> Self {
        Self::containing(tile.id(), tile.z)
    }

    /// Returns the tiles of zoom `z` under `ancestor`, or `None` if `z` is invalid or lower than the ancestor's zoom.
    pub fn under(ancestor: Address, z: u8) -> Option<Self> {
        let cell = Self { z, level: ancestor.z, index: ancestor.id() - first_id(ancestor.z) };
        (ancestor.z..=super::MAX_ZOOM).contains(&z).then_some(cell)
    }

    /// Returns the cell at `level` that contains a tile. If `level` is above the tile's zoom, the cell is that tile.
    pub fn containing(id: u64, level: u8) -> Self {
        let z = zoom_of(id);
        let level = level.min(z);
        Self { z, level, index: (id - first_id(z)) >> (2 * (z - level)) }
    }

    /// Returns the cell at a coarser level that contains this cell.
    pub fn at_level(self, level: u8) -> Self {
        Self::containing(self.ids().start, level.min(self.level))
    }

    /// Returns the tile at zoom `level` that covers the same square as this cell.
    pub fn ancestor(self) -> Address {
        Address::from_id(first_id(self.level) + self.index)
    }

    /// Returns the ids of the cell's tiles. They are consecutive, because the Hilbert curve fills a square before it
    /// leaves it.
    pub fn ids(self) -> Ids {
        let shift = 2 * (self.z - self.level);
        let first = first_id(self.z) + (self.index << shift);
        first..first + (1 << shift)
    }

    /// Yields this cell and the cells that touch it at a side or a corner.
    pub fn around(self) -> impl Iterator<Item = Self> {
        let Address { z, x, y } = self.ancestor();
        let offsets = (-1..=1_i64).cartesian_product(-1..=1_i64);
        let on_the_map =
            offsets.filter_map(move |(dx, dy)| Address::new(z.into(), i64::from(x) + dx, i64::from(y) + dy).ok());
        on_the_map.filter_map(move |tile| Self::under(tile, self.z))
    }

    /// Splits cells of one level into connected groups. Two cells are connected if they touch.
    pub fn patches(mut cells: BTreeSet<Self>) -> Vec<Vec<Self>> {
        let mut patches = Vec::new();
        while let Some(first) = cells.pop_first() {
            // This is a breadth-first search, in which the cells of `patch` from `visited` on are the queue.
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

    /// Returns cells that cover all the given cells. The cells of each zoom are merged into larger ones, level by
    /// level, until there are at most `limit`.
    pub fn covering(cells: impl IntoIterator<Item = Self>, limit: usize) -> Vec<Self> {
        let mut covering = Vec::new();
        for (z, group) in &cells.into_iter().sorted_by_key(|cell| cell.z).chunk_by(|cell| cell.z) {
            let mut at_zoom: BTreeSet<Self> = group.collect();
            for level in (0..z).rev() {
                if at_zoom.len() > limit {
                    at_zoom = at_zoom.into_iter().map(|cell| cell.at_level(level)).collect();
                }
            }
            covering.extend(at_zoom);
        }
        covering
    }

    /// The four quarters in id order. The cell must be larger than one tile.
    pub fn quarters(self) -> [Self; 4] {
        [0, 1, 2, 3].map(|quarter| Self { z: self.z, level: self.level + 1, index: self.index * 4 + quarter })
    }

    /// Returns the largest cell that contains `id` and lies inside `room`. `room` must contain `id`.
    pub fn largest(id: u64, room: &Ids) -> Self {
        let fits = |cell: &Self| room.start <= cell.ids().start && cell.ids().end <= room.end;
        (0..=zoom_of(id)).map(|level| Self::containing(id, level)).find(fits).expect("one tile always fits")
    }
}
