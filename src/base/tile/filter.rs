//! Narrows a command to some tiles and layers.

use std::fmt;

use itertools::Itertools;

use super::{Address, Bounds, Ids, MAX_ZOOM, TileSelection, Zooms, clip, zoom_ids};

/// A filter on tiles and layers. A tile must meet every condition that is given, and an empty list is no condition.
#[derive(Clone, Debug, Default)]
pub(crate) struct TileFilter {
    pub tiles: Vec<Address>,
    pub zooms: Vec<Zooms>,
    pub bounds: Option<Bounds>,
    pub layers: Vec<String>,
}

impl TileFilter {
    /// The filter that accepts every tile and layer.
    pub const ALL: &Self = &Self { tiles: Vec::new(), zooms: Vec::new(), bounds: None, layers: Vec::new() };

    /// Whether the filter has any condition.
    pub fn is_narrowed(&self) -> bool {
        !self.tiles.is_empty() || !self.zooms.is_empty() || self.bounds.is_some() || !self.layers.is_empty()
    }

    pub fn takes_layer(&self, name: &[u8]) -> bool {
        self.layers.is_empty() || self.layers.iter().any(|layer| layer.as_bytes() == name)
    }

    pub fn takes_zoom(&self, z: u8) -> bool {
        self.zooms.is_empty() || self.zooms.iter().any(|zooms| zooms.contains(z))
    }

    /// Returns the sorted runs that `tiles` and `zooms` allow. [`TileFilter::select`] then applies the bounds.
    pub fn runs(&self) -> Vec<Ids> {
        let zooms: Vec<Ids> = (0..=MAX_ZOOM).filter(|&z| self.takes_zoom(z)).map(zoom_ids).collect();
        if self.tiles.is_empty() {
            return zooms;
        }
        self.tiles.iter().map(|tile| tile.id()).sorted().dedup().flat_map(|id| clip(id..id + 1, &zooms)).collect()
    }

    /// Selects the tiles of a run that are inside the bounds. The run must lie in one zoom.
    pub fn select(&self, ids: Ids) -> TileSelection {
        TileSelection::within(ids, self.bounds.as_ref())
    }

    /// Yields the tiles that [`TileFilter::select`] selects, as runs.
    pub fn within_bounds(&self, ids: Ids) -> impl Iterator<Item = Ids> + Send + use<> {
        self.select(ids).runs()
    }
}

impl fmt::Display for TileFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tiles = self.tiles.iter().map(|tile| format!("tile {tile}"));
        let zooms = self.zooms.iter().map(|zooms| format!("zoom {zooms}"));
        let bounds = self.bounds.iter().map(|bounds| format!("bbox {bounds}"));
        let layers = self.layers.iter().map(|layer| format!("layer {layer}"));
        write!(f, "{}", tiles.chain(zooms).chain(bounds).chain(layers).format(", "))
    }
}
