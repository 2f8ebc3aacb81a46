//! `--list-tiles`: hands out each differing run as it is found. No census is taken unless the verdict needs one.

use std::path::PathBuf;

use itertools::Itertools;

use super::check::OpenCheck;
use super::{Check, Diff, against, stale};
use crate::base::support::disk::Access;
use crate::base::support::error::Result;
use crate::base::support::verdict::Verdict;
use crate::base::tile::{EVERYWHERE, Ids, MAX_ZOOM, clip, zoom_ids};
use crate::snapshot::scan::{Scan, receipts};
use crate::snapshot::store::Change;

/// So many leaves are decoded before their changes are handed out.
const LEAVES_AT_A_TIME: usize = 64;
const OVERGROWN: &str = "a zoom grew by more than --max-growth";

pub(crate) struct Listed {
    pub verdict: Verdict,
    pub warnings: Vec<String>,
}

impl Check<'_> {
    /// `paths` is as for [`Check::run`].
    pub fn list(
        &self,
        paths: impl FnOnce() -> Result<(PathBuf, Option<PathBuf>)>,
        mut visit: impl FnMut(Change),
    ) -> Result<Listed> {
        let _lock = self.dataset.lock(Access::Read, self.pool)?;
        let open = self.open(paths)?;
        let mut differs = false;
        for within in self.suspect_runs(&open)?.chunks(LEAVES_AT_A_TIME) {
            self.changes_within(&open, within, |change| {
                differs = true;
                visit(change);
            })?;
        }
        if self.intent.sets_conditions() {
            let mut checked = self.judge(open)?;
            checked.warnings.extend(checked.comparison.is_overgrown().then(|| OVERGROWN.to_owned()));
            return Ok(Listed { verdict: checked.verdict(), warnings: checked.warnings });
        }
        let is_stale = !stale::find(self.dataset, &open.old.roots)?.is_empty();
        let verdict = match (differs, is_stale) {
            (true, _) => Verdict::Mismatch,
            (false, true) => Verdict::Stale,
            (false, false) => Verdict::Pass,
        };
        let mut warnings = [open.contract_changes.warnings(), open.archive.warnings()].concat();
        warnings.extend(is_stale.then(|| "files beside the baseline are stale; a plain `check` names them".to_owned()));
        Ok(Listed { verdict, warnings })
    }

    /// The sorted runs that no receipt vouches for.
    fn suspect_runs(&self, open: &OpenCheck) -> Result<Vec<Ids>> {
        let mut runs = open.spans.iter().map(|span| span.ids.clone()).collect_vec();
        if let Some(recorded) = &open.recorded {
            let taken = receipts::take(&open.archive, &open.spans, self.pool)?;
            let mut misses = taken.iter().zip(recorded).map(|(taken, recorded)| taken != recorded);
            runs.retain(|_| misses.next().expect("there is a receipt for each span"));
        }
        runs.extend((0..=MAX_ZOOM).filter(|&z| open.old.roots.trees.top(z).is_none()).map(zoom_ids));
        runs.sort_by_key(|ids| ids.start);
        Ok(runs)
    }

    /// With the old archive, a bucket's tiles are told apart.
    fn changes_within(&self, open: &OpenCheck, within: &[Ids], mut visit: impl FnMut(Change)) -> Result<()> {
        let scan = Scan { within, ..Scan::new(&open.archive, &open.policy, open.old.roots.scheme(), self.pool) };
        let mut buckets = Vec::new();
        against::changes(&open.old, scan, |change| match change.bucket.and(open.old_archive.as_ref()) {
            Some(_) => against::append(&mut buckets, &change.ids),
            None => clip(change.ids.clone(), within).for_each(|ids| visit(Change { ids, ..change.clone() })),
        })?;
        match open.old_archive.as_ref().filter(|_| !buckets.is_empty()) {
            Some(archive) => against::changes_in_buckets(&open.old, archive, Scan { within: &buckets, ..scan }, visit),
            None => Ok(()),
        }
    }
}

impl Diff<'_> {
    /// The sides are as for [`Diff::run`].
    pub fn list(&self, old: &str, new: Option<&str>, visit: impl FnMut(Change)) -> Result<Listed> {
        let open = self.open(old, new)?;
        if let Some(refusal) = open.refusal {
            return Err(refusal);
        }
        let baselines = open.baselines.as_ref();
        baselines.old.side().changes_to(baselines.new.side(), EVERYWHERE, visit)?;
        if self.intent.sets_conditions() {
            let mut diffed = self.judge(open, old, new)?;
            diffed.warnings.extend(diffed.comparison.is_overgrown().then(|| OVERGROWN.to_owned()));
            return Ok(Listed { verdict: diffed.verdict()?, warnings: diffed.warnings });
        }
        let is_same = baselines.map(|side| side.roots.root).are_equal();
        Ok(Listed { verdict: if is_same { Verdict::Pass } else { Verdict::Mismatch }, warnings: Vec::new() })
    }
}
