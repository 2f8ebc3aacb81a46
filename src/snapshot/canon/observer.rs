//! The hasher reports the parts of a tile to an observer as it works, so a census needs no second pass over the bytes.

use std::ops::Range;

use super::{FeatureParts, Hash, LayerParts, PlainStream};
use crate::base::feature::Value;

/// A feature that has just been hashed.
pub(crate) struct HashedFeature<'a> {
    pub parts: FeatureParts,
    pub hash: Hash,
    /// The feature's tags, which are packed pairs of indices into the layer's keys and values.
    pub tags: &'a [u8],
    /// The feature's command stream.
    pub geometry: &'a [u8],
    /// The same command stream, if the fast path has validated it, so that it can be read without checks.
    pub plain: Option<PlainStream<'a>>,
}

/// A layer that has just been hashed.
#[derive(Clone, Debug)]
pub(crate) struct HashedLayer {
    /// The position of the layer's name in the tile's bytes.
    pub name: Range<usize>,
    pub name_hash: Hash,
    /// The number of bytes that the layer takes in the tile.
    pub bytes: u64,
    pub hash: Hash,
    pub features: u64,
    pub vertices: u64,
}

/// Receives the parts of a tile from the hasher. For each layer, the calls come in this order: `key` and `value` for
/// its tables, `start_layer`, `feature` for each feature, and `end_layer`.
///
/// A `range` is the position in the tile of a key's bytes, or of a value's protobuf message.
pub(crate) trait Observer {
    /// `hash` is [`Hash::IGNORED_KEY`] if the policy ignores the key.
    fn key(&mut self, _range: Range<usize>, _hash: Hash) {}
    fn value(&mut self, _range: Range<usize>, _value: &Value<'_>, _hash: Hash) {}
    fn start_layer(&mut self, _name: &[u8], _extent: u32, _version: u32) {}
    fn feature(&mut self, _feature: &HashedFeature<'_>) {}
    /// `paint_order` has the hashes of the features' values for the `ordered_by` keys, one feature after another. A
    /// feature is left out if it has the same values as the feature before it.
    fn end_layer(&mut self, _layer: &HashedLayer, _parts: &LayerParts, _paint_order: &[Hash]) {}
}

/// An observer that does nothing, for callers that need only the hash.
pub(super) struct NoObserver;

impl Observer for NoObserver {}
