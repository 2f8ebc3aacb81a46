//! Describes how a map style draws one feature.

use std::ops::RangeInclusive;

use maplibre_expr::{EvaluationContext, Value};
use serde::Serialize;
use serde_json::{Map, Value as Json, json};

use crate::base::support::text::lossy;
use crate::read::format::mvt::{Feature, Layer};
use crate::snapshot::map_style::{MapStyle, Painter};

/// The values of the properties that one style layer sets, and the map zooms at which they have these values.
#[derive(Serialize)]
pub(crate) struct LayerLook {
    pub style_layer: String,
    pub zooms: Vec<u8>,
    pub paint: Map<String, Json>,
    pub layout: Map<String, Json>,
}

#[derive(Serialize)]
pub(crate) struct FeatureLooks {
    pub layer: String,
    pub feature: usize,
    /// The looks are sorted by paint order, and then by zoom.
    pub style_layers: Vec<LayerLook>,
}

fn to_json(value: &Value) -> Json {
    match value {
        Value::Null => Json::Null,
        Value::Bool(truth) => json!(truth),
        Value::Number(number) => json!(number),
        Value::NumberArray(numbers) => json!(numbers),
        Value::Padding(numbers) => json!(numbers),
        Value::Array(items) => items.iter().map(to_json).collect(),
        other => json!(other.to_string()),
    }
}

/// The values of one style layer's properties, by the name of the property.
#[derive(Default)]
struct Properties {
    paint: Map<String, Json>,
    layout: Map<String, Json>,
}

fn evaluated(painter: &Painter, context: &EvaluationContext) -> Properties {
    let mut properties = Properties::default();
    for property in &painter.properties {
        let values = if property.is_paint { &mut properties.paint } else { &mut properties.layout };
        values.insert(property.name.clone(), to_json(&property.value(context)));
    }
    properties
}

impl FeatureLooks {
    /// Returns `None` if the feature cannot be decoded.
    pub(super) fn of(layer: &Layer<'_>, index: usize, style: &MapStyle, zooms: RangeInclusive<u8>) -> Option<Self> {
        let name = lossy(layer.name());
        let feature = Feature::parse(layer.features[index]).ok()?;
        let attributes: Vec<_> = layer.attributes(&feature).collect::<Result<_, _>>().ok()?;
        let attributes = attributes.into_iter().map(|(key, value)| (key, value.clone()));
        let mut context = style.context(feature.kind(), feature.id, attributes);
        let mut looks: Vec<LayerLook> = Vec::new();
        for painter in style.painters.iter().filter(|painter| painter.source_layer == name) {
            for zoom in zooms.clone().filter(|&zoom| painter.is_active(zoom)) {
                context.zoom = Some(zoom.into());
                if !painter.selects(&context) || !painter.draws(feature.kind(), zoom, &mut context) {
                    continue;
                }
                let Properties { paint, layout } = evaluated(painter, &context);
                match looks.last_mut() {
                    Some(last) if last.style_layer == painter.id && last.paint == paint && last.layout == layout => {
                        last.zooms.push(zoom);
                    }
                    _ => looks.push(LayerLook { style_layer: painter.id.clone(), zooms: vec![zoom], paint, layout }),
                }
            }
        }
        Some(Self { layer: name, feature: index, style_layers: looks })
    }
}
