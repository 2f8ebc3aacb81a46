//! A dataset's adjustments to the canonical form.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::support::error::Result;
use crate::support::toml_file::TomlFile;

const EVERY_LAYER: &str = "*";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Policy {
    pub ordered_layers: BTreeSet<String>,
    pub ignore_ids: BTreeSet<String>,
    pub ignore_attributes: BTreeSet<String>,
    pub numbers_by_value: bool,
    pub any_ring_start: bool,
}

fn names_layer(names: &BTreeSet<String>, layer: &[u8]) -> bool {
    !names.is_empty() && names.iter().any(|name| name == EVERY_LAYER || name.as_bytes() == layer)
}

impl Policy {
    pub fn read(path: &Path) -> Result<Self> {
        TomlFile::read(path)?.parse()
    }

    pub fn read_optional(path: &Path) -> Result<Self> {
        TomlFile::read_optional(path)?.parse()
    }

    /// The text of its store object.
    pub fn to_text(&self) -> String {
        serde_json::to_string_pretty(self).expect("a policy is plain data") + "\n"
    }

    pub fn is_ordered(&self, layer: &[u8]) -> bool {
        names_layer(&self.ordered_layers, layer)
    }

    pub fn ignores_ids(&self, layer: &[u8]) -> bool {
        names_layer(&self.ignore_ids, layer)
    }

    #[inline]
    pub fn ignores_key(&self, key: &[u8]) -> bool {
        !self.ignore_attributes.is_empty() && self.ignore_attributes.iter().any(|name| name.as_bytes() == key)
    }
}
