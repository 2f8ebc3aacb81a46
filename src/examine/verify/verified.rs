//! The result of `verify`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::landmark::LandmarkResult;
use super::ring_stats::GeometryStats;
use super::rule::{Rule, Severity};
use super::totals::{FindingExample, FindingGroup};
use crate::base::support::verdict::Verdict;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum RuleStatus {
    Clear,
    Warning,
    Error,
    Allowed,
    NotRun,
}

pub(crate) struct VerifyResult {
    pub tiles: u64,
    pub polygons: u64,
    /// The number of findings that `[[known]]` exceptions covered.
    pub known: u64,
    pub statuses: BTreeMap<Rule, RuleStatus>,
    /// The totals for each rule, zoom and layer.
    pub groups: Vec<FindingGroup>,
    /// The examples, with the most severe first.
    pub examples: Vec<FindingExample>,
    /// The seams and zoom gaps that are not among the examples. Only the HTML page shows them.
    pub other_spots: Vec<FindingExample>,
    /// The result of each landmark, in the order of the settings.
    pub landmarks: Vec<LandmarkResult>,
    pub geometry_stats: Vec<GeometryStats>,
    pub notes: Vec<String>,
    /// Warnings about settings, for example one that names a layer which the archive lacks.
    pub setting_warnings: Vec<String>,
}

impl VerifyResult {
    pub fn verdict(&self) -> Verdict {
        if self.total(Severity::Error) > 0 { Verdict::Findings } else { Verdict::Pass }
    }

    fn sum(&self, is_wanted: impl Fn(&FindingGroup) -> bool) -> u64 {
        self.groups.iter().filter(|group| is_wanted(group)).fold(0, |sum, group| sum.saturating_add(group.count))
    }

    pub fn count(&self, rule: Rule) -> u64 {
        self.sum(|group| group.rule == rule)
    }

    /// Returns the first error of each rule in each layer, and the first failure of each landmark.
    pub fn first_errors(&self) -> impl Iterator<Item = &FindingExample> {
        let errors = self.examples.iter().filter(|example| example.level == Severity::Error);
        errors.unique_by(|example| (example.rule, &example.layer, example.landmark()))
    }

    pub fn total(&self, severity: Severity) -> u64 {
        self.sum(|group| group.level == severity)
    }
}
