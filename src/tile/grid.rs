//! Counts tiles on a grid that grows coarser as needed, so a map of any number of them stays small.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Cell, Ids, overlap, zoom_of};

const MAX_CELLS: usize = 2048;

/// Tile counts by cell, for one zoom. All its cells have one level.
#[derive(Clone, Debug)]
pub(crate) struct TileGrid {
    level: u8,
    pub cells: Vec<(Cell, u64)>,
}

impl TileGrid {
    fn add(&mut self, mut ids: Ids) {
        while !ids.is_empty() {
            let cell = Cell::holding(ids.start, self.level);
            let part = overlap(&cell.ids(), &ids);
            match self.cells.last_mut() {
                Some((last, tiles)) if *last == cell => *tiles += part.end - part.start,
                _ => self.cells.push((cell, part.end - part.start)),
            }
            ids.start = part.end;
            while self.cells.len() > MAX_CELLS {
                self.coarsen();
            }
        }
    }

    fn coarsen(&mut self) {
        self.level -= 1;
        let parents = self.cells.iter().map(|&(cell, tiles)| (Cell::holding(cell.ids().start, self.level), tiles));
        self.cells = parents.coalesce(|a, b| if a.0 == b.0 { Ok((a.0, a.1 + b.1)) } else { Err((a, b)) }).collect();
    }
}

/// A [`TileGrid`] for each zoom.
#[derive(Clone, Debug, Default)]
pub(crate) struct TileGrids(pub BTreeMap<u8, TileGrid>);

impl TileGrids {
    /// Runs must come in id order, each inside one zoom.
    pub fn add(&mut self, ids: Ids) {
        let z = zoom_of(ids.start);
        self.0.entry(z).or_insert(TileGrid { level: z, cells: Vec::new() }).add(ids);
    }
}
