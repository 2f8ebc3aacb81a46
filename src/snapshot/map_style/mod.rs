//! Reads a MapLibre style, and evaluates its layers on features as MapLibre does. No URL in the style is fetched.
//!
//! [`MapStyle::parse`] picks the vector source that corresponds to the archive, and compiles each style layer of that
//! source into a [`Painter`]. If MapLibre would reject the style, the error names the layer and the cause.
//!
//! A painter has a filter and a list of properties. Given a feature and a zoom, it says whether the feature is
//! selected, what its [`Visibility`] is, and how it looks. The census calls it for the features of each tile, and adds
//! up what each style layer draws. `filter` and `function` convert the legacy syntax to expressions, and `newer`
//! replaces the syntax that the `maplibre-expr` library cannot evaluate. `source` says which tiles the style requests,
//! and `image` says which images it requests. [`Sprites`] has the images that exist.
//!
//! A painter's [`Inputs`] say what its expressions read: the zoom, which keys, and which [`Literal`] constants those
//! keys are compared with. The census uses them to evaluate similar features only once. Reports use them to name the
//! style layers that read a key which changed.
//!
//! A baseline stores [`MapStyle::to_record`], which has the layers of the style but none of its URLs or access keys.

mod filter;
mod function;
mod image;
mod inputs;
mod literal;
mod newer;
mod painter;
mod property;
mod record;
mod source;
mod spec;
mod sprite;
#[cfg(test)]
mod tests;
mod text;
mod visibility;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use maplibre_expr::EvaluationContext;
use serde_json::{Value as Json, json};

pub(crate) use self::inputs::{Inputs, KeyUse};
pub(crate) use self::literal::Literal;
pub(crate) use self::painter::{LayerType, Painter, StateKey};
use self::property::Property;
pub(crate) use self::record::SCENE_MEMBERS;
pub(crate) use self::sprite::{SpriteFile, Sprites};
pub(crate) use self::visibility::{DrawnContent, Ink, Visibility};
use crate::base::feature::{GeometryType, Value};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::text::{lossy, quoted};

/// The highest zoom that MapLibre allows by default.
pub(crate) const MAX_MAP_ZOOM: u8 = 22;
/// The maximum number of names that an error message lists.
const MAX_NAMES_LISTED: usize = 12;

/// What to do with a style layer that MapLibre would reject.
#[derive(Clone, Copy, PartialEq)]
enum IfRejected {
    /// Fail with an error.
    Refuse,
    /// Keep the layer, but treat what it draws as unknown.
    LeaveUnchecked,
}

/// A MapLibre style, compiled for one of its vector sources.
#[derive(Clone)]
pub(crate) struct MapStyle {
    pub path: PathBuf,
    /// The whole style, as it was parsed.
    pub json: Json,
    /// The id of the vector source that corresponds to the archive.
    pub source: String,
    /// The style layers of that source, in paint order. Hidden layers are included, because an application may show
    /// them.
    pub painters: Vec<Painter>,
    /// The background layers, which have no source.
    pub backgrounds: Vec<Painter>,
}

impl MapStyle {
    /// Reads a style file. `source` is the id of the vector source to use, which is needed if the style draws several.
    pub fn read(path: &Path, source: Option<&str>) -> Result<Self> {
        Self::parse(path, &std::fs::read_to_string(path).at(path)?, source)
    }

    /// Reads a style file if a path is given. It is an error to give a source without a path.
    pub fn read_optional(path: Option<&Path>, source: Option<&str>) -> Result<Option<Self>> {
        if let (None, Some(source)) = (path, source) {
            let refusal =
                Error::refused(format!("the map source {} is chosen, but there is no map style", quoted(source)));
            return Err(refusal.hint("give --map-style FILE"));
        }
        path.map(|path| Self::read(path, source)).transpose()
    }

    /// Parses the text of a style. `path` is used only in messages.
    pub fn parse(path: &Path, text: &str, source: Option<&str>) -> Result<Self> {
        let json: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| refusal(path, format!("not JSON, so not a MapLibre style: {cause}")))?;
        Self::compile(path, json, source, IfRejected::Refuse)
    }

    /// Compiles the background layers, and the layers of the chosen source. Layers of other sources are not compiled.
    fn compile(path: &Path, json: Json, source: Option<&str>, if_rejected: IfRejected) -> Result<Self> {
        let definitions = layer_definitions(path, &json)?;
        let source = choose_source(path, &json, &definitions, source)?;
        if let Some(id) = definitions.iter().map(|definition| definition.id).duplicates().next() {
            return Err(refusal(path, format!("layer {}: two layers have this `id`", quoted(id))));
        }
        let mut painters = Vec::new();
        let mut backgrounds = Vec::new();
        for definition in &definitions {
            if definition.base["type"] == "background" {
                backgrounds.push(definition.to_painter(path, &Json::Null, if_rejected)?);
            } else if definition.base["source"] == source {
                definition.require_source_layer_and_filter(path)?;
                painters.push(definition.to_painter(path, &json["sources"][&source], if_rejected)?);
            }
        }
        let mut style = Self { path: path.to_owned(), json, source, painters, backgrounds };
        // `visibility` may be an expression that reads the global state, so it is evaluated with the default state.
        let context = style.empty_context();
        for painter in style.painters.iter_mut().chain(&mut style.backgrounds) {
            painter.is_hidden = painter.value("visibility", &context) == maplibre_expr::Value::String("none".into());
        }
        Ok(style)
    }

    /// Returns the ids of the style layers of all sources, in paint order.
    pub fn layer_ids(&self) -> impl Iterator<Item = &str> {
        self.json["layers"].as_array().into_iter().flatten().filter_map(|layer| layer["id"].as_str())
    }

    /// Returns an evaluation context with no feature and no zoom. The global state has the style's default values.
    pub fn empty_context(&self) -> EvaluationContext {
        let states = self.json["state"].as_object().into_iter().flatten();
        let defaults = states.map(|(name, state)| (name.clone(), maplibre_expr::Value::from_json(&state["default"])));
        EvaluationContext::new().with_global_state(defaults.collect())
    }

    /// Returns the evaluation context for one feature, without a zoom. If a key is repeated, its last value is used.
    pub fn context<'a>(
        &self,
        geometry: GeometryType,
        id: Option<u64>,
        attributes: impl Iterator<Item = (&'a [u8], Value<'a>)>,
    ) -> EvaluationContext {
        let type_name = match geometry {
            GeometryType::POINT => "Point",
            GeometryType::LINE => "LineString",
            GeometryType::POLYGON => "Polygon",
            _ => "Unknown",
        };
        self.empty_context().with_feature(maplibre_expr::Feature {
            id: id.map(|id| maplibre_expr::Value::Number(id as f64)),
            properties: attributes.map(|(key, value)| (lossy(key), expression_value(&value))).collect(),
            geometry_type: Some(type_name.to_owned()),
            ..maplibre_expr::Feature::default()
        })
    }

    /// Returns the style layers that draw one layer of the tiles.
    pub fn layers_of<'a>(&'a self, source_layer: &'a str) -> impl Iterator<Item = &'a Painter> {
        self.painters.iter().filter(move |layer| layer.source_layer == source_layer)
    }

    /// Fails if the style reads none of the layers in `names`. Such a style was made for a different tile schema, and
    /// no change could ever be found with it. `holder` says in the message what has those layers.
    pub fn require_any_layer<'a>(&self, names: impl Iterator<Item = &'a str>, holder: &str) -> Result<()> {
        let present: BTreeSet<&str> = names.collect();
        let wanted: BTreeSet<&str> = self.painters.iter().map(|layer| layer.source_layer.as_str()).collect();
        if !wanted.is_disjoint(&present) {
            return Ok(());
        }
        Err(refusal(&self.path, format!("{holder} has none of this style's source layers"))
            .hint(format!("the style reads {}", listed(wanted)))
            .hint(format!("{holder} has {}", listed(present))))
    }
}

/// Converts an attribute value to what an expression sees. Every number becomes a double, and an irregular value null.
fn expression_value(value: &Value<'_>) -> maplibre_expr::Value {
    use maplibre_expr::Value as Evaluated;
    match value {
        Value::String(text) => Evaluated::String(lossy(text)),
        Value::Bool(truth) => Evaluated::Bool(*truth),
        other => other.number().map_or(Evaluated::Null, Evaluated::Number),
    }
}

fn refusal(path: &Path, cause: String) -> Error {
    Error::refused(format!("{}: {cause}", path.display()))
}

/// Formats names for a message: quoted, separated by commas, and shortened if there are many.
fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(MAX_NAMES_LISTED).map(quoted).join(", ");
    match names.count() {
        _ if first.is_empty() => "none".to_owned(),
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// One member of the style's `layers`.
struct LayerDefinition<'a> {
    id: &'a str,
    /// The JSON of the layer itself.
    own: &'a Json,
    /// The layer that provides every member except `id` and `paint`. This is the layer itself, or the layer that its
    /// legacy `ref` member names.
    base: &'a Json,
}

/// Returns all the layers of a style in paint order, and checks that their `ref` and `source` name something that
/// exists.
fn layer_definitions<'a>(path: &Path, style: &'a Json) -> Result<Vec<LayerDefinition<'a>>> {
    let (Json::Array(layers), Json::Object(_)) = (&style["layers"], &style["sources"]) else {
        return Err(refusal(path, "not a MapLibre style: it needs an object `sources` and a list `layers`".into()));
    };
    let by_id: HashMap<&str, &Json> = layers.iter().filter_map(|layer| Some((layer["id"].as_str()?, layer))).collect();
    let mut definitions = Vec::new();
    for (index, own) in layers.iter().enumerate() {
        let Some(id) = own["id"].as_str() else {
            return Err(refusal(path, format!("layers[{index}] has no `id`")));
        };
        let base = match own["ref"].as_str() {
            Some(other) => by_id.get(other).copied(),
            None => Some(own),
        };
        let Some(base) = base.filter(|base| base["ref"].is_null()) else {
            let cause = format!("`ref` {} must name a layer that exists and has no `ref` itself", own["ref"]);
            return Err(refusal(path, format!("layer {}: {cause}", quoted(id))));
        };
        let has_source = base["source"].as_str().is_some_and(|source| style["sources"][source].is_object());
        let needs_source = !base["source"].is_null() || !base["source-layer"].is_null();
        if needs_source && !has_source {
            let cause = format!("layer {}: `source` {} is not in `sources`", quoted(id), base["source"]);
            return Err(refusal(path, cause));
        }
        definitions.push(LayerDefinition { id, own, base });
    }
    Ok(definitions)
}

/// Returns the id of the source that the user asked for. If none was given, it returns the only vector source that the
/// layers draw.
fn choose_source(path: &Path, style: &Json, layers: &[LayerDefinition<'_>], asked: Option<&str>) -> Result<String> {
    let drawn: BTreeSet<&str> = layers
        .iter()
        .filter_map(|layer| layer.base["source"].as_str())
        .filter(|id| style["sources"][id]["type"] == "vector")
        .collect();
    match (asked, drawn.iter().at_most_one()) {
        (Some(id), _) if drawn.contains(id) => Ok(id.to_owned()),
        (None, Ok(Some(only))) => Ok((*only).to_owned()),
        (_, Ok(None)) => Err(refusal(path, "the style draws no vector source".into())),
        (Some(id), _) => Err(refusal(path, format!("the style draws no vector source {}", quoted(id)))
            .hint(format!("it draws {}", listed(drawn.iter().copied())))),
        (None, Err(_)) => {
            Err(refusal(path, format!("the style draws several vector sources: {}", listed(drawn.iter().copied())))
                .hint("choose the source of the archive with --map-source, or with `map_source` in dataset.toml"))
        }
    }
}

impl LayerDefinition<'_> {
    /// Returns the refusal for a member that is not `kind`, such as "a string".
    fn wrong(&self, path: &Path, member: &str, kind: &str) -> Error {
        refusal(path, format!("layer {}: `{member}` must be {kind}", quoted(self.id)))
    }

    /// Returns the range of map zooms at which the layer is drawn.
    fn map_zooms(&self, path: &Path) -> Result<Range<f64>> {
        let min = self.zoom_member(path, "minzoom")?;
        let max = self.zoom_member(path, "maxzoom")?;
        // MapLibre treats a `maxzoom` of 0 as no limit.
        let end = if max == 0.0 { f64::INFINITY } else { max };
        Ok(min..end)
    }

    /// Returns the value of `minzoom` or `maxzoom`, or 0 if the member is missing.
    fn zoom_member(&self, path: &Path, member: &str) -> Result<f64> {
        if self.base[member].is_null() {
            return Ok(0.0);
        }
        match self.base[member].as_f64() {
            Some(zoom) if (0.0..=24.0).contains(&zoom) => Ok(zoom),
            _ => Err(self.wrong(path, member, "a number from 0 to 24")),
        }
    }

    fn require_source_layer_and_filter(&self, path: &Path) -> Result<()> {
        if !self.base["source-layer"].is_string() {
            return Err(self.wrong(path, "source-layer", "a string"));
        }
        if !matches!(self.base["filter"], Json::Null | Json::Bool(_) | Json::Array(_)) {
            return Err(self.wrong(path, "filter", "a list"));
        }
        Ok(())
    }

    /// Compiles the layer. If it is invalid and may be left unchecked, it is compiled without its filter and
    /// properties.
    fn to_painter(&self, path: &Path, source: &Json, if_rejected: IfRejected) -> Result<Painter> {
        let map_zooms = self.map_zooms(path)?;
        let mut painter = Painter::parse(self.id, self.base, &self.own["paint"], source, map_zooms.clone());
        if painter.is_err() && if_rejected == IfRejected::LeaveUnchecked {
            let bare = json!({"type": self.base["type"], "source-layer": self.base["source-layer"]});
            painter = Painter::parse(self.id, &bare, &Json::Null, source, map_zooms).map(Painter::unchecked);
        }
        painter.map_err(|cause| refusal(path, format!("layer {}: {cause}", quoted(self.id))))
    }
}
