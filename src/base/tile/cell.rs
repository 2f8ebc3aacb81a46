//! Cells: the squares of the quadtree over one zoom.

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

    pub fn ancestor(self) -> Address {
        Address::from_id(first_id(self.level) + self.index)
    }

    pub fn ids(self) -> Ids {
        let shift = 2 * (self.z - self.level);
        let first = first_id(self.z) + (self.index << shift);
        first..first + (1 << shift)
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
