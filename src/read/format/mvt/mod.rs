//! Mapbox Vector Tiles: the strict, borrowing decoder that the hash, the pictures, `regress` and `verify` share.
//!
//! `wire` splits a protobuf message into fields. `message` reads those fields as a [`Layer`] or a [`Feature`], whose
//! slices point into the tile's bytes. `value` and `geometry` decode the values and the drawing commands. The fast path
//! of the hash builds no `Layer`, and reads the same fields through [`layer_fields`] and [`Feature::parse_plain`].
//!
//! A failure is a [`Cause`], which becomes a [`Fault`] once its layer and feature are known.
//!
//! Two modules write MVT: `encode` converts a tile of another format, and [`proto`] has owned messages for editing a
//! tile. [`KeySizes`] works out how many of a layer's bytes each key takes.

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
