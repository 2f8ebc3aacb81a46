//! Paints a canonical tile in a MapLibre style, at the tile's own zoom. The picture contains only what the style draws.
//!
//! Each feature becomes an [`EvaluatedFeature`], on which the style's expressions can be evaluated. Each visible style
//! layer then selects some of them, which are called its *subjects*, and a [`Look`] reads that layer's properties for
//! one subject. [`Shapes`] draws fills, lines and circles, and [`PlacedLabels`] places text where there is still room
//! for it. Both take their coordinates from `path`.
//!
//! The only operations on numbers here are `+ - * /`, `sqrt` and rounding, because they give the same results on every
//! platform.

mod labels;
mod look;
mod path;
mod shapes;

use std::fmt::Write;

use itertools::Itertools;
use maplibre_expr::EvaluationContext;
use rustc_hash::FxHashMap;

use self::labels::PlacedLabels;
use self::look::Look;
use self::shapes::Shapes;
use super::Picture;
use crate::base::support::text::{quoted, xml};
use crate::base::tile::Address;
use crate::snapshot::canon::{CanonicalFeature, CanonicalLayer, CanonicalTile};
use crate::snapshot::map_style::{LayerType, MapStyle, Painter};

/// The side of a tile in the picture's units.
const SIDE: f64 = 2048.0;
/// A CSS pixel in the picture's units. MapLibre draws a tile 512 pixels wide.
const PIXEL: f64 = SIDE / 512.0;

/// A feature, ready to be evaluated.
struct EvaluatedFeature<'t> {
    layer: &'t CanonicalLayer<'t>,
    feature: &'t CanonicalFeature<'t>,
    context: EvaluationContext,
}

/// The features of a tile, by the name of their layer.
type SubjectsByLayer<'t> = FxHashMap<&'t [u8], Vec<EvaluatedFeature<'t>>>;

fn subjects_by_layer<'t>(layers: &[&'t CanonicalLayer<'t>], style: &MapStyle, zoom: u8) -> SubjectsByLayer<'t> {
    let mut by_layer = SubjectsByLayer::default();
    for &layer in layers {
        for feature in &layer.features {
            let attributes = feature.attributes.iter().map(|(key, value)| (&**key, value.clone()));
            let context = style.context(feature.kind, feature.id, attributes).with_zoom(zoom.into());
            by_layer.entry(&layer.name).or_default().push(EvaluatedFeature { layer, feature, context });
        }
    }
    by_layer
}

/// Returns the features that a style layer draws.
fn drawn_subjects<'s, 't>(painter: &Painter, by_layer: &'s SubjectsByLayer<'t>) -> Vec<&'s EvaluatedFeature<'t>> {
    let Some(subjects) = by_layer.get(painter.source_layer.as_bytes()) else { return Vec::new() };
    subjects.iter().filter(|it| painter.selects(&it.context) && painter.shows(it.feature.kind, &it.context)).collect()
}

/// Returns the element for a background layer. The result is empty for a pattern, because sprites are not read.
fn background(look: Look<'_>) -> String {
    match look.ink("fill", "background-color", "background-opacity") {
        Some(ink) if !look.has("background-pattern") => format!("<rect width=\"{SIDE}\" height=\"{SIDE}\"{ink}/>\n"),
        _ => String::new(),
    }
}

/// Returns the style layers that are visible at `zoom`, from the bottom to the top.
fn visible_painters<'s>(style: &'s MapStyle, zoom: u8, context: &EvaluationContext) -> Vec<&'s Painter> {
    let by_id = style.backgrounds.iter().chain(&style.painters).into_group_map_by(|painter| painter.id.as_str());
    let is_visible =
        |painter: &&Painter| painter.is_active(zoom) && Look { painter, context }.text("visibility") != "none";
    style.layer_ids().filter_map(|id| by_id.get(id)).flatten().copied().filter(is_visible).collect()
}

impl Picture {
    /// Paints the named layers of the tile, or all layers if `names` is empty.
    pub fn of_map(tile: &CanonicalTile<'_>, names: &[String], style: &MapStyle, address: Address) -> Self {
        let is_wanted =
            |layer: &&CanonicalLayer<'_>| names.is_empty() || names.iter().any(|it| it.as_bytes() == &*layer.name);
        let layers = tile.layers.iter().filter(is_wanted).collect_vec();
        let by_layer = subjects_by_layer(&layers, style, address.z);
        let context = style.empty_context().with_zoom(address.z.into());
        let painters = visible_painters(style, address.z, &context);

        // As in MapLibre, the labels of the top style layer are placed first, so they win where labels collide.
        let mut labels = PlacedLabels::default();
        let mut shapes = Shapes::default();
        let mut texts = Vec::new();
        for painter in painters.iter().rev().filter(|painter| painter.layer_type == LayerType::Symbol) {
            texts.push(labels.lay_out(painter, &drawn_subjects(painter, &by_layer)));
        }
        let mut svg = format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"1024\" height=\"1024\" viewBox=\"0 0 {SIDE} {SIDE}\" \
             font-family=\"Noto Sans,Helvetica,Arial,sans-serif\">\n\
             <title>{address}</title>\n<rect width=\"{SIDE}\" height=\"{SIDE}\" fill=\"#ffffff\"/>\n"
        );
        for painter in painters {
            let elements = match painter.layer_type {
                LayerType::Background => background(Look { painter, context: &context }),
                // The texts were made from the top down, so they come off the end in paint order.
                LayerType::Symbol => texts.pop().unwrap_or_default(),
                LayerType::Heatmap => String::new(),
                LayerType::Fill | LayerType::FillExtrusion | LayerType::Line | LayerType::Circle => {
                    shapes.paint(painter, &drawn_subjects(painter, &by_layer))
                }
            };
            if !elements.is_empty() {
                let _ = writeln!(svg, "<g data-style-layer=\"{}\">\n{elements}</g>", xml(&painter.id));
            }
        }
        svg.push_str("</svg>\n");

        let absent = names.iter().filter(|name| layers.iter().all(|layer| *layer.name != *name.as_bytes()));
        let mut warnings = absent.map(|name| format!("tile {address} has no layer {}", quoted(name))).collect_vec();
        let is_read = style.painters.iter().any(|painter| by_layer.contains_key(painter.source_layer.as_bytes()));
        if !is_read && !by_layer.is_empty() {
            warnings.push(format!("the map style uses none of the layers in the picture of tile {address}"));
        }
        Self { svg, warnings }
    }
}
