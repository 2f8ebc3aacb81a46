//! Reads what an archive declares about itself in its header or its metadata. The declarations may be wrong.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Archive, Metadata, unsupported_tile_type};
use crate::base::support::error::Result;
use crate::base::tile::Bounds;
use crate::read::format::TileFormat;

const RASTER_FORMATS: [&str; 5] = ["png", "jpg", "jpeg", "webp", "avif"];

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
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let fields = match layer.get("fields") {
            Some(fields) => fields.as_object()?.iter().map(|(key, value)| (key.clone(), text(value))).collect(),
            None => BTreeMap::new(),
        };
        Some(Self {
            name: layer["id"].as_str()?.to_owned(),
            min_zoom: parse_zoom(&text(&layer["minzoom"])),
            max_zoom: parse_zoom(&text(&layer["maxzoom"])),
            fields,
        })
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
        let parse = |(index, layer): (usize, &Value)| {
            DeclaredLayer::parse(layer).ok_or_else(|| {
                format!("vector_layers[{index}] needs a string `id`, and `fields`, if present, must be an object")
            })
        };
        layers.iter().enumerate().map(parse).collect()
    }

    /// The names in [`Metadata::vector_layers`].
    pub fn declared_layers(&self) -> Result<Vec<String>, String> {
        Ok(self.vector_layers()?.into_iter().map(|layer| layer.name).collect())
    }

    /// Returns MLT if `format` or TileJSON's `encoding` names it, as `mlt` or as a media type. An image format is an
    /// error, and anything else gives `None`.
    pub(super) fn tile_format(&self) -> Result<Option<TileFormat>, String> {
        let mentions = |key: &str, names: &[&str]| {
            self.text(key).filter(|text| names.iter().any(|name| text.to_lowercase().contains(name)))
        };
        if let Some(format) = mentions("format", &RASTER_FORMATS) {
            return Err(unsupported_tile_type(format));
        }
        let is_mlt = mentions("format", &["mlt", "maplibre"]).or_else(|| mentions("encoding", &["mlt"])).is_some();
        Ok(is_mlt.then_some(TileFormat::Mlt))
    }
}

impl Archive {
    /// Returns the minimum and maximum zoom that the header or the metadata declares.
    pub fn declared_zooms(&self, metadata: &Metadata) -> Result<DeclaredZooms> {
        if let Some(header) = self.header() {
            return Ok(DeclaredZooms { min: Some(header.min_zoom), max: Some(header.max_zoom) });
        }
        let zoom = |key: &str| {
            let Some(text) = metadata.text(key).filter(|text| !text.is_empty()) else { return Ok(None) };
            let refusal = || self.refusal(format!("the metadata's {key} is {text:?}, which is not a zoom"));
            parse_zoom(&text).map(Some).ok_or_else(refusal)
        };
        Ok(DeclaredZooms { min: zoom("minzoom")?, max: zoom("maxzoom")? })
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
