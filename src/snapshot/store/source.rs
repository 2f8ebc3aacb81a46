//! Reads a dataset's objects from a folder or from a commit, and believes none until its hash is checked.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::{ObjectId, ObjectName};
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::base::support::git::{Entry, Git, GitFiles};
use crate::base::support::pool::locked;

/// The folder that holds `corpus/` and `store/`, now or in the past.
#[derive(Clone)]
pub(crate) enum Source {
    Folder(PathBuf),
    Commit { files: Arc<Mutex<GitFiles>>, id: String, name: String },
}

/// How the stand-in that Git LFS commits for a file starts.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

impl Source {
    /// `None` if there is no such file. A file that git has, but has not put here, is an error that says why.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let bytes = match self {
            Self::Folder(root) => disk::read_optional(&root.join(path))?,
            Self::Commit { files, id, .. } => self.read_committed(&mut locked(files), id, path)?,
        };
        if bytes.is_none() {
            self.require_checked_out(path)?;
        }
        if bytes.as_ref().is_some_and(|bytes| bytes.starts_with(LFS_POINTER)) {
            return Err(self.unavailable(path, "it is in Git LFS, and this is only its pointer").final_hint(
                "`git lfs pull` fetches the working tree's files; `diff` and `log` need a store outside LFS",
            ));
        }
        Ok(bytes)
    }

    /// Fails if a sparse checkout leaves out this file, or any file in this folder.
    pub fn require_checked_out(&self, path: &str) -> Result<()> {
        match self {
            Self::Folder(root) if Git::new(root).sparse_checkout_omits(path) => Err(self
                .unavailable(path, "this sparse checkout leaves it out")
                .final_hint("add corpus and store to it with `git sparse-checkout add`")),
            _ => Ok(()),
        }
    }

    fn read_committed(&self, files: &mut GitFiles, commit: &str, path: &str) -> Result<Option<Vec<u8>>> {
        let read = files.read(commit, path);
        if matches!(read, Ok(Some(_))) || !files.git.lists(commit, path)? {
            return read;
        }
        if files.is_partial {
            return Err(self
                .unavailable(path, "this partial clone lacks it, and git could not fetch it")
                .final_hint("let git reach the remote, or clone without --filter"));
        }
        Err(Error::could_not_run(format!("{}: git lists it, but cannot read it", self.describe(path))))
    }

    /// The git of a commit whose files are fetched when they are first read.
    pub fn partial_clone(&self) -> Option<Git> {
        let Self::Commit { files, .. } = self else { return None };
        let files = locked(files);
        files.is_partial.then(|| files.git.clone())
    }

    fn unavailable(&self, path: &str, cause: &str) -> Error {
        Error::baseline(format!("{}: {cause}", self.describe(path)))
    }

    /// A file's name in messages.
    pub fn describe(&self, path: &str) -> String {
        match self {
            Self::Folder(root) => root.join(path).display().to_string(),
            Self::Commit { name, .. } => format!("{name}:{path}"),
        }
    }
}

pub(crate) struct Store {
    pub source: Source,
    folder: String,
    reads: AtomicU64,
}

impl Store {
    pub fn new(source: Source, dataset: &str) -> Self {
        Self { source, folder: format!("store/{dataset}"), reads: AtomicU64::new(0) }
    }

    pub fn path(&self, name: &ObjectName) -> String {
        format!("{}/{name}", self.folder)
    }

    pub fn objects_read(&self) -> u64 {
        self.reads.load(Ordering::Relaxed)
    }

    pub fn damage(&self, name: &ObjectName, cause: &str) -> Error {
        Error::baseline(format!("{}: the object {cause}", self.source.describe(&self.path(name))))
    }

    pub fn bytes(&self, name: &ObjectName) -> Result<Vec<u8>> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        self.verified(name)
    }

    /// Reads an object for upkeep. That does not count in [`Store::objects_read`], which is the same in any clone.
    pub fn read<T>(&self, name: &ObjectName, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.parsed(name, &self.verified(name)?, parse)
    }

    /// Git's ids of these objects, if they are read from a partial clone's commit.
    pub fn blob_ids(&self, names: &BTreeSet<ObjectName>) -> Result<Vec<String>> {
        let (Some(git), Source::Commit { id, .. }) = (self.source.partial_clone(), &self.source) else {
            return Ok(Vec::new());
        };
        let is_wanted = |entry: &Entry| ObjectName::parse(entry.name()).is_some_and(|name| names.contains(&name));
        let entries = git.entries(id, &format!("{}/", self.folder))?;
        Ok(entries.into_iter().filter(is_wanted).map(|entry| entry.id).collect())
    }

    fn verified(&self, name: &ObjectName) -> Result<Vec<u8>> {
        let Some(bytes) = self.source.read(&self.path(name))? else {
            return Err(self
                .damage(name, "is missing")
                .hint("`git commit -a` leaves new objects behind; `git add store` takes them"));
        };
        if ObjectId::of(&bytes) == name.id {
            Ok(bytes)
        } else if bytes.ends_with(b"\r\n") {
            Err(self.damage(name, "is damaged: its line ends were changed to CRLF"))
        } else {
            Err(self.damage(name, "is damaged: its content does not have the hash in its name"))
        }
    }

    pub(super) fn parsed<T>(
        &self,
        name: &ObjectName,
        bytes: &[u8],
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<T> {
        str::from_utf8(bytes)
            .ok()
            .and_then(parse)
            .ok_or_else(|| self.damage(name, &format!("is not a well-formed {}", name.label.kind())))
    }

    pub fn text(&self, name: &ObjectName) -> Result<String> {
        self.parsed(name, &self.bytes(name)?, |text| Some(text.to_owned()))
    }
}
