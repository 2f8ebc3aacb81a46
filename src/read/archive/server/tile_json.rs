//! Reads a server's TileJSON, and works out from it which area to fetch.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Map, Value, json};
use url::Url;

use super::arcgis;
use super::sources::host_of;
use super::template::Template;
use crate::base::tile::{Bounds, MAX_ZOOM, Zooms};
use crate::read::archive::declared::parse_zoom;
use crate::read::archive::location::{with_public_links, with_variables_restored};
use crate::read::archive::{Area, Metadata, StoredMetadata};

/// The bounds of the whole Web Mercator map.
const WORLD: Bounds = Bounds { west: -180.0, south: -85.051129, east: 180.0, north: 85.051129 };
/// The members that contain URLs. They are removed from the metadata, because a URL may contain a key.
const URL_MEMBERS: [&str; 3] = ["tiles", "grids", "data"];

/// The document in which a tile server describes itself: the URLs of its tiles, its zooms, its bounds and its layers.
pub(super) struct TileJson(Metadata);

impl TileJson {
    /// Parses a document. Returns `None` if it is not a JSON object, or has no members.
    pub fn parse(name: &Path, bytes: &[u8]) -> Option<Self> {
        let metadata = StoredMetadata::from_json(name, bytes).metadata;
        (!metadata.0.is_empty()).then(|| Self(arcgis::as_tile_json(metadata)))
    }

    /// Returns the first template in `tiles`; any others are mirrors of it. `url` is where the TileJSON was found.
    pub fn template(&self, url: &Url) -> Result<Template, String> {
        let first = self.0.0.get("tiles").and_then(|tiles| tiles[0].as_str());
        let is_tms = match self.0.text("scheme").as_deref() {
            None | Some("xyz") => false,
            Some("tms") => true,
            Some(other) => return Err(format!("its `scheme` is {other:?}, and only \"xyz\" and \"tms\" are known")),
        };
        let text = first.ok_or("it is JSON, but not TileJSON: `tiles` lists no URL")?;
        if arcgis::is_service(url) {
            return arcgis::template(text, url);
        }
        Template::parse(text, Some(url), is_tms)
    }

    /// Returns the hosts of all the templates in `tiles`.
    pub fn mirrors(&self) -> BTreeSet<String> {
        let templates = self.0.0.get("tiles").and_then(Value::as_array).into_iter().flatten();
        templates.filter_map(|text| text.as_str()?.parse().ok()).map(|url| host_of(&url)).collect()
    }

    /// Removes secrets from the top-level strings. A server may repeat its own URL, including the key, in the
    /// attribution or the description.
    pub fn hide_secrets(&mut self, given: &Path) {
        for member in self.0.0.values_mut() {
            if let Value::String(text) = member {
                *text = with_public_links(&with_variables_restored(text, given));
            }
        }
    }

    /// Returns the box and the zooms that the TileJSON declares. Without `maxzoom`, the area has no zooms.
    pub fn declared_area(&self) -> Result<Area, String> {
        let bounds = self.bounds().unwrap_or(WORLD);
        if bounds.south > bounds.north {
            return Err(format!("its bounds {bounds} have south above north, so clients show no map"));
        }
        if let Some(fault) = bounds.antimeridian_fault() {
            return Err(format!("its bounds {bounds} {fault}"));
        }
        let zooms = self.zoom("maxzoom").map(|max| Zooms { min: self.min_zoom(), max: max.min(MAX_ZOOM) });
        Ok(Area { boxes: vec![bounds], zooms: Vec::from_iter(zooms), ..Area::default() })
    }

    fn min_zoom(&self) -> u8 {
        self.zoom("minzoom").unwrap_or(0)
    }

    fn zoom(&self, member: &str) -> Option<u8> {
        parse_zoom(&self.0.text(member)?)
    }

    /// Returns the declared bounds, clamped to the globe as clients clamp them.
    fn bounds(&self) -> Option<Bounds> {
        let Bounds { west, south, east, north } = self.0.bounds().ok()??;
        let [west, east] = [west, east].map(|degrees| degrees.clamp(-180.0, 180.0));
        let [south, north] = [south, north].map(|degrees| degrees.clamp(-90.0, 90.0));
        Some(Bounds { west, south, east, north })
    }
}

/// Completes an area. The parts that the user did not choose come from the TileJSON, and follow the server from then
/// on. Zooms that the server does not declare are dropped, because no client would ask for them.
pub(super) fn settle_area(mut area: Area, tile_json: Option<&TileJson>) -> Result<Area, String> {
    let min = tile_json.map_or(0, TileJson::min_zoom);
    if let Some(tile_json) = tile_json {
        area = area.following(&tile_json.declared_area()?);
        area.served_max_zoom = tile_json.zoom("maxzoom");
        area.served_extent = json!({"min_zoom": min, "bounds": tile_json.bounds().map(|bounds| bounds.to_string())});
    }
    if area.boxes.is_empty() {
        area.boxes.push(WORLD);
    }
    if !area.tiles.is_empty() || area.zooms.is_empty() {
        return Ok(area);
    }
    let served = Zooms { min, max: area.served_max_zoom.unwrap_or(MAX_ZOOM) };
    let zooms = served_part(&area.zooms, served);
    if zooms.is_empty() {
        return Err(format!("its TileJSON declares no tiles at zoom {}", area.zoom_list()));
    }
    area.followed.zooms = served_part(area.followed.zooms.as_slice(), served).pop();
    Ok(Area { zooms, ..area })
}

/// Returns those of `zooms` that lie within `served`, as merged ranges.
fn served_part(zooms: &[Zooms], served: Zooms) -> Vec<Zooms> {
    let each_zoom = zooms.iter().flat_map(|zooms| zooms.range());
    Zooms::merged(each_zoom.filter(|&z| served.contains(z))).collect()
}

/// Returns the metadata of a fetched area. Its zooms and bounds are the intersection of the area and what the server
/// declares, so that a change to either of them is visible.
pub(super) fn metadata_of(area: &Area, tile_json: Option<&TileJson>) -> Metadata {
    let mut members = tile_json.map(|it| it.0.0.clone()).unwrap_or_default();
    drop_urls(&mut members);
    // A server that cannot know its layers may say so with an empty list, or with null.
    if members.get("vector_layers").is_some_and(|layers| layers.is_null() || layers == &json!([])) {
        members.remove("vector_layers");
    }
    if let Some(Value::Array(layers)) = members.get_mut("vector_layers") {
        for layer in layers.iter_mut().filter_map(Value::as_object_mut) {
            drop_urls(layer);
        }
    }
    let zooms = area.fetched_zooms();
    if area.tiles.is_empty()
        && let (Some(first), Some(last)) = (zooms.first(), zooms.last())
    {
        if let Some(bounds) = common_bounds(area, tile_json) {
            members.insert("bounds".into(), json!(bounds.edges()));
        }
        members.insert("minzoom".into(), first.min.into());
        members.insert("maxzoom".into(), last.max.into());
    }
    Metadata(members)
}

fn drop_urls(members: &mut Map<String, Value>) {
    members.retain(|name, _| !URL_MEMBERS.contains(&name.as_str()));
}

/// Returns the intersection of the box around the area and the server's bounds, or `None` if they do not overlap.
fn common_bounds(area: &Area, tile_json: Option<&TileJson>) -> Option<Bounds> {
    let chosen = area.fetched_boxes().into_iter().map(unwrapped).reduce(Bounds::hull).unwrap_or(WORLD);
    let served = tile_json.and_then(TileJson::bounds).unwrap_or(chosen);
    let west = chosen.west.max(served.west);
    let south = chosen.south.max(served.south);
    let east = chosen.east.min(served.east);
    let north = chosen.north.min(served.north);
    (west <= east && south <= north).then_some(Bounds { west, south, east, north })
}

/// Widens a box that crosses the antimeridian to all longitudes.
fn unwrapped(bounds: Bounds) -> Bounds {
    if bounds.west > bounds.east { Bounds { west: -180.0, east: 180.0, ..bounds } } else { bounds }
}
