//! Works out which tiles the style's source requests, and whether MapLibre can read them.

use std::ops::RangeInclusive;

use serde_json::Value as Json;

use super::record::with_plain_numbers;
use super::{MAX_MAP_ZOOM, MapStyle, Painter};
use crate::base::support::text::quoted;
use crate::read::format::TileFormat;

/// The only `tileSize` that MapLibre accepts for a vector source.
const TILE_SIZE: f64 = 512.0;

/// Returns whether the source lists its tile URLs itself. In that case, no TileJSON supplies the members that it omits.
pub(super) fn lacks_tile_json(source: &Json) -> bool {
    source["url"].is_null() && source["tiles"].is_array()
}

pub(super) fn has_wrong_tile_size(source: &Json) -> bool {
    !source["tileSize"].is_null() && source["tileSize"].as_f64() != Some(TILE_SIZE)
}

impl MapStyle {
    /// Returns the JSON of the source that corresponds to the archive.
    fn own_source(&self) -> &Json {
        &self.json["sources"][&self.source]
    }

    /// Returns the names and values of the source's members that decide where its tiles are drawn.
    pub fn placing(&self) -> [(&'static str, Json); 2] {
        let source = self.own_source();
        [("bounds", with_plain_numbers(&source["bounds"])), ("scheme", (source["scheme"] == "tms").into())]
    }

    /// Returns the highest zoom of the tiles that the style requests from an archive whose highest zoom is `deepest`.
    /// If the result is higher than `deepest`, MapLibre requests tiles that do not exist, and the map is blank there.
    pub fn deepest_zoom(&self, deepest: u8) -> u8 {
        let source = self.own_source();
        let asked = match source["maxzoom"].as_f64() {
            Some(zoom) => zoom as u8,
            None if lacks_tile_json(source) => MAX_MAP_ZOOM.max(deepest),
            None => deepest,
        };
        // If a tile is missing, a sparse source uses the nearest ancestor that exists.
        if source["sparse"] == true { asked.min(deepest) } else { asked }
    }

    /// Returns the zooms of the map at which tiles of zoom `z` are drawn. The range is empty if the style never
    /// requests those tiles. `deepest` is the result of [`MapStyle::deepest_zoom`].
    pub fn zooms_served_by(&self, z: u8, deepest: u8) -> RangeInclusive<u8> {
        let lowest = self.own_source()["minzoom"].as_f64().map_or(0, |zoom| zoom as u8);
        let last = if z == deepest { z.max(MAX_MAP_ZOOM) } else { z };
        if (lowest..=deepest).contains(&z) { z..=last } else { RangeInclusive::new(1, 0) }
    }

    /// Returns whether a style layer draws from tiles of zoom `z`, in an archive whose highest zoom is `deepest`.
    pub fn reads_zoom(&self, painter: &Painter, z: u8, deepest: u8) -> bool {
        self.zooms_served_by(z, self.deepest_zoom(deepest)).any(|zoom| painter.is_active(zoom))
    }

    /// Returns the reason why MapLibre cannot draw anything from tiles of this format, or `None` if it can read them.
    pub fn why_unreadable(&self, format: TileFormat) -> Option<String> {
        let source = self.own_source();
        let name = format!("the source {} of {}", quoted(&self.source), self.path.display());
        if has_wrong_tile_size(source) {
            return Some(format!("{name} has a `tileSize` of {}, and MapLibre accepts only 512", source["tileSize"]));
        }
        let expected = match source["encoding"].as_str() {
            Some("mlt") => TileFormat::Mlt,
            // The TileJSON supplies the encoding, and it is assumed to be right.
            None if !lacks_tile_json(source) => format,
            _ => TileFormat::Mvt,
        };
        (expected != format).then(|| format!("{name} has the `encoding` {expected}, and the tiles are {format}"))
    }
}
