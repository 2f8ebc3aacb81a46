//! Reads a local file. Once something has written to the file, every read fails, so two versions are never mixed.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use super::changed_while_read;
use super::source::{ByteSource, ReadPurpose};
use crate::base::support::error::{At, Result};
use crate::base::support::platform;

/// An open local file. It is not memory-mapped, so a file that is truncated during a run gives an error, not a signal.
pub(super) struct LocalFile {
    path: PathBuf,
    file: File,
    when_opened: Metadata,
}

impl LocalFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).at(path)?;
        let when_opened = file.metadata().at(path)?;
        Ok(Self { path: path.to_owned(), file, when_opened })
    }

    /// Fails if the file has been written to since it was opened.
    pub fn ensure_unchanged(&self) -> Result<()> {
        let before = &self.when_opened;
        let now = self.file.metadata().at(&self.path)?;
        // `cp -p` can restore the modification time, but not the change time. However, the change time also moves when
        // the number of links changes, for example when another file is renamed over this one. That changes no bytes.
        let is_touched = platform::change_time(&now) != platform::change_time(before)
            && platform::link_count(&now) == platform::link_count(before);
        let is_written = now.len() != before.len() || now.modified().ok() != before.modified().ok();
        if is_touched || is_written { Err(changed_while_read(&self.path)) } else { Ok(()) }
    }
}

impl ByteSource for LocalFile {
    fn name(&self) -> &Path {
        &self.path
    }

    fn size(&self) -> u64 {
        self.when_opened.len()
    }

    fn read(&self, _: ReadPurpose, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let outcome = platform::read_exact_at(&self.file, buffer, offset);
        // A write updates the file's times before it changes any byte, so a check after the read sees every write.
        self.ensure_unchanged()?;
        outcome.at(&self.path)
    }

    fn is_remote(&self) -> bool {
        false
    }
}
