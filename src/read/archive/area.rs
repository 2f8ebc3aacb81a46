//! Describes which tiles are fetched from a server, and how.

use std::fmt;
use std::num::NonZeroUsize;
use std::str::FromStr;

use itertools::{Either, Itertools};
use serde_json::{Value, json};

use crate::base::tile::{Address, Bounds, Ids, TileFilter, Zooms, zoom_ids};

const DEFAULT_CONNECTIONS: NonZeroUsize = NonZeroUsize::new(8).unwrap();

/// The tiles to fetch from a server. If `boxes` or `zooms` is empty, it is filled in later: from the dataset's settings
/// if they have it, and from what the server declares if not.
#[derive(Clone, Debug, Default)]
pub(crate) struct Area {
    pub boxes: Vec<Bounds>,
    pub zooms: Vec<Zooms>,
    /// The box and the zooms that are fetched in place of `boxes` and `zooms`, where those follow the server.
    pub followed: Followed,
    /// Single tiles to fetch. If the list is not empty, the boxes and zooms are ignored.
    pub tiles: Vec<Address>,
    /// The maximum zoom that the server itself declares.
    pub served_max_zoom: Option<u8>,
    /// The minimum zoom and the bounds that the server itself declares, in the form that a contract records.
    pub served_extent: Value,
}

/// How far an area has grown with its server.
///
/// If the user chose no box or no zooms, that part of the area comes from the server's TileJSON, and it grows when the
/// server declares more. The box never shrinks, so the tiles that narrower bounds hide are still fetched. A part that
/// the user chose does not grow, and is `None` here.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Followed {
    pub bounds: Option<Bounds>,
    pub zooms: Option<Zooms>,
}

/// An HTTP status, other than 204 and 404, that a server uses to say that a tile does not exist.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
pub(crate) struct AbsentStatus(pub u16);

impl FromStr for AbsentStatus {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(408 | 429 | 502..=504) => Err(format!("{text} means that the server is busy, not that it has no tile")),
            Ok(code @ 400..=599) => Ok(Self(code)),
            _ => Err("expected an HTTP status from 400 to 599, such as 403".into()),
        }
    }
}

/// The settings for fetching tiles from a server.
#[derive(Clone, Debug)]
pub(crate) struct Crawl {
    pub area: Area,
    pub absent_statuses: Vec<AbsentStatus>,
    /// The number of requests that may be in progress at the same time.
    pub connections: NonZeroUsize,
    /// An area with more tiles than this is refused before any tile is requested.
    pub max_tiles: u64,
    /// Whether the archive must be a tile server, because the user chose an area that any other archive would ignore.
    pub needs_server: bool,
}

impl Default for Crawl {
    fn default() -> Self {
        Self {
            area: Area::default(),
            absent_statuses: Vec::new(),
            connections: DEFAULT_CONNECTIONS,
            max_tiles: 100_000,
            needs_server: false,
        }
    }
}

impl Area {
    /// Fills in this area from `fallback`. If this area has no boxes or the same boxes, it takes those of `fallback`,
    /// together with how far they have grown with the server. The same applies to the zooms.
    pub fn or(mut self, fallback: Self) -> Self {
        if self.boxes.is_empty() || self.boxes == fallback.boxes {
            self.boxes = fallback.boxes;
            self.followed.bounds = self.followed.bounds.or(fallback.followed.bounds);
        }
        if self.zooms.is_empty() || self.zooms == fallback.zooms {
            self.zooms = fallback.zooms;
            self.followed.zooms = self.followed.zooms.or(fallback.followed.zooms);
        }
        self
    }

    /// Whether the server's TileJSON can add to this area.
    pub(super) fn depends_on_server(&self) -> bool {
        self.boxes.is_empty()
            || self.zooms.is_empty()
            || self.followed.bounds.is_some()
            || self.followed.zooms.is_some()
    }

    /// Fills in the missing parts from `declared`, and grows the parts that follow the server to include `declared`.
    pub(super) fn following(mut self, declared: &Self) -> Self {
        if self.boxes.is_empty() || self.followed.bounds.is_some() {
            self.followed.bounds = declared.boxes.iter().copied().chain(self.followed.bounds).reduce(Bounds::hull);
        }
        if self.zooms.is_empty() || self.followed.zooms.is_some() {
            self.followed.zooms = declared.zooms.iter().copied().chain(self.followed.zooms).reduce(Zooms::hull);
        }
        self.or(declared.clone())
    }

    /// The tiles that either area fetches, as an area that follows no server.
    pub fn union(&self, other: &Self) -> Self {
        let zooms = [self.fetched_zooms(), other.fetched_zooms()].concat();
        Self {
            boxes: [self.fetched_boxes(), other.fetched_boxes()].concat(),
            zooms: Zooms::merged(zooms.iter().flat_map(|zooms| zooms.range())).collect(),
            ..Self::default()
        }
    }

    /// Returns the boxes that are really fetched. If the box has grown with the server, that is the grown box.
    pub(super) fn fetched_boxes(&self) -> Vec<Bounds> {
        match self.followed.bounds {
            Some(bounds) => vec![bounds],
            None => self.boxes.clone(),
        }
    }

    /// Returns the zooms that are really fetched. If the zooms have grown with the server, those are the grown zooms.
    pub(super) fn fetched_zooms(&self) -> Vec<Zooms> {
        match self.followed.zooms {
            Some(zooms) => vec![zooms],
            None => self.zooms.clone(),
        }
    }

    /// Yields the tiles of the area as sorted runs. A tile that is in several boxes appears only once.
    pub fn runs(&self) -> impl Iterator<Item = Ids> + Send + use<> {
        if !self.tiles.is_empty() {
            return Either::Left(self.tiles.iter().map(|tile| tile.id()).sorted().dedup().map(|id| id..id + 1));
        }
        let boxes = self.fetched_boxes();
        let zooms = self.fetched_zooms().iter().flat_map(|zooms| zooms.range()).collect_vec();
        Either::Right(zooms.into_iter().flat_map(move |z| runs_in_boxes(&boxes, z)).coalesce(join_runs))
    }

    /// Returns the zooms in the form that `--zoom` accepts.
    pub fn zoom_list(&self) -> String {
        self.zooms.iter().join(",")
    }

    /// Returns the area in the form that a contract records.
    pub fn to_json(&self) -> Value {
        let boxes = self.boxes.iter().map(Bounds::to_string).sorted().dedup().join(" ");
        json!({"bbox": boxes, "zoom": self.zoom_list(), "served_max_zoom": self.served_max_zoom})
    }

    /// Reads the boxes and the zooms that [`Area::to_json`] wrote. Parts that cannot be parsed are left out.
    pub fn from_json(json: &Value) -> Self {
        let words = |member: &str| json[member].as_str().unwrap_or_default();
        Self {
            boxes: words("bbox").split(' ').flat_map(str::parse).collect(),
            zooms: words("zoom").split(',').flat_map(str::parse).collect(),
            ..Self::default()
        }
    }
}

/// Yields the tiles of zoom `z` in each box, as runs in the order of their starts. Runs of different boxes may overlap.
fn runs_in_boxes(boxes: &[Bounds], z: u8) -> impl Iterator<Item = Ids> + Send + use<> {
    let mut each_box = Vec::new();
    for &bounds in boxes {
        let filter = TileFilter { bounds: Some(bounds), ..TileFilter::default() };
        each_box.push(filter.within_bounds(zoom_ids(z)));
    }
    each_box.into_iter().kmerge_by(|a, b| a.start < b.start)
}

/// Joins two runs if they touch or overlap. If not, it gives both back. `b` must not start before `a`.
fn join_runs(a: Ids, b: Ids) -> Result<Ids, (Ids, Ids)> {
    if b.start <= a.end { Ok(a.start..a.end.max(b.end)) } else { Err((a, b)) }
}

impl Followed {
    pub fn to_json(self) -> Value {
        json!({"bbox": self.bounds.map(|it| it.to_string()), "zoom": self.zooms.map(|it| it.to_string())})
    }

    pub fn from_json(json: &Value) -> Self {
        Self {
            bounds: json["bbox"].as_str().and_then(|text| text.parse().ok()),
            zooms: json["zoom"].as_str().and_then(|text| text.parse().ok()),
        }
    }
}

/// Writes the area as the end of a sentence, such as `at zoom 0-8 in 8,54,13,58`.
impl fmt::Display for Area {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.tiles.is_empty() {
            return write!(f, "at {}", self.tiles.iter().format(", "));
        }
        write!(
            f,
            "at zoom {} in {}",
            self.fetched_zooms().iter().format(","),
            self.fetched_boxes().iter().format(" and ")
        )
    }
}
