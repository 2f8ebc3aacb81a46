//! Turns a position on the Hilbert curve into a column and a row, four levels at a time.
//!
//! `verify` needs tens of millions of these for a planet, and the `pmtiles` crate takes several times as long for each.
//!
//! Each pair of bits in a position, from the highest down, chooses one quarter of a square. Which quarter that is
//! depends on the *orientation* of the curve in the square, and the choice also gives the orientation in the quarter.

/// This bit of an orientation says that columns and rows are swapped.
const SWAPPED: u8 = 1;
/// This bit of an orientation says that columns and rows both count backwards.
const REVERSED: u8 = 2;

/// Where one byte of a position leads: four more bits of the column and of the row, and the next orientation.
#[derive(Clone, Copy)]
struct Step {
    x: u8,
    y: u8,
    orientation: u8,
}

/// The step for each orientation and byte.
static STEPS: [[Step; 256]; 4] = {
    let mut steps = [[Step { x: 0, y: 0, orientation: 0 }; 256]; 4];
    let mut index = 0;
    while index < 4 * 256 {
        steps[index / 256][index % 256] = step((index / 256) as u8, index as u8);
        index += 1;
    }
    steps
};

const fn step(orientation: u8, byte: u8) -> Step {
    let mut step = Step { x: 0, y: 0, orientation };
    let mut shift = 8;
    while shift > 0 {
        shift -= 2;
        // The plain curve goes through the north-west, south-west, south-east and north-east quarters.
        let (column, row, turn) = match byte >> shift & 3 {
            0 => (0, 0, SWAPPED),
            1 => (0, 1, 0),
            2 => (1, 1, 0),
            _ => (1, 0, SWAPPED | REVERSED),
        };
        let (column, row) = if step.orientation & SWAPPED == 0 { (column, row) } else { (row, column) };
        let reversal = if step.orientation & REVERSED == 0 { 0 } else { 1 };
        step.x = step.x << 1 | (column ^ reversal);
        step.y = step.y << 1 | (row ^ reversal);
        step.orientation ^= turn;
    }
    step
}

/// Returns the column and the row of the tile at `position` on the curve of zoom `z`.
#[inline]
pub(super) fn column_and_row(z: u8, position: u64) -> [u32; 2] {
    // The position is padded with zeros to whole bytes. Each level of padding swaps the orientation, so the curve
    // starts swapped if there is an odd number of them, which is so at the odd zooms.
    let mut orientation = if z.is_multiple_of(2) { 0 } else { SWAPPED };
    let [mut x, mut y] = [0; 2];
    for byte_index in (0..z.div_ceil(4)).rev() {
        let byte = (position >> (8 * byte_index)) as u8;
        let step = STEPS[usize::from(orientation % 4)][usize::from(byte)];
        x = x << 4 | u32::from(step.x);
        y = y << 4 | u32::from(step.y);
        orientation = step.orientation;
    }
    [x, y]
}

#[cfg(test)]
mod tests {
    use pmtiles::{TileCoord, TileId};
    use proptest::prelude::*;

    use super::column_and_row;
    use crate::base::tile::{MAX_ZOOM, first_id};

    proptest! {
        #![proptest_config(crate::testing::seeded(5000))]

        #[test]
        fn every_position_is_where_the_pmtiles_crate_puts_it(z in 0..=MAX_ZOOM, bits: u64) {
            let position = bits % (1 << (2 * z));
            let expected = TileCoord::from(TileId::new(first_id(z) + position).unwrap());
            prop_assert_eq!(column_and_row(z, position), [expected.x(), expected.y()]);
        }
    }
}
