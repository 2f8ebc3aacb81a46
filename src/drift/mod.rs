//! Compares the censuses of two builds from different data, in which every tile may differ, and finds what was lost.

mod budgets;
mod finding;
mod regions;
pub(crate) mod style;
mod zooms;

use std::collections::BTreeMap;

pub(crate) use budgets::{Budget, Budgets};
pub(crate) use finding::{DriftRule, Finding, Measure};

use crate::census::{Census, Regions};
use crate::map_style::MapStyle;
use crate::support::sides::Sides;
use crate::support::verdict::Verdict;

/// What is known of one build.
#[derive(Clone, Copy)]
pub(crate) struct Build<'a> {
    pub census: &'a Census,
    pub regions: &'a Regions,
}

pub(crate) struct Findings {
    /// By rule, and then the largest first.
    pub listed: Vec<Finding>,
    /// How many more are known exceptions.
    pub known: u64,
    pub allowed: Vec<DriftRule>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn between(builds: Sides<Build<'_>>, budgets: &Budgets, style: Option<&MapStyle>) -> Self {
        let censuses = builds.map(|build| build.census);
        let all_regions = builds.map(|build| build.regions);
        let mut found = zooms::findings(censuses, budgets);
        found.extend(regions::findings(all_regions, budgets));
        if let Some(style) = style {
            style::name_readers(&mut found, style, censuses);
            found.extend(style::breaks(style, censuses, |layer| budgets.of_layer(layer).min_features));
        }
        found.retain(|finding| !budgets.allow.contains(&finding.rule));
        let warnings = budgets.unmatched_names(censuses);
        let (known, unknown): (Vec<Finding>, Vec<Finding>) =
            found.into_iter().partition(|finding| budgets.knows(finding));
        let mut listed = finding::merged(unknown);
        regions::add_places(&mut listed, all_regions);
        Self { listed, known: finding::merged(known).len() as u64, allowed: budgets.allow.clone(), warnings }
    }

    pub fn verdict(&self) -> Verdict {
        if self.listed.is_empty() { Verdict::Pass } else { Verdict::Findings }
    }

    pub fn counts(&self) -> BTreeMap<DriftRule, usize> {
        let count = |rule: DriftRule| self.listed.iter().filter(|finding| finding.rule == rule).count();
        DriftRule::ALL.into_iter().map(|rule| (rule, count(rule))).collect()
    }
}
