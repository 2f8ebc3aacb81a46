//! `container`: no tiles; bounds or zooms that are impossible or hide tiles; a header or directory that contradicts
//! itself; rows or files that are repeated or name no tile.
//!
//! Why it matters: a viewer misses tiles, or cannot open the archive.
//!
//! In full: bounds that are empty, impossible, or exclude over half the tiles of the highest zoom; a declared maximum
//! zoom that is not the highest; a declared minimum that hides tiles; zooms over 26 or directories over four deep,
//! which the JavaScript client cannot read; sections or entries out of range; unsorted, overlapping or empty entries; a
//! root directory past byte 16,384; counts, lengths or a clustered flag that the directory contradicts.
//!
//! A declared minimum zoom below the first tile is a note. A tile within a sixteenth of its width of the bounds is not
//! excluded, because it may contain only a buffer. Empty bounds are only a warning if they still touch every tile of
//! the highest zoom, as the bounds of a single point do. Rows or files beyond the edge of the map, such as 0/1/0, are a
//! warning too, because no client can request them.
//!
//! Rows that count from the wrong pole show up as seams and zoom gaps. `row_order` adds a note that names that cause if
//! shores continue only when two tiles are swapped. It needs at least three such pairs, and four times as many as fit
//! only unswapped, among the first 1,024 tiles with a shore on their north or south edge.

mod row_order;
mod tileset;

use self::row_order::RowOrder;
use super::prelude::*;
use crate::read::archive::Faults;

#[derive(Default)]
pub(crate) struct Container {
    row_order: RowOrder,
}

impl RuleCheck for Container {
    fn start(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let archive = verification.archive;
        if archive.single_tile().is_some() {
            return Ok(());
        }
        let mut faults: Faults = archive.left_out()?.cloned().unwrap_or_default();
        let damage = archive.audit(&mut faults)?;
        let mut not_kept = faults.count - faults.kept.len() as u64;
        for fault in &faults.kept {
            // The first finding also counts the faults whose messages were not kept.
            let count = 1 + std::mem::take(&mut not_kept);
            totals.add_to_archive(&VerifyFinding { count, ..VerifyFinding::new(Rule::Container, fault.to_string()) });
        }
        let skipped = archive.skipped()?;
        if let Some(warning) = skipped.warning() {
            let finding = VerifyFinding::new(Rule::Container, warning);
            totals.add_to_archive(&VerifyFinding { severity: Severity::Warning, count: skipped.count, ..finding });
        }
        match damage {
            None => tileset::check(verification, totals),
            Some(fault) if totals.severity(Rule::Container) != Some(Severity::Error) => {
                Err(fault.hint("some tiles cannot be read, so the archive cannot pass with `container` silenced"))
            }
            // In a damaged archive, findings about the zooms and bounds would only be effects of the damage.
            Some(_) => Ok(()),
        }
    }

    fn run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) {
        self.row_order.add(run);
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        totals.notes.extend(self.row_order.hint(verification.archive));
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.archive.single_tile().is_none()
    }
}
