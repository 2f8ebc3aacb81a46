//! The parts of a feature in any tile format: its geometry, its attribute values, and its rings grouped into polygons.
//!
//! Nothing here reads or writes bytes; the decoders in `read::format` fill these types. The model is that of the MVT
//! specification. It can represent everything that the other formats can, and also the irregular features that a gate
//! must not lose.
//!
//! A [`Value`] is an attribute's value with its exact type and bits. A [`Geometry`] is a feature's drawing commands and
//! its points in absolute coordinates. There are two ways to read a geometry:
//!
//! - [`Geometry::split`] cuts a regular geometry into [`Component`]s: points, lines, or outer rings with their holes.
//!   The order of components has no meaning, so the hash and `regress` accept them in any order.
//! - [`Geometry::paths`] traces any geometry, however irregular, into the [`Paths`] that MapLibre would get from it.
//!   [`rings::Polygons`] then groups those paths into polygons as MapLibre does, for code that must see what is drawn.

mod geometry;
pub(crate) mod rings;
mod value;

use std::collections::BTreeMap;

pub(crate) use geometry::{Command, CommandId, Component, Geometry, GeometryType, Paths, Point, double_area, steps};
pub(crate) use value::Value;

/// Counts decoded features and their vertices.
#[derive(Default)]
pub(crate) struct FeatureCounts {
    pub by_type: BTreeMap<GeometryType, u64>,
    pub vertices: u64,
}

impl FeatureCounts {
    pub fn add(&mut self, kind: GeometryType, geometry: &Geometry) {
        *self.by_type.entry(kind).or_default() += 1;
        self.vertices += geometry.points.len() as u64;
    }

    pub fn features(&self) -> u64 {
        self.by_type.values().sum()
    }
}
