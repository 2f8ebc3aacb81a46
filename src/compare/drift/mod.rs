//! Judges a build that was made from other data than its baseline. Every tile may differ then, so the question is
//! whether anything changed by more than its budget.
//!
//! `Findings::of` takes the `BuildFacts` and the `Budgets`, which are read from `drift.toml` and give each layer a
//! `Budget`. It works in three steps:
//!
//! 1. The rules in `tiles`, `layers`, `keys`, `labels` and `regions` read the facts and write to a `Judged`. A change
//!    that is over its budget becomes a `Finding`, which is a `Statement` together with its `DriftRule`. Where a fact
//!    is unknown, a rule gives a finding or calls `cannot_judge`, which leads to a warning.
//! 2. If the map has a style, each finding is given the style layers that read it, and `style` adds findings for the
//!    style layers that are broken.
//! 3. The findings of allowed rules are dropped, and those that a known exception covers are only counted. The rest
//!    are joined across zooms and touching regions, and given a place to look at and a cause where there is one.
//!
//! The verdict is a pass only if no finding is left.
//!
//! Two parts also judge builds of the same data, and so give a comparison its impact: `losses` finds the [`Losses`] with
//! the same budgets, and `style` finds the [`StyleBreaks`].
//!
//! The file that judges a rule opens with three paragraphs about it, and the table in `docs/reference/drift.md` is
//! generated from them. The findings of one rule arrive ready-made in `BuildFacts`, so its paragraphs are here.
//!
//! `landmark`: a landmark of `verify.toml` is false.
//!
//! Minimum: one.
//!
//! Why it matters: it catches losses too small for a budget.

mod allow;
mod budget;
mod cause;
mod exceptions;
mod finding;
mod judged;
mod keys;
mod labels;
mod layers;
mod losses;
mod numbers;
mod regions;
mod rule;
mod settings;
mod style;
mod tiles;

use std::collections::BTreeMap;

pub(crate) use allow::{drop_allowed, require_allowed_layers, require_allowed_style_layers};
pub(crate) use budget::Budget;
pub(crate) use finding::{Finding, Measure};
pub(crate) use losses::Losses;
pub(crate) use rule::DriftRule;
pub(crate) use settings::Budgets;
pub(crate) use style::{Data, StyleBreaks};

use self::judged::Judged;
use crate::base::support::verdict::Verdict;
use crate::compare::facts::{Facts, RegionFacts, StyleFacts, TileFacts};
use crate::compare::known::Allowed;

/// All that is known of how a build differs from its baseline.
pub(crate) struct BuildFacts {
    pub census: Facts,
    pub regions: RegionFacts,
    /// By zoom.
    pub tiles: BTreeMap<u8, TileFacts>,
    /// The findings of the rule `landmark`, which come from the archive itself.
    pub false_landmarks: Vec<Finding>,
}

pub(crate) struct Findings {
    /// By rule, and then the largest first.
    pub listed: Vec<Finding>,
    /// How many more are known exceptions.
    pub known: u64,
    pub allowed: Vec<Allowed<DriftRule>>,
    pub warnings: Vec<String>,
}

impl Findings {
    pub fn of(facts: &BuildFacts, budgets: &Budgets, style: Option<&StyleFacts<'_>>) -> Self {
        let mut judged = Judged::default();
        tiles::judge(&facts.tiles, budgets.of_layer(None), &mut judged);
        layers::judge(&facts.census, |layer| budgets.of_layer(layer), &mut judged);
        labels::judge_labels(&facts.census, budgets, &mut judged);
        regions::judge(&facts.regions, budgets, &mut judged);
        let mut warnings = budgets.unmatched_names(&facts.census);
        warnings.extend(judged.warnings(&budgets.allow));
        warnings.extend(regions::narrowness_warning(facts).filter(|_| !budgets.allows(DriftRule::Region)));
        let mut found = judged.findings;
        found.extend(facts.false_landmarks.iter().cloned());
        if let Some(style) = style {
            found.iter_mut().for_each(|finding| finding.style_layers = Some(finding.statement.readers(style)));
            let breaks = StyleBreaks::of(style, &facts.census, Data::Other(budgets));
            found.extend(breaks.findings);
            warnings.extend(breaks.warnings);
        }
        drop_allowed(&mut found, &budgets.allow);
        for (index, known) in budgets.known.iter().enumerate() {
            let is_used = found.iter().any(|finding| exceptions::covers(known, finding));
            if !is_used && !budgets.allows(known.rule) {
                warnings.push(format!("{}: {}", budgets.path.display(), known.unused_message(index + 1)));
            }
        }
        let is_known = |finding: &Finding| budgets.known.iter().any(|known| exceptions::covers(known, finding));
        let (known, unknown): (Vec<Finding>, Vec<Finding>) = found.into_iter().partition(is_known);
        let [known, mut listed] =
            [known, unknown].map(|findings| finding::merged(regions::join_touching(findings, budgets)));
        regions::add_weights(&mut listed, &facts.regions);
        listed.iter_mut().for_each(|finding| finding.cause = cause::cause_of(finding, &facts.census));
        Self { listed, known: known.len() as u64, allowed: budgets.allow.clone(), warnings }
    }

    pub fn verdict(&self) -> Verdict {
        if self.listed.is_empty() { Verdict::Pass } else { Verdict::Findings }
    }

    pub fn counts(&self) -> BTreeMap<DriftRule, usize> {
        let count = |rule: DriftRule| self.listed.iter().filter(|finding| finding.rule == rule).count();
        DriftRule::ALL.iter().map(|&rule| (rule, count(rule))).collect()
    }
}
