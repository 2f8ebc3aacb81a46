//! What the style specification says of each paint and layout property.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};

/// The properties that `maplibre-expr` does not know, in the form of those that it does.
static NEWER: LazyLock<Json> = LazyLock::new(|| {
    let by_zoom = json!({"interpolated": true, "parameters": ["zoom"]});
    let by_feature = json!({"interpolated": true, "parameters": ["zoom", "feature"]});
    let in_steps = json!({"interpolated": false, "parameters": ["zoom", "feature"]});
    let number =
        |default: f64, expression: &Json| json!({"type": "number", "default": default, "expression": expression});
    let blend = json!({"type": "enum", "default": "normal"});
    json!({
        "fill-layer-blend": blend,
        "fill-rounded-corner-distance": number(0.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-ground-intensity": number(0.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-ground-radius": number(3.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-wall-intensity": number(0.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-wall-radius": number(3.0, &by_zoom),
        "fill-extrusion-roof-color": {"type": "color", "expression": by_feature},
        "fill-extrusion-roof-direction": {"type": "number", "expression": in_steps},
        "fill-extrusion-roof-height": {"type": "number", "expression": by_feature},
        "fill-extrusion-roof-shape": {"type": "enum", "default": "flat", "expression": in_steps},
        "fill-extrusion-rounded-corner-distance": number(0.0, &Json::Null),
        "line-layer-blend": blend,
        "symbol-height-anchor": {"type": "enum", "default": "ground", "expression": {"parameters": ["zoom"]}},
        "symbol-height-offset": number(0.0, &by_feature),
    })
});

pub(super) fn property_spec(name: &str) -> Option<&'static Json> {
    maplibre_expr::migrate::property_spec(name).or_else(|| NEWER.get(name))
}

/// A legacy function, or a text with tokens, as an expression.
pub(super) fn migrate_property(name: &str, json: &Json) -> Json {
    maplibre_expr::migrate::migrate_property_with(name, json, &json!({name: property_spec(name)}))
}
