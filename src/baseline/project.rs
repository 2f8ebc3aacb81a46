//! The folder that holds `corpus/` and `store/`, and the datasets in it.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

use super::Dataset;
use super::open::roots_path;
use crate::store::{ObjectName, Source};
use crate::support::disk::{self, real_path};
use crate::support::error::{At, Error, Result};
use crate::support::git::{self, Git};
use crate::support::text::shell_path;

/// A folder under `corpus/` is a dataset if it has one of these. A project may keep other things there.
const DATASET_FILES: [&str; 7] =
    ["roots", "contract.json", "dataset.toml", "manifest.toml", "policy.toml", "verify.toml", "drift.toml"];

#[derive(Clone, Debug)]
pub(crate) struct Project {
    /// As the user would type it: empty for the current folder.
    root: PathBuf,
}

impl Project {
    /// At `root` if given, else at the top of the git checkout, else here.
    pub fn locate(root: Option<&Path>) -> Result<Self> {
        if let Some(root) = root {
            return Ok(Self { root: root.to_owned() });
        }
        let here = std::env::current_dir().at(Path::new("."))?;
        let depth = git::top_level(&here).map_or(0, |top| here.components().count() - top.components().count());
        Ok(Self { root: std::iter::repeat_n("..", depth).collect() })
    }

    pub fn path(&self, inside: impl AsRef<Path>) -> PathBuf {
        self.root.join(inside)
    }

    /// The inverse of [`Project::path`], with `/` on every system. An absolute path outside the project stays so.
    pub(super) fn path_from_root(&self, path: &Path) -> String {
        let root = real_path(&self.root);
        // The file may be a link to the latest build, so only its folder is resolved.
        let file = match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) => real_path(folder).join(name),
            _ => real_path(path),
        };
        let stays = if path.is_absolute() { !file.starts_with(&root) } else { root == real_path(Path::new(".")) };
        let from_root = if stays {
            path.to_owned()
        } else {
            let shared = root.components().zip(file.components()).take_while(|(a, b)| a == b).count();
            let upwards = root.components().skip(shared).map(|_| Component::ParentDir);
            upwards.chain(file.components().skip(shared)).collect()
        };
        from_root.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
    }

    pub fn style(&self) -> PathBuf {
        self.path("corpus/style.toml")
    }

    pub fn source(&self) -> Source {
        Source::Folder(self.root.clone())
    }

    pub fn git(&self) -> Git {
        Git::new(&self.root)
    }

    pub fn git_add(&self) -> String {
        format!("git add -A {} {}", shell_path(&self.path("corpus")), shell_path(&self.path("store")))
    }

    /// The dataset of this name, which need not exist yet.
    pub fn dataset(&self, name: &str) -> Result<Dataset> {
        let dataset = Dataset::new(self, name)?;
        let present = self.datasets()?;
        let other_case = present.iter().find(|other| other.name.to_lowercase() == name.to_lowercase());
        match other_case.filter(|_| present.iter().all(|other| other.name != name)) {
            None => Ok(dataset),
            Some(other) => Err(Error::refused(format!("{name:?} differs from dataset {} only in case", other.name))
                .hint("on Windows and macOS the two would be one folder")),
        }
    }

    fn datasets_in(&self, folder: &str) -> Result<impl Iterator<Item = Dataset>> {
        Ok(disk::names_in(&self.path(folder))?.into_iter().filter_map(|name| Dataset::new(self, &name).ok()))
    }

    pub fn datasets(&self) -> Result<Vec<Dataset>> {
        let is_dataset = |dataset: &Dataset| DATASET_FILES.iter().any(|name| dataset.file(name).exists());
        Ok(self.datasets_in("corpus")?.filter(is_dataset).collect())
    }

    /// The datasets that have, or had, a baseline.
    pub fn stored_datasets(&self) -> Result<Vec<Dataset>> {
        let is_stored = |dataset: &Dataset| {
            let has_objects = |names: Vec<String>| names.iter().any(|name| ObjectName::parse(name).is_some());
            dataset.file("roots").exists() || disk::names_in(&dataset.store()).is_ok_and(has_objects)
        };
        let stored = self.datasets_in("corpus")?.chain(self.datasets_in("store")?).filter(is_stored);
        Ok(stored.sorted_by(|a, b| a.name.cmp(&b.name)).dedup_by(|a, b| a.name == b.name).collect())
    }

    /// The names of the datasets that have a baseline at a git revision.
    pub fn dataset_names_at(&self, revision: &str) -> Result<BTreeSet<String>> {
        let git = self.git();
        let commit = git.resolve(revision)?;
        let mut names = BTreeSet::new();
        for name in git.names_in(&commit, "corpus")? {
            if Dataset::new(self, &name).is_ok() && git.lists(&commit, &roots_path(&name))? {
                names.insert(name);
            }
        }
        Ok(names)
    }

    /// Fails if a sparse checkout leaves out any of `corpus/`, where it could hide whole datasets.
    pub fn require_whole_corpus(&self) -> Result<()> {
        self.source().require_checked_out("corpus")
    }

    pub fn no_baseline(&self) -> Error {
        self.require_whole_corpus().err().unwrap_or_else(|| {
            Error::baseline(format!("there is no baseline under {}", self.path("corpus").display()))
                .hint("make one with `tilegate bless ARCHIVE`")
        })
    }
}

/// Whether a path, in any project, is where a baseline or the settings beside it are kept.
pub(crate) fn is_part_of_baseline(path: &Path) -> bool {
    // Either of a link and its target may be the one in the project.
    let as_named = path.parent().zip(path.file_name()).map(|(folder, name)| real_path(folder).join(name));
    as_named.into_iter().chain([real_path(path), path.to_owned()]).any(|path| {
        let names = path.iter().map(|name| name.to_string_lossy().to_lowercase()).collect_vec();
        match names.iter().map(String::as_str).collect_vec()[..] {
            [.., "corpus", "style.toml"] | [.., "corpus" | "store", ".gitattributes"] => true,
            [.., "corpus", _, name] if DATASET_FILES.contains(&name) || name == Dataset::MAP_STYLE => true,
            [.., "corpus", _, "tiles", name] if name.ends_with(".svg") => true,
            [.., name] => ObjectName::parse(name).is_some() || (name == "roots" && path.is_file()),
            [] => false,
        }
    })
}
