//! Reads what an archive declares about itself in its header or its metadata. The declarations may be wrong.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Archive, Metadata, unsupported_tile_type};
use crate::base::support::error::Result;
use crate::base::tile::Bounds;
use crate::read::format::TileFormat;

const RASTER_FORMATS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "avif"];

/// The minimum and maximum zoom that an archive declares. The metadata may leave out either of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DeclaredZooms {
    pub min: Option<u8>,
    pub max: Option<u8>,
}

/// One member of `vector_layers`.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct DeclaredLayer {
    pub name: String,
    pub min_zoom: Option<u8>,
    pub max_zoom: Option<u8>,
    /// Each key with its description, which is usually a type such as `String`.
    pub fields: BTreeMap<String, String>,
}

impl DeclaredLayer {
    fn parse(layer: &Value) -> Option<Self> {
        let fields = match layer.get("fields") {
            Some(fields) => fields.as_object()?.iter().map(|(key, value)| (key.clone(), as_text(value))).collect(),
            None => BTreeMap::new(),
        };
        Some(Self {
            name: layer["id"].as_str()?.to_owned(),
            min_zoom: parse_zoom(&as_text(&layer["minzoom"])),
            max_zoom: parse_zoom(&as_text(&layer["maxzoom"])),
            fields,
        })
    }
}

/// Returns a string without its quotes, and any other value as JSON.
fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Parses a zoom that is written as `5` or as `5.0`.
pub(super) fn parse_zoom(text: &str) -> Option<u8> {
    let number: f64 = text.trim().parse().ok()?;
    Some(number as u8).filter(|&zoom| f64::from(zoom) == number)
}

impl Metadata {
    /// Returns the layers that `vector_layers` declares, or a message that says what is wrong with it.
    pub fn vector_layers(&self) -> Result<Vec<DeclaredLayer>, String> {
        let layers = self.0.get("vector_layers").ok_or("vector_layers is missing")?;
        let layers = layers.as_array().ok_or("vector_layers is not an array")?;
        let mut declared = Vec::new();
        for (index, layer) in layers.iter().enumerate() {
            let Some(layer) = DeclaredLayer::parse(layer) else {
                return Err(format!(
                    "vector_layers[{index}] needs a string `id`, and `fields`, if present, must be an object"
                ));
            };
            declared.push(layer);
        }
        Ok(declared)
    }

    /// The names in [`Metadata::vector_layers`].
    pub fn declared_layers(&self) -> Result<Vec<String>, String> {
        Ok(self.vector_layers()?.into_iter().map(|layer| layer.name).collect())
    }

    /// Returns MLT if `format` or TileJSON's `encoding` names it, as `mlt` or as a media type. An image format is an
    /// error, and anything else gives `None`.
    pub(super) fn tile_format(&self) -> Result<Option<TileFormat>, String> {
        if let Some(format) = self.text_with_any("format", &RASTER_FORMATS) {
            return Err(unsupported_tile_type(format));
        }
        let is_mlt = self.text_with_any("format", &["mlt", "maplibre"]).is_some()
            || self.text_with_any("encoding", &["mlt"]).is_some();
        Ok(is_mlt.then_some(TileFormat::Mlt))
    }

    /// Returns the text of a member if it contains any of `words`, in upper or lower case.
    fn text_with_any(&self, key: &str, words: &[&str]) -> Option<String> {
        self.text(key).filter(|text| words.iter().any(|word| text.to_lowercase().contains(word)))
    }
}

impl Archive {
    /// Returns the minimum and maximum zoom that the header or the metadata declares.
    pub fn declared_zooms(&self, metadata: &Metadata) -> Result<DeclaredZooms> {
        if let Some(header) = self.header() {
            return Ok(DeclaredZooms { min: Some(header.min_zoom), max: Some(header.max_zoom) });
        }
        Ok(DeclaredZooms {
            min: self.zoom_in_metadata(metadata, "minzoom")?,
            max: self.zoom_in_metadata(metadata, "maxzoom")?,
        })
    }

    /// Parses `minzoom` or `maxzoom`. A missing or empty member gives `None`, and any other text must be a zoom.
    fn zoom_in_metadata(&self, metadata: &Metadata, key: &str) -> Result<Option<u8>> {
        let Some(text) = metadata.text(key).filter(|text| !text.is_empty()) else { return Ok(None) };
        match parse_zoom(&text) {
            Some(zoom) => Ok(Some(zoom)),
            None => Err(self.refusal(format!("the metadata's {key} is {text:?}, which is not a zoom"))),
        }
    }

    /// Returns the bounds that the header or the metadata declares. Bounds that are not four numbers give `None` here,
    /// because they count as a fault of the metadata.
    pub fn declared_bounds(&self, metadata: &Metadata) -> Option<Bounds> {
        match self.header() {
            Some(header) => Some(header.bounds),
            None => metadata.bounds().unwrap_or_default(),
        }
    }
}
