//! Chooses the answer for each URL. No part of a URL is ever used as a file path.

use std::str::FromStr;

use percent_encoding::percent_decode_str;
use serde::Serialize;
use serde_json::Value as Json;

use super::features::TilePlace;
use super::index::GroupFilter;
use super::maplibre::Links;
use super::tileset::Tileset;
use super::{Review, shading, style};
use crate::base::support::error::Error;
use crate::base::support::pool::locked;
use crate::base::tile::Address;
use crate::examine::regress::Sides;
use crate::read::archive::{Archive, Reader};
use crate::read::format::mvt;

const HTML: &str = "text/html; charset=utf-8";
const CSS: &str = "text/css; charset=utf-8";
const JAVASCRIPT: &str = "text/javascript; charset=utf-8";
const MVT: &str = "application/vnd.mapbox-vector-tile";

#[derive(Clone, Copy)]
pub(super) enum Status {
    Ok = 200,
    BadRequest = 400,
    Forbidden = 403,
    NotFound = 404,
    Conflict = 409,
    ServerError = 500,
    NotImplemented = 501,
}

pub(super) struct Reply {
    pub status: Status,
    pub content_type: &'static str,
    pub body: Vec<u8>,
}

impl Reply {
    fn new(content_type: &'static str, body: impl Into<Vec<u8>>) -> Self {
        Self { status: Status::Ok, content_type, body: body.into() }
    }

    fn json(value: &impl Serialize) -> Self {
        Self::new("application/json", serde_json::to_vec(value).expect("answers are plain data"))
    }

    pub fn failure(status: Status, message: impl Into<String>) -> Self {
        Self { status, ..Self::new("text/plain; charset=utf-8", message.into()) }
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self::failure(Status::ServerError, error.to_string())
    }
}

/// The query string of a URL, which is the part after the `?`.
struct Query<'a>(&'a str);

impl Query<'_> {
    /// Parses the value of a parameter, or returns `None` if the query does not have it.
    fn optional<T: FromStr>(&self, name: &str) -> Result<Option<T>, Reply> {
        let Some(value) = self.0.split('&').find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')) else {
            return Ok(None);
        };
        let value = value.replace('+', " ");
        match percent_decode_str(&value).decode_utf8_lossy().parse() {
            Ok(parsed) => Ok(Some(parsed)),
            Err(_) => Err(Reply::failure(Status::BadRequest, format!("`{name}` is not valid"))),
        }
    }

    fn required<T: FromStr>(&self, name: &str) -> Result<T, Reply> {
        self.optional(name)?.ok_or_else(|| Reply::failure(Status::BadRequest, format!("`{name}` is missing")))
    }

    fn filter(&self) -> Result<GroupFilter, Reply> {
        Ok(GroupFilter { layer: self.optional("layer")?, zoom: self.optional("zoom")?, family: self.optional("kind")? })
    }
}

/// What the page needs to start.
#[derive(Serialize)]
struct Setup<'a> {
    instance: &'a str,
    maplibre: Links,
    tilesets: Sides<&'a Tileset>,
    /// The id of the style's source that the page replaces with each archive.
    source: &'a str,
    /// Whether the style is generated. A generated style grows when tiles turn out to have undeclared layers.
    is_style_generated: bool,
}

impl Review<'_> {
    pub(super) fn answer(&self, url: &str) -> Reply {
        let (path, query) = url.split_once('?').unwrap_or((url, ""));
        self.route(path, &Query(query)).unwrap_or_else(|failure| failure)
    }

    /// Returns the reply for a path. A failure is also a reply, and is returned as `Err` so that `?` can be used.
    fn route(&self, path: &str, query: &Query<'_>) -> Result<Reply, Reply> {
        if query.optional::<String>("instance")?.is_some_and(|instance| instance != self.instance) {
            return Err(Reply::failure(Status::Conflict, "tilegate review has been restarted"));
        }
        Ok(match path {
            "/" => Reply::new(HTML, include_str!("web/index.html")),
            "/review.css" => Reply::new(CSS, include_str!("web/review.css")),
            "/main.js" => Reply::new(JAVASCRIPT, include_str!("web/main.js")),
            "/camera.js" => Reply::new(JAVASCRIPT, include_str!("web/camera.js")),
            "/details.js" => Reply::new(JAVASCRIPT, include_str!("web/details.js")),
            "/list.js" => Reply::new(JAVASCRIPT, include_str!("web/list.js")),
            "/maps.js" => Reply::new(JAVASCRIPT, include_str!("web/maps.js")),
            "/pmtiles.js" => Reply::new(JAVASCRIPT, include_str!("web/pmtiles.js")),
            "/server.js" => Reply::new(JAVASCRIPT, include_str!("web/server.js")),
            "/style.js" => Reply::new(JAVASCRIPT, include_str!("web/style.js")),
            "/support.js" => Reply::new(JAVASCRIPT, include_str!("web/support.js")),
            "/alive" => Reply::json(&true),
            "/setup" => Reply::json(&self.setup()),
            "/style" => Reply::json(&self.style()),
            "/old" => Reply::new(MVT, self.tile(self.regress.old, query.required("tile")?)?),
            "/new" => Reply::new(MVT, self.tile(self.regress.new, query.required("tile")?)?),
            "/shading" => {
                Reply::new(MVT, shading::tile(&locked(&self.index), &query.filter()?, query.required("tile")?))
            }
            "/changes" => Reply::json(&locked(&self.index).list(&query.filter()?)),
            "/rows" => {
                Reply::json(&self.rows(query.required("group")?, query.optional("zoom")?, query.required("row")?)?)
            }
            "/listing" => {
                Reply::json(&self.listing(query.required("tile")?, query.required("id")?, &query.filter()?)?)
            }
            "/difference" => Reply::json(&self.difference(query.required("tile")?, query.required("id")?)?),
            "/features" => {
                let place =
                    TilePlace { tile: query.required("tile")?, x: query.required("x")?, y: query.required("y")? };
                Reply::json(&self.features_at(place, query.required("radius")?)?)
            }
            _ => {
                let file = path.strip_prefix("/maplibre/").and_then(|name| self.maplibre.file(name));
                let file = file.ok_or_else(|| Reply::failure(Status::NotFound, "not found"))?;
                Reply::new("application/octet-stream", file)
            }
        })
    }

    fn setup(&self) -> Setup<'_> {
        Setup {
            instance: &self.instance,
            maplibre: self.maplibre.links(),
            tilesets: self.tilesets.as_ref(),
            source: self.map_style.as_ref().map_or(style::SOURCE, |style| &style.source),
            is_style_generated: self.map_style.is_none(),
        }
    }

    fn style(&self) -> Json {
        match &self.map_style {
            Some(style) => style.json.clone(),
            None => style::generated(&locked(&self.layer_names)),
        }
    }

    /// Returns a tile as uncompressed MVT, or no bytes if the archive lacks it. The names of its layers are recorded
    /// for the generated style.
    fn tile(&self, archive: &Archive, address: Address) -> Result<Vec<u8>, Error> {
        let Some(entry) = archive.find(address)? else { return Ok(Vec::new()) };
        let tile = Reader::new(archive).tile(&entry)?.to_vec();
        let mut known = locked(&self.layer_names);
        if known.len() < style::MAX_LAYERS {
            known.extend(mvt::layer_names(&tile).unwrap_or_default());
        }
        Ok(tile)
    }
}
