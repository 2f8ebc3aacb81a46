//! What a feature is made of, in any tile format: geometry, attribute values, and rings grouped into polygons.
//!
//! Nothing here reads or writes bytes. The model is that of the MVT specification, which can hold all that other
//! formats do, and also the irregular features that a gate must not lose.

mod counts;
mod geometry;
#[cfg(feature = "mlt")]
mod record;
pub(crate) mod rings;
mod value;

pub(crate) use counts::FeatureCounts;
pub(crate) use geometry::{Command, CommandId, Component, Geometry, GeometryType, Paths, Point, double_area, steps};
#[cfg(feature = "mlt")]
pub(crate) use record::{Attribute, FeatureRecord};
pub(crate) use value::Value;
