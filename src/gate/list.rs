//! `--list-tiles` reports each run of differing tiles as soon as it is found. It takes no census unless the verdict
//! needs one.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::check::OpenCheck;
use super::narrow::visit_in_area;
use super::rescan::Rescanned;
use super::{ArchivePaths, Check, Comparison, Diff, against};
use crate::base::support::disk::Access;
use crate::base::support::error::Result;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{EVERYWHERE, Ids, MAX_ZOOM, TileFilter, clip, zoom_ids, zoom_of};
use crate::snapshot::scan::{Scan, receipts};
use crate::snapshot::store::TileChange;

/// The number of leaves that are decoded before their changes are reported.
const LEAVES_AT_A_TIME: usize = 64;

/// What is left to report after the tiles have been listed.
pub(crate) struct Listed {
    pub verdict: Verdict,
    pub warnings: Vec<String>,
}

impl Listed {
    /// A list shows only tiles, so a warning names any other cause of the verdict.
    fn new(verdict: Verdict, comparison: &Comparison, mut warnings: Vec<String>) -> Self {
        if comparison.is_overgrown() {
            warnings.push("a zoom grew by more than --max-growth".to_owned());
        }
        if verdict == Verdict::Stale {
            warnings.push("some of the baseline's files are out of date; a plain `check` names them".to_owned());
        }
        Self { verdict, warnings }
    }
}

impl Check<'_> {
    /// Calls `visit` for each change. `paths` means the same as in [`Check::run`].
    pub fn list(
        &self,
        paths: impl FnOnce() -> Result<ArchivePaths>,
        mut visit: impl FnMut(TileChange),
    ) -> Result<Listed> {
        let _lock = self.dataset.lock(Access::Read, self.pool)?;
        let open = self.open(paths)?;
        let area = self.area_in(&open.archive).unwrap_or(TileFilter::ALL);
        let mut differing_zooms = BTreeSet::new();
        for within in self.suspect_runs(&open)?.chunks(LEAVES_AT_A_TIME) {
            self.changes_within(&open, within, |change| {
                visit_in_area(area, change, |part| {
                    differing_zooms.insert(zoom_of(part.ids.start));
                    visit(part);
                });
            })?;
        }
        // Unless some changes are allowed, a census could only explain the mismatch, and a list shows no explanation.
        if !differing_zooms.is_empty() && (area.is_narrowed() || !self.intent.sets_conditions()) {
            return Ok(Listed { verdict: Verdict::Mismatch, warnings: open.warnings(&self.dataset.name)? });
        }
        let checked = self.finish(open, Rescanned { differing_zooms, ..Rescanned::default() })?;
        Ok(Listed::new(checked.verdict(), &checked.comparison, checked.warnings))
    }

    /// Returns the sorted runs of tiles that may differ, because they have no matching receipt.
    fn suspect_runs(&self, open: &OpenCheck) -> Result<Vec<Ids>> {
        let mut runs = open.spans.iter().map(|span| span.ids.clone()).collect_vec();
        if let Some(recorded) = &open.recorded {
            let taken = receipts::take(&open.archive, &open.spans, self.pool)?;
            let mut misses = taken.iter().zip(recorded).map(|(taken, recorded)| taken != recorded);
            runs.retain(|_| misses.next().expect("there is a receipt for each span"));
        }
        // The archive may also have tiles at a zoom at which the baseline has none.
        runs.extend((0..=MAX_ZOOM).filter(|&z| open.old.roots.trees.top(z).is_none()).map(zoom_ids));
        runs.sort_by_key(|ids| ids.start);
        Ok(runs)
    }

    /// Visits the changes in `within`. If there is an old archive, it visits single tiles in place of buckets.
    fn changes_within(&self, open: &OpenCheck, within: &[Ids], mut visit: impl FnMut(TileChange)) -> Result<()> {
        let scan = Scan { within, ..open.scan(self.pool) };
        let mut buckets = Vec::new();
        against::changes(&open.old, scan, |change| match change.bucket.and(open.old_archive.as_ref()) {
            Some(_) => against::append(&mut buckets, &change.ids),
            None => clip(change.ids.clone(), within).for_each(|ids| visit(TileChange { ids, ..change.clone() })),
        })?;
        match &open.old_archive {
            Some(archive) if !buckets.is_empty() => {
                against::changes_in_buckets(&open.old, archive, Scan { within: &buckets, ..scan }, visit)
            }
            _ => Ok(()),
        }
    }
}

impl Diff<'_> {
    /// Calls `visit` for each change. `old` and `new` mean the same as in [`Diff::run`].
    pub fn list(&self, old: &str, new: Option<&str>, mut visit: impl FnMut(TileChange)) -> Result<Listed> {
        let open = self.open(old, new)?;
        if let Some(refusal) = open.refusal {
            return Err(refusal);
        }
        let baselines = open.baselines.as_ref();
        let visit_part = |change| visit_in_area(self.area, change, &mut visit);
        baselines.old.side().changes_to(baselines.new.side(), EVERYWHERE, visit_part)?;
        let diffed = self.finish(open, old, new)?;
        Ok(Listed::new(diffed.verdict()?, &diffed.comparison, diffed.warnings))
    }
}
