//! What a baseline records of a style: its layers, and no URL or key.

use itertools::Itertools;
use maplibre_expr::convert_legacy_filter;
use maplibre_expr::migrate::migrate_property;
use serde_json::{Map, Value as Json, json};

use super::filter::survives_migration;
use super::source::{has_wrong_tile_size, lacks_tile_json};
use super::{IfRejected, MAX_MAP_ZOOM, MapStyle};

/// The members of a layer that are recorded. The rest, such as `metadata`, draw nothing and may hold anything.
const LAYER_MEMBERS: [&str; 10] =
    ["id", "type", "ref", "source", "source-layer", "minzoom", "maxzoom", "filter", "layout", "paint"];
const SOURCE_MEMBERS: [&str; 6] = ["type", "minzoom", "maxzoom", "bounds", "scheme", "promoteId"];
/// The members of the style itself that affect the whole map.
pub(crate) const SCENE_MEMBERS: [&str; 4] = ["light", "projection", "sky", "terrain"];

fn only(object: &Json, names: &[&str]) -> Json {
    names.iter().filter_map(|&name| Some((name, object.get(name)?.clone()))).collect()
}

/// The recorded members of a source, and whatever is unusual in how it asks for vector tiles.
fn source_record(source: &Json) -> Json {
    let mut record = only(source, &SOURCE_MEMBERS);
    if source["type"] != "vector" {
        return record;
    }
    if lacks_tile_json(source) && source["maxzoom"].is_null() {
        record["maxzoom"] = json!(MAX_MAP_ZOOM);
    }
    let unusual = [
        ("sparse", source["sparse"] == true),
        ("encoding", source["encoding"] == "mlt"),
        ("tileSize", has_wrong_tile_size(source)),
    ];
    for (name, _) in unusual.into_iter().filter(|(_, is_unusual)| *is_unusual) {
        record[name] = source[name].clone();
    }
    record
}

/// JavaScript writes `1.0` as `1`, so a style that went through one of its tools has other spellings of numbers.
pub(super) fn with_plain_numbers(json: &Json) -> Json {
    match json {
        Json::Number(number) => match number.as_f64() {
            Some(whole) if whole.fract() == 0.0 && whole.abs() < 1e15 => json!(whole as i64),
            _ => json.clone(),
        },
        Json::Array(items) => items.iter().map(with_plain_numbers).collect(),
        Json::Object(members) => members.iter().map(|(name, value)| (name, with_plain_numbers(value))).collect(),
        _ => json.clone(),
    }
}

/// Whether a legacy function repeats a stop, which MapLibre's migration tool would drop.
fn repeats_a_stop(value: &Json) -> bool {
    value["stops"].as_array().is_some_and(|stops| stops.windows(2).any(|pair| pair[0][0] == pair[1][0]))
}

impl MapStyle {
    /// The text has a line for each layer, so that git shows an edit.
    pub fn to_record(&self) -> String {
        self.record_with(source_record)
    }

    /// The part of the record that a picture of one tile depends on.
    pub fn to_picture_record(&self) -> String {
        self.record_with(|source| only(source, &SOURCE_MEMBERS))
    }

    fn record_with(&self, source_record: fn(&Json) -> Json) -> String {
        let sources = self.json["sources"].as_object().into_iter().flatten();
        let sources: Map<String, Json> = sources.map(|(id, source)| (id.clone(), source_record(source))).collect();
        let mut text = format!("{{\"source\":{},\n\"sources\":{},\n", json!(self.source), json!(sources));
        for (name, value) in only(&self.json, &SCENE_MEMBERS).as_object().into_iter().flatten() {
            text += &format!("{}:{value},\n", json!(name));
        }
        text += &format!("\"state\":{},\n\"layers\":[", self.json["state"]);
        for (index, layer) in self.json["layers"].as_array().into_iter().flatten().enumerate() {
            text += &format!("{}\n{}", if index > 0 { "," } else { "" }, only(layer, &LAYER_MEMBERS));
        }
        text + "\n]}\n"
    }

    /// A record must open in every later release, so a layer that this release would reject is only left unjudged.
    pub fn from_record(text: &str) -> Option<Self> {
        let json: Json = serde_json::from_str(text).ok()?;
        let source = json["source"].as_str()?.to_owned();
        Self::compile("the recorded style".as_ref(), json, Some(&source), IfRejected::LeaveUnjudged).ok()
    }

    /// The ids of the layers, of any source, that are new, gone or written differently.
    pub fn layers_edited_since<'a>(&'a self, old: &'a Self) -> Vec<&'a str> {
        let ids = self.layer_ids().chain(old.layer_ids()).unique();
        ids.filter(|id| self.comparable_layer(id) != old.comparable_layer(id)).collect()
    }

    /// One of the [`SCENE_MEMBERS`], in a form that can be compared.
    pub fn scene(&self, member: &str) -> Json {
        with_plain_numbers(&self.json[member])
    }

    /// The text of a layer, in a form that can be compared. That is all that is known of a layer of another source.
    /// The legacy syntax is converted as MapLibre's migration tool does it, wherever that keeps the meaning.
    pub fn comparable_layer(&self, id: &str) -> Option<Json> {
        let layer = self.json["layers"].as_array()?.iter().find(|layer| layer["id"] == id)?;
        let mut layer = with_plain_numbers(&only(layer, &LAYER_MEMBERS));
        if let Some(filter) = layer.get_mut("filter")
            && survives_migration(filter)
            && let Ok(modern) = convert_legacy_filter(filter)
        {
            *filter = modern;
        }
        for group in ["layout", "paint"] {
            for (name, value) in layer.get_mut(group).and_then(Json::as_object_mut).into_iter().flatten() {
                if !repeats_a_stop(value) {
                    *value = migrate_property(name, value);
                }
            }
        }
        Some(with_plain_numbers(&layer))
    }
}
