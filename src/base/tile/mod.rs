//! Tile addresses, their Hilbert ids, and sets of them.
//!
//! An *id* numbers every tile of every zoom as PMTiles does. A *run* is a stretch of consecutive ids.
//! A *cell* is the square of tiles at one zoom that lies under one ancestor; its ids are consecutive too.

mod address;
mod bounds;
mod cell;
mod filter;
mod grid;
mod layer_names;
mod mercator;
mod selection;
mod template;
mod zooms;

pub(crate) use address::{Address, END_ID, MAX_ZOOM, first_id, zoom_ids, zoom_of};
pub(crate) use bounds::Bounds;
pub(crate) use cell::Cell;
pub(crate) use filter::TileFilter;
pub(crate) use grid::{TileGrid, TileGrids};
pub(crate) use layer_names::{is_boundary_layer, is_label_layer, is_water_layer};
pub(crate) use mercator::MapPoint;
pub(crate) use selection::TileSelection;
pub(crate) use template::AddressTemplate;
pub(crate) use zooms::{ZoomList, Zooms};

/// A run of tile ids.
pub(crate) type Ids = std::ops::Range<u64>;

/// Every tile of every zoom, as a list of runs.
pub(crate) const EVERYWHERE: &[Ids] = std::slice::from_ref(&(0..END_ID));

/// The ids in both runs; empty if there are none.
pub(crate) fn overlap(a: &Ids, b: &Ids) -> Ids {
    a.start.max(b.start)..a.end.min(b.end)
}

/// The parts of `ids` that lie in the sorted, disjoint runs of `within`.
pub(crate) fn clip<'a>(ids: Ids, within: &'a [Ids]) -> impl Iterator<Item = Ids> + 'a {
    let first = within.partition_point(|run| run.end <= ids.start);
    within[first..].iter().take_while(move |run| run.start < ids.end).map(move |run| overlap(run, &ids))
}
