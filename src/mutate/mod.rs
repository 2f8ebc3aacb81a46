//! Plants one defect, or only noise, in a copy of an archive.

mod edit;
mod new_data;
mod one_tile;
mod op;
mod plan;
mod rewrite;
mod search;
mod shuffle;
mod stamp;
mod survey;
mod weekly_edits;

use std::path::Path;

pub(crate) use self::op::Op;
pub(crate) use self::plan::Planted;
use self::plan::{ALL_IDS, Plan, TileEdit};
use self::search::Search;
use crate::archive::{Archive, Metadata};
use crate::canon::Policy;
use crate::support::disk::real_path;
use crate::support::error::{Error, Result};
use crate::support::pool::Pool;
use crate::tile::{Address, zoom_ids};
use crate::verify::occupied_zooms;

pub(crate) struct Mutation<'a> {
    pub archive: &'a Archive,
    pub op: Op,
    /// `None` lets the op choose.
    pub tile: Option<Address>,
    /// Chooses the features that `weekly-edits` edits.
    pub seed: u64,
    /// `shuffle` leaves the orders that this gates.
    pub policy: &'a Policy,
    pub pool: &'a Pool,
}

impl<'a> Mutation<'a> {
    pub const DEFAULT_SEED: u64 = 1;

    /// Writes a PMTiles archive. `None`, with nothing written, if the op has nothing to work on.
    pub fn write(&self, out: &Path) -> Result<Option<Planted>> {
        if real_path(out) == real_path(&self.archive.path) {
            return Err(self.archive.refusal("the output would replace the archive itself"));
        }
        stamp::guard(out)?;
        let Some(plan) = self.plan()? else { return Ok(None) };
        rewrite::write(self.archive, &plan, self.pool, out)?;
        Ok(Some(plan.planted))
    }

    fn plan(&self) -> Result<Option<Plan<'a>>> {
        let Self { op, seed, policy, .. } = *self;
        let search = self.search()?;
        let everywhere = Planted::default();
        match op {
            Op::DropTile => one_tile::drop_tile(&search),
            Op::NudgeGeometry => one_tile::plan(op, &search, one_tile::nudge_vertex),
            Op::LayerVersion => one_tile::plan(op, &search, one_tile::change_version),
            Op::Regzip => Ok(Some(Plan::new(ALL_IDS, TileEdit::Recompress, everywhere))),
            Op::Shuffle => Ok(Some(Plan::change(ALL_IDS, |tile| shuffle::shuffle(tile, policy), everywhere))),
            Op::ReversedWinding => one_tile::plan(op, &search, one_tile::reverse_rings),
            Op::ClosepathCursor => one_tile::plan(op, &search, one_tile::add_displaced_hole),
            Op::RingCap => one_tile::plan(op, &search, one_tile::add_501_rings),
            Op::CrossedRing => one_tile::plan(op, &search, one_tile::add_crossed_ring),
            Op::DuplicateLine => one_tile::plan(op, &search, one_tile::repeat_line),
            Op::LostLake => new_data::lost_lake(&self.at_deepest_zoom(search)?),
            Op::Flood => new_data::flood(&self.at_deepest_zoom(search)?),
            Op::LostKey => new_data::lost_key(&self.at_deepest_zoom(search)?),
            Op::WeeklyEdits => Ok(Some(Plan::change(ALL_IDS, move |tile| weekly_edits::edit(tile, seed), everywhere))),
        }
    }

    fn search(&self) -> Result<Search<'a>> {
        let within = match self.tile {
            Some(_) if !self.op.takes_a_tile() => {
                return Err(Error::refused(format!("{} rewrites every tile, so it takes no --tile", self.op)));
            }
            Some(tile) => self.archive.entry(tile)?.ids(),
            None => ALL_IDS,
        };
        Ok(Search { archive: self.archive, pool: self.pool, within })
    }

    /// A tile that was asked for wins, at whatever zoom.
    fn at_deepest_zoom(&self, search: Search<'a>) -> Result<Search<'a>> {
        Ok(match occupied_zooms(self.archive)? {
            Some(zooms) if self.tile.is_none() => Search { within: zoom_ids(*zooms.end()), ..search },
            _ => search,
        })
    }
}

/// Copies an archive's tiles into a PMTiles one, with other metadata if that is given.
pub(crate) fn copy(archive: &Archive, metadata: Option<Metadata>, pool: &Pool, out: &Path) -> Result<()> {
    rewrite::write(archive, &Plan { metadata, ..Plan::default() }, pool, out)
}
