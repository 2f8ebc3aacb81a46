//! The rules that look at names.
//!
//! `label`: a named point of zoom 8 or less is gone, shows later, lost or changed a name in any language, or moved 2
//! km.
//!
//! Minimum: one of a zoom's first 250 labels; over 2% of the rest.
//!
//! Why it matters: everyone sees these names.
//!
//! `names`: over 10% of a layer's distinct names are gone.
//!
//! Minimum: 20 names.
//!
//! Why it matters: names were dropped or garbled.

use itertools::Itertools;

use super::judged::Judged;
use super::{Budget, Budgets, DriftRule, Finding};
use crate::base::tile::Cell;
use crate::compare::explain::{Claim, Statement};
use crate::compare::facts::{Fact, Facts, LabelChange, LabelFacts, LabelFate, LayerFacts, Row, Unknown};
use crate::snapshot::census::{Name, is_name_key};

/// While a zoom has no more labels than this, each one counts. Of those beyond, a share may change.
const STRICT_LABELS: u64 = 250;
/// Fewer of the sampled names than this say too little of the rest.
const MIN_SAMPLED_NAMES: u64 = 8;

fn is_damage(change: &LabelChange, z: u8, budget: Budget) -> bool {
    let is_far = change.metres.is_none_or(|metres| metres >= 1000.0 * budget.label_km);
    is_far && f64::from(z) <= budget.label_zoom
}

/// The first zoom past `z` at which the new side has a label of this layer and name.
fn later_zoom(facts: &Facts, z: u8, change: &LabelChange) -> Option<u8> {
    let has_it = |labels: &Fact<LabelFacts>| match labels {
        Fact::Known(labels) => labels.new_names.contains(&[change.layer.clone(), change.name.clone()]),
        Fact::Unknown(_) => false,
    };
    facts.0.range(z..).find(|(_, zoom)| has_it(&zoom.labels)).map(|(later, _)| *later).filter(|later| *later > z)
}

pub(super) fn judge_labels(facts: &Facts, budgets: &Budgets, judged: &mut Judged) {
    let overall = budgets.of_layer(None);
    for (&z, zoom) in &facts.0 {
        let labels = match &zoom.labels {
            Fact::Known(labels) => labels,
            Fact::Unknown(_) if f64::from(z) > overall.label_zoom => continue,
            Fact::Unknown(why) => {
                judged.cannot_judge(DriftRule::Label, None, z, "the labels", *why);
                continue;
            }
        };
        if !labels.is_whole && f64::from(z) <= overall.label_zoom {
            judged.cannot_judge(DriftRule::Label, None, z, "the labels outside a sample", Unknown::TooManyNames);
        }
        // Where a whole layer is gone, `layer-lost` says it for all its labels.
        let lost = Row::named(&zoom.layers)
            .filter(|(name, layer)| !layer.is_present.new && judged.has(DriftRule::LayerLost, name, z));
        let lost = lost.map(|(name, _)| name).collect_vec();
        let changes =
            labels.changes.iter().filter(|change| is_damage(change, z, budgets.of_layer(Some(&change.layer))));
        let damaged = changes.filter(|change| !lost.contains(&&change.layer)).collect_vec();
        let allowed = overall.label_percent / 100.0 * labels.compared.saturating_sub(STRICT_LABELS) as f64;
        if damaged.iter().map(|change| (&change.name, change.tile_id)).unique().count() as f64 <= allowed {
            continue;
        }
        for change in damaged {
            let mut statement = Statement::of_label(z, change);
            if let Some(z) = later_zoom(facts, z, change).filter(|_| change.fate == LabelFate::Gone) {
                statement.claim = Claim::Label { name: change.name.clone(), claim: LabelFate::Later { z } };
            }
            let region = Some(Cell::holding(change.tile_id, z));
            judged.findings.push(Finding { region, ..Finding::new(DriftRule::Label, statement) });
        }
    }
}

pub(super) fn judge_names(z: u8, name: &Name, layer: &LayerFacts, budget: Budget, judged: &mut Judged) {
    let names = match &layer.reading {
        Fact::Known(reading) => reading.names,
        Fact::Unknown(why) => return judged.cannot_judge(DriftRule::Names, None, z, "the names of features", *why),
    };
    let lost = names.sampled.old - names.sampled.new;
    let is_sure = lost >= MIN_SAMPLED_NAMES || names.sampled == names.estimated;
    let is_large = budget.counts(names.estimated.old - names.estimated.new);
    if is_sure && is_large && 100.0 * lost as f64 > budget.names_percent * names.sampled.old as f64 {
        let examples =
            Row::named(&layer.keys).filter(|(key, _)| is_name_key(key)).flat_map(|(_, key)| key.changed_examples());
        let mut statement = Statement::new(Some(name), z, Claim::NamesLost, names.estimated);
        statement.detail = statement.detail.with_examples(examples.take(1));
        judged.find(DriftRule::Names, statement);
    }
}
