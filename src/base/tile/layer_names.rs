//! Guesses what a layer or a key is for from its name, as the common schemas spell it.

/// `ocean` and `water_polygons` in Shortbread, `water` in OpenMapTiles and Protomaps.
pub(crate) fn is_water_layer(name: &str) -> bool {
    let name = name.to_lowercase();
    let words = ["ocean", "oceans", "water", "sea", "seas", "lake", "lakes"];
    has_word(&name, &words) && !has_word(&name, &["line", "lines", "label", "labels", "name"])
}

/// `boundaries` in Shortbread and Protomaps, `boundary` in OpenMapTiles, `admin` in Mapbox Streets.
pub(crate) fn is_boundary_layer(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["boundary", "boundaries", "admin", "border", "borders"])
}

/// `street_labels` in Shortbread, `transportation_name` in OpenMapTiles.
pub(crate) fn is_label_layer(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["label", "labels", "name", "names"])
}

/// `ferries` in Shortbread.
pub(crate) fn is_ferry_layer(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["ferry", "ferries"])
}

/// `id`, `ogc_fid` or `OBJECTID`.
pub(crate) fn is_id_key(name: &str) -> bool {
    has_word(&name.to_lowercase(), &["id", "fid", "gid", "oid", "objectid"])
}

fn has_word(name: &str, words: &[&str]) -> bool {
    name.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}
