//! The canonical tile: what is left of a tile when the noise of its encoding is taken away.
//!
//! [`Tile`] is the form that pictures and `regress` work on. [`Hasher`] gives its hash straight from the wire.

mod hash;
mod hasher;
mod policy;
mod shape;
mod stream;
#[cfg(test)]
mod tests;
mod text;
mod tile;

pub(crate) use hash::{Hash, SCHEME};
pub(crate) use hasher::{HashedLayer, Hasher};
pub(crate) use policy::Policy;
pub(crate) use tile::{Attribute, Feature, Layer, Tile};
