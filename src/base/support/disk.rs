//! Atomic file writes, and folder locks that are released when the process ends.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::error::{At, Error, Result};
use super::pool::{Event, Pool};
use super::{interrupt, platform};

/// The start of the name of a file that is still being written. Only a killed process leaves such a file behind.
pub(crate) const DRAFT_PREFIX: &str = ".tilegate-draft-";

/// A file that appears under its final name only once it is complete.
pub(crate) struct DraftFile {
    pub file: NamedTempFile,
    /// The name that the file will have when it is published.
    path: PathBuf,
    scratch: interrupt::ScratchGuard,
}

/// A draft that is complete and synced to disk. Its file is closed, so any number of them can wait to be published.
pub(crate) struct ClosedDraft {
    temporary: TempPath,
    path: PathBuf,
    _scratch: interrupt::ScratchGuard,
}

impl DraftFile {
    /// Creates an empty draft beside `path`, and the folder if that is missing.
    pub fn new(path: &Path) -> Result<Self> {
        let folder = folder_of(path);
        fs::create_dir_all(folder).at(folder)?;
        // Ctrl-C must wait until the file is registered as scratch, or it would leave the file behind.
        let _hold = interrupt::hold();
        // The file is created like an ordinary one, because it keeps its permissions and attributes after the rename.
        let file = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |name| File::create_new(name));
        let file = file.at(path)?;
        Ok(Self { scratch: interrupt::scratch(file.path()), file, path: path.to_owned() })
    }

    /// Writes `bytes` to a draft for `path`. Returns `None` if the file at `path` already has exactly these bytes.
    pub fn unless_equal(path: &Path, bytes: &[u8]) -> Result<Option<ClosedDraft>> {
        if read_optional(path)?.is_some_and(|present| present == bytes) {
            return Ok(None);
        }
        let draft = Self::new(path)?;
        draft.file.as_file().write_all(bytes).at(path)?;
        draft.close().map(Some)
    }

    fn close(self) -> Result<ClosedDraft> {
        self.file.as_file().sync_data().at(&self.path)?;
        Ok(ClosedDraft { temporary: self.file.into_temp_path(), path: self.path, _scratch: self.scratch })
    }

    /// Syncs the draft to disk, and gives it its final name.
    pub fn publish(self) -> Result<()> {
        self.close()?.publish()
    }
}

impl ClosedDraft {
    /// Gives the draft its final name. This replaces any file that has that name.
    pub fn publish(mut self) -> Result<()> {
        // Unlike `TempPath::persist`, `fs::rename` can replace a file that a reader has open on Windows.
        fs::rename(&self.temporary, &self.path).at(&self.path)?;
        self.temporary.disable_cleanup(true);
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns the absolute path of a file, with links resolved. Unlike with `canonicalize`, the file need not exist.
pub(crate) fn real_path(path: &Path) -> PathBuf {
    let mut real = Path::new(".").canonicalize().unwrap_or_default();
    for part in path.components() {
        if part == std::path::Component::ParentDir {
            real.pop();
        } else {
            real.push(part);
            real = real.canonicalize().unwrap_or(real);
        }
    }
    real
}

/// Writes `bytes` to `path` unless the file already has them. Returns whether it wrote.
pub(crate) fn ensure(path: &Path, bytes: &[u8]) -> Result<bool> {
    match DraftFile::unless_equal(path, bytes)? {
        Some(draft) => draft.publish().map(|()| true),
        None => Ok(false),
    }
}

/// Calls `write` to fill a file that the user named. A regular file is replaced atomically. Anything else, such as a
/// pipe or `/dev/stdout`, is written directly, because a rename would replace it.
pub(crate) fn stream_output(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return write(&File::create(path).at(path)?);
    }
    let draft = DraftFile::new(path)?;
    write(draft.file.as_file())?;
    draft.publish()
}

/// Writes a file that the user named.
pub(crate) fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    stream_output(path, |mut file| file.write_all(bytes).at(path))
}

/// Converts the result of I/O on an unnamed temporary file. An error names the temporary folder instead of the file.
pub(crate) fn in_temp<T>(result: io::Result<T>) -> Result<T> {
    result.map_err(|cause| Error::could_not_run(format!("{}: {cause}", std::env::temp_dir().display())))
}

/// Turns an error into `None` if it means that the path does not lead to a thing of the expected kind.
fn unless_missing<T>(result: io::Result<T>, path: &Path) -> Result<Option<T>> {
    use io::ErrorKind::{IsADirectory, NotADirectory, NotFound};
    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | IsADirectory) => Ok(None),
        other => other.map(Some).at(path),
    }
}

/// Reads a file, or returns `None` if there is no file at that path.
pub(crate) fn read_optional(path: &Path) -> Result<Option<Vec<u8>>> {
    unless_missing(fs::read(path), path)
}

pub(crate) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// Whether something may exist at a path. This is also true for a broken link, and inside an unreadable folder.
pub(crate) fn may_exist(path: &Path) -> bool {
    !matches!(unless_missing(path.symlink_metadata(), path), Ok(None))
}

/// Returns the sorted paths in a folder. The list is empty if the folder does not exist.
pub(crate) fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in unless_missing(fs::read_dir(folder), folder)?.into_iter().flatten() {
        paths.push(entry.at(folder)?.path());
    }
    paths.sort();
    Ok(paths)
}

/// Returns the last part of a path. Bytes that are not UTF-8 are replaced.
pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// Returns the sorted names in a folder. The list is empty if the folder does not exist.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    Ok(paths_in(folder)?.iter().map(|path| name_of(path)).collect())
}

/// The drafts that lie directly in a folder.
pub(crate) fn drafts_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_draft = |path: &PathBuf| name_of(path).starts_with(DRAFT_PREFIX) && !path.is_dir();
    Ok(paths_in(folder)?.into_iter().filter(is_draft).collect())
}

/// The kind of a [`Lock`]. Any number of readers can hold a lock together, but a writer holds it alone.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A lock on a folder. It creates no file there, so there is nothing to commit and it works in a read-only checkout.
pub(crate) struct Lock {
    _handle: Option<File>,
}

/// Creates a folder if it is missing, and waits for the write lock on it.
pub(crate) fn lock_created(folder: &Path, pool: &Pool) -> Result<Lock> {
    fs::create_dir_all(folder).at(folder)?;
    lock(folder, Access::Write, pool)
}

/// Waits for the lock on a folder. If the folder does not exist, there is nothing to protect, and no lock is taken.
pub(crate) fn lock(folder: &Path, access: Access, pool: &Pool) -> Result<Lock> {
    let Some(handle) = unless_missing(platform::open_folder_lock(folder), folder)? else {
        return Ok(Lock { _handle: None });
    };
    let attempt = match access {
        Access::Read => handle.try_lock_shared(),
        Access::Write => handle.try_lock(),
    };
    match attempt {
        Ok(()) => {}
        Err(TryLockError::WouldBlock) => {
            pool.tell(Event::Waiting(folder));
            match access {
                Access::Read => handle.lock_shared().at(folder)?,
                Access::Write => handle.lock().at(folder)?,
            }
        }
        // A reader verifies what it reads, so it is safe on a file system that has no locks.
        Err(TryLockError::Error(_)) if access == Access::Read => {}
        Err(TryLockError::Error(cause)) => return Err(Error::io(folder, cause)),
    }
    Ok(Lock { _handle: Some(handle) })
}
