//! `upgrade` rewrites a baseline in the newest format, once it has proved that the archive has the baseline's tiles.

use std::collections::BTreeSet;

use super::candidate::Candidate;
use super::check::Rebuilt;
use super::map::Styles;
use super::{ArchivePaths, Bless, BlessPurpose, BlessResult, Check, CheckResult, Fix, Intent};
use crate::base::support::disk::Access;
use crate::base::support::error::Result;
use crate::base::support::verdict::Verdict;
use crate::gate::baseline::{Baseline, StoredFormat};

pub(crate) struct Upgraded {
    pub checked: CheckResult,
    /// The result of the rewrite. It is `None` if the archive did not pass, or if the format was the newest already.
    pub blessed: Option<BlessResult>,
}

/// Checks the archive, and rewrites the baseline if it passes. `paths` means the same as in [`Check::run`].
pub(crate) fn upgrade(check: &Check<'_>, paths: impl FnOnce() -> Result<ArchivePaths>) -> Result<Upgraded> {
    let checked = prove(check, paths)?;
    // Pictures may be out of date, since the bless paints them again. The policy may not, since a different policy
    // would change what the baseline checks.
    let keeps_policy = checked.stale.iter().all(|stale| stale.fix != Fix::Rotate);
    let is_proved = checked.comparison.verdict() == Verdict::Pass && keeps_policy;
    if !is_proved || checked.roots.format == StoredFormat::NEWEST {
        return Ok(Upgraded { checked, blessed: None });
    }
    // The bless keeps a recorded style. Recording an edited style would accept the edit without a review.
    let map_style = if checked.roots.map.is_some() { None } else { check.dataset.map_style(None, None)? };
    let bless = Bless {
        declared: check.declared,
        intent: Intent { map_style: map_style.as_ref(), ..Intent::default() },
        ..Bless::new(check.dataset, BlessPurpose::Upgrade(&checked.roots), check.pool)
    };
    // The archive stays open, so a file that is replaced or overwritten after the check cannot be blessed by mistake.
    let blessed = bless.run_on(&checked.archive)?;
    Ok(Upgraded { checked, blessed: Some(blessed) })
}

/// Checks the archive under the baseline's own tile hash, even if `check` no longer accepts that hash.
fn prove(check: &Check<'_>, paths: impl FnOnce() -> Result<ArchivePaths>) -> Result<CheckResult> {
    let _lock = check.dataset.lock(Access::Read, check.pool)?;
    let (old, stored) = Baseline::open_verified(check.dataset, check.pool)?;
    let mut open = check.open_archives(old, stored, paths)?;
    let Some(new) = open.old.with_trees_under_older_hash(open.scan(check.pool), &check.dataset.name)? else {
        let rescanned = check.rescan(&open)?;
        return check.finish(open, rescanned);
    };
    // This is format 1. It has no census and no receipts, so only the trees are compared.
    let mut candidate = Candidate::without_census(new);
    if open.old_archive.take().is_some() {
        candidate
            .warnings
            .push("--against is not used with this baseline; `tilegate regress` compares two archives".into());
    }
    check.conclude(open, Rebuilt { candidate, styles: Styles::default(), zooms: BTreeSet::new() })
}
