//! The result of each landmark and each rule, as lines of text and as the tests of JUnit XML.

use std::path::Path;

use super::examples::with_command;
use crate::base::support::text::{counted, quoted};
use crate::base::tile::ZoomList;
use crate::examine::verify::{FindingExample, LandmarkResult, LandmarkStatus, Rule, RuleStatus, VerifyResult};
use crate::ui::report::junit::{TestOutcome, TestResult};

fn zooms(list: &[u8]) -> String {
    ZoomList::of(list.iter().copied()).labelled()
}

pub(super) fn landmark_line(result: &LandmarkResult) -> String {
    let name = &result.name;
    match result.status {
        LandmarkStatus::Pass => format!("pass     {}, checked at {}", quoted(name), zooms(&result.zooms)),
        LandmarkStatus::Fail => format!("FAIL     {} at {}", quoted(name), zooms(&result.failed_zooms)),
        LandmarkStatus::Allowed => format!("allowed  {}", quoted(name)),
        LandmarkStatus::NotRun => format!("not run  {}", quoted(name)),
    }
}

/// Returns the test for a landmark, with the examples of its failures as the details.
fn landmark_test(archive: &Path, result: &LandmarkResult, verified: &VerifyResult) -> TestResult {
    let (outcome, message) = match result.status {
        LandmarkStatus::Pass => (TestOutcome::Passed, None),
        LandmarkStatus::Fail => (TestOutcome::Failed, result.detail.clone()),
        LandmarkStatus::Allowed => (TestOutcome::Skipped, Some("it fails, and that is allowed".to_owned())),
        LandmarkStatus::NotRun => (TestOutcome::Skipped, Some("none of its tiles was read".to_owned())),
    };
    let is_its_own = |example: &&FindingExample| example.landmark() == Some(&result.name) && result.detail.is_some();
    let details = verified.examples.iter().filter(is_its_own).flat_map(|example| with_command(archive, example));
    TestResult {
        group: "landmark",
        name: result.name.clone(),
        outcome,
        lines: message.into_iter().chain(details).collect(),
    }
}

/// Returns the test for a rule. A rule that has only warnings passes, and its findings become the test's output.
fn rule_test(archive: &Path, rule: Rule, verified: &VerifyResult, limit: usize) -> TestResult {
    let (outcome, message) = match verified.statuses[&rule] {
        RuleStatus::Clear => (TestOutcome::Passed, None),
        RuleStatus::Warning => (TestOutcome::Passed, Some(counted(verified.count(rule), "warning"))),
        RuleStatus::Error => (TestOutcome::Failed, Some(counted(verified.count(rule), "finding"))),
        RuleStatus::Allowed => (TestOutcome::Skipped, Some("the rule is allowed".to_owned())),
        RuleStatus::NotRun => (TestOutcome::Skipped, Some("the rule had nothing to check".to_owned())),
    };
    let examples = verified.examples.iter().filter(|example| example.rule == rule).take(limit);
    let details = examples.flat_map(|example| with_command(archive, example));
    TestResult { group: "rule", name: rule.to_string(), outcome, lines: message.into_iter().chain(details).collect() }
}

pub(super) fn tests(archive: &Path, verified: &VerifyResult, limit: usize) -> Vec<TestResult> {
    let landmarks = verified.landmarks.iter().map(|result| landmark_test(archive, result, verified));
    landmarks.chain(Rule::ALL.iter().map(|&rule| rule_test(archive, rule, verified, limit))).collect()
}
