//! What `ci` found out about one dataset, and the verdict that follows from it.

use super::{JudgedChange, Outdated, SettingChange};
use crate::base::support::error::{Error, Result};
use crate::base::support::verdict::Verdict;
use crate::examine::verify::Verified;
use crate::gate::baseline::{Baseline, Dataset, Rotate};
use crate::gate::gc::Inventory;
use crate::gate::trailers::Trailers;
use crate::read::archive::Archive;

pub(crate) struct Assessment {
    pub dataset: Dataset,
    /// `None` if the dataset was removed, or if only the archive of another dataset was given.
    pub archive: Option<Archive>,
    /// Whether the base has no baseline of it.
    pub is_new: bool,
    /// Whether the branch has another baseline than the base.
    pub is_rotated: bool,
    /// Who has to bring the baseline up to date. `None` if the gates do not ask for that.
    pub rotate: Option<Rotate>,
    pub trailers: Trailers,
    /// `None` if the dataset is new or was removed, or if there is no comparing it with the base.
    pub change: Option<JudgedChange>,
    /// Each says what could not be judged, or which gate the branch takes away.
    pub no_verdict: Vec<Error>,
    pub accepts_no_verdict: bool,
    pub verified: Option<Verified>,
    pub outdated: Option<Outdated>,
    /// `None` unless the branch's baseline is whole.
    pub inventory: Option<Inventory>,
    pub settings_changed: Vec<SettingChange>,
    /// What would have failed under the base's settings, and does not under the branch's.
    pub findings_under_base_settings: Vec<String>,
    pub warnings: Vec<String>,
    /// The baseline that the build gives, if a patch or a commit is to hold it.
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
            Err(cause) => self.warnings.push(format!("not judged: what the base's settings would find: {cause}")),
        }
    }

    pub fn fails_verify(&self) -> bool {
        self.verified.as_ref().is_some_and(|verified| verified.verdict() != Verdict::Pass)
    }

    /// The first thing that could not be judged, unless a person has accepted all such things.
    pub fn cause_for_review(&self) -> Option<&Error> {
        self.no_verdict.first().filter(|_| !self.accepts_no_verdict)
    }

    /// Why the branch has to bring another baseline, if it has to.
    pub fn must_update(&self) -> Option<&Outdated> {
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

    /// How many files of garbage fail the branch. A patch or a commit that rotates deletes them anyway.
    pub fn garbage(&self) -> u64 {
        match &self.inventory {
            Some(inventory) if !self.is_in_patch_or_commit() => inventory.garbage_usage.files,
            _ => 0,
        }
    }

    pub fn is_ignored_by_git(&self) -> bool {
        self.inventory.as_ref().is_some_and(Inventory::is_partly_ignored)
    }

    /// Harm comes first, so that no other trouble can hide it.
    pub fn verdict(&self) -> Result<Verdict> {
        if self.change.as_ref().is_some_and(|change| !change.passes()) || self.fails_verify() {
            return Ok(Verdict::Findings);
        }
        if let Some(cause) = self.cause_for_review() {
            return Err(cause.clone());
        }
        match self.must_update() {
            Some(Outdated::Unusable(trouble)) => Err(trouble.clone()),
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
