//! Guesses what a layer or a key is for from its name, as the common schemas spell it.

/// Matches names such as `ocean` and `water_polygons` in Shortbread, and `water` in OpenMapTiles and Protomaps.
pub(crate) fn is_water_layer(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = ["ocean", "oceans", "water", "sea", "seas", "lake", "lakes"];
    has_word(&name, &words) && !has_word(&name, &["line", "lines", "label", "labels", "name"])
}

/// Matches names such as `boundaries` in Shortbread and Protomaps, `boundary` in OpenMapTiles, and `admin` in Mapbox
/// Streets.
pub(crate) fn is_boundary_layer(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["boundary", "boundaries", "admin", "border", "borders"])
}

/// Matches names such as `street_labels` in Shortbread and `transportation_name` in OpenMapTiles.
pub(crate) fn is_label_layer(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["label", "labels", "name", "names"])
}

/// Matches names such as `ferries` in Shortbread.
pub(crate) fn is_ferry_layer(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["ferry", "ferries"])
}

/// Matches keys such as `id`, `ogc_fid` and `OBJECTID`.
pub(crate) fn is_id_key(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["id", "fid", "gid", "oid", "objectid"])
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}
