//! Which tiles the style's source asks for, and whether it can read them.

use std::ops::RangeInclusive;

use serde_json::Value as Json;

use super::record::with_plain_numbers;
use super::{MAX_MAP_ZOOM, MapStyle, Painter};
use crate::base::support::text::quoted;
use crate::read::format::TileFormat;

/// MapLibre accepts no other size for a vector source.
const TILE_SIZE: f64 = 512.0;

/// Whether the source lists its tiles itself. No TileJSON then fills in what it leaves out.
pub(super) fn lacks_tile_json(source: &Json) -> bool {
    source["url"].is_null() && source["tiles"].is_array()
}

pub(super) fn has_wrong_tile_size(source: &Json) -> bool {
    !source["tileSize"].is_null() && source["tileSize"].as_f64() != Some(TILE_SIZE)
}

impl MapStyle {
    fn own_source(&self) -> &Json {
        &self.json["sources"][&self.source]
    }

    /// The members of the source that decide where its tiles are drawn, by their names.
    pub fn placing(&self) -> [(&'static str, Json); 2] {
        let source = self.own_source();
        [("bounds", with_plain_numbers(&source["bounds"])), ("scheme", (source["scheme"] == "tms").into())]
    }

    /// The deepest tiles that the style asks for, of an archive whose own are at `deepest`. If the result is deeper
    /// than that, MapLibre asks for tiles that do not exist, and the map is blank there.
    pub fn deepest_zoom(&self, deepest: u8) -> u8 {
        let source = self.own_source();
        let asked = match source["maxzoom"].as_f64() {
            Some(zoom) => zoom as u8,
            None if lacks_tile_json(source) => MAX_MAP_ZOOM.max(deepest),
            None => deepest,
        };
        // A sparse source falls back on the nearest tile above a missing one.
        if source["sparse"] == true { asked.min(deepest) } else { asked }
    }

    /// The zooms of the map that tiles of zoom `z` are drawn at. `deepest` is as from [`MapStyle::deepest_zoom`].
    pub fn zooms_served_by(&self, z: u8, deepest: u8) -> RangeInclusive<u8> {
        let shallowest = self.own_source()["minzoom"].as_f64().map_or(0, |zoom| zoom as u8);
        let last = if z == deepest { z.max(MAX_MAP_ZOOM) } else { z };
        if (shallowest..=deepest).contains(&z) { z..=last } else { RangeInclusive::new(1, 0) }
    }

    /// Whether a style layer draws from tiles of zoom `z`, of an archive whose deepest zoom is `deepest`.
    pub fn reads_zoom(&self, painter: &Painter, z: u8, deepest: u8) -> bool {
        self.zooms_served_by(z, self.deepest_zoom(deepest)).any(|zoom| painter.is_active(zoom))
    }

    /// Says why MapLibre could draw nothing at all from tiles of this format, if that is so.
    pub fn why_unreadable(&self, format: TileFormat) -> Option<String> {
        let source = self.own_source();
        let name = format!("the source {} of {}", quoted(&self.source), self.path.display());
        if has_wrong_tile_size(source) {
            return Some(format!("{name} has a `tileSize` of {}, and MapLibre accepts only 512", source["tileSize"]));
        }
        let expected = match source["encoding"].as_str() {
            Some("mlt") => TileFormat::Mlt,
            None if !lacks_tile_json(source) => format,
            _ => TileFormat::Mvt,
        };
        (expected != format).then(|| format!("{name} has the `encoding` {expected}, and the tiles are {format}"))
    }
}
