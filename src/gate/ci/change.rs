//! Applies the rules of `ci` to the change from the base's baseline to the build's.

use itertools::Itertools;

use super::declared::Declarations;
use super::{CheckedChange, Ci, Standard, harm};
use crate::base::support::error::Result;
use crate::base::support::sides::Sides;
use crate::compare::drift::DriftRule;
use crate::compare::explain::{Scope, ScopeResults, Statement};
use crate::compare::facts::{EvaluatedStyle, Facts};
use crate::compare::known::Allowed;
use crate::gate::baseline::{Baseline, ContractChanges, Dataset};
use crate::gate::drift::MeasuredBuild;
use crate::gate::evidence::content_differs;
use crate::gate::{Comparison, ComparisonContext, Drift, DriftResult, Intent, StyleHazard, steps, trailers};
use crate::read::archive::Archive;
use crate::snapshot::census::Regions;
use crate::snapshot::scan::receipts;

/// Everything that is known about a change, apart from the settings that it is checked with.
pub(super) struct BranchChange<'a> {
    pub ci: &'a Ci<'a>,
    pub dataset: &'a Dataset,
    /// The base's baseline, and that of the build under the same policy.
    pub baselines: Sides<&'a Baseline>,
    pub archive: Option<&'a Archive>,
    pub contract: &'a ContractChanges,
    pub style: Option<&'a EvaluatedStyle<'a>>,
    /// The build's regions at the zoom of the base's, if they were measured for `drift`.
    pub regions: Option<&'a Regions>,
    pub declarations: &'a Declarations,
    /// Whether the inputs are proved to be those of the merge base, whose baseline may lag behind them.
    pub inherits_inputs: bool,
    /// The hazards that only the text of the style shows.
    pub hazards: &'a [StyleHazard],
    /// The id of HEAD.
    pub head: &'a str,
    /// The rules that flags and trailers silence.
    pub allow: &'a [Allowed<DriftRule>],
}

impl BranchChange<'_> {
    /// Whether the tiles differ, and the build read different input data.
    fn is_from_new_data(&self) -> bool {
        content_differs(self.baselines) && self.contract.replaces_an_input()
    }

    /// Whether the new data came from the main branch, and not from this branch. The branch must then not be able to
    /// hide a loss among the changes of the data.
    fn waits_for_data(&self) -> bool {
        self.is_from_new_data() && self.inherits_inputs
    }

    /// Chooses the rules for this change. New data cannot be checked against scopes, so it gets the budgets of `drift`.
    /// But `--require-expect` still fails a branch that brings new data and declares nothing.
    fn standard(&self) -> Standard {
        let Ci { gates, requires_expect, .. } = *self.ci;
        let lacks_required_trailer = requires_expect && !self.declarations.trailers.expect_something();
        if self.waits_for_data() {
            Standard::NoLoss
        } else if self.is_from_new_data() && !lacks_required_trailer {
            Standard::Drift
        } else if self.declarations.are_complete || requires_expect {
            Standard::Scopes
        } else if gates.drift && !gates.check && content_differs(self.baselines) {
            Standard::Drift
        } else {
            Standard::NoLoss
        }
    }

    /// Applies the rules. `settings` is the dataset whose `drift.toml`, landmarks and `max_growth` apply.
    pub fn apply_rules(&self, settings: &Dataset) -> Result<CheckedChange> {
        let standard = self.standard();
        let (mut comparison, facts) = self.compare(settings, standard)?;
        // The scopes decide the comparison's verdict only under `Standard::Scopes`. Under the other standards they are
        // taken out of it, and serve only to accept losses and findings.
        let expectation =
            if standard == Standard::Scopes { comparison.expectation.clone() } else { comparison.expectation.take() };
        let hazards = self.unaccepted_hazards(&comparison);
        let mut judged = CheckedChange {
            standard,
            undeclared_losses: Vec::new(),
            undeclared_damage: Vec::new(),
            drifted: None,
            hazards,
            coverage: comparison.coverage(self.baselines.new, self.ci.detail)?,
            warnings: Vec::new(),
            damage: Vec::new(),
            waits_for_data: self.waits_for_data(),
            comparison,
        };
        if standard == Standard::NoLoss {
            self.find_undeclared(&mut judged, expectation.as_ref());
        }
        if self.is_from_new_data() || self.ci.gates.drift {
            self.add_drift(&mut judged, settings, expectation.as_ref())?;
        } else if content_differs(self.baselines) || self.contract.lost_attribution().is_some() {
            self.add_damage(&mut judged, facts.unwrap_or_default(), settings, expectation.as_ref())?;
        }
        judged.warnings.extend(judged.comparison.idle_trailer_warnings());
        if standard != Standard::Drift {
            judged.warnings.extend(judged.comparison.warnings.clone());
        }
        Ok(judged)
    }

    /// Returns the hazards in the style that no flag or trailer allows.
    fn unaccepted_hazards(&self, comparison: &Comparison) -> Vec<StyleHazard> {
        let mut unaccepted = Vec::new();
        for hazard in comparison.map.iter().flat_map(|map| &map.hazards).chain(self.hazards) {
            if !self.allow.iter().any(|allowed| allowed.covers(DriftRule::StyleBroken, Some(hazard.id.as_bytes()))) {
                unaccepted.push(hazard.clone());
            }
        }
        unaccepted
    }

    /// Compares the two baselines, with the trailers as the intent. It also returns the facts of their censuses.
    fn compare(&self, settings: &Dataset, standard: Standard) -> Result<(Comparison, Option<Facts>)> {
        let trailers = &self.declarations.trailers;
        let has_map = self.style.is_some_and(|style| style.maps.is_some());
        let allow = self.allowed_in_gates();
        let intent = Intent {
            scopes: &trailers.scopes,
            expects_same_map: standard == Standard::Scopes && trailers.same_map && has_map,
            is_from_commits: standard == Standard::Scopes || !trailers.scopes.is_empty(),
            allow: &allow,
            max_growth: self.ci.max_growth,
            map_style: None,
        };
        let context = ComparisonContext {
            dataset: settings,
            intent: intent.with_configured_growth_limit(settings)?,
            style: self.style,
            pool: self.ci.pool,
        };
        let (mut comparison, facts) = Comparison::with_facts(self.baselines, self.ci.detail, context)?;
        let commits = Sides { old: self.declarations.since.as_str(), new: self.head };
        steps::accept_if_each_is_declared(&mut comparison, self.baselines, commits, self.dataset, context)?;
        // A baseline keeps its old contract and sizes while its content is the same, so these come from the archive.
        comparison.contract.clone_from(&self.contract.fields);
        if let (Some(growth), Some(archive)) = (&mut comparison.growth, self.archive)
            && growth.limit.is_some()
        {
            let zooms = &self.baselines.new.roots.trees.zooms;
            growth.set_new_stored_bytes(&receipts::stored_bytes_by_zoom(archive, zooms)?);
        }
        Ok((comparison, facts))
    }

    /// Whether the trailers in force account for a statement.
    fn is_declared(&self, statement: &Statement, comparison: &Comparison, expectation: Option<&ScopeResults>) -> bool {
        let is_invisible = comparison.map.as_ref().is_some_and(|map| map.is_unaffected_by(statement));
        self.declarations.trailers.same_map && is_invisible || expectation.is_some_and(|it| it.allows(statement))
    }

    /// Fills in the losses and the other damage that no trailer declares, for [`Standard::NoLoss`].
    fn find_undeclared(&self, judged: &mut CheckedChange, expectation: Option<&ScopeResults>) {
        let comparison = &judged.comparison;
        let is_undeclared = |statement: &&Statement| !self.is_declared(statement, comparison, expectation);
        let losses = comparison.losses.iter().map(|loss| &loss.statement);
        judged.undeclared_losses = losses.filter(is_undeclared).cloned().collect();
        if judged.waits_for_data {
            // No scope can be proved on new data, so it is enough that a scope names what was lost.
            let scopes = scopes_of(expectation);
            judged.undeclared_losses.retain(|loss| !scopes.iter().any(|scope| scope.names_subject_of(loss)));
            return;
        }
        let explanation = comparison.explanation.iter().flatten().map(|it| &it.statement).collect_vec();
        let damage = harm::damaging_statements(&explanation).into_iter().filter(is_undeclared);
        judged.undeclared_damage =
            damage.filter(|it| !shares_layer_and_zooms(&judged.undeclared_losses, it)).cloned().collect();
    }

    /// The silenced rules that `check` and `drift` can take. An allowance may name a background or a source to accept
    /// a hazard, but those gates would refuse such a name.
    fn allowed_in_gates(&self) -> Vec<Allowed<DriftRule>> {
        let mut allow = self.allow.to_vec();
        trailers::drop_unknown_style_layers(&mut allow, self.style);
        allow
    }

    /// Applies the rules of `drift` to the two baselines.
    fn drift(&self, settings: &Dataset) -> Result<DriftResult> {
        let Sides { old, new } = self.baselines;
        let drift = Drift { allow: &self.allowed_in_gates(), ..Drift::new(settings, self.ci.pool) };
        let reference = drift.reference_with_changes(self.contract.clone(), old)?;
        // If no scan measured the regions, the stored ones are used, provided that they are of the right zoom.
        let stored_regions = match self.regions {
            Some(_) => None,
            None => Some(new.regions()?).filter(|regions| regions.z == reference.region_zoom()),
        };
        let measured = MeasuredBuild { census: &new.full_census()?, regions: self.regions.or(stored_regions.as_ref()) };
        reference.apply_rules(self.baselines.map(Baseline::side), self.archive, measured, self.style)
    }

    /// Runs `drift`, and adds the findings that the trailers do not declare.
    fn add_drift(
        &self,
        judged: &mut CheckedChange,
        settings: &Dataset,
        expectation: Option<&ScopeResults>,
    ) -> Result<()> {
        let mut drifted = self.drift(settings)?;
        // The comparison checks the style as if the data were the same, so it would report an ordinary edit of the data
        // as a broken style. The findings of `drift` are used instead.
        if judged.standard == Standard::Drift || self.is_from_new_data() {
            let comparison = &mut judged.comparison;
            let breaks = drifted.findings.listed.iter().filter(|finding| finding.rule == DriftRule::StyleBroken);
            comparison.style_breaks = breaks.cloned().collect();
            comparison.broken_under_narrowest_scopes = comparison.broken_style_layers().cloned().collect();
        }
        // No scope can be proved on new data. But a scope that names a key or a value shows that its change is
        // intended, so the findings about it are dropped.
        let scopes = scopes_of(expectation);
        drifted.retain(|finding| {
            let mut subjects = [&finding.statement].into_iter().chain(&finding.cause);
            let is_named = subjects.any(|statement| scopes.iter().any(|scope| scope.names_subject_of(statement)));
            finding.rule != DriftRule::StyleBroken && !is_named
        });
        judged.warnings.extend(drifted.findings.warnings.clone());
        judged.drifted = Some(drifted);
        Ok(())
    }

    /// Adds the findings of `drift` that count as damage in a change of code, and that the trailers do not declare.
    fn add_damage(
        &self,
        judged: &mut CheckedChange,
        facts: Facts,
        settings: &Dataset,
        expectation: Option<&ScopeResults>,
    ) -> Result<()> {
        let mut budgets = settings.budgets()?.with_every_gain_checked();
        budgets.allow.extend_from_slice(self.allow);
        let mut damage = harm::findings(facts, self.baselines, self.contract, self.archive, &budgets, self.ci.pool)?;
        let scopes = scopes_of(expectation);
        // The list includes the declared losses. They cannot hide other damage, because a loss counts as declared only
        // if every change of its layer at that zoom is declared.
        let losses = judged.comparison.losses.iter().map(|loss| loss.statement.clone()).collect_vec();
        damage.retain(|finding| {
            let statement = &finding.statement;
            let is_declared =
                self.is_declared(statement, &judged.comparison, expectation) && !harm::needs_allowance(scopes, finding);
            !is_declared && !shares_layer_and_zooms(&losses, statement)
        });
        judged.damage = damage;
        Ok(())
    }
}

fn scopes_of(expectation: Option<&ScopeResults>) -> &[Scope] {
    expectation.map_or(&[], |expectation| &expectation.scopes)
}

/// Whether the statement's layer has one of the losses at each of the statement's zooms. Such a statement counts as an
/// effect of those losses, and is not reported separately.
fn shares_layer_and_zooms(losses: &[Statement], statement: &Statement) -> bool {
    let has_loss = |zoom: &u8| losses.iter().any(|loss| loss.layer == statement.layer && loss.zooms.contains(zoom));
    !statement.zooms.is_empty() && statement.zooms.iter().all(has_loss)
}
