//! `upgrade`: rewrites a baseline in the newest format, from an archive that has just passed it.

use std::path::PathBuf;

use super::{Bless, Blessed, Check, Checked, Intent, Purpose};
use crate::base::support::error::Result;
use crate::base::support::verdict::Verdict;
use crate::gate::baseline::Roots;

pub(crate) struct Upgraded {
    pub checked: Checked,
    /// `None` if the archive did not pass, or the baseline was of the newest format already.
    pub blessed: Option<Blessed>,
}

/// `paths` is as for [`Check::run`].
pub(crate) fn upgrade(
    check: &Check<'_>,
    paths: impl FnOnce() -> Result<(PathBuf, Option<PathBuf>)>,
) -> Result<Upgraded> {
    let checked = check.run(paths)?;
    if checked.verdict() != Verdict::Pass || checked.roots.format_number() == Roots::NEWEST_FORMAT {
        return Ok(Upgraded { checked, blessed: None });
    }
    let map_style = check.dataset.map_style(None, None)?;
    let intent = Intent { map_style: map_style.as_ref(), ..Intent::default() };
    // The archive stays open, so a file that is replaced or overwritten in between cannot slip in.
    let bless = Bless {
        declared: check.declared,
        intent,
        ..Bless::new(check.dataset, Purpose::Upgrade(&checked.roots), check.pool)
    };
    let blessed = bless.run_on(&checked.archive, &bless.read_previous()?)?;
    Ok(Upgraded { checked, blessed: Some(blessed) })
}
