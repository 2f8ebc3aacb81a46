//! Describes the layers of one tile, as far as they can be decoded.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::FeatureLooks;
use super::feature::{FeatureFacts, feature_facts};
use crate::base::feature::{FeatureCounts, Geometry, Value};
use crate::base::support::error::Result;
use crate::base::support::text::{lossy, quoted};
use crate::base::tile::Address;
use crate::examine::verify::deepest_zoom;
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt::{self, DEFAULT_VERSION, Fault, Layer};
use crate::snapshot::map_style::MapStyle;

const COMMONEST_VALUES: usize = 5;

#[derive(Serialize)]
pub(crate) struct KeySummary {
    pub key: String,
    pub features: u64,
    pub distinct_values: u64,
    /// The most common values, each with the number of features that have it. In JSON, each is an array of two items.
    pub commonest: Vec<(SpelledValue, u64)>,
}

/// An attribute value as text.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub(crate) struct SpelledValue {
    pub text: String,
    #[serde(skip)]
    pub is_string: bool,
}

impl SpelledValue {
    fn of(value: &Value<'_>) -> Self {
        Self { text: value.to_string(), is_string: matches!(value, Value::String(_)) }
    }
}

#[derive(Serialize)]
pub(crate) struct LayerSummary {
    pub name: String,
    pub version: u32,
    pub extent: u32,
    pub features: u64,
    pub vertices: u64,
    pub types: BTreeMap<&'static str, u64>,
    pub keys: Vec<KeySummary>,
    /// The errors for features and attributes that could not be decoded. These are missing from the vertex, type and
    /// key counts.
    pub faults: Vec<String>,
}

#[derive(Serialize)]
pub(crate) struct TileSummary {
    pub tile: Address,
    pub stored_bytes: u64,
    pub bytes: u64,
    pub layers: Vec<LayerSummary>,
    pub faults: Vec<String>,
}

/// A tile that has been read.
pub(crate) struct OpenTile<'a> {
    archive: &'a Archive,
    entry: Entry,
    /// The decompressed tile. It is empty if the blob cannot be decompressed.
    bytes: Vec<u8>,
    /// Why the blob cannot be decompressed, if it cannot.
    blob_fault: Option<String>,
}

/// The layers of a tile that could be parsed, and an error for each of the others.
struct ParsedLayers<'t> {
    layers: Vec<Layer<'t>>,
    faults: Vec<Fault>,
}

impl<'a> OpenTile<'a> {
    pub fn read(archive: &'a Archive, tile: Address) -> Result<Self> {
        let entry = archive.entry(tile)?;
        let mut reader = Reader::new(archive);
        let inflated = reader.read(&entry)?.inflate();
        let blob_fault = inflated.as_ref().err().map(ToString::to_string);
        Ok(Self { archive, entry, bytes: inflated.unwrap_or_default().to_vec(), blob_fault })
    }

    /// Parses all layers, or only those named `only`. Fails if no layer has that name, not even a malformed one.
    fn layers(&self, only: Option<&str>) -> Result<ParsedLayers<'_>> {
        let (mut layers, faults): (Vec<Layer<'_>>, Vec<Fault>) =
            mvt::layers(&self.bytes).map(|layer| Layer::parse(layer?)).partition_result();
        if let Some(name) = only {
            let names = layers.iter().map(|layer| lossy(layer.name())).join(", ");
            layers.retain(|layer| layer.name() == name.as_bytes());
            if layers.is_empty() && !faults.iter().any(|fault| fault.layer.as_deref() == only) {
                let refusal = self.archive.tile_refusal(&self.entry, format!("there is no layer {}", quoted(name)));
                return Err(refusal.hint(format!("its layers: {names}")));
            }
        }
        Ok(ParsedLayers { layers, faults })
    }

    pub fn facts(&self, only_layer: Option<&str>) -> Result<TileSummary> {
        let parsed = self.layers(only_layer)?;
        Ok(TileSummary {
            tile: self.entry.address(),
            stored_bytes: self.entry.blob.size.into(),
            bytes: self.bytes.len() as u64,
            layers: parsed.layers.iter().map(layer_facts).collect(),
            faults: self.blob_fault.iter().cloned().chain(parsed.faults.iter().map(Fault::to_string)).collect(),
        })
    }

    /// Returns how `style` draws each chosen feature. Features that cannot be decoded are skipped.
    pub fn looks(
        &self,
        style: &MapStyle,
        only_layer: Option<&str>,
        only_feature: Option<usize>,
    ) -> Result<Vec<FeatureLooks>> {
        let deepest = style.deepest_zoom(deepest_zoom(self.archive)?);
        let zooms = style.zooms_served_by(self.entry.address().z, deepest);
        let mut looks = Vec::new();
        for layer in self.layers(only_layer)?.layers {
            let indices = (0..layer.features.len()).filter(|index| only_feature.is_none_or(|only| only == *index));
            looks.extend(indices.filter_map(|index| FeatureLooks::of(&layer, index, style, zooms.clone())));
        }
        Ok(looks)
    }

    pub fn feature(&self, layer: &str, index: usize) -> Result<FeatureFacts> {
        match self.layers(Some(layer))?.layers.iter().find(|layer| index < layer.features.len()) {
            Some(layer) => Ok(feature_facts(layer, index)),
            None => {
                let cause = format!("layer {} has no feature {index}; features are numbered from 0", quoted(layer));
                Err(self.archive.tile_refusal(&self.entry, cause))
            }
        }
    }
}

fn layer_facts(layer: &Layer<'_>) -> LayerSummary {
    let mut facts = LayerSummary {
        name: lossy(layer.name()),
        version: layer.version.unwrap_or(DEFAULT_VERSION),
        extent: layer.extent(),
        features: layer.features.len() as u64,
        vertices: 0,
        types: BTreeMap::new(),
        keys: Vec::new(),
        faults: Vec::new(),
    };
    let mut geometry = Geometry::default();
    let mut counts = FeatureCounts::default();
    let mut value_counts: BTreeMap<&[u8], BTreeMap<SpelledValue, u64>> = BTreeMap::new();
    for index in 0..layer.features.len() {
        let feature = match layer.feature(index, &mut geometry) {
            Ok(feature) => feature,
            Err(fault) => {
                facts.faults.push(fault.to_string());
                continue;
            }
        };
        counts.add(feature.kind(), &geometry);
        for attribute in layer.attributes(&feature) {
            match attribute {
                Ok((key, value)) => {
                    *value_counts.entry(key).or_default().entry(SpelledValue::of(value)).or_default() += 1
                }
                Err(cause) => facts.faults.push(cause.within(layer.bytes, Some(index)).to_string()),
            }
        }
    }
    facts.vertices = counts.vertices;
    for (kind, features) in counts.by_type {
        *facts.types.entry(kind.name()).or_default() += features;
    }
    facts.keys = value_counts.into_iter().map(|(key, counts)| key_facts(key, counts)).collect();
    facts
}

fn key_facts(key: &[u8], counts: BTreeMap<SpelledValue, u64>) -> KeySummary {
    KeySummary {
        key: lossy(key),
        features: counts.values().sum(),
        distinct_values: counts.len() as u64,
        commonest: counts.into_iter().sorted_by_key(|(_, count)| Reverse(*count)).take(COMMONEST_VALUES).collect(),
    }
}
