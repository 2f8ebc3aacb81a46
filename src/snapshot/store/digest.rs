//! Builds the trees in a baseline's mode, together with the trees without buckets, from which the root hash is
//! computed.

use super::{Builder, LeafRow, Mode, ObjectName, RootHash, Trees};
use crate::base::support::error::Result;

/// The trees of one build.
pub(crate) struct TreeDigest {
    /// The trees in the requested mode.
    pub trees: Trees,
    /// The trees of the same tiles in [`Mode::Leaves`]. If the requested mode has buckets, the objects of these trees
    /// are not kept.
    pub unfolded: Trees,
}

impl TreeDigest {
    /// Returns the root hash. It depends only on the content of the tiles, and not on the mode.
    pub fn root(&self) -> RootHash {
        self.unfolded.hash()
    }
}

type Discard = fn(ObjectName, &[u8]) -> Result<()>;

/// An `emit` function that drops every object. Pass it to a [`Builder`] if only the hashes are needed.
pub(crate) fn discard(_: ObjectName, _: &[u8]) -> Result<()> {
    Ok(())
}

/// Passes each row to one [`Builder`] for the requested mode, and to another for the root hash.
pub(crate) struct DigestBuilder<F> {
    kept: Builder<F>,
    /// The builder of the trees without buckets. It is `None` in [`Mode::Leaves`], where `kept` builds the same trees.
    unfolded: Option<Builder<Discard>>,
}

impl<F: FnMut(ObjectName, &[u8]) -> Result<()>> DigestBuilder<F> {
    /// Creates a builder that passes each object of the trees in `mode` to `keep`.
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

    pub fn finish(self) -> Result<TreeDigest> {
        let trees = self.kept.finish()?;
        let unfolded = match self.unfolded {
            Some(builder) => builder.finish()?,
            None => trees.clone(),
        };
        Ok(TreeDigest { trees, unfolded })
    }
}
