//! `container`: what an archive says of itself, held against what it has.

mod pmtiles;
mod tileset;

use super::prelude::*;
use crate::archive::Faults;
use crate::verify::rule::Severity;

#[derive(Default)]
pub(super) struct Container;

impl RuleCheck for Container {
    fn start(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let archive = verification.archive;
        if archive.single_tile().is_some() {
            return Ok(());
        }
        let mut faults: Faults = archive.left_out()?.cloned().unwrap_or_default();
        let damage = match archive.pmtiles() {
            Some(file) => pmtiles::check(archive, file, &mut faults)?,
            None => None,
        };
        let mut not_kept = faults.count - faults.kept.len() as u64;
        for fault in &faults.kept {
            let count = 1 + std::mem::take(&mut not_kept);
            totals.add_to_archive(&Finding { count, ..Finding::new(Rule::Container, fault.to_string()) });
        }
        match damage {
            None => tileset::check(verification, totals),
            Some(fault) if totals.severity(Rule::Container) != Some(Severity::Error) => {
                Err(fault.hint("some tiles cannot be read, so the archive cannot pass with `container` silenced"))
            }
            // What is true of the tiles that are left would only repeat the damage.
            Some(_) => Ok(()),
        }
    }

    fn has_run(&self, verification: &Verification<'_>, _: &Contents) -> bool {
        verification.archive.single_tile().is_none()
    }
}
