//! The record of a style that a baseline stores. It has the style's layers, but no URLs or access keys.

use itertools::Itertools;
use maplibre_expr::convert_legacy_filter;
use maplibre_expr::migrate::migrate_property;
use serde_json::{Map, Value as Json, json};

use super::filter::survives_migration;
use super::source::{has_wrong_tile_size, lacks_tile_json};
use super::{IfRejected, MAX_MAP_ZOOM, MapStyle};

/// The members of a layer that are recorded. Other members, such as `metadata`, draw nothing and may contain anything.
const LAYER_MEMBERS: [&str; 10] =
    ["id", "type", "ref", "source", "source-layer", "minzoom", "maxzoom", "filter", "layout", "paint"];
/// The members of a source that are always recorded. Its URLs are left out, because they may contain access keys.
const SOURCE_MEMBERS: [&str; 6] = ["type", "minzoom", "maxzoom", "bounds", "scheme", "promoteId"];
/// The members of the style itself that affect the whole map.
pub(crate) const SCENE_MEMBERS: [&str; 4] = ["light", "projection", "sky", "terrain"];

/// Returns a copy of a JSON object that has only the named members.
fn only(object: &Json, names: &[&str]) -> Json {
    names.iter().filter_map(|&name| Some((name, object.get(name)?.clone()))).collect()
}

/// Returns the record of a source. It has the [`SOURCE_MEMBERS`], and any unusual settings for requesting vector tiles.
fn source_record(source: &Json) -> Json {
    let mut record = only(source, &SOURCE_MEMBERS);
    if source["type"] != "vector" {
        return record;
    }
    // The record has no URLs to show that there is no TileJSON, so it states MapLibre's default itself.
    if lacks_tile_json(source) && source["maxzoom"].is_null() {
        record["maxzoom"] = json!(MAX_MAP_ZOOM);
    }
    let unusual = [
        ("sparse", source["sparse"] == true),
        ("encoding", source["encoding"] == "mlt"),
        ("tileSize", has_wrong_tile_size(source)),
    ];
    for (name, is_unusual) in unusual {
        if is_unusual {
            record[name] = source[name].clone();
        }
    }
    record
}

/// Returns a copy in which whole numbers are integers. JavaScript writes `1.0` as `1`, so passing a style through a
/// JavaScript tool changes how its numbers are written, and that must not count as an edit.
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

/// Returns whether a legacy function repeats a stop. MapLibre's migration tool would drop the repeated stop.
fn repeats_a_stop(value: &Json) -> bool {
    value["stops"].as_array().is_some_and(|stops| stops.windows(2).any(|pair| pair[0][0] == pair[1][0]))
}

impl MapStyle {
    /// Returns the text that a baseline stores. Each layer has its own line, so that a git diff shows what was edited.
    pub fn to_record(&self) -> String {
        self.record_with(source_record)
    }

    /// Returns the part of the record that a picture of one tile depends on.
    pub fn to_picture_record(&self) -> String {
        self.record_with(|source| only(source, &SOURCE_MEMBERS))
    }

    /// Writes the record, and uses `source_record` to reduce each source.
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

    /// Parses a record. A record must open in every later release, so a layer that this release would reject is not an
    /// error. It is kept, and what it draws is not checked.
    pub fn from_record(text: &str) -> Option<Self> {
        let json: Json = serde_json::from_str(text).ok()?;
        let source = json["source"].as_str()?.to_owned();
        Self::compile("the recorded style".as_ref(), json, Some(&source), IfRejected::LeaveUnchecked).ok()
    }

    /// Returns the ids of the layers, of any source, that were added, removed or edited.
    pub fn layers_edited_since<'a>(&'a self, old: &'a Self) -> Vec<&'a str> {
        let ids = self.layer_ids().chain(old.layer_ids()).unique();
        ids.filter(|id| self.comparable_layer(id) != old.comparable_layer(id)).collect()
    }

    /// Returns one of the [`SCENE_MEMBERS`], in a form that can be compared.
    pub fn scene(&self, member: &str) -> Json {
        with_plain_numbers(&self.json[member])
    }

    /// Returns the JSON of a layer, in a form that can be compared. For a layer of another source, this is all that can
    /// be compared. Legacy syntax is converted as MapLibre's migration tool would, wherever that keeps the meaning.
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
