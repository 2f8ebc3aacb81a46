//! Reads a dataset's objects from a folder or from a commit, and believes none until its hash is checked.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use super::{ObjectId, ObjectName};
use crate::support::disk;
use crate::support::error::{Error, Result};
use crate::support::git::GitFiles;

/// The folder that holds `corpus/` and `store/`, now or in the past.
#[derive(Clone)]
pub(crate) enum Source {
    Folder(PathBuf),
    Commit { files: Arc<Mutex<GitFiles>>, id: String, name: String },
}

impl Source {
    pub fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self {
            Self::Folder(root) => disk::read_optional(&root.join(path)),
            Self::Commit { files, id, .. } => files.lock().expect("no holder of the lock panics").read(id, path),
        }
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
        let Some(bytes) = self.source.read(&self.path(name))? else {
            return Err(self
                .damage(name, "is missing")
                .hint("`git commit -a` leaves new objects behind; `git add store` takes them"));
        };
        match ObjectId::of(&bytes) == name.id {
            true => Ok(bytes),
            false if bytes.ends_with(b"\r\n") => {
                Err(self.damage(name, "is damaged: its line ends were changed to CRLF"))
            }
            false => Err(self.damage(name, "is damaged: its content does not have the hash in its name")),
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
