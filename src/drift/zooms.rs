//! The rules that look at a whole layer at one zoom.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::Subject;
use super::{Budgets, DriftRule, Finding, Measure};
use crate::census::{Census, KeyCensus, LayerCensus, NameTable, ZoomCensus, kind_of_type};
use crate::support::sides::Sides;

/// Each zoom that either build has.
fn zoom_pairs<'a>(censuses: Sides<&'a Census>, empty: &'a ZoomCensus) -> BTreeMap<u8, Sides<&'a ZoomCensus>> {
    let zooms = censuses.into_iter().flat_map(|census| census.0.keys().copied());
    zooms.map(|z| (z, censuses.map(|census| census.0.get(&z).unwrap_or(empty)))).collect()
}

/// The kinds of value that a key has at any zoom, by layer and key.
type KindsByKey<'a> = BTreeMap<(&'a [u8], &'a [u8]), BTreeSet<&'static str>>;

fn kinds_by_key(census: &Census) -> KindsByKey<'_> {
    let mut kinds = KindsByKey::new();
    for (layer_name, layer) in census.layers() {
        for (key_name, key) in layer.keys.iter() {
            kinds.entry((layer_name, key_name)).or_default().extend(key.by_kind().into_keys());
        }
    }
    kinds
}

/// Every layer, key and counted value that is gone from a zoom, and every new kind of value, however small.
pub(super) fn changes_of_schema(censuses: Sides<&Census>) -> Vec<Finding> {
    let old_kinds = kinds_by_key(censuses.old);
    let mut findings = Vec::new();
    for (z, zooms) in zoom_pairs(censuses, &ZoomCensus::default()) {
        for (name, layers) in NameTable::align(zooms.map(|zoom| &zoom.layers)).rows {
            let mut add = |rule: DriftRule, subject: Subject, old: u64, new: u64| {
                findings.push(Finding::new(rule, name, z, subject, Sides { old, new }));
            };
            match (layers.old, layers.new) {
                (Some(old), None) => add(DriftRule::LayerLost, Subject::Layer, old.amounts.features, 0),
                (Some(old), Some(new)) => add_key_losses(Sides { old, new }, &mut add),
                (None, _) => {}
            }
            for (key_name, key) in layers.new.into_iter().flat_map(|layer| layer.keys.iter()) {
                let Some(known_kinds) = old_kinds.get(&(name, key_name)) else { continue };
                for (kind, features) in key.by_kind().into_iter().filter(|(kind, _)| !known_kinds.contains(kind)) {
                    add(DriftRule::TypeChanged, Subject::Kind { key: key_name.into(), kind }, 0, features);
                }
            }
        }
    }
    findings
}

fn add_key_losses(layers: Sides<&LayerCensus>, add: &mut impl FnMut(DriftRule, Subject, u64, u64)) {
    for (name, keys) in NameTable::align(layers.map(|layer| &layer.keys)).rows {
        let Some(old) = keys.old else { continue };
        let Some(new) = keys.new else {
            add(DriftRule::KeyLost, Subject::Key(name.into()), old.features(), 0);
            continue;
        };
        let Some(values) = (Sides { old, new }).map(KeyCensus::by_value).both() else { continue };
        let kinds = Sides { old, new }.map(KeyCensus::by_kind);
        let gained: u64 =
            kinds.new.iter().filter(|(kind, _)| !kinds.old.contains_key(*kind)).map(|(_, count)| count).sum();
        for (value, features) in values.old.into_iter().filter(|(value, _)| !values.new.contains_key(value)) {
            // Where a kind has given way to another, `type-changed` says it for all its values.
            let is_retyped = !kinds.new.contains_key(kind_of_type(value.type_name())) && gained >= features;
            if !is_retyped {
                add(DriftRule::ValueLost, Subject::Value { key: name.into(), value }, features, 0);
            }
        }
    }
}

pub(super) fn findings(censuses: Sides<&Census>, budgets: &Budgets) -> Vec<Finding> {
    let is_large_enough = |finding: &Finding| {
        let layer = finding.layer.as_deref().unwrap_or_default();
        let budget = budgets.of_layer(layer);
        let old_area = || Some(censuses.old.0.get(&finding.zooms[0])?.layers.get(layer)?.amounts.area);
        budget.reaches_minimum(Measure::Features, finding.figures.old.max(finding.figures.new))
            || finding.rule == DriftRule::LayerLost && budget.reaches_minimum(Measure::Area, old_area().unwrap_or(0))
    };
    let mut findings: Vec<Finding> = changes_of_schema(censuses).into_iter().filter(is_large_enough).collect();
    let lost = findings.iter().filter(|finding| finding.rule == DriftRule::LayerLost);
    let lost_layers: BTreeSet<_> = lost.map(|finding| (finding.layer.clone(), finding.zooms[0])).collect();
    for (z, zooms) in zoom_pairs(censuses, &ZoomCensus::default()) {
        let aligned = NameTable::align(zooms.map(|zoom| &zoom.layers));
        for (name, layers) in aligned.rows.iter().filter(|(name, _)| !lost_layers.contains(&(Some((**name).into()), z)))
        {
            for measure in Measure::ALL {
                let figures = layers.map(|layer| layer.map_or(0, |layer| measure.of(layer.amounts)));
                if budgets.of_layer(name).is_exceeded(measure, figures) {
                    findings.push(Finding::new(DriftRule::Amount, name, z, Subject::Amount(measure), figures));
                }
            }
        }
        let figures = aligned.others.map(|others| others.count);
        if budgets.overall().is_exceeded(Measure::Features, figures) {
            let finding = Finding::new(DriftRule::Amount, b"", z, Subject::Amount(Measure::Features), figures);
            findings.push(Finding { layer: None, ..finding });
        }
    }
    findings
}
