//! What is being verified, and how.

use std::collections::BTreeMap;

use super::contents::Contents;
use super::layer_table::{LayerId, LayerTable};
use super::scan_runs::ScanRuns;
use super::settings::Settings;
use super::style_watch::StyleWatch;
use super::zooms::occupied_zooms;
use crate::base::feature::Value;
use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, Bounds, TileFilter, Zooms};
use crate::read::archive::{Archive, DeclaredLayer, Metadata, Reader};
use crate::read::format::mvt::{self, Feature, Layer};

pub(super) type Attributes = BTreeMap<String, Value<'static>>;

pub(super) struct Verification<'a> {
    pub archive: &'a Archive,
    pub settings: &'a Settings,
    pub filter: &'a TileFilter,
    pub runs: ScanRuns,
    pub layers: LayerTable,
    /// Empty if it cannot be read.
    pub metadata: Metadata,
    /// `None` unless the metadata has a well-formed `vector_layers`.
    pub declared_layers: Option<Vec<DeclaredLayer>>,
    pub bounds: Option<Bounds>,
    /// Those that have tiles.
    pub zooms: Option<Zooms>,
    pub style: Option<StyleWatch<'a>>,
    /// What the judged tiles hold. It stays empty until the scan is over.
    pub contents: Contents,
}

impl<'a> Verification<'a> {
    pub fn new(archive: &'a Archive, settings: &'a Settings, filter: &'a TileFilter) -> Result<Self> {
        let metadata = archive.metadata().unwrap_or_default();
        let zooms = occupied_zooms(archive)?;
        Ok(Self {
            archive,
            settings,
            filter,
            runs: ScanRuns::new(filter, settings.compares_tiles()),
            layers: LayerTable::default(),
            declared_layers: metadata.vector_layers().ok(),
            bounds: archive.declared_bounds(&metadata),
            zooms,
            style: settings
                .style
                .as_ref()
                .zip(zooms)
                .map(|(style, zooms)| StyleWatch::new(style, settings.sprites.as_ref(), zooms.max)),
            metadata,
            contents: Contents::default(),
        })
    }

    /// Whether the tiles have real addresses. The address of a lone tile's file is made up.
    pub fn has_addresses(&self) -> bool {
        self.archive.single_tile().is_none()
    }

    pub fn is_narrowed_to_tiles(&self) -> bool {
        !self.filter.tiles.is_empty() || !self.filter.zooms.is_empty() || self.filter.bounds.is_some()
    }

    /// Whether a tile that is not read, at a zoom that is, is absent.
    pub fn reads_whole_zooms(&self) -> bool {
        self.filter.tiles.is_empty() && self.filter.bounds.is_none()
    }

    pub fn is_judged(&self, tile: Address) -> bool {
        self.runs.is_judged(tile.id()) && self.filter.select(tile.ids()).tiles() > 0
    }

    /// Whether the archive is known to lack a tile. A tile that damage puts out of reach is not absent.
    pub fn is_absent(&self, tile: Address) -> bool {
        self.archive.entries_with_faults(&[tile.ids()]).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// Reads one feature again, so that a finding can describe it. `None` if that fails.
    pub fn attributes_of(&self, tile: Address, layer: LayerId, index: usize) -> Option<Attributes> {
        let entry = self.archive.entries_with_faults(&[tile.ids()]).ok()?.next()?.ok()?;
        let mut reader = Reader::new(self.archive);
        let name = self.layers.name(layer);
        let mut layers = mvt::layers(reader.tile(&entry).ok()?).flatten().flat_map(Layer::parse);
        let layer = layers.find(|layer| lossy(layer.name()) == name)?;
        let feature = Feature::parse(layer.features.get(index)?).ok()?;
        let attributes = layer.attributes(&feature).flatten();
        Some(attributes.map(|(key, value)| (lossy(key), value.clone().by_value().into_owned())).collect())
    }

    pub fn has_seen(&self, layer: &str) -> bool {
        self.contents.layers.contains_key(&self.layers.id(layer))
    }

    pub fn declared_layer(&self, name: &str) -> Option<&DeclaredLayer> {
        self.declared_layers.iter().flatten().find(|layer| layer.name == name)
    }

    /// Whether a layer is seen or declared. One that `--layer` leaves out counts as seen if a tile has it.
    pub fn knows_layer(&self, name: &str) -> bool {
        self.has_seen(name) || self.layers.was_passed_over(name) || self.declared_layer(name).is_some()
    }

    pub fn has_line_layer(&self) -> bool {
        self.settings.line_layers.names.iter().any(|name| self.has_seen(name))
    }
}
