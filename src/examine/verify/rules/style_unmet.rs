//! `style-unmet`: a style layer that selects 20 features or more and draws none, or whose source layer is neither
//! present nor declared.
//!
//! Why it matters: nothing is drawn there.

use super::prelude::*;
use crate::base::support::stats::add;
use crate::base::support::text::quoted;
use crate::examine::verify::blob_report::SelectedFeatures;
use crate::examine::verify::feature_classes::FeatureClasses;
use crate::examine::verify::style_watch::{StyleWatch, WatchedLayer};
use crate::snapshot::map_style::{Inputs, LayerType, Painter};

/// Fewer features prove nothing. For example, the few lakes of a small extract may all have no name.
const MIN_SELECTED: u64 = 20;

/// The style layers that read one layer of the tiles, and had drawn nothing when this thread last checked.
#[derive(Default)]
struct Idle {
    painters: Vec<usize>,
    /// What their filters, texts and icons read.
    inputs: Inputs,
}

/// The number of features that a style layer has selected in all tiles so far, and the first of them.
struct SelectedTotals {
    features: u64,
    tile: Address,
    feature: usize,
}

#[derive(Default)]
pub(crate) struct StyleUnmet {
    // The steps that see a blob use these fields.
    idle: FxHashMap<LayerId, Idle>,
    /// Whether any style layer of the current layer is idle.
    has_idle: bool,
    /// The selections of each class. Their counts of features are filled in at the end of each layer.
    classes: FeatureClasses<Vec<SelectedFeatures>>,

    // The steps that see the runs use this field, whose key is the index of a style layer.
    selected: BTreeMap<usize, SelectedTotals>,
}

/// Returns what a style layer's text and icon read from a feature.
fn content_inputs(painter: &Painter) -> Inputs {
    let mut inputs = Inputs::default();
    for property in painter.properties.iter().filter(|property| property.is_content()) {
        inputs.add(&property.inputs);
    }
    inputs
}

/// Returns the zooms at which each idle style layer selects a feature, and those at which it draws the feature.
fn evaluate(
    idle: &Idle,
    watched: WatchedLayer<'_>,
    layer: &LayerView<'_>,
    feature: &Feature<'_>,
) -> Vec<SelectedFeatures> {
    let style = watched.watch.style;
    let mut context = watched.watch.context(layer.layer, feature);
    let mut selections = Vec::new();
    for &index in &idle.painters {
        let painter = &style.painters[index];
        let mut selection =
            SelectedFeatures { painter: index, selected_zooms: 0, drawn_zooms: 0, features: 0, first: 0 };
        watched.watch.each_selecting_zoom(painter, &mut context, |zoom, context| {
            selection.selected_zooms |= 1 << zoom;
            selection.drawn_zooms |= u32::from(painter.shows(feature.kind(), context)) << zoom;
        });
        if selection.selected_zooms != 0 {
            selections.push(selection);
        }
    }
    selections
}

fn why_nothing_shows(painter: &Painter) -> String {
    if painter.layer_type != LayerType::Symbol {
        return "they are points".into();
    }
    match content_inputs(painter).keys.keys().map(quoted).join(", ") {
        keys if keys.is_empty() => "they get no text or icon".into(),
        keys => format!("they get no text or icon from {keys}"),
    }
}

impl StyleUnmet {
    /// Reports each style layer that selected enough features, but drew none of them.
    fn report_undrawn(&self, watch: &StyleWatch<'_>, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) {
        for (&index, selected) in self.selected.iter().filter(|(_, selected)| selected.features >= MIN_SELECTED) {
            let painter = &watch.style.painters[index];
            if watch.has_drawn(index) {
                continue;
            }
            let features = counted(selected.features, "feature");
            let reason = why_nothing_shows(painter);
            let detail = format!("style layer {} selects {features} and draws none: {reason}", quoted(&painter.id));
            let finding = VerifyFinding {
                feature: Some(selected.feature),
                value: Some(painter.id.as_str().into()),
                ..VerifyFinding::new(Rule::StyleUnmet, detail)
            };
            totals.add_in_tile(selected.tile, verification.layers.id(&painter.source_layer), &finding);
        }
    }
}

/// Reports each source layer of the style that is neither in a tile nor declared in the metadata.
fn report_unknown_layers(watch: &StyleWatch<'_>, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) {
    for (name, readers) in watch.style.painters.iter().into_group_map_by(|painter| &painter.source_layer) {
        if verification.filter.takes_layer(name.as_bytes()) && !verification.knows_layer(name) {
            let others = if readers.len() > 1 { format!(" and {} more", readers.len() - 1) } else { String::new() };
            let detail = format!(
                "the archive neither has nor declares the layer, which is read by style layer {}{others}",
                quoted(&readers[0].id)
            );
            totals.add(None, Some(verification.layers.id(name)), &VerifyFinding::new(Rule::StyleUnmet, detail));
        }
    }
}

impl RuleCheck for StyleUnmet {
    fn layer(&mut self, layer: &LayerView<'_>, _: &mut LayerReport) {
        let Some(WatchedLayer { watch, painters }) = layer.style else { return };
        let still_idle = || painters.iter().copied().filter(|&painter| !watch.has_drawn(painter));
        let idle = self.idle.entry(layer.id).or_default();
        // A style layer never becomes idle again, so the list is out of date only if its length has changed.
        if still_idle().count() != idle.painters.len() {
            *idle = Idle { painters: still_idle().collect(), inputs: Inputs::default() };
            for painter in idle.painters.iter().map(|&index| &watch.style.painters[index]) {
                idle.inputs.add(&painter.filter_inputs);
                idle.inputs.add(&content_inputs(painter));
            }
        }
        self.has_idle = !idle.painters.is_empty();
        if self.has_idle {
            self.classes.start_layer(layer, &idle.inputs);
        }
    }

    #[inline(always)]
    fn feature(&mut self, view: FeatureView<'_>, _: &mut LayerReport) {
        if self.has_idle
            && let Some(watched) = view.layer.style
        {
            self.classes.add(view, || evaluate(&self.idle[&view.layer.id], watched, view.layer, view.feature));
        }
    }

    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        let Some(WatchedLayer { watch, .. }) = layer.style else { return };
        self.classes.end_layer(|class| {
            for selection in class.result.iter().filter(|selection| !watch.has_drawn(selection.painter)) {
                report.selections.push(SelectedFeatures { features: class.features, first: class.first, ..*selection });
            }
        });
    }

    fn run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) {
        let Some(watch) = &run.verification.style else { return };
        let served = watch.zooms_served_by(run.zoom());
        for selection in run.blob.layers.iter().flat_map(|report| &report.selections) {
            if selection.drawn_zooms & served != 0 {
                watch.note_drawn(selection.painter);
            } else if selection.selected_zooms & served != 0 {
                let first = || SelectedTotals { features: 0, tile: run.entry.address(), feature: selection.first };
                let selected = self.selected.entry(selection.painter).or_insert_with(first);
                add(&mut selected.features, selection.features as u64, run.entry.tiles());
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        if self.has_run(verification)
            && let Some(watch) = &verification.style
        {
            self.report_undrawn(watch, verification, totals);
            report_unknown_layers(watch, verification, totals);
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.style.is_some() && !verification.is_narrowed_to_tiles() && verification.has_addresses()
    }
}
