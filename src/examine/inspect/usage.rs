//! What each layer and key of an archive takes up, zoom by zoom, and which of a style's literals occur in it.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::text::lossy;
use crate::base::tile::{EVERYWHERE, zoom_of};
use crate::read::archive::{Archive, Entry, Reader};
use crate::read::format::mvt::{self, Fault, Feature, KeySizes, Layer, LayerField, field_size};
use crate::snapshot::map_style::MapStyle;
use crate::snapshot::scan::each_blob;

#[derive(Default)]
pub(super) struct KeyUsage {
    /// Its entry in the layer's keys, its tags, and the values that it is the first to use.
    pub bytes: u64,
    /// The style's literals for it that some feature has, as they display.
    pub literals: BTreeSet<String>,
}

#[derive(Default)]
pub(super) struct LayerUsage {
    pub bytes: u64,
    pub keys: BTreeMap<String, KeyUsage>,
}

/// By layer and zoom. Bytes are uncompressed, and a blob that many tiles share counts once, at the first.
pub(super) type ArchiveUsage = BTreeMap<String, BTreeMap<u8, LayerUsage>>;

fn measure_layer(layer: &Layer<'_>, name: &str, style: &MapStyle) -> Result<LayerUsage, Fault> {
    let mut sizes = KeySizes::default();
    for field in mvt::layer_fields(layer.bytes).flatten() {
        match field {
            LayerField::Key(key) => sizes.add_key(key.len()),
            LayerField::Value(value) => sizes.add_value(value.len()),
            _ => {}
        }
    }
    let key_rows: Vec<usize> = (0..layer.keys.len()).collect();
    let value_rows: Vec<usize> = (0..layer.values.len()).collect();
    let mut distinct_tags = FxHashSet::default();
    for (index, bytes) in layer.features.iter().enumerate() {
        let to_fault = |cause: mvt::Cause| cause.within(layer.bytes, Some(index));
        for tag in mvt::tags(&Feature::parse(bytes).map_err(to_fault)?.tags, &key_rows, &value_rows) {
            let (&key, &value) = tag.map_err(to_fault)?;
            sizes.add_tags(key, value, 1);
            distinct_tags.insert((key, value));
        }
    }
    let mut usage = LayerUsage { bytes: field_size(layer.bytes.len()), keys: BTreeMap::new() };
    let keys: Vec<String> = layer.keys.iter().map(|key| lossy(key)).collect();
    for &row in key_rows.iter().filter(|&&row| sizes.of_key(row) > 0) {
        usage.keys.entry(keys[row].clone()).or_default().bytes += sizes.of_key(row);
    }
    let readers: Vec<_> = style.layers_of(name).collect();
    let literals_of = |key: &String| readers.iter().filter_map(|reader| reader.keys.get(key)).flatten().collect();
    let literals: Vec<Vec<_>> = keys.iter().map(literals_of).collect();
    for (key, value) in distinct_tags {
        if let Some(literal) = literals[key].iter().find(|literal| literal.matches(&layer.values[value])) {
            usage.keys.entry(keys[key].clone()).or_default().literals.insert(literal.to_string());
        }
    }
    Ok(usage)
}

fn measure_tile(tile: &[u8], style: &MapStyle) -> Result<Vec<(String, LayerUsage)>, Fault> {
    let measure = |layer: &Layer<'_>| {
        let name = lossy(layer.name());
        measure_layer(layer, &name, style).map(|usage| (name, usage))
    };
    Layer::all(tile)?.iter().map(measure).collect()
}

impl LayerUsage {
    fn add(&mut self, other: &Self, is_fresh: bool) {
        let counted = |bytes: u64| if is_fresh { bytes } else { 0 };
        self.bytes += counted(other.bytes);
        for (name, other) in &other.keys {
            let key = self.keys.entry(name.clone()).or_default();
            key.bytes += counted(other.bytes);
            key.literals.extend(other.literals.iter().cloned());
        }
    }
}

pub(super) fn measure(archive: &Archive, style: &MapStyle, pool: &Pool) -> Result<ArchiveUsage> {
    let mut usage = ArchiveUsage::new();
    let measure_blob = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| {
        measure_tile(reader.tile(entry)?, style).map_err(|fault| archive.tile_refusal(entry, fault))
    };
    let add_run = |entry: &Entry, layers: &Vec<(String, LayerUsage)>, is_fresh: bool| {
        for (name, layer) in layers {
            usage.entry(name.clone()).or_default().entry(zoom_of(entry.first)).or_default().add(layer, is_fresh);
        }
        Ok(())
    };
    each_blob(pool, archive, EVERYWHERE, || (), measure_blob, add_run)?;
    Ok(usage)
}
