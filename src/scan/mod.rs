//! The parallel walk that judges each distinct blob of an archive once, and the tile hashes that it yields.

mod cache;
mod distinct;
mod hashes;
mod tally;

pub(crate) use cache::Cache;
pub(crate) use distinct::{Job, each_blob, each_distinct};
pub(crate) use hashes::Scan;
