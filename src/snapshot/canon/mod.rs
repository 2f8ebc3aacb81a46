//! The canonical tile: what is left of a tile when the noise of its encoding is taken away.
//!
//! [`Tile`] is the form that pictures and `regress` work on. [`Hasher`] gives its hash straight from the wire.

mod hash;
mod hasher;
mod mark;
mod observer;
mod policy;
mod scheme;
mod shape;
mod short_hash;
mod stream;
#[cfg(test)]
mod tests;
pub(crate) mod text;
mod tile;

pub(crate) use hash::{Fingerprint, Hash, TileHash, Weight};
pub(crate) use hasher::Hasher;
pub(crate) use mark::Mark;
pub(crate) use observer::{HashedFeature, HashedLayer, Observer};
pub(crate) use policy::{EVERY_LAYER, Order, Policy};
pub(crate) use scheme::{Attributes, FeatureParts, LayerParts, SCHEME};
pub(crate) use stream::{PathVisitor, PlainStream};
pub(crate) use tile::{Attribute, Feature, Layer, Tile};
