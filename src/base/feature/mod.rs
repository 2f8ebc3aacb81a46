//! What a feature is made of, in any tile format: geometry, attribute values, and rings grouped into polygons.
//!
//! Nothing here reads or writes bytes; the decoders in `read::format` fill these types. The model is that of the MVT
//! specification, which can hold all that other formats do, and also the irregular features that a gate must not lose.
//!
//! A [`Value`] is an attribute's value with its exact type and bits. A [`Geometry`] is a feature's drawing commands and
//! its points in absolute coordinates. There are two ways to read a geometry:
//!
//! - [`Geometry::split`] cuts a regular geometry into [`Component`]s: points, lines, or outer rings with their holes.
//!   The order of components means nothing, so the hash and `regress` accept them in any order.
//! - [`Geometry::paths`] traces any geometry, however irregular, into the [`Paths`] that MapLibre would get from it.
//!   [`rings::Polygons`] then groups those paths into polygons as MapLibre does, for code that must see what is drawn.

mod counts;
mod geometry;
pub(crate) mod rings;
mod value;

pub(crate) use counts::FeatureCounts;
pub(crate) use geometry::{Command, CommandId, Component, Geometry, GeometryType, Paths, Point, double_area, steps};
pub(crate) use value::Value;
