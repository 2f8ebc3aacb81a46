//! Drafts a schema from one archive, for its maintainer to tighten.
//!
//! Later builds of the same map must pass the draft. Ordinary edits add new layers, keys and values, and bring a layer
//! to new zooms. So the draft is not closed, and its lists of values and its zooms are commented out.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::base::feature::{GeometryType, Value};
use crate::base::support::text::{inert_json, lossy};
use crate::base::tile::{Zooms, is_id_key};
use crate::snapshot::census::{Census, KeyCensus, LayerCensus, geometry_type_index, is_name_key};

/// The draft lists a key's values only if there are at most this many.
const MAX_VALUES: usize = 64;
/// A list of values also needs this many features for each value. Fewer say little about what the next build will have.
const FEATURES_PER_VALUE: u64 = 5;
/// A layer needs this many features at some zoom before the draft fixes its geometry types or requires any key.
const MIN_FEATURES: u64 = 100;
/// A key is common if this share of the features have it.
const COMMON_SHARE: f64 = 0.9;
/// The draft requires a common key on this share of the features.
const REQUIRED_SHARE: f64 = 0.5;
/// This many keys with the same prefix become one pattern. Keys that start with `name:` always do.
const KEYS_PER_PATTERN: usize = 4;

/// Quotes text for TOML. A JSON string is also a valid TOML string.
fn quoted(text: &str) -> String {
    inert_json(&serde_json::Value::from(text).to_string())
}

/// Formats a name as a key in TOML, with quotes only if it needs them.
fn table_key(name: &str) -> String {
    let is_bare = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    if is_bare { name.to_owned() } else { quoted(name) }
}

fn list<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", texts.into_iter().map(quoted).join(", "))
}

/// Returns a key's values over all zooms, if they are all strings and few enough to list.
fn categories(zooms: &[&KeyCensus]) -> Option<BTreeSet<String>> {
    let mut texts = BTreeSet::new();
    for key in zooms {
        for value in key.by_value()?.into_keys() {
            let Value::String(text) = value else { return None };
            texts.insert(String::from_utf8(text.into_owned()).ok()?);
        }
    }
    let most_features = zooms.iter().map(|key| key.features()).max()?;
    (texts.len() <= MAX_VALUES && most_features >= FEATURES_PER_VALUE * texts.len() as u64).then_some(texts)
}

/// Returns the lines of one key's table. `layer_features` is the number of features of the layer over all zooms, or
/// `None` if the layer is too small for a share of them to mean anything.
fn key_lines(name: &str, zooms: &[&KeyCensus], layer_features: Option<u64>) -> Vec<String> {
    let kinds: BTreeSet<&str> = zooms.iter().flat_map(|key| key.by_kind().into_keys()).collect();
    let kinds = kinds.into_iter().filter(|kind| *kind != "irregular");
    let mut lines = match kinds.collect_vec()[..] {
        [] => Vec::new(),
        [kind] => vec![format!("kind = {}", quoted(kind))],
        ref kinds => vec![format!("kind = {}", list(kinds.iter().copied()))],
    };
    let numbers = zooms.iter().filter_map(|key| key.numbers.as_ref());
    if let Some((min, max)) = numbers.flat_map(|it| [it.least, it.greatest]).minmax().into_option() {
        lines.push(format!("# min = {min:?}\n# max = {max:?}"));
    }
    // A schema does not allow `present` on a pattern, and the keys of a pattern need not have the same values.
    if name.contains('*') {
        return lines;
    }
    let holders: u64 = zooms.iter().map(|key| key.features()).sum();
    if layer_features.is_some_and(|features| holders as f64 >= COMMON_SHARE * features as f64) {
        lines.push(format!("present = {REQUIRED_SHARE}"));
    }
    let is_identifier = is_name_key(name.as_bytes()) || is_id_key(name) || name == "ref";
    if !is_identifier && let Some(texts) = categories(zooms) {
        lines.push(format!("# values = {}", list(texts.iter().map(String::as_str))));
    }
    lines
}

/// Returns the pattern for a key with a prefix, for example `name:*` for `name:de`.
fn prefix_pattern(key: &str) -> Option<String> {
    key.split_once(':').map(|(prefix, _)| format!("{prefix}:*"))
}

/// Groups the censuses of a layer's keys, from all zooms, by the name or pattern under which the draft lists them.
fn keys_by_table<'a>(zooms: &BTreeMap<u8, &'a LayerCensus>) -> BTreeMap<String, Vec<&'a KeyCensus>> {
    let named =
        zooms.values().flat_map(|layer| layer.keys.iter()).map(|(key, census)| (lossy(key), census)).collect_vec();
    let sizes = named.iter().map(|(key, _)| key).unique().filter_map(|key| prefix_pattern(key)).counts();
    let mut keys: BTreeMap<String, Vec<&KeyCensus>> = BTreeMap::new();
    for (key, census) in named {
        let shared_pattern = prefix_pattern(&key).filter(|it| it == "name:*" || sizes[it] >= KEYS_PER_PATTERN);
        keys.entry(shared_pattern.unwrap_or(key)).or_default().push(census);
    }
    keys
}

/// Returns the lines of one layer's table, followed by the tables of its keys.
fn layer_lines(name: &str, zooms: &BTreeMap<u8, &LayerCensus>) -> Vec<String> {
    let table = format!("layer.{}", table_key(name));
    let mut lines = vec![format!("\n[{table}]")];
    if zooms.values().any(|layer| layer.features() > 0) {
        lines.push("required = true".into());
    }
    let is_large = zooms.values().any(|layer| layer.features() >= MIN_FEATURES);
    let has_type =
        |kind: &GeometryType| zooms.values().any(|layer| layer.geometry_types[geometry_type_index(*kind)] > 0);
    let types =
        [GeometryType::POINT, GeometryType::LINE, GeometryType::POLYGON].into_iter().filter(has_type).collect_vec();
    // A schema cannot name the type UNKNOWN, so a layer that has such features gets no `geometry`.
    if !types.is_empty() && !has_type(&GeometryType::default()) {
        let comment = if is_large { "" } else { "# " };
        lines.push(format!("{comment}geometry = {}", list(types.into_iter().map(GeometryType::name))));
    }
    if let Some((&min, &max)) = zooms.keys().minmax().into_option() {
        lines.push(format!("# zooms = \"{}\"", Zooms { min, max }));
    }
    let features = is_large.then(|| zooms.values().map(|layer| layer.features()).sum());
    // If the census had no room for some keys at one zoom, any key may have any value there. So all keys are allowed.
    if zooms.values().any(|layer| layer.keys.others.is_some()) {
        lines.push(format!("\n# The layer has too many keys to list.\n[{table}.key.\"*\"]"));
        return lines;
    }
    for (key, zooms) in keys_by_table(zooms) {
        lines.push(format!("\n[{table}.key.{}]", table_key(&key)));
        lines.extend(key_lines(&key, &zooms, features));
    }
    lines
}

/// Returns the text of a schema file, or `None` if the census had no room to name every layer.
pub(crate) fn draft(census: &Census) -> Option<String> {
    let mut layers: BTreeMap<String, BTreeMap<u8, &LayerCensus>> = BTreeMap::new();
    for (&z, zoom) in &census.0 {
        if zoom.layers.others.is_some() {
            return None;
        }
        for (name, layer) in zoom.layers.iter() {
            layers.entry(lossy(name)).or_default().insert(z, layer);
        }
    }
    let mut lines = vec![
        "# This is a draft from one archive. The lines that are commented out are true for that archive,".to_owned(),
        "# but ordinary edits may break them. Uncomment those that must always be true.".to_owned(),
        "# closed = true".to_owned(),
    ];
    lines.extend(layers.iter().flat_map(|(name, zooms)| layer_lines(name, zooms)));
    Some(lines.join("\n") + "\n")
}
