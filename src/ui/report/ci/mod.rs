//! The report of `ci`, which is the summary of a pull request.
//!
//! The report starts with the verdict and the impact. `dataset` then adds the results of each dataset, with its losses
//! first, and `next` adds the suggested trailers and commands. Lists of tiles appear only in the HTML pages.

mod dataset;
mod json;
mod next;

use itertools::Itertools;

use self::dataset::{DatasetEnding, causes};
use super::json::ErrorJson;
use super::page::Page;
use super::{Exit, JsonFields, Limits, Report, Suggest};
use crate::base::support::error::Result;
use crate::base::tile::TileFilter;
use crate::gate::Impact;
use crate::gate::baseline::Dataset;
use crate::gate::ci::{Assessment, CiResult, DatasetOutcome, Stage};

/// The page that contains the report itself.
pub(crate) const INDEX_PAGE: &str = "index.html";

/// Returns whether `ci` could write a page with this file name.
pub(crate) fn is_page_name(name: &str) -> bool {
    let is_of_dataset = name.starts_with("change-") || name.starts_with("verify-");
    name == INDEX_PAGE || is_of_dataset && name.ends_with(".html")
}

/// Builds the report, the commit message and the pages from the result of `ci`.
pub(crate) struct CiReport<'a> {
    pub decision: &'a CiResult,
    /// Returns the builder of suggested commands for one dataset.
    pub suggest: &'a dyn Fn(&Dataset) -> Suggest,
    /// The command that brings the patch into the reader's checkout, if the patch was written on another machine.
    pub patch_download: Option<&'a str>,
}

impl CiReport<'_> {
    /// Returns the outcome with the highest exit code. In a tie, a failed gate wins over a mismatch, and then the first
    /// dataset wins.
    fn worst(&self) -> DatasetEnding {
        let outcomes = self.decision.datasets.iter().rev().map(DatasetEnding::of);
        outcomes.max_by_key(|outcome| (outcome.exit, outcome.status == dataset::FAIL)).unwrap_or(DatasetEnding::PASS)
    }

    /// Returns the reasons why the datasets fail, as one clause for each dataset that has any.
    fn reasons(&self, datasets: &[&DatasetOutcome]) -> Vec<String> {
        let mut reasons = Vec::new();
        for each in datasets {
            let causes = match &each.assessment {
                Ok(assessment) => causes(assessment),
                Err(_) => vec!["it could not be checked".to_owned()],
            };
            let prefix = if self.decision.datasets.len() > 1 { format!("in {}, ", each.name) } else { String::new() };
            if !causes.is_empty() {
                reasons.push(prefix + &causes.join(", and "));
            }
        }
        reasons
    }

    /// Returns the headline for `datasets`, which are all datasets for the report, and one dataset for its own page.
    fn headline(&self, outcome: &DatasetEnding, datasets: &[&DatasetOutcome]) -> String {
        let base = &self.decision.base;
        let is_pass = outcome.exit == Exit::Pass;
        let verdict = match base.stage {
            Stage::Proposed if is_pass => format!("this branch may merge into {}", base.name),
            Stage::Proposed => format!("this branch may not merge into {}", base.name),
            Stage::Merged if is_pass => format!("the changes since {} are accepted", base.name),
            Stage::Merged => format!("the changes since {} are not accepted", base.name),
        };
        let mut assessments = datasets.iter().flat_map(|each| &each.assessment);
        let needs_own_settings = assessments.any(|assessment| !assessment.findings_under_base_settings.is_empty());
        let word = outcome.status.replace('_', " ");
        if is_pass && needs_own_settings {
            format!("{word}: {verdict}, but only because it changes the settings of the gate")
        } else if is_pass {
            format!("{word}: {verdict}")
        } else {
            format!("{word}: {verdict}: {}", self.reasons(datasets).join("; "))
        }
    }

    /// Returns the report without the suggested commands at its end.
    fn body(&self) -> Report {
        let decision = self.decision;
        let worst = self.worst();
        let datasets = decision.datasets.iter().collect_vec();
        let mut report = Report::new(worst.exit, worst.status).headline(self.headline(&worst, &datasets));
        if let [only] = datasets[..] {
            return self.add_dataset(report, only);
        }
        report = match decision.impact() {
            Some(impact @ Impact::Breaking) if decision.passes() => {
                report.alert(format!("impact: {impact}, but that is accepted"))
            }
            Some(impact @ Impact::Breaking) => report.alert(format!("impact: {impact}")),
            impact => report.text(impact.map(|impact| format!("impact: {impact}"))),
        };
        // Each notable dataset gets a section, with those that fail first. The quiet ones share a single line.
        let (quiet, notable): (Vec<&DatasetOutcome>, Vec<_>) =
            datasets.iter().partition(|each| dataset::is_quiet(each));
        for each in notable.into_iter().sorted_by_key(|each| DatasetEnding::of(each).exit == Exit::Pass) {
            report = self.add_dataset(report.section(format!("dataset {}", each.name)), each);
        }
        for assessment in quiet.iter().flat_map(|each| &each.assessment) {
            report = report.warn(self.warnings(assessment));
        }
        if quiet.is_empty() {
            return report;
        }
        let unchanged = quiet.iter().map(|each| &each.name).join(", ");
        report.text([format!("These datasets pass, and have not changed: {unchanged}.")])
    }

    /// Returns a dataset's warnings. If there are several datasets, each warning starts with the dataset's name.
    fn warnings(&self, assessment: &Assessment) -> Vec<String> {
        let mut warnings = dataset::warnings(assessment);
        if self.decision.datasets.len() > 1 {
            let prefix = format!("{}: ", assessment.dataset.name);
            for warning in &mut warnings {
                if !warning.starts_with(&prefix) {
                    warning.insert_str(0, &prefix);
                }
            }
        }
        warnings
    }

    fn add_dataset(&self, report: Report, each: &DatasetOutcome) -> Report {
        match &each.assessment {
            Ok(assessment) => {
                report.assessment(assessment, &(self.suggest)(&assessment.dataset)).warn(self.warnings(assessment))
            }
            Err(error) => report.with_error(error),
        }
    }

    /// Returns the whole report, with its JSON and the suggested commands.
    pub fn report(&self) -> Report {
        let decision = self.decision;
        let base = &decision.base;
        let datasets = decision.datasets.iter().map(json::dataset_json).collect();
        let mut report = self.body();
        if let Some(error) = &self.worst().error {
            report = report.with(JsonFields::Error { error: ErrorJson::new(error) });
        }
        if base.stage == Stage::Proposed && base.commit == base.head {
            let warning = "this branch has no commits of its own yet, so there are no trailers to read; the build is \
                           compared with the baseline of HEAD";
            report = report.warn([warning.to_owned()]);
        }
        report
            .text(decision.commit.as_ref().map(|id| format!("The result is committed as {id:.10}.")))
            .next(self.next_commands())
            .with(JsonFields::Datasets { datasets })
            .with(JsonFields::Ci {
                base: &base.name,
                merge_base: &base.commit,
                impact: decision.impact(),
                patch: decision.patch.as_ref().map(|path| path.to_string_lossy()),
                commit: decision.commit.as_deref(),
            })
    }

    /// Returns the report as plain text, for the message of the commit that updates the baseline.
    pub fn commit_message(&self, limits: Limits) -> String {
        self.body().limited(limits).to_plain_text()
    }

    /// Returns each page of `--html` except [`INDEX_PAGE`], with its file name.
    pub fn pages(&self, limit: usize) -> Result<Vec<(String, Page)>> {
        let mut pages = Vec::new();
        for each in &self.decision.datasets {
            let outcome = DatasetEnding::of(each);
            let report = Report::new(outcome.exit, outcome.status).headline(self.headline(&outcome, &[each]));
            let report = self.add_dataset(report, each).next(self.next_commands());
            let Ok(assessment) = &each.assessment else {
                pages.extend(change_page_name(each).map(|name| (name, Page::of_failure(&report))));
                continue;
            };
            pages.extend(change_page_name(each).map(|name| (name, change_page(&report, assessment))));
            if let (Some(archive), Some(verified)) = (&assessment.archive, &assessment.verified) {
                let report = super::verify::verify(&archive.path, verified, TileFilter::ALL, limit);
                pages.push((format!("verify-{}.html", each.name), super::verify::page(&report, archive, verified)?));
            }
        }
        Ok(pages)
    }
}

/// Returns the file name of a dataset's page. Returns `None` if the dataset's name is invalid, because such a name may
/// not be safe in a file name.
fn change_page_name(each: &DatasetOutcome) -> Option<String> {
    Dataset::is_valid_name(&each.name).then(|| format!("change-{}.html", each.name))
}

/// Returns the page that shows how one dataset changed from the base branch.
fn change_page(report: &Report, assessment: &Assessment) -> Page {
    let Some(change) = &assessment.change else { return Page::new(report) };
    let mut page = Page::of_comparison(report, &change.comparison, &change.coverage);
    if let Some(drifted) = &change.drifted {
        page.add_finding_maps(drifted);
    }
    if let Some(archive) = &assessment.archive {
        page.add_backdrops(archive);
    }
    page
}
