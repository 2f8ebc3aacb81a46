//! The JSON of one dataset in the report of `ci`.

use serde::Serialize;
use serde_json::Value;

use super::dataset::{DatasetEnding, warnings};
use crate::examine::verify::{FindingGroup, Severity};
use crate::gate::StyleHazard;
use crate::gate::ci::{Assessment, CheckedChange, DatasetOutcome, SettingChange, Standard};
use crate::ui::report::comparison::{ComparisonJson, comparison_json};
use crate::ui::report::explanation::{FindingJson, StatementJson, finding_json, statement_json};
use crate::ui::report::json::{self, ErrorJson};

/// A finding that fails the dataset, with the gate that it comes from.
#[derive(Serialize)]
#[serde(tag = "gate", rename_all = "lowercase")]
enum GateFindingJson<'a> {
    Drift(Box<FindingJson<'a>>),
    Verify(&'a FindingGroup),
}

/// The change from the base branch's baseline to the build.
#[derive(Serialize)]
struct BranchChangeJson<'a> {
    #[serde(flatten)]
    comparison: ComparisonJson<'a>,
    standard: Standard,
    undeclared: Vec<StatementJson<'a>>,
    style_hazards: &'a [StyleHazard],
    /// The trailers that would accept the change.
    accept: Vec<String>,
}

fn change_json(change: &CheckedChange) -> BranchChangeJson<'_> {
    BranchChangeJson {
        comparison: comparison_json(&change.comparison),
        standard: change.standard,
        undeclared: change.undeclared().map(statement_json).collect(),
        style_hazards: &change.hazards,
        accept: change.accepting_trailers(change.needs_scopes()).lines(),
    }
}

#[derive(Serialize)]
struct AssessmentJson<'a> {
    #[serde(flatten)]
    change: Option<BranchChangeJson<'a>>,
    archive: Option<String>,
    rotated: bool,
    /// Whether the committed baseline matches the build. It is `null` if there was no archive to check.
    baseline_matches: Option<bool>,
    trailers: Vec<String>,
    findings: Vec<GateFindingJson<'a>>,
    settings_changed: &'a [SettingChange],
    findings_under_base_settings: &'a [String],
    no_verdict: Vec<String>,
    warnings: Vec<String>,
}

fn assessment_json(assessment: &Assessment) -> AssessmentJson<'_> {
    let of_drift = assessment.change.iter().flat_map(CheckedChange::findings);
    let of_drift = of_drift.map(|finding| GateFindingJson::Drift(Box::new(finding_json(finding))));
    let of_verify = assessment.verified.iter().flat_map(|verified| &verified.groups);
    let of_verify = of_verify.filter(|group| group.level == Severity::Error).map(GateFindingJson::Verify);
    AssessmentJson {
        change: assessment.change.as_ref().map(change_json),
        archive: assessment.archive.as_ref().map(|archive| archive.path.display().to_string()),
        rotated: assessment.is_rotated,
        baseline_matches: assessment.archive.as_ref().map(|_| assessment.outdated.is_none()),
        trailers: assessment.trailers.lines(),
        findings: of_drift.chain(of_verify).collect(),
        settings_changed: &assessment.settings_changed,
        findings_under_base_settings: &assessment.findings_under_base_settings,
        no_verdict: assessment.no_verdict.iter().map(ToString::to_string).collect(),
        warnings: warnings(assessment),
    }
}

#[derive(Serialize)]
struct DatasetJson<'a> {
    dataset: &'a str,
    status: &'a str,
    exit_code: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<ErrorJson<'a>>,
    #[serde(flatten)]
    assessment: Option<AssessmentJson<'a>>,
}

pub(super) fn dataset_json(each: &DatasetOutcome) -> Value {
    let outcome = DatasetEnding::of(each);
    json::value(DatasetJson {
        dataset: &each.name,
        status: outcome.status,
        exit_code: outcome.exit as u8,
        error: outcome.error.as_ref().map(ErrorJson::new),
        assessment: each.assessment.as_ref().ok().map(assessment_json),
    })
}
