//! What the public functions take.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::baseline::{Declared, Project};
use crate::gate::Detail;
use crate::support::error::Result;
use crate::support::pool::Pool;

/// The settings of a call. Each is the command-line flag of the same name, with the same default.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(super) root: Option<PathBuf>,
    pub(super) dataset: Option<String>,
    pub(super) declared: Declared,
    pub(super) rotate: bool,
    limit: Option<usize>,
    threads: Option<NonZeroUsize>,
}

impl Options {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The folder that holds `corpus/` and `store/`.
    pub fn root(self, folder: impl Into<PathBuf>) -> Self {
        Self { root: Some(folder.into()), ..self }
    }

    /// The dataset.
    pub fn dataset(self, name: impl Into<String>) -> Self {
        Self { dataset: Some(name.into()), ..self }
    }

    /// Gates on the size and hash of a file that the build read.
    pub fn input(mut self, file: impl Into<PathBuf>) -> Self {
        self.declared.inputs.push(file.into());
        self
    }

    /// Gates on a setting of the build.
    pub fn set(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.declared.settings.push((key.into(), value.into()));
        self
    }

    /// Lets [`bless`](crate::bless) replace a baseline.
    pub fn rotate(self, rotate: bool) -> Self {
        Self { rotate, ..self }
    }

    /// Lists at most this many changes; 0 lists all.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit: Some(limit), ..self }
    }

    /// How many threads to use.
    pub fn threads(self, threads: NonZeroUsize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    pub(super) fn project(&self) -> Result<Project> {
        Project::locate(self.root.as_deref())
    }

    pub(super) fn detail(&self) -> Detail {
        Detail::new(self.limit.unwrap_or(Detail::DEFAULT_LIMIT), false)
    }

    pub(super) fn pool(&self) -> Pool {
        Pool::new(self.threads)
    }
}
