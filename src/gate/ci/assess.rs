//! Opens one dataset as the base and the branch have it, and hands both to an `Assessor`.

use itertools::Itertools;

use super::assessor::Assessor;
use super::declared::Declarations;
use super::settings::BaseSettings;
use super::{Assessment, Base, Ci, NewBaseline, Outdated};
use crate::base::support::disk::Access;
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::support::sides::Sides;
use crate::gate::baseline::open::roots_path;
use crate::gate::baseline::{Baseline, Dataset, Revisions};
use crate::gate::gc::{self, SharedDrafts, Task};
use crate::snapshot::store::Source;

/// Moves an error about a baseline into the inner result, since the run continues without that baseline. Any other
/// error stays in the outer result, and ends the run.
pub(super) fn catch_baseline_error<T>(result: Result<T>) -> Result<Result<T>> {
    match result {
        Err(error) if error.kind() != ErrorKind::Baseline => Err(error),
        result => Ok(result),
    }
}

fn open_reliable(source: &Source, dataset: &str) -> Result<Baseline> {
    let baseline = Baseline::open(source, dataset)?;
    baseline.require_reliable_hash(dataset)?;
    Ok(baseline)
}

/// Whether a path from git ends in `corpus/<dataset>/roots`.
fn is_roots_file(path: &str) -> bool {
    matches!(path.rsplit('/').collect_vec()[..], ["roots", _, "corpus", ..])
}

impl Ci<'_> {
    /// Checks one dataset. Returns `None` if the dataset has no build and the branch does not change its baseline.
    pub(super) fn assess(&self, name: &str, base: &Base, has_build: bool) -> Result<Option<Assessment>> {
        let dataset = &self.project.dataset(name)?;
        let _lock = dataset.lock(Access::Read, self.pool)?;
        let at_base = Revisions::new(self.project)?.commit(base.commit.clone(), &base.name);
        let roots =
            Sides { old: &at_base, new: &self.project.source() }.try_map(|side| side.read(&roots_path(name)))?;
        if !has_build && roots.are_equal() {
            return Ok(None);
        }
        let mut assessment = Assessment::new(dataset, self.accepts_no_verdict);
        assessment.is_new = roots.old.is_none();
        assessment.is_rotated = !roots.are_equal();
        if !assessment.is_new && self.project.datasets()?.iter().all(|present| present.name != name) {
            let cause = format!("the branch removes dataset {name}, which turns off its checks");
            assessment.no_verdict.push(Error::baseline(cause));
            return Ok(Some(assessment));
        }

        // The two run in parallel: one mostly reads the store, and the other mostly waits for git.
        let (own, history) =
            self.pool.both(|| self.open_own_baseline(&mut assessment), || self.read_history(dataset, base));
        let own = own?;
        let (base_settings, declarations) = history?;
        let mut old = None;
        if assessment.is_new {
            assessment.no_verdict.extend(self.moved_baseline(name, base)?);
        } else if assessment.is_rotated || own.is_some() {
            // The working tree is quicker to read than git, and is there even if the store is in Git LFS.
            let source = if assessment.is_rotated { at_base } else { self.project.source() };
            match catch_baseline_error(open_reliable(&source, name))? {
                Ok(baseline) => old = Some(baseline),
                // The hints are dropped, because they say how to repair the branch's baseline and not the base's.
                Err(error) => assessment.no_verdict.push(Error::baseline(error)),
            }
        }
        if !assessment.is_new {
            assessment.settings_changed.clone_from(&base_settings.changes);
        }
        assessment.trailers = declarations.trailers.clone();
        assessment.warnings.extend(declarations.trailers.examples.clone());

        let (old, own) = (old.as_ref(), own.as_ref());
        let assessor =
            Assessor { ci: self, dataset, base, old, own, base_settings: &base_settings, declarations: &declarations };
        if has_build {
            assessor.assess_build(&mut assessment)?;
        } else if let Err(error) = catch_baseline_error(assessor.assess_baselines(&mut assessment))? {
            assessment.no_verdict.push(error);
        }
        Ok(Some(assessment))
    }

    /// Reads the base's settings, and the trailers that are in force under them.
    fn read_history(&self, dataset: &Dataset, base: &Base) -> Result<(BaseSettings, Declarations)> {
        let settings = BaseSettings::read(dataset, &base.commit)?;
        let may_lag = settings.rotates_after_merge;
        let declarations = match self.new_baseline {
            NewBaseline::Commit if may_lag => Declarations::since_last_rotation(dataset, base)?,
            _ => Declarations::of_branch(dataset, base, may_lag)?,
        };
        Ok((settings, declarations))
    }

    /// Verifies every object of the branch's baseline, and looks for garbage. Returns `None` if it cannot be used.
    fn open_own_baseline(&self, assessment: &mut Assessment) -> Result<Option<Baseline>> {
        let dataset = &assessment.dataset;
        let opened =
            gc::take_inventory(dataset, Task::Survey, SharedDrafts::Include, self.pool).and_then(|inventory| {
                let baseline = Baseline::stored(inventory.roots.clone(), &self.project.source(), &dataset.name);
                baseline.require_reliable_hash(&dataset.name)?;
                Ok((inventory, baseline))
            });
        match catch_baseline_error(opened)? {
            Ok((inventory, baseline)) => {
                assessment.inventory = Some(inventory);
                Ok(Some(baseline))
            }
            Err(error) => {
                assessment.outdated = Some(Outdated::Unusable(error));
                Ok(None)
            }
        }
    }

    /// Returns an error if the branch also deletes a baseline. A dataset that seems new may then be an old one that
    /// moved to another folder, which could hide any change.
    fn moved_baseline(&self, name: &str, base: &Base) -> Result<Option<Error>> {
        let gone = self.project.git().deleted_since(&base.commit)?.into_iter().find(|path| is_roots_file(path));
        Ok(gone.map(|path| Error::baseline(format!("{path} is gone, and may have been moved to dataset {name}"))))
    }
}
