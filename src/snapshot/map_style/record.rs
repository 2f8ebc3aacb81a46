//! What a baseline records of a style: its layers, and no URL or key.

use serde_json::{Map, Value as Json, json};

use super::MapStyle;

/// Of a layer. The rest, such as `metadata`, draws nothing and may hold anything.
const LAYER_MEMBERS: [&str; 10] =
    ["id", "type", "ref", "source", "source-layer", "minzoom", "maxzoom", "filter", "layout", "paint"];
const SOURCE_MEMBERS: [&str; 6] = ["type", "minzoom", "maxzoom", "bounds", "scheme", "promoteId"];
/// Of the style itself, and about the whole map.
const SCENE_MEMBERS: [&str; 4] = ["light", "projection", "sky", "terrain"];

fn only(object: &Json, names: &[&str]) -> Json {
    names.iter().filter_map(|&name| Some((name, object.get(name)?.clone()))).collect()
}

impl MapStyle {
    /// A layer a line, so that git shows an edit.
    pub fn to_record(&self) -> String {
        let sources = self.json["sources"].as_object().into_iter().flatten();
        let sources: Map<String, Json> =
            sources.map(|(id, source)| (id.clone(), only(source, &SOURCE_MEMBERS))).collect();
        let mut text = format!("{{\"source\":{},\n\"sources\":{},\n", json!(self.source), json!(sources));
        for (name, value) in self.scene().as_object().into_iter().flatten() {
            text += &format!("{}:{value},\n", json!(name));
        }
        text += &format!("\"state\":{},\n\"layers\":[", self.json["state"]);
        for (index, layer) in self.json["layers"].as_array().into_iter().flatten().enumerate() {
            text += &format!("{}\n{}", if index > 0 { "," } else { "" }, only(layer, &LAYER_MEMBERS));
        }
        text + "\n]}\n"
    }

    /// Its light, projection, sky and terrain, as written.
    pub fn scene(&self) -> Json {
        only(&self.json, &SCENE_MEMBERS)
    }

    pub fn from_record(text: &str) -> Option<Self> {
        let json: Json = serde_json::from_str(text).ok()?;
        Self::parse("the recorded style".as_ref(), text, Some(json["source"].as_str()?)).ok()
    }

    /// The layers of other sources, as recorded: they are outside the tiles, and can only be held to their text.
    pub fn foreign_layer(&self, id: &str) -> Option<Json> {
        let layer = self.json["layers"].as_array()?.iter().find(|layer| layer["id"] == id)?;
        Some(only(layer, &LAYER_MEMBERS))
    }
}
