//! A file on this machine, read as one version: once it has been written to, every read fails.

use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use super::changed_while_read;
use super::source::{ByteSource, Purpose};
use crate::base::support::error::{At, Result};
use crate::base::support::platform;

/// It is read with positional reads, not mapped, so that a file truncated mid-run is an error and not a signal.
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

    pub fn ensure_unchanged(&self) -> Result<()> {
        let before = &self.when_opened;
        let now = self.file.metadata().at(&self.path)?;
        // `cp -p` sets the date back, but not the time of change. That also moves when the file gains or loses a name,
        // as when a new one is renamed over it, which leaves this one's bytes alone.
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

    fn read(&self, _: Purpose, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let outcome = platform::read_exact_at(&self.file, buffer, offset);
        // A write sets the file's times before it changes a byte, so a look after the read misses none.
        self.ensure_unchanged()?;
        outcome.at(&self.path)
    }

    fn is_remote(&self) -> bool {
        false
    }
}
