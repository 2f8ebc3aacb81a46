//! What the report of `ci` says about one dataset.

use itertools::Itertools;

use crate::base::support::error::{Error, ErrorKind};
use crate::base::support::text::counted;
use crate::base::support::verdict::Verdict;
use crate::examine::verify::Severity;
use crate::gate::Impact;
use crate::gate::baseline::ignored;
use crate::gate::ci::{Assessment, CheckedChange, DatasetOutcome, Outdated, Standard};
use crate::ui::report::comparison::in_words;
use crate::ui::report::gate::{finding_items, stale_line};
use crate::ui::report::impact::{broken_style_lines, first_few, other_changes, statement_lines};
use crate::ui::report::lines::loss_lines;
use crate::ui::report::sizes::growth_line;
use crate::ui::report::store::git_warnings;
use crate::ui::report::{Exit, Item, Report, Shown, Suggest, verify};

/// The status of a dataset whose change or build fails a gate.
pub(super) const FAIL: &str = "fail";

/// How one dataset's run ended.
pub(super) struct DatasetEnding {
    pub exit: Exit,
    /// The value of `status` in JSON.
    pub status: &'static str,
    /// The error, if the dataset has no verdict.
    pub error: Option<Error>,
}

impl DatasetEnding {
    pub const PASS: Self = Self { exit: Exit::Pass, status: "pass", error: None };

    pub fn of(each: &DatasetOutcome) -> Self {
        match each.assessment.as_ref().map_err(Error::clone).and_then(Assessment::verdict) {
            Ok(Verdict::Pass | Verdict::Expected) => Self::PASS,
            Ok(verdict @ Verdict::Findings) => Self { exit: verdict.into(), status: FAIL, error: None },
            Ok(verdict @ Verdict::Mismatch) => Self { exit: verdict.into(), status: "mismatch", error: None },
            Ok(verdict @ Verdict::Stale) => Self { exit: verdict.into(), status: "stale", error: None },
            Err(error) => {
                let status = match error.kind() {
                    ErrorKind::Refused => "refused",
                    ErrorKind::Baseline => "baseline",
                    ErrorKind::CouldNotRun => "could_not_run",
                };
                Self { exit: error.kind().into(), status, error: Some(error) }
            }
        }
    }
}

/// Returns whether the dataset passes and has nothing that a reviewer needs to see.
pub(super) fn is_quiet(each: &DatasetOutcome) -> bool {
    each.assessment.as_ref().is_ok_and(|assessment| {
        let has_no_impact = assessment.change.as_ref().is_some_and(|it| it.comparison.impact() == Impact::None);
        let checked_as_usual = assessment.settings_changed.is_empty() && assessment.no_verdict.is_empty();
        assessment.passes() && has_no_impact && checked_as_usual
    })
}

/// Returns the clause for the headline that says why the branch's trailers do not cover its change.
fn undeclared_cause(change: &CheckedChange) -> &'static str {
    if change.waits_for_data {
        return "a loss may come from this branch or from new data on the main branch";
    }
    match change.standard {
        Standard::NoLoss if change.undeclared_losses.is_empty() => "a risky change is not declared",
        Standard::NoLoss => "a loss is not declared",
        _ if change.comparison.expects_same_map => "it declares same-map, but the map is drawn differently",
        _ => "it changes more than it declares",
    }
}

/// Returns the reasons why the change from the base branch fails. Each is a clause for the headline.
fn causes_in_change(change: &CheckedChange) -> Vec<String> {
    let comparison = &change.comparison;
    let mut causes = Vec::new();
    if change.needs_scopes() {
        causes.push(undeclared_cause(change).to_owned());
    }
    let broken = comparison.broken_style_layers().count() as u64;
    if broken > 0 {
        causes.push(format!("it breaks {}", counted(broken, "style layer")));
    }
    if !change.hazards.is_empty() {
        causes.push("an edit of the style may damage the map".into());
    }
    if !change.findings().is_empty() {
        causes.push(format!("drift has {}", counted(change.findings().len() as u64, "finding")));
    }
    if comparison.is_overgrown() {
        causes.push("the stored size grew too much".into());
    }
    causes
}

/// Returns the reasons why the dataset blocks the merge. Each is a clause for the headline.
pub(super) fn causes(assessment: &Assessment) -> Vec<String> {
    let mut causes = assessment.change.as_ref().map(causes_in_change).unwrap_or_default();
    let errors = assessment.verified.as_ref().map_or(0, |verified| verified.total(Severity::Error));
    if errors > 0 {
        causes.push(format!("verify finds {}", counted(errors, "error")));
    }
    if assessment.cause_for_review().is_some() {
        causes.push("a person has to review what cannot be checked".into());
    }
    if !causes.is_empty() {
        return causes;
    }
    // Problems with the baseline are named only if nothing else fails, because the change must be accepted first.
    match assessment.must_update() {
        Some(Outdated::Unusable(_)) => causes.push("its baseline cannot be used".into()),
        Some(_) => causes.push("only its baseline needs updating".into()),
        None if assessment.garbage() > 0 => causes.push("its store contains files that no baseline uses".into()),
        None if assessment.is_ignored_by_git() => causes.push("git ignores a part of its baseline".into()),
        None => {}
    }
    causes
}

/// Returns the dataset's warnings, including those about its store in git, without duplicates.
pub(super) fn warnings(assessment: &Assessment) -> Vec<String> {
    let name = &assessment.dataset.name;
    let mut warnings = assessment.warnings.clone();
    if let Some(inventory) = &assessment.inventory {
        warnings.extend(git_warnings(name, inventory));
        warnings.extend(ignored::warnings(name, &inventory.ignored));
    }
    warnings.into_iter().unique().collect()
}

/// Returns the words after a breaking impact that say why the change passes anyway. They are empty if it fails.
fn acceptance_note(change: &CheckedChange) -> &'static str {
    match change.standard {
        _ if !change.passes() => "",
        Standard::Drift => ", but drift accepts that",
        Standard::NoLoss | Standard::Scopes => ", but that is declared",
    }
}

/// Shortens a list that is only for information to a few lines.
fn shortened(items: Vec<Item>) -> Vec<Item> {
    first_few(items.into_iter().filter(|item| item.shown != Shown::WhenLimited))
}

/// Returns the statements that fail the branch because no scope declares them. The undeclared losses are left out if
/// they would only repeat the whole list of losses.
fn undeclared_lines(change: &CheckedChange) -> Vec<Item> {
    let comparison = &change.comparison;
    let repeats_losses = change.undeclared_losses.len() == comparison.losses.len();
    let losses = if repeats_losses { &[][..] } else { &change.undeclared_losses };
    let unexpected = comparison.expectation.iter().flat_map(|expectation| &expectation.unexpected);
    statement_lines(losses.iter().chain(&change.undeclared_damage).chain(unexpected))
}

/// Returns a sentence about whether the baseline matches the build. A baseline that cannot be used gets none, because
/// it is reported as an error.
fn baseline_line(assessment: &Assessment) -> Option<String> {
    let line = match &assessment.outdated {
        None if assessment.archive.is_none() && assessment.change.is_some() => {
            "Its archive was not given, so only its new baseline was checked."
        }
        None if assessment.archive.is_none() => return None,
        None if assessment.is_rotated => "The baseline was updated, and matches the build.",
        None => "The baseline matches the build.",
        Some(Outdated::Unusable(_)) => return None,
        Some(_) if assessment.rotates_later() => "`tilegate ci --commit` will update the baseline later.",
        Some(Outdated::Tiles) => "The baseline does not match the tiles of the build.",
        Some(Outdated::Contract) => "The baseline records different inputs or settings than the build has.",
        Some(Outdated::Style) => "The baseline does not record the current style.",
        Some(Outdated::Files(_)) => "Some of the baseline's files are out of date.",
    };
    Some(line.to_owned())
}

/// Returns one line about the state of the tiles, the baseline and `verify`.
fn state_line(assessment: &Assessment) -> Option<String> {
    let mut sentences = Vec::new();
    if let Some(change) = &assessment.change {
        sentences.push(format!("Compared with the base, {}.", in_words(&change.comparison.tiles.totals)));
        if change.drifted.is_some() && change.findings().is_empty() && change.comparison.style_breaks.is_empty() {
            sentences.push("The drift gate ran, and has no findings.".to_owned());
        }
    } else if assessment.is_new {
        sentences.push(format!("Dataset {} is new, so there is nothing to compare it with.", assessment.dataset.name));
    }
    sentences.extend(baseline_line(assessment));
    if assessment.garbage() > 0 {
        sentences.push(format!("The store contains {}.", counted(assessment.garbage(), "unused file")));
    }
    if let Some(verified) = &assessment.verified
        && !assessment.fails_verify()
    {
        sentences.push(match verified.total(Severity::Warning) {
            0 => "The build passes verify.".to_owned(),
            warnings => format!("The build passes verify, with {}.", counted(warnings, "warning")),
        });
    }
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

impl Report {
    /// Adds the losses, and everything that makes the change fail.
    fn failures_of(self, change: &CheckedChange) -> Self {
        let comparison = &change.comparison;
        let losses = loss_lines(&comparison.losses);
        let report = match change.standard {
            Standard::Drift => {
                self.ranked("losses (for information only; the findings of drift decide)", shortened(losses))
            }
            Standard::NoLoss | Standard::Scopes => self.ranked("losses", losses),
        };
        report
            .ranked("style-broken", broken_style_lines(comparison))
            .ranked("not declared", undeclared_lines(change))
            .text(comparison.expectation.iter().flat_map(|expectation| expectation.unprovable.clone()))
            .ranked("edits of the style that need a review", first_few(change.hazards.iter().map(|it| it.text.clone())))
            .ranked("findings of drift", finding_items(change.findings()))
            .overgrown_zooms(comparison.growth.as_ref())
    }

    /// Adds the other details of the change for the reviewer.
    fn details_of(self, change: &CheckedChange) -> Self {
        let comparison = &change.comparison;
        let gated_fields = comparison.contract.iter().filter(|field| field.gated).map(ToString::to_string);
        let report = self.ranked("the build's inputs and settings", first_few(gated_fields));
        if comparison.impact() == Impact::None {
            return report;
        }
        let reported = change.undeclared().collect_vec();
        let is_first_list = reported.is_empty() && comparison.losses.is_empty();
        let title = if is_first_list { "what changed" } else { "what else changed" };
        let report = report.ranked(title, shortened(other_changes(comparison, &reported)));
        // If only the tiles changed, the list of what is drawn differently would mostly repeat the list above.
        let is_about_style =
            comparison.expects_same_map || comparison.map.as_ref().is_some_and(|map| !map.is_same_style);
        let report = if is_about_style { report.map_change(comparison) } else { report };
        if !comparison.content_differs() {
            return report;
        }
        report.text(comparison.growth.as_ref().and_then(growth_line))
    }

    /// Adds everything about one dataset: first what fails, then the other changes, and last the state of its baseline.
    pub(super) fn assessment(mut self, assessment: &Assessment, suggest: &Suggest) -> Self {
        if let Some(change) = &assessment.change {
            self = self.impact_with_note(&change.comparison, acceptance_note(change)).failures_of(change);
        }
        let mut no_verdict = Vec::new();
        for cause in &assessment.no_verdict {
            no_verdict.push(cause.to_string());
            no_verdict.extend(cause.fields().iter().map(|field| field.text.clone()));
        }
        let title = if assessment.accepts_no_verdict { "not checked, but accepted" } else { "not checked" };
        self = self
            .ranked("errors of verify", first_few(assessment.verified.iter().flat_map(verify::error_lines)))
            .whole_list(title, no_verdict)
            .list("settings that the branch changes", assessment.settings_changed.iter().map(ToString::to_string))
            .list("the base's settings would have found", assessment.findings_under_base_settings.clone());
        if let Some(change) = &assessment.change {
            self = self.details_of(change);
        }
        match &assessment.outdated {
            Some(Outdated::Unusable(trouble)) => self = self.with_error(&suggest.complete_hints(trouble.clone(), None)),
            Some(Outdated::Files(stale)) if !assessment.rotates_later() => {
                self = self.ranked("out of date", first_few(stale.iter().map(stale_line)));
            }
            _ => {}
        }
        let trailers = &assessment.trailers;
        let declared =
            trailers.expected().map(str::to_owned).chain(trailers.allow.iter().map(ToString::to_string)).join(", ");
        if !declared.is_empty() {
            self = self.text([format!("declared: {declared}")]);
        }
        self.text(state_line(assessment))
    }
}
