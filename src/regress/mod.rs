//! `regress`: which features differ between two archives, and by how much.

mod assign;
mod course;
mod displacement;
mod edit;
mod hint;
mod judge;
mod notes;
pub(crate) mod overlay;
mod pairing;
mod pairs;
mod summary;
#[cfg(test)]
mod tests;
mod tile_diff;

pub(crate) use notes::Note;
pub(crate) use summary::{Counts, Regressed, Standout};
pub(crate) use tile_diff::TileDiff;

use self::judge::{Judge, PairResult};
use self::pairs::Pair;
use crate::archive::{Archive, Reader};
use crate::canon::{Policy, Tile};
use crate::format::mvt;
use crate::scan::each_distinct;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::tile::{Ids, TileFilter};

pub(crate) struct Regress<'a> {
    pub old: &'a Archive,
    pub new: &'a Archive,
    pub policy: &'a Policy,
    pub filter: &'a TileFilter,
    /// The greatest displacement that can be tolerated, in extent units.
    pub tolerance: u64,
    /// The most differing runs to list.
    pub limit: usize,
    /// How many of the most changed tiles to remember.
    pub standouts: usize,
    pub pool: &'a Pool,
}

impl Regress<'_> {
    pub fn run(&self) -> Result<Regressed> {
        let within = self.filter.runs();
        let mut summary = Regressed::new(self.limit, self.standouts);
        let pairs = || Ok(pairs::overlay(self.old.entries(&within)?, self.new.entries(&within)?, self.filter));
        let judge = |judge: &mut Judge<'_>, batch: &[&Pair]| judge.batch(batch);
        each_distinct(
            self.pool,
            pairs,
            self.old.is_clustered() && self.new.is_clustered(),
            || Judge::new(self),
            judge,
            |pair: &Pair, result: &PairResult, _| {
                summary.add(pair, result);
                Ok(())
            },
        )?;
        if summary.tiles_compared == 0 && self.filter.is_narrowed() {
            return Err(self.new.refusal(format!("neither archive has a tile within {}", self.filter)));
        }
        if let Some(name) = self.absent_layer(&summary, &within)? {
            return Err(self
                .new
                .refusal(format!("neither archive has a layer {name:?} at the tiles and zooms aimed at")));
        }
        Ok(summary)
    }

    /// A layer of the aim that no tile has. A slip in its name must not look like a pass.
    fn absent_layer(&self, summary: &Regressed, within: &[Ids]) -> Result<Option<&String>> {
        let differs = |name: &&String| summary.layers.values().any(|layers| layers.contains_key(*name));
        let mut unseen: Vec<&String> = self.filter.layers.iter().filter(|name| !differs(name)).collect();
        for archive in [self.new, self.old] {
            let mut reader = Reader::new(archive);
            let mut entries = archive.entries(within)?;
            while !unseen.is_empty()
                && let Some(entry) = entries.next().transpose()?
            {
                let names = mvt::layer_names(reader.tile(&entry)?).unwrap_or_default();
                unseen.retain(|name| !names.contains(name));
            }
        }
        Ok(unseen.first().copied())
    }

    /// Decodes both sides of a remembered tile again, and hands them to `visit`.
    pub fn revisit<T>(&self, standout: &Standout, visit: impl FnOnce(&TileDiff<'_>) -> T) -> Result<T> {
        let mut readers = [self.old, self.new].map(|archive| (archive, Reader::new(archive)));
        let mut tiles: [Option<Tile<'_>>; 2] = [None, None];
        for ((tile, (archive, reader)), entry) in tiles.iter_mut().zip(&mut readers).zip(&standout.sides) {
            if let Some(entry) = entry {
                let decoded = Tile::decode(reader.tile(entry)?, self.policy)
                    .map_err(|fault| archive.tile_refusal(entry, fault))?;
                *tile = Some(decoded.only(&self.filter.layers));
            }
        }
        Ok(visit(&TileDiff::between(tiles[0].as_ref(), tiles[1].as_ref(), self.tolerance, self.policy)))
    }
}
