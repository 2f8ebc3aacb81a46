//! The reports of `inspect`.

mod archive;
mod drawn;
mod sizes;
mod style_fit;
mod tile;

pub(crate) use archive::archive;
pub(crate) use drawn::with_looks;
pub(crate) use sizes::sizes;
pub(crate) use style_fit::with_style_fit;
pub(crate) use tile::{feature, tile};
