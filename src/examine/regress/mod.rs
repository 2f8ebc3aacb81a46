//! `regress`: which features differ between two archives, and by how much.
//!
//! A [`Regress`] holds the two archives and the [`RegressSettings`]. [`Regress::run`] works in these steps:
//!
//! 1. If the whole archives are compared, `same_bytes` finds the ranges of tiles that both archives store identically.
//!    The later steps skip these ranges.
//! 2. `runs` merges the remaining entries of the two archives. Each [`RunPair`] is a range of tile ids in which neither
//!    archive changes its blob.
//! 3. `compare` tests each distinct pair of blobs once: first the bytes, then the hashes, and only then the features of
//!    the layers that differ. It returns a [`PairResult`].
//! 4. To compare features, a [`TileDiff`] decides which old feature became which new one (`pairing`, `assign`),
//!    measures how far it moved (`displacement`), and decides whether that move can be tolerated (`tolerance`).
//! 5. A [`Summary`] adds up the results for every addressed tile, in bounded memory. A few of the changed tiles are
//!    then decoded again to give examples.
//!
//! The result is a [`Regressed`], which has the verdict. Every difference is a mismatch, except for tolerated moves
//! within the budget.
//!
//! Reports also use a `TileDiff` directly. It lists each [`FeatureDifference`], and a [`Group`] counts those that say
//! the same thing. A [`Describer`] puts a difference into words, and [`overlay`] draws both sides of a tile in one
//! picture.

mod assign;
mod compare;
mod counts;
mod difference;
pub(crate) mod displacement;
mod example;
mod feature_diff;
mod group;
mod hint;
pub(crate) mod overlay;
mod pairing;
mod places;
mod runs;
mod same_bytes;
mod summary;
#[cfg(test)]
mod tests;
mod tile_diff;
mod tolerance;
pub(crate) mod wording;

pub(crate) use crate::base::support::sides::Sides;
pub(crate) use compare::PairResult;
pub(crate) use counts::{DifferenceClass, DifferenceCounts};
pub(crate) use difference::{DifferenceSubject, FeatureDifference};
pub(crate) use example::{Describer, DifferenceExample, TileExample};
pub(crate) use feature_diff::FeatureDiff;
pub(crate) use group::{EVERY_LAYER, Group, GroupKey, in_fair_order, interleave};
use itertools::Itertools;
pub(crate) use places::{DifferenceTopic, TopicPlaces};
pub(crate) use runs::RunPair;
pub(crate) use summary::{
    ChangedTile, Displacements, GroupDifferences, LayerDifferences, MAX_DETAILED_GROUPS, PolicyHint, Summary, TooLarge,
};
pub(crate) use tile_diff::{LayerDiff, TileDiff};

use self::compare::Comparer;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::text::quoted;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{EVERYWHERE, Ids, TileFilter, TileSelection, clip};
use crate::examine::render::limit;
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt;
use crate::snapshot::canon::{CanonicalTile, Policy};
use crate::snapshot::scan::each_distinct;

/// The minimum number of candidate examples to take from each tile, even when many tiles share few examples.
const MIN_EXAMPLES_OFFERED: usize = 16;

/// What to do about a tile that is too large to compare by feature.
#[derive(Clone, Copy)]
pub(crate) enum IfTooLarge {
    Refuse,
    /// Skip the tile and record it in [`Summary::too_large`]. This is for callers that already know which tiles differ.
    LeaveOut,
}

#[derive(Clone, Copy)]
pub(crate) struct RegressSettings {
    /// The largest displacement that can be tolerated, in extent units.
    pub tolerance: u64,
    /// How many tolerated moves may pass.
    pub max_moved: u64,
    /// The maximum number of differing runs to list.
    pub limit: usize,
    /// The maximum number of differences to describe in words.
    pub max_examples: usize,
    /// How many of the most changed tiles to remember.
    pub max_tiles: usize,
    pub if_too_large: IfTooLarge,
}

impl Default for RegressSettings {
    fn default() -> Self {
        Self {
            tolerance: 0,
            max_moved: 0,
            limit: 40,
            max_examples: 10,
            max_tiles: 50,
            if_too_large: IfTooLarge::Refuse,
        }
    }
}

/// A comparison of two archives that is ready to run.
pub(crate) struct Regress<'a> {
    pub old: &'a Archive,
    pub new: &'a Archive,
    pub policy: &'a Policy,
    /// The tile ids to compare, as sorted, disjoint ranges. No other tile is read.
    pub within: &'a [Ids],
    /// The tiles and layers that the user chose. It is an error if the filter matches nothing.
    pub filter: &'a TileFilter,
    pub settings: RegressSettings,
    pub pool: &'a Pool,
}

/// The result of a [`Regress`].
pub(crate) struct Regressed {
    pub summary: Summary,
    /// A fair sample of the differences.
    pub examples: Vec<TileExample>,
    pub settings: RegressSettings,
}

impl Regressed {
    /// Passes only if every difference is a tolerated move, and there are at most `max_moved` of them. So a tolerance
    /// without a budget lets no move pass. A tile that was skipped for its size is also a mismatch.
    pub fn verdict(&self) -> Verdict {
        let totals = self.summary.totals;
        let only_tolerated = !DifferenceCounts { tolerance_moved: 0, ..totals }.any();
        let within_budget = totals.tolerance_moved <= self.settings.max_moved;
        let saw_everything = self.summary.too_large.tiles == 0;
        if only_tolerated && within_budget && saw_everything { Verdict::Pass } else { Verdict::Mismatch }
    }
}

impl<'a> Regress<'a> {
    /// Returns a comparison of every tile, with no tolerance.
    pub fn new(old: &'a Archive, new: &'a Archive, policy: &'a Policy, pool: &'a Pool) -> Self {
        Self {
            old,
            new,
            policy,
            within: EVERYWHERE,
            filter: TileFilter::ALL,
            settings: RegressSettings::default(),
            pool,
        }
    }

    pub fn archives(&self) -> Sides<&'a Archive> {
        Sides { old: self.old, new: self.new }
    }

    pub fn run(&self) -> Result<Regressed> {
        self.run_and_visit(|_| {})
    }

    /// Runs the comparison, and calls `visit` with the tiles that differ as they are found.
    pub fn run_and_visit(&self, mut visit: impl FnMut(TileSelection) + Send) -> Result<Regressed> {
        let mut summary = Summary::new(&self.settings);
        let compares_everything = self.within == EVERYWHERE && !self.filter.is_narrowed();
        let stretches = if compares_everything { same_bytes::stretches(self.archives(), self.pool)? } else { None };
        let (same, within) = match &stretches {
            Some(stretches) => (&stretches.same[..], &stretches.others[..]),
            None => (&[][..], self.within),
        };
        // The summary needs its tiles in id order, so the identical entries are merged in between the compared runs.
        let mut same = same_bytes::joined(self.new.entries(same)?).peekable();
        Regress { within, ..*self }.for_each_run(|pair, result| {
            while let Some(Ok(run)) = same.next_if(|next| next.as_ref().is_ok_and(|it| it.ids.start < pair.ids.start)) {
                summary.add_same(run);
            }
            let selection = self.filter.select(pair.ids.clone());
            summary.add(pair, &selection, result);
            if result.counts.any() {
                visit(selection);
            }
        })?;
        for run in same {
            summary.add_same(run?);
        }
        self.refuse_if_nothing_was_compared(&summary)?;
        let examples = self.examples(&summary)?;
        Ok(Regressed { summary, examples, settings: self.settings })
    }

    /// Returns the ranges of tile ids that are both in the filter's ranges and in `within`.
    fn runs(&self) -> Vec<Ids> {
        self.filter.runs().into_iter().flat_map(|ids| clip(ids, self.within)).collect()
    }

    fn selects_any(&self, ids: Ids) -> bool {
        self.filter.select(ids).tiles() > 0
    }

    /// Compares each distinct pair of blobs once, and calls `sink` with every run in id order.
    pub fn for_each_run(&self, mut sink: impl FnMut(&RunPair, &PairResult) + Send) -> Result<()> {
        let within = self.runs();
        let pairs = || {
            let entries = self.archives().try_map(|archive| archive.entries(&within))?;
            Ok(runs::side_by_side(entries).filter_ok(|pair| self.selects_any(pair.ids.clone())))
        };
        let clustered = self.old.is_clustered() && self.new.is_clustered();
        let report = |pair: &RunPair, result: &PairResult, _| {
            sink(pair, result);
            Ok(())
        };
        each_distinct(self.pool, pairs, clustered, || Comparer::new(self), Comparer::compare_all, report)
    }

    /// Fails if the filter matches no tile, or names a layer that no chosen tile has. A typo in a flag must not look
    /// like a pass.
    fn refuse_if_nothing_was_compared(&self, summary: &Summary) -> Result<()> {
        if summary.tiles_compared == 0 && self.within == EVERYWHERE {
            let narrowing = if self.filter.is_narrowed() { format!(" within {}", self.filter) } else { String::new() };
            return Err(self.new.refusal(format!("neither archive has a tile{narrowing}")));
        }
        // A layer with differences certainly exists. The tiles are searched only for the other chosen layers.
        let differs = |name: &&String| summary.layers.values().any(|layers| layers.contains_key(*name));
        let mut unseen: Vec<&String> = self.filter.layers.iter().filter(|name| !differs(name)).collect();
        let within = self.runs();
        for archive in self.archives() {
            let mut reader = Reader::new(archive);
            let mut entries = archive.entries(&within)?.filter_ok(|entry| self.selects_any(entry.ids()));
            while !unseen.is_empty()
                && let Some(entry) = entries.next().transpose()?
            {
                let names = mvt::layer_names(reader.tile(&entry)?).unwrap_or_default();
                unseen.retain(|name| !names.contains(name));
            }
        }
        match unseen.first() {
            Some(name) => {
                Err(self.new.refusal(format!("neither archive has a layer {} in the chosen tiles", quoted(name))))
            }
            None => Ok(()),
        }
    }

    /// Decodes a few of the changed tiles again, and returns a fair sample of their differences in words.
    fn examples(&self, summary: &Summary) -> Result<Vec<TileExample>> {
        let max_examples = self.settings.max_examples;
        // The first tile is the most changed one and stands for no group, so one extra tile is needed.
        let tiles = summary.sample_of_tiles().take(max_examples.saturating_add(1)).collect_vec();
        let mut offered: Vec<(GroupKey, TileExample)> = Vec::new();
        for (done, tile) in tiles.iter().enumerate() {
            let still_needed = max_examples.saturating_sub(offered.len());
            let share = (still_needed / (tiles.len() - done)).max(MIN_EXAMPLES_OFFERED);
            self.with_diff(tile.entries, |diff| {
                let mut describer = Describer::new(diff);
                for difference in diff.sample(share) {
                    let example = TileExample { tile: tile.address, example: describer.describe(&difference) };
                    offered.push((difference.group, example));
                }
            })?;
        }
        let by_tile = interleave(offered, |(_, example)| example.tile);
        let sample = in_fair_order(by_tile, |(group, _)| group);
        Ok(sample.into_iter().take(max_examples).map(|(_, example)| example).collect())
    }

    /// Decodes both sides of one tile, and calls `visit` with their differences.
    pub fn with_diff<T>(&self, entries: Sides<Option<Entry>>, visit: impl FnOnce(&TileDiff<'_>) -> T) -> Result<T> {
        let mut readers = self.archives().map(Reader::new);
        let sides = self.archives().zip(readers.as_mut()).zip(entries);
        let tiles: Sides<Option<CanonicalTile<'_>>> = sides.try_map(|((archive, reader), entry)| {
            let Some(entry) = entry else { return Ok(None) };
            let decoded = limit::decode(reader.tile(&entry)?, &self.filter.layers, self.policy);
            decoded.map(Some).map_err(|cause| archive.tile_refusal(&entry, cause))
        })?;
        Ok(visit(&TileDiff::between(tiles.old.as_ref(), tiles.new.as_ref(), self.settings.tolerance, self.policy)))
    }
}
