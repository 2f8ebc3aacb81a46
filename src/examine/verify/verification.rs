//! The inputs of one run of `verify`, and the questions that rules ask about them.

use std::collections::BTreeMap;

use super::contents::Contents;
use super::layer_table::{LayerId, LayerTable};
use super::scan_runs::ScanRuns;
use super::settings::VerifySettings;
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
    pub settings: &'a VerifySettings,
    pub filter: &'a TileFilter,
    pub runs: ScanRuns,
    pub layers: LayerTable,
    /// The archive's metadata. It is empty if it cannot be read.
    pub metadata: Metadata,
    /// The layers in `vector_layers`, or `None` if that is missing or malformed.
    pub declared_layers: Option<Vec<DeclaredLayer>>,
    pub bounds: Option<Bounds>,
    /// The range from the lowest to the highest zoom that has tiles, or `None` if there are no tiles.
    pub zooms: Option<Zooms>,
    pub style: Option<StyleWatch<'a>>,
    /// What the judged tiles contain. It stays empty until the scan is over.
    pub contents: Contents,
}

impl<'a> Verification<'a> {
    pub fn new(archive: &'a Archive, settings: &'a VerifySettings, filter: &'a TileFilter) -> Result<Self> {
        let metadata = archive.metadata().unwrap_or_default();
        let zooms = occupied_zooms(archive)?;
        let style = match (&settings.style, zooms) {
            (Some(style), Some(zooms)) => Some(StyleWatch::new(style, settings.sprites.as_ref(), zooms.max)),
            _ => None,
        };
        Ok(Self {
            archive,
            settings,
            filter,
            runs: ScanRuns::new(filter, settings.compares_tiles()),
            layers: LayerTable::default(),
            declared_layers: metadata.vector_layers().ok(),
            bounds: archive.declared_bounds(&metadata),
            zooms,
            style,
            metadata,
            contents: Contents::default(),
        })
    }

    /// Whether the tiles have real addresses. A single tile file has only a made-up address.
    pub fn has_addresses(&self) -> bool {
        self.archive.single_tile().is_none()
    }

    /// Whether the filter selects by tile, zoom or bounding box, as opposed to only by layer.
    pub fn is_narrowed_to_tiles(&self) -> bool {
        !self.filter.tiles.is_empty() || !self.filter.zooms.is_empty() || self.filter.bounds.is_some()
    }

    /// Whether the scan reads every tile of the zooms that it reads. Only then is a tile that it did not see absent.
    pub fn reads_whole_zooms(&self) -> bool {
        self.filter.tiles.is_empty() && self.filter.bounds.is_none()
    }

    /// Whether the filter selects a tile, so that findings in it are reported.
    pub fn is_judged(&self, tile: Address) -> bool {
        self.runs.is_judged(tile.id()) && self.filter.select(tile.ids()).tiles() > 0
    }

    /// Whether the archive is known to lack a tile. A tile that cannot be looked up because of damage is not absent.
    pub fn is_absent(&self, tile: Address) -> bool {
        self.archive.entries_with_faults(&[tile.ids()]).is_ok_and(|mut entries| entries.next().is_none())
    }

    /// Reads one feature's attributes again, so that a finding can describe it. Returns `None` if that fails.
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

    /// Whether a layer is in a tile or is declared in the metadata. That includes a layer that `--layer` excludes.
    pub fn knows_layer(&self, name: &str) -> bool {
        self.has_seen(name) || self.layers.was_filtered_out(name) || self.declared_layer(name).is_some()
    }

    pub fn has_line_layer(&self) -> bool {
        self.settings.line_layers.names.iter().any(|name| self.has_seen(name))
    }
}
