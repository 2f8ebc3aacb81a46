//! Records names and labels for layers in which a map style shows an unusual key as text, such as `libellé` in place of
//! `name`.
//!
//! A census depends only on the tiles, so it cannot know those keys. The record of what the style draws therefore has
//! its own names and labels for such a layer. They replace those of the census when two builds are compared.

use std::collections::BTreeMap;
use std::fmt::{self, Write};

use super::labels::{cut_translations, max_labels};
use super::parse::Words;
use super::pick::Picker;
use super::sample::NAME_SKETCH_SIZE;
use super::tables::{Tables, TileKey, TileValue};
use super::text::{write_labels, write_sketch};
use super::{Census, Labels, Name, Sketch};
use crate::base::support::sides::Sides;
use crate::base::support::text::percent_encoded;
use crate::snapshot::canon::Hash;

/// The names of one layer at one zoom.
#[derive(Clone, Debug, Default)]
struct LayerNames {
    /// The keys that count as names because the style shows them. They are sorted.
    keys: Vec<Name>,
    names: Sketch,
    labels: Labels,
}

/// The names of each layer that has unusual text keys, by the zoom of the tiles and the name of the layer.
#[derive(Clone, Debug, Default)]
pub(crate) struct ShownNames(BTreeMap<(u8, Name), LayerNames>);

impl ShownNames {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn merge(&mut self, other: Self) {
        for ((z, layer), more) in other.0 {
            let own = self.0.entry((z, layer)).or_default();
            own.keys = more.keys;
            own.names.merge(more.names, NAME_SKETCH_SIZE);
            own.labels.merge(more.labels, max_labels(z));
        }
    }

    /// Applies the limits. Call it after all tiles have been counted.
    pub(super) fn finish(&mut self) {
        for layer in self.0.values_mut() {
            cut_translations(vec![&mut layer.labels]);
        }
    }

    pub(super) fn copy_from(&mut self, other: &Self, is_wanted: impl Fn(u8) -> bool) {
        let wanted = other.0.iter().filter(|((z, _), _)| is_wanted(*z));
        self.0.extend(wanted.map(|(place, layer)| (place.clone(), layer.clone())));
    }

    /// Replaces the names and labels in the censuses with those in `records`. A layer is left unchanged if the two
    /// styles show different keys of it, because the labels of the two records could not be compared.
    pub fn replace_in(records: Sides<&Self>, censuses: Sides<&mut Census>) {
        for (place @ (z, name), old) in &records.old.0 {
            match records.new.0.get(place) {
                Some(new) if new.keys == old.keys => new.replace_in(censuses.new, *z, name),
                // The layer is gone from this zoom, so only the old census needs its names.
                None if censuses.new.0.get(z).is_none_or(|zoom| zoom.layers.get(name).is_none()) => {}
                Some(_) | None => continue,
            }
            old.replace_in(censuses.old, *z, name);
        }
    }

    /// Returns the lines of each layer, together with the zoom of the object that they belong in.
    pub(super) fn to_lines(&self) -> impl Iterator<Item = (u8, String)> {
        self.0.iter().map(|((z, name), layer)| {
            let mut lines = String::new();
            layer.write(&mut lines, *z, name).expect("writes to a string succeed");
            (*z, lines)
        })
    }

    /// Reads the lines that [`ShownNames::to_lines`] writes.
    pub(super) fn read<'a>(&mut self, lines: impl Iterator<Item = &'a str>) -> Option<()> {
        let mut open: Option<&mut LayerNames> = None;
        for line in lines {
            let mut words = Words::of(line);
            match words.next()? {
                "texts" => {
                    let layer = self.0.entry((words.parse()?, words.name()?.into())).or_default();
                    layer.keys = std::iter::from_fn(|| words.name().map(Name::from)).collect();
                    open = Some(layer);
                }
                "names" => open.as_mut()?.names = words.sketch()?,
                "labels" => open.as_mut()?.labels.threshold = words.threshold()?,
                "label" => {
                    open.as_mut()?.labels.members.insert(words.hex()?, words.label()?);
                }
                _ => return None,
            }
        }
        Some(())
    }
}

impl LayerNames {
    fn replace_in(&self, census: &mut Census, z: u8, name: &[u8]) {
        if let Some(zoom) = census.0.get_mut(&z)
            && zoom.layers.get(name).is_some()
        {
            let layer = zoom.layers.entry(name);
            layer.names = self.names.clone();
            layer.labels = self.labels.clone();
        }
    }

    fn write(&self, out: &mut String, z: u8, name: &[u8]) -> fmt::Result {
        write!(out, "texts {z} name={}", percent_encoded(name))?;
        for key in &self.keys {
            write!(out, " name={}", percent_encoded(key))?;
        }
        writeln!(out)?;
        write_sketch(out, "names", &self.names)?;
        write_labels(out, &self.labels)
    }
}

/// Counts the names that one style shows. Each thread has its own counter.
#[derive(Default)]
pub(super) struct ShownNameCounter {
    counted: ShownNames,
    /// The layer that is being counted. It is removed from `counted` until it is closed.
    open: Option<((u8, Name), LayerNames)>,
    /// Whether the style shows each key in the open layer's table of keys. It is empty if the layer can be skipped.
    is_shown: Vec<bool>,
}

impl ShownNameCounter {
    fn close_layer(&mut self) {
        self.counted.0.extend(self.open.take());
        self.is_shown.clear();
    }

    /// `text_keys` are the keys of the layer that count as names because the style shows them.
    pub fn start_layer(&mut self, z: u8, name: &[u8], text_keys: &[Name], tables: &Tables, tile: &[u8]) {
        self.close_layer();
        if text_keys.is_empty() {
            return;
        }
        let place = (z, Name::from(name));
        let layer = self.counted.0.remove(&place);
        let layer = layer.unwrap_or_else(|| LayerNames { keys: text_keys.to_vec(), ..LayerNames::default() });
        let may_add_a_name = tables.values.iter().any(|value| layer.names.admits(value.short_hash()));
        if may_add_a_name || tables.may_name_one_of(&layer.labels) {
            let is_shown = |key: &TileKey| text_keys.iter().any(|shown| **shown == tile[key.range.clone()]);
            self.is_shown.extend(tables.keys.iter().map(is_shown));
        }
        self.open = Some((place, layer));
    }

    /// Counts one feature. `position` returns the position of a point that lies inside its tile.
    #[inline(always)]
    pub fn count(
        &mut self,
        picker: &Picker<'_>,
        layer_hash: Hash,
        is_point_inside: bool,
        position: impl FnOnce() -> Option<[u64; 2]>,
    ) {
        if self.is_shown.is_empty() {
            return;
        }
        let Some((_, layer)) = &mut self.open else { return };
        // A number that is shown, such as a price, is a measurement and not a name.
        let is_name = |key: &TileKey, value: &TileValue| value.is_string() && (key.is_name || self.is_shown[key.index]);
        for (key, value) in picker.tables.attributes(picker.feature.tags) {
            if is_name(key, value) {
                layer.names.offer(value.short_hash(), (), NAME_SKETCH_SIZE);
            }
        }
        if is_point_inside {
            picker.label(layer_hash, is_name, position, &mut layer.labels);
        }
    }

    pub fn finish(&mut self) -> ShownNames {
        self.close_layer();
        std::mem::take(&mut self.counted)
    }
}
