//! The flags that choose tiles.

use itertools::Itertools;

use super::typed;
use crate::base::support::error::{Error, Result};
use crate::base::tile::{Address, Bounds, TileFilter, Zooms};
use crate::read::archive::Archive;

/// A point in degrees.
#[derive(Clone, Copy)]
struct LonLatArg {
    lon: f64,
    lat: f64,
}

impl LonLatArg {
    /// Returns the tile that contains the point. `zooms` must be exactly one zoom, and not a range.
    fn tile(self, zooms: &[Zooms]) -> Result<Address> {
        match zooms.iter().exactly_one().ok().and_then(|zooms| zooms.single()) {
            Some(z) => Ok(Address::at(self.lon, self.lat, z)),
            None => Err(Error::refused("--at needs exactly one --zoom")),
        }
    }
}

/// Returns the tile that `--at` and `--zoom` choose, for any command.
pub(super) fn tile_at(matches: &clap::ArgMatches) -> Option<Address> {
    let zooms = typed::<Zooms>(matches, "zoom").copied().collect_vec();
    typed::<LonLatArg>(matches, "at").next()?.tile(&zooms).ok()
}

fn lon_lat(text: &str) -> Result<LonLatArg, &'static str> {
    match text.split(',').map(|part| part.trim().parse::<f64>()).collect_tuple() {
        Some((Ok(lon), Ok(lat))) if lon.abs() <= 180.0 && lat.abs() <= 90.0 => Ok(LonLatArg { lon, lat }),
        _ => Err("expected LON,LAT in degrees, longitude first"),
    }
}

#[derive(clap::Args)]
pub(in crate::ui::cli) struct AtArgs {
    /// Instead of Z/X/Y: the tile that contains this point
    #[arg(long, value_name = "LON,LAT", value_parser = lon_lat, allow_hyphen_values = true, requires = "zoom")]
    at: Option<LonLatArg>,
    /// The zoom of --at
    #[arg(long, value_name = "Z", requires = "at")]
    zoom: Option<Zooms>,
}

impl AtArgs {
    /// Returns the tile of `--at`, or `tile`. It is an error to give both.
    pub fn or(&self, tile: Option<Address>) -> Result<Option<Address>> {
        let at = self.at.map(|point| point.tile(self.zoom.as_slice())).transpose()?;
        if at.is_some() && tile.is_some() {
            Err(Error::refused("the tile is given twice: use Z/X/Y or --at"))
        } else {
            Ok(at.or(tile))
        }
    }
}

#[derive(clap::Args)]
pub(in crate::ui::cli) struct TileArgs {
    /// The tile's address
    #[arg(value_name = "Z/X/Y")]
    pub(super) tile: Option<Address>,
    #[command(flatten)]
    at: AtArgs,
}

impl TileArgs {
    pub fn is_given(&self) -> bool {
        self.tile.is_some() || self.at.at.is_some()
    }

    /// Returns the chosen tile. If the archive is a single tile file, the user does not need to give an address.
    pub fn required(&self, archive: Option<&Archive>) -> Result<Address> {
        let tile = archive.and_then(Archive::single_tile).or(self.at.or(self.tile)?);
        tile.ok_or_else(|| Error::refused("no tile is given").hint("give Z/X/Y, or --at LON,LAT --zoom Z"))
    }
}

/// The flags that limit a verdict to an area. For a tile server, `--bbox` can be repeated, and `crawl` also reads both
/// flags to choose which tiles to fetch.
#[derive(clap::Args)]
pub(in crate::ui::cli) struct AreaArgs {
    /// Check only the tiles that touch this box; on a tile server, fetch only those tiles
    #[arg(long, value_name = "W,S,E,N", allow_hyphen_values = true)]
    bbox: Vec<Bounds>,
    /// Check only this zoom, or a range such as 10-14; on a tile server, fetch only those zooms
    #[arg(long, value_name = "Z", value_delimiter = ',')]
    zoom: Vec<Zooms>,
}

impl AreaArgs {
    pub fn has_several_boxes(&self) -> bool {
        self.bbox.len() > 1
    }

    /// Returns a filter with only the first box. The caller must refuse several boxes, except for a tile server.
    pub fn filter(&self) -> TileFilter {
        TileFilter { bounds: self.bbox.first().copied(), zooms: self.zoom.clone(), ..TileFilter::default() }
    }
}

#[derive(clap::Args)]
pub(in crate::ui::cli) struct FilterArgs {
    /// Only this tile; repeatable
    #[arg(long, value_name = "Z/X/Y")]
    tile: Vec<Address>,
    /// Only the tile that contains this point; needs exactly one --zoom
    #[arg(long, value_name = "LON,LAT", value_parser = lon_lat, allow_hyphen_values = true, requires = "zoom")]
    at: Option<LonLatArg>,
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
        if let Some(point) = self.at {
            self.tile.push(point.tile(&self.zoom)?);
        }
        Ok(TileFilter { tiles: self.tile, zooms: self.zoom, bounds: self.bbox, layers: self.layer })
    }
}
