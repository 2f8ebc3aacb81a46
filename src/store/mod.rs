//! Immutable text objects named by their BLAKE3, and the trees of tile hashes that are made of them.

mod build;
mod census;
mod changes;
mod diff;
mod node;
mod object;
mod source;
#[cfg(test)]
mod tests;

pub(crate) use build::{Builder, Mode, Trees};
pub(crate) use census::{Census, CensusRow, LayerChange};
pub(crate) use changes::{Changes, ZoomChanges};
pub use diff::ChangeKind;
pub(crate) use diff::{Change, Side};
pub(crate) use node::{Child, LeafRow, NodeKind};
pub(crate) use object::{Label, ObjectId, ObjectName, PendingObjects};
pub(crate) use source::{Source, Store};
