//! The contract: what must be equal for two builds to be comparable.

use std::fmt::Display;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::archive::{Archive, Compression, Metadata};
use crate::canon::Hash;
use crate::support::error::{At, Error, Result};

const GATED: [&str; 4] = ["input", "config", "archive", "set"];
const PLANETILER_INPUT: [&str; 2] = ["planetiler:osm:osmosisreplicationseq", "planetiler:osm:osmosisreplicationtime"];
const DIAGNOSTIC: [&str; 5] = ["generator", "generator_options", "version", "planetiler:version", "planetiler:githash"];

/// One field of a contract that differs, named by its dotted path.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct FieldChange {
    pub path: String,
    pub old: serde_json::Value,
    pub new: serde_json::Value,
    pub gated: bool,
}

impl Display for FieldChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {} -> {}", self.path, self.old, self.new)
    }
}

/// The gated fields that the user adds with `--input` and `--set`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Declared {
    pub inputs: Vec<PathBuf>,
    pub settings: Vec<(String, String)>,
}

impl Declared {
    fn files(&self) -> Result<Vec<Value>> {
        let identify = |path: &PathBuf| Hash::of_file(path).at(path);
        let files: Vec<(u64, Hash)> = self.inputs.iter().map(identify).try_collect()?;
        Ok(files.into_iter().sorted().map(|(bytes, hash)| json!({"bytes": bytes, "xxh3_128": hash})).collect())
    }

    fn settings(&self) -> Result<Map<String, Value>> {
        match self.settings.iter().unique().map(|(key, _)| key).duplicates().next() {
            Some(key) => Err(Error::refused(format!("--set gives {key:?} two values"))),
            None => Ok(self.settings.iter().map(|(key, value)| (key.clone(), value.as_str().into())).collect()),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Contract(Value);

/// The metadata's provenance block, and its key.
fn block<'a>(archive: &Archive, metadata: &'a Metadata) -> Result<Option<(&'static str, &'a Value)>> {
    let is_block =
        |value: &&Value| ["schema", "input", "config", "build"].iter().any(|member| value.get(member).is_some());
    match ["elivagar", "provenance"].into_iter().find_map(|key| Some((key, metadata.0.get(key).filter(is_block)?))) {
        Some((key, block)) if block["schema"].as_f64() != Some(1.0) => Err(archive
            .refusal(format!("the metadata's `{key}` block has schema {}; only schema 1 is known", block["schema"]))),
        found => Ok(found),
    }
}

/// Every value called `dirty`, with its dotted path.
fn dirty_flags<'a>(value: &'a Value, path: &str) -> Vec<(String, &'a Value)> {
    let below = |(key, value): (String, &'a Value)| {
        let path = format!("{path}.{key}");
        if key == "dirty" { vec![(path, value)] } else { dirty_flags(value, &path) }
    };
    match value {
        Value::Object(members) => members.iter().map(|(key, value)| (key.clone(), value)).flat_map(below).collect(),
        Value::Array(items) => {
            items.iter().enumerate().map(|(index, value)| (index.to_string(), value)).flat_map(below).collect()
        }
        _ => Vec::new(),
    }
}

fn differences(path: &str, old: &Value, new: &Value, gated: bool, out: &mut Vec<FieldChange>) {
    match (old, new) {
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            for key in [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).sorted().dedup() {
                let path = format!("{path}.{key}");
                differences(&path, &old[key], &new[key], gated && path != "input.name", out);
            }
        }
        (Value::Array(old), Value::Array(new)) if old.len() == new.len() => {
            old.iter()
                .zip(new)
                .enumerate()
                .for_each(|(index, (old, new))| differences(&format!("{path}.{index}"), old, new, gated, out));
        }
        // 2 and 2.0 are one number. Two integers are compared exactly, since doubles cannot tell large ones apart.
        (Value::Number(a), Value::Number(b)) if a.is_f64() != b.is_f64() && a.as_f64() == b.as_f64() => {}
        _ => out.extend((old != new).then(|| FieldChange {
            path: path.into(),
            old: old.clone(),
            new: new.clone(),
            gated,
        })),
    }
}

impl Contract {
    pub fn of(archive: &Archive, declared: &Declared) -> Result<Self> {
        let metadata = archive.metadata()?;
        let texts = |keys: &[&str]| {
            keys.iter()
                .filter_map(|&key| Some((key.to_owned(), metadata.text(key)?.into())))
                .collect::<Map<String, Value>>()
        };
        let mut contract = match block(archive, &metadata)? {
            Some((key, block)) => {
                json!({"source": key, "input": block["input"], "config": block["config"], "build": block["build"]})
            }
            None => {
                let mut build = texts(&DIAGNOSTIC);
                build.extend([
                    ("container".into(), archive.container_name().into()),
                    ("compression".into(), archive.compression()?.to_string().into()),
                ]);
                json!({"source": "derived", "input": texts(&PLANETILER_INPUT), "config": {}, "build": build})
            }
        };
        let zooms = archive.declared_zooms(&metadata)?;
        contract["archive"] = json!({"min_zoom": zooms.min, "max_zoom": zooms.max});
        contract["set"] = declared.settings()?.into();
        if !declared.inputs.is_empty() {
            let input = &mut contract["input"];
            if !input.is_object() {
                *input = json!({"described": input.take()});
            }
            input["given"] = declared.files()?.into();
        }
        contract.sort_all_objects();
        Ok(Self(contract))
    }

    pub fn parse(text: &str) -> Option<Self> {
        serde_json::from_str(text).ok().filter(Value::is_object).map(Self)
    }

    pub fn to_text(&self) -> String {
        format!("{:#}\n", self.0)
    }

    pub fn json(&self) -> &Value {
        &self.0
    }

    /// Every field that is not null, as its change from an empty contract.
    pub fn facts(&self) -> Vec<FieldChange> {
        Self(json!({})).changes_to(self)
    }

    /// Gated and diagnostic changes alike.
    pub fn changes_to(&self, new: &Self) -> Vec<FieldChange> {
        let mut changes = Vec::new();
        for member in GATED.into_iter().chain(["build"]) {
            differences(member, &self.0[member], &new.0[member], member != "build", &mut changes);
        }
        changes
    }

    /// Says where two builds' provenance differs. A contract that cannot be read is no obstacle here.
    pub fn provenance_warnings(old: &Archive, new: &Archive) -> Vec<String> {
        let [Ok(old), Ok(new)] = [old, new].map(|archive| Self::of(archive, &Declared::default())) else {
            return Vec::new();
        };
        let gated = old.changes_to(&new).into_iter().filter(|field| field.gated);
        gated.map(|field| format!("the archives' provenance differs: {field}")).collect()
    }

    /// Refuses a build that must not become a baseline, and returns warnings about one that may.
    pub fn admit(&self, archive: &Archive) -> Result<Vec<String>> {
        let contract = &self.0;
        let mut warnings = Vec::new();
        for (path, flag) in dirty_flags(&contract["build"], "build") {
            if flag == true {
                let refusal =
                    archive.refusal(format!("{path} is true: no commit can reproduce a build of modified sources"));
                return Err(refusal.hint("commit, build again, bless, then amend the commit with the baseline"));
            }
            warnings
                .extend(flag.is_null().then(|| format!("{path} is null: the build may come from modified sources")));
        }
        if contract["source"] == "elivagar" {
            let locations = &contract["input"]["features"]["locations_on_ways"];
            let tile = &contract["config"]["tile"];
            if locations != true {
                return Err(archive.refusal(format!(
                    "input.features.locations_on_ways is {locations}; an elivagar baseline needs it true"
                )));
            }
            let says = |key: &str, wanted: &str| tile[key].is_null() || tile[key] == wanted;
            if archive.compression()? != Compression::Gzip || !says("compression", "gzip") || !says("format", "mvt") {
                let found = format!("the tiles are {} and config.tile is {tile}", archive.compression()?);
                return Err(archive.refusal(format!("{found}; an elivagar baseline needs gzip MVT")));
            }
        }
        let has_facts = |member: &str| self.facts().iter().any(|fact| fact.gated && fact.path.starts_with(member));
        if !has_facts("input") && !has_facts("set") {
            let advice = "add --input FILE or --set KEY=VALUE to `bless` and `check`";
            warnings.push(format!("nothing identifies the input, so new data will look like a code change; {advice}"));
        }
        Ok(warnings)
    }
}
