//! Pictures of canonical tiles. The same tile and style always give the same bytes.

pub(crate) mod descendants;
pub(crate) mod limit;
pub(crate) mod palette;
mod picture;
mod style;
pub(crate) mod svg;

pub(crate) use picture::{Picture, RENDERER};
pub(crate) use style::Style;
