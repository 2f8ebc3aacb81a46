//! Paints a canonical tile in a plain style, which shows every feature.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::crop::{Crop, LayerCrop};
use super::lines::{self, Direction};
use super::style::{Colour, LayerStyle, Paint, Size};
use super::svg::{self, Outline};
use super::{Style, palette};
use crate::base::feature::rings::MAX_RINGS;
use crate::base::feature::{GeometryType, Value};
use crate::base::support::text::{counted, lossy, quoted, xml};
use crate::base::tile::Address;
use crate::snapshot::canon::{CanonicalFeature, CanonicalLayer, CanonicalTile};

/// The version of the renderer. Increase it whenever the bytes of a picture change, so that committed pictures are
/// reported as out of date.
pub(crate) const RENDERER: u32 = 2;

pub(crate) struct Picture {
    pub svg: String,
    pub warnings: Vec<String>,
}

/// A feature, and the index of the style's rule that paints it.
struct StyledFeature<'t> {
    feature: &'t CanonicalFeature<'t>,
    outline: Outline,
    rule: usize,
}

fn unlisted_paint() -> Paint {
    let magenta = Some(Colour("#ff00ff".into()));
    Paint { fill: magenta.clone(), fill_opacity: Some(Size(0.4)), stroke: magenta, ..Paint::default() }
}

fn push_attribute(attributes: &mut String, name: &str, value: impl std::fmt::Display) {
    let _ = write!(attributes, " {name}=\"{value}\"");
}

/// Returns the SVG presentation attributes of a feature. `unit` is the number of layer units in one picture unit.
///
/// A line uses the stroke colour and a point uses the fill colour. If that colour is not set, they use the other one.
/// A feature with neither colour is grey.
fn presentation(paint: &Paint, kind: GeometryType, unit: f64) -> String {
    let grey = Colour("#888888".into());
    let is_point = kind == GeometryType::POINT;
    let fill = match kind {
        GeometryType::POLYGON if paint.stroke.is_none() => paint.fill.as_ref().or(Some(&grey)),
        GeometryType::POLYGON => paint.fill.as_ref(),
        _ => None,
    };
    // A point is drawn as a stroke of length 0, so its fill settings become stroke attributes.
    let stroke = match kind {
        GeometryType::POLYGON => paint.stroke.as_ref(),
        GeometryType::POINT => paint.fill.as_ref().or(paint.stroke.as_ref()).or(Some(&grey)),
        _ => paint.stroke.as_ref().or(paint.fill.as_ref()).or(Some(&grey)),
    };
    let mut out = String::new();
    push_attribute(&mut out, "fill", fill.map_or("none".into(), |colour| xml(&colour.0)));
    if fill.is_some()
        && let Some(opacity) = paint.fill_opacity
    {
        push_attribute(&mut out, "fill-opacity", opacity.0);
    }
    let Some(stroke) = stroke else { return out };
    let length = |amount: Option<Size>, default: f64| amount.map_or(default, |amount| amount.0) * unit;
    let width = if is_point { 2.0 * length(paint.point_radius, 8.0) } else { length(paint.stroke_width, 4.0) };
    push_attribute(&mut out, "stroke", xml(&stroke.0));
    push_attribute(&mut out, "stroke-width", width);
    let stroke_opacity = if is_point && paint.fill.is_some() { paint.fill_opacity } else { paint.stroke_opacity };
    if let Some(opacity) = stroke_opacity {
        push_attribute(&mut out, "stroke-opacity", opacity.0);
    }
    if !is_point
        && let Some(dashes) = &paint.stroke_dasharray
        && !dashes.0.is_empty()
    {
        push_attribute(&mut out, "stroke-dasharray", dashes.0.iter().map(|dash| dash * unit).join(" "));
        push_attribute(&mut out, "stroke-linecap", "butt");
    }
    out
}

/// Returns the path data of lines that have the same paint, with each line on its own row of text.
///
/// Solid lines are joined. Dashed lines stay as they were cut, because the dashes start again with each piece.
fn line_data(features: &[&CanonicalFeature<'_>], is_dashed: bool) -> String {
    let mut segments = Vec::new();
    let mut drawn = Vec::new();
    for feature in features {
        for line in feature.geometry.paths().iter() {
            let is_dot = line.iter().all_equal();
            if is_dashed || is_dot {
                drawn.push(line.to_vec());
            } else {
                segments.extend(lines::segments_of(line));
            }
        }
    }
    drawn.sort_unstable();
    drawn.extend(lines::joined(segments, Direction::Ignored));
    let mut data = String::new();
    for line in &drawn {
        if drawn.len() > 1 {
            data.push('\n');
        }
        svg::trace(&mut data, line, false);
    }
    if drawn.len() > 1 {
        data.push('\n');
    }
    data
}

/// Returns the features of a layer that can be seen in the crop, in paint order.
fn styled_features<'t>(
    layer: &'t CanonicalLayer<'t>,
    style: Option<&LayerStyle>,
    crop: Option<LayerCrop>,
) -> Vec<StyledFeature<'t>> {
    let mut shapes = Vec::new();
    for feature in layer.features.iter().filter(|feature| crop.is_none_or(|crop| crop.shows_feature(feature))) {
        let rule = style.map_or(0, |style| style.rule_for(feature));
        shapes.push(StyledFeature { feature, outline: Outline::within(feature, crop), rule });
    }
    if !layer.ordered {
        // The hash ignores the stored order of features, so that order must not affect the picture. Small shapes are
        // painted on top of large ones.
        shapes.sort_by_key(|shape| Reverse((shape.feature.kind, shape.outline.double_area, shape.rule)));
    }
    shapes
}

impl Picture {
    /// Paints the named layers, or all layers if `names` is empty. These are the bytes that a baseline pins.
    pub fn of_layers(tile: &CanonicalTile<'_>, names: &[String], style: &Style, address: Address) -> Self {
        Self::painted(tile, names, style, address, None)
    }

    /// Paints a part of a tile in the same way as [`Picture::preview`], but without titles.
    pub fn of_crop(tile: &CanonicalTile<'_>, style: &Style, address: Address, crop: Crop) -> Self {
        let completed = style.is_built_in.then(|| palette::completed(style, tile));
        Self::painted(tile, &[], completed.as_ref().unwrap_or(style), address, Some(crop))
    }

    /// Paints the layers that the style lists, in its order, and then the other layers on top of them.
    fn painted(
        tile: &CanonicalTile<'_>,
        names: &[String],
        style: &Style,
        address: Address,
        crop: Option<Crop>,
    ) -> Self {
        let wanted: FxHashSet<&[u8]> = names.iter().map(String::as_bytes).collect();
        let layers = tile.layers.iter().filter(|layer| names.is_empty() || wanted.contains(&*layer.name)).collect_vec();
        let by_name = layers.iter().copied().into_group_map_by(|layer| &*layer.name);
        let absent = names.iter().filter(|name| !by_name.contains_key(name.as_bytes()));
        let warnings = absent.map(|name| format!("tile {address} has no layer {}", quoted(name))).collect();
        let background = style.background.as_ref().map_or("#ffffff", |colour| &colour.0);
        let svg = match crop {
            Some(crop) => svg::open_crop(crop, background),
            None => svg::open(&address.to_string(), 4096, background),
        };
        let mut picture = Self { svg, warnings };
        for listed in &style.layers {
            for layer in by_name.get(listed.name.as_bytes()).into_iter().flatten() {
                picture.paint(layer, Some(listed), address, crop);
            }
        }
        let listed: FxHashSet<&[u8]> = style.layers.iter().map(|listed| listed.name.as_bytes()).collect();
        for layer in layers.into_iter().filter(|layer| !listed.contains(&*layer.name)) {
            // Esri writes layers that have no features. They paint nothing and `init` gives them no style, so they get
            // no warning.
            if !layer.features.is_empty() {
                let name = quoted(lossy(&layer.name));
                picture.warnings.push(format!("layer {name} is not in the style, and is painted in magenta"));
            }
            picture.paint(layer, None, address, crop);
        }
        picture.svg.push_str("</svg>\n");
        picture
    }

    /// Like [`Picture::of_layers`], but for a picture that is not pinned. The built-in style is extended with colours
    /// for the layers that it does not list.
    pub fn preview(tile: &CanonicalTile<'_>, names: &[String], style: &Style, address: Address) -> Self {
        let completed = style.is_built_in.then(|| palette::completed(style, tile));
        Self::of_layers(tile, names, completed.as_ref().unwrap_or(style), address)
    }

    /// Returns a lower bound for the size of a tile's picture. A picture can be much larger than its tile, because
    /// every feature repeats its attributes in its title, even if the tile stores them only once.
    pub fn min_bytes(tile: &CanonicalTile<'_>) -> usize {
        let mut bytes = 0;
        for feature in tile.layers.iter().flat_map(|layer| &layer.features) {
            bytes += "<path d=\"\"><title></title></path>".len();
            for (key, value) in &feature.attributes {
                bytes += key.len();
                if let Value::String(text) | Value::Irregular(text) = value {
                    bytes += text.len();
                }
            }
        }
        bytes
    }

    /// Adds the group of one layer. `style` is `None` for a layer that the style does not list.
    fn paint(&mut self, layer: &CanonicalLayer<'_>, style: Option<&LayerStyle>, address: Address, crop: Option<Crop>) {
        let crop = crop.map(|crop| crop.in_layer(layer.extent));
        let mut shapes = styled_features(layer, style, crop);
        let name = lossy(&layer.name);
        let _ = writeln!(self.svg, r#"<g data-layer="{}"{}>"#, xml(&name), svg::scale(layer.extent));
        let clamped = shapes.iter().filter(|shape| shape.outline.clamped).count() as u64;
        if clamped > 0 {
            let features = counted(clamped, "feature");
            let note = format!("clamped to {MAX_RINGS} rings a polygon, as MapLibre draws it: {features}");
            let _ = writeln!(self.svg, "<desc>{note}</desc>");
            self.warnings.push(format!("tile {address}, layer {}: {note}", quoted(name)));
        }
        if crop.is_some() {
            shapes.retain(|shape| !shape.outline.data.is_empty());
        }
        for alike in shapes.chunk_by(|a, b| a.rule == b.rule && a.feature.kind == b.feature.kind) {
            let kind = alike[0].feature.kind;
            let paint = style.map_or_else(unlisted_paint, |style| style.paint(alike[0].rule));
            let attributes = presentation(&paint, kind, svg::unit(layer.extent));
            if crop.is_some() {
                // A crop needs no titles and no stable bytes, so its lines are not joined.
                let paths = alike.iter().map(|shape| format!("<path d=\"{}\"/>", shape.outline.data)).join("");
                let _ = write!(self.svg, "<g{attributes}>{paths}</g>");
            } else if kind == GeometryType::LINE {
                let is_dashed = paint.stroke_dasharray.is_some_and(|dashes| !dashes.0.is_empty());
                self.add_lines(alike, &attributes, is_dashed);
            } else {
                for shape in alike {
                    self.add_path(&attributes, &shape.outline.data, &svg::caption(shape.feature));
                }
            }
        }
        self.svg.push_str("</g>\n");
    }

    /// Adds one path for all lines that have the same paint and title. Their order is not visible, so it is not kept.
    fn add_lines(&mut self, shapes: &[StyledFeature<'_>], attributes: &str, is_dashed: bool) {
        let mut by_title = BTreeMap::<String, Vec<&CanonicalFeature<'_>>>::new();
        for shape in shapes {
            by_title.entry(svg::caption(shape.feature)).or_default().push(shape.feature);
        }
        for (title, features) in by_title {
            self.add_path(attributes, &line_data(&features, is_dashed), &title);
        }
    }

    fn add_path(&mut self, attributes: &str, data: &str, title: &str) {
        let _ = writeln!(self.svg, r#"<path{attributes} d="{data}"><title>{}</title></path>"#, xml(title));
    }
}

#[cfg(test)]
mod tests {
    use std::sync::LazyLock;

    use proptest::prelude::*;

    use super::{Address, CanonicalTile, Picture, Style};
    use crate::testing::pairs::tile_pair;

    static STYLE: LazyLock<Style> = LazyLock::new(Style::built_in);

    proptest! {
        #![proptest_config(crate::testing::seeded(6000))]

        #[test]
        fn the_picture_of_any_tile_is_well_formed((sides, policy) in tile_pair()) {
            let tile = CanonicalTile::decode(&sides[1], &policy).unwrap();
            let picture = Picture::of_layers(&tile, &[], &STYLE, Address::default());
            prop_assert!(roxmltree::Document::parse(&picture.svg).is_ok());
        }
    }
}
