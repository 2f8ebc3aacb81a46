//! What a MapLibre style reads from the tiles. Nothing is evaluated, and no URL in the style is fetched.

mod literal;
mod reads;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde_json::Value as Json;

pub(crate) use self::literal::Literal;
use self::reads::Reads;
use crate::feature::Value;
use crate::support::error::{At, Error, Result};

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
}

#[derive(Debug)]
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
        let json: Json = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| refusal(path, format!("not JSON, so not a MapLibre style: {cause}")))?;
        let definitions = layer_definitions(path, &json)?;
        let source = choose_source(path, &json, &definitions, source)?;
        let layers = definitions
            .iter()
            .filter(|definition| definition.base["source"] == source)
            .map(|definition| definition.to_layer(path, &json["sources"][&source]))
            .try_collect()?;
        Ok(Self { path: path.to_owned(), json, source, layers })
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
    fn to_layer(&self, path: &Path, source: &Json) -> Result<StyleLayer> {
        let wrong = |member: &str, kind: &str| refusal(path, format!("layer {:?}: `{member}` must be {kind}", self.id));
        let zoom = |member: &str, default: f64| match &self.base[member] {
            Json::Null => Ok(default),
            given => given.as_f64().ok_or_else(|| wrong(member, "a number")),
        };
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
        // MapLibre takes a `maxzoom` of 0 for none.
        let max_zoom = Some(zoom("maxzoom", 0.0)?).filter(|&zoom| zoom != 0.0).unwrap_or(f64::INFINITY);
        Ok(StyleLayer {
            id: self.id.to_owned(),
            source_layer: source_layer.to_owned(),
            reads_computed_keys: reads.computed_keys,
            keys: reads.keys.into_iter().map(|(key, literals)| (key, Vec::from_iter(literals))).collect(),
            map_zooms: zoom("minzoom", 0.0)?..max_zoom,
            source_max_zoom: source["maxzoom"].as_f64().map_or(u8::MAX, |zoom| zoom as u8),
        })
    }
}
