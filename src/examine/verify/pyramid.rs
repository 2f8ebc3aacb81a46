//! The sides and quarters of a tile, and the addresses of its neighbours, its parent and its children.

use crate::base::tile::Address;

#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Side {
    West,
    East,
    North,
    South,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::West, Self::East, Self::North, Self::South];

    pub fn opposite(self) -> Self {
        match self {
            Self::West => Self::East,
            Self::East => Self::West,
            Self::North => Self::South,
            Self::South => Self::North,
        }
    }

    /// Returns the axis whose coordinate is constant along the side: 0 for x, and 1 for y.
    pub fn axis(self) -> usize {
        usize::from(matches!(self, Self::North | Self::South))
    }

    /// Whether the side's coordinate is the tile's extent, as opposed to 0.
    pub fn is_far(self) -> bool {
        matches!(self, Self::East | Self::South)
    }
}

/// One of the four quarters of a tile, which is also the place of a tile in its parent.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Quarter(usize);

impl Quarter {
    /// The quarters in the order north-west, north-east, south-west, south-east.
    pub const ALL: [Self; 4] = [Self(0), Self(1), Self(2), Self(3)];

    pub fn at(x: u32, y: u32) -> Self {
        Self((x % 2 + y % 2 * 2) as usize)
    }

    pub fn index(self) -> usize {
        self.0
    }

    pub fn column(self) -> u32 {
        self.0 as u32 % 2
    }

    pub fn row(self) -> u32 {
        self.0 as u32 / 2
    }
}

/// The way in which the Hilbert curve passes through a square. The default is that of a whole zoom.
#[derive(Clone, Copy, Default)]
pub(super) struct Orientation(u8);

impl Orientation {
    /// This bit says that columns and rows are swapped.
    const SWAPPED: u8 = 1;
    /// This bit says that columns and rows both count backwards.
    const REVERSED: u8 = 2;

    /// Returns the quarter that the curve visits at `step` 0, 1, 2 or 3, and the curve's orientation in that quarter.
    #[inline(always)]
    pub fn quarter(self, step: usize) -> (Quarter, Self) {
        // For each orientation, the indices of the quarters in the order of the curve. The default goes north-west,
        // south-west, south-east and north-east.
        const QUARTERS: [[usize; 4]; 4] = [[0, 2, 3, 1], [0, 1, 3, 2], [3, 1, 0, 2], [3, 2, 0, 1]];
        // The curve is mirrored in its first and last quarter, so that it enters and leaves at the right corners.
        const TURNS: [u8; 4] = [Orientation::SWAPPED, 0, 0, Orientation::SWAPPED | Orientation::REVERSED];
        (Quarter(QUARTERS[usize::from(self.0 % 4)][step]), Self(self.0 ^ TURNS[step]))
    }
}

/// Returns the tile beyond a side. The map wraps around at the antimeridian, but there is no tile beyond a pole.
pub(crate) fn neighbour(tile: Address, side: Side) -> Option<Address> {
    let last = (1 << tile.z) - 1;
    match side {
        Side::West => Some(Address { x: tile.x.wrapping_sub(1) & last, ..tile }),
        Side::East => Some(Address { x: (tile.x + 1) & last, ..tile }),
        Side::North => (tile.y > 0).then(|| Address { y: tile.y - 1, ..tile }),
        Side::South => (tile.y < last).then(|| Address { y: tile.y + 1, ..tile }),
    }
}

/// Returns the parent of a tile, or `None` at zoom 0.
pub(crate) fn parent(tile: Address) -> Option<Address> {
    Some(Address { z: tile.z.checked_sub(1)?, x: tile.x / 2, y: tile.y / 2 })
}

/// Returns one child of a tile. The tile's zoom must be below `MAX_ZOOM`.
pub(crate) fn child(tile: Address, quarter: Quarter) -> Address {
    Address { z: tile.z + 1, x: 2 * tile.x + quarter.column(), y: 2 * tile.y + quarter.row() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Orientation, child};
    use crate::base::tile::{Address, MAX_ZOOM, first_id};

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn following_the_curve_by_quarters_leads_to_the_tile_with_that_id(z in 0..=MAX_ZOOM, bits: u64) {
            let position = bits % (1 << (2 * z));
            let mut tile = Address::default();
            let mut orientation = Orientation::default();
            for bit in (0..z).rev() {
                let (quarter, next) = orientation.quarter((position >> (2 * bit)) as usize % 4);
                tile = child(tile, quarter);
                orientation = next;
            }
            prop_assert_eq!(tile, Address::from_id(first_id(z) + position));
        }
    }
}
