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

/// Whether a setting of the provenance block has the wanted value, or is not recorded.
fn is_absent_or(setting: &Value, wanted: &str) -> bool {
    setting.is_null() || *setting == wanted
}

impl Contract {
    /// Refuses a build that must not become a baseline, and returns warnings about one that may.
    pub fn admit(&self, archive: &Archive) -> Result<Vec<String>> {
        let mut warnings = self.require_clean_sources(archive)?;
        if self.json["source"] == "elivagar" {
            self.require_elivagar_settings(archive)?;
        }
        if !self.identifies_input() {
            let advice = "add --input FILE or --set KEY=VALUE to `bless` and `check`, or to dataset.toml";
            warnings.push(format!("nothing identifies the input, so new data will look like a code change; {advice}"));
        }
        Ok(warnings)
    }

    /// Refuses a build whose generator had uncommitted changes. Returns a warning for each `dirty` flag that is null,
    /// which means that the generator could not tell.
    fn require_clean_sources(&self, archive: &Archive) -> Result<Vec<String>> {
        let mut warnings = Vec::new();
        for (path, flag) in dirty_flags(&self.json["build"], "build") {
            if flag == true {
                let refusal =
                    archive.refusal(format!("{path} is true: no commit can reproduce a build of modified sources"));
                return Err(refusal.hint("commit, build again, bless, then amend the commit with the baseline"));
            }
            if flag.is_null() {
                warnings.push(format!("{path} is null: the build may come from modified sources"));
            }
        }
        Ok(warnings)
    }

    /// Refuses a build by the generator elivagar, unless its input had locations on ways and its tiles are gzip MVT.
    fn require_elivagar_settings(&self, archive: &Archive) -> Result<()> {
        let locations = &self.json["input"]["features"]["locations_on_ways"];
        if locations != true {
            let cause =
                format!("input.features.locations_on_ways is {locations}; it must be true for an elivagar baseline");
            return Err(archive.refusal(cause));
        }
        let tile = &self.json["config"]["tile"];
        let declares_gzip_mvt = is_absent_or(&tile["compression"], "gzip") && is_absent_or(&tile["format"], "mvt");
        if archive.compression()? != Compression::Gzip || !declares_gzip_mvt {
            let found = format!("the tiles are {} and config.tile is {tile}", archive.compression()?);
            return Err(archive.refusal(format!("{found}; an elivagar baseline needs gzip MVT")));
        }
        Ok(())
    }

    /// Whether the contract has a gated field that could show that the input data has changed.
    fn identifies_input(&self) -> bool {
        self.facts().iter().any(|fact| fact.gated && (fact.path.starts_with("input") || fact.path.starts_with("set")))
    }
}
