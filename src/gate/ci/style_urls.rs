//! Finds the edits after which a style can no longer load its tiles, fonts or icons.
//!
//! A baseline records no URL, since a URL may contain a key. So the style's file at the base is compared with today's,
//! and no URL is printed.

use serde_json::Value as Json;

use crate::gate::StyleHazard;
use crate::snapshot::map_style::MapStyle;

/// A URL that has one of these works only on the machine of its author.
const LOCAL_ADDRESSES: [&str; 5] = ["//localhost", "//127.0.0.1", "//0.0.0.0", "//[::1]", "file://"];

/// Returns the JSON values that say where a style's tiles, fonts and icons are, each with its name in messages.
fn addresses<'a>(style: &'a Json, source: &str) -> [(&'static str, &'a Json); 3] {
    let source = &style["sources"][source];
    let tiles = if source["url"].is_null() { &source["tiles"] } else { &source["url"] };
    [("tiles", tiles), ("glyphs", &style["glyphs"]), ("sprite", &style["sprite"])]
}

fn is_local(address: &Json) -> bool {
    let text = address.to_string();
    LOCAL_ADDRESSES.iter().any(|local| text.contains(local))
}

/// Returns a hazard for each URL of the base's style that today's style has lost, or has changed to a local one.
pub(super) fn hazards(old: &Json, today: &MapStyle) -> Vec<StyleHazard> {
    let mut hazards = Vec::new();
    for ((what, old), (_, new)) in addresses(old, &today.source).into_iter().zip(addresses(&today.json, &today.source))
    {
        let text = if new.is_null() && !old.is_null() {
            format!("the style no longer has a URL for its {what}")
        } else if is_local(new) && !is_local(old) && !old.is_null() {
            format!("the style's URL for its {what} now points to the local machine")
        } else {
            continue;
        };
        hazards.push(StyleHazard { id: today.source.clone(), text });
    }
    hazards
}
