//! The trait for reading byte ranges from one version of a local or remote file.

use std::ops::Range;
use std::path::Path;

use crate::base::support::error::{Error, Result};

/// The number of bytes at the start of a file that are enough to recognise any container.
const MAGIC_SIZE: u64 = 16;
/// Clients of PMTiles fetch this many bytes first, and expect the root directory among them.
pub(crate) const FIRST_FETCH: u64 = 16_384;

/// The part of an archive that a read is for. The parts are read in different orders, so a remote file has a separate
/// cache for each.
#[derive(Clone, Copy)]
pub(super) enum ReadPurpose {
    /// The header, the directories and the metadata.
    Structure,
    Tiles,
}

/// A file on this machine or on a server.
pub(super) trait ByteSource: Send + Sync {
    /// The name to print.
    fn name(&self) -> &Path;

    fn size(&self) -> u64;

    /// Fills `buffer` from `offset`, or fails if the file is no longer the one that was opened.
    fn read(&self, purpose: ReadPurpose, offset: u64, buffer: &mut [u8]) -> Result<()>;

    /// Whether a read may have to wait for a network.
    fn is_remote(&self) -> bool;

    /// Lets a remote file start to fetch the blobs that will be read soon, all at once.
    fn prefetch(&self, _blobs: Vec<Range<u64>>) {}

    /// Returns a warning if a change to the file might not be detected.
    fn warning(&self) -> Option<Error> {
        None
    }

    /// Reads enough of the start of the file to recognise its container.
    fn first_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size().min(MAGIC_SIZE) as usize];
        self.read(ReadPurpose::Structure, 0, &mut bytes)?;
        Ok(bytes)
    }
}
