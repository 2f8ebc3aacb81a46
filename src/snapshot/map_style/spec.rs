//! Looks up paint and layout properties in the MapLibre style specification.

use std::sync::LazyLock;

use serde_json::{Value as Json, json};

/// The properties that `maplibre-expr` does not know, or knows only from an older specification. The entries have the
/// same form as those of the library.
static NEWER: LazyLock<Json> = LazyLock::new(|| {
    let by_zoom = json!({"interpolated": true, "parameters": ["zoom"]});
    let by_feature = json!({"interpolated": true, "parameters": ["zoom", "feature"]});
    let in_steps = json!({"interpolated": false, "parameters": ["zoom", "feature"]});
    let blend = json!({"type": "enum", "default": "normal"});
    let roofs: Vec<&str> =
        "flat skillion gabled hipped half_hipped pyramidal mansard gambrel saltbox round dome".split(' ').collect();
    json!({
        "fill-layer-blend": blend,
        "fill-rounded-corner-distance": number_spec(0.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-ground-intensity": number_spec(0.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-ground-radius": number_spec(3.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-wall-intensity": number_spec(0.0, &by_zoom),
        "fill-extrusion-ambient-occlusion-wall-radius": number_spec(3.0, &by_zoom),
        "fill-extrusion-roof-color": {"type": "color", "expression": by_feature},
        "fill-extrusion-roof-direction": {"type": "number", "expression": in_steps},
        "fill-extrusion-roof-height": {"type": "number", "expression": by_feature},
        "fill-extrusion-roof-shape": {"type": "enum", "default": "flat", "values": roofs, "expression": in_steps},
        "fill-extrusion-rounded-corner-distance": number_spec(0.0, &Json::Null),
        "fill-extrusion-opacity": number_spec(1.0, &by_feature),
        "icon-rotation-alignment":
            {"type": "enum", "default": "auto", "values": ["map", "viewport", "auto"], "expression": in_steps},
        "line-layer-blend": blend,
        "symbol-height-anchor": {"type": "enum", "default": "ground", "expression": {"parameters": ["zoom"]}},
        "symbol-height-offset": number_spec(0.0, &by_feature),
    })
});

/// Returns the entry for a numeric property. `expression` says what its value may depend on.
fn number_spec(default: f64, expression: &Json) -> Json {
    json!({"type": "number", "default": default, "expression": expression})
}

/// Returns the specification's entry for a property, or `None` if MapLibre has no such property.
pub(super) fn property_spec(name: &str) -> Option<&'static Json> {
    NEWER.get(name).or_else(|| maplibre_expr::migrate::property_spec(name))
}
