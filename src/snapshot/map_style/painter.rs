//! Evaluates a style layer as MapLibre does: which features it selects at a zoom, and how it draws them.

use std::ops::Range;

use maplibre_expr::{EvaluationContext, Expr, Value, evaluate};
use serde_json::Value as Json;

use super::property::default_value;
use super::record::with_plain_numbers;
use super::text::is_shown;
use super::visibility::InkRules;
use super::{Inputs, KeyUse, Literal, Property, filter};
use crate::base::feature::GeometryType;
use crate::snapshot::canon::{Hash, Mark};

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString)]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum LayerType {
    Background,
    Fill,
    FillExtrusion,
    Line,
    Circle,
    Heatmap,
    Symbol,
}

impl LayerType {
    fn has_property(self, name: &str) -> bool {
        let prefixes: &[&str] = match self {
            Self::Background => &["background-"],
            Self::Fill if name.starts_with("fill-extrusion-") => &[],
            Self::Fill => &["fill-"],
            Self::FillExtrusion => &["fill-extrusion-"],
            Self::Line => &["line-"],
            Self::Circle => &["circle-"],
            Self::Heatmap => &["heatmap-"],
            Self::Symbol => &["symbol-", "text-", "icon-"],
        };
        name == "visibility" || prefixes.iter().any(|prefix| name.starts_with(prefix))
    }

    /// Returns whether this type of layer draws anything for a geometry. Fills and lines cannot draw a point.
    pub(super) fn can_draw(self, geometry: GeometryType) -> bool {
        let needs_path = matches!(self, Self::Fill | Self::FillExtrusion | Self::Line);
        matches!(geometry, GeometryType::LINE | GeometryType::POLYGON) || geometry == GeometryType::POINT && !needs_path
    }
}

/// Returns whether a property belongs under `layout`, and not under `paint`.
fn is_layout_property(name: &str) -> bool {
    const PAINT_OF_SYMBOLS: [&str; 4] = ["opacity", "color", "halo-", "translate"];
    match name.split_once('-') {
        Some(("text" | "icon", rest)) => !PAINT_OF_SYMBOLS.iter().any(|start| rest.starts_with(start)),
        Some(("symbol", _)) | None => true,
        Some(("fill", "extrusion-rounded-corner-distance" | "extrusion-roof-shape" | "extrusion-roof-direction")) => {
            true
        }
        Some((_, rest)) => ["sort-key", "cap", "join", "miter-limit", "round-limit"].contains(&rest),
    }
}

/// How an application identifies a feature when it sets the feature's state.
#[derive(Clone, PartialEq)]
pub(crate) enum StateKey {
    Id,
    /// The key that the source's `promoteId` names.
    Promoted(String),
}

/// One style layer, compiled and ready to evaluate.
#[derive(Clone)]
pub(crate) struct Painter {
    pub id: String,
    pub layer_type: LayerType,
    /// The layer of the tiles that this style layer draws. It is empty for a background layer.
    pub source_layer: String,
    pub properties: Vec<Property>,
    pub filter_inputs: Inputs,
    /// The combined inputs of the filter and all properties.
    pub inputs: Inputs,
    /// The zooms of the map at which the layer is drawn.
    pub(super) map_zooms: Range<f64>,
    /// Whether the layer's `visibility` is `none`. It is still evaluated, because an application may show it.
    pub is_hidden: bool,
    /// What identifies a feature for `feature-state`. It is `None` unless a property reads `feature-state`.
    pub state_key: Option<StateKey>,
    /// A legacy condition in the filter that MapLibre reads as a comparison of two constants.
    pub misread_condition: Option<Json>,
    pub(super) ink_rules: InkRules,
    filter: Option<Expr>,
    /// A hash of the layer's type, and of the `bounds` and `scheme` of its source. It also covers the filter's text if
    /// the filter cannot be evaluated.
    identity: Mark,
    /// A hash of the JSON members that decide what the layer draws at a zoom.
    pub selection: Hash,
    /// A hash of the JSON members that define the layer, except its id and its source.
    pub definition: Hash,
}

/// Compiles the members of `layout` or `paint`. `group` says which of the two it is.
fn compile_properties(layer_type: LayerType, group: &str, members: &Json) -> Result<Vec<Property>, String> {
    if !members.is_null() && !members.is_object() {
        return Err(format!("`{group}` must be an object"));
    }
    let mut properties = Vec::new();
    for (name, json) in members.as_object().into_iter().flatten() {
        if name.ends_with("-transition") {
            continue;
        }
        let property = compile_property(layer_type, group, name, json);
        properties.push(property.map_err(|cause| format!("{group} property `{name}`: {cause}"))?);
    }
    Ok(properties)
}

fn compile_property(layer_type: LayerType, group: &str, name: &str, json: &Json) -> Result<Property, String> {
    let property = Property::parse(name, json, group == "paint")?;
    if !layer_type.has_property(name) {
        return Err("a layer of this type has no such property".into());
    }
    if is_layout_property(name) == property.is_paint {
        return Err(format!("it does not belong under `{group}`"));
    }
    Ok(property)
}

/// Returns the hash of a JSON array of these values.
fn hash_json(parts: &[&Json]) -> Hash {
    Hash::of(serde_json::json!(parts).to_string().as_bytes())
}

/// Returns the hash for [`Painter::identity`].
fn identity_of(base: &Json, source: &Json, filter_inputs: &Inputs) -> Mark {
    let unevaluated_filter =
        if filter_inputs.cannot_be_evaluated() { with_plain_numbers(&base["filter"]) } else { Json::Null };
    let is_tms = Json::Bool(source["scheme"] == "tms");
    hash_json(&[&base["type"], &unevaluated_filter, &source["bounds"], &is_tms]).mark()
}

/// Returns the hash for [`Painter::selection`].
fn selection_of(base: &Json) -> Hash {
    let layout = &base["layout"];
    hash_json(&[&base["type"], &base["source-layer"], &base["filter"], &layout["text-field"], &layout["icon-image"]])
}

/// Returns the hash for [`Painter::definition`].
fn definition_of(base: &Json, paint: &Json) -> Hash {
    hash_json(&[
        &base["type"],
        &base["source-layer"],
        &base["filter"],
        &base["minzoom"],
        &base["maxzoom"],
        &base["layout"],
        paint,
    ])
}

impl Painter {
    /// Compiles a style layer. `base` is the layer's JSON, from which every member except `id` and `paint` is taken. An
    /// error says why MapLibre would reject the layer.
    pub(super) fn parse(
        id: &str,
        base: &Json,
        paint: &Json,
        source: &Json,
        map_zooms: Range<f64>,
    ) -> Result<Self, String> {
        let layer_type = base["type"].as_str().and_then(|name| name.parse().ok());
        let layer_type = layer_type.ok_or_else(|| format!("`type` {} cannot draw vector tiles", base["type"]))?;
        let (filter, filter_inputs) = if base["filter"].is_null() {
            (None, Inputs::default())
        } else {
            let (filter, inputs) = filter::compile(&base["filter"]).map_err(|cause| format!("`filter`: {cause}"))?;
            (Some(filter), inputs)
        };
        let mut properties = compile_properties(layer_type, "layout", &base["layout"])?;
        properties.extend(compile_properties(layer_type, "paint", paint)?);
        let source_layer = base["source-layer"].as_str().unwrap_or_default();
        let mut inputs = filter_inputs.clone();
        // `promoteId` is either one key for the whole source, or an object with a key for each layer of the tiles.
        let promoted = source["promoteId"].as_str().or(source["promoteId"][source_layer].as_str());
        if let Some(key) = promoted {
            // The map's application needs this key to give features their state.
            inputs.use_key(key, KeyUse::Value);
            for property in &mut properties {
                property.inputs.promote_id(key);
            }
        }
        for property in &properties {
            inputs.add(&property.inputs);
        }
        let state_key = promoted.map_or(StateKey::Id, |key| StateKey::Promoted(key.to_owned()));
        Ok(Self {
            id: id.to_owned(),
            layer_type,
            source_layer: source_layer.to_owned(),
            identity: identity_of(base, source, &filter_inputs),
            selection: selection_of(base),
            definition: definition_of(base, paint),
            is_hidden: false,
            state_key: inputs.reads_feature_state().then_some(state_key),
            misread_condition: filter::misread_condition(&base["filter"]).cloned(),
            ink_rules: InkRules::new(layer_type, &properties),
            properties,
            filter_inputs,
            inputs,
            map_zooms,
            filter,
        })
    }

    /// Marks this as a style layer of which only the type, the source layer and the zooms are known.
    pub(super) fn unchecked(mut self) -> Self {
        self.filter_inputs.unevaluated.insert("syntax that MapLibre rejects".into());
        self.inputs.add(&self.filter_inputs);
        self
    }

    /// Returns whether the filter can be evaluated, so that it is known which features it selects.
    pub fn is_judged(&self) -> bool {
        !self.filter_inputs.cannot_be_evaluated()
    }

    /// Returns whether the layer is drawn anywhere between this whole zoom and the next.
    pub fn is_active(&self, zoom: u8) -> bool {
        self.map_zooms.start.max(zoom.into()) < self.map_zooms.end.min(f64::from(zoom) + 1.0)
    }

    /// Returns whether the filter, a property or the source's `promoteId` names this key.
    pub fn names_key(&self, key: &str) -> bool {
        self.inputs.keys.contains_key(key)
    }

    /// Returns whether the layer names the key, or reads keys whose names are known only when the map is drawn.
    pub fn may_read_key(&self, key: &str) -> bool {
        self.inputs.every_key || self.names_key(key)
    }

    /// Returns the constants that the layer tests the value of a key against for equality.
    pub fn literals_for(&self, key: &str) -> impl Iterator<Item = &Literal> {
        self.inputs.compared.get(key).into_iter().flatten()
    }

    /// Returns whether the filter selects a feature. As in MapLibre, a filter that fails selects nothing. A filter that
    /// cannot be evaluated is assumed to select everything.
    pub fn selects(&self, context: &EvaluationContext) -> bool {
        match &self.filter {
            Some(filter) if self.is_judged() => matches!(evaluate(filter, context), Ok(Value::Bool(true))),
            _ => true,
        }
    }

    /// Returns a hash of the feature's data that is read by those expressions of the layer that cannot be evaluated.
    pub fn unevaluated_look(&self, context: &EvaluationContext) -> Mark {
        let all = self.properties.iter().map(|property| &property.inputs).chain([&self.filter_inputs]);
        let mut look = Mark::default();
        for inputs in all.filter(|inputs| inputs.cannot_be_evaluated()) {
            look += inputs.mark(context);
        }
        look
    }

    /// Returns whether the layer has anything to paint for a selected feature, regardless of colour and opacity. For
    /// example, a line layer cannot draw a point, and a symbol needs a text or an icon.
    pub fn shows(&self, geometry: GeometryType, context: &EvaluationContext) -> bool {
        if !self.layer_type.can_draw(geometry) {
            return false;
        }
        self.layer_type != LayerType::Symbol
            || self.properties.iter().any(|it| it.is_content() && is_shown(&it.value(context)))
    }

    pub(super) fn property(&self, name: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.name == name)
    }

    /// Returns whether the layer's text uses any data of the features, or `None` if the layer has no `text-field`.
    pub fn takes_text_from_data(&self) -> Option<bool> {
        let inputs = &self.property("text-field")?.inputs;
        Some(!inputs.keys.is_empty() || inputs.every_key || inputs.id)
    }

    /// Returns the keys whose values the layer's `text-field` reads.
    pub fn text_keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.property("text-field").into_iter().flat_map(|text| &text.inputs.keys);
        keys.filter(|(_, key_use)| **key_use == KeyUse::Value).map(|(key, _)| key.as_str())
    }

    /// Returns the value of a property, or its default if the layer does not set it.
    pub fn value(&self, name: &str, context: &EvaluationContext) -> Value {
        self.property(name).map_or_else(|| default_value(name), |property| property.value(context))
    }

    /// Returns a hash of the values that the `chosen` properties have at a zoom. A property that changes smoothly
    /// between two whole zooms is also evaluated halfway to the next zoom, and at each of its stops in between.
    pub fn look(&self, chosen: impl Fn(&Inputs) -> bool, zoom: u8, context: &mut EvaluationContext) -> Mark {
        let mut look = Mark::default();
        for property in self.properties.iter().filter(|property| chosen(&property.inputs)) {
            context.zoom = Some(zoom.into());
            let value = property.value(context);
            look += property.mark(&value);
            if property.is_smooth() && property.inputs.zoom {
                let halfway = f64::from(zoom) + 0.5;
                let stops = property.inputs.fractional_stops.iter().copied();
                for between in stops.filter(|stop| (stop - halfway).abs() < 0.5 && *stop != halfway).chain([halfway]) {
                    context.zoom = Some(between);
                    // Only the difference from the whole zoom is added, so a curve that is flat here looks like a
                    // constant.
                    let change = property.mark(&property.value(context)) - property.mark(&value);
                    look += change.times(Mark::mix(between.to_bits(), 2));
                }
            }
        }
        look
    }

    /// Returns a hash of everything that is the same for all features that the layer draws at a zoom.
    pub fn common_look(&self, zoom: u8, context: &mut EvaluationContext) -> Mark {
        // The layer may be drawn for only a part of the range from this zoom to the next.
        let [from, until] =
            [self.map_zooms.start, self.map_zooms.end].map(|edge| (edge - f64::from(zoom)).clamp(0.0, 1.0));
        let mut look = self.look(|inputs| !inputs.has_feature(), zoom, context);
        look += Mark::mix(self.identity.0, Mark::mix(from.to_bits(), until.to_bits()).0);
        look
    }

    /// Returns the combined inputs of all properties, without those of the filter.
    pub fn property_inputs(&self) -> Inputs {
        let mut inputs = Inputs::default();
        for property in &self.properties {
            inputs.add(&property.inputs);
        }
        inputs
    }
}

impl Property {
    /// Returns whether MapLibre evaluates the property at fractional zooms, and not only at whole zooms.
    fn is_smooth(&self) -> bool {
        self.is_paint || self.name == "text-size" || self.name == "icon-size"
    }

    /// Returns whether the property says what a symbol shows.
    pub fn is_content(&self) -> bool {
        self.name == "text-field" || self.name == "icon-image"
    }
}
