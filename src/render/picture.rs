//! Paints a canonical tile in a style, a feature a line.

use std::cmp::Reverse;

use itertools::Itertools;

use super::Style;
use super::style::{Amount, Colour, LayerStyle, Paint};
use super::svg::{self, Outline};
use crate::canon::{Layer, Tile};
use crate::feature::GeometryType;
use crate::feature::rings::MAX_RINGS;
use crate::support::text::{counted, lossy, xml};
use crate::tile::Address;

/// Raised whenever the bytes of a picture change, which makes committed pictures stale.
pub(crate) const RENDERER: u32 = 1;

pub(crate) struct Picture {
    pub svg: String,
    pub warnings: Vec<String>,
}

fn unlisted_paint() -> Paint {
    let magenta = Some(Colour("#ff00ff".into()));
    Paint { fill: magenta.clone(), fill_opacity: Some(Amount(0.4)), stroke: magenta, ..Paint::default() }
}

/// The presentation attributes of a feature. A line or a point borrows the colour that its paint does have.
fn attributes(paint: &Paint, kind: GeometryType, unit: f64) -> String {
    let length = |amount: Option<Amount>, default: f64| amount.map_or(default, |amount| amount.0) * unit;
    let grey = Colour("#888888".into());
    let (fill, stroke) = match (kind, paint.fill.as_ref(), paint.stroke.as_ref()) {
        (GeometryType::POLYGON, None, None) => (Some(&grey), None),
        (GeometryType::POLYGON, fill, stroke) => (fill, stroke),
        (GeometryType::POINT, fill, stroke) => (None, fill.or(stroke).or(Some(&grey))),
        (_, fill, stroke) => (None, stroke.or(fill).or(Some(&grey))),
    };
    let mut pairs: Vec<(&str, String)> = vec![("fill", fill.map_or("none".into(), |colour| xml(&colour.0)))];
    pairs.extend(paint.fill_opacity.filter(|_| fill.is_some()).map(|amount| ("fill-opacity", amount.0.to_string())));
    if let Some(colour) = stroke {
        let is_point = kind == GeometryType::POINT;
        let width = if is_point { 2.0 * length(paint.point_radius, 8.0) } else { length(paint.stroke_width, 4.0) };
        pairs.extend([("stroke", xml(&colour.0)), ("stroke-width", width.to_string())]);
        let opacity = if is_point && paint.fill.is_some() { paint.fill_opacity } else { paint.stroke_opacity };
        pairs.extend(opacity.map(|amount| ("stroke-opacity", amount.0.to_string())));
        if let Some(dashes) = paint.stroke_dasharray.as_ref().filter(|dashes| !is_point && !dashes.0.is_empty()) {
            pairs.extend([
                ("stroke-dasharray", dashes.0.iter().map(|dash| dash * unit).join(" ")),
                ("stroke-linecap", "butt".into()),
            ]);
        }
    }
    pairs.iter().map(|(name, value)| format!(" {name}=\"{value}\"")).collect()
}

impl Picture {
    /// Paints the named layers; all of them if none is named.
    pub fn of_layers(tile: &Tile<'_>, names: &[String], style: &Style, address: Address) -> Self {
        let absent = names.iter().filter(|name| !tile.layers.iter().any(|layer| *layer.name == *name.as_bytes()));
        let warnings = absent.map(|name| format!("tile {address} has no layer {name:?}")).collect();
        let tile = tile.clone().only(names);
        let title = &address.to_string();
        let background = style.background.as_ref().map_or("#ffffff", |colour| &colour.0);
        let mut picture = Self { svg: svg::open(title, 4096, background), warnings };
        for listed in &style.layers {
            tile.layers
                .iter()
                .filter(|layer| *layer.name == *listed.name.as_bytes())
                .for_each(|layer| picture.paint(layer, Some(listed), title));
        }
        for layer in
            tile.layers.iter().filter(|layer| !style.layers.iter().any(|listed| *layer.name == *listed.name.as_bytes()))
        {
            picture
                .warnings
                .push(format!("layer {:?} is not in the style, and is painted in magenta", lossy(&layer.name)));
            picture.paint(layer, None, title);
        }
        picture.svg.push_str("</svg>\n");
        picture
    }

    fn paint(&mut self, layer: &Layer<'_>, style: Option<&LayerStyle>, title: &str) {
        let rule = |feature| style.map_or(0, |style| style.rule_for(feature));
        let mut drawn: Vec<_> =
            layer.features.iter().map(|feature| (feature, Outline::of(feature), rule(feature))).collect();
        if !layer.ordered {
            // Wire order is absorbed, so it cannot decide what hides what. Small things go on top of large ones.
            drawn.sort_by_key(|(feature, outline, rule)| {
                (Reverse(feature.kind), Reverse(outline.double_area), Reverse(*rule))
            });
        }
        self.svg += &format!("<g data-layer=\"{}\"{}>\n", xml(&lossy(&layer.name)), svg::scale(layer.extent));
        let clamped = drawn.iter().filter(|(_, outline, _)| outline.clamped).count() as u64;
        if clamped > 0 {
            let note = format!(
                "clamped to {MAX_RINGS} rings a polygon, as MapLibre draws it: {}",
                counted(clamped, "feature")
            );
            self.svg += &format!("<desc>{note}</desc>\n");
            self.warnings.push(format!("tile {title}, layer {:?}: {note}", lossy(&layer.name)));
        }
        for (feature, outline, rule) in drawn {
            let paint = attributes(
                &style.map_or_else(unlisted_paint, |style| style.paint(rule)),
                feature.kind,
                svg::unit(layer.extent),
            );
            self.svg +=
                &format!("<path{paint} d=\"{}\"><title>{}</title></path>\n", outline.data, xml(&svg::caption(feature)));
        }
        self.svg.push_str("</g>\n");
    }
}
