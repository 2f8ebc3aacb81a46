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

use self::judge::{Judge, Verdict};
use self::pairs::Pair;
use crate::archive::{Archive, Reader};
use crate::baseline::{Contract, Declared};
use crate::canon::{Policy, Tile};
use crate::mvt;
use crate::scan::each_distinct;
use crate::support::error::Result;
use crate::support::work::Work;
use crate::tile::{Aim, Ids};

pub(crate) struct Regress<'a> {
    pub old: &'a Archive,
    pub new: &'a Archive,
    pub policy: &'a Policy,
    pub aim: &'a Aim,
    /// The greatest displacement that can be tolerated, in extent units.
    pub tolerance: u64,
    /// The most differing runs to list.
    pub limit: usize,
    /// How many of the most changed tiles to remember.
    pub standouts: usize,
    pub work: &'a Work,
}

impl Regress<'_> {
    pub fn run(&self) -> Result<Regressed> {
        let (within, mut summary) = (self.aim.runs(), Regressed::new(self.limit, self.standouts));
        let pairs = || Ok(pairs::overlay(self.old.entries(&within)?, self.new.entries(&within)?, self.aim));
        let judge = |judge: &mut Judge<'_>, batch: &[&Pair]| judge.batch(batch);
        each_distinct(
            self.work,
            pairs,
            self.old.is_clustered() && self.new.is_clustered(),
            || Judge::new(self),
            judge,
            |pair: &Pair, verdict: &Verdict, _| {
                summary.add(pair, verdict);
                Ok(())
            },
        )?;
        if summary.tiles_compared == 0 && self.aim.is_narrowed() {
            return Err(self.new.refusal(format!("neither archive has a tile within {}", self.aim)));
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
        let mut unseen: Vec<&String> = self.aim.layers.iter().filter(|name| !differs(name)).collect();
        for archive in [self.new, self.old] {
            let (mut reader, mut entries) = (Reader::new(archive), archive.entries(within)?);
            while !unseen.is_empty()
                && let Some(entry) = entries.next().transpose()?
            {
                let names = mvt::layer_names(reader.tile(&entry)?).unwrap_or_default();
                unseen.retain(|name| !names.contains(name));
            }
        }
        Ok(unseen.first().copied())
    }

    /// Says where the two builds' provenance differs. A contract that cannot be read is no obstacle here.
    pub fn provenance_warnings(&self) -> Vec<String> {
        let [Ok(old), Ok(new)] = [self.old, self.new].map(|archive| Contract::of(archive, &Declared::default())) else {
            return Vec::new();
        };
        old.changes_to(&new)
            .iter()
            .filter(|field| field.gated)
            .map(|field| format!("the archives' provenance differs: {field}"))
            .collect()
    }

    /// Decodes both sides of a remembered tile again, and hands them to `visit`.
    pub fn revisit<T>(&self, standout: &Standout, visit: impl FnOnce(&TileDiff<'_>) -> T) -> Result<T> {
        let mut readers = [self.old, self.new].map(|archive| (archive, Reader::new(archive)));
        let mut tiles: [Option<Tile<'_>>; 2] = [None, None];
        for ((tile, (archive, reader)), entry) in tiles.iter_mut().zip(&mut readers).zip(&standout.sides) {
            if let Some(entry) = entry {
                let decoded = Tile::decode(reader.tile(entry)?, self.policy)
                    .map_err(|fault| archive.tile_refusal(entry, fault))?;
                *tile = Some(decoded.only(&self.aim.layers));
            }
        }
        Ok(visit(&TileDiff::between(tiles[0].as_ref(), tiles[1].as_ref(), self.tolerance, self.policy)))
    }
}
