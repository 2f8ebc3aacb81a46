//! Describes the changes that an op will make to an archive.

use super::edit::layer_named;
use crate::base::tile::{Address, Cell, END_ID, Ids};
use crate::read::archive::Metadata;
use crate::read::format::mvt::proto;

/// Whether an op plants its defect or its twin, which is a similar but harmless change.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Planting {
    Defect,
    Twin,
}

/// What happens to a tile when it is copied.
pub(super) enum TileEdit<'a> {
    Keep,
    /// The tile keeps its content, but is stored as different bytes.
    Recompress,
    Remove,
    /// The tile is decoded, changed by the function, and encoded again.
    Change(Box<dyn Fn(&mut proto::Tile) + Sync + 'a>),
}

/// Where a mutation is planted. A field is `None` if the mutation is not about one particular tile, layer and so on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planted {
    /// One of the tiles that change.
    pub tile: Option<Address>,
    /// The cell that contains all tiles that change.
    pub cell: Option<Cell>,
    pub layer: Option<String>,
    pub key: Option<String>,
    /// The values that the key had in the tile, for an op that gives it a new one.
    pub values: Vec<String>,
    /// The area that the layer stops or starts covering, measured in tiles.
    pub area: Option<f64>,
}

impl Planted {
    pub(super) fn in_tile(tile: Address, layer: Option<String>) -> Self {
        Self { tile: Some(tile), cell: Some(Cell::of_tile(tile)), layer, ..Self::default() }
    }
}

/// One edit, and the tiles that it applies to.
pub(super) struct PlannedEdit<'a> {
    pub ids: Ids,
    pub edit: TileEdit<'a>,
}

pub(super) struct Plan<'a> {
    /// The parts are in id order and do not overlap. All other tiles are copied unchanged.
    pub parts: Vec<PlannedEdit<'a>>,
    /// The new metadata, or `None` to keep the archive's own.
    pub metadata: Option<Metadata>,
    pub planted: Planted,
}

pub(super) const ALL_IDS: Ids = 0..END_ID;

impl<'a> Plan<'a> {
    pub fn new(ids: Ids, edit: TileEdit<'a>, planted: Planted) -> Self {
        Self { parts: vec![PlannedEdit { ids, edit }], metadata: None, planted }
    }

    pub fn change(ids: Ids, change: impl Fn(&mut proto::Tile) + Sync + 'a, planted: Planted) -> Self {
        Self::new(ids, TileEdit::Change(Box::new(change)), planted)
    }

    /// Returns a plan that edits the layer `name` in the tiles `ids`.
    pub fn change_layer(
        ids: Ids,
        name: String,
        edit: impl Fn(&mut proto::Layer) + Sync + 'a,
        planted: Planted,
    ) -> Self {
        let change = move |tile: &mut proto::Tile| {
            if let Some(layer) = layer_named(tile, &name) {
                edit(layer);
            }
        };
        Self::change(ids, change, planted)
    }

    /// Returns a plan that edits the layer `name` in one tile.
    pub fn change_layer_in_tile(tile: Address, name: String, edit: impl Fn(&mut proto::Layer) + Sync + 'a) -> Self {
        let planted = Planted::in_tile(tile, Some(name.clone()));
        Self::change_layer(tile.ids(), name, edit, planted)
    }
}
