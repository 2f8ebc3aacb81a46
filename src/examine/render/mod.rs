//! Pictures of canonical tiles. The same tile and style always give the same bytes.

pub(crate) mod crop;
pub(crate) mod descendants;
pub(crate) mod limit;
mod map;
pub(crate) mod palette;
mod picture;
mod style;
pub(crate) mod svg;
mod units;

pub(crate) use picture::{Picture, RENDERER};
pub(crate) use style::Style;
