//! `digest` computes the root hash of an archive's content.

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::scan::{PolicyNames, Scan};
use crate::snapshot::store::Trees;

pub(crate) struct Digested {
    /// The archive's hash trees, with one hash for each tile (mode `leaves`).
    pub trees: Trees,
    pub warnings: Vec<String>,
}

pub(crate) fn digest(archive: &Archive, policy: &Policy, pool: &Pool) -> Result<Digested> {
    let trees = Scan::new(archive, policy, pool).digest()?.trees;
    let mut warnings = archive.warnings();
    warnings.extend(PolicyNames::missing_from(policy, &[archive])?);
    Ok(Digested { trees, warnings })
}
