//! `feature-cap`: a zoom whose three fullest tiles have the same round number of a layer's features, 100 or more; two
//! tiles are enough from 500.
//!
//! Why it matters: a query's `LIMIT` leaves crowded tiles partly empty.

use super::prelude::*;

/// A smaller number of features is never treated as a cap.
const MIN_FEATURES: usize = 100;
/// Below this number, two tiles may have the same count by chance, so three are needed.
const MIN_FEATURES_OF_A_PAIR: usize = 500;
/// This limits the memory use. At most this many tiles are reported for each layer and zoom.
const MAX_TILES_KEPT: usize = 1 << 16;

/// The tiles of one zoom in which a layer has the most features. A run counts once.
#[derive(Default)]
struct Fullest {
    features: usize,
    tiles: Vec<Address>,
}

#[derive(Default)]
pub(crate) struct FeatureCap {
    /// For each layer, its fullest tiles, indexed by zoom.
    layers: FxHashMap<LayerId, Vec<Fullest>>,
}

impl Fullest {
    /// Whether enough tiles have the same round number of features, such as 100, 250, 1,024 or 50,000.
    fn is_capped(&self) -> bool {
        let is_round = self.features.is_multiple_of(50) || self.features.is_power_of_two();
        let min_tiles = if self.features >= MIN_FEATURES_OF_A_PAIR { 2 } else { 3 };
        is_round && self.tiles.len() >= min_tiles
    }
}

impl RuleCheck for FeatureCap {
    fn run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) {
        for (layer, report) in run.blob.by_layer().filter(|(_, report)| report.features >= MIN_FEATURES) {
            let z = usize::from(run.zoom());
            let zooms = self.layers.entry(layer).or_default();
            // Runs come in id order, so this never drops a zoom.
            zooms.resize_with(z + 1, Fullest::default);
            let fullest = &mut zooms[z];
            if report.features > fullest.features {
                *fullest = Fullest { features: report.features, tiles: Vec::new() };
            }
            if report.features == fullest.features && fullest.tiles.len() < MAX_TILES_KEPT {
                fullest.tiles.push(run.entry.address());
            }
        }
    }

    fn finish(&mut self, _: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for (&layer, zooms) in &self.layers {
            for Fullest { features, tiles } in zooms.iter().filter(|fullest| fullest.is_capped()) {
                let features = grouped(*features as u64);
                let detail =
                    format!("{} tiles of the zoom have exactly {features} features, and none has more", tiles.len());
                let finding = VerifyFinding::new(Rule::FeatureCap, detail);
                for &tile in tiles {
                    totals.add_in_tile(tile, layer, &finding);
                }
            }
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        !verification.contents.layers.is_empty() && verification.contents.tiles > 1
    }
}
