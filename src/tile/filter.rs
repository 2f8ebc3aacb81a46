//! Narrows a command to some tiles and layers.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::selection::{TileBox, TileSelection};
use super::{Address, Ids, MAX_ZOOM, clip, zoom_ids, zoom_of};

/// A box in degrees. West beyond east crosses the antimeridian.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
        if let Some(&[west, south, east, north]) = numbers.as_deref() {
            let longitudes_are_valid = west.abs() <= 180.0 && east.abs() <= 180.0;
            let latitudes_are_valid = -90.0 <= south && south <= north && north <= 90.0;
            if longitudes_are_valid && latitudes_are_valid {
                return Ok(Self { west, south, east, north });
            }
        }
        Err("expected WEST,SOUTH,EAST,NORTH in degrees, with south not above north".into())
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.west, self.south, self.east, self.north)
    }
}

/// One zoom or an inclusive range of them: `12` or `10-14`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Zooms {
    pub min: u8,
    pub max: u8,
}

impl FromStr for Zooms {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (min, max) = text.split_once('-').unwrap_or((text, text));
        match (min.parse(), max.parse()) {
            (Ok(min), Ok(max)) if min <= max && max <= MAX_ZOOM => Ok(Self { min, max }),
            _ => Err(format!("expected a zoom from 0 to {MAX_ZOOM}, or a range such as 10-14")),
        }
    }
}

impl fmt::Display for Zooms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.single() {
            Some(z) => write!(f, "{z}"),
            None => write!(f, "{}-{}", self.min, self.max),
        }
    }
}

impl Zooms {
    pub fn single(self) -> Option<u8> {
        (self.min == self.max).then_some(self.min)
    }

    pub fn contains(self, z: u8) -> bool {
        (self.min..=self.max).contains(&z)
    }

    /// `z3, z7-14`, from zooms that ascend.
    pub fn in_words(zooms: impl IntoIterator<Item = u8>) -> String {
        Self::merged(zooms).map(|zooms| format!("z{zooms}")).join(", ")
    }

    /// The fewest ranges that hold these zooms, which must ascend.
    pub fn merged(zooms: impl IntoIterator<Item = u8>) -> impl Iterator<Item = Self> {
        let singles = zooms.into_iter().map(|z| Self { min: z, max: z });
        singles.coalesce(|a, b| if a.max + 1 == b.min { Ok(Self { min: a.min, max: b.max }) } else { Err((a, b)) })
    }
}

/// A tile must meet every condition that is given.
#[derive(Clone, Debug, Default)]
pub(crate) struct TileFilter {
    pub tiles: Vec<Address>,
    pub zooms: Vec<Zooms>,
    pub bounds: Option<Bounds>,
    pub layers: Vec<String>,
}

impl TileFilter {
    /// The filter that every tile and layer meets.
    pub const NONE: &Self = &Self { tiles: Vec::new(), zooms: Vec::new(), bounds: None, layers: Vec::new() };

    pub fn is_narrowed(&self) -> bool {
        !self.tiles.is_empty() || !self.zooms.is_empty() || self.bounds.is_some() || !self.layers.is_empty()
    }

    pub fn takes_layer(&self, name: &[u8]) -> bool {
        self.layers.is_empty() || self.layers.iter().any(|layer| layer.as_bytes() == name)
    }

    /// The sorted runs that the tiles and zooms allow. [`TileFilter::select`] narrows them further.
    pub fn runs(&self) -> Vec<Ids> {
        let is_wanted = |z: &u8| self.zooms.is_empty() || self.zooms.iter().any(|zooms| zooms.contains(*z));
        let zooms: Vec<Ids> = (0..=MAX_ZOOM).filter(is_wanted).map(zoom_ids).collect();
        if self.tiles.is_empty() {
            return zooms;
        }
        self.tiles.iter().map(|tile| tile.id()).sorted().dedup().flat_map(|id| clip(id..id + 1, &zooms)).collect()
    }

    /// The tiles of a run, which lies in one zoom, that are inside the bounds.
    pub fn select(&self, ids: Ids) -> TileSelection {
        match &self.bounds {
            Some(bounds) => TileSelection::within(ids.clone(), TileBox::touching(bounds, zoom_of(ids.start))),
            None => TileSelection::whole(ids),
        }
    }

    /// The runs of [`TileFilter::select`].
    pub fn within_bounds(&self, ids: Ids) -> impl Iterator<Item = Ids> + Send + use<> {
        self.select(ids).runs()
    }
}

impl fmt::Display for TileFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tiles = self.tiles.iter().map(|tile| format!("tile {tile}"));
        let zooms = self.zooms.iter().map(|zooms| format!("zoom {zooms}"));
        let bounds = self.bounds.iter().map(|bounds| format!("bbox {bounds}"));
        let layers = self.layers.iter().map(|layer| format!("layer {layer}"));
        write!(f, "{}", tiles.chain(zooms).chain(bounds).chain(layers).format(", "))
    }
}
