//! An ArcGIS `VectorTileServer` describes itself with a document that is nearly TileJSON. This covers the differences.

use url::Url;

use super::template::Template;
use crate::read::archive::Metadata;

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

/// A relative template starts below the service, although the service's URL does not end with a slash. A private
/// service needs its token for each tile too.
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

/// ArcGIS calls the zooms that have tiles its levels of detail. Its `maxzoom` is how far a client may enlarge them.
pub(super) fn with_zooms_of_levels(mut document: Metadata) -> Metadata {
    for (level, zoom) in [("minLOD", "minzoom"), ("maxLOD", "maxzoom")] {
        if let Some(value) = document.0.get(level).cloned() {
            document.0.insert(zoom.into(), value);
        }
    }
    document
}
