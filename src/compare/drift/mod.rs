//! Checks a build that was made from different data than its baseline. Every tile may differ then, so the question is
//! whether anything changed by more than its budget.
//!
//! `Findings::of` takes the `BuildFacts` and the `Budgets`, which are read from `drift.toml` and give each layer a
//! `Budget`. It works in three steps:
//!
//! 1. The rules in `tiles`, `layers`, `keys`, `labels`, `samples`, `piles` and `regions` read the facts and write to a
//!    `RuleResults`. A change that is over its budget becomes a `BudgetFinding`, which is a `Statement` together with
//!    its `DriftRule`. Where a fact is unknown, a rule gives a finding or calls `cannot_check`, which leads to a
//!    warning. `Thinning` and `Identifiers` tell the rules which zooms and which values change with any new data.
//! 2. If the map has a style, each finding is given the style layers that read it, and `style` adds findings for the
//!    style layers that are broken.
//! 3. The findings of allowed rules are dropped, and those that a known exception covers are only counted. The rest
//!    are joined across zooms and touching regions, and given a place to look at and a cause where there is one.
//!
//! The verdict is a pass only if no finding is left.
//!
//! Two modules also check builds of the same data, and decide the impact of such a comparison: `losses` finds the
//! [`Losses`] with the same budgets, and `style` finds the [`StyleBreaks`].
//!
//! The file that implements a rule opens with three paragraphs about it, and the table in `docs/reference/drift.md` is
//! generated from them. The findings of two rules arrive ready-made in `BuildFacts`, so their paragraphs are here.
//!
//! `landmark`: a landmark of `verify.toml` is false.
//!
//! Minimum: one.
//!
//! Why it matters: it catches losses too small for a budget.
//!
//! `attribution`: the archive's attribution is gone.
//!
//! Minimum: one.
//!
//! Why it matters: the licence of most data requires a credit.

mod allow;
mod budget;
mod cause;
mod exceptions;
mod finding;
mod gains;
mod identifiers;
mod keys;
mod labels;
mod layers;
mod losses;
mod numbers;
mod piles;
mod regional_keys;
mod regions;
mod results;
mod rule;
mod samples;
mod settings;
mod style;
mod thinning;
mod tiles;

use std::collections::BTreeMap;

pub(crate) use allow::{drop_allowed, require_allowed_layers, require_allowed_style_layers};
pub(crate) use budget::Budget;
pub(crate) use finding::{BudgetFinding, Measure};
pub(crate) use losses::Losses;
pub(crate) use rule::DriftRule;
pub(crate) use settings::Budgets;
pub(crate) use style::{InputData, StyleBreaks};

use self::results::RuleResults;
use self::thinning::Thinning;
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::base::support::verdict::Verdict;
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Facts, RegionFacts, StyleFacts, TileFacts, TraceFinder};
use crate::compare::known::Allowed;
use crate::read::archive::ThinnedZooms;

/// Everything that is known about how a build differs from its baseline.
pub(crate) struct BuildFacts<'a> {
    /// The comparison of the two censuses.
    pub census: Facts,
    pub regions: RegionFacts,
    /// The facts about the lost tiles of each zoom.
    pub tiles: BTreeMap<u8, TileFacts>,
    /// The findings of the rule `landmark`, which come from the archive itself.
    pub failed_landmarks: Vec<BudgetFinding>,
    /// The baseline's attribution, if the build has none.
    pub lost_attribution: Option<String>,
    /// The zooms at which the tile generator dropped some features.
    pub thinned: &'a ThinnedZooms,
    pub traces: TraceFinder<'a>,
}

impl BuildFacts<'_> {
    fn attribution_finding(&self) -> Option<BudgetFinding> {
        let statement =
            Statement::new(None, 0, Claim::AttributionRemoved(self.lost_attribution.clone()?), Sides::default());
        Some(BudgetFinding::new(DriftRule::Attribution, Statement { zooms: Vec::new(), ..statement }))
    }

    /// Joins findings across zooms and touching regions, as a report lists them. A regional finding is dropped if it is
    /// still too small after joining, or if it is an ordinary gain.
    fn join(&self, findings: Vec<BudgetFinding>, budgets: &Budgets) -> Vec<BudgetFinding> {
        let mut joined = regions::join_touching(tiles::join_holes(findings));
        joined.retain(|finding| {
            let budget = budgets.of_layer(finding.statement.layer.as_ref());
            finding.rule != DriftRule::Region
                || regions::reaches_minimum(finding, budget) && !gains::is_ordinary_in_region(finding, self, budget)
        });
        finding::merged(joined)
    }
}

/// The result of `drift`.
pub(crate) struct Findings {
    /// The findings to report, sorted by rule and then with the largest first.
    pub listed: Vec<BudgetFinding>,
    /// How many other findings were accepted by known exceptions.
    pub known: u64,
    /// The rules that were silenced.
    pub allowed: Vec<Allowed<DriftRule>>,
    pub warnings: Vec<String>,
}

/// Applies the rules that need only the facts and the budgets. The order matters, because a rule skips what an earlier
/// one has already reported.
fn apply_rules(facts: &BuildFacts<'_>, budgets: &Budgets, thinning: &Thinning) -> Result<RuleResults> {
    let mut results = RuleResults::default();
    tiles::check(facts, thinning, budgets.of_layer(None), &mut results)?;
    layers::check(&facts.census, budgets, thinning, &mut results);
    labels::check_labels(&facts.census, budgets, thinning, &mut results);
    piles::check_regions(facts, budgets, &mut results);
    piles::check_strays(facts, budgets, &mut results);
    regions::check(facts, budgets, &mut results)?;
    regional_keys::check(facts, budgets, &mut results);
    Ok(results)
}

/// Removes the findings that the known exceptions accept from `found`, and returns them. Adds a warning for each
/// exception that matches nothing.
fn apply_exceptions(
    facts: &BuildFacts<'_>,
    budgets: &Budgets,
    found: &mut Vec<BudgetFinding>,
    warnings: &mut Vec<String>,
) -> Vec<BudgetFinding> {
    let mut accepted = Vec::new();
    for (index, known) in budgets.known.iter().enumerate() {
        // An earlier exception may already have accepted the findings that this one is about.
        let is_about_accepted = accepted.iter().any(|finding| exceptions::covers(known, finding));
        match exceptions::take_accepted(known, found, |parts| facts.join(parts, budgets)) {
            Some(findings) => accepted.extend(findings),
            None if is_about_accepted || budgets.allows(known.rule) => {}
            None => warnings.push(format!("{}: {}", budgets.path.display(), known.unused_message(index + 1))),
        }
    }
    accepted
}

impl Findings {
    /// Applies every rule, and then the user's exceptions. `style` is `None` if the map has no style.
    pub fn of(facts: &BuildFacts<'_>, budgets: &Budgets, style: Option<&StyleFacts<'_>>) -> Result<Self> {
        let thinning = &Thinning::of(facts.thinned, &facts.census);
        let results = apply_rules(facts, budgets, thinning)?;
        let mut warnings = budgets.unmatched_names(&facts.census);
        warnings.extend(results.warnings(&budgets.allow));
        if !budgets.allows(DriftRule::Region) {
            warnings.extend(regions::narrowness_warning(facts));
        }

        let mut found = results.findings;
        found.extend(facts.failed_landmarks.iter().cloned());
        found.extend(facts.attribution_finding());
        if let Some(style) = style {
            for finding in &mut found {
                finding.style_layers = Some(finding.statement.readers(style));
            }
            let breaks = StyleBreaks::of(style, &facts.census, InputData::Other(budgets, thinning));
            found.extend(breaks.findings);
            warnings.extend(breaks.warnings);
        }

        drop_allowed(&mut found, &budgets.allow);
        let accepted = apply_exceptions(facts, budgets, &mut found, &mut warnings);
        let mut listed = facts.join(found, budgets);
        for finding in &mut listed {
            finding.region = finding.region.or_else(|| cause::place_of(finding, &facts.regions));
            finding.cause = cause::cause_of(finding, facts);
        }
        let known = facts.join(accepted, budgets).len() as u64;
        Ok(Self { listed, known, allowed: budgets.allow.clone(), warnings })
    }

    pub fn verdict(&self) -> Verdict {
        if self.listed.is_empty() { Verdict::Pass } else { Verdict::Findings }
    }

    /// Returns the number of listed findings of every rule, including the rules that have none.
    pub fn counts(&self) -> BTreeMap<DriftRule, usize> {
        let count = |rule: DriftRule| self.listed.iter().filter(|finding| finding.rule == rule).count();
        DriftRule::ALL.iter().map(|&rule| (rule, count(rule))).collect()
    }
}
