//! `style-unmet`: a style layer that selects 20 features or more and draws none, or whose source layer is neither
//! present nor declared.
//!
//! Why it matters: nothing is drawn there.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::prelude::*;
use crate::base::support::stats::add;
use crate::examine::verify::blob_report::Selection;
use crate::examine::verify::style_watch::WatchedLayer;
use crate::snapshot::canon::Mark;
use crate::snapshot::map_style::{Inputs, KeyUse, LayerType, MAX_MAP_ZOOM, Painter};

/// In a small extract, the few lakes that there are may all be nameless.
const MIN_SELECTED: u64 = 20;
/// Past this many, the classes are forgotten.
const MAX_CLASSES: usize = 1 << 15;

/// The style layers of one layer of the tiles that had drawn nothing when a thread last looked.
#[derive(Default)]
struct Idle {
    painters: Vec<usize>,
    /// What their filters, texts and icons read.
    inputs: Inputs,
}

/// What the idle style layers make of the features that agree in all that those read.
struct Class {
    /// With no features counted.
    selections: Vec<Selection>,
    /// In the layer at hand.
    features: usize,
    first: usize,
}

/// What a style layer has selected in all tiles so far.
struct Selected {
    features: u64,
    tile: Address,
    feature: usize,
}

#[derive(Default)]
pub(crate) struct StyleUnmet {
    idle: FxHashMap<LayerId, Idle>,
    /// `None` if no style layer of the layer at hand is idle.
    open: Option<LayerId>,
    /// For each row of its keys that is read, how it is, and the hash of its text.
    key_rows: Vec<Option<(KeyUse, u64)>>,
    reads_id: bool,
    classes: FxHashMap<Mark, Class>,
    met_classes: Vec<Mark>,

    selected: BTreeMap<usize, Selected>,
}

fn content_inputs(painter: &Painter) -> Inputs {
    let mut inputs = Inputs::default();
    for property in painter.properties.iter().filter(|property| property.is_content()) {
        inputs.add(&property.inputs);
    }
    inputs
}

fn evaluate(idle: &Idle, watched: WatchedLayer<'_>, layer: &LayerView<'_>, feature: &Feature<'_>) -> Vec<Selection> {
    let style = watched.watch.style;
    let attributes = layer.layer.attributes(feature).flatten().map(|(key, value)| (key, value.clone()));
    let mut context = style.context(feature.kind(), feature.id, attributes);
    let mut selections = Vec::new();
    for &index in &idle.painters {
        let painter = &style.painters[index];
        let mut selection = Selection { painter: index, selected_zooms: 0, drawn_zooms: 0, features: 0, first: 0 };
        let mut selects = None;
        for zoom in (0..=MAX_MAP_ZOOM.max(watched.watch.deepest)).filter(|&zoom| painter.is_active(zoom)) {
            context.zoom = Some(zoom.into());
            selects.take_if(|_| painter.filter_inputs.zoom);
            if *selects.get_or_insert_with(|| painter.selects(&context)) {
                selection.selected_zooms |= 1 << zoom;
                selection.drawn_zooms |= u32::from(painter.shows(feature.kind(), &context)) << zoom;
            }
        }
        selections.extend((selection.selected_zooms != 0).then_some(selection));
    }
    selections
}

fn why_nothing_shows(painter: &Painter) -> String {
    if painter.layer_type != LayerType::Symbol {
        return "they are points".into();
    }
    match content_inputs(painter).keys.keys().map(|key| format!("{key:?}")).join(", ") {
        keys if keys.is_empty() => "they get no text or icon".into(),
        keys => format!("they get no text or icon from {keys}"),
    }
}

impl RuleCheck for StyleUnmet {
    fn layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        self.open = None;
        let (Some(WatchedLayer { watch, painters }), Some(id)) = (layer.style, report.layer) else { return };
        let still_idle = || painters.iter().copied().filter(|&painter| !watch.has_drawn(painter));
        let idle = self.idle.entry(id).or_default();
        if still_idle().count() != idle.painters.len() {
            *idle = Idle { painters: still_idle().collect(), inputs: Inputs::default() };
            for painter in idle.painters.iter().map(|&index| &watch.style.painters[index]) {
                idle.inputs.add(&painter.filter_inputs);
                idle.inputs.add(&content_inputs(painter));
            }
        }
        if idle.painters.is_empty() {
            return;
        }
        self.open = Some(id);
        self.reads_id = idle.inputs.id;
        let key_use = |key: &[u8]| match idle.inputs.every_key {
            true => Some(KeyUse::Value),
            false => idle.inputs.keys.get(str::from_utf8(key).ok()?).copied(),
        };
        self.key_rows.clear();
        self.key_rows.extend(layer.layer.keys.iter().map(|key| Some((key_use(key)?, FxBuildHasher.hash_one(key)))));
        if self.classes.len() > MAX_CLASSES {
            self.classes.clear();
        }
    }

    #[inline(always)]
    fn feature(&mut self, FeatureView { layer, index, feature }: FeatureView<'_>, _: &mut LayerReport) {
        let (Some(id), Some(watched)) = (self.open, layer.style) else { return };
        let feature_id = feature.id.filter(|_| self.reads_id).map_or(0, |id| Mark::mix(id, 0).0);
        let mut key = Mark::mix(id.0.into(), feature.kind().0 ^ feature_id);
        for (row, value) in mvt::tags(&feature.tags, &self.key_rows, &layer.layer.values).flatten() {
            match *row {
                Some((KeyUse::Value, hash)) => key += Mark::mix(hash, FxBuildHasher.hash_one(value)),
                Some((KeyUse::Presence, hash)) => key += Mark::mix(hash, 0),
                None => {}
            }
        }
        let new_class =
            || Class { selections: evaluate(&self.idle[&id], watched, layer, feature), features: 0, first: 0 };
        let class = self.classes.entry(key).or_insert_with(new_class);
        if class.features == 0 {
            class.first = index;
            self.met_classes.push(key);
        }
        class.features += 1;
    }

    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        let Some(WatchedLayer { watch, .. }) = layer.style else { return };
        for key in self.met_classes.drain(..) {
            let Some(class) = self.classes.get_mut(&key) else { continue };
            let features = std::mem::take(&mut class.features);
            let idle = class.selections.iter().filter(|selection| !watch.has_drawn(selection.painter));
            report.selections.extend(idle.map(|selection| Selection { features, first: class.first, ..*selection }));
        }
    }

    fn run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) {
        let Some(watch) = &run.verification.style else { return };
        let served = watch.style.zooms_served_by(run.zoom(), watch.deepest);
        let served = served.filter(|&zoom| zoom <= MAX_ZOOM).fold(0_u32, |zooms, zoom| zooms | 1 << zoom);
        for selection in run.blob.layers.iter().flat_map(|report| &report.selections) {
            if selection.drawn_zooms & served != 0 {
                watch.note_drawn(selection.painter);
            } else if selection.selected_zooms & served != 0 {
                let first = || Selected { features: 0, tile: run.entry.address(), feature: selection.first };
                let selected = self.selected.entry(selection.painter).or_insert_with(first);
                add(&mut selected.features, selection.features as u64, run.entry.tiles());
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let Some(watch) = verification.style.as_ref().filter(|_| self.has_run(verification)) else {
            return Ok(());
        };
        for (&index, selected) in self.selected.iter().filter(|(_, selected)| selected.features >= MIN_SELECTED) {
            let painter = &watch.style.painters[index];
            if watch.has_drawn(index) {
                continue;
            }
            let features = counted(selected.features, "feature");
            let reason = why_nothing_shows(painter);
            let detail = format!("style layer {:?} selects {features} and draws none: {reason}", painter.id);
            let finding = Finding {
                feature: Some(selected.feature),
                value: Some(painter.id.as_str().into()),
                ..Finding::new(Rule::StyleUnmet, detail)
            };
            totals.add_in_tile(selected.tile, verification.layers.id(&painter.source_layer), &finding);
        }
        for (name, readers) in watch.style.painters.iter().into_group_map_by(|painter| &painter.source_layer) {
            if verification.filter.takes_layer(name.as_bytes()) && !verification.knows_layer(name) {
                let others = if readers.len() > 1 { format!(" and {} more", readers.len() - 1) } else { String::new() };
                let detail = format!(
                    "the archive neither has nor declares the layer, which is read by style layer {:?}{others}",
                    readers[0].id
                );
                totals.add(None, Some(verification.layers.id(name)), &Finding::new(Rule::StyleUnmet, detail));
            }
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.style.is_some()
            && !verification.is_narrowed_to_tiles()
            && verification.archive.single_tile().is_none()
    }
}
