//! Narrows a command to some tiles and layers.

use std::fmt;
use std::str::FromStr;

use itertools::Itertools;

use super::{Address, Cell, Ids, MAX_ZOOM, clip, overlap, zoom_ids};

/// West, south, east and north in degrees. West beyond east crosses the antimeridian.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bounds([f64; 4]);

impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
        match numbers.as_deref() {
            Some(&[w, s, e, n]) if w.abs() <= 180.0 && e.abs() <= 180.0 && -90.0 <= s && s <= n && n <= 90.0 => {
                Ok(Self([w, s, e, n]))
            }
            _ => Err("expected WEST,SOUTH,EAST,NORTH in degrees, with south not above north".into()),
        }
    }
}

impl Bounds {
    /// Appends the parts of `ids` that are inside both `cell` and the bounds.
    fn select(&self, cell: Cell, ids: &Ids, out: &mut Vec<Ids>) {
        let part = overlap(&cell.ids(), ids);
        if part.is_empty() {
            return;
        }
        let [west, south, east, north] = self.0;
        let low = Address::at(west, north, cell.z);
        let high = Address::at(east, south, cell.z);
        let corner = cell.ancestor();
        let shift = cell.z - cell.level;
        let span = |at: u32| (at << shift, ((at + 1) << shift) - 1);
        let (x0, x1) = span(corner.x);
        let (y0, y1) = span(corner.y);
        let join = |a: bool, b: bool| if west <= east { a && b } else { a || b };
        if join(x0 >= low.x, x1 <= high.x) && y0 >= low.y && y1 <= high.y {
            out.push(part);
        } else if join(x1 >= low.x, x0 <= high.x) && y1 >= low.y && y0 <= high.y {
            cell.quarters().into_iter().for_each(|quarter| self.select(quarter, ids, out));
        }
    }
}

/// One zoom or an inclusive range of them: `12` or `10-14`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Zooms(u8, u8);

impl FromStr for Zooms {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (low, high) = text.split_once('-').unwrap_or((text, text));
        match (low.parse(), high.parse()) {
            (Ok(low), Ok(high)) if low <= high && high <= MAX_ZOOM => Ok(Self(low, high)),
            _ => Err(format!("expected a zoom from 0 to {MAX_ZOOM}, or a range such as 10-14")),
        }
    }
}

impl Zooms {
    pub fn single(self) -> Option<u8> {
        (self.0 == self.1).then_some(self.0)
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
    pub fn is_narrowed(&self) -> bool {
        !self.tiles.is_empty() || !self.zooms.is_empty() || self.bounds.is_some() || !self.layers.is_empty()
    }

    pub fn takes_layer(&self, name: &[u8]) -> bool {
        self.layers.is_empty() || self.layers.iter().any(|layer| layer.as_bytes() == name)
    }

    /// The sorted runs that the tiles and zooms allow. [`TileFilter::within_bounds`] narrows them further.
    pub fn runs(&self) -> Vec<Ids> {
        let wanted = |z: &u8| self.zooms.is_empty() || self.zooms.iter().any(|range| (range.0..=range.1).contains(z));
        let zooms: Vec<Ids> = (0..=MAX_ZOOM).filter(wanted).map(zoom_ids).collect();
        if self.tiles.is_empty() {
            return zooms;
        }
        self.tiles.iter().map(|tile| tile.id()).sorted().dedup().flat_map(|id| clip(id..id + 1, &zooms)).collect()
    }

    /// The parts of a run, which lies in one zoom, that are inside the bounds.
    pub fn within_bounds(&self, ids: Ids) -> impl Iterator<Item = Ids> + Send + use<> {
        let mut parts = Vec::new();
        if let Some(bounds) = &self.bounds {
            let mut cells = (0..=MAX_ZOOM).rev().map(|level| Cell::holding(ids.start, level));
            let around = cells.find(|cell| cell.ids().end >= ids.end).expect("a run lies in one zoom");
            bounds.select(around, &ids, &mut parts);
        }
        let joined = parts.into_iter().coalesce(|a, b| if a.end == b.start { Ok(a.start..b.end) } else { Err((a, b)) });
        self.bounds.is_none().then_some(ids).into_iter().chain(joined)
    }
}

impl fmt::Display for TileFilter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let zoom = |z: &Zooms| z.single().map_or_else(|| format!("zoom {}-{}", z.0, z.1), |z| format!("zoom {z}"));
        let parts = (self.tiles.iter().map(|tile| format!("tile {tile}")))
            .chain(self.zooms.iter().map(zoom))
            .chain(self.bounds.iter().map(|bounds| format!("bbox {}", bounds.0.iter().join(","))))
            .chain(self.layers.iter().map(|layer| format!("layer {layer}")));
        write!(f, "{}", parts.format(", "))
    }
}
