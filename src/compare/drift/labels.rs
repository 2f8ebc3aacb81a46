//! The rules that look at names.
//!
//! `label`: a named point at zoom 8 or lower is gone, appears at a later zoom, lost or changed a name in any language,
//! or moved 2 km; or there is a new one among the first labels that the map shows.
//!
//! Minimum: one, if its layer has at most 500 at that zoom; otherwise over 2% of those beyond the first 250.
//!
//! Why it matters: everyone sees these names.
//!
//! `names`: over 10% of a layer's distinct names are gone, or twice as many strings of a key as before are garbled,
//! like `ZÃ¼rich`.
//!
//! Minimum: 20 names, or 20 features.
//!
//! Why it matters: names were dropped or garbled.

use itertools::Itertools;

use super::results::RuleResults;
use super::{Budget, BudgetFinding, Budgets, DriftRule, Thinning};
use crate::base::tile::Cell;
use crate::compare::explain::{Claim, KeyClaim, Statement};
use crate::compare::facts::{
    Fact, Facts, LabelChange, LabelFacts, LabelFate, LayerFacts, LayerFactsByZoom, Row, Unknown, deepest_old_zoom,
};
use crate::snapshot::census::{Name, is_name_key};

/// If a layer has at most this many labels at a zoom, a change to any one of them is a finding.
const MAX_STRICT_LABELS: u64 = 500;
/// This many labels count as the first that a map shows. They add nothing to a budget, and a new label among them is a
/// finding.
const FIRST_LABELS: u64 = 250;
/// A new label is ordinary beyond this zoom, unless the map has no label at any lower zoom.
const MAX_ZOOM_OF_FIRST_LABELS: u8 = 5;
/// This many labels may change in a small layer that is checked beyond `label_zoom` because it is thinned before that.
const MIN_ALLOWED_AT_HIGH_ZOOM: f64 = 2.0;
/// If fewer sampled names than this are lost, the sample is too small to draw a conclusion from.
const MIN_SAMPLED_NAMES: u64 = 8;

/// Returns how many of a layer's compared labels may change at zoom `z`.
fn allowed_changes(labels: &LabelFacts, z: u8, budget: Budget) -> f64 {
    let share = budget.label_percent / 100.0;
    if f64::from(z) > budget.label_zoom {
        (share * labels.compared as f64).max(MIN_ALLOWED_AT_HIGH_ZOOM.min(budget.label_percent))
    } else if labels.estimated <= MAX_STRICT_LABELS {
        0.0
    } else {
        // The allowance for the whole layer is scaled down to the labels that the sample could compare.
        share * (labels.estimated - FIRST_LABELS) as f64 * labels.compared as f64 / labels.estimated as f64
    }
}

/// Whether the new side of a layer is known to have a label with this name.
fn still_has_label(layer: &LayerFacts, name: &Name) -> bool {
    matches!(&layer.labels, Fact::Known(labels) if labels.new_names.contains(name))
}

/// Returns the first zoom after `z` at which the new side has a label with this name, unless it has one at `z` too.
fn later_zoom(zooms: &LayerFactsByZoom<'_>, z: u8, name: &Name) -> Option<u8> {
    let (&first, _) = zooms.range(z..).find(|(_, layer)| still_has_label(layer, name))?;
    if first > z { Some(first) } else { None }
}

/// Makes the finding for one changed label. A label that is gone, but that a higher zoom has, is reported as later.
fn label_finding(zooms: &LayerFactsByZoom<'_>, z: u8, change: &LabelChange) -> BudgetFinding {
    let mut statement = Statement::of_label(z, change);
    if change.fate == LabelFate::Gone
        && let Some(z) = later_zoom(zooms, z, &change.name)
    {
        statement.claim = Claim::Label { name: change.name.clone(), claim: LabelFate::Later { z } };
    }
    BudgetFinding::at(Cell::containing(change.tile_id, z), DriftRule::Label, statement)
}

/// Returns the zooms at which the old map has some labels, but only its first ones.
fn zooms_of_first_labels(facts: &Facts) -> Vec<u8> {
    let mut zooms = Vec::new();
    // This stays true until a zoom has had labels.
    let mut is_first = true;
    for (&z, zoom) in &facts.0 {
        let counts = Row::named(&zoom.layers).map(|(_, layer)| match &layer.labels {
            Fact::Known(labels) => labels.estimated,
            Fact::Unknown(_) => 0,
        });
        let count = counts.fold(0, u64::saturating_add);
        if (1..=FIRST_LABELS).contains(&count) && (is_first || z <= MAX_ZOOM_OF_FIRST_LABELS) {
            zooms.push(z);
        }
        is_first &= count == 0;
    }
    zooms
}

/// Adds a finding for each changed label of a layer at zoom `z`, if more labels changed than the budget allows.
fn check_changed_labels(
    z: u8,
    name: &Name,
    zooms: &LayerFactsByZoom<'_>,
    labels: &LabelFacts,
    budget: Budget,
    results: &mut RuleResults,
) {
    let allowed = allowed_changes(labels, z, budget);
    // A sample can show that a share of the labels changed, but it cannot prove that every label is unchanged.
    if allowed == 0.0 && !labels.is_whole {
        results.cannot_check(DriftRule::Label, Some(name), z, "the labels outside a sample", Unknown::TooManyNames);
    }
    // A move counts only from `label_km` on. Any other change always counts.
    let is_damage = |change: &&LabelChange| change.metres.is_none_or(|it| it >= 1000.0 * budget.label_km);
    let damaged = labels.changes.iter().filter(is_damage).collect_vec();
    // One label can have several changes, such as one for each language, but it counts once.
    if damaged.iter().map(|change| (&change.name, change.tile_id)).unique().count() as f64 > allowed {
        results.findings.extend(damaged.into_iter().map(|change| label_finding(zooms, z, change)));
    }
}

/// Applies the rule `label`.
pub(super) fn check_labels(facts: &Facts, budgets: &Budgets, thinning: &Thinning, results: &mut RuleResults) {
    let first_zooms = zooms_of_first_labels(facts);
    for (name, zooms) in facts.by_layer() {
        let budget = budgets.of_layer(Some(name));
        let is_low = |z: u8| f64::from(z) <= budget.label_zoom;
        // If a zoom that should be checked is thinned, the layer's highest zoom is checked instead.
        let stand_in = match thinning.first_zoom(name) {
            Some(z) if is_low(z) => deepest_old_zoom(&zooms).map(|(z, _)| z),
            _ => None,
        };
        for (&z, layer) in &zooms {
            let is_checked = is_low(z) && !thinning.includes(name, z) || stand_in == Some(z);
            // If a whole layer is gone, the finding of `layer-lost` covers all its labels.
            if !is_checked || !layer.is_present.new && results.has(DriftRule::LayerLost, name, z) {
                continue;
            }
            let labels = match &layer.labels {
                Fact::Known(labels) => labels,
                Fact::Unknown(why) => {
                    results.cannot_check(DriftRule::Label, None, z, "the labels", *why);
                    continue;
                }
            };
            check_changed_labels(z, name, &zooms, labels, budget, results);
            if first_zooms.contains(&z) && stand_in.is_none() && labels.estimated > 0 {
                results.findings.extend(labels.added.iter().map(|change| label_finding(&zooms, z, change)));
            }
        }
    }
}

/// Finds text that was encoded as UTF-8 twice. This needs its own check, because it changes only the strings that are
/// not ASCII, and those may be far fewer than a tenth of the names.
pub(super) fn check_garbling(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, results: &mut RuleResults) {
    if results.has(DriftRule::Names, name, z) {
        return;
    }
    for (key, facts) in Row::named(&layer.keys) {
        // The warning about the baseline's format tells the user that this was not checked.
        let Fact::Known(garbled) = facts.garbled else { continue };
        if garbled.new / 2 >= garbled.old && budget.is_enough(garbled.new - garbled.old) {
            let claim = Claim::Key { key: key.clone(), claim: KeyClaim::Garbled };
            results.report(DriftRule::Names, Statement::new(Some(name), z, claim, garbled));
        }
    }
}

/// Finds a layer that lost too many of its distinct names.
pub(super) fn check_names(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, results: &mut RuleResults) {
    let names = match &layer.reading {
        Fact::Known(reading) => reading.names,
        Fact::Unknown(why) => return results.cannot_check(DriftRule::Names, None, z, "the names of features", *why),
    };
    let lost = names.sampled.old - names.sampled.new;
    // The sample equals the estimate if it has every name.
    let is_sure = lost >= MIN_SAMPLED_NAMES || names.sampled == names.estimated;
    let is_large = budget.is_enough(names.estimated.old - names.estimated.new);
    if is_sure && is_large && 100.0 * lost as f64 > budget.names_percent * names.sampled.old as f64 {
        let examples =
            Row::named(&layer.keys).filter(|(key, _)| is_name_key(key)).flat_map(|(_, key)| key.changed_examples());
        let mut statement = Statement::new(Some(name), z, Claim::NamesLost, names.estimated);
        statement.detail = statement.detail.with_examples(examples.take(1));
        results.report(DriftRule::Names, statement);
    }
}
