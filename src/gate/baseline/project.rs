//! A project is the folder that contains `corpus/` and `store/`.

use std::path::{Component, Path, PathBuf};

use crate::base::support::disk::real_path;
use crate::base::support::error::{At, Error, Result};
use crate::base::support::git::{self, Git};
use crate::base::support::remedy::Remedy;
use crate::base::support::text::shell_path;
use crate::read::archive::Crawl;
use crate::snapshot::store::Source;

#[derive(Clone, Debug)]
pub(crate) struct Project {
    /// The project's folder, as the user would type it. It is empty for the current folder.
    root: PathBuf,
    /// The flags of this run for fetching from a tile server. They override a dataset's settings.
    pub crawl: Crawl,
}

impl Project {
    /// Returns the project at `root`. Without one, it uses the top of the git checkout, or else the current folder.
    pub fn locate(root: Option<&Path>) -> Result<Self> {
        if let Some(root) = root {
            return Ok(Self { root: root.to_owned(), crawl: Crawl::default() });
        }
        let here = std::env::current_dir().at(Path::new("."))?;
        let depth = git::top_level(&here).map_or(0, |top| here.components().count() - top.components().count());
        Ok(Self { root: std::iter::repeat_n("..", depth).collect(), crawl: Crawl::default() })
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.root.join(inside)
    }

    /// Returns a path relative to the project's root, with `/` on every system. This is the inverse of
    /// [`Project::path`]. An absolute path outside the project stays absolute.
    pub fn path_from_root(&self, path: &Path) -> String {
        let root = real_path(&self.root);
        // The file may be a link to the latest build, so only its folder is resolved.
        let file = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => real_path(folder).join(name),
            _ => real_path(path),
        };
        // An absolute path is kept if it is outside the project. A relative path is kept if it starts at the root
        // already.
        let is_kept = if path.is_absolute() { !file.starts_with(&root) } else { root == real_path(Path::new(".")) };
        let from_root = if is_kept {
            path.to_owned()
        } else {
            let shared = root.components().zip(file.components()).take_while(|(a, b)| a == b).count();
            let upwards = root.components().skip(shared).map(|_| Component::ParentDir);
            upwards.chain(file.components().skip(shared)).collect()
        };
        from_root.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    /// Returns the path of the plain style, which all datasets share.
    pub fn style(&self) -> PathBuf {
        self.path("corpus/style.toml")
    }

    /// Returns the working tree as a place to read baselines from.
    pub fn source(&self) -> Source {
        Source::Folder(self.root.clone())
    }

    pub fn git(&self) -> Git {
        Git::new(&self.root)
    }

    /// Returns the shell command that stages the baselines.
    pub fn git_add(&self) -> String {
        format!("git add -A {} {}", shell_path(&self.path("corpus")), shell_path(&self.path("store")))
    }

    /// Fails if a sparse checkout leaves out any of `corpus/`, where it could hide whole datasets.
    pub fn require_whole_corpus(&self) -> Result<()> {
        self.source().require_checked_out("corpus")
    }

    /// Returns the error for a project with no baseline. If a sparse checkout may be the cause, the error says that.
    pub fn no_baseline(&self) -> Error {
        if let Err(error) = self.require_whole_corpus() {
            return error;
        }
        let error = Error::baseline(format!("there is no baseline under {}", self.path("corpus").display()));
        if self.datasets().is_ok_and(|datasets| datasets.is_empty()) {
            error
                .advise("set up a dataset with", Remedy::Init)
                .advise("then make its baseline with", Remedy::Bless(None))
        } else {
            error.advise("make one with", Remedy::Bless(None))
        }
    }
}
