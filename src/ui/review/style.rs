//! Generates a MapLibre style in the colours of tilegate's pictures, for use when the user gives no style.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::base::feature::GeometryType;
use crate::examine::render::palette;

/// The id of the vector source that the page points at each archive.
pub(super) const SOURCE: &str = "archive";
/// The maximum number of tile layers to draw. Each takes three style layers, and every style layer slows MapLibre down.
pub(super) const MAX_LAYERS: usize = 200;
/// Converts the lengths in a picture's paint to pixels. They are in 4,096ths of a tile, and a map shows a tile 512
/// pixels wide or more.
const PIXELS_PER_UNIT: f64 = 0.25;

fn style_layer(name: &str, layer_type: &str, geometry_type: &str) -> Json {
    let mut layer = json!({"id": format!("{layer_type} of {name}"), "type": layer_type});
    layer["source"] = SOURCE.into();
    layer["source-layer"] = name.into();
    layer["filter"] = json!(["==", "$type", geometry_type]);
    layer
}

/// Returns a style layer that draws the features of a layer that have the geometry type `kind`.
fn shapes(name: &str, kind: GeometryType) -> Json {
    let paint = palette::layer_style(name, kind).own_paint();
    let fill = paint.fill.as_ref().or(paint.stroke.as_ref());
    let stroke = paint.stroke.as_ref().or(fill);
    let (mut layer, properties) = match kind {
        GeometryType::POLYGON => {
            // A theme with no fill is meant for lines, and its polygons must not hide what is under them.
            let opacity = paint.fill_opacity.map_or(if paint.fill.is_some() { 1.0 } else { 0.3 }, |amount| amount.0);
            let properties = json!({"fill-color": fill, "fill-outline-color": stroke, "fill-opacity": opacity});
            (style_layer(name, "fill", "Polygon"), properties)
        }
        GeometryType::LINE => {
            let width = paint.stroke_width.map_or(1.0, |amount| amount.0 * PIXELS_PER_UNIT);
            (style_layer(name, "line", "LineString"), json!({"line-color": stroke, "line-width": width}))
        }
        _ => {
            let radius = 1.0 + paint.point_radius.map_or(1.0, |amount| amount.0 * PIXELS_PER_UNIT);
            (style_layer(name, "circle", "Point"), json!({"circle-color": fill, "circle-radius": radius}))
        }
    };
    layer["paint"] = properties;
    layer
}

/// Returns a style layer that labels places in the browser's own font, so that users can tell where they are.
fn labels(name: &str) -> Json {
    let mut layer = style_layer(name, "symbol", "Point");
    let text = json!(["coalesce", ["get", "name"], ["get", "name:latin"], ""]);
    layer["layout"] = json!({"text-field": text, "text-font": ["sans-serif"], "text-size": 12, "text-anchor": "top"});
    layer["paint"] = json!({"text-color": "#333333", "text-halo-color": "#ffffff", "text-halo-width": 1.5});
    layer
}

/// Returns a style that draws the layers with these names, in the same order as tilegate's pictures.
pub(super) fn generated(names: &BTreeSet<String>) -> Json {
    let names = names.iter().take(MAX_LAYERS);
    let kinds = [GeometryType::POLYGON, GeometryType::LINE, GeometryType::POINT];
    let bottom_first = names.clone().cartesian_product(kinds).sorted_by_key(|(name, kind)| palette::rank(name, *kind));
    let mut layers = vec![json!({"id": "background", "type": "background", "paint": {"background-color": "#f8f6f1"}})];
    // MapLibre fetches a source's tiles only if a style layer reads it. This layer makes sure of that, because
    // undeclared layers are found only in the tiles that are fetched.
    layers.push(style_layer("any layer", "circle", "Point"));
    layers.extend(bottom_first.map(|(name, kind)| shapes(name, kind)));
    layers.extend(names.filter(|name| name.contains("place")).map(|name| labels(name)));
    json!({"version": 8, "sources": {SOURCE: {"type": "vector"}}, "layers": layers})
}
