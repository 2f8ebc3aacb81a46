//! Hashes an archive into trees.

use super::Scan;
use crate::store::{Builder, Census, Mode, ObjectId, ObjectName, Trees};
use crate::support::error::Result;

pub(crate) struct Digest {
    /// Depends on tile content alone, not on the mode.
    pub root: ObjectId,
    pub trees: Trees,
}

impl Digest {
    /// Keeps no object.
    pub fn only(scan: Scan<'_>) -> Result<Self> {
        Self::of(scan, Mode::Leaves, None, |_, _| Ok(()))
    }

    /// Hands each object of the trees to `keep`.
    pub fn of(
        scan: Scan<'_>,
        mode: Mode,
        census: Option<&mut Census>,
        keep: impl FnMut(ObjectName, &[u8]) -> Result<()> + Send,
    ) -> Result<Self> {
        let mut kept = Builder::new(mode, keep);
        let mut leaves = (mode != Mode::Leaves).then(|| Builder::new(Mode::Leaves, |_, _: &[u8]| Ok(())));
        scan.run(census, |row| {
            leaves.iter_mut().try_for_each(|leaves| leaves.push(row.clone()))?;
            kept.push(row)
        })?;
        let trees = kept.finish()?;
        Ok(Self { root: leaves.map(Builder::finish).transpose()?.as_ref().unwrap_or(&trees).hash(), trees })
    }
}
