//! Says where a tile is, and describes sets of tiles.
//!
//! An [`Address`] is a tile's `z/x/y`. An *id* numbers every tile of every zoom as PMTiles does: zoom by zoom, and
//! along a Hilbert curve within each zoom. A *run* ([`Ids`]) is a range of consecutive ids. A [`Cell`] is the square of
//! tiles at one zoom that lies under one ancestor, and its ids are consecutive too. A run can have billions of tiles,
//! so other modules pass sorted runs to each other and avoid listing single tiles.
//!
//! A [`TileFilter`] stores what the user limited a command to: tiles, [`Zooms`], [`Bounds`] and layers. It first gives
//! the runs that the tiles and zooms allow. It then cuts each run to the bounds, which gives a [`TileSelection`]. A
//! selection can count its tiles without listing them, and [`TileGrids`] counts them by cell for the maps in reports.
//!
//! [`MapPoint`] converts between degrees and the square Web Mercator map, and [`AddressTemplate`] writes an address
//! into a text such as a URL. `layer_names` guesses what a layer contains from its name.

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
pub(crate) use layer_names::{is_boundary_layer, is_ferry_layer, is_id_key, is_label_layer, is_water_layer};
pub(crate) use mercator::MapPoint;
pub(crate) use selection::TileSelection;
pub(crate) use template::AddressTemplate;
pub(crate) use zooms::{ZoomList, Zooms};

/// A run of tile ids.
pub(crate) type Ids = std::ops::Range<u64>;

/// Every tile of every zoom, as a list of runs.
pub(crate) const EVERYWHERE: &[Ids] = std::slice::from_ref(&(0..END_ID));

/// Returns the ids that are in both runs. The result is empty if the runs do not overlap.
pub(crate) fn overlap(a: &Ids, b: &Ids) -> Ids {
    a.start.max(b.start)..a.end.min(b.end)
}

/// The parts of `ids` that lie in the sorted, disjoint runs of `within`.
pub(crate) fn clip<'a>(ids: Ids, within: &'a [Ids]) -> impl Iterator<Item = Ids> + 'a {
    let first = within.partition_point(|run| run.end <= ids.start);
    within[first..].iter().take_while(move |run| run.start < ids.end).map(move |run| overlap(run, &ids))
}
