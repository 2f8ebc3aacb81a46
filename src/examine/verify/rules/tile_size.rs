//! `tile-size`: a stored tile over 500,000 bytes; an error if it is over a limit that `verify.toml` sets.
//!
//! Why it matters: it is slow to fetch and draw.

use super::prelude::*;

/// The limit in bytes if `verify.toml` sets none.
const USUAL_LIMIT: u64 = 500_000;

#[derive(Default)]
pub(crate) struct TileSize;

impl RuleCheck for TileSize {
    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {
        let settings = run.verification.settings;
        let bytes = u64::from(run.entry.blob.size);
        let zoom_limit =
            if run.verification.has_addresses() { settings.max_tile_bytes_by_zoom.at(run.zoom()) } else { None };
        let own_limit = zoom_limit.map(|limit| limit.bytes).or(settings.max_tile_bytes);
        let limit = own_limit.unwrap_or(USUAL_LIMIT);
        if bytes <= limit {
            return;
        }
        let source = match (zoom_limit, own_limit) {
            (Some(limit), _) => format!("the limit for z{}", limit.zooms),
            (None, Some(_)) => "max_tile_bytes".to_owned(),
            (None, None) => "the usual limit".to_owned(),
        };
        let detail = format!("it takes {} bytes as stored, and {source} is {}", grouped(bytes), grouped(limit));
        let finding = VerifyFinding {
            severity: if own_limit.is_some() { Severity::Error } else { Severity::Warning },
            worst: Worst { most_bytes: Some(bytes), ..Worst::default() },
            ..VerifyFinding::new(Rule::TileSize, detail)
        };
        totals.add(Some(&run.tiles()), None, &finding);
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        if !verification.has_addresses() {
            return Ok(());
        }
        let Some(occupied) = verification.zooms else { return Ok(()) };
        for zooms in verification.settings.max_tile_bytes_by_zoom.0.iter().map(|limit| limit.zooms) {
            if zooms.max < occupied.min || zooms.min > occupied.max {
                totals.warnings.push(format!(
                    "the limit \"{zooms}\" of max_tile_bytes_by_zoom never applies, since the tiles are at z{occupied}"
                ));
            }
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.tiles > 0
    }
}
