//! The tiles that a finding is in, which may be far too many to list.

use crate::tile::{Address, Ids, zoom_of};

/// Some tiles of one zoom, and at least one.
pub(super) enum TileSet {
    Run(Ids),
}

impl TileSet {
    pub fn zoom(&self) -> u8 {
        match self {
            Self::Run(ids) => zoom_of(ids.start),
        }
    }

    pub fn count(&self) -> u64 {
        match self {
            Self::Run(ids) => ids.end - ids.start,
        }
    }

    pub fn contains(&self, tile: Address) -> bool {
        match self {
            Self::Run(ids) => ids.contains(&tile.id()),
        }
    }

    pub fn iter(&self) -> Box<dyn Iterator<Item = Address> + '_> {
        match self {
            Self::Run(ids) => Box::new(ids.clone().map(Address::from_id)),
        }
    }
}
