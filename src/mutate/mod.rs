//! Plants one defect, or only noise, in a copy of an archive; and `calibrate`, which shows that the gate tells them apart.

mod plant;
pub(crate) mod rewrite;
mod shuffle;

use std::fmt;
use std::path::Path;

use clap::ValueEnum;
use prost::Message;
use rustc_hash::FxHashSet;
use serde::Serialize;

use self::rewrite::{Rewrite, TileEdit};
use crate::archive::{Archive, Entry, Reader};
use crate::canon::Policy;
use crate::format::mvt::proto;
use crate::support::error::{Error, Result};
use crate::support::pool::Pool;
use crate::tile::{Address, EVERYWHERE};

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Op {
    /// Remove one tile
    DropTile,
    /// Move one vertex by one unit
    NudgeGeometry,
    /// Change one layer's version
    LayerVersion,
    /// Change every blob's bytes, and no content
    Regzip,
    /// Change every order that the hash absorbs, and no content
    Shuffle,
    /// Reverse the rings of one polygon
    #[value(alias = "reverse-winding")]
    ReversedWinding,
    /// Add a polygon encoded as if ClosePath moved the cursor
    ClosepathCursor,
    /// Add a polygon of 501 rings
    #[value(alias = "501-rings")]
    RingCap,
    /// Add a ring that crosses itself
    CrossedRing,
    /// Repeat one line
    DuplicateLine,
}

impl Op {
    pub fn is_harmless(self) -> bool {
        matches!(self, Self::Regzip | Self::Shuffle)
    }
}

impl fmt::Display for Op {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.to_possible_value().expect("no op is hidden").get_name())
    }
}

/// Where a mutation went; nowhere in particular for the harmless ones.
#[derive(Clone, Debug, Default)]
pub(crate) struct Planted {
    pub tile: Option<Address>,
    pub layer: Option<String>,
}

pub(crate) struct Mutation<'a> {
    pub archive: &'a Archive,
    pub op: Op,
    /// `None` picks the first tile that the op applies to.
    pub tile: Option<Address>,
    /// `shuffle` leaves the orders that this gates.
    pub policy: &'a Policy,
    pub pool: &'a Pool,
}

impl Mutation<'_> {
    /// Writes a PMTiles archive. `None`, with nothing written, if the op has nothing to work on.
    pub fn write(&self, out: &Path) -> Result<Option<Planted>> {
        if out.canonicalize().is_ok_and(|out| self.archive.path.canonicalize().is_ok_and(|source| out == source)) {
            return Err(self.archive.refusal("the output would replace the archive itself"));
        }
        let (edit, planted) = match (self.op, self.tile) {
            (op, Some(_)) if op.is_harmless() => {
                return Err(Error::refused(format!("{op} rewrites every tile, so it takes no --tile")));
            }
            (Op::Regzip, _) => (TileEdit::Recompress, Planted::default()),
            (Op::Shuffle, _) => (TileEdit::Shuffle(self.policy), Planted::default()),
            _ => match self.target()? {
                Some(found) => found,
                None => return Ok(None),
            },
        };
        Rewrite { archive: self.archive, edit, metadata: None, pool: self.pool }.write(out).map(|()| Some(planted))
    }

    fn target(&self) -> Result<Option<(TileEdit<'static>, Planted)>> {
        let chosen = self.tile.map(|tile| self.archive.entry(tile).map(|_| [tile.ids()])).transpose()?;
        // Some rules are errors only in one layer, so that is tried first if the archive declares it.
        let declared =
            self.archive.metadata().ok().and_then(|metadata| metadata.declared_layers().ok()).unwrap_or_default();
        let preferred = plant::preferred_layer(self.op).filter(|name| declared.iter().any(|layer| layer == name));
        let mut reader = Reader::new(self.archive);
        for only in preferred.map(Some).into_iter().chain([None]) {
            let mut tried = FxHashSet::default();
            for entry in self.archive.entries(chosen.as_ref().map_or(EVERYWHERE, |ids| ids))? {
                let entry: Entry = entry?;
                let tile = Some(entry.address());
                if self.op == Op::DropTile {
                    return Ok(Some((TileEdit::Replace(entry.first, None), Planted { tile, layer: None })));
                }
                if tried.insert(entry.blob.identity) {
                    let mut decoded = proto::Tile::read(reader.tile(&entry)?)
                        .map_err(|fault| self.archive.tile_refusal(&entry, fault))?;
                    if let Some(layer) = plant::plant(self.op, &mut decoded, only) {
                        return Ok(Some((
                            TileEdit::Replace(entry.first, Some(decoded.encode_to_vec())),
                            Planted { tile, layer: Some(layer) },
                        )));
                    }
                }
            }
        }
        Ok(None)
    }
}
