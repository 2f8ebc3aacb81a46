//! `container`: no tiles; bounds or zooms that are impossible or hide tiles; a header or directory that contradicts
//! itself; rows or files that are repeated or name no tile.
//!
//! Why it matters: a viewer misses tiles, or cannot open the archive.
//!
//! In full: bounds that are empty, impossible, or shut out over half the tiles of the deepest zoom; a declared maximum
//! zoom that is not the deepest; a declared minimum that hides tiles; zooms over 26 or directories over four deep,
//! which the JavaScript client cannot read; sections or entries out of range; unsorted, overlapping or empty entries; a
//! root directory past byte 16,384; counts, lengths or a clustered flag that the directory contradicts.
//!
//! A declared minimum zoom below the first tile is a note. A tile within a sixteenth of its width of the bounds is not
//! shut out, since it may hold only a buffer. Empty bounds that still touch every deepest tile, as a single point's do,
//! are a warning. So are rows or files beyond the edge of the map, such as 0/1/0, since no client can ask for them.
//!
//! Rows that count from the wrong pole show as seams and zoom gaps. A note names that cause when shores carry on only
//! with two tiles swapped: in at least three pairs, and in four times as many as fit only unswapped, among the first
//! 1,024 tiles with a shore on their north or south edge.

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
            let count = 1 + std::mem::take(&mut not_kept);
            totals.add_to_archive(&Finding { count, ..Finding::new(Rule::Container, fault.to_string()) });
        }
        let skipped = archive.skipped()?;
        if let Some(warning) = skipped.warning() {
            let finding = Finding::new(Rule::Container, warning);
            totals.add_to_archive(&Finding { severity: Severity::Warning, count: skipped.count, ..finding });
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
