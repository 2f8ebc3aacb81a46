//! Writes the new baselines of the builds, either as a commit or as a patch that does not change the checkout.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::{Assessment, Ci, CiResult};
use crate::base::support::disk::{self, Access, in_temp};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::git;
use crate::gate::baseline::publish::publish;
use crate::gate::baseline::{Baseline, Dataset, Project, Rotate, ignored, readable_copies};
use crate::gate::{gc, trailers};
use crate::snapshot::store::ObjectName;

/// The files that all datasets share, and that a rotation may add lines to.
const ATTRIBUTES: [&str; 2] = ["corpus/.gitattributes", "store/.gitattributes"];

/// Returns each dataset that has a new baseline to write, with that baseline.
fn new_baselines(result: &CiResult) -> Vec<(&Assessment, &Baseline)> {
    result.assessments().filter_map(|it| Some((it, it.new_baseline.as_ref()?))).collect()
}

/// The files that a rotation of the dataset replaces or deletes, by their paths from the project's root.
fn replaced_files(dataset: &Dataset, new: &Baseline) -> Result<Vec<PathBuf>> {
    let mut paths = disk::paths_in(&dataset.store())?;
    paths.retain(|path| ObjectName::parse(&disk::name_of(path)).is_some());
    paths.extend(readable_copies(dataset, &new.roots)?.into_keys());
    paths.push(dataset.file("roots"));
    let root = dataset.project.path("");
    Ok(paths.iter().flat_map(|path| path.strip_prefix(&root)).map(Path::to_owned).collect())
}

/// Copies a file from one project to another, if the first has it.
fn copy(path: &Path, from: &Project, to: &Project) -> Result<()> {
    let Some(bytes) = disk::read_optional(&from.path(path))? else { return Ok(()) };
    let target = to.path(path);
    in_temp(std::fs::create_dir_all(target.parent().unwrap_or(&target)))?;
    in_temp(std::fs::write(&target, bytes))
}

/// Writes a patch that updates the baselines, and returns its path. Returns `None` if no baseline needs an update.
///
/// The patch is the diff of two temporary folders: `a` has the old files, and `b` has the new ones.
pub(super) fn write_patch(ci: &Ci<'_>, result: &CiResult, path: &Path) -> Result<Option<PathBuf>> {
    let rotations = new_baselines(result);
    if rotations.is_empty() {
        // The patch of an earlier run is emptied, so that nobody mistakes it for the result of this run.
        if path.is_file() {
            disk::write_output(path, b"")?;
        }
        return Ok(None);
    }
    let scratch = in_temp(tempfile::tempdir())?;
    // The project may be below the top of the repository, and the paths in the patch must start at the top.
    let prefix = ci.project.git().prefix()?;
    let before = Project::locate(Some(&scratch.path().join("a").join(&prefix)))?;
    let after = Project::locate(Some(&scratch.path().join("b").join(&prefix)))?;
    in_temp(std::fs::create_dir_all(before.path("")))?;
    for attributes in ATTRIBUTES.map(Path::new) {
        copy(attributes, ci.project, &before)?;
        copy(attributes, ci.project, &after)?;
    }
    for (Assessment { dataset, .. }, new) in rotations {
        replaced_files(dataset, new)?.iter().try_for_each(|file| copy(file, ci.project, &before))?;
        publish(&after.dataset(&dataset.name)?, new, ci.pool)?;
    }
    disk::stream_output(path, |file| git::write_patch(scratch.path(), file.try_clone().at(path)?))?;
    Ok(Some(path.to_owned()))
}

/// Refuses `--commit` before any tile is read, if it could not end in a good commit.
pub(super) fn require_ready_to_commit(project: &Project) -> Result<()> {
    let configs: Vec<_> = project.datasets()?.iter().map(Dataset::config).try_collect()?;
    if configs.iter().all(|config| config.rotate != Rotate::AfterMerge) {
        let cause = "--commit updates only datasets that have `rotate = \"after-merge\"`, and no dataset has it";
        return Err(Error::refused(cause)
            .hint("put that line in dataset.toml, or update the baseline by hand with `tilegate bless --rotate`"));
    }
    let git = project.git();
    if let Some(path) = git.modified()?.first() {
        let cause = format!("{path} differs from HEAD, so the build may not match any commit");
        return Err(Error::refused(cause).hint("commit or restore it, and build again"));
    }
    git.require_identity()
}

/// Writes the new baseline, and deletes the old one's objects. Returns the paths to commit.
fn rotate(ci: &Ci<'_>, assessment: &Assessment, new: &Baseline) -> Result<Vec<String>> {
    let dataset = &assessment.dataset;
    let name = &dataset.name;
    let lock = dataset.lock(Access::Write, ci.pool)?;
    let present = Baseline::open(&ci.project.source(), name)?;
    if assessment.inventory.as_ref().is_none_or(|checked| checked.roots != present.roots) {
        return Err(Error::baseline(format!("baseline {name} was replaced during this run")));
    }
    publish(dataset, new, ci.pool)?;
    // The lock is released here, because the sweep takes it again.
    drop(lock);
    if let Some(ignored) = ignored::find(dataset)?.first() {
        return Err(Error::baseline(format!("baseline {name} was updated, but nothing was committed: {ignored}")));
    }
    gc::sweep(dataset, ci.pool)?;
    let in_corpus = ["roots", "contract.json", "tiles"].into_iter().filter(|file| dataset.file(file).exists());
    let paths = in_corpus.map(|file| format!("corpus/{name}/{file}")).chain([format!("store/{name}")]);
    Ok(paths.chain(ATTRIBUTES.map(str::to_owned)).collect())
}

/// Rotates and commits, and records that in the result. It does nothing if there is nothing to commit.
///
/// If there are trailers but no baseline changed, it still makes a commit, which ends those trailers. They would
/// otherwise allow a later accidental change.
pub(super) fn commit(ci: &Ci<'_>, result: &mut CiResult, describe: impl FnOnce(&CiResult) -> String) -> Result<()> {
    let after_merge = result.assessments().filter(|it| it.rotate == Some(Rotate::AfterMerge)).collect_vec();
    if after_merge.iter().all(|it| it.new_baseline.is_none() && it.trailers.lines().is_empty()) {
        return Ok(());
    }
    let closing = after_merge.iter().map(|assessment| trailers::rotated_line(&assessment.dataset.name)).join("\n");
    let mut paths = Vec::new();
    let mut rotated = Vec::new();
    for assessment in result.datasets.iter_mut().flat_map(|outcome| &mut outcome.assessment) {
        if let Some(new) = &assessment.new_baseline {
            paths.extend(rotate(ci, assessment, new)?);
            rotated.push(assessment.dataset.name.clone());
            assessment.is_rotated = true;
            assessment.outdated = None;
        }
    }
    let title = if rotated.is_empty() {
        "Confirm that the tiles have not changed".to_owned()
    } else {
        format!("Rotate the baseline of {}", rotated.join(", "))
    };
    let message = format!("{title}\n\n{}\n\n{closing}\n", describe(result));
    let id = ci.project.git().commit(&paths, &message).map_err(|cause| {
        Error::could_not_run(cause).hint("the baseline was updated but not committed; `git reset --hard` undoes that")
    })?;
    result.commit = Some(id);
    Ok(())
}
