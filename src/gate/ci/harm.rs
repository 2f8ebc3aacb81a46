//! Finds the changes that are not losses, but that still must be declared before they merge.
//!
//! Damage that would stop a build from new data must also stop a build from the same data. The list of losses covers
//! many rules of `drift`. This module applies the other rules, and allows larger gains than `drift` does. It also adds
//! a few rules of its own, which work only because the data is the same.

use std::collections::BTreeMap;

use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_water_layer;
use crate::compare::drift::{BudgetFinding, Budgets, BuildFacts, DriftRule, Findings, Measure};
use crate::compare::explain::{Claim, KeyClaim, Scope, Statement};
use crate::compare::facts::{Fact, Facts, LabelFate, RegionFacts, TraceFinder};
use crate::gate::baseline::{Baseline, ContractChanges};
use crate::read::archive::Archive;
use crate::snapshot::census::{Dimension, Regions};

/// A label must move this far to count as damage. A change in how the generator places labels seldom moves one so far.
const MIN_MOVE_METRES: f64 = 100_000.0;
/// A layer, key or value that grows to this many times its size has probably taken in features of another kind.
const MIN_FACTOR_OF_GAIN: u64 = 5;
/// A key or a value must spread to this many features, over all zooms, for that to count.
const MIN_FEATURES_OF_SPREAD: u64 = 200;
/// Features count as dropped if their number falls by this share, and their size by [`MIN_SHARE_OF_SIZE`].
const MIN_SHARE_OF_FEATURES: f64 = 0.1;
/// The share by which the length or the area must fall for features to count as dropped.
const MIN_SHARE_OF_SIZE: f64 = 0.01;

/// Whether the layer of a finding lost real content in one of the finding's regions, and did not only merge features.
///
/// That is so if the layer has only points there, or if its length or area fell by more than a tenth. Regions that
/// cannot be compared count as a loss.
fn loses_size(finding: &BudgetFinding, regions: &RegionFacts) -> bool {
    if let Fact::Unknown(_) = regions.layers {
        return true;
    }
    let Some(by_region) = finding.layer().and_then(|name| regions.of_layer(name)) else { return false };
    finding.places.iter().filter_map(|region| by_region.get(region)).any(|amounts| {
        // Regions do not count points. So in a layer with no length and no area, fewer features means fewer points.
        let has_only_points = amounts.old.length == 0 && amounts.old.area == 0;
        let fall = amounts.old.beyond(amounts.new);
        has_only_points || Dimension::ALL.into_iter().any(|it| fall.of(it) > amounts.old.of(it) / 10)
    })
}

/// Whether a finding of `drift` is damage that the losses and the broken style layers do not already name.
fn is_damage(finding: &BudgetFinding, regions: &RegionFacts) -> bool {
    let statement = &finding.statement;
    match finding.rule {
        DriftRule::Label => match (&statement.claim, statement.detail.moved) {
            (Claim::Label { claim: LabelFate::Moved, .. }, Some(moved)) => moved.metres >= MIN_MOVE_METRES,
            (Claim::Label { claim: LabelFate::New, .. }, _) => false,
            _ => true,
        },
        DriftRule::Attribution | DriftRule::Number | DriftRule::Reshuffle | DriftRule::Spike => true,
        DriftRule::Names => statement.claim != Claim::NamesLost,
        // A change of code may well put points in a region that had none.
        DriftRule::PileUp => statement.claim != Claim::FeaturesAppeared,
        DriftRule::Region if finding.key().is_some() => true,
        // A change of code may well add to a region, but more water takes land away.
        DriftRule::Region if !finding.is_loss() => finding.layer().is_some_and(|name| is_water_layer(&lossy(name))),
        // A change of code may merge features, so fewer features count only if the layer's size fell too.
        DriftRule::Region => finding.measure() != Measure::Features || loses_size(finding, regions),
        DriftRule::Amount if statement.claim == Claim::Copies => true,
        DriftRule::Amount => {
            matches!(statement.claim, Claim::Features | Claim::Length | Claim::Area) && is_multiplied(statement)
        }
        DriftRule::StyleBroken
        | DriftRule::Landmark
        | DriftRule::TileLost
        | DriftRule::LayerLost
        | DriftRule::KeyLost
        | DriftRule::ValueLost
        | DriftRule::TypeChanged
        | DriftRule::Shift
        | DriftRule::KeyShare
        | DriftRule::ValueShare => false,
    }
}

/// Returns the findings of `drift` that are also damage in a change of code. `facts` must come from the censuses of
/// `baselines`.
pub(super) fn findings(
    facts: Facts,
    baselines: Sides<&Baseline>,
    contract: &ContractChanges,
    archive: Option<&Archive>,
    budgets: &Budgets,
    pool: &Pool,
) -> Result<Vec<BudgetFinding>> {
    // If the regions are the same on both sides, they are not read, since they cannot give a finding.
    let mut regions = Sides::<Regions>::default();
    if !baselines.map(|side| &side.roots.regions).are_equal() {
        let (old, new) = pool.both(|| baselines.old.regions(), || baselines.new.regions());
        regions = Sides { old: old?, new: new? };
    }
    let regions = RegionFacts::between(&regions.old, (regions.old.z == regions.new.z).then_some(&regions.new));
    let facts = BuildFacts {
        census: facts,
        regions,
        tiles: BTreeMap::new(),
        failed_landmarks: Vec::new(),
        lost_attribution: contract.lost_attribution(),
        thinned: &contract.thinned,
        traces: TraceFinder::new(archive),
    };
    let mut findings = Findings::of(&facts, budgets, None)?.listed;
    findings.retain(|finding| is_damage(finding, &facts.regions));
    Ok(findings)
}

/// Whether a finding needs a `Tilegate-Allow` trailer, even though these scopes cover it.
///
/// The scope `LAYER:more` accepts a finding that something grew. It accepts no other finding in that layer, such as a
/// label that moved. No scope accepts a lost attribution.
pub(super) fn needs_allowance(scopes: &[Scope], finding: &BudgetFinding) -> bool {
    let is_gain = matches!(finding.rule, DriftRule::Amount | DriftRule::Region) && !finding.is_loss();
    finding.rule == DriftRule::Attribution || !is_gain && Scope::rely_on_more(scopes, &finding.statement)
}

fn is_multiplied(statement: &Statement) -> bool {
    let Sides { old, new } = statement.figures;
    old > 0 && new / old >= MIN_FACTOR_OF_GAIN
}

/// Whether a key or a value is now on many times as many features, for example because a condition is now always true.
fn has_spread(statement: &Statement) -> bool {
    let is_count = matches!(statement.claim, Claim::Key { claim: KeyClaim::Count | KeyClaim::ValueCount(_), .. });
    is_count && is_multiplied(statement) && statement.figures.new >= MIN_FEATURES_OF_SPREAD
}

/// Whether the statement's figure fell by at least `share` of its old value.
fn falls_by(statement: &Statement, share: f64) -> bool {
    statement.figures.new as f64 <= (1.0 - share) * statement.figures.old as f64
}

fn is_fall_of_features(statement: &Statement) -> bool {
    statement.claim == Claim::Features && falls_by(statement, MIN_SHARE_OF_FEATURES)
}

fn is_fall_of_size(statement: &Statement) -> bool {
    matches!(statement.claim, Claim::Length | Claim::Area) && falls_by(statement, MIN_SHARE_OF_SIZE)
}

/// Whether two statements together say that many small features were dropped.
///
/// Merging lines lowers only their number, and simplifying them only their length. If both fall, pieces are missing,
/// even though the length stays within its budget.
fn say_pieces_are_missing(one: &Statement, other: &Statement) -> bool {
    let are_both_falls =
        is_fall_of_features(one) && is_fall_of_size(other) || is_fall_of_size(one) && is_fall_of_features(other);
    are_both_falls && one.layer == other.layer && one.shares_a_zoom(other)
}

/// The statements that say that lines were reversed, that a value has spread, or that small features were dropped.
pub(super) fn damaging_statements<'a>(explanation: &[&'a Statement]) -> Vec<&'a Statement> {
    let mut damaging = explanation.to_vec();
    damaging.retain(|statement| {
        statement.claim == Claim::Direction
            || has_spread(statement)
            || explanation.iter().any(|other| say_pieces_are_missing(statement, other))
    });
    damaging
}
