//! `verify.toml`, and the flags that override it.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Deserializer};

use super::landmark::Landmark;
use super::rule::Rule;
use crate::support::error::{Error, Result};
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

/// Where a setting comes from, which decides what a slip in it leads to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Origin {
    Default,
    File,
    Flag,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Vec<String>")]
pub(crate) struct LayerList {
    pub names: Vec<String>,
    pub origin: Origin,
}

impl From<Vec<String>> for LayerList {
    fn from(names: Vec<String>) -> Self {
        Self { names, origin: Origin::File }
    }
}

impl LayerList {
    fn by_default(name: &str) -> Self {
        Self { names: vec![name.to_owned()], origin: Origin::Default }
    }

    fn replace_by_flag(&mut self, flag: Option<Vec<String>>) {
        if let Some(names) = flag {
            *self = Self { names, origin: Origin::Flag };
        }
    }

    pub fn contains(&self, name: &str) -> bool {
        self.names.iter().any(|listed| listed == name)
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    pub allow: BTreeSet<Rule>,
    pub deny: BTreeSet<Rule>,
    pub line_layers: LayerList,
    pub area_layers: LayerList,
    pub geometry_stats: bool,
    pub max_tile_bytes: u64,
    pub known: Vec<Known>,
    pub landmark: Vec<Landmark>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            allow: BTreeSet::new(),
            deny: BTreeSet::new(),
            line_layers: LayerList::by_default("boundaries"),
            area_layers: LayerList::by_default("ocean"),
            geometry_stats: false,
            max_tile_bytes: 500_000,
            known: Vec::new(),
            landmark: Vec::new(),
        }
    }
}

/// What the caller asks for, over the file's settings.
#[derive(Default)]
pub(crate) struct Overrides {
    pub allow: Vec<Rule>,
    pub deny: Vec<Rule>,
    pub line_layers: Option<Vec<String>>,
    pub area_layers: Option<Vec<String>>,
    pub geometry_stats: bool,
}

fn contradiction(rule: &Rule) -> String {
    format!("rule {rule} is both allowed and denied")
}

impl Settings {
    pub const FILE_NAME: &str = "verify.toml";

    /// With no file, the overrides apply to the defaults.
    pub fn resolve(file: Option<&Path>, overrides: Overrides) -> Result<Self> {
        if let Some(rule) = overrides.allow.iter().find(|rule| overrides.deny.contains(rule)) {
            return Err(Error::refused(contradiction(rule)));
        }
        let mut settings = file.map(Self::read).transpose()?.unwrap_or_default();
        settings.allow.retain(|rule| !overrides.deny.contains(rule));
        settings.allow.extend(overrides.allow);
        settings.deny.extend(overrides.deny);
        settings.line_layers.replace_by_flag(overrides.line_layers);
        settings.area_layers.replace_by_flag(overrides.area_layers);
        settings.geometry_stats |= overrides.geometry_stats;
        Ok(settings)
    }

    /// Whether a rule that needs the tiles' footprints is on.
    pub(super) fn compares_tiles(&self) -> bool {
        !self.allow.contains(&Rule::Seam) || !self.allow.contains(&Rule::ZoomGap)
    }

    fn read(path: &Path) -> Result<Self> {
        let file = TomlFile::read(path)?;
        let settings: Self = file.parse()?;
        if let Some(rule) = settings.allow.intersection(&settings.deny).next() {
            let place = file.text().find("deny").unwrap_or(0);
            return Err(file.error(place..place, contradiction(rule)));
        }
        Ok(settings)
    }
}
