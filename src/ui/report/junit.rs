//! A report as JUnit XML, which CI systems show as a list of tests.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{AsideKind, Exit, Report};
use crate::base::support::text::{inert_document, inert_line};

pub(crate) enum TestOutcome {
    Passed,
    Failed,
    Skipped,
    /// The command reached no verdict.
    Error,
}

/// One test that a command ran.
pub(crate) struct TestResult {
    /// What kind of test it is, such as `rule`.
    pub group: &'static str,
    pub name: String,
    pub outcome: TestOutcome,
    /// The first line is the message, and the others give the details.
    pub lines: Vec<String>,
}

impl TestResult {
    fn to_case(&self, suite: &str) -> TestCase {
        let text = self.lines.iter().map(|line| inert_line(line) + "\n").collect::<String>();
        let mut status = match self.outcome {
            TestOutcome::Passed => TestCaseStatus::success(),
            TestOutcome::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
            TestOutcome::Skipped => TestCaseStatus::skipped(),
            TestOutcome::Error => TestCaseStatus::non_success(NonSuccessKind::Error),
        };
        if let Some(message) = text.lines().next() {
            status.set_message(message).set_description(text.as_str());
        }
        let mut case = TestCase::new(inert_line(&self.name), status);
        case.set_classname(format!("{suite}.{}", self.group));
        // JUnit XML has no message for a test that passed, so its warnings are written as its output.
        if matches!(self.outcome, TestOutcome::Passed) && !text.is_empty() {
            case.set_system_out(text);
        }
        case
    }
}

impl Report {
    /// Returns the report's test suite. A run without a verdict gets a test with an error, so that it does not look
    /// like a pass.
    fn to_suite(&self) -> TestSuite {
        let name = match self.fields.get("dataset").and_then(|name| name.as_str()) {
            Some(dataset) => inert_line(&format!("verify.{dataset}")),
            None => "verify".to_owned(),
        };
        let mut suite = TestSuite::new(name.as_str());
        suite.add_test_cases(self.tests.iter().map(|test| test.to_case(&name)));
        if !matches!(self.exit, Exit::Pass | Exit::Fail) {
            let causes = self.asides.iter().filter(|aside| matches!(aside.kind, AsideKind::Error | AsideKind::Hint));
            let lines = causes.map(|aside| aside.text.clone()).collect();
            let run = TestResult { group: "run", name: "verify".into(), outcome: TestOutcome::Error, lines };
            suite.add_test_case(run.to_case(&name));
        }
        let warnings = self.warnings().map(|warning| format!("warning: {}\n", inert_line(warning))).collect::<String>();
        if !warnings.is_empty() {
            suite.set_system_err(warnings);
        }
        suite
    }
}

/// Returns one XML document with a test suite for each report.
pub(crate) fn to_junit<'a>(reports: impl IntoIterator<Item = &'a Report>) -> String {
    let mut document = quick_junit::Report::new("tilegate");
    document.add_test_suites(reports.into_iter().map(Report::to_suite));
    inert_document(&document.to_string().expect("XML can be written to memory"))
}
