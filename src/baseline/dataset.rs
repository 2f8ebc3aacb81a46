//! Where a project's datasets and their files are.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::store::{ObjectName, Source};
use crate::support::disk::{self, Access, Lock};
use crate::support::error::{At, Error, Result};
use crate::support::git::{self, Git};
use crate::support::pool::Pool;
use crate::support::text::shell_path;

/// A folder under `corpus/` is a dataset if it has one of these. A project may keep other things there.
const MARKS: [&str; 5] = ["roots", "contract.json", "manifest.toml", "policy.toml", "verify.toml"];
const MAX_NAME_LENGTH: usize = 100;

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '-' | '_' | '.')
}

/// The folder that holds `corpus/` and `store/`.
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

    pub fn style(&self) -> PathBuf {
        self.path("corpus/style.toml")
    }

    pub fn source(&self) -> Source {
        Source::Folder(self.root.clone())
    }

    pub fn git(&self) -> Git {
        Git::new(&self.path("."))
    }

    pub fn is_in_git(&self) -> bool {
        std::path::absolute(self.path("."))
            .is_ok_and(|root| git::top_level(&root.canonicalize().unwrap_or(root)).is_some())
    }

    pub fn git_add(&self) -> String {
        format!("git add -A {} {}", shell_path(&self.path("corpus")), shell_path(&self.path("store")))
    }

    pub fn dataset(&self, name: &str) -> Result<Dataset> {
        if name.is_empty()
            || name.len() > MAX_NAME_LENGTH
            || name.starts_with(['.', '-'])
            || !name.chars().all(is_name_char)
            || name == "style.toml"
        {
            let rule = "use letters, digits, `-`, `_` and `.`, starting with a letter or a digit";
            return Err(Error::refused(format!("{name:?} cannot name a dataset: {rule}")));
        }
        Ok(Dataset { project: self.clone(), name: name.to_owned() })
    }

    fn datasets_in(&self, folder: &str) -> Result<impl Iterator<Item = Dataset>> {
        Ok(disk::names_in(&self.path(folder))?.into_iter().filter_map(|name| self.dataset(&name).ok()))
    }

    pub fn datasets(&self) -> Result<Vec<Dataset>> {
        Ok(self.datasets_in("corpus")?.filter(|dataset| MARKS.iter().any(|mark| dataset.file(mark).exists())).collect())
    }

    /// The datasets that have, or had, a baseline.
    pub fn stored_datasets(&self) -> Result<Vec<Dataset>> {
        let has_objects = |dataset: &Dataset| {
            disk::names_in(&dataset.store())
                .is_ok_and(|names| names.iter().any(|name| ObjectName::parse(name).is_some()))
        };
        let all = self
            .datasets_in("corpus")?
            .chain(self.datasets_in("store")?)
            .filter(|dataset| dataset.file("roots").exists() || has_objects(dataset));
        Ok(all.sorted_by(|a, b| a.name.cmp(&b.name)).dedup_by(|a, b| a.name == b.name).collect())
    }

    /// The named dataset, else the only one; `None` if there is none.
    pub fn choose(&self, name: Option<&str>) -> Result<Option<Dataset>> {
        if let Some(name) = name {
            return self.dataset(name).map(Some);
        }
        self.datasets()?.into_iter().at_most_one().map_err(|several| {
            let names = several.map(|dataset| dataset.name).join(", ");
            Error::refused(format!("{} holds several datasets: {names}", self.path("corpus").display()))
                .hint("name one with --dataset")
        })
    }

    pub fn choose_existing(&self, name: Option<&str>) -> Result<Dataset> {
        self.choose(name)?.ok_or_else(|| self.no_baseline())
    }

    /// The datasets that have a file of this name.
    pub fn datasets_with(&self, name: &str) -> Result<Vec<String>> {
        Ok(self
            .datasets()?
            .into_iter()
            .filter(|dataset| dataset.file(name).exists())
            .map(|dataset| dataset.name)
            .collect())
    }

    /// A file of the named or only dataset, for a command that needs neither.
    pub fn optional_file(&self, dataset: Option<&str>, name: &str) -> Result<Option<PathBuf>> {
        let dataset =
            if dataset.is_some() { self.choose(dataset)? } else { self.datasets()?.into_iter().exactly_one().ok() };
        // A slip in the dataset's name must not quietly drop the file.
        if let Some(absent) = dataset.as_ref().filter(|dataset| !dataset.corpus().exists())
            && let others @ [_, ..] = &self.datasets_with(name)?[..]
        {
            let refusal = Error::refused(format!("{}: there is no such dataset", absent.corpus().display()));
            return Err(refusal
                .hint(format!("these have a {name}: {}; to do without one, create that folder", others.join(", "))));
        }
        Ok(dataset.map(|dataset| dataset.file(name)).filter(|path| path.symlink_metadata().is_ok()))
    }

    pub fn no_baseline(&self) -> Error {
        Error::baseline(format!("there is no baseline under {}", self.path("corpus").display()))
            .hint("make one with `tilegate bless ARCHIVE`")
    }

    /// As [`Project::choose`], but a project's first dataset is named after its archive.
    pub fn choose_or_name(&self, name: Option<&str>, archive: &Path) -> Result<Dataset> {
        let named_after = || {
            let path =
                if archive.file_stem().is_some() { archive.to_owned() } else { archive.canonicalize().at(archive)? };
            let stem = path.file_stem().unwrap_or_default().to_string_lossy().replace(|c| !is_name_char(c), "-");
            let stem = stem.trim_matches(['.', '-']);
            self.dataset(if stem.is_empty() { "tiles" } else { &stem[..stem.floor_char_boundary(MAX_NAME_LENGTH)] })
        };
        self.choose(name)?.map_or_else(named_after, Ok)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Dataset {
    pub project: Project,
    pub name: String,
}

impl Dataset {
    pub fn corpus(&self) -> PathBuf {
        self.project.path("corpus").join(&self.name)
    }

    pub fn store(&self) -> PathBuf {
        self.project.path("store").join(&self.name)
    }

    pub fn file(&self, name: &str) -> PathBuf {
        self.corpus().join(name)
    }

    pub fn lock(&self, access: Access, pool: &Pool) -> Result<Lock> {
        disk::lock(&self.corpus(), access, pool)
    }
}
