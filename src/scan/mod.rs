//! The parallel walk that judges each distinct blob of an archive once, and the tile hashes that it yields.

mod cache;
mod digest;
mod distinct;
mod hashes;
mod layer_totals;

pub(crate) use cache::Cache;
pub(crate) use digest::Digest;
pub(crate) use distinct::{Job, each_blob, each_distinct};
pub(crate) use hashes::Scan;
