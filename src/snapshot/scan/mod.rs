//! Walks an archive on all threads, and hashes its tiles. Many tiles share one stored blob, such as the open sea, so
//! the walk does the work for each distinct blob once.
//!
//! `each_distinct` is the walk. It goes over a list of `Job` values twice: first to find the jobs that repeat, and then
//! to run the others in batches. Its caller receives a result for every job, in the original order. `each_blob` is the
//! usual form, in which the jobs are the entries of one archive.
//!
//! A `Scan` uses that walk to decode and hash each tile under a policy. It yields the `LeafRow` values from which
//! `store` builds its trees.
//!
//! Decoding is the slow part, and there are two ways to avoid it. Both rely on a `BlobHash`, which is the hash of a
//! blob's stored bytes:
//!
//! - `receipts` hashes the addresses and bytes under each leaf of a baseline. If a later archive gives the same
//!   receipt, it has the same leaf, and none of those tiles is decoded.
//! - The `Cache` is a file that remembers the tile hash of each blob, for the leaves whose receipts differ.
//!
//! `PolicyNames` finds the layers and keys that a policy names but no tile has, since those are probably typos.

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
