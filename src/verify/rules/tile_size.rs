//! `tile-size`: a tile that is slow to fetch and to draw.

use super::prelude::*;
use crate::support::text::grouped;

#[derive(Default)]
pub(super) struct TileSize;

impl Check for TileSize {
    fn run(&mut self, subject: &Subject<'_>, run: &Run<'_>, totals: &mut Totals<'_>) -> Result<()> {
        let bytes = u64::from(run.entry.blob.size);
        let limit = subject.settings.max_tile_bytes;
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

    fn has_run(&self, _: &Subject<'_>, inventory: &Inventory) -> bool {
        inventory.tiles > 0
    }
}
