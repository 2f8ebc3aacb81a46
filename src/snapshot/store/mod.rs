//! Immutable text objects that are named by their content, and the trees of tile hashes that are made of them.
//!
//! An `ObjectName` is the BLAKE3 hash of an object's text (its `ObjectId`) and an `ObjectKind` that says what it
//! contains. A `Store` reads one dataset's objects from a `Source`, which is a folder or a git commit, and checks each
//! object against its hash. New objects wait in `PendingObjects`, because nothing in this module writes to a store.
//!
//! Each zoom that has tiles has one tree. A leaf lists `LeafRow` values, each of which is a run of tiles with one hash.
//! A rollup lists `Child` values, which are the leaves or rollups below it. In `Mode::Buckets`, the tiles of a high
//! zoom that share one ancestor are *folded* into a single row. That makes the trees smaller, but they no longer say
//! which tile changed.
//!
//! A `Builder` takes rows in the order of their tile ids, passes on each object when it is finished, and returns the
//! `Trees`. The result depends only on the tiles' hashes and the mode, and not on how the tiles were divided into runs.
//! A `DigestBuilder` also builds the trees without buckets, so that the `RootHash` is the same in every mode.
//!
//! A `TreeSide` is a set of trees together with the places where its objects are. `TreeSide::changes_to` walks two
//! sides at once, skips the nodes that are equal without reading them, and reports each `TileChange`. `Changes` adds
//! those up for a report.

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
pub(crate) use diff::{TileChange, TreeSide};
pub(crate) use digest::{DigestBuilder, TreeDigest, discard};
pub(crate) use node::{Bucket, Child, LeafRow, RowContent};
pub(crate) use object::{NodeKind, ObjectId, ObjectKind, ObjectName, RootHash};
pub(crate) use pending::PendingObjects;
pub(crate) use source::{Source, Store};
