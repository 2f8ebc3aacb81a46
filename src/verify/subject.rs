//! What is being verified, and how.

use super::inventory::Inventory;
use super::layer_table::LayerTable;
use super::settings::Settings;
use crate::archive::Archive;
use crate::tile::TileFilter;

pub(super) struct Subject<'a> {
    pub archive: &'a Archive,
    pub settings: &'a Settings,
    pub filter: &'a TileFilter,
    pub layers: &'a LayerTable,
    /// `None` unless the metadata has a well-formed `vector_layers`.
    pub declared_layers: Option<Vec<String>>,
}

impl Subject<'_> {
    pub fn has_seen(&self, layer: &str, inventory: &Inventory) -> bool {
        inventory.layers.contains_key(&self.layers.id(layer))
    }

    pub fn has_line_layer(&self, inventory: &Inventory) -> bool {
        self.settings.line_layers.names.iter().any(|name| self.has_seen(name, inventory))
    }
}
