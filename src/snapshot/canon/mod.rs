//! The canonical tile is what is left of a tile when the noise of its encoding is taken away.
//!
//! Two tiles count as the same if their canonical forms are equal. The order of layers, of features and of attributes
//! is noise, and so is the layout of the tables of keys and values. A dataset's [`Policy`] can make more things count,
//! such as the order of features, or fewer, such as ids.
//!
//! There are two ways to get the canonical form, and property tests check that they agree:
//!
//! - A [`Hasher`] reads a tile's bytes and returns its [`TileHash`], without building the tile. Every scan uses it. As
//!   it works, it tells an [`Observer`] about each key, value and feature, so the census is taken in the same pass.
//! - [`CanonicalTile`] is the decoded form. Pictures and `regress` work on it, and `text` writes a pinned tile from it.
//!
//! Hashes are combined in two ways. A *sum* adds them, so their order does not matter. A *chain* hashes them one after
//! another with [`Hash::then`], so their order matters. *Wire order* is the order of things in the tile's bytes.
//!
//! A [`Fingerprint`] identifies something that is spread over many tiles, such as one layer at one zoom. It is a sum of
//! hashes, each multiplied by the [`Weight`] of its tiles, so it does not depend on how the work was divided. A
//! [`Mark`] is a cheaper sum of 64 bits.

mod hash;
mod hasher;
mod mark;
mod observer;
mod policy;
mod scheme;
mod shape;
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
pub(crate) use scheme::{AttributesHash, FeatureParts, LayerParts, SCHEME};
pub(crate) use stream::{PathVisitor, PlainStream};
pub(crate) use tile::{Attribute, CanonicalFeature, CanonicalLayer, CanonicalTile};
