//! What a map style reads and the archive lacks, and what the archive carries and no style layer reads.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::DrawnCounts;
use super::usage::{self, ArchiveUsage, LayerUsage};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::read::archive::Archive;
use crate::snapshot::map_style::{Literal, MapStyle, StyleLayer};

/// A layer, a key of it or a value of that key, which no tile has at the zooms of the style layers that read it.
#[derive(Serialize)]
pub(crate) struct Lacking {
    pub layer: String,
    pub key: Option<String>,
    pub value: Option<Literal>,
    pub style_layers: Vec<String>,
}

/// A layer, or a key of one that is drawn, at the zooms where no style layer reads it.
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
    /// Layers first, then keys, then values.
    pub lacking: Vec<Lacking>,
    /// The largest first.
    pub unread: Vec<Unread>,
    pub unread_bytes: u64,
    /// Of all distinct blobs, uncompressed.
    pub bytes: u64,
    #[serde(skip)]
    pub counts: DrawnCounts,
}

pub(crate) fn style_fit(archive: &Archive, style: &MapStyle, pool: &Pool) -> Result<StyleFit> {
    let usage = usage::measure(archive, style, pool)?;
    style.require_any_layer(usage.keys().map(String::as_str), &archive.path.display().to_string())?;
    let deepest = usage.values().flat_map(BTreeMap::keys).copied().max().unwrap_or(0);
    let unread = unread(&usage, style, deepest);
    Ok(StyleFit {
        style: style.path.display().to_string(),
        source: style.source.clone(),
        lacking: lacking(&usage, style, deepest),
        unread_bytes: unread.iter().map(|it| it.bytes).sum(),
        unread,
        counts: DrawnCounts::of(archive, style, pool)?,
        bytes: usage.values().flat_map(BTreeMap::values).map(|layer| layer.bytes).sum(),
    })
}

fn lacking(usage: &ArchiveUsage, style: &MapStyle, deepest: u8) -> Vec<Lacking> {
    let identity = |it: &Lacking| {
        let value = it.value.as_ref().map(Literal::to_string);
        (it.value.is_some(), it.key.is_some(), it.layer.clone(), it.key.clone(), value)
    };
    let mut merged: BTreeMap<_, Lacking> = BTreeMap::new();
    for one in style.layers.iter().flat_map(|reader| lacked_by(reader, usage, deepest)) {
        let style_layers = one.style_layers.clone();
        merged.entry(identity(&one)).and_modify(|all| all.style_layers.extend(style_layers)).or_insert(one);
    }
    merged.into_values().collect()
}

fn lacked_by(reader: &StyleLayer, usage: &ArchiveUsage, deepest: u8) -> Vec<Lacking> {
    let lack = |key: Option<&String>, value: Option<&Literal>| Lacking {
        layer: reader.source_layer.clone(),
        key: key.cloned(),
        value: value.cloned(),
        style_layers: vec![reader.id.clone()],
    };
    let zooms = usage.get(&reader.source_layer).into_iter().flatten();
    let drawn: Vec<&LayerUsage> = zooms.filter(|(z, _)| reader.reads_zoom(**z, deepest)).map(|(_, it)| it).collect();
    if drawn.is_empty() {
        return vec![lack(None, None)];
    }
    let mut lacks = Vec::new();
    for (key, literals) in &reader.keys {
        let found = drawn.iter().filter_map(|layer| layer.keys.get(key)).collect_vec();
        if found.is_empty() {
            lacks.push(lack(Some(key), None));
            continue;
        }
        let is_absent = |literal: &&Literal| !found.iter().any(|key| key.literals.contains(&literal.to_string()));
        lacks.extend(literals.iter().filter(is_absent).map(|literal| lack(Some(key), Some(literal))));
    }
    lacks
}

fn unread(usage: &ArchiveUsage, style: &MapStyle, deepest: u8) -> Vec<Unread> {
    let mut all = Vec::new();
    for (name, zooms) in usage {
        let mut by_key: BTreeMap<Option<&String>, Unread> = BTreeMap::new();
        for (&z, layer) in zooms {
            let mut add = |key, bytes: u64| {
                let empty =
                    || Unread { layer: name.clone(), key: Option::<&String>::cloned(key), zooms: vec![], bytes: 0 };
                let unread = by_key.entry(key).or_insert_with(empty);
                unread.zooms.push(z);
                unread.bytes += bytes;
            };
            let readers = style.layers_of(name).filter(|reader| reader.reads_zoom(z, deepest)).collect_vec();
            if readers.is_empty() {
                add(None, layer.bytes);
                continue;
            }
            for (key, used) in &layer.keys {
                if !readers.iter().any(|reader| reader.reads_computed_keys || reader.reads_key(key)) {
                    add(Some(key), used.bytes);
                }
            }
        }
        all.extend(by_key.into_values());
    }
    all.sort_by_key(|unread| Reverse(unread.bytes));
    all
}
