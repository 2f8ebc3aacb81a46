//! `garbled-text`: a layer and zoom where at least 5 strings, and 2% of those that are not ASCII, are UTF-8 encoded
//! twice.
//!
//! Why it matters: labels read `ZÃ¼rich`.

use super::prelude::*;
use crate::base::support::text::{quoted, ungarbled};
use crate::examine::verify::blob_report::GarbledValue;

/// The minimum for one layer at one zoom. A correct map has a few garbled names, because its source data does.
const MIN_GARBLED: usize = 5;
/// The minimum share of the layer's non-ASCII strings that are garbled.
const MIN_SHARE: f64 = 0.02;

/// Counts the strings of one layer at one zoom, and keeps the first garbled one.
#[derive(Default)]
struct Strings {
    not_ascii: usize,
    garbled: usize,
    example: Option<(Address, GarbledValue)>,
}

#[derive(Default)]
pub(crate) struct GarbledText {
    by_zoom_and_layer: BTreeMap<(u8, LayerId), Strings>,
}

impl RuleCheck for GarbledText {
    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        let layer = layer.layer;
        // For each row of values, this has the text that was meant if the value is garbled. It stays empty if none is.
        let mut repairs = Vec::new();
        for (row, value) in layer.values.iter().enumerate() {
            if let Value::String(text) = value
                && !text.is_ascii()
            {
                report.strings_not_ascii += 1;
                if let Some(meant) = ungarbled(text) {
                    repairs.resize(layer.values.len(), None);
                    repairs[row] = Some(meant);
                }
            }
        }
        if repairs.is_empty() {
            return;
        }
        // Count only the values that some feature uses, and each of them once.
        let rows = (0..repairs.len()).collect_vec();
        for (index, bytes) in layer.features.iter().enumerate() {
            let Ok(feature) = Feature::parse(bytes) else { continue };
            for (key, &row) in mvt::tags(&feature.tags, &layer.keys, &rows).flatten() {
                let Some(meant) = repairs[row].take() else { continue };
                let text = layer.values[row].to_string();
                let first = || Box::new(GarbledValue { count: 0, feature: index, key: lossy(key), text, meant });
                report.garbled.get_or_insert_with(first).count += 1;
            }
        }
    }

    fn run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) {
        for (layer, report) in run.blob.by_layer().filter(|(_, report)| report.strings_not_ascii > 0) {
            let strings = self.by_zoom_and_layer.entry((run.zoom(), layer)).or_default();
            strings.not_ascii += report.strings_not_ascii;
            if let Some(garbled) = &report.garbled {
                strings.garbled += garbled.count;
                strings.example.get_or_insert_with(|| (run.entry.address(), GarbledValue::clone(garbled)));
            }
        }
    }

    fn finish(&mut self, _: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for (&(_, layer), strings) in &self.by_zoom_and_layer {
            let is_common =
                strings.garbled >= MIN_GARBLED && strings.garbled as f64 >= MIN_SHARE * strings.not_ascii as f64;
            if !is_common {
                continue;
            }
            let Some((tile, example)) = &strings.example else { continue };
            let GarbledValue { feature, key, text, meant, .. } = example;
            let detail = format!("{key} = {} is {} encoded as UTF-8 twice", quoted(text), quoted(meant));
            let finding = VerifyFinding {
                count: strings.garbled as u64,
                feature: Some(*feature),
                key: Some(key.clone()),
                ..VerifyFinding::new(Rule::GarbledText, detail)
            };
            totals.add_in_tile(*tile, layer, &finding);
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.layers.values().any(|layer| !layer.keys.is_empty())
    }
}
