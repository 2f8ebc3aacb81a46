//! What an op means to do to an archive.

use crate::base::tile::{Address, Cell, END_ID, Ids};
use crate::read::archive::Metadata;
use crate::read::format::mvt::proto;

/// Whether an op is to plant its defect, or the harmless change that comes closest to it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Planting {
    Defect,
    Twin,
}

pub(super) enum TileEdit<'a> {
    Keep,
    Recompress,
    Remove,
    Change(Box<dyn Fn(&mut proto::Tile) + Sync + 'a>),
}

/// Where a mutation goes. What it does not single out is `None`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planted {
    /// One of the tiles that change.
    pub tile: Option<Address>,
    /// The square that holds all tiles that change.
    pub cell: Option<Cell>,
    pub layer: Option<String>,
    pub key: Option<String>,
    /// The values that the key had in the tile, for an op that gives it a new one.
    pub values: Vec<String>,
    /// How much ground the layer stops or starts covering, in tiles.
    pub area: Option<f64>,
}

impl Planted {
    pub(super) fn in_tile(tile: Address, layer: Option<String>) -> Self {
        Self { tile: Some(tile), cell: Some(Cell::of_tile(tile)), layer, ..Self::default() }
    }
}

/// One edit, and the tiles that it is made to.
pub(super) struct Part<'a> {
    pub ids: Ids,
    pub edit: TileEdit<'a>,
}

pub(super) struct Plan<'a> {
    /// These are in id order, and do not overlap. All other tiles are copied.
    pub parts: Vec<Part<'a>>,
    /// `None` keeps the archive's.
    pub metadata: Option<Metadata>,
    pub planted: Planted,
}

pub(super) const ALL_IDS: Ids = 0..END_ID;

impl<'a> Plan<'a> {
    pub fn new(ids: Ids, edit: TileEdit<'a>, planted: Planted) -> Self {
        Self { parts: vec![Part { ids, edit }], metadata: None, planted }
    }

    pub fn change(ids: Ids, change: impl Fn(&mut proto::Tile) + Sync + 'a, planted: Planted) -> Self {
        Self::new(ids, TileEdit::Change(Box::new(change)), planted)
    }
}
