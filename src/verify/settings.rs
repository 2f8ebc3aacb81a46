//! `verify.toml`, and the flags that override it.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Deserializer};

use super::{Rule, Severity};
use crate::support::error::Result;
use crate::support::toml_file::TomlFile;
use crate::tile::Address;

/// An exception: findings of a rule that are accepted, in one layer, one tile, or both.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Known {
    pub rule: Rule,
    pub layer: Option<String>,
    #[serde(default, deserialize_with = "address")]
    pub tile: Option<Address>,
    #[serde(rename = "note")]
    _note: Option<String>,
}

fn address<'de, D: Deserializer<'de>>(text: D) -> Result<Option<Address>, D::Error> {
    String::deserialize(text)?.parse().map(Some).map_err(serde::de::Error::custom)
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub allow: BTreeSet<Rule>,
    pub deny: BTreeSet<Rule>,
    pub line_layers: Vec<String>,
    pub area_layers: Vec<String>,
    pub geometry_stats: bool,
    pub known: Vec<Known>,
}

impl Default for Settings {
    fn default() -> Self {
        let line_layers = vec!["boundaries".into()];
        let area_layers = vec!["ocean".into()];
        Self {
            allow: BTreeSet::new(),
            deny: BTreeSet::new(),
            line_layers,
            area_layers,
            geometry_stats: false,
            known: Vec::new(),
        }
    }
}

impl Settings {
    pub fn read(path: &Path) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let settings: Self = file.parse()?;
        match settings.allow.intersection(&settings.deny).next() {
            Some(rule) => {
                Err(file
                    .error(file.text().find("deny").unwrap_or(0)..0, format!("rule {rule} is both allowed and denied")))
            }
            None => Ok(settings),
        }
    }

    pub fn is_line_layer(&self, name: &str) -> bool {
        self.line_layers.iter().any(|layer| layer == name)
    }

    pub fn is_area_layer(&self, name: &str) -> bool {
        self.area_layers.iter().any(|layer| layer == name)
    }

    pub fn severity(&self, rule: Rule, layer: Option<&str>) -> Severity {
        match rule {
            _ if self.deny.contains(&rule) => Severity::Error,
            Rule::Palindrome | Rule::Spur | Rule::Degenerate => Severity::Warning,
            Rule::SelfIntersection if !layer.is_some_and(|name| self.is_area_layer(name)) => Severity::Warning,
            _ => Severity::Error,
        }
    }
}
