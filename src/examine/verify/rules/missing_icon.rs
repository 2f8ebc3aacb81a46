//! `missing-icon`: an icon or pattern that the style requests for the data, but that the sprite lacks.
//!
//! Why it matters: the feature has no icon, or is not drawn at all.
//!
//! The rule needs a style and the index of its sprite. The style is evaluated as MapLibre evaluates it: `coalesce`
//! skips an `image` that is missing, an empty name requests nothing, and a hidden style layer is not evaluated. A
//! feature counts once for each image that it lacks, in every tile that has the feature.

use super::prelude::*;
use crate::base::support::text::quoted;
use crate::examine::verify::blob_report::ImageRequest;
use crate::examine::verify::feature_classes::FeatureClasses;
use crate::examine::verify::style_watch::{StyleWatch, WatchedLayer};
use crate::snapshot::map_style::{Inputs, Painter, Sprites};

/// The style layers that read one layer of the tiles and can show images.
struct Askers {
    painters: Vec<usize>,
    /// What their filters and their images read.
    inputs: Inputs,
}

#[derive(Default)]
pub(crate) struct MissingIcon {
    askers: FxHashMap<LayerId, Askers>,
    /// Whether any style layer of the current layer can show an image.
    has_askers: bool,
    /// The requests of each class. Their counts of features are filled in at the end of each layer.
    classes: FeatureClasses<Vec<ImageRequest>>,
    /// The names of the sprites' images. The list is moved into each evaluation and back, because copying it is slow.
    available: Vec<String>,
}

fn shows_images(painter: &Painter) -> bool {
    !painter.is_hidden && painter.image_inputs().is_some()
}

/// Whether the style layer's filter and images use only expressions that can be evaluated here.
fn can_be_checked(painter: &Painter) -> bool {
    painter.is_judged() && painter.image_inputs().is_some_and(|inputs| inputs.unchecked().next().is_none())
}

impl Askers {
    fn of(WatchedLayer { watch, painters }: WatchedLayer<'_>) -> Self {
        let mut askers = Self { painters: Vec::new(), inputs: Inputs::default() };
        for &index in painters {
            let painter = &watch.style.painters[index];
            if shows_images(painter) && can_be_checked(painter) {
                askers.painters.push(index);
                askers.inputs.add(&painter.filter_inputs);
                askers.inputs.add(&painter.image_inputs().unwrap_or_default());
            }
        }
        askers
    }

    /// Returns the missing images that one feature requests.
    fn evaluate(
        &self,
        view: FeatureView<'_>,
        watch: &StyleWatch<'_>,
        sprites: &Sprites,
        available: &mut Vec<String>,
    ) -> Vec<ImageRequest> {
        let mut context = watch.context(view.layer.layer, view.feature);
        context.available_images = std::mem::take(available);
        // For each missing image and each style layer that asks for it, this has a bit for each zoom at which it does.
        let mut missing: BTreeMap<String, BTreeMap<usize, u32>> = BTreeMap::new();
        for &index in &self.painters {
            let painter = &watch.style.painters[index];
            watch.each_selecting_zoom(painter, &mut context, |zoom, context| {
                for image in painter.images(view.feature.kind(), context).filter(|image| sprites.lacks(image)) {
                    *missing.entry(image).or_default().entry(index).or_default() |= 1 << zoom;
                }
            });
        }
        *available = context.available_images;
        missing.into_iter().map(|(image, askers)| ImageRequest { image, askers, features: 0, first: 0 }).collect()
    }
}

fn finding(image: &str, painter: &Painter) -> VerifyFinding {
    let detail = format!("the sprite lacks {}, which style layer {} asks for", quoted(image), quoted(&painter.id));
    VerifyFinding { value: Some(image.into()), ..VerifyFinding::new(Rule::MissingIcon, detail) }
}

/// Checks the patterns of the background layers. A background has no features, so each is checked once.
fn check_backgrounds(watch: &StyleWatch<'_>, sprites: &Sprites, totals: &mut FindingTotals<'_>) {
    let mut context = watch.style.empty_context();
    context.available_images = sprites.images();
    for painter in watch.style.backgrounds.iter().filter(|painter| shows_images(painter)) {
        let mut images = Vec::new();
        for zoom in watch.active_zooms(painter) {
            context.zoom = Some(zoom.into());
            images.extend(painter.images(GeometryType::POLYGON, &context));
        }
        for image in images.iter().unique().filter(|image| sprites.lacks(image)) {
            totals.add_to_archive(&finding(image, painter));
        }
    }
}

impl RuleCheck for MissingIcon {
    fn layer(&mut self, layer: &LayerView<'_>, _: &mut LayerReport) {
        let Some(watched) = layer.style else { return };
        let Some(sprites) = watched.watch.sprites else { return };
        let askers = self.askers.entry(layer.id).or_insert_with(|| Askers::of(watched));
        self.has_askers = !askers.painters.is_empty();
        if self.has_askers {
            self.classes.start_layer(layer, &askers.inputs);
        }
        if self.available.is_empty() {
            self.available = sprites.images();
        }
    }

    #[inline(always)]
    fn feature(&mut self, view: FeatureView<'_>, _: &mut LayerReport) {
        if self.has_askers
            && let Some(WatchedLayer { watch, .. }) = view.layer.style
            && let Some(sprites) = watch.sprites
        {
            self.classes.add(view, || self.askers[&view.layer.id].evaluate(view, watch, sprites, &mut self.available));
        }
    }

    fn end_layer(&mut self, _: &LayerView<'_>, report: &mut LayerReport) {
        self.classes.end_layer(|class| {
            for request in &class.result {
                report.missing_images.push(ImageRequest {
                    features: class.features,
                    first: class.first,
                    ..request.clone()
                });
            }
        });
    }

    fn run(&mut self, run: &RunView<'_>, totals: &mut FindingTotals<'_>) {
        let Some(watch) = &run.verification.style else { return };
        for (layer, report) in run.blob.by_layer().filter(|(_, report)| !report.missing_images.is_empty()) {
            // The zoom of a single tile file is not known, so the tile may be drawn at any zoom.
            let served = if run.verification.has_addresses() { watch.zooms_served_by(run.zoom()) } else { u32::MAX };
            for request in &report.missing_images {
                let Some((&painter, _)) = request.askers.iter().find(|(_, zooms)| *zooms & served != 0) else {
                    continue;
                };
                let finding = VerifyFinding {
                    count: request.features as u64,
                    feature: Some(request.first),
                    ..finding(&request.image, &watch.style.painters[painter])
                };
                totals.add(Some(&run.tiles()), Some(layer), &finding);
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        let Some((watch, sprites)) = verification.style.as_ref().and_then(|watch| Some((watch, watch.sprites?))) else {
            if verification.settings.deny.contains(&Rule::MissingIcon) {
                let warning = "missing-icon is denied, but it cannot run without a map style and a sprite";
                totals.warnings.push(warning.into());
            }
            return Ok(());
        };
        check_backgrounds(watch, sprites, totals);
        if watch.style.json["sprite"].is_null() {
            totals.notes.push("missing-icon: the style has no `sprite`, so its application must add the images".into());
        }
        for id in &sprites.without_file {
            let warning = format!("no file is given for the sprite {}, so its images are not checked", quoted(id));
            totals.warnings.push(warning);
        }
        let unchecked = watch.style.painters.iter().filter(|painter| shows_images(painter) && !can_be_checked(painter));
        for id in unchecked.map(|painter| &painter.id) {
            let warning = format!("style layer {} cannot be evaluated, so its images are not checked", quoted(id));
            totals.warnings.push(warning);
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        let Some(watch) = verification.style.as_ref().filter(|watch| watch.sprites.is_some()) else { return false };
        let painters = watch.style.painters.iter().chain(&watch.style.backgrounds);
        painters.filter(|painter| shows_images(painter)).any(can_be_checked)
    }
}
