//! Immutable text objects named by their BLAKE3, and the trees of tile hashes that are made of them.

mod build;
mod changes;
mod diff;
mod digest;
mod node;
mod object;
mod pending;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use build::{Builder, Mode, Trees};
pub(crate) use changes::{Changes, ZoomChanges};
pub use diff::ChangeKind;
pub(crate) use diff::{Change, Side};
pub(crate) use digest::{Digest, DigestBuilder, discard};
pub(crate) use node::{Bucket, Child, LeafRow, RowContent};
pub(crate) use object::{Label, NodeKind, ObjectId, ObjectName, RootHash};
pub(crate) use pending::PendingObjects;
pub(crate) use source::{Source, Store};
