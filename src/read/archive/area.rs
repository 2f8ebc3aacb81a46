//! Which tiles of a server are fetched, and how.

use std::fmt;
use std::num::NonZeroUsize;

use itertools::{Either, Itertools};
use serde_json::{Value, json};

use crate::base::tile::{Address, Bounds, Ids, TileFilter, Zooms, zoom_ids};

const DEFAULT_CONNECTIONS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// An empty list leaves the choice to whatever comes next: the dataset, and at last the server.
#[derive(Clone, Debug, Default)]
pub(crate) struct Area {
    pub boxes: Vec<Bounds>,
    pub zooms: Vec<Zooms>,
    /// If there are any, only these are fetched.
    pub tiles: Vec<Address>,
    /// The deepest zoom that the server itself declares.
    pub served_max_zoom: Option<u8>,
    /// The least zoom and the bounds that the server itself declares, as a contract records them.
    pub served_extent: Value,
}

#[derive(Clone, Debug)]
pub(crate) struct Crawl {
    pub area: Area,
    pub connections: NonZeroUsize,
    pub max_tiles: u64,
    /// Whether an area was asked for that would go unheeded in any other archive.
    pub needs_server: bool,
}

impl Default for Crawl {
    fn default() -> Self {
        Self { area: Area::default(), connections: DEFAULT_CONNECTIONS, max_tiles: 100_000, needs_server: false }
    }
}

impl Area {
    pub fn or(mut self, fallback: Self) -> Self {
        if self.boxes.is_empty() {
            self.boxes = fallback.boxes;
        }
        if self.zooms.is_empty() {
            self.zooms = fallback.zooms;
        }
        self
    }

    /// Both together.
    pub fn union(self, other: Self) -> Self {
        let zooms = self.zooms.iter().chain(&other.zooms).flat_map(|zooms| zooms.min..=zooms.max);
        Self { zooms: Zooms::merged(zooms).collect(), boxes: [self.boxes, other.boxes].concat(), ..self }
    }

    /// The sorted runs of its tiles. Those of overlapping boxes come once.
    pub fn runs(&self) -> impl Iterator<Item = Ids> + Send + use<> {
        if !self.tiles.is_empty() {
            return Either::Left(self.tiles.iter().map(|tile| tile.id()).sorted().dedup().map(|id| id..id + 1));
        }
        let filter = |&bounds: &Bounds| TileFilter { bounds: Some(bounds), ..TileFilter::default() };
        let filters = self.boxes.iter().map(filter).collect_vec();
        let zooms = self.zooms.iter().flat_map(|zooms| zooms.min..=zooms.max).collect_vec();
        let in_zoom = move |z: u8| {
            filters.iter().map(|filter| filter.within_bounds(zoom_ids(z))).kmerge_by(|a, b| a.start < b.start)
        };
        let join = |a: Ids, b: Ids| if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) };
        Either::Right(zooms.into_iter().flat_map(in_zoom).coalesce(join))
    }

    /// As `--zoom` takes them.
    pub fn zoom_list(&self) -> String {
        self.zooms.iter().join(",")
    }

    /// As a contract records it.
    pub fn to_json(&self) -> Value {
        let boxes = self.boxes.iter().map(Bounds::to_string).sorted().dedup().join(" ");
        json!({"bbox": boxes, "zoom": self.zoom_list(), "served_max_zoom": self.served_max_zoom})
    }

    pub fn from_json(json: &Value) -> Self {
        let words = |member: &str| json[member].as_str().unwrap_or_default();
        Self {
            boxes: words("bbox").split(' ').flat_map(str::parse).collect(),
            zooms: words("zoom").split(',').flat_map(str::parse).collect(),
            ..Self::default()
        }
    }
}

impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.tiles.is_empty() {
            return write!(f, "at {}", self.tiles.iter().format(", "));
        }
        write!(f, "at zoom {} in {}", self.zoom_list(), self.boxes.iter().format(" and "))
    }
}
