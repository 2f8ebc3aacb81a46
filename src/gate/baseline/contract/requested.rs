//! Works out which tiles clients ask for, given the bounds and the zooms that an archive declares.

use std::ops::Range;

use itertools::Itertools;

use super::Contract;
use crate::base::support::error::Result;
use crate::base::tile::{Address, Bounds, Cell, Ids, MAX_ZOOM, MapPoint, overlap, zoom_ids};
use crate::compare::facts::has_content_inside;
use crate::read::archive::Archive;
use crate::snapshot::store::TreeSide;

/// Something that knows where a build has tiles.
pub(crate) trait TileRuns {
    /// Visits each run of consecutive tile ids that the build has at zoom `z`.
    fn each_run(&self, z: u8, visit: impl FnMut(Ids)) -> Result<()>;

    /// Whether a tile is known to have content only in its buffer, where it repeats its neighbours.
    fn has_only_a_buffer(&self, _tile: Address) -> bool {
        false
    }
}

impl TileRuns for Archive {
    fn each_run(&self, z: u8, mut visit: impl FnMut(Ids)) -> Result<()> {
        self.entries(&[zoom_ids(z)])?.try_for_each(|entry| entry.map(|entry| visit(entry.ids())))
    }

    fn has_only_a_buffer(&self, tile: Address) -> bool {
        self.tile(tile).is_ok_and(|(_, bytes)| !bytes.is_empty() && !has_content_inside(&bytes, tile))
    }
}

/// A bucket counts as full, since any of its tiles may be there.
impl TileRuns for TreeSide<'_> {
    fn each_run(&self, z: u8, mut visit: impl FnMut(Ids)) -> Result<()> {
        self.each_row(&[zoom_ids(z)], |row| {
            visit(row.ids);
            Ok(())
        })
    }
}

/// The zooms and the area in which a client asks for tiles, according to a contract.
pub(super) struct RequestedTiles {
    pub min_zoom: u8,
    pub max_zoom: u8,
    /// The declared bounds. Without them, clients ask for tiles anywhere in the world.
    pub bounds: Option<Bounds>,
}

/// A rectangle of tiles at one zoom.
struct TileRectangle {
    columns: Range<u64>,
    rows: Range<u64>,
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

impl TileRectangle {
    fn of_cell(cell: Cell) -> Self {
        let side = 1_u64 << (cell.z - cell.level);
        let span = |index: u32| u64::from(index) * side..(u64::from(index) + 1) * side;
        let Address { x, y, .. } = cell.ancestor();
        Self { columns: span(x), rows: span(y) }
    }

    fn intersection(&self, other: &Self) -> Self {
        Self { columns: overlap(&self.columns, &other.columns), rows: overlap(&self.rows, &other.rows) }
    }

    fn tiles(&self) -> u64 {
        length(&self.columns) * length(&self.rows)
    }

    /// Whether a tile is inside this rectangle, or next to it.
    fn touches(&self, tile: Address) -> bool {
        Cell::of_tile(tile).around().any(|cell| Self::of_cell(cell).intersection(self).tiles() > 0)
    }

    fn has_a_tile_outside(&self, other: &Self) -> bool {
        self.tiles() > self.intersection(other).tiles()
    }
}

impl RequestedTiles {
    pub fn of(contract: &Contract) -> Self {
        let archive = &contract.json["archive"];
        let bounds = archive["bounds"].as_str().and_then(|text| {
            let (west, south, east, north) = text.split(',').map_while(|edge| edge.parse().ok()).collect_tuple()?;
            Some(Bounds { west, south, east, north })
        });
        let zoom = |field: &str, default: u8| archive[field].as_u64().map_or(default, |zoom| zoom as u8);
        Self { min_zoom: zoom("min_zoom", 0), max_zoom: zoom("max_zoom", MAX_ZOOM), bounds }
    }

    /// Returns the tiles that MapLibre asks for at zoom `z`. It rounds the left and top edges down, and the other two
    /// up. Bounds do not wrap at the antimeridian, so the smaller longitude is the western one.
    fn rectangle_at(&self, z: u8) -> TileRectangle {
        let whole = TileRectangle::of_cell(Cell::whole(z));
        if !(self.min_zoom..=self.max_zoom).contains(&z) {
            return TileRectangle { rows: 0..0, ..whole };
        }
        let Some(bounds) = self.bounds else { return whole };
        let [left, top] = MapPoint::at(bounds.west.min(bounds.east), bounds.north).on_grid(z);
        let [right, bottom] = MapPoint::at(bounds.west.max(bounds.east), bounds.south).on_grid(z);
        TileRectangle {
            columns: left.floor() as u64..right.ceil() as u64,
            rows: top.floor() as u64..bottom.ceil() as u64,
        }
    }

    /// Returns the first of `tiles` that clients ask for under `self`, and not under `narrower`.
    ///
    /// A generator that takes its bounds from the data also writes tiles just beyond them, which have content only in
    /// their buffers. Excluding those tiles hides nothing, so they are skipped.
    pub fn tile_hidden_by(&self, narrower: &Self, tiles: &impl TileRuns) -> Result<Option<Address>> {
        for z in 0..=MAX_ZOOM {
            let before = self.rectangle_at(z);
            let after = narrower.rectangle_at(z);
            if !before.has_a_tile_outside(&after) {
                continue;
            }
            let mut hidden = None;
            tiles.each_run(z, |ids| {
                if hidden.is_none() {
                    hidden = first_hidden_tile(ids, &before, &after, tiles);
                }
            })?;
            if hidden.is_some() {
                return Ok(hidden);
            }
        }
        Ok(None)
    }
}

/// Returns the first tile of a run that is inside `before` and outside `after`. It skips a tile next to `after` that
/// has content only in its buffer.
fn first_hidden_tile(
    mut ids: Ids,
    before: &TileRectangle,
    after: &TileRectangle,
    tiles: &impl TileRuns,
) -> Option<Address> {
    let has_hidden_tile = |cell: &Cell| TileRectangle::of_cell(*cell).intersection(before).has_a_tile_outside(after);
    while let Some(tile) = first_tile(ids.clone(), has_hidden_tile) {
        if !(after.touches(tile) && tiles.has_only_a_buffer(tile)) {
            return Some(tile);
        }
        ids.start = tile.id() + 1;
    }
    None
}

/// Returns the first tile of a run that passes `test`. The test must be true for a cell if it is true for any of the
/// cell's tiles, so that whole cells can be skipped.
fn first_tile(mut ids: Ids, test: impl Fn(&Cell) -> bool) -> Option<Address> {
    while !ids.is_empty() {
        let mut cell = Cell::largest(ids.start, &ids);
        ids.start = cell.ids().end;
        if test(&cell) {
            while cell.level < cell.z {
                cell = cell.quarters().into_iter().find(&test).expect("some quarter has that tile");
            }
            return Some(cell.ancestor());
        }
    }
    None
}
