//! The flags that choose tiles.

use itertools::Itertools;

use crate::archive::Archive;
use crate::support::error::{Error, Result};
use crate::tile::{Address, Bounds, MAX_ZOOM, TileFilter, Zooms};

const ZOOMS: std::ops::RangeInclusive<i64> = 0..=MAX_ZOOM as i64;

/// A point in degrees.
#[derive(Clone, Copy)]
struct LonLat {
    lon: f64,
    lat: f64,
}

fn lon_lat(text: &str) -> Result<LonLat, &'static str> {
    match text.split(',').map(|part| part.trim().parse::<f64>()).collect_tuple() {
        Some((Ok(lon), Ok(lat))) if lon.abs() <= 180.0 && lat.abs() <= 90.0 => Ok(LonLat { lon, lat }),
        _ => Err("expected LON,LAT in degrees, longitude first"),
    }
}

#[derive(clap::Args)]
pub(in crate::cli) struct AtArgs {
    /// Instead of Z/X/Y: the tile that holds this point
    #[arg(long, value_name = "LON,LAT", value_parser = lon_lat, allow_hyphen_values = true, requires = "zoom")]
    at: Option<LonLat>,
    /// The zoom of --at
    #[arg(long, value_name = "Z", requires = "at", value_parser = clap::value_parser!(u8).range(ZOOMS))]
    zoom: Option<u8>,
}

impl AtArgs {
    pub fn or(&self, tile: Option<Address>) -> Result<Option<Address>> {
        let at = self.at.zip(self.zoom).map(|(LonLat { lon, lat }, z)| Address::at(lon, lat, z));
        if at.is_some() && tile.is_some() {
            Err(Error::refused("the tile is given twice: use Z/X/Y or --at"))
        } else {
            Ok(at.or(tile))
        }
    }

    /// A lone tile file needs no address.
    pub fn required(&self, tile: Option<Address>, archive: Option<&Archive>) -> Result<Address> {
        let tile = self.or(tile)?;
        archive
            .and_then(Archive::single_tile)
            .or(tile)
            .ok_or_else(|| Error::refused("no tile is given").hint("give Z/X/Y, or --at LON,LAT --zoom Z"))
    }
}

#[derive(clap::Args)]
pub(in crate::cli) struct FilterArgs {
    /// Only this tile; repeatable
    #[arg(long, value_name = "Z/X/Y")]
    tile: Vec<Address>,
    /// Only the tile that holds this point, at one --zoom
    #[arg(long, value_name = "LON,LAT", value_parser = lon_lat, allow_hyphen_values = true, requires = "zoom")]
    at: Option<LonLat>,
    /// Only tiles that touch this box
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true)]
    bbox: Option<Bounds>,
    /// Only this zoom, or a range such as 10-14; repeatable
    #[arg(long, value_name = "Z", value_delimiter = ',')]
    zoom: Vec<Zooms>,
    /// Only this layer; repeatable
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    layer: Vec<String>,
}

impl FilterArgs {
    pub fn into_filter(mut self) -> Result<TileFilter> {
        if let Some(LonLat { lon, lat }) = self.at {
            let z = self.zoom.iter().exactly_one().ok().and_then(|zooms| zooms.single());
            self.tile.push(Address::at(lon, lat, z.ok_or_else(|| Error::refused("--at needs exactly one --zoom"))?));
        }
        Ok(TileFilter { tiles: self.tile, zooms: self.zoom, bounds: self.bbox, layers: self.layer })
    }
}
