//! What `ci` found out about one dataset, and the verdict that follows from it.

use super::{CheckedChange, Outdated, SettingChange};
use crate::base::support::error::{Error, Result};
use crate::base::support::verdict::Verdict;
use crate::examine::verify::VerifyResult;
use crate::gate::baseline::{Baseline, Dataset, Rotate};
use crate::gate::gc::Inventory;
use crate::gate::trailers::Trailers;
use crate::read::archive::Archive;

pub(crate) struct Assessment {
    pub dataset: Dataset,
    /// The build. It is `None` if the dataset was removed, or if only the archive of another dataset was given.
    pub archive: Option<Archive>,
    /// Whether the base has no baseline for this dataset.
    pub is_new: bool,
    /// Whether the branch's baseline differs from the base's.
    pub is_rotated: bool,
    /// Who has to bring the baseline up to date. It is `None` if the gates do not require that.
    pub rotate: Option<Rotate>,
    /// The trailers that are in force for this dataset.
    pub trailers: Trailers,
    /// The change from the base. It is `None` if the dataset is new, was removed, or cannot be compared with the base.
    pub change: Option<CheckedChange>,
    /// An error for each thing that could not be checked, and for each gate that the branch removes.
    pub no_verdict: Vec<Error>,
    /// Whether `--accept-no-verdict` was given, so that the errors in `no_verdict` do not fail the branch.
    pub accepts_no_verdict: bool,
    /// The result of `verify`, if it ran.
    pub verified: Option<VerifyResult>,
    /// Why the branch's baseline is not that of its build. It is `None` if nothing was found to be out of date.
    pub outdated: Option<Outdated>,
    /// The inventory of the branch's store. It is `None` if the branch's baseline cannot be used.
    pub inventory: Option<Inventory>,
    /// The settings that the branch edits. The list is empty for a new dataset.
    pub settings_changed: Vec<SettingChange>,
    /// What would have failed under the base's settings, and does not under the branch's.
    pub findings_under_base_settings: Vec<String>,
    pub warnings: Vec<String>,
    /// The baseline that the build gives, if it goes into a patch or a commit.
    pub(super) new_baseline: Option<Baseline>,
}

impl Assessment {
    pub(super) fn new(dataset: &Dataset, accepts_no_verdict: bool) -> Self {
        Self {
            dataset: dataset.clone(),
            archive: None,
            is_new: false,
            is_rotated: false,
            rotate: None,
            trailers: Trailers::default(),
            change: None,
            no_verdict: Vec::new(),
            accepts_no_verdict,
            verified: None,
            outdated: None,
            inventory: None,
            settings_changed: Vec::new(),
            findings_under_base_settings: Vec::new(),
            warnings: Vec::new(),
            new_baseline: None,
        }
    }

    /// Records the failures under the base's settings that are not among those under the branch's.
    pub(super) fn add_base_findings(&mut self, under_base: Result<Vec<String>>, under_branch: &[String]) {
        match under_base {
            Ok(lines) => {
                self.findings_under_base_settings.extend(lines.into_iter().filter(|it| !under_branch.contains(it)))
            }
            Err(cause) => self.warnings.push(format!("not checked: what the base's settings would find: {cause}")),
        }
    }

    pub fn fails_verify(&self) -> bool {
        self.verified.as_ref().is_some_and(|verified| verified.verdict() != Verdict::Pass)
    }

    /// Returns the first thing that could not be checked, unless `--accept-no-verdict` accepts all such things.
    pub fn cause_for_review(&self) -> Option<&Error> {
        if self.accepts_no_verdict { None } else { self.no_verdict.first() }
    }

    /// Returns why the branch must update its baseline, if it must.
    pub fn must_update(&self) -> Option<&Outdated> {
        // A baseline that cannot be used fails the branch, whoever is meant to rotate it.
        let is_unusable = matches!(self.outdated, Some(Outdated::Unusable(_)));
        if is_unusable || self.rotate == Some(Rotate::InBranch) { self.outdated.as_ref() } else { None }
    }

    /// Whether the main branch will rotate the baseline once this is merged.
    pub fn rotates_later(&self) -> bool {
        self.outdated.is_some() && self.rotate == Some(Rotate::AfterMerge)
    }

    pub fn is_in_patch_or_commit(&self) -> bool {
        self.new_baseline.is_some()
    }

    /// Returns the number of garbage files, which fail the branch. It is zero if a patch or a commit deletes them.
    pub fn garbage(&self) -> u64 {
        match &self.inventory {
            Some(inventory) if !self.is_in_patch_or_commit() => inventory.garbage_usage.files,
            _ => 0,
        }
    }

    pub fn is_ignored_by_git(&self) -> bool {
        self.inventory.as_ref().is_some_and(Inventory::is_partly_ignored)
    }

    /// Returns the verdict. Damage to the map takes priority, so that no other problem can hide it.
    pub fn verdict(&self) -> Result<Verdict> {
        if self.change.as_ref().is_some_and(|change| !change.passes()) || self.fails_verify() {
            return Ok(Verdict::Findings);
        }
        if let Some(cause) = self.cause_for_review() {
            return Err(cause.clone());
        }
        match self.must_update() {
            Some(Outdated::Unusable(error)) => Err(error.clone()),
            Some(Outdated::Tiles) => Ok(Verdict::Mismatch),
            Some(Outdated::Contract | Outdated::Style | Outdated::Files(_)) => Ok(Verdict::Stale),
            None if self.garbage() > 0 || self.is_ignored_by_git() => Ok(Verdict::Stale),
            None => Ok(Verdict::Pass),
        }
    }

    pub fn passes(&self) -> bool {
        matches!(self.verdict(), Ok(Verdict::Pass))
    }
}
