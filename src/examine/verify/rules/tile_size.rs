//! `tile-size`: a stored tile over `max_tile_bytes`.
//!
//! Why it matters: it is slow to fetch and draw.

use super::prelude::*;
use crate::base::support::text::grouped;

#[derive(Default)]
pub(super) struct TileSize;

impl RuleCheck for TileSize {
    fn run(
        &mut self,
        verification: &Verification<'_>,
        run: &RunView<'_>,
        totals: &mut FindingTotals<'_>,
    ) -> Result<()> {
        let bytes = u64::from(run.entry.blob.size);
        let limit = verification.settings.max_tile_bytes;
        if bytes > limit {
            let detail =
                format!("it takes {} bytes as stored, and max_tile_bytes is {}", grouped(bytes), grouped(limit));
            let worst = Worst { most_bytes: Some(bytes), ..Worst::default() };
            totals.add(
                Some(&TileSet::Run(run.entry.ids())),
                None,
                &Finding { worst, ..Finding::new(Rule::TileSize, detail) },
            );
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>, contents: &Contents) -> bool {
        contents.tiles > 0
    }
}
