//! Whole-or-nothing writes, and locks that die with the process.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::error::{At, Error, Result};
use super::interrupt;
use super::pool::{Event, Pool};

/// Starts the name of a file that is still being written. Only a killed process leaves one behind.
pub(crate) const DRAFT_PREFIX: &str = ".tilegate-draft-";

/// A file that appears under its name only once it is whole.
pub(crate) struct Draft {
    pub file: NamedTempFile,
    path: PathBuf,
    _scratch: interrupt::Scratch,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        let folder = path.parent().filter(|p| !p.as_os_str().is_empty()).unwrap_or(Path::new("."));
        fs::create_dir_all(folder).at(folder)?;
        let _hold = interrupt::hold();
        let mut builder = super::platform::ordinary_file_builder();
        let file = builder.prefix(DRAFT_PREFIX).tempfile_in(folder).at(path)?;
        Ok(Self { _scratch: interrupt::scratch(file.path()), file, path: path.to_owned() })
    }

    pub fn holding(path: &Path, bytes: &[u8]) -> Result<Self> {
        let mut draft = Self::new(path)?;
        draft.file.as_file_mut().write_all(bytes).at(path)?;
        Ok(draft)
    }

    /// `None` if `path` holds these bytes already.
    pub fn unless_equal(path: &Path, bytes: &[u8]) -> Result<Option<Self>> {
        read_optional(path)?.is_none_or(|present| present != bytes).then(|| Self::holding(path, bytes)).transpose()
    }

    pub fn publish(self) -> Result<()> {
        self.file.as_file().sync_data().at(&self.path)?;
        self.file.persist(&self.path).map(drop).map_err(|failure| Error::io(&self.path, failure.error))
    }
}

/// Makes `path` hold `bytes`, and says whether that took a write.
pub(crate) fn ensure(path: &Path, bytes: &[u8]) -> Result<bool> {
    Draft::unless_equal(path, bytes)?.map_or(Ok(false), |draft| draft.publish().map(|()| true))
}

/// Writes a file that the user named. A pipe or a device such as `/dev/stdout` must not be renamed over.
pub(crate) fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return fs::write(path, bytes).at(path);
    }
    Draft::holding(path, bytes)?.publish()
}

/// Makes the renames in a folder survive a power cut.
pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|handle| handle.sync_all()).at(folder)
}

/// Names the temporary folder in the error of an unnamed file.
pub(crate) fn in_temp<T>(result: io::Result<T>) -> Result<T> {
    result.map_err(|cause| Error::could_not_run(format!("{}: {cause}", std::env::temp_dir().display())))
}

fn unless_missing<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | IsADirectory) => Ok(None),
        other => other.map(Some).at(path),
    }
}

pub(crate) fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_missing(fs::read(path), path)
}

/// The sorted names in a folder; none if it is absent.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    let entries = unless_missing(fs::read_dir(folder), folder)?.into_iter().flatten();
    let names = entries.map(|entry| entry.map(|e| e.file_name().to_string_lossy().into_owned()));
    let mut names: Vec<String> = names.collect::<io::Result<_>>().at(folder)?;
    names.sort();
    Ok(names)
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A lock on a folder itself, so there is no lock file to commit and a read-only checkout can take it.
pub(crate) struct Lock {
    _handle: Option<File>,
}

/// Waits for the lock. A folder that does not exist has nothing to guard.
pub(crate) fn lock(folder: &Path, access: Access, pool: &Pool) -> Result<Lock> {
    let Some(handle) = unless_missing(File::open(folder), folder)? else { return Ok(Lock { _handle: None }) };
    let exclusive = access == Access::Write;
    match if exclusive { handle.try_lock() } else { handle.try_lock_shared() } {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            pool.tell(Event::Waiting(folder));
            if exclusive { handle.lock() } else { handle.lock_shared() }.at(folder)?;
        }
        // A reader verifies what it reads, so it is safe on a file system that has no locks.
        Err(TryLockError::Error(_)) if !exclusive => {}
        Err(TryLockError::Error(cause)) => return Err(Error::io(folder, cause)),
    }
    Ok(Lock { _handle: Some(handle) })
}
