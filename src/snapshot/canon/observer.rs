//! What the hasher tells of a tile as it goes, so that a census needs no second pass over the bytes.

use std::ops::Range;

use super::{FeatureParts, Hash, LayerParts, PlainStream};
use crate::base::feature::Value;

/// A feature that has just been hashed.
pub(crate) struct HashedFeature<'a> {
    pub parts: FeatureParts,
    pub hash: Hash,
    /// Its pairs of indices into the layer's keys and values, packed.
    pub tags: &'a [u8],
    /// Its command stream.
    pub geometry: &'a [u8],
    /// The same, if it can be read without checks.
    pub plain: Option<PlainStream<'a>>,
}

/// A layer that has just been hashed.
#[derive(Clone, Debug)]
pub(crate) struct HashedLayer {
    /// Where its name is in the tile.
    pub name: Range<usize>,
    pub name_hash: Hash,
    /// Its size in the tile.
    pub bytes: u64,
    pub hash: Hash,
    pub features: u64,
    pub vertices: u64,
}

/// For each layer the calls come in this order: its keys and values, its start, its features, its end.
///
/// A `range` is where the bytes of a key, or the message of a value, are in the tile.
pub(crate) trait Observer {
    /// `hash` is [`Hash::IGNORED_KEY`] if the policy ignores the key.
    fn key(&mut self, _range: Range<usize>, _hash: Hash) {}
    fn value(&mut self, _range: Range<usize>, _value: &Value<'_>, _hash: Hash) {}
    fn start_layer(&mut self, _name: &[u8], _extent: u32, _version: u32) {}
    fn feature(&mut self, _feature: &HashedFeature<'_>) {}
    /// `paint_order` has the hashes of the `ordered_by` values of each feature that differs in them from the last.
    fn end_layer(&mut self, _layer: &HashedLayer, _parts: &LayerParts, _paint_order: &[Hash]) {}
}

/// Wants only the hash.
pub(super) struct NoObserver;

impl Observer for NoObserver {}
