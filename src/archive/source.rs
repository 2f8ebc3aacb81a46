//! Byte ranges of one version of one file, wherever that file is.

use std::path::Path;

use super::local::LocalFile;
use crate::support::error::Result;

/// Enough to tell every container.
const MAGIC_SIZE: u64 = 16;

/// Which part of an archive a read is for. Each is read in its own order, so a remote file caches them apart.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// The header, the directories and the metadata.
    Structure,
    Tiles,
}

pub(super) enum ByteSource {
    File(LocalFile),
}

impl ByteSource {
    /// The name to print.
    pub fn name(&self) -> &Path {
        match self {
            Self::File(file) => &file.path,
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::File(file) => file.size(),
        }
    }

    /// Fills `buffer` from `offset`, or fails if the file is no longer the one that was opened.
    pub fn read(&self, _purpose: Purpose, offset: u64, buffer: &mut [u8]) -> Result<()> {
        match self {
            Self::File(file) => file.read(offset, buffer),
        }
    }

    pub fn first_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size().min(MAGIC_SIZE) as usize];
        self.read(Purpose::Structure, 0, &mut bytes)?;
        Ok(bytes)
    }
}
