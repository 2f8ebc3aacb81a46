//! The trees of a baseline's mode, with those of leaves mode beside them, which give the root hash.

use super::{Builder, LeafRow, Mode, ObjectName, RootHash, Trees};
use crate::base::support::error::Result;

pub(crate) struct Digest {
    pub trees: Trees,
    /// What leaves mode makes of the same tiles. In buckets mode, its objects are not kept.
    pub unfolded: Trees,
}

impl Digest {
    /// Depends on tile content alone, not on the mode.
    pub fn root(&self) -> RootHash {
        self.unfolded.hash()
    }
}

type Discard = fn(ObjectName, &[u8]) -> Result<()>;

/// An `emit` for a [`Builder`] whose objects are not wanted.
pub(crate) fn discard(_: ObjectName, _: &[u8]) -> Result<()> {
    Ok(())
}

pub(crate) struct DigestBuilder<F> {
    kept: Builder<F>,
    /// `None` in leaves mode, where it would repeat the other.
    unfolded: Option<Builder<Discard>>,
}

impl<F: FnMut(ObjectName, &[u8]) -> Result<()>> DigestBuilder<F> {
    /// `keep` is handed each object of the trees in `mode`.
    pub fn new(mode: Mode, keep: F) -> Self {
        let unfolded = (mode != Mode::Leaves).then(|| Builder::new(Mode::Leaves, discard as Discard));
        Self { kept: Builder::new(mode, keep), unfolded }
    }

    pub fn push(&mut self, row: LeafRow) -> Result<()> {
        if let Some(unfolded) = &mut self.unfolded {
            unfolded.push(row.clone())?;
        }
        self.kept.push(row)
    }

    pub fn finish(self) -> Result<Digest> {
        let trees = self.kept.finish()?;
        let unfolded = self.unfolded.map_or_else(|| Ok(trees.clone()), Builder::finish)?;
        Ok(Digest { trees, unfolded })
    }
}
