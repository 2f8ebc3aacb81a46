//! The [`ci`] function and its result.

use std::path::{Path, PathBuf};

use super::{Difference, DriftFinding, Impact, Options, Verdict};
use crate::base::support::error::Error;
use crate::gate::ci::{Assessment, CheckedChange, Ci, Gates, NewBaseline};
use crate::gate::trailers::Trailers;
use crate::ui::report::ci::CiReport;

/// What [`ci`] found in one dataset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DatasetDecision {
    /// The dataset's name.
    pub dataset: String,
    /// The dataset's verdict. It is [`Verdict::Findings`] if the change or the build fails a gate, and
    /// [`Verdict::Mismatch`] or [`Verdict::Stale`] if only the baseline needs updating. An error means no verdict.
    pub verdict: Result<Verdict, Error>,
    /// The change from the base branch's baseline to the build, if the two could be compared.
    pub difference: Option<Difference>,
    /// The findings of `drift` that fail the branch.
    pub findings: Vec<DriftFinding>,
    /// The trailers that would accept the change. Each is one line for a commit message.
    pub accepting_trailers: Vec<String>,
    /// A description of each gate setting that the branch changes.
    pub settings_changed: Vec<String>,
    /// Whether the branch has a different baseline than the base branch.
    pub rotated: bool,
}

/// The result of [`ci`]. It displays as the command's report.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "a branch that may not merge is not an error: assert `passed()`"]
pub struct Decision {
    /// The id of the commit that the branch was compared with.
    pub merge_base: String,
    /// The most severe impact on any dataset, or `None` if no dataset could be compared with the base branch.
    pub impact: Option<Impact>,
    /// Every dataset that was checked, sorted by name.
    pub datasets: Vec<DatasetDecision>,
    /// The file of [`Options::patch`], if a baseline needed a patch.
    pub patch: Option<PathBuf>,
    /// The id of the commit that [`Options::commit`] made, if it made one.
    pub commit: Option<String>,
    report: String,
}

impl Decision {
    /// Whether the command would exit 0.
    pub fn passed(&self) -> bool {
        self.datasets.iter().all(|dataset| matches!(dataset.verdict, Ok(Verdict::Pass)))
    }
}

display_as!(Decision, report);

/// Copies one dataset's result into the public type. `report` is the text of the whole report, for all datasets.
fn dataset_decision(name: &str, assessment: Result<&Assessment, &Error>, report: &str) -> DatasetDecision {
    let change = assessment.ok().and_then(|assessment| assessment.change.as_ref());
    let accepting = change.map(|change| change.accepting_trailers(change.needs_scopes()));
    DatasetDecision {
        dataset: name.to_owned(),
        verdict: assessment.map_err(Error::clone).and_then(Assessment::verdict),
        difference: change.map(|change| Difference::new(&change.comparison, report.to_owned())),
        findings: change.into_iter().flat_map(CheckedChange::findings).map(DriftFinding::new).collect(),
        accepting_trailers: accepting.as_ref().map(Trailers::lines).unwrap_or_default(),
        settings_changed: assessment.iter().flat_map(|it| &it.settings_changed).map(ToString::to_string).collect(),
        rotated: assessment.is_ok_and(|assessment| assessment.is_rotated),
    }
}

/// Decides whether the branch that is checked out may merge, as `tilegate ci` does.
///
/// If `archive` is `None`, it checks the archive that each dataset's `dataset.toml` names.
///
/// # Errors
/// Fails if there is no base branch or no dataset. An error in one dataset is in its [`DatasetDecision::verdict`].
pub fn ci(archive: Option<&Path>, options: &Options) -> Result<Decision, Error> {
    let branch = &options.branch;
    let new_baseline = match &branch.patch {
        _ if branch.commits && (branch.base.is_some() || branch.patch.is_some()) => {
            return Err(Error::refused("`Options::commit` cannot be used with `base` or `patch`"));
        }
        Some(path) => NewBaseline::WritePatch(path),
        None if branch.commits => NewBaseline::Commit,
        None => NewBaseline::Discard,
    };
    let project = &options.project()?;
    let gates = match &branch.gates {
        Some(names) => names.parse::<Gates>().map_err(Error::refused)?,
        None => Gates::default(),
    };
    let ci = Ci {
        project,
        dataset: options.dataset.as_deref(),
        archive,
        base: branch.base.as_deref(),
        gates,
        declared: &options.declared,
        map_style: options.map_style.as_deref(),
        map_source: options.map_source.as_deref(),
        allow: &Trailers::of(&[], false, &options.allow).allow,
        max_growth: None,
        requires_expect: branch.requires_expect,
        accepts_no_verdict: branch.accepts_no_verdict,
        new_baseline,
        detail: options.detail(),
        pool: &options.pool(),
    };
    let suggest = &|dataset: &_| options.suggest(dataset);
    let decision =
        ci.run(|decision| CiReport { decision, suggest, patch_download: None }.commit_message(options.limits()))?;
    let report = options.text_of(CiReport { decision: &decision, suggest, patch_download: None }.report());
    let datasets = decision.datasets.iter().map(|each| dataset_decision(&each.name, each.assessment.as_ref(), &report));
    Ok(Decision {
        merge_base: decision.base.commit.clone(),
        impact: decision.impact(),
        datasets: datasets.collect(),
        patch: decision.patch,
        commit: decision.commit,
        report,
    })
}
