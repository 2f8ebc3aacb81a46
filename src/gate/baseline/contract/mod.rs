//! The contract records what must be equal for two builds to be comparable, such as the input data and the zooms.
//!
//! [`Contract::of`] makes it from an archive's metadata, and from the inputs and settings that the user has
//! [`Declared`]. The contract is committed, so anything that may contain a secret is removed from it.
//!
//! `admit` refuses an archive that should not become a baseline. `compare` lists each [`FieldChange`] between two
//! contracts, and says whether it is gated. A gated change stops the check, and any other change is only reported.
//! Bounds and the minimum zoom are gated only where they would hide a tile from clients, which `requested` works out.

mod admit;
mod compare;
mod requested;

use std::path::PathBuf;

pub(crate) use compare::{ContractChanges, FieldChange};
use itertools::Itertools;
pub(crate) use requested::TileRuns;
use serde_json::{Map, Value, json};

use crate::base::support::error::{At, Error, Result};
use crate::base::support::text::quoted;
use crate::read::archive::{Archive, Area, Followed, Metadata, PROVENANCE_KEYS, ThinnedZooms, with_public_links};
use crate::snapshot::canon::Hash;
use crate::snapshot::store::ObjectId;

/// The prefix and the length of the hash that replaces a generator's command line.
const HASH_PREFIX: &str = "blake3:";
const HASH_DIGITS: usize = 16;

/// Planetiler records these two fields for each OpenStreetMap source, as `planetiler:SOURCE:FIELD`.
const REPLICATION_SEQUENCE: &str = ":osmosisreplicationseq";
const REPLICATION_TIME: &str = ":osmosisreplicationtime";
/// The metadata keys that describe the generator. They are recorded under `build`, for information only.
const DIAGNOSTIC: [&str; 5] = ["generator", "generator_options", "version", "planetiler:version", "planetiler:githash"];

/// The gated fields that the user adds with `--input` and `--set`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub inputs: Vec<PathBuf>,
    pub settings: Vec<(String, String)>,
}

struct InputFile {
    bytes: u64,
    hash: Hash,
    name: String,
}

impl Declared {
    pub const NOTHING: &'static Self = &Self { inputs: Vec::new(), settings: Vec::new() };

    /// Measures each input file. The files are sorted by size and hash, so renaming or reordering them does not change
    /// the contract.
    fn files(&self) -> Result<Vec<InputFile>> {
        let mut files = Vec::new();
        for path in &self.inputs {
            let (bytes, hash) = Hash::of_file(path).at(path)?;
            files.push(InputFile { bytes, hash, name: path.display().to_string() });
        }
        files.sort_by_key(|file| (file.bytes, file.hash));
        Ok(files)
    }

    /// Refuses a key that was given two different values.
    pub fn require_one_value_each(&self) -> Result<()> {
        match self.settings.iter().unique().map(|(key, _)| key).duplicates().next() {
            Some(key) => Err(Error::refused(format!("--set gives {} two values", quoted(key)))),
            None => Ok(()),
        }
    }

    fn settings(&self) -> Result<Map<String, Value>> {
        self.require_one_value_each()?;
        Ok(self.settings.iter().map(|(key, value)| (key.clone(), value.as_str().into())).collect())
    }
}

/// A contract, as the JSON object that `contract.json` shows.
///
/// The members `input`, `config`, `archive` and `set` are gated, apart from a few fields. `build` describes the
/// generator, and `metadata` has what clients show. Those two are for information only.
#[derive(Clone, Debug)]
pub(crate) struct Contract {
    pub(super) json: Value,
    /// The path of each file in `input.given`, for messages. Paths are not stored, so a stored contract has none.
    pub(super) input_names: Vec<String>,
}

/// Whether a value of the metadata has any of the members of a provenance block.
fn is_block(value: &Value) -> bool {
    ["schema", "input", "config", "build"].iter().any(|member| value.get(member).is_some())
}

/// Returns the key and the value of the metadata's provenance block, in which a generator records how it built the
/// archive. A block with an unknown schema is refused.
fn block<'a>(archive: &Archive, metadata: &'a Metadata) -> Result<Option<(&'static str, &'a Value)>> {
    for key in PROVENANCE_KEYS {
        let Some(block) = metadata.0.get(key).filter(|value| is_block(value)) else { continue };
        let schema = &block["schema"];
        if schema.as_f64() != Some(1.0) {
            let cause = format!("the metadata's `{key}` block has schema {schema}; only schema 1 is known");
            return Err(archive.refusal(cause));
        }
        return Ok(Some((key, block)));
    }
    Ok(None)
}

/// Whether a value is the placeholder that Planetiler writes when its input has no replication state. Such a value does
/// not identify the input.
pub(super) fn is_placeholder(key: &str, text: &str) -> bool {
    key.ends_with(REPLICATION_SEQUENCE) && text == "0"
        || key.ends_with(REPLICATION_TIME) && text.starts_with("1970-01-01")
}

/// Returns the replication state of each OpenStreetMap source of a Planetiler build. It identifies the input data.
fn planetiler_input(metadata: &Metadata) -> Map<String, Value> {
    let mut input = Map::new();
    for key in metadata.0.keys().filter(|key| key.starts_with("planetiler:")) {
        if (key.ends_with(REPLICATION_SEQUENCE) || key.ends_with(REPLICATION_TIME))
            && let Some(text) = metadata.text(key)
            && !is_placeholder(key, &text)
        {
            input.insert(key.clone(), text.into());
        }
    }
    input
}

/// Returns the members of a contract that say how the archive was built. They come from the metadata's provenance block
/// if it has one, and are otherwise derived from the rest of the metadata.
fn provenance(archive: &Archive, metadata: &Metadata) -> Result<Value> {
    if let Some((key, block)) = block(archive, metadata)? {
        return Ok(json!({"source": key, "input": block["input"], "config": block["config"], "build": block["build"]}));
    }
    let mut build = Map::new();
    for key in DIAGNOSTIC {
        if let Some(text) = metadata.text(key) {
            build.insert(key.to_owned(), text.into());
        }
    }
    build.insert("container".into(), archive.container_name().into());
    build.insert("compression".into(), archive.compression()?.to_string().into());
    Ok(json!({"source": "derived", "input": planetiler_input(metadata), "config": {}, "build": build}))
}

/// Returns the metadata that clients show or rely on. A change in it gives a warning.
fn described(metadata: &Metadata) -> Value {
    let layers = metadata.vector_layers().unwrap_or_default().into_iter().map(|layer| {
        let description =
            json!({"id": layer.name, "minzoom": layer.min_zoom, "maxzoom": layer.max_zoom, "fields": layer.fields});
        (layer.name, description)
    });
    let attribution = metadata.text("attribution").filter(|text| !text.is_empty());
    json!({"attribution": attribution, "vector_layers": layers.collect::<Map<String, Value>>()})
}

impl Contract {
    pub(super) fn from_json(json: Value) -> Self {
        Self { json, input_names: Vec::new() }
    }

    /// Makes the contract of an archive. It reads every declared input file, to hash it.
    pub fn of(archive: &Archive, declared: &Declared) -> Result<Self> {
        let metadata = archive.metadata()?;
        let mut contract = provenance(archive, &metadata)?;
        let zooms = archive.declared_zooms(&metadata)?;
        let bounds = archive.declared_bounds(&metadata).map(|bounds| bounds.to_string());
        contract["archive"] = json!({"min_zoom": zooms.min, "max_zoom": zooms.max, "bounds": bounds});
        contract["metadata"] = described(&metadata);
        let thinned = metadata.thinned_zooms();
        if thinned != ThinnedZooms::default() {
            contract["metadata"]["thinned"] = json!(thinned);
        }
        if let Some(area) = archive.area() {
            contract["archive"]["area"] = area.to_json();
            contract["metadata"]["served"] = area.served_extent.clone();
            contract["metadata"]["followed"] = area.followed.to_json();
        }
        contract["set"] = declared.settings()?.into();
        let files = declared.files()?;
        if !files.is_empty() {
            let input = &mut contract["input"];
            // The declared files are added as a member, so an `input` of any other type is first wrapped in an object.
            if !input.is_object() {
                *input = json!({"described": input.take()});
            }
            input["given"] = files.iter().map(|file| json!({"bytes": file.bytes, "xxh3_128": file.hash})).collect();
        }
        contract.sort_all_objects();
        let input_names = files.into_iter().map(|file| file.name).collect();
        Ok(Self { json: contract, input_names }.without_secrets())
    }

    /// Removes the parts of the metadata that may contain a secret.
    ///
    /// tippecanoe records its command line, with the user's paths and any key that a `--prefilter` is given. It is
    /// replaced by a hash, which still shows when it changes. The links of an attribution may contain a key too.
    pub(super) fn without_secrets(mut self) -> Self {
        if let Some(Value::String(command_line)) = self.json.pointer_mut("/build/generator_options") {
            *command_line = format!("{HASH_PREFIX}{}", &ObjectId::of(&*command_line).to_string()[..HASH_DIGITS]);
        }
        if let Some(Value::String(attribution)) = self.json.pointer_mut("/metadata/attribution") {
            *attribution = with_public_links(attribution);
        }
        self
    }

    /// The area that was fetched, if the archive was a tile server.
    pub fn area(&self) -> Area {
        let followed = Followed::from_json(&self.json["metadata"]["followed"]);
        Area { followed, ..Area::from_json(&self.json["archive"]["area"]) }
    }

    pub fn thinned_zooms(&self) -> ThinnedZooms {
        serde_json::from_value(self.json["metadata"]["thinned"].clone()).unwrap_or_default()
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(Value::is_object).map(Self::from_json)
    }

    pub fn to_text(&self) -> String {
        format!("{:#}\n", self.json)
    }

    pub fn json(&self) -> &Value {
        &self.json
    }
}
