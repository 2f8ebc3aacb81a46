//! Compares two baselines, and decides whether the difference is the one that the user expected.
//!
//! A [`Comparison`] is filled in stages. `of_tiles` lists the tiles that differ, explains them from the censuses, and
//! tests the scopes and the style. `between` then adds the contract, the sizes and the pinned tiles. The verdict and
//! the [`Impact`] are computed from the finished fields, in `verdict`.

mod verdict;

use std::collections::BTreeSet;

use itertools::Itertools;

pub use self::verdict::Impact;
use super::evidence::{NotableZooms, ReadCensuses, TileListing};
use super::picture_changes::{picture_changes, pin_changes};
use super::{Growth, Intent, MapChange, Narrowed, PictureChange, PinChange, Surroundings, contract};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::text::{lossy, quoted};
use crate::base::tile::TileGrids;
use crate::compare::drift::{
    BudgetFinding, DriftRule, InputData, Losses, StyleBreaks, drop_allowed, require_allowed_style_layers,
};
use crate::compare::explain::{Explanation, Scope, ScopeResults, Statement, merged};
use crate::compare::facts::{EvaluatedStyle, Facts, StyleFacts, TileFacts};
use crate::compare::known::Allowed;
use crate::gate::baseline::{Baseline, Dataset, FieldChange};
use crate::snapshot::canon::Policy;
use crate::snapshot::census::{Census, LayerChange, Totals};
use crate::snapshot::store::{Changes, Mode, RootHash};

/// How much detail a comparison keeps for its report.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ComparisonDetail {
    /// The maximum number of changes to list.
    pub limit: usize,
    /// Whether to load the content of changed pictures.
    pub pictures: bool,
}

impl ComparisonDetail {
    pub const DEFAULT_LIMIT: usize = 40;
}

impl Default for ComparisonDetail {
    fn default() -> Self {
        Self { limit: Self::DEFAULT_LIMIT, pictures: false }
    }
}

/// Why two baselines' hashes cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Incomparable {
    /// The policies differ, so the same tile may have different hashes.
    Policy,
    /// The formats of the two baselines use different tile hashes.
    Scheme,
}

impl Incomparable {
    pub fn between(baselines: Sides<&Baseline>) -> Option<Self> {
        if !baselines.map(|side| side.roots.policy).are_equal() {
            return Some(Self::Policy);
        }
        (!baselines.map(|side| side.roots.format.scheme()).are_equal()).then_some(Self::Scheme)
    }
}

/// A statement, together with the style layers that it affects.
#[derive(Clone)]
pub(crate) struct Explained {
    pub statement: Statement,
    /// The ids of the style layers that read the statement's subject. It is `None` if there is no style.
    pub style_layers: Option<BTreeSet<String>>,
}

impl Explained {
    fn all(statements: Vec<Statement>, style: Option<&StyleFacts<'_>>) -> Vec<Self> {
        statements
            .into_iter()
            .map(|statement| Self { style_layers: style.map(|style| statement.readers(style)), statement })
            .collect()
    }
}

/// A mismatch in which only the order of features changed.
pub(crate) struct Reordering {
    /// The layers whose features are in a different order.
    pub layers: Vec<String>,
    /// The value of `ordered_layers` that would accept the change. It is `None` if the order of some reordered layer is
    /// checked through `ordered_by` instead.
    pub accepted_by: Option<Vec<String>>,
}

impl Reordering {
    fn of(explanation: &Explanation, old: &Baseline, policy: &Policy) -> Result<Option<Self>> {
        let Some(reordered) = explanation.only_reordered_layers() else { return Ok(None) };
        let layers: Vec<String> = reordered.iter().map(|name| lossy(name)).collect();
        let mut still_ordered = old.full_census()?.layer_names();
        still_ordered.retain(|name| policy.is_ordered(name.as_bytes()) && !layers.contains(name));
        let are_ordered_layers = reordered.iter().all(|name| policy.is_ordered(name));
        Ok(Some(Self { layers, accepted_by: are_ordered_layers.then(|| still_ordered.into_iter().collect()) }))
    }
}

/// What a comparison is given besides the two baselines.
#[derive(Clone, Copy)]
pub(crate) struct ComparisonContext<'a> {
    /// The dataset, whose `drift.toml` says by how much something may shrink before that is a loss.
    pub dataset: &'a Dataset,
    pub intent: Intent<'a>,
    pub style: Option<&'a EvaluatedStyle<'a>>,
    pub pool: &'a Pool,
}

/// Everything that is known about the difference between two baselines.
pub(crate) struct Comparison {
    pub roots: Sides<RootHash>,
    /// The coarser of the two baselines' modes.
    pub mode: Mode,
    /// Why the hashes cannot be compared. If this is set, no tiles are listed, and only counts are compared.
    pub incomparable: Option<Incomparable>,
    /// The tiles and buckets that differ. All are counted, and only the first few are listed.
    pub tiles: Changes,
    /// The area, if the comparison is only for one. The other fields then leave out what is known to lie outside it.
    pub narrowed: Option<Narrowed>,
    /// The change in each layer's totals, at each zoom.
    pub layers: Vec<LayerChange>,
    /// What the censuses prove about the change. It is `None` unless both sides have a census.
    pub explanation: Option<Vec<Explained>>,
    /// What the map has lost, whether or not that was expected. What is gone comes before what only shrank.
    pub losses: Vec<Explained>,
    /// The scopes that would accept the change.
    pub narrowest_scopes: Vec<Scope>,
    /// The style layers that would be broken if `narrowest_scopes` were expected.
    pub broken_under_narrowest_scopes: BTreeSet<String>,
    pub reordering: Option<Reordering>,
    /// How the change fits the expected scopes. It is `None` if no scopes were tested.
    pub expectation: Option<ScopeResults>,
    /// The findings about the style layers that the change breaks.
    pub style_breaks: Vec<BudgetFinding>,
    /// The allowances of `style-broken`. The findings that they cover are left out of `style_breaks`.
    pub allowed: Vec<Allowed<DriftRule>>,
    /// How the drawn map changed. It is `None` unless both sides have a record of what the style draws.
    pub map: Option<MapChange>,
    /// Says how the style's file differs from the new side's record, if it does. Only the record could be checked.
    pub unrecorded_edit: Option<String>,
    /// Whether the verdict requires every style layer to draw what it drew.
    pub expects_same_map: bool,
    /// Whether the user has declared which changes may pass. If so, a broken style is a mismatch.
    expects_something: bool,
    /// The scopes from trailers that match no change.
    pub idle_trailers: Vec<String>,
    /// The change in size. It is set if both sides record sizes, and if tiles differ or growth has a limit.
    pub growth: Option<Growth>,
    /// The fields of the contract that differ, whether they are gated or not.
    pub contract: Vec<FieldChange>,
    pub pictures: Vec<PictureChange>,
    /// The features that changed in the pinned tiles.
    pub pins: Vec<PinChange>,
    /// What a page shows under its maps. It is read only if pictures were asked for and some tiles differ.
    pub surroundings: Surroundings,
    /// Describes what could not be checked.
    pub warnings: Vec<String>,
}

impl Comparison {
    /// Compares everything that two baselines record.
    pub fn between(
        baselines: Sides<&Baseline>,
        detail: ComparisonDetail,
        context: ComparisonContext<'_>,
    ) -> Result<Self> {
        Ok(Self::with_facts(baselines, detail, context)?.0)
    }

    /// Compares two baselines, and also returns the facts of their censuses for a caller that has more rules to apply.
    /// The facts cover every zoom that differs, and are `None` unless both sides have a census.
    pub(super) fn with_facts(
        baselines: Sides<&Baseline>,
        detail: ComparisonDetail,
        context: ComparisonContext<'_>,
    ) -> Result<(Self, Option<Facts>)> {
        let intent = context.intent;
        let (mut comparison, facts) = Self::of_tiles_with_facts(baselines, detail.limit, context)?;
        if !baselines.map(|side| side.roots.contract).are_equal() {
            comparison.contract = contract::between(baselines)?.fields;
        }
        if comparison.tiles.totals != Default::default() {
            comparison.pins = pin_changes(baselines, detail.limit)?;
            if detail.pictures {
                // An error is ignored, because asking for a page must not turn a verdict into an error. The page's maps
                // can be drawn without their surroundings.
                comparison.surroundings = Surroundings::of(baselines.new).unwrap_or_default();
            }
        }
        let receipts = baselines.map(|side| side.roots.receipts);
        if comparison.content_differs() || !receipts.are_equal() || intent.max_growth.is_some() {
            let sizes = baselines.try_map(Baseline::sizes)?;
            let stored = baselines.try_map(Baseline::stored_bytes)?.both();
            comparison.growth = stored.map(|stored| Growth::between(stored, sizes, intent.max_growth));
        }
        comparison.pictures = picture_changes(baselines, detail)?;
        Ok((comparison, facts))
    }

    /// Compares only the tiles and the censuses, and leaves out the contract, the sizes and the pictures.
    pub fn of_tiles(baselines: Sides<&Baseline>, limit: usize, context: ComparisonContext<'_>) -> Result<Self> {
        Ok(Self::of_tiles_with_facts(baselines, limit, context)?.0)
    }

    fn of_tiles_with_facts(
        baselines: Sides<&Baseline>,
        limit: usize,
        context: ComparisonContext<'_>,
    ) -> Result<(Self, Option<Facts>)> {
        let ComparisonContext { intent, style, .. } = context;
        require_allowed_style_layers(intent.allow, style)?;
        let allowed = intent.allow.iter().filter(|allowed| allowed.rule == DriftRule::StyleBroken);
        let mut comparison = Self {
            roots: baselines.map(|side| side.roots.root),
            mode: baselines.old.roots.trees.mode.coarser(baselines.new.roots.trees.mode),
            incomparable: Incomparable::between(baselines),
            tiles: Changes::new(limit),
            narrowed: None,
            layers: Vec::new(),
            explanation: None,
            losses: Vec::new(),
            narrowest_scopes: Vec::new(),
            broken_under_narrowest_scopes: BTreeSet::new(),
            reordering: None,
            expectation: None,
            style_breaks: Vec::new(),
            allowed: allowed.cloned().collect(),
            map: None,
            unrecorded_edit: None,
            expects_same_map: intent.expects_same_map,
            expects_something: intent.expects_something(),
            idle_trailers: Vec::new(),
            growth: None,
            contract: Vec::new(),
            pictures: Vec::new(),
            pins: Vec::new(),
            surroundings: Surroundings::default(),
            warnings: Vec::new(),
        };
        // The trees and the censuses take about as long to read, and neither needs the other.
        let (listing, read) =
            context.pool.both(|| TileListing::of(baselines, limit), || ReadCensuses::of(baselines, context));
        let TileListing { changes, zooms } = listing?;
        comparison.tiles = changes;
        let read = read?;
        if let Some(read) = &read {
            comparison.compare_censuses(baselines, read, &zooms, context)?;
        } else if comparison.content_differs() {
            // One side has no census, so only each layer's totals can be compared.
            comparison.list_layers(baselines.try_map(Baseline::totals)?);
            comparison.list_losses(&Losses::in_totals(&comparison.layers, &context.dataset.budgets()?), None);
        }
        Ok((comparison, read.map(|read| read.facts)))
    }

    fn list_layers(&mut self, mut totals: Sides<Totals>) {
        if self.incomparable.is_some() {
            // The fingerprints are hashes too, so they would differ even for the same content.
            totals.as_mut().map(Totals::forget_fingerprints);
        }
        self.layers = totals.old.changes_to(&totals.new);
    }

    fn list_losses(&mut self, statements: &[Statement], style: Option<&StyleFacts<'_>>) {
        self.losses = Explained::all(merged(statements), style);
        self.losses.sort_by_key(|loss| loss.statement.loss_rank());
    }

    /// Explains the change from the censuses. It finds the losses, and then tests the scopes and the style.
    fn compare_censuses(
        &mut self,
        baselines: Sides<&Baseline>,
        read: &ReadCensuses,
        zooms: &NotableZooms,
        context: ComparisonContext<'_>,
    ) -> Result<()> {
        let ComparisonContext { dataset, intent, style, .. } = context;
        let ReadCensuses { censuses, policy, facts } = read;
        self.list_layers(censuses.as_ref().map(Totals::of));
        let style = style.map(|style| StyleFacts::of(style, facts));
        let mut explanation = Explanation::of(facts, &zooms.empty_tile_changes);
        self.explanation = Some(Explained::all(explanation.statements(), style.as_ref()));
        if self.content_differs() {
            let trees = baselines.map(Baseline::side);
            let tiles = TileFacts::by_zoom(trees, censuses.as_ref(), |z| zooms.lost_tiles.contains(&z))?;
            let losses = Losses::of(facts, &explanation, &tiles, &dataset.budgets()?);
            self.list_losses(&losses.statements, style.as_ref());
            self.warnings.extend(losses.warnings);
            explanation.set_losses(losses.statements, &losses.unchecked);
        }
        let drawn = style.as_ref().and_then(|style| style.drawn.as_ref());
        self.map = drawn.map(|drawn| MapChange::of(drawn, facts, policy));
        if self.incomparable.is_none() {
            self.narrowest_scopes = explanation.narrowest_scopes();
            self.reordering = Reordering::of(&explanation, baselines.old, policy)?;
            self.test_scopes(&explanation, censuses.as_ref(), intent)?;
        }
        if let Some(style) = &style {
            self.find_style_breaks(style, facts, &explanation);
        }
        Ok(())
    }

    /// Tests the change against the expected scopes, and stores the result in `expectation`.
    fn test_scopes(&mut self, explanation: &Explanation, censuses: Sides<&Census>, intent: Intent<'_>) -> Result<()> {
        if !intent.is_limited_to_scopes() {
            return Ok(());
        }
        let mut scopes = Vec::new();
        for text in intent.scopes {
            match Scope::resolve(text, censuses) {
                Ok(scope) => scopes.push(scope),
                Err(_) if intent.is_from_commits => self.idle_trailers.push(text.clone()),
                Err(error) => return Err(error),
            }
        }
        let mut expectation = explanation.against(scopes);
        if intent.is_from_commits {
            // A scope from a trailer may match no change, because a later commit may have undone it. Such a scope is
            // idle, and gives only a warning.
            let are_all_idle = expectation.unmet.len() == expectation.scopes.len();
            self.idle_trailers.extend(expectation.unmet.drain(..).map(|scope| scope.to_string()));
            // Without an expectation, the verdict depends only on whether the tiles differ, and on `same-map`.
            if !self.content_differs() || are_all_idle && intent.expects_same_map {
                return Ok(());
            }
            // One commit may declare `same-map`, and another a scope. The scopes then need to cover only the changes
            // that affect the map.
            if let Some(map) = &self.map
                && intent.expects_same_map
            {
                expectation.unexpected.retain(|statement| !map.is_unaffected_by(statement));
                self.expects_same_map = false;
            }
            if expectation.is_met() {
                expectation.unprovable.clear();
            }
        }
        self.expectation = Some(expectation);
        Ok(())
    }

    /// Finds the style layers that the change breaks. The result depends on the scopes, so it is found twice: under the
    /// expected scopes for the verdict, and under the narrowest scopes for the advice in the report.
    fn find_style_breaks(&mut self, style: &StyleFacts<'_>, facts: &Facts, explanation: &Explanation) {
        let breaks_under = |scopes: &[Scope]| {
            let mut breaks = StyleBreaks::of(style, facts, InputData::Same(&explanation.removals_under(scopes)));
            drop_allowed(&mut breaks.findings, &self.allowed);
            breaks
        };
        let breaks = breaks_under(self.expectation.as_ref().map_or(&[], |expectation| &expectation.scopes));
        let under_narrowest = breaks_under(&self.narrowest_scopes).findings;
        self.broken_under_narrowest_scopes =
            under_narrowest.into_iter().flat_map(|it| it.style_layers).flatten().collect();
        self.style_breaks = breaks.findings;
        self.warnings.extend(breaks.warnings);
    }

    /// Whether any tile differs. In a narrowed comparison, only the tiles of the area count.
    pub fn content_differs(&self) -> bool {
        if self.narrowed.is_some() { !self.tiles.zooms.is_empty() } else { !self.roots.are_equal() }
    }

    /// The id of each style layer that is broken, in the order of the findings.
    pub fn broken_style_layers(&self) -> impl Iterator<Item = &String> {
        self.style_breaks.iter().flat_map(|finding| finding.style_layers.iter().flatten()).unique()
    }

    /// Returns a warning for each trailer that matches no change.
    pub(super) fn idle_trailer_warnings(&self) -> impl Iterator<Item = String> {
        let warning = |scope| format!("the trailer {} allows nothing: no change matches that scope", quoted(scope));
        self.idle_trailers.iter().map(warning)
    }

    /// Returns where `new` has tiles. The result is empty unless pictures were asked for.
    pub(super) fn coverage(&self, new: &Baseline, detail: ComparisonDetail) -> Result<TileGrids> {
        if detail.pictures { new.side().coverage(&self.tiles) } else { Ok(TileGrids::default()) }
    }
}
