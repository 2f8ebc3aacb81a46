//! The result of `verify`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::ring_stats::GeometryStats;
use super::rule::{Rule, Severity};
use super::totals::{Example, FindingGroup};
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

pub(crate) struct Verified {
    pub tiles: u64,
    pub polygons: u64,
    /// Findings that `[[known]]` exceptions covered.
    pub known: u64,
    pub statuses: BTreeMap<Rule, RuleStatus>,
    /// By rule, zoom and layer.
    pub groups: Vec<FindingGroup>,
    /// The most severe first.
    pub examples: Vec<Example>,
    pub geometry_stats: Vec<GeometryStats>,
    pub notes: Vec<String>,
    /// Settings that name something which the archive lacks.
    pub setting_warnings: Vec<String>,
}

impl Verified {
    pub fn verdict(&self) -> Verdict {
        if self.total(Severity::Error) > 0 { Verdict::Findings } else { Verdict::Pass }
    }

    fn sum(&self, is_wanted: impl Fn(&FindingGroup) -> bool) -> u64 {
        self.groups.iter().filter(|group| is_wanted(group)).fold(0, |sum, group| sum.saturating_add(group.count))
    }

    pub fn count(&self, rule: Rule) -> u64 {
        self.sum(|group| group.rule == rule)
    }

    pub fn total(&self, severity: Severity) -> u64 {
        self.sum(|group| group.level == severity)
    }
}
