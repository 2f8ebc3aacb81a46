//! The result of checking a change: why it fails, and which trailers would accept it.

use itertools::Itertools;

use super::harm;
use crate::base::support::verdict::Verdict;
use crate::base::tile::TileGrids;
use crate::compare::drift::{BudgetFinding, DriftRule};
use crate::compare::explain::{Scope, Statement};
use crate::compare::known::Allowed;
use crate::gate::trailers::Trailers;
use crate::gate::{Comparison, DriftResult, StyleHazard};

/// The rules that the tiles of a branch are checked against.
#[derive(Clone, Copy, PartialEq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Standard {
    /// The branch declares nothing, so it may do anything that does no harm.
    NoLoss,
    /// Every change must lie within the scopes of the trailers.
    Scopes,
    /// The budgets of `drift` apply, because the data is new or because `--gates` has `drift` and not `check`.
    Drift,
}

/// The change from the base to the build, after the rules have been applied to it.
pub(crate) struct CheckedChange {
    pub comparison: Comparison,
    pub standard: Standard,
    /// Under [`Standard::NoLoss`], the losses that no trailer declares.
    pub undeclared_losses: Vec<Statement>,
    /// Under [`Standard::NoLoss`], the other damage that no trailer declares.
    pub undeclared_damage: Vec<Statement>,
    /// The result of `drift`, if it ran. Its findings about broken style layers are in `comparison` instead.
    pub drifted: Option<DriftResult>,
    /// If `drift` did not run, the findings of its rules that also count against a change of code.
    pub(super) damage: Vec<BudgetFinding>,
    /// Whether the main branch has merged new data and has not rotated yet. A loss may then come from that data.
    pub waits_for_data: bool,
    /// The hazards in the style that no trailer accepts.
    pub hazards: Vec<StyleHazard>,
    /// Where the build has tiles, if pictures were asked for.
    pub coverage: TileGrids,
    pub warnings: Vec<String>,
}

impl CheckedChange {
    /// Returns the findings of `drift` if it ran, and otherwise those in `damage`.
    pub fn findings(&self) -> &[BudgetFinding] {
        self.drifted.as_ref().map_or(&self.damage, |drifted| &drifted.findings.listed)
    }

    /// The statements that need a scope, and have none.
    pub fn undeclared(&self) -> impl Iterator<Item = &Statement> {
        let unexpected = self.comparison.expectation.iter().flat_map(|expectation| &expectation.unexpected);
        self.undeclared_losses.iter().chain(&self.undeclared_damage).chain(unexpected)
    }

    /// Whether something changed that needs a `Tilegate-Expect` trailer, and has none.
    pub fn needs_scopes(&self) -> bool {
        match self.standard {
            Standard::NoLoss => !self.undeclared_losses.is_empty() || !self.undeclared_damage.is_empty(),
            Standard::Scopes => self.comparison.verdict_on_intent() == Verdict::Mismatch,
            Standard::Drift => false,
        }
    }

    pub fn passes(&self) -> bool {
        let has_findings = !self.findings().is_empty() || !self.hazards.is_empty();
        let comparison = &self.comparison;
        !self.needs_scopes() && !has_findings && comparison.style_breaks.is_empty() && !comparison.is_overgrown()
    }

    /// The trailers that would accept the change. `with_scopes` says whether they are to declare its scopes too.
    pub fn accepting_trailers(&self, with_scopes: bool) -> Trailers {
        let comparison = &self.comparison;
        let scopes: &[Scope] = if with_scopes && self.standard != Standard::Drift && !self.waits_for_data {
            &comparison.narrowest_scopes
        } else {
            &[]
        };
        // Which style layers count as broken depends on the scopes that are declared.
        let mut ids = match scopes {
            [] => comparison.broken_style_layers().collect_vec(),
            _ => comparison.broken_under_narrowest_scopes.iter().collect_vec(),
        };
        ids.extend(self.hazards.iter().map(|hazard| &hazard.id));
        let mut allow =
            ids.into_iter().map(|id| Allowed { rule: DriftRule::StyleBroken, name: Some(id.clone()) }).collect_vec();
        for finding in self.findings() {
            // The suggested scopes accept most findings. Any other finding needs a `Tilegate-Allow` trailer.
            if scopes.is_empty() || self.drifted.is_some() || harm::needs_allowance(scopes, finding) {
                let name = finding.layer().and_then(|name| str::from_utf8(name).ok()).map(str::to_owned);
                allow.push(Allowed { rule: finding.rule, name });
            }
        }
        Trailers::of(scopes, false, &allow)
    }

    /// Returns a line for each reason why the change fails.
    pub(super) fn failures(&self) -> Vec<String> {
        let mut lines = self.undeclared().map(|it| format!("not declared: {}: {it}", it.subject())).collect_vec();
        let findings = self.comparison.style_breaks.iter().chain(self.findings());
        lines.extend(findings.map(|it| format!("{}: {}: {it}", it.rule, it.statement.subject())));
        let overgrown = self.comparison.growth.iter().flat_map(|growth| growth.overgrown());
        lines.extend(overgrown.map(|(z, _)| format!("max_growth: zoom {z} has grown too much")));
        lines
    }
}
