//! What a server says of itself, and the area that follows from it.

use std::path::Path;

use itertools::Itertools;
use serde_json::{Map, Value, json};
use url::Url;

use super::template::Template;
use crate::base::tile::{Bounds, Zooms};
use crate::read::archive::declared::parse_zoom;
use crate::read::archive::{Area, Metadata, StoredMetadata};

const WORLD: Bounds = Bounds { west: -180.0, south: -85.051129, east: 180.0, north: 85.051129 };
/// These hold URLs, and so perhaps keys.
const URL_MEMBERS: [&str; 3] = ["tiles", "grids", "data"];

pub(super) struct TileJson(Metadata);

impl TileJson {
    pub fn parse(name: &Path, bytes: &[u8]) -> Option<Self> {
        let metadata = StoredMetadata::from_json(name, bytes).metadata;
        (!metadata.0.is_empty()).then_some(Self(metadata))
    }

    /// `url` is where it was found. Several templates are mirrors of one another.
    pub fn template(&self, url: &Url) -> Result<Template, String> {
        let first = self.0.0.get("tiles").and_then(|tiles| tiles[0].as_str());
        let is_tms = match self.0.text("scheme").as_deref() {
            None | Some("xyz") => false,
            Some("tms") => true,
            Some(other) => return Err(format!("its `scheme` is {other:?}, and only \"xyz\" and \"tms\" are known")),
        };
        Template::parse(first.ok_or("it is JSON, but not TileJSON: `tiles` lists no URL")?, Some(url), is_tms)
    }

    fn zoom(&self, member: &str) -> Option<u8> {
        parse_zoom(&self.0.text(member)?)
    }

    /// Clients clamp them to the globe.
    fn bounds(&self) -> Option<Bounds> {
        let Bounds { west, south, east, north } = self.0.bounds().ok()??;
        let [west, east] = [west, east].map(|degrees| degrees.clamp(-180.0, 180.0));
        let [south, north] = [south, north].map(|degrees| degrees.clamp(-90.0, 90.0));
        Some(Bounds { west, south, east, north })
    }
}

/// Fills in what was not chosen, and drops the zooms that no client would ask for.
pub(super) fn settle_area(mut area: Area, tile_json: Option<&TileJson>) -> Result<Area, String> {
    if let Some(bounds) = tile_json.and_then(TileJson::bounds).filter(|bounds| bounds.south > bounds.north) {
        return Err(format!("its bounds {bounds} have south above north, so clients show no map"));
    }
    let min = tile_json.and_then(|it| it.zoom("minzoom")).unwrap_or(0);
    area.served_max_zoom = tile_json.and_then(|it| it.zoom("maxzoom"));
    let served_extent =
        |it: &TileJson| json!({"min_zoom": min, "bounds": it.bounds().map(|bounds| bounds.to_string())});
    area.served_extent = tile_json.map(served_extent).unwrap_or_default();
    if area.boxes.is_empty() {
        area.boxes.push(tile_json.and_then(TileJson::bounds).unwrap_or(WORLD));
    }
    if !area.tiles.is_empty() {
        return Ok(area);
    }
    if area.zooms.is_empty() {
        let max = area.served_max_zoom.ok_or("the server does not say what zooms it has")?;
        area.zooms.push(Zooms { min, max: max.min(crate::base::tile::MAX_ZOOM) });
    }
    let is_served = |z: &u8| min <= *z && area.served_max_zoom.is_none_or(|max| *z <= max);
    let served = area.zooms.iter().flat_map(|zooms| zooms.min..=zooms.max).filter(is_served);
    let zooms = Zooms::merged(served).collect_vec();
    if zooms.is_empty() {
        return Err(format!("its TileJSON declares no tiles at zoom {}", area.zoom_list()));
    }
    Ok(Area { zooms, ..area })
}

/// Its zooms and bounds are what both the area and the server's own allow, so that a change of either shows.
pub(super) fn metadata_of(area: &Area, tile_json: Option<&TileJson>) -> Metadata {
    let mut members = tile_json.map(|it| it.0.0.clone()).unwrap_or_default();
    let drop_urls = |members: &mut Map<String, Value>| members.retain(|name, _| !URL_MEMBERS.contains(&name.as_str()));
    drop_urls(&mut members);
    let layers = members.get_mut("vector_layers").and_then(Value::as_array_mut);
    layers.into_iter().flatten().filter_map(Value::as_object_mut).for_each(drop_urls);
    let Some((first, last)) = area.zooms.first().zip(area.zooms.last()).filter(|_| area.tiles.is_empty()) else {
        return Metadata(members);
    };
    let hull = |a: Bounds, b: Bounds| Bounds {
        west: a.west.min(b.west),
        south: a.south.min(b.south),
        east: a.east.max(b.east),
        north: a.north.max(b.north),
    };
    let unwrapped = |bounds: Bounds| {
        if bounds.west > bounds.east { Bounds { west: -180.0, east: 180.0, ..bounds } } else { bounds }
    };
    let chosen = area.boxes.iter().copied().map(unwrapped).reduce(hull).unwrap_or(WORLD);
    let served = tile_json.and_then(TileJson::bounds).map_or(chosen, unwrapped);
    let [west, south] = [chosen.west.max(served.west), chosen.south.max(served.south)];
    let [east, north] = [chosen.east.min(served.east), chosen.north.min(served.north)];
    if west <= east && south <= north {
        members.insert("bounds".into(), json!([west, south, east, north]));
    }
    members.insert("minzoom".into(), first.min.into());
    members.insert("maxzoom".into(), last.max.into());
    Metadata(members)
}
