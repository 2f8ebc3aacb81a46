//! `digest`: the root hash of an archive's content.

use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::gate::baseline::{Baseline, Dataset};
use crate::read::archive::Archive;
use crate::snapshot::canon::{Policy, Scheme};
use crate::snapshot::scan::{PolicyNames, Scan};
use crate::snapshot::store::Trees;

pub(crate) struct Digested {
    pub scheme: Scheme,
    /// Of leaves mode.
    pub trees: Trees,
    pub warnings: Vec<String>,
}

/// Under the `chosen` scheme, else that of the dataset's baseline, else the newest.
pub(crate) fn digest(
    archive: &Archive,
    policy: &Policy,
    dataset: Option<&Dataset>,
    chosen: Option<Scheme>,
    pool: &Pool,
) -> Result<Digested> {
    let mut warnings = Vec::new();
    let mut scheme = chosen.unwrap_or(Scheme::NEWEST);
    // It needs no baseline, so one that does not open is no obstacle.
    if let Some(dataset) = dataset.filter(|_| chosen.is_none())
        && let Ok(baseline) = Baseline::open(&dataset.project.source(), &dataset.name)
    {
        scheme = baseline.roots.scheme();
        warnings.extend(baseline.roots.format_warning(&dataset.name));
    }
    if scheme == Scheme::One && !policy.ordered_by.is_empty() {
        return Err(Error::refused("the policy's ordered_by needs scheme 2").hint("add --scheme 2"));
    }
    let trees = Scan::new(archive, policy, scheme, pool).digest()?.trees;
    warnings.extend(archive.warnings());
    warnings.extend(PolicyNames::missing_from(policy, &[archive])?);
    Ok(Digested { scheme, trees, warnings })
}
