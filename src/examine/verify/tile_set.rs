//! The tiles that a finding is in, which may be far too many to list.

use std::ops::Range;

use itertools::Itertools;

use super::pyramid::{Quarter, child, parent};
use crate::base::tile::{Address, Ids, zoom_of};

/// A non-empty set of tiles of one zoom.
pub(super) enum TileSet {
    Run(Ids),
    Rectangle {
        z: u8,
        columns: Range<u32>,
        rows: Range<u32>,
    },
    /// For each tile of the run `parents`, its child in `quarter`.
    Children {
        parents: Ids,
        quarter: Quarter,
    },
}

impl TileSet {
    pub fn zoom(&self) -> u8 {
        match self {
            Self::Run(ids) => zoom_of(ids.start),
            Self::Rectangle { z, .. } => *z,
            Self::Children { parents, .. } => zoom_of(parents.start) + 1,
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Run(ids) | Self::Children { parents: ids, .. } => ids.end - ids.start,
            Self::Rectangle { columns, rows, .. } => columns.len() as u64 * rows.len() as u64,
        }
    }

    pub fn contains(&self, tile: Address) -> bool {
        match self {
            Self::Run(ids) => ids.contains(&tile.id()),
            Self::Rectangle { z, columns, rows } => tile.z == *z && columns.contains(&tile.x) && rows.contains(&tile.y),
            Self::Children { parents, quarter } => {
                Quarter::at(tile.x, tile.y) == *quarter && parent(tile).is_some_and(|it| parents.contains(&it.id()))
            }
        }
    }

    pub fn iter(&self) -> Box<dyn Iterator<Item = Address> + '_> {
        match self {
            Self::Run(ids) => Box::new(ids.clone().map(Address::from_id)),
            Self::Rectangle { z, columns, rows } => {
                Box::new(rows.clone().cartesian_product(columns.clone()).map(|(y, x)| Address { z: *z, x, y }))
            }
            Self::Children { parents, quarter } => {
                Box::new(parents.clone().map(|id| child(Address::from_id(id), *quarter)))
            }
        }
    }
}
