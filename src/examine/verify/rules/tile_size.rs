//! `tile-size`: a stored tile over `max_tile_bytes`.
//!
//! Why it matters: it is slow to fetch and draw.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct TileSize;

impl RuleCheck for TileSize {
    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {
        let bytes = u64::from(run.entry.blob.size);
        let limit = run.verification.settings.max_tile_bytes;
        if bytes > limit {
            let detail =
                format!("it takes {} bytes as stored, and max_tile_bytes is {}", grouped(bytes), grouped(limit));
            let worst = Worst { most_bytes: Some(bytes), ..Worst::default() };
            let finding = Finding { worst, ..Finding::new(Rule::TileSize, detail) };
            totals.add(Some(&run.tiles()), None, &finding);
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.tiles > 0
    }
}
