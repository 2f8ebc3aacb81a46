//! Opens the commits of a project's git history as sources of baselines.

use std::sync::{Arc, Mutex};

use super::Project;
use crate::base::support::error::Result;
use crate::base::support::git::{Git, GitFiles};
use crate::base::support::pool::locked;
use crate::snapshot::store::Source;

pub(crate) struct Revisions {
    pub git: Git,
    /// The reader of git's files, which every source that is opened here shares.
    files: Arc<Mutex<GitFiles>>,
}

impl Revisions {
    pub fn new(project: &Project) -> Result<Self> {
        let git = project.git();
        Ok(Self { files: Arc::new(Mutex::new(git.files()?)), git })
    }

    /// Opens the commit that a revision such as `origin/main` names.
    pub fn at(&self, revision: &str) -> Result<Source> {
        Ok(self.commit(self.git.resolve(revision)?, revision))
    }

    /// In a partial clone, fetches all versions of a file at once, where git would fetch them one by one. An error is
    /// ignored, because the read that needs the file will report it.
    pub fn prefetch_versions(&self, path: &str) {
        if locked(&self.files).is_partial {
            let _ = self.git.fetch_versions(path);
        }
    }

    /// Opens the commit with this id. `name` is what messages call it.
    pub fn commit(&self, id: String, name: &str) -> Source {
        Source::Commit { files: Arc::clone(&self.files), id, name: name.to_owned() }
    }
}
