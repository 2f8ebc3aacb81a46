//! An ArcGIS `VectorTileServer` describes itself with a document that is nearly TileJSON. This covers the differences.

use serde_json::{Value, json};
use url::Url;

use super::template::Template;
use crate::base::tile::MapPoint;
use crate::read::archive::Metadata;

/// Esri and EPSG each have an id for Web Mercator, and a service may give either.
const WEB_MERCATOR_IDS: [u64; 2] = [102_100, 3857];

pub(super) fn is_service(url: &Url) -> bool {
    url.path().trim_end_matches('/').to_ascii_lowercase().ends_with("/vectortileserver")
}

/// The URL of a service's document. Without `f=json`, ArcGIS Enterprise answers with a web page.
pub(super) fn document_url(service: &Url) -> Url {
    let mut url = service.clone();
    if !service.query_pairs().any(|(name, _)| name == "f") {
        url.query_pairs_mut().append_pair("f", "json");
    }
    url
}

/// Parses the template of a service. A relative template is resolved below the service, even though the service's URL
/// does not end with a slash. The service's token is added to it, because a private service needs it for each tile.
pub(super) fn template(text: &str, service: &Url) -> Result<Template, String> {
    let mut base = service.clone();
    base.set_path(&format!("{}/", service.path().trim_end_matches('/')));
    let is_below_service = !text.contains("//") && !text.contains('?');
    let token = service.query().unwrap_or_default().split('&').find(|parameter| parameter.starts_with("token="));
    match token {
        Some(token) if is_below_service => Template::parse(&format!("{text}?{token}"), Some(&base), false),
        _ => Template::parse(text, Some(&base), false),
    }
}

/// Adds the zooms and the bounds under TileJSON's names. In ArcGIS, the zooms that have tiles are the levels of detail
/// (LOD), and `maxzoom` is how far a client may enlarge them.
pub(super) fn as_tile_json(mut document: Metadata) -> Metadata {
    for (level, zoom) in [("minLOD", "minzoom"), ("maxLOD", "maxzoom")] {
        if let Some(value) = document.0.get(level).cloned() {
            document.0.insert(zoom.into(), value);
        }
    }
    if let Some(bounds) = document.0.get("fullExtent").and_then(bounds_of_extent) {
        document.0.entry("bounds").or_insert(bounds);
    }
    document
}

/// Converts an extent to bounds in degrees. Returns `None` if the extent is not in Web Mercator.
fn bounds_of_extent(extent: &Value) -> Option<Value> {
    if !WEB_MERCATOR_IDS.contains(&extent["spatialReference"]["wkid"].as_u64()?) {
        return None;
    }
    let point = |x: &str, y: &str| Some(MapPoint::of_metres(extent[x].as_f64()?, extent[y].as_f64()?).lon_lat());
    let (west, south) = point("xmin", "ymin")?;
    let (east, north) = point("xmax", "ymax")?;
    Some(json!([west, south, east, north]))
}
