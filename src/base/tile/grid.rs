//! Counts tiles on a grid. The grid becomes coarser as needed, so it stays small for any number of tiles.

use std::collections::BTreeMap;

use super::{Cell, Ids, TileSelection, overlap, zoom_of};

/// A grid that gets more cells than this is made one level coarser.
const MAX_CELLS: usize = 2048;

/// The tile counts of one zoom, by cell. All the cells have the same level.
#[derive(Clone, Debug)]
pub(crate) struct TileGrid {
    level: u8,
    /// The cells in id order, each with its number of tiles.
    pub cells: Vec<(Cell, u64)>,
}

impl TileGrid {
    /// Adds `tiles` to the count of the cell that contains `id`.
    fn count(&mut self, id: u64, tiles: u64) {
        let cell = Cell::containing(id, self.level);
        match self.cells.last_mut() {
            Some((last, count)) if *last == cell => *count += tiles,
            _ => self.cells.push((cell, tiles)),
        }
        if self.cells.len() > MAX_CELLS {
            self.coarsen();
        }
    }

    /// Merges every four cells into one.
    fn coarsen(&mut self) {
        self.level -= 1;
        for (cell, tiles) in std::mem::take(&mut self.cells) {
            self.count(cell.ids().start, tiles);
        }
    }

    /// Adds a run of tiles. Most runs lie inside the last cell, which is tried first.
    #[inline]
    fn add(&mut self, mut ids: Ids) {
        if let Some((_, count)) = self.cells.last_mut().filter(|(last, _)| ids.end <= last.ids().end) {
            *count += ids.end - ids.start;
            return;
        }
        while !ids.is_empty() {
            let part = overlap(&Cell::containing(ids.start, self.level).ids(), &ids);
            self.count(part.start, part.end - part.start);
            ids.start = part.end;
        }
    }

    /// Adds the selected tiles of one cell. A cell that is larger than those of the grid is added quarter by quarter.
    fn add_selected(&mut self, selection: &TileSelection, cell: Cell) {
        match selection.tiles_in(cell) {
            0 => {}
            tiles if cell.level >= self.level => self.count(cell.ids().start, tiles),
            _ => cell.quarters().into_iter().for_each(|quarter| self.add_selected(selection, quarter)),
        }
    }
}

/// A [`TileGrid`] for each zoom. Tiles must be added in id order.
#[derive(Clone, Debug, Default)]
pub(crate) struct TileGrids(pub BTreeMap<u8, TileGrid>);

impl TileGrids {
    fn at_zoom(&mut self, z: u8) -> &mut TileGrid {
        self.0.entry(z).or_insert(TileGrid { level: z, cells: Vec::new() })
    }

    /// Adds a run, which must lie in one zoom.
    pub fn add(&mut self, ids: Ids) {
        self.at_zoom(zoom_of(ids.start)).add(ids);
    }

    pub fn add_selection(&mut self, selection: &TileSelection) {
        match selection.as_whole() {
            Some(ids) => self.add(ids),
            None => selection.cells().into_iter().for_each(|cell| self.at_zoom(cell.z).add_selected(selection, cell)),
        }
    }
}
