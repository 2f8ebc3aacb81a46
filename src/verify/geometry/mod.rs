//! The geometric tests behind the rules, which `inspect` shows too.

pub(crate) mod crossing;
pub(crate) mod lines;
pub(crate) mod polygons;
pub(super) mod simple;
