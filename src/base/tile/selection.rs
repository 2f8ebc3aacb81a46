//! The tiles of one run that lie in a box.
//!
//! At a high zoom, the edge of a box cuts a run into billions of pieces. So this module counts the pieces without
//! listing them.

use std::ops::Range;

use itertools::{Either, Itertools};
use rustc_hash::FxHashMap;

use super::{Address, Bounds, Cell, Ids, overlap, zoom_of};

/// A box of tiles at one zoom.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct TileBox {
    columns: Range<u64>,
    /// The columns east of the antimeridian, if the box crosses it.
    wrapped_columns: Range<u64>,
    rows: Range<u64>,
}

impl TileBox {
    /// Returns the tiles of zoom `z` that the bounds touch.
    fn touching(bounds: &Bounds, z: u8) -> Self {
        let north_west = Address::at(bounds.west, bounds.north, z);
        let south_east = Address::at(bounds.east, bounds.south, z);
        let first_column = u64::from(north_west.x);
        let end_column = u64::from(south_east.x) + 1;
        let rows = u64::from(north_west.y)..u64::from(south_east.y) + 1;
        if bounds.west <= bounds.east {
            Self { columns: first_column..end_column, wrapped_columns: 0..0, rows }
        } else {
            // The two parts may reach into the same column, which must not be counted twice.
            Self { columns: first_column..1 << z, wrapped_columns: 0..end_column.min(first_column), rows }
        }
    }

    /// Returns the part of the box that is inside a cell, in columns and rows relative to the cell's corner.
    fn clipped_to(&self, cell: Cell) -> Self {
        let side = 1_u64 << (cell.z - cell.level);
        let ancestor = cell.ancestor();
        Self {
            columns: clipped_to_span(&self.columns, ancestor.x, side),
            wrapped_columns: clipped_to_span(&self.wrapped_columns, ancestor.x, side),
            rows: clipped_to_span(&self.rows, ancestor.y, side),
        }
    }

    fn tiles(&self) -> u64 {
        (length(&self.columns) + length(&self.wrapped_columns)) * length(&self.rows)
    }
}

/// Returns the part of a range of columns or rows that lies in one cell, relative to the start of that cell. `index` is
/// the cell's column or row among the cells of its level, and `side` is its width in tiles.
fn clipped_to_span(range: &Range<u64>, index: u32, side: u64) -> Range<u64> {
    let start = u64::from(index) * side;
    let part = overlap(range, &(start..start + side));
    if part.is_empty() { 0..0 } else { part.start - start..part.end - start }
}

fn length(range: &Range<u64>) -> u64 {
    range.end - range.start
}

/// The number of runs that the selected tiles form within a range of ids. The two flags say whether the first and the
/// last tile of the range are selected, because a run can continue into the neighbouring range.
#[derive(Clone, Copy)]
struct RunCount {
    runs: u64,
    has_first_tile: bool,
    has_last_tile: bool,
}

impl RunCount {
    /// Returns the count for this range and the range that directly follows it, taken together.
    fn followed_by(self, next: Self) -> Self {
        let joined = self.has_last_tile && next.has_first_tile;
        Self { runs: self.runs + next.runs - u64::from(joined), has_last_tile: next.has_last_tile, ..self }
    }
}

/// Everything that determines a cell's [`RunCount`], used as a cache key. The many cells along an edge of the box have
/// only a few different patterns.
#[derive(PartialEq, Eq, Hash)]
struct CellPattern {
    level: u8,
    part: TileBox,
    /// The position of each quarter in the cell, in id order. This is the orientation of the Hilbert curve in the cell.
    quarters: [u32; 4],
}

/// Counts the runs that the tiles of the box form within a cell. `known` caches the result for each pattern.
fn count_runs(tile_box: &TileBox, cell: Cell, known: &mut FxHashMap<CellPattern, RunCount>) -> RunCount {
    let part = tile_box.clipped_to(cell);
    if part.tiles() == 0 || part.tiles() == length(&cell.ids()) {
        let is_full = part.tiles() > 0;
        return RunCount { runs: is_full.into(), has_first_tile: is_full, has_last_tile: is_full };
    }
    let quarters = cell.quarters().map(Cell::ancestor).map(|quarter| quarter.x % 2 + quarter.y % 2 * 2);
    let pattern = CellPattern { level: cell.level, part, quarters };
    if let Some(count) = known.get(&pattern) {
        return *count;
    }
    let counts = cell.quarters().into_iter().map(|quarter| count_runs(tile_box, quarter, known));
    let count = counts.reduce(RunCount::followed_by).expect("a cell has four quarters");
    known.insert(pattern, count);
    count
}

/// The tiles of a run that are inside a box, or all its tiles if there is no box. The run lies in one zoom.
#[derive(Clone, Debug)]
pub(crate) struct TileSelection {
    ids: Ids,
    tile_box: Option<TileBox>,
}

impl TileSelection {
    pub fn whole(ids: Ids) -> Self {
        Self { ids, tile_box: None }
    }

    pub(super) fn within(ids: Ids, bounds: Option<&Bounds>) -> Self {
        Self { tile_box: bounds.map(|bounds| TileBox::touching(bounds, zoom_of(ids.start))), ids }
    }

    /// Returns the whole run if there is no box.
    pub(super) fn as_whole(&self) -> Option<Ids> {
        self.tile_box.is_none().then(|| self.ids.clone())
    }

    /// The fewest cells that make up the whole run, in id order.
    pub(super) fn cells(&self) -> Vec<Cell> {
        let mut cells = Vec::new();
        let mut rest = self.ids.clone();
        while !rest.is_empty() {
            let cell = Cell::largest(rest.start, &rest);
            rest.start = cell.ids().end;
            cells.push(cell);
        }
        cells
    }

    /// How many tiles are selected in a cell that lies inside the run.
    pub(super) fn tiles_in(&self, cell: Cell) -> u64 {
        match &self.tile_box {
            Some(tile_box) => tile_box.clipped_to(cell).tiles(),
            None => length(&cell.ids()),
        }
    }

    /// Returns the number of selected tiles.
    pub fn tiles(&self) -> u64 {
        match self.as_whole() {
            Some(ids) => length(&ids),
            None => self.cells().into_iter().map(|cell| self.tiles_in(cell)).sum(),
        }
    }

    /// Returns the number of runs that [`TileSelection::runs`] yields, without listing them.
    pub fn run_count(&self) -> u64 {
        let Some(tile_box) = &self.tile_box else { return 1 };
        let mut known = FxHashMap::default();
        let counts = self.cells().into_iter().map(|cell| count_runs(tile_box, cell, &mut known));
        counts.reduce(RunCount::followed_by).map_or(0, |count| count.runs)
    }

    /// Yields the selected tiles as runs in id order. The runs are computed lazily.
    pub fn runs(&self) -> impl Iterator<Item = Ids> + Send + use<> {
        if let Some(ids) = self.as_whole() {
            return Either::Left(std::iter::once(ids));
        }
        // A cell that is only partly selected is split into quarters, until each cell is either full or empty.
        let selection = self.clone();
        let mut pending: Vec<Cell> = self.cells().into_iter().rev().collect();
        let full_cells = std::iter::from_fn(move || {
            loop {
                let cell = pending.pop()?;
                match selection.tiles_in(cell) {
                    0 => {}
                    tiles if tiles == length(&cell.ids()) => return Some(cell.ids()),
                    _ => pending.extend(cell.quarters().into_iter().rev()),
                }
            }
        });
        Either::Right(full_cells.coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::tile::{TileFilter, TileGrids, first_id};
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn a_selection_equals_trying_every_tile(
            ends in [0..4096_u64, 0..4096],
            west in -180.0..180.0,
            east in -180.0..180.0,
            south in -85.0..0.0,
            north in 0.0..85.0,
        ) {
            let ids = first_id(6) + ends[0].min(ends[1])..first_id(6) + ends[0].max(ends[1]) + 1;
            let north_west = Address::at(west, north, 6);
            let south_east = Address::at(east, south, 6);
            let is_inside = |id: &u64| {
                let Address { x, y, .. } = Address::from_id(*id);
                let sides_met = u8::from(north_west.x <= x) + u8::from(x <= south_east.x);
                (north_west.y..=south_east.y).contains(&y) && sides_met > u8::from(west <= east)
            };
            let expected: Vec<u64> = ids.clone().filter(is_inside).collect();
            let filter = TileFilter { bounds: Some(Bounds { west, south, east, north }), ..TileFilter::default() };
            let selection = filter.select(ids);
            prop_assert_eq!(&selection.runs().flatten().collect_vec(), &expected);
            prop_assert_eq!(selection.tiles(), expected.len() as u64);
            prop_assert_eq!(selection.run_count(), expected.chunk_by(|a, b| a + 1 == *b).count() as u64);
            let mut grids = TileGrids::default();
            grids.add_selection(&selection);
            let on_grid: u64 = grids.0.values().flat_map(|grid| &grid.cells).map(|(_, tiles)| tiles).sum();
            prop_assert_eq!(on_grid, expected.len() as u64);
        }
    }
}
