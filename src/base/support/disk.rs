//! Whole-or-nothing writes, and locks that die with the process.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::{NamedTempFile, TempPath};

use super::error::{At, Error, Result};
use super::pool::{Event, Pool};
use super::{interrupt, platform};

/// Starts the name of a file that is still being written. Only a killed process leaves one behind.
pub(crate) const DRAFT_PREFIX: &str = ".tilegate-draft-";

/// A file that appears under its name only once it is whole.
pub(crate) struct Draft {
    pub file: NamedTempFile,
    path: PathBuf,
    scratch: interrupt::Scratch,
}

/// A draft that is whole and on the disk. It holds no descriptor, so any number can wait to be published.
pub(crate) struct ClosedDraft {
    temporary: TempPath,
    path: PathBuf,
    _scratch: interrupt::Scratch,
}

impl Draft {
    pub fn new(path: &Path) -> Result<Self> {
        let folder = folder_of(path);
        fs::create_dir_all(folder).at(folder)?;
        let _hold = interrupt::hold();
        // Created as an ordinary file is, since it keeps its permissions and attributes when it is renamed.
        let file = tempfile::Builder::new().prefix(DRAFT_PREFIX).make_in(folder, |name| File::create_new(name));
        let file = file.at(path)?;
        Ok(Self { scratch: interrupt::scratch(file.path()), file, path: path.to_owned() })
    }

    /// A draft of `bytes`; `None` if `path` holds them already.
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

    pub fn publish(self) -> Result<()> {
        self.close()?.publish()
    }
}

impl ClosedDraft {
    pub fn publish(mut self) -> Result<()> {
        // On Windows, unlike `TempPath::persist`, this replaces a file that a reader has open.
        fs::rename(&self.temporary, &self.path).at(&self.path)?;
        self.temporary.disable_cleanup(true);
        Ok(())
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// One spelling for all the paths of a file, which need not exist yet: absolute, with links followed.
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

/// Makes `path` hold `bytes`, and says whether that took a write.
pub(crate) fn ensure(path: &Path, bytes: &[u8]) -> Result<bool> {
    match Draft::unless_equal(path, bytes)? {
        Some(draft) => draft.publish().map(|()| true),
        None => Ok(false),
    }
}

/// Has `write` fill a file that the user named. A pipe or a device such as `/dev/stdout` must not be renamed over.
pub(crate) fn stream_output(path: &Path, write: impl FnOnce(&File) -> Result<()>) -> Result<()> {
    if fs::symlink_metadata(path).is_ok_and(|found| !found.is_file()) {
        return write(&File::create(path).at(path)?);
    }
    let draft = Draft::new(path)?;
    write(draft.file.as_file())?;
    draft.publish()
}

/// Writes a file that the user named.
pub(crate) fn write_output(path: &Path, bytes: &[u8]) -> Result<()> {
    stream_output(path, |mut file| file.write_all(bytes).at(path))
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

pub(crate) fn remove_if_present(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.at(path),
    }
}

/// Whether anything is at a path, or may be: a dangling link counts, and so does a path in a folder that is shut.
pub(crate) fn may_exist(path: &Path) -> bool {
    !matches!(unless_missing(path.symlink_metadata(), path), Ok(None))
}

/// The sorted paths in a folder; none if it is absent.
pub(crate) fn paths_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in unless_missing(fs::read_dir(folder), folder)?.into_iter().flatten() {
        paths.push(entry.at(folder)?.path());
    }
    paths.sort();
    Ok(paths)
}

/// The last part of a path, which need not be UTF-8.
pub(crate) fn name_of(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The sorted names in a folder; none if it is absent.
pub(crate) fn names_in(folder: &Path) -> Result<Vec<String>> {
    Ok(paths_in(folder)?.iter().map(|path| name_of(path)).collect())
}

/// The drafts that lie directly in a folder.
pub(crate) fn drafts_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_draft = |path: &PathBuf| name_of(path).starts_with(DRAFT_PREFIX) && !path.is_dir();
    Ok(paths_in(folder)?.into_iter().filter(is_draft).collect())
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A lock on a folder. It leaves no file there to commit, and a read-only checkout can take it.
pub(crate) struct Lock {
    _handle: Option<File>,
}

/// Waits for the write lock on a folder, which is made if it is absent.
pub(crate) fn lock_created(folder: &Path, pool: &Pool) -> Result<Lock> {
    fs::create_dir_all(folder).at(folder)?;
    lock(folder, Access::Write, pool)
}

/// Waits for the lock. A folder that does not exist has nothing to guard.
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
