//! A MapLibre style. No URL in it is fetched.
//!
//! A [`Painter`] evaluates a style layer. A [`StyleLayer`] only skims one for the keys and values that it names, for
//! when there are no features to evaluate.

mod inputs;
mod literal;
mod painter;
mod property;
mod reads;
mod record;
mod spec;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use maplibre_expr::EvaluationContext;
use serde_json::Value as Json;

pub(crate) use self::inputs::{Inputs, KeyUse};
pub(crate) use self::literal::Literal;
pub(crate) use self::painter::{LayerType, Painter};
use self::property::Property;
use self::reads::Reads;
use crate::base::feature::{GeometryType, Value};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::text::lossy;

/// As far as MapLibre zooms in by default.
pub(crate) const MAX_MAP_ZOOM: u8 = 22;
/// The most names that a refusal lists.
const MAX_NAMES_LISTED: usize = 12;

pub(crate) struct MapStyle {
    pub path: PathBuf,
    /// The whole style, as it was parsed.
    pub json: Json,
    /// The id of the vector source that the archive stands for.
    pub source: String,
    /// The style layers of that source, in paint order. Hidden ones count, since an application may show them.
    pub layers: Vec<StyleLayer>,
    /// The same layers.
    pub painters: Vec<Painter>,
    pub backgrounds: Vec<Painter>,
}

#[derive(Clone, Debug)]
pub(crate) struct StyleLayer {
    pub id: String,
    pub source_layer: String,
    /// Each key that it reads, with the literals that it tests that key's value against for equality.
    pub keys: BTreeMap<String, Vec<Literal>>,
    /// Whether it also reads keys whose names are known only when the map is drawn.
    pub reads_computed_keys: bool,
    /// The zooms of the map at which it is drawn.
    map_zooms: Range<f64>,
    /// The deepest tiles that the style's source asks for.
    source_max_zoom: u8,
}

impl StyleLayer {
    /// Whether it draws from tiles of zoom `z`. Those of the archive's `deepest` zoom serve all deeper ones.
    pub fn reads_zoom(&self, z: u8, deepest: u8) -> bool {
        let deepest = deepest.min(self.source_max_zoom);
        let served_from = f64::from(z);
        let served_until = if z == deepest { f64::INFINITY } else { served_from + 1.0 };
        z <= deepest && self.map_zooms.start.max(served_from) < self.map_zooms.end.min(served_until)
    }

    pub fn reads_key(&self, key: &str) -> bool {
        self.keys.contains_key(key)
    }

    /// Whether it singles out features that have this value.
    pub fn compares(&self, key: &str, value: &Value<'_>) -> bool {
        self.keys.get(key).is_some_and(|literals| literals.iter().any(|literal| literal.matches(value)))
    }
}

impl MapStyle {
    /// `source` chooses among several vector sources.
    pub fn read(path: &Path, source: Option<&str>) -> Result<Self> {
        Self::parse(path, &std::fs::read_to_string(path).at(path)?, source)
    }

    /// `None` if there is no file, unless a source was chosen in it.
    pub fn read_optional(path: Option<&Path>, source: Option<&str>) -> Result<Option<Self>> {
        if let (None, Some(source)) = (path, source) {
            let refusal = Error::refused(format!("the map source {source:?} is chosen, but there is no map style"));
            return Err(refusal.hint("give --map-style FILE"));
        }
        path.map(|path| Self::read(path, source)).transpose()
    }

    pub fn parse(path: &Path, text: &str, source: Option<&str>) -> Result<Self> {
        let mut style = Self::skim(path, text, source)?;
        let definitions = layer_definitions(path, &style.json)?;
        if let Some(id) = definitions.iter().map(|definition| definition.id).duplicates().next() {
            return Err(refusal(path, format!("layer {id:?}: two layers have this `id`")));
        }
        for definition in &definitions {
            if definition.base["type"] == "background" {
                style.backgrounds.push(definition.to_painter(path, &Json::Null)?);
            } else if definition.base["source"] == style.source {
                style.painters.push(definition.to_painter(path, &style.json["sources"][&style.source])?);
            }
        }
        Ok(style)
    }

    /// With no painters yet.
    fn skim(path: &Path, text: &str, source: Option<&str>) -> Result<Self> {
        let json: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| refusal(path, format!("not JSON, so not a MapLibre style: {cause}")))?;
        let definitions = layer_definitions(path, &json)?;
        let source = choose_source(path, &json, &definitions, source)?;
        let layers = definitions
            .iter()
            .filter(|definition| definition.base["source"] == source && definition.base["type"] != "background")
            .map(|definition| definition.to_layer(path, &json["sources"][&source]))
            .try_collect()?;
        Ok(Self { path: path.to_owned(), json, source, layers, painters: Vec::new(), backgrounds: Vec::new() })
    }

    /// Of every source, in paint order.
    pub fn layer_ids(&self) -> impl Iterator<Item = &str> {
        self.json["layers"].as_array().into_iter().flatten().filter_map(|layer| layer["id"].as_str())
    }

    fn source_zoom(&self, member: &str) -> Option<u8> {
        self.json["sources"][&self.source][member].as_f64().map(|zoom| zoom as u8)
    }

    /// The deepest tiles that the style asks for, of an archive whose own are at `deepest`.
    pub fn deepest_zoom(&self, deepest: u8) -> u8 {
        self.source_zoom("maxzoom").map_or(deepest, |own| own.min(deepest))
    }

    /// The zooms of the map that tiles of zoom `z` are drawn at. `deepest` is as from [`MapStyle::deepest_zoom`].
    pub fn zooms_served_by(&self, z: u8, deepest: u8) -> RangeInclusive<u8> {
        let is_asked_for = (self.source_zoom("minzoom").unwrap_or(0)..=deepest).contains(&z);
        let last = if z == deepest { z.max(MAX_MAP_ZOOM) } else { z };
        if is_asked_for { z..=last } else { RangeInclusive::new(1, 0) }
    }

    /// With no feature and no zoom, and the style's own defaults for its state.
    pub fn empty_context(&self) -> EvaluationContext {
        let states = self.json["state"].as_object().into_iter().flatten();
        let defaults = states.map(|(name, state)| (name.clone(), maplibre_expr::Value::from_json(&state["default"])));
        EvaluationContext::new().with_global_state(defaults.collect())
    }

    /// Of one feature, with no zoom yet. The last value of a repeated key counts.
    pub fn context<'a>(
        &self,
        geometry: GeometryType,
        id: Option<u64>,
        attributes: impl Iterator<Item = (&'a [u8], Value<'a>)>,
    ) -> EvaluationContext {
        use maplibre_expr::Value as Evaluated;
        let evaluated = |value: Value<'_>| match &value {
            Value::String(text) => Evaluated::String(lossy(text)),
            Value::Bool(truth) => Evaluated::Bool(*truth),
            other => other.number().map_or(Evaluated::Null, Evaluated::Number),
        };
        let type_name = match geometry {
            GeometryType::POINT => "Point",
            GeometryType::LINE => "LineString",
            GeometryType::POLYGON => "Polygon",
            _ => "Unknown",
        };
        self.empty_context().with_feature(maplibre_expr::Feature {
            id: id.map(|id| Evaluated::Number(id as f64)),
            properties: attributes.map(|(key, value)| (lossy(key), evaluated(value))).collect(),
            geometry_type: Some(type_name.to_owned()),
            ..maplibre_expr::Feature::default()
        })
    }

    /// The style layers that draw one layer of the tiles.
    pub fn layers_of<'a>(&'a self, source_layer: &'a str) -> impl Iterator<Item = &'a StyleLayer> {
        self.layers.iter().filter(move |layer| layer.source_layer == source_layer)
    }

    /// Refuses the style of another tile schema, under which no change could ever be found. `holder` has the `names`.
    pub fn require_any_layer<'a>(&self, names: impl Iterator<Item = &'a str>, holder: &str) -> Result<()> {
        let present: BTreeSet<&str> = names.collect();
        let wanted: BTreeSet<&str> = self.layers.iter().map(|layer| layer.source_layer.as_str()).collect();
        if !wanted.is_disjoint(&present) {
            return Ok(());
        }
        Err(refusal(&self.path, format!("{holder} has none of this style's source layers"))
            .hint(format!("the style reads {}", listed(wanted)))
            .hint(format!("{holder} has {}", listed(present))))
    }
}

fn refusal(path: &Path, cause: String) -> Error {
    Error::refused(format!("{}: {cause}", path.display()))
}

fn listed<'a>(names: impl IntoIterator<Item = &'a str>) -> String {
    let mut names = names.into_iter();
    let first = names.by_ref().take(MAX_NAMES_LISTED).map(|name| format!("{name:?}")).join(", ");
    match names.count() {
        _ if first.is_empty() => "none".to_owned(),
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// One member of the style's `layers`.
struct LayerDefinition<'a> {
    id: &'a str,
    own: &'a Json,
    /// Where all but its paint comes from: itself, or the layer that its legacy `ref` names.
    base: &'a Json,
}

fn layer_definitions<'a>(path: &Path, style: &'a Json) -> Result<Vec<LayerDefinition<'a>>> {
    let Some(layers) = style["layers"].as_array().filter(|_| style["sources"].is_object()) else {
        return Err(refusal(path, "not a MapLibre style: it needs an object `sources` and a list `layers`".into()));
    };
    let by_id: HashMap<&str, &Json> = layers.iter().filter_map(|layer| Some((layer["id"].as_str()?, layer))).collect();
    let define = |(index, own): (usize, &'a Json)| {
        let id = own["id"].as_str().ok_or_else(|| refusal(path, format!("layers[{index}] has no `id`")))?;
        let base = own["ref"].as_str().map_or(Some(own), |other| by_id.get(other).copied());
        let Some(base) = base.filter(|base| base["ref"].is_null()) else {
            return Err(refusal(path, format!("layer {id:?}: `ref` {} names no complete layer", own["ref"])));
        };
        let has_source = base["source"].as_str().is_some_and(|source| style["sources"][source].is_object());
        let needs_source = !base["source"].is_null() || !base["source-layer"].is_null();
        if needs_source && !has_source {
            return Err(refusal(path, format!("layer {id:?}: `source` {} is not in `sources`", base["source"])));
        }
        Ok(LayerDefinition { id, own, base })
    };
    layers.iter().enumerate().map(define).collect()
}

/// The source that was asked for, else the only vector source that any layer draws.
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
        (Some(id), _) => Err(refusal(path, format!("the style draws no vector source {id:?}"))
            .hint(format!("it draws {}", listed(drawn.iter().copied())))),
        (None, Err(_)) => {
            Err(refusal(path, format!("the style draws several vector sources: {}", listed(drawn.iter().copied())))
                .hint("name the archive's with --map-source, or with `map_source` in dataset.toml"))
        }
    }
}

impl LayerDefinition<'_> {
    fn wrong(&self, path: &Path, member: &str, kind: &str) -> Error {
        refusal(path, format!("layer {:?}: `{member}` must be {kind}", self.id))
    }

    fn map_zooms(&self, path: &Path) -> Result<Range<f64>> {
        let zoom = |member: &str| match &self.base[member] {
            Json::Null => Ok(0.0),
            given => {
                let zoom = given.as_f64().filter(|zoom| (0.0..=24.0).contains(zoom));
                zoom.ok_or_else(|| self.wrong(path, member, "a number from 0 to 24"))
            }
        };
        // MapLibre takes a `maxzoom` of 0 for none.
        Ok(zoom("minzoom")?..Some(zoom("maxzoom")?).filter(|&zoom| zoom != 0.0).unwrap_or(f64::INFINITY))
    }

    fn to_painter(&self, path: &Path, source: &Json) -> Result<Painter> {
        let painter = Painter::parse(self.id, self.base, &self.own["paint"], source, self.map_zooms(path)?);
        painter.map_err(|cause| refusal(path, format!("layer {:?}: {cause}", self.id)))
    }

    fn to_layer(&self, path: &Path, source: &Json) -> Result<StyleLayer> {
        let wrong = |member: &str, kind: &str| self.wrong(path, member, kind);
        let source_layer = self.base["source-layer"].as_str().ok_or_else(|| wrong("source-layer", "a string"))?;
        let filter = &self.base["filter"];
        if !matches!(filter, Json::Null | Json::Bool(_) | Json::Array(_)) {
            return Err(wrong("filter", "a list"));
        }

        let mut reads = Reads::default();
        reads.filter(filter);
        reads.properties(&self.base["layout"]);
        reads.properties(&self.own["paint"]);
        let promoted_id = &source["promoteId"];
        if let Some(key) = promoted_id.as_str().or(promoted_id[source_layer].as_str()) {
            reads.key(key);
        }
        Ok(StyleLayer {
            id: self.id.to_owned(),
            source_layer: source_layer.to_owned(),
            reads_computed_keys: reads.computed_keys,
            keys: reads.keys.into_iter().map(|(key, literals)| (key, Vec::from_iter(literals))).collect(),
            map_zooms: self.map_zooms(path)?,
            source_max_zoom: source["maxzoom"].as_f64().map_or(u8::MAX, |zoom| zoom as u8),
        })
    }
}
