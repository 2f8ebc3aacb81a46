//! Copies a feature into its layer's sample, anchors or labels.

use itertools::Itertools;

use super::labels::{Label, Labels, MAX_LABEL_ZOOM, max_labels, name_rank};
use super::name_table::TableRow;
use super::sample::{
    ANCHORS, AttributeWords, MAX_SAMPLED_KEYS, SAMPLE_SIZE, Sample, SampledAttributes, SampledFeature, cut,
};
use super::tables::{Tables, TileKey, TileValue};
use super::{Anchor, KeyCensus, Sketch};
use crate::base::feature::Value;
use crate::base::tile::zoom_of;
use crate::snapshot::canon::{Hash, HashedFeature, Mark, Policy};

/// A feature that may be copied, with everything that is needed to read its attributes.
pub(super) struct Picker<'a> {
    pub tile: &'a [u8],
    /// The id of the first tile that uses this blob.
    pub tile_id: u64,
    pub tables: &'a Tables,
    pub policy: &'a Policy,
    pub feature: &'a HashedFeature<'a>,
}

impl Picker<'_> {
    fn name_of(&self, key: &TileKey) -> &[u8] {
        &self.tile[key.range.clone()]
    }

    fn words<'a>(&self, attributes: impl Iterator<Item = (&'a TileKey, &'a TileValue)>) -> AttributeWords {
        let mut words = AttributeWords::default();
        for (key, value) in attributes {
            words.push(self.name_of(key), &value.parse(self.tile, self.policy));
        }
        words
    }

    /// Adds the feature to the sample under `hash`, unless the sample has such a feature from an earlier tile.
    #[inline(never)]
    pub fn sample(&self, hash: u64, sample: &mut Sample) {
        if sample.members.get(&hash).is_some_and(|known| known.tile_id < self.tile_id) {
            return;
        }
        let rank = |(key, _): &(&TileKey, &TileValue)| KeyCensus::rank(self.name_of(key));
        let ranked = self.tables.attributes(self.feature.tags).sorted_by_key(rank).collect_vec();
        let fits = |(key, _): &(&TileKey, &TileValue)| key.range.len() <= KeyCensus::MAX_NAME_LENGTH;
        let kept = ranked.iter().copied().filter(fits).take(MAX_SAMPLED_KEYS).collect_vec();
        let attributes = if self.feature.parts.attributes.repeats_key {
            SampledAttributes::Some(AttributeWords::default())
        } else if kept.len() == ranked.len() {
            SampledAttributes::All(self.words(kept.into_iter()))
        } else {
            SampledAttributes::Some(self.words(kept.into_iter()))
        };
        let direction = self.feature.parts.geometry.0 as u16;
        let geometry = self.feature.parts.kind;
        sample.insert(hash, SampledFeature { tile_id: self.tile_id, direction, geometry, attributes }, SAMPLE_SIZE);
    }

    /// Adds the feature to the anchors. `hash` is the hash of its attributes, and `position` returns its smallest
    /// vertex inside the tile.
    #[inline(never)]
    pub fn anchor(&self, hash: u64, position: impl FnOnce() -> Option<[u64; 2]>, anchors: &mut Sketch<Anchor>) {
        if anchors.members.get(&hash).is_none_or(|known| known.tile_id >= self.tile_id)
            && let Some(position) = position()
        {
            anchors.insert(hash, Anchor { tile_id: self.tile_id, position }, ANCHORS);
        }
    }

    /// Adds a point feature to the labels, if it has a name and the sample admits it. `is_name` says which attributes
    /// are names. `position` is called only if the sample admits the label.
    #[inline(never)]
    pub fn label(
        &self,
        layer_hash: Hash,
        is_name: impl Fn(&TileKey, &TileValue) -> bool,
        position: impl FnOnce() -> Option<[u64; 2]>,
        labels: &mut Labels,
    ) {
        let is_name = |(key, value): &(&TileKey, &TileValue)| {
            is_name(key, value) && key.range.len() <= KeyCensus::MAX_NAME_LENGTH
        };
        let names = || self.tables.attributes(self.feature.tags).filter(is_name);
        let rank = |(key, _): &(&TileKey, &TileValue)| name_rank(self.name_of(key));
        let Some((main_key, main_value)) = names().min_by_key(rank) else { return };
        // The upper half of the hash comes from the name. The lower half tells apart the labels that share a name.
        let identity = Mark::mix(layer_hash.mark().0, self.feature.parts.geometry.mark().0);
        let hash = main_value.short_hash() << 32 | identity.0 >> 32;
        if !labels.admits(hash) {
            return;
        }
        let (Value::String(name), Some(position)) = (main_value.parse(self.tile, self.policy), position()) else {
            return;
        };
        let digest = names().fold(0, |sum: u32, (key, value)| {
            sum.wrapping_add(Mark::mix(key.hash.mark().0, value.hash.mark().0).0 as u32)
        });
        let languages = names().count() as u32;
        let z = zoom_of(self.tile_id);
        let has_other_names = languages > 1 || self.name_of(main_key) != b"name";
        let keeps_names = has_other_names && z <= MAX_LABEL_ZOOM;
        let label = Label {
            tile_id: self.tile_id,
            position,
            name: cut(&name).into(),
            languages,
            digest,
            names: if keeps_names { self.words(names().sorted_by_key(rank)) } else { AttributeWords::default() },
        };
        labels.insert(hash, label, max_labels(z));
    }
}
