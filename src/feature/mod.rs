//! What a feature is made of, in any tile format: geometry, attribute values, and rings grouped into polygons.

mod geometry;
pub(crate) mod rings;
mod value;

pub(crate) use geometry::{Command, CommandId, Component, Geometry, GeometryType, Paths, Point, steps};
pub(crate) use value::Value;
