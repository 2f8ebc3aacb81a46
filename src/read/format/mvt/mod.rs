//! Mapbox Vector Tiles: the strict, borrowing decoder that the hash, the pictures, `regress` and `verify` share.

#[cfg(feature = "mlt")]
mod encode;
mod fault;
mod geometry;
mod message;
pub(crate) mod proto;
mod size;
mod value;
mod wire;

#[cfg(feature = "mlt")]
pub(super) use encode::LayerEncoder;
pub(crate) use fault::{Cause, Fault};
pub(crate) use message::{
    DEFAULT_EXTENT, DEFAULT_VERSION, Feature, Layer, LayerField, PlainFeature, layer_fields, layer_names, layers, tags,
};
pub(crate) use size::{KeySizes, field_size};
