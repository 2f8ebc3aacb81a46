//! Which tiles clients ask for, given the bounds and the least zoom that an archive declares.

use std::f64::consts::PI;
use std::ops::Range;

use itertools::Itertools;

use super::Contract;
use crate::archive::{Archive, DeclaredBounds};
use crate::support::error::Result;
use crate::tile::{Address, Cell, MAX_ZOOM, overlap, zoom_ids};

pub(super) struct Reach {
    pub min_zoom: u8,
    /// `None` lets in the whole world.
    bounds: Option<DeclaredBounds>,
}

/// Tiles of one zoom. Bounds that cross the antimeridian give two ranges of columns.
struct Window {
    columns: Vec<Range<u64>>,
    rows: Range<u64>,
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

impl Window {
    fn of_cell(cell: Cell) -> Self {
        let side = 1_u64 << (cell.z - cell.level);
        let span = |index: u32| u64::from(index) * side..(u64::from(index) + 1) * side;
        let Address { x, y, .. } = cell.ancestor();
        Self { columns: vec![span(x)], rows: span(y) }
    }

    fn and(&self, other: &Self) -> Self {
        let columns = self.columns.iter().cartesian_product(&other.columns).map(|(a, b)| overlap(a, b)).collect();
        Self { columns, rows: overlap(&self.rows, &other.rows) }
    }

    fn tiles(&self) -> u64 {
        self.columns.iter().map(length).sum::<u64>() * length(&self.rows)
    }

    fn has_a_tile_outside(&self, other: &Self) -> bool {
        self.tiles() > self.and(other).tiles()
    }
}

impl Reach {
    pub fn of(contract: &Contract) -> Self {
        let archive = &contract.0["archive"];
        let bounds = archive["bounds"].as_str().and_then(|text| {
            let (west, south, east, north) = text.split(',').map_while(|edge| edge.parse().ok()).collect_tuple()?;
            Some(DeclaredBounds { west, south, east, north })
        });
        Self { min_zoom: archive["min_zoom"].as_u64().map_or(0, |zoom| zoom as u8), bounds }
    }

    /// As MapLibre has it: the near edges are rounded down, and the far ones up.
    fn window(&self, z: u8) -> Window {
        let Some(bounds) = self.bounds.filter(|_| z >= self.min_zoom) else {
            let whole = Window::of_cell(Cell::whole(z));
            return if z < self.min_zoom { Window { rows: 0..0, ..whole } } else { whole };
        };
        let side = f64::from(z).exp2();
        let column = |lon: f64| (lon / 360.0 + 0.5).clamp(0.0, 1.0) * side;
        let row =
            |lat: f64| (0.5 - lat.clamp(-89.9, 89.9).to_radians().tan().asinh() / (2.0 * PI)).clamp(0.0, 1.0) * side;
        let first_column = column(bounds.west).floor() as u64;
        let end_column = column(bounds.east).ceil() as u64;
        let columns = match bounds.west <= bounds.east {
            true => vec![first_column..end_column, 0..0],
            false => vec![first_column..side as u64, 0..end_column.min(first_column)],
        };
        Window { columns, rows: row(bounds.north).floor() as u64..row(bounds.south).ceil() as u64 }
    }

    /// The archive's first tile that this lets in and `narrower` shuts out.
    pub fn tile_hidden_by(&self, narrower: &Self, archive: &Archive) -> Result<Option<Address>> {
        for z in 0..=MAX_ZOOM {
            let before = self.window(z);
            let after = narrower.window(z);
            if !before.has_a_tile_outside(&after) {
                continue;
            }
            let has_hidden_tile = |cell: &Cell| Window::of_cell(*cell).and(&before).has_a_tile_outside(&after);
            for entry in archive.entries(&[zoom_ids(z)])? {
                let mut ids = entry?.ids();
                while !ids.is_empty() {
                    let mut cell = Cell::largest(ids.start, &ids);
                    ids.start = cell.ids().end;
                    if has_hidden_tile(&cell) {
                        while cell.level < z {
                            cell =
                                cell.quarters().into_iter().find(has_hidden_tile).expect("some quarter has that tile");
                        }
                        return Ok(Some(cell.ancestor()));
                    }
                }
            }
        }
        Ok(None)
    }
}
