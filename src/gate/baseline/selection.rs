//! Decides which dataset a command is about. In order of priority, it is the one that `--dataset` names, the one that
//! matches the archive, and the project's only dataset.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Baseline, Dataset, Project};
use crate::base::support::disk::real_path;
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::read::archive::{Archive, display_name, is_url, with_variables_filled};
use crate::snapshot::scan::Scan;

/// What the user gave that can select a dataset.
#[derive(Clone, Copy)]
pub(crate) struct DatasetSelection<'a> {
    project: &'a Project,
    name: Option<&'a str>,
    archive: Option<&'a Path>,
}

/// Whether two paths or URLs name the same archive. URLs are compared by their names in reports, first as they are
/// written, and then with their environment variables filled in.
fn is_same_archive(a: &Path, b: &Path) -> bool {
    if !is_url(a) && !is_url(b) {
        return real_path(a) == real_path(b);
    }
    let filled_name = |url: &Path| with_variables_filled(url).ok().map(|url| display_name(Path::new(&url)));
    display_name(a) == display_name(b) || filled_name(a).is_some_and(|name| Some(name) == filled_name(b))
}

fn names(datasets: &[Dataset]) -> String {
    datasets.iter().map(|dataset| &dataset.name).join(", ")
}

impl DatasetSelection<'_> {
    /// Returns the datasets whose `dataset.toml` names the archive. If there are none, it returns the dataset that has
    /// the archive's name.
    pub fn by_archive(&self) -> Result<Vec<Dataset>> {
        let Some(archive) = self.archive else { return Ok(Vec::new()) };
        let datasets = self.project.datasets()?;
        let mut naming_it = Vec::new();
        for dataset in &datasets {
            if dataset.config()?.archive.is_some_and(|own| is_same_archive(&own, archive)) {
                naming_it.push(dataset.clone());
            }
        }
        if !naming_it.is_empty() {
            return Ok(naming_it);
        }
        let name = Dataset::name_from(archive);
        Ok(datasets.into_iter().filter(|dataset| dataset.name == name).collect())
    }

    /// Every dataset that could be meant.
    fn candidates(&self) -> Result<Vec<Dataset>> {
        if let Some(name) = self.name {
            return Ok(vec![self.project.dataset(name)?]);
        }
        let all = self.project.datasets()?;
        let selected = if all.len() > 1 { self.by_archive()? } else { Vec::new() };
        let candidates = if selected.is_empty() { all } else { selected };
        if let [only] = &candidates[..] {
            only.require_valid_name()?;
        }
        Ok(candidates)
    }

    fn ambiguous(&self, candidates: &[Dataset]) -> Error {
        let corpus = self.project.path("corpus");
        Error::refused(format!("{} has several datasets: {}", corpus.display(), names(candidates)))
            .hint("name one with --dataset")
    }

    /// Returns the dataset, or `None` if there is no dataset or there are several candidates.
    pub fn if_clear(&self) -> Result<Option<Dataset>> {
        Ok(self.candidates()?.into_iter().exactly_one().ok())
    }

    /// Returns the dataset, or `None` if there is no dataset. Several candidates are an error.
    pub fn if_any(&self) -> Result<Option<Dataset>> {
        let mut candidates = self.candidates()?;
        if candidates.len() > 1 { Err(self.ambiguous(&candidates)) } else { Ok(candidates.pop()) }
    }

    /// Returns the dataset. It is an error if there is none, or if there are several candidates.
    pub fn required(&self) -> Result<Dataset> {
        self.if_any()?.ok_or_else(|| self.project.no_baseline())
    }

    /// Selects a dataset for a command that can also run without one. `has` says whether a dataset has `setting`.
    ///
    /// A mistyped name or an ambiguous choice is an error only if it could silently drop that setting.
    pub fn if_it_matters(&self, setting: &str, has: impl Fn(&Dataset) -> bool) -> Result<Option<Dataset>> {
        let with_setting = self.project.datasets()?.into_iter().filter(&has).collect_vec();
        let owners = format!("these datasets have a {setting}: {}", names(&with_setting));
        match &self.candidates()?[..] {
            [absent] if !absent.corpus().exists() && !with_setting.is_empty() => {
                let mut refusal = Error::refused(format!("{}: there is no such dataset", absent.corpus().display()));
                if let Some(hint) = absent.unknown_name_hint() {
                    refusal = refusal.hint(hint);
                }
                Err(refusal.hint(format!("{owners}; only if you mean a new dataset, create that folder")))
            }
            [dataset] => Ok(Some(dataset.clone())),
            several if several.iter().any(has) => Err(self.ambiguous(several).hint(owners)),
            _ => Ok(None),
        }
    }

    /// One of the dataset's files of settings, if there is a dataset and it has that file.
    pub fn optional_file(&self, file: &str) -> Result<Option<PathBuf>> {
        let dataset = self.if_it_matters(file, |dataset| dataset.existing_file(file).is_some())?;
        Ok(dataset.and_then(|dataset| dataset.existing_file(file)))
    }
}

impl Project {
    pub fn select<'a>(&'a self, name: Option<&'a str>, archive: Option<&'a Path>) -> DatasetSelection<'a> {
        DatasetSelection { project: self, name, archive }
    }

    /// Selects the dataset for `bless`. If the project has none yet, the new dataset is named after the archive.
    pub fn choose_or_name(&self, name: Option<&str>, archive: &Path) -> Result<Dataset> {
        match self.select(name, Some(archive)).if_any()? {
            Some(dataset) => Ok(dataset),
            None => self.dataset(&Dataset::name_from(archive)),
        }
    }

    /// Selects the dataset for `init`. An archive that matches no dataset starts a new one, unless it belongs to the
    /// project's only dataset.
    pub fn choose_for_init(&self, name: Option<&str>, archive: &Archive, pool: &Pool) -> Result<Dataset> {
        let selection = self.select(name, Some(&archive.path));
        if name.is_some() || !selection.by_archive()?.is_empty() {
            return selection.required();
        }
        match selection.if_clear()? {
            Some(only) if belongs_to(&only, archive, pool)? => Ok(only),
            _ => self.dataset(&Dataset::name_from(&archive.path)),
        }
    }
}

/// Whether the archive is what the dataset was blessed from, or the dataset is still waiting for its first archive.
fn belongs_to(dataset: &Dataset, archive: &Archive, pool: &Pool) -> Result<bool> {
    if !dataset.file("roots").exists() {
        return Ok(dataset.config()?.archive.is_none());
    }
    let baseline = Baseline::open(&dataset.project.source(), &dataset.name)?;
    baseline.require_reliable_hash(&dataset.name)?;
    let digest = Scan::new(archive, &baseline.policy()?, pool).digest()?;
    Ok(digest.root() == baseline.roots.root)
}
