//! `ci` decides whether a branch may merge. It compares the build and today's style with the baseline of the merge
//! base, so a branch that has rotated is checked exactly like one that has not.
//!
//! A [`Ci`] holds what the user asked for. A run has these steps:
//!
//! 1. `base` finds the merge base, from `--base`, from the variables of the CI system, or from the remote.
//! 2. `assess` opens each dataset. `declared` reads the trailers that are in force, and `settings` finds the settings
//!    that the branch edits.
//! 3. `assessor` runs the gates, and records their results in an [`Assessment`]. `build` finds out whether the branch's
//!    own baseline is that of the build. If it is, its census is used, and no tile is decoded. `change` then applies
//!    the rules to the change. `harm` and `style_urls` have the rules that no other command has.
//! 4. `rotation` writes the baselines that the build would give, as a patch or as a commit.
//!
//! The result is a [`CiResult`].

mod assess;
mod assessment;
mod assessor;
mod base;
mod build;
mod change;
mod declared;
mod harm;
mod judged;
mod rotation;
mod settings;
mod style_urls;
mod verify;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::str::FromStr;

pub(crate) use self::assessment::Assessment;
pub(crate) use self::base::{Base, Stage};
pub(crate) use self::build::Outdated;
pub(crate) use self::judged::{CheckedChange, Standard};
pub(crate) use self::settings::SettingChange;
use super::trailers::Allowance;
use super::{ComparisonDetail, Impact};
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::Pool;
use crate::gate::baseline::{Declared, Project};

/// The gates that `--gates` names. The comparison with the base always runs, whichever gates are chosen.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Gates {
    pub verify: bool,
    /// Whether the branch's baseline must match the build.
    pub check: bool,
    /// Whether the build is checked as one from new data, even if it has the base's inputs.
    pub drift: bool,
}

impl Gates {
    /// Returns the union of two sets of gates.
    pub fn with(self, other: Self) -> Self {
        Self { verify: self.verify || other.verify, check: self.check || other.check, drift: self.drift || other.drift }
    }
}

impl Default for Gates {
    fn default() -> Self {
        Self { verify: true, check: true, drift: false }
    }
}

/// The names may be separated by commas, spaces or line breaks.
impl FromStr for Gates {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let names: Vec<&str> = text.split(',').flat_map(str::split_whitespace).collect();
        if names.is_empty() || names.iter().any(|name| !["verify", "check", "drift"].contains(name)) {
            return Err("name one or more of the gates verify, check and drift".to_owned());
        }
        Ok(Self { verify: names.contains(&"verify"), check: names.contains(&"check"), drift: names.contains(&"drift") })
    }
}

/// What to do with the new baseline, if a dataset's baseline is not that of the build.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NewBaseline<'a> {
    Discard,
    WritePatch(&'a Path),
    Commit,
}

/// The arguments of one run of `ci`.
pub(crate) struct Ci<'a> {
    pub project: &'a Project,
    /// The one dataset to check, if the user named one.
    pub dataset: Option<&'a str>,
    /// The one archive to check. The other datasets are then checked only by their baselines.
    pub archive: Option<&'a Path>,
    /// The revision of `--base`. Without it, the environment decides.
    pub base: Option<&'a str>,
    pub gates: Gates,
    pub declared: &'a Declared,
    pub map_style: Option<&'a Path>,
    pub map_source: Option<&'a str>,
    pub allow: &'a [Allowance],
    pub max_growth: Option<f64>,
    /// Whether every change must lie within the scopes of trailers, even a change that loses nothing.
    pub requires_expect: bool,
    /// Whether the branch may pass although something could not be checked.
    pub accepts_no_verdict: bool,
    pub new_baseline: NewBaseline<'a>,
    pub detail: ComparisonDetail,
    pub pool: &'a Pool,
}

pub(crate) struct DatasetOutcome {
    pub name: String,
    /// The result for this dataset. An error in one dataset does not stop the others from being checked.
    pub assessment: Result<Assessment>,
}

pub(crate) struct CiResult {
    pub base: Base,
    pub datasets: Vec<DatasetOutcome>,
    /// The patch that was written, if any baseline needs one.
    pub patch: Option<PathBuf>,
    /// The id of the commit that was made, if any.
    pub commit: Option<String>,
}

impl CiResult {
    pub fn assessments(&self) -> impl Iterator<Item = &Assessment> {
        self.datasets.iter().flat_map(|outcome| &outcome.assessment)
    }

    pub fn passes(&self) -> bool {
        self.datasets.iter().all(|outcome| outcome.assessment.as_ref().is_ok_and(Assessment::passes))
    }

    /// Returns the largest impact on any dataset, or `None` if no dataset could be compared with the base.
    pub fn impact(&self) -> Option<Impact> {
        self.assessments().flat_map(|it| &it.change).map(|change| change.comparison.impact()).max()
    }
}

impl Ci<'_> {
    /// Checks every dataset. If a commit is made, `describe` gives the report that becomes its message.
    pub fn run(&self, describe: impl FnOnce(&CiResult) -> String) -> Result<CiResult> {
        let base = match self.new_baseline {
            NewBaseline::Commit => {
                rotation::require_ready_to_commit(self.project)?;
                Base::of_main_branch(&self.project.git())?
            }
            NewBaseline::Discard | NewBaseline::WritePatch(_) => Base::find(&self.project.git(), self.base)?,
        };
        let names = self.dataset_names(&base)?;
        // If an archive is given, only its dataset has a build. Otherwise each dataset names its own archive.
        let with_archive = match self.archive {
            Some(path) => Some(self.project.select(self.dataset, Some(path)).required()?.name),
            None => None,
        };
        if names.len() > 1 && with_archive.is_none() {
            self.refuse_flags_of_one_dataset()?;
        }
        let mut datasets = Vec::new();
        for name in names {
            let has_build = with_archive.as_ref().is_none_or(|own| *own == name);
            if let Some(assessment) = self.assess(&name, &base, has_build).transpose() {
                datasets.push(DatasetOutcome { name, assessment });
            }
        }
        let mut result = CiResult { base, datasets, patch: None, commit: None };
        match self.new_baseline {
            NewBaseline::Discard => {}
            NewBaseline::WritePatch(path) => result.patch = rotation::write_patch(self, &result, path)?,
            NewBaseline::Commit if result.passes() => rotation::commit(self, &mut result, describe)?,
            NewBaseline::Commit => {}
        }
        Ok(result)
    }

    /// The named dataset, or else every dataset that the base or the working tree has.
    fn dataset_names(&self, base: &Base) -> Result<BTreeSet<String>> {
        if let Some(name) = self.dataset {
            return Ok(BTreeSet::from([name.to_owned()]));
        }
        let mut names = self.project.dataset_names_at(&base.commit)?;
        names.extend(self.project.dataset_names_here()?);
        if names.is_empty() { Err(self.project.no_baseline()) } else { Ok(names) }
    }

    fn refuse_flags_of_one_dataset(&self) -> Result<()> {
        let declares = !self.declared.inputs.is_empty() || !self.declared.settings.is_empty();
        if declares || self.map_style.is_some() || self.map_source.is_some() {
            let cause = "--input, --set and --map-style describe one dataset, and there are several";
            return Err(Error::refused(cause).hint("name one with --dataset, or put the settings in each dataset.toml"));
        }
        Ok(())
    }
}
