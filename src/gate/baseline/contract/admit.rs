//! Decides which builds may become a baseline.

use serde_json::Value;

use super::Contract;
use crate::base::support::error::Result;
use crate::read::archive::{Archive, Compression};

/// Returns every value whose key is `dirty`, with its dotted path.
fn dirty_flags<'a>(value: &'a Value, path: &str) -> Vec<(String, &'a Value)> {
    let members: Vec<(String, &Value)> = match value {
        Value::Object(members) => members.iter().map(|(key, value)| (key.clone(), value)).collect(),
        Value::Array(items) => items.iter().enumerate().map(|(index, value)| (index.to_string(), value)).collect(),
        _ => Vec::new(),
    };
    let mut flags = Vec::new();
    for (key, member) in members {
        let path = format!("{path}.{key}");
        if key == "dirty" {
            flags.push((path, member));
        } else {
            flags.extend(dirty_flags(member, &path));
        }
    }
    flags
}

impl Contract {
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
            if flag.is_null() {
                warnings.push(format!("{path} is null: the build may come from modified sources"));
            }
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
            let advice = "add --input FILE or --set KEY=VALUE to `bless` and `check`, or to dataset.toml";
            warnings.push(format!("nothing identifies the input, so new data will look like a code change; {advice}"));
        }
        Ok(warnings)
    }
}
