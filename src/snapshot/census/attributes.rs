//! Counts a layer's attributes into its census.
//!
//! Updating the census for every tag would be slow. The features that share a key and a value are therefore added up
//! first, and are then counted together.

use super::key::{VALUE_SKETCH_SIZE, ValueTally};
use super::sample::NAME_SKETCH_SIZE;
use super::tables::{Tables, TileKey};
use super::{Amounts, LayerCensus};
use crate::base::support::stats::add;
use crate::read::format::mvt::KeySizes;
use crate::snapshot::canon::{Mark, Policy, Weight};

/// The figures that one or more features add to each of their keys and values.
#[derive(Clone, Copy, Default)]
pub(super) struct Share {
    /// The amounts of the features, in all tiles that share the blob.
    pub amounts: Amounts,
    /// A weight that identifies the features and their tiles. It does not depend on their attributes.
    pub identity: Weight,
    /// The part of the layer's [`feature_sum`](LayerCensus::feature_sum) that comes from these features.
    pub feature_sum: Mark,
}

/// The features that have one value under one key, and have not been counted yet.
#[derive(Clone, Copy, Default)]
struct ValueHolders {
    key_index: usize,
    /// The number of these features in one tile.
    tags: u64,
    share: Share,
}

/// The tile from which the current layer's attributes are read, and the census into which they are counted.
pub(super) struct AttributeTarget<'a> {
    pub tile: &'a [u8],
    pub policy: &'a Policy,
    pub tables: &'a Tables,
    pub layer: &'a mut LayerCensus,
}

#[derive(Default)]
pub(super) struct AttributeCounter {
    /// The features that are waiting to be counted, for each entry in the layer's table of values.
    waiting: Vec<ValueHolders>,
    pub sizes: KeySizes,
}

impl AttributeCounter {
    pub fn clear(&mut self) {
        self.waiting.clear();
        self.sizes.clear();
    }

    /// Registers the next entry in the layer's table of values. `length` is the size of its protobuf message.
    #[inline(always)]
    pub fn add_value(&mut self, length: usize) {
        self.waiting.push(ValueHolders::default());
        self.sizes.add_value(length);
    }

    /// Adds one tag. A value can wait under only one key, so if it is waiting under another key, that is counted first.
    #[inline(always)]
    pub fn add_tag(&mut self, [key_index, value_index]: [usize; 2], share: &Share, target: &mut AttributeTarget<'_>) {
        let holders = &self.waiting[value_index];
        if (holders.key_index != key_index) & (holders.tags > 0) {
            self.count(value_index, target);
        }
        let holders = &mut self.waiting[value_index];
        holders.key_index = key_index;
        holders.tags += 1;
        holders.share.amounts.add(share.amounts, 1);
        holders.share.identity += share.identity;
        holders.share.feature_sum += share.feature_sum;
    }

    /// Counts everything that is still waiting, at the end of a layer. `tiles` is the number of tiles that share the
    /// blob.
    pub fn finish(&mut self, tiles: u64, target: &mut AttributeTarget<'_>) {
        for value_index in 0..self.waiting.len() {
            if self.waiting[value_index].tags > 0 {
                self.count(value_index, target);
            }
        }
        for key in &target.tables.keys {
            if let Some(row) = key.row.get() {
                add(&mut target.layer.keys.at(row).bytes, self.sizes.of_key(key.index), tiles);
            }
        }
    }

    /// Moves the features that are waiting for one value into the census.
    #[inline]
    fn count(&mut self, value_index: usize, target: &mut AttributeTarget<'_>) {
        let ValueHolders { key_index, tags, share } = std::mem::take(&mut self.waiting[value_index]);
        let Share { amounts, identity, feature_sum } = share;
        self.sizes.add_tags(key_index, value_index, tags);
        let AttributeTarget { tile, policy, tables, layer } = target;
        let key = &tables.keys[key_index];
        let value = &tables.values[value_index];
        key.holders.set(key.holders.get() + tags);
        let row = key.row.get().unwrap_or_else(|| find_row(key, tile, layer));
        let census = layer.keys.at(row);
        add(&mut census.types[value.type_index], amounts.features, 1);
        census.amounts.add(amounts, 1);
        if value.is_garbled {
            add(&mut census.garbled, amounts.features, 1);
        }
        census.holders.add_weight(identity);
        census.values.add(value.hash, identity);
        if census.counts.is_some() {
            if value.is_short {
                let tally = ValueTally { amounts, holders: identity.mark(), feature_sum };
                census.count_value(value.hash, tally, || value.parse(tile, policy).into_owned());
            }
            return;
        }
        // The values of this key are not counted one by one, so they go into a sketch or the histogram.
        if value.is_short && !key.is_name {
            census.uncounted.offer(value.short_hash(), (), VALUE_SKETCH_SIZE);
        }
        if !value.number.is_nan() {
            census.histogram.add(value.number, amounts.features);
        } else if key.is_name {
            layer.names.offer(value.short_hash(), (), NAME_SKETCH_SIZE);
        }
    }
}

/// Finds or adds the key's row in the census, and remembers it in `key`.
fn find_row(key: &TileKey, tile: &[u8], layer: &mut LayerCensus) -> usize {
    let row = layer.keys.index_of_hashed(&tile[key.range.clone()], key.hash);
    if key.is_name {
        // Names are never counted one by one.
        layer.keys.at(row).counts = None;
    }
    key.row.set(Some(row));
    row
}
