//! `world-band`: a polygon under 64 pixels high that crosses nine tenths of a whole row of tiles.
//!
//! Why it matters: a polygon that wrapped at the antimeridian is a stripe around the world.
//!
//! A thin piece along the north or south edge of a tile is usually the end of a large polygon. It counts only if the
//! row beyond that edge has such a piece too.

use super::prelude::*;
use crate::base::feature::rings::bounds;
use crate::examine::verify::blob_report::{Lane, Stripe};

const MAX_HEIGHT_PIXELS: f64 = 64.0;
/// A stripe crosses at least this share of its tile.
const MIN_SHARE_OF_TILE: f64 = 0.5;
/// A band stops short of the antimeridian by the width of the polygon that wrapped.
const MIN_SHARE_OF_ROW: f64 = 0.9;
/// The tiles of a run share one blob. At most this many consecutive tiles lie in one row, so a longer run would put the
/// same stripe in several rows. That is a repeating pattern, and not a band.
const MAX_TILES_OF_A_RUN: u64 = 4;

/// One lane of one row of tiles, in one layer. The stripes in it are added up to a [`Band`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct StripeRow {
    z: u8,
    y: u32,
    layer: LayerId,
    lane: Lane,
}

/// The stripes of one row, with the first of them.
struct Band {
    /// The total width of the stripes, in tiles.
    width: f64,
    tile: Address,
    feature: usize,
}

#[derive(Default)]
pub(crate) struct WorldBand {
    bands: BTreeMap<StripeRow, Band>,
}

/// Returns the share of a tile's width that lies between two corners.
fn share_of_width([low, high]: [Point; 2], extent: i64) -> f64 {
    (high[0].min(extent) - low[0].max(0)) as f64 / extent as f64
}

impl WorldBand {
    /// Whether the stripes of a row are together wide enough to be a band.
    fn is_crossed(&self, row: StripeRow) -> bool {
        self.bands.get(&row).is_some_and(|band| band.width >= MIN_SHARE_OF_ROW * f64::from(row.z).exp2())
    }
}

impl RuleCheck for WorldBand {
    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, _: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        let extent = i64::from(area.layer.layer.extent());
        if extent == 0 || share_of_width(area.bounds, extent) < MIN_SHARE_OF_TILE {
            return;
        }
        let [low, high] = bounds(area.paths.get(polygon.rings[0].index));
        let width = share_of_width([low, high], extent);
        let is_thin = ((high[1] - low[1]) as f64) < MAX_HEIGHT_PIXELS * area.layer.pixel();
        if !is_thin || width < MIN_SHARE_OF_TILE || high[1] <= 0 || low[1] >= extent {
            return;
        }
        let lane = match (low[1] <= 0, high[1] >= extent) {
            (true, _) => Lane::AlongNorthEdge,
            (false, true) => Lane::AlongSouthEdge,
            (false, false) => Lane::Inside,
        };
        let stripe = Stripe { lane, width, feature: report.findings.feature.unwrap_or_default() };
        // Only the widest stripe of each lane is kept, so that a tile adds at most its own width to a band.
        match report.stripes.iter_mut().find(|earlier| earlier.lane == lane) {
            Some(earlier) if earlier.width < width => *earlier = stripe,
            Some(_) => {}
            None => report.stripes.push(stripe),
        }
    }

    fn run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) {
        if run.entry.tiles() > MAX_TILES_OF_A_RUN {
            return;
        }
        for (layer, report) in run.blob.by_layer() {
            for stripe in &report.stripes {
                for tile in run.entry.ids().map(Address::from_id) {
                    let row = StripeRow { z: tile.z, y: tile.y, layer, lane: stripe.lane };
                    let band = self.bands.entry(row).or_insert(Band { width: 0.0, tile, feature: stripe.feature });
                    band.width += stripe.width;
                }
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        if !self.has_run(verification) {
            return Ok(());
        }
        for (&row, band) in self.bands.iter().filter(|(row, _)| self.is_crossed(**row)) {
            let is_band = match row.lane {
                Lane::Inside => true,
                Lane::AlongSouthEdge => self.is_crossed(StripeRow { y: row.y + 1, lane: Lane::AlongNorthEdge, ..row }),
                // The row to the north reports this band.
                Lane::AlongNorthEdge => false,
            };
            if is_band {
                let detail = format!("a thin polygon runs around the world, through row {} of zoom {}", row.y, row.z);
                let finding =
                    VerifyFinding { feature: Some(band.feature), ..VerifyFinding::new(Rule::WorldBand, detail) };
                totals.add_in_tile(band.tile, row.layer, &finding);
            }
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.has_addresses() && verification.reads_whole_zooms() && verification.contents.polygons > 0
    }
}
