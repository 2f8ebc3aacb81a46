//! The uncompressed size of each layer and key at each zoom. A shared blob counts once for each tile that uses it.
//!
//! Sizes depend on how the tiles are encoded, and a census does not, so sizes are stored in a separate object.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::{Census, Name};
use crate::base::support::text::{percent_decoded, percent_encoded, plain_number};

const HEADER: &str = "sizes";

/// A whole layer, or one of its keys.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LayerOrKey {
    pub layer: Name,
    pub key: Option<Name>,
}

/// The bytes of each layer and key, by zoom. The bytes of a layer include those of its keys.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Sizes(pub BTreeMap<LayerOrKey, BTreeMap<u8, u64>>);

impl Sizes {
    /// Collects the sizes from a census that has just been taken. A census that was read from a baseline has no sizes.
    pub fn of(census: &Census) -> Self {
        let mut sizes = Self::default();
        for (&z, zoom) in &census.0 {
            for (name, layer) in zoom.layers.iter() {
                let keys = layer.keys.iter().map(|(key, census)| (Some(key.into()), census.bytes));
                for (key, bytes) in keys.chain([(None, layer.bytes)]) {
                    sizes.0.entry(LayerOrKey { layer: name.into(), key }).or_default().insert(z, bytes);
                }
            }
        }
        sizes
    }

    /// Replaces the sizes of the chosen zooms with those in `fresh`.
    pub fn replace_zooms(&mut self, is_chosen: impl Fn(u8) -> bool, fresh: Self) {
        self.0.values_mut().for_each(|by_zoom| by_zoom.retain(|&z, _| !is_chosen(z)));
        for (part, by_zoom) in fresh.0 {
            self.0.entry(part).or_default().extend(by_zoom.into_iter().filter(|&(z, _)| is_chosen(z)));
        }
        self.0.retain(|_, by_zoom| !by_zoom.is_empty());
    }

    /// Returns the bytes of a layer or key, summed over all zooms.
    pub fn total(&self, part: &LayerOrKey) -> u64 {
        self.0.get(part).into_iter().flat_map(BTreeMap::values).fold(0, |sum, bytes| sum.saturating_add(*bytes))
    }

    pub fn to_text(&self) -> String {
        let mut text = format!("{HEADER}\n");
        for (LayerOrKey { layer, key }, by_zoom) in &self.0 {
            let (record, name) = key.as_ref().map_or(("layer", layer), |key| ("key", key));
            let zooms = by_zoom.iter().map(|(z, bytes)| format!("{z}:{bytes}")).join(" ");
            text += &format!("{record} name={} {zooms}\n", percent_encoded(name));
        }
        text
    }

    /// Parses a `sizes` object. It accepts only the exact text that [`Sizes::to_text`] would write.
    pub fn parse(text: &str) -> Option<Self> {
        let zoom_size = |word: &str| {
            let (z, bytes) = word.split_once(':')?;
            Some((plain_number(z)?, plain_number(bytes)?))
        };
        let mut sizes = Self::default();
        let mut layer = None;
        for line in text.lines().skip(1) {
            let mut words = line.split(' ');
            let record = words.next()?;
            let name = Name::from(percent_decoded(words.next()?.strip_prefix("name=")?));
            let part = match record {
                "layer" => LayerOrKey { layer: layer.insert(name).clone(), key: None },
                "key" => LayerOrKey { layer: layer.clone()?, key: Some(name) },
                _ => return None,
            };
            sizes.0.insert(part, words.map(zoom_size).collect::<Option<_>>()?);
        }
        (sizes.to_text() == text).then_some(sizes)
    }
}
