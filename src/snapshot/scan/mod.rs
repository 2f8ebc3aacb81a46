//! The parallel walk that visits each distinct blob of an archive once, and the hashes that it yields.

mod blob_hash;
mod cache;
mod distinct;
mod hashes;
mod policy_names;
pub(crate) mod receipts;

pub(crate) use cache::Cache;
pub(crate) use distinct::{Job, each_blob, each_distinct};
pub(crate) use hashes::Scan;
pub(crate) use policy_names::PolicyNames;
