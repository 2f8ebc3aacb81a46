//! Finds what a map style reads but the archive lacks, and what the archive has but no style layer reads.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::DrawnCounts;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::text::lossy;
use crate::examine::verify::deepest_zoom;
use crate::read::archive::Archive;
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{self, Census, Extras, KeyCensus, LayerCensus, PaintPlan, Sizes, ZoomCensus};
use crate::snapshot::map_style::{Literal, MapStyle, Painter};
use crate::snapshot::scan::Scan;

/// A layer, a key or a value that some style layers read, but that no tile has at the zooms of those style layers.
#[derive(Serialize)]
pub(crate) struct UnmetNeed {
    pub layer: String,
    pub key: Option<String>,
    pub value: Option<Literal>,
    pub style_layers: Vec<String>,
}

/// A whole layer, or one key of a layer that is drawn, with the zooms at which no style layer reads it.
#[derive(Serialize)]
pub(crate) struct Unread {
    pub layer: String,
    pub key: Option<String>,
    pub zooms: Vec<u8>,
    pub bytes: u64,
}

#[derive(Serialize)]
pub(crate) struct StyleFit {
    pub style: String,
    pub source: String,
    /// Missing layers come first, then missing keys, then missing values.
    pub lacking: Vec<UnmetNeed>,
    /// The parts are sorted by size, largest first.
    pub unread: Vec<Unread>,
    pub unread_bytes: u64,
    /// The bytes of all layers, as the census counts them: uncompressed, and for each addressed tile.
    pub bytes: u64,
    #[serde(skip)]
    pub counts: DrawnCounts,
}

pub(crate) fn style_fit(archive: &Archive, style: &MapStyle, pool: &Pool) -> Result<StyleFit> {
    let policy = Policy::default();
    let plans = [PaintPlan::new(style, deepest_zoom(archive)?)];
    let extras = Extras { styles: &plans, ..Extras::default() };
    let fresh = census::take(Scan::new(archive, &policy, pool), extras, |_| Ok(()))?;
    let census = &fresh.census;
    style.require_any_layer(census.layer_names().iter().map(String::as_str), &archive.path.display().to_string())?;
    let zooms_with_layers = census.0.iter().filter(|(_, zoom)| zoom.layers.iter().next().is_some());
    let deepest = zooms_with_layers.map(|(z, _)| *z).max().unwrap_or(0);
    let sizes = Sizes::of(census);
    let unread = unread(&sizes, style, deepest);
    let layer_bytes = sizes.0.keys().filter(|part| part.key.is_none()).map(|layer| sizes.total(layer));
    Ok(StyleFit {
        style: style.path.display().to_string(),
        source: style.source.clone(),
        lacking: lacking(census, style, deepest),
        unread_bytes: unread.iter().map(|part| part.bytes).fold(0, u64::saturating_add),
        unread,
        counts: DrawnCounts::of(style, census, &fresh.drawn[0]),
        bytes: layer_bytes.fold(0, u64::saturating_add),
    })
}

/// Returns what the style layers read but the archive lacks. `deepest` is the highest zoom that has a layer.
fn lacking(census: &Census, style: &MapStyle, deepest: u8) -> Vec<UnmetNeed> {
    let mut readers: BTreeMap<_, Vec<String>> = BTreeMap::new();
    for reader in &style.painters {
        let zooms =
            census.0.iter().filter(|(z, _)| style.reads_zoom(reader, **z, deepest)).map(|(_, zoom)| zoom).collect_vec();
        for need in lacked_by(reader, &zooms) {
            readers.entry((&reader.source_layer, need)).or_default().push(reader.id.clone());
        }
    }
    let all = readers.into_iter().map(|((layer, Need { key, value }), style_layers)| UnmetNeed {
        layer: layer.clone(),
        key: key.cloned(),
        value: value.cloned(),
        style_layers,
    });
    all.sorted_by_key(|lacking| (lacking.value.is_some(), lacking.key.is_some())).collect()
}

/// What a style layer reads from its source layer: a value of a key, a key with any value, or, with no key, the layer
/// itself.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Need<'a> {
    key: Option<&'a String>,
    value: Option<&'a Literal>,
}

/// Returns what a style layer reads, but none of `zooms` has.
///
/// The census keeps a limited number of names. A name that it may have dropped is not listed as missing.
fn lacked_by<'a>(reader: &'a Painter, zooms: &[&ZoomCensus]) -> Vec<Need<'a>> {
    let name = reader.source_layer.as_bytes();
    if !zooms.iter().all(|zoom| zoom.layers.would_list(name)) {
        return Vec::new();
    }
    let layers: Vec<&LayerCensus> = zooms.iter().filter_map(|zoom| zoom.layers.get(name)).collect();
    if layers.is_empty() {
        return vec![Need { key: None, value: None }];
    }
    let mut lacks = Vec::new();
    for key in reader.inputs.keys.keys() {
        if !layers.iter().all(|layer| layer.keys.would_list(key.as_bytes())) {
            continue;
        }
        let found: Vec<&KeyCensus> = layers.iter().filter_map(|layer| layer.keys.get(key.as_bytes())).collect();
        if found.is_empty() {
            lacks.push(Need { key: Some(key), value: None });
            continue;
        }
        let absent = reader.literals_for(key).filter(|literal| found.iter().all(|counted| counted.lacks(literal)));
        lacks.extend(absent.map(|literal| Need { key: Some(key), value: Some(literal) }));
    }
    lacks
}

/// Returns the layers and keys that no style layer reads at some zooms, the largest first.
fn unread(sizes: &Sizes, style: &MapStyle, deepest: u8) -> Vec<Unread> {
    let mut all = Vec::new();
    for (part, bytes_by_zoom) in &sizes.0 {
        let layer = lossy(&part.layer);
        let mut unread = Unread { layer, key: part.key.as_deref().map(lossy), zooms: Vec::new(), bytes: 0 };
        for (&z, &bytes) in bytes_by_zoom {
            let readers =
                style.layers_of(&unread.layer).filter(|reader| style.reads_zoom(reader, z, deepest)).collect_vec();
            let is_unread = match &unread.key {
                None => readers.is_empty(),
                // If nothing reads the layer, its bytes are listed for the layer, and must not count again for a key.
                Some(key) => !readers.is_empty() && !readers.iter().any(|reader| reader.may_read_key(key)),
            };
            if is_unread {
                unread.zooms.push(z);
                unread.bytes = unread.bytes.saturating_add(bytes);
            }
        }
        if !unread.zooms.is_empty() {
            all.push(unread);
        }
    }
    all.sort_by_key(|unread| Reverse(unread.bytes));
    all
}
