//! `layer-zooms`: a layer outside its declared zooms, or declared for the highest zoom and absent from it.
//!
//! Why it matters: clients overzoom the highest zoom, so the layer is missing from there on.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct LayerZooms {
    /// The declared zooms of each layer. For a layer that is declared several times, the range spans all declarations.
    declared: FxHashMap<LayerId, Zooms>,
}

impl RuleCheck for LayerZooms {
    fn start(&mut self, verification: &Verification<'_>, _: &mut FindingTotals<'_>) -> Result<()> {
        let layers = verification.declared_layers.iter().flatten();
        for layer in layers.filter(|layer| layer.min_zoom.or(layer.max_zoom).is_some()) {
            let min = layer.min_zoom.unwrap_or(0);
            let max = layer.max_zoom.unwrap_or(MAX_ZOOM);
            let zooms = self.declared.entry(verification.layers.id(&layer.name)).or_insert(Zooms { min, max });
            zooms.min = zooms.min.min(min);
            zooms.max = zooms.max.max(max);
        }
        Ok(())
    }

    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {
        let z = run.zoom();
        for (layer, _) in run.blob.by_layer() {
            if let Some(zooms) = self.declared.get(&layer).filter(|zooms| !zooms.contains(z)) {
                let detail = if z < zooms.min {
                    format!("vector_layers declares the layer only from zoom {} on", zooms.min)
                } else {
                    format!("vector_layers declares the layer only up to zoom {}", zooms.max)
                };
                totals.add(Some(&run.tiles()), Some(layer), &VerifyFinding::new(Rule::LayerZooms, detail));
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let sees_every_tile = !verification.is_narrowed_to_tiles() && verification.contents.undecodable_tiles == 0;
        if !sees_every_tile {
            return Ok(());
        }
        let Some(Zooms { max: highest, .. }) = verification.zooms else { return Ok(()) };
        for (&layer, _) in self.declared.iter().filter(|(_, zooms)| zooms.contains(highest)) {
            let last = verification.contents.layers.get(&layer).map(|found| found.deepest_zoom);
            if let Some(last) = last.filter(|&z| z < highest) {
                let detail = format!("the layer is declared for zoom {highest}, the highest, but ends at zoom {last}");
                totals.add(None, Some(layer), &VerifyFinding::new(Rule::LayerZooms, detail));
            }
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        self.declared.keys().any(|layer| verification.contents.layers.contains_key(layer))
    }
}
