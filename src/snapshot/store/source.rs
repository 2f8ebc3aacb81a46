//! Reads a dataset's objects from a folder or from a git commit. No object is used until its hash has been checked.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::{ObjectId, ObjectName};
use crate::base::support::disk;
use crate::base::support::error::{Error, Result};
use crate::base::support::git::{Git, GitFiles, TreeEntry};
use crate::base::support::pool::locked;

/// The folder that contains `corpus/` and `store/`, either on disk or as it was in a git commit.
#[derive(Clone)]
pub(crate) enum Source {
    Folder(PathBuf),
    /// `id` is the full id of the commit, and `name` is its name in messages.
    Commit {
        files: Arc<Mutex<GitFiles>>,
        id: String,
        name: String,
    },
}

/// The first bytes of the pointer file that Git LFS commits in place of the real file.
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

impl Source {
    /// Reads a file, or returns `None` if it does not exist. If git tracks the file but its content is not available,
    /// the result is an error that says why. This happens with Git LFS, sparse checkouts and partial clones.
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let bytes = match self {
            Self::Folder(root) => disk::read_optional(&root.join(path))?,
            Self::Commit { files, id, .. } => self.read_committed(&mut locked(files), id, path)?,
        };
        if bytes.is_none() {
            self.require_checked_out(path)?;
        }
        if bytes.as_ref().is_some_and(|bytes| bytes.starts_with(LFS_POINTER)) {
            return Err(self
                .unavailable(path, "the file is stored in Git LFS, and only its pointer is here")
                .final_hint(
                    "run `git lfs pull` to fetch the files; `diff` and `log` need a store that is not in LFS",
                ));
        }
        Ok(bytes)
    }

    /// Fails if a sparse checkout leaves out the file at `path`, or any file in the folder at `path`.
    pub fn require_checked_out(&self, path: &str) -> Result<()> {
        match self {
            Self::Folder(root) if Git::new(root).sparse_checkout_omits(path) => Err(self
                .unavailable(path, "this sparse checkout leaves it out")
                .final_hint("add the folders corpus and store with `git sparse-checkout add`")),
            _ => Ok(()),
        }
    }

    /// Reads a file from a commit. A file that the commit lists but git cannot deliver is an error, and not a missing
    /// file.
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

    /// Returns the repository if this is a commit in a partial clone, where git fetches each file when it is first
    /// read.
    pub fn partial_clone(&self) -> Option<Git> {
        let Self::Commit { files, .. } = self else { return None };
        let files = locked(files);
        if files.is_partial { Some(files.git.clone()) } else { None }
    }

    fn unavailable(&self, path: &str, cause: &str) -> Error {
        Error::baseline(format!("{}: {cause}", self.describe(path)))
    }

    /// Returns the name of a file as it appears in messages.
    pub fn describe(&self, path: &str) -> String {
        match self {
            Self::Folder(root) => root.join(path).display().to_string(),
            Self::Commit { name, .. } => format!("{name}:{path}"),
        }
    }
}

/// Reads and verifies the objects of one dataset.
pub(crate) struct Store {
    pub source: Source,
    /// The folder of the dataset's objects, relative to the source.
    folder: String,
    /// The number of objects that have been read, for [`Store::objects_read`].
    reads: AtomicU64,
}

impl Store {
    pub fn new(source: Source, dataset: &str) -> Self {
        Self { source, folder: format!("store/{dataset}"), reads: AtomicU64::new(0) }
    }

    /// Returns the path of an object, relative to the source.
    pub fn path(&self, name: &ObjectName) -> String {
        format!("{}/{name}", self.folder)
    }

    pub fn objects_read(&self) -> u64 {
        self.reads.load(Ordering::Relaxed)
    }

    /// Returns an error about a missing or damaged object. `cause` completes a sentence that starts with "the object".
    pub fn damage(&self, name: &ObjectName, cause: &str) -> Error {
        Error::baseline(format!("{}: the object {cause}", self.source.describe(&self.path(name))))
    }

    /// Reads and verifies an object, and counts it in [`Store::objects_read`].
    pub fn bytes(&self, name: &ObjectName) -> Result<Vec<u8>> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        self.verified(name)
    }

    /// Reads and parses an object for a maintenance task. The read is not counted in [`Store::objects_read`], so that
    /// this count is the same in every clone.
    pub fn read<T>(&self, name: &ObjectName, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.parsed(name, &self.verified(name)?, parse)
    }

    /// Returns git's blob ids of these objects if the source is a commit in a partial clone, and an empty list if not.
    pub fn blob_ids(&self, names: &BTreeSet<ObjectName>) -> Result<Vec<String>> {
        let (Some(git), Source::Commit { id, .. }) = (self.source.partial_clone(), &self.source) else {
            return Ok(Vec::new());
        };
        let is_wanted = |entry: &TreeEntry| ObjectName::parse(entry.name()).is_some_and(|name| names.contains(&name));
        let entries = git.entries(id, &format!("{}/", self.folder))?;
        Ok(entries.into_iter().filter(is_wanted).map(|entry| entry.id).collect())
    }

    /// Reads an object, and fails unless its content has the hash in its name.
    fn verified(&self, name: &ObjectName) -> Result<Vec<u8>> {
        let Some(bytes) = self.source.read(&self.path(name))? else {
            return Err(self
                .damage(name, "is missing")
                .hint("`git commit -a` does not add new files; run `git add store` to include the new objects"));
        };
        if ObjectId::of(&bytes) == name.id {
            Ok(bytes)
        } else if bytes.ends_with(b"\r\n") {
            Err(self.damage(name, "is damaged: its line ends were changed to CRLF"))
        } else {
            Err(self.damage(name, "is damaged: its content does not have the hash in its name"))
        }
    }

    /// Parses the bytes of an object. If they are not UTF-8, or `parse` gives `None`, the object counts as damaged.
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
