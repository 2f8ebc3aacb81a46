//! Decides which folders of a project are datasets, and which files belong to a baseline.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use super::{Dataset, Project};
use crate::base::support::disk::{self, real_path};
use crate::base::support::error::{Error, Result};
use crate::base::support::text::quoted;
use crate::snapshot::store::ObjectName;

/// A folder under `corpus/` is a dataset if it has one of these. A project may keep other things there.
const DATASET_FILES: [&str; 7] =
    ["roots", "contract.json", "dataset.toml", "manifest.toml", "policy.toml", "verify.toml", "drift.toml"];

impl Project {
    /// The dataset of this name, which need not exist yet.
    pub fn dataset(&self, name: &str) -> Result<Dataset> {
        let dataset = Dataset::new(self, name)?;
        let present = self.datasets()?;
        if present.iter().all(|other| other.name != name)
            && let Some(other) = present.iter().find(|other| other.name.to_lowercase() == name.to_lowercase())
        {
            return Err(Error::refused(format!("{} differs from dataset {} only in case", quoted(name), other.name))
                .hint("on Windows and macOS the two would be one folder"));
        }
        Ok(dataset)
    }

    /// Lists the datasets in the folder `parent`. It includes those with invalid names, because such a dataset must be
    /// refused where it is used, and never silently skipped.
    fn datasets_in(&self, parent: &str, is_dataset: impl Fn(&Path) -> bool) -> Result<Vec<Dataset>> {
        let folders = disk::paths_in(&self.path(parent))?.into_iter().filter(|folder| is_dataset(folder));
        Ok(folders.map(|folder| Dataset { project: self.clone(), name: disk::name_of(&folder) }).collect())
    }

    /// Lists the datasets in `corpus/`, including those that have settings and no baseline yet.
    pub fn datasets(&self) -> Result<Vec<Dataset>> {
        self.datasets_in("corpus", |folder| DATASET_FILES.iter().any(|name| disk::may_exist(&folder.join(name))))
    }

    /// The datasets that have, or had, a baseline.
    pub fn stored_datasets(&self) -> Result<Vec<Dataset>> {
        let with_roots = self.datasets_in("corpus", |folder| disk::may_exist(&folder.join("roots")))?;
        let with_objects = self.datasets_in("store", has_objects)?;
        let stored = with_roots.into_iter().chain(with_objects);
        Ok(stored.sorted_by(|a, b| a.name.cmp(&b.name)).dedup_by(|a, b| a.name == b.name).collect())
    }

    /// Returns the names of the datasets in the working tree. A dataset that has lost its baseline is included, so that
    /// its check fails.
    pub fn dataset_names_here(&self) -> Result<BTreeSet<String>> {
        self.require_whole_corpus()?;
        Ok(self.datasets()?.into_iter().chain(self.stored_datasets()?).map(|dataset| dataset.name).collect())
    }

    /// The names of the datasets that have a baseline at a git revision.
    pub fn dataset_names_at(&self, revision: &str) -> Result<BTreeSet<String>> {
        let git = self.git();
        let commit = git.resolve(revision)?;
        let paths = git.paths_under(&commit, "corpus")?;
        let folders = paths.iter().filter_map(|path| path.strip_prefix("corpus/")?.strip_suffix("/roots"));
        Ok(folders.filter(|folder| !folder.contains('/')).map(str::to_owned).collect())
    }
}

fn has_objects(folder: &Path) -> bool {
    disk::names_in(folder).is_ok_and(|names| names.iter().any(|name| ObjectName::parse(name).is_some()))
}

/// Whether a path, in any project, is where a baseline or the settings beside it are kept.
pub(crate) fn is_part_of_baseline(path: &Path) -> bool {
    // The path may be a link. Either the link or its target may be the file that is in the project.
    if let (Some(folder), Some(name)) = (path.parent(), path.file_name())
        && has_name_of_baseline_file(&real_path(folder).join(name))
    {
        return true;
    }
    has_name_of_baseline_file(&real_path(path)) || has_name_of_baseline_file(path)
}

/// Tests the last few names of a path. Case is ignored, because some file systems ignore it.
fn has_name_of_baseline_file(path: &Path) -> bool {
    let names = path.iter().map(|name| name.to_string_lossy().to_lowercase()).collect_vec();
    match names.iter().map(String::as_str).collect_vec()[..] {
        [.., "corpus", "style.toml"] | [.., "corpus" | "store", ".gitattributes"] => true,
        [.., "corpus", _, name] if DATASET_FILES.contains(&name) || name == Dataset::MAP_STYLE => true,
        [.., "corpus", _, "tiles", name] if name.ends_with(".svg") => true,
        [.., name] => ObjectName::parse(name).is_some() || (name == "roots" && path.is_file()),
        [] => false,
    }
}
