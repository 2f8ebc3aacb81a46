//! Chooses what to say about the keys of one layer.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::factor::Factor;
use super::layer::{keeps_features, stands_out};
use super::{AcrossZooms, Claim, KeyClaim, Remark, Spread, StatementDetail, numbers, values};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, Facts, KeyFacts, LayerFacts, Row, ValueExample, paired};
use crate::snapshot::census::{Name, kind_of_type};

/// Returns the keys that were renamed, each as its layer, its old name and its new name.
///
/// Two unrelated flags can be on the same features, so a rename counts only if the key has several values at some zoom.
pub(super) fn renames(facts: &Facts) -> BTreeSet<[&Name; 3]> {
    let mut renames = BTreeSet::new();
    for (_, layer_name, layer) in facts.named_layers() {
        for (key_name, key) in Row::named(&layer.keys) {
            let has_several_values = match &key.values.old {
                Fact::Known(values) => values.len() > 1,
                Fact::Unknown(_) => key.features.old > 1,
            };
            if has_several_values && let [new_name] = &key.rename_candidates[..] {
                renames.insert([layer_name, key_name, new_name]);
            }
        }
    }
    renames
}

/// Turns a remark about a key into a remark about its layer.
fn in_layer(layer: &LayerFacts, key: &Name, remark: Remark<KeyClaim>) -> Remark<Claim> {
    let Remark { claim, figures, detail, is_minor } = remark;
    let detail = StatementDetail { layer_features: layer.features, ..detail };
    Remark { claim: Claim::Key { key: key.clone(), claim }, figures, detail, is_minor }
}

/// Returns the remarks about the listed keys of a layer. The layer's own remarks cover changes to unlisted keys.
pub(super) fn remarks(layer_name: &Name, layer: &LayerFacts, across: &AcrossZooms<'_>) -> Vec<Remark<Claim>> {
    let mut remarks = Vec::new();
    // The keys that are gone come first, so that the new name of a renamed key is not also reported as a new key.
    let mut claimed_names: BTreeSet<&Name> = BTreeSet::new();
    for (name, key) in Row::named(&layer.keys).filter(|(_, key)| key.features.new == 0) {
        let mut new_names =
            key.rename_candidates.iter().filter(|new_name| across.renames.contains(&[layer_name, name, new_name]));
        // Each new name can replace only one old name.
        let remark = match new_names.find(|new_name| claimed_names.insert(new_name)) {
            Some(new_name) => Remark::new(KeyClaim::Renamed { to: new_name.clone() }, Sides::same(key.features.old)),
            None => Remark::new(KeyClaim::Removed, key.features),
        };
        remarks.push(in_layer(layer, name, remark));
    }
    for (name, key) in
        Row::named(&layer.keys).filter(|(name, key)| key.features.new > 0 && !claimed_names.contains(name))
    {
        if key.features.old == 0 {
            remarks.push(in_layer(layer, name, new_key_remark(key)));
        } else {
            let factor = across.factors.get(&[layer_name, name]).copied();
            for remark in kept_key_remarks(layer, key, factor) {
                remarks.push(in_layer(layer, name, remark));
            }
        }
    }
    remarks
}

/// Describes a new key by all its values, by the range of its numbers, or else by examples.
fn new_key_remark(key: &KeyFacts) -> Remark<KeyClaim> {
    let values = match &key.values.new {
        // Long values are not counted, so the list is complete only if the counts add up.
        Fact::Known(values) if values.values().sum::<u64>() == key.features.new => {
            Some(values.keys().cloned().collect())
        }
        Fact::Known(_) | Fact::Unknown(_) => None,
    };
    let numbers = match &key.reading {
        Fact::Known(reading) => {
            reading.numbers.new.filter(|numbers| key.is_measurement && numbers.count == key.features.new)
        }
        Fact::Unknown(_) => None,
    };
    let examples = if values.is_none() && numbers.is_none() { key.changed_examples() } else { Vec::new() };
    let detail =
        StatementDetail { values, numbers: numbers.map(Spread::from).map(Sides::same), ..StatementDetail::default() };
    Remark { detail: detail.with_examples(examples), ..Remark::new(KeyClaim::Added, key.features) }
}

/// Returns the remarks about the values of a key that both sides have.
fn value_remarks(
    layer: &LayerFacts,
    key: &KeyFacts,
    factor: Option<Factor>,
    keeps_holders: bool,
) -> Vec<Remark<KeyClaim>> {
    match (&key.reading, &key.values.old, &key.values.new) {
        (Fact::Known(reading), ..) if key.is_measurement => {
            Vec::from_iter(numbers::remark(key, reading, factor, keeps_holders))
        }
        (Fact::Known(reading), Fact::Known(old), Fact::Known(new)) if key.kinds.are_equal() => {
            with_moves(values::moves(reading), values::counts(layer, Sides { old, new }))
        }
        (_, Fact::Known(old), Fact::Known(new)) => values::counts(layer, Sides { old, new }),
        (_, Fact::Unknown(_), _) | (_, _, Fact::Unknown(_)) => Vec::new(),
    }
}

/// Returns the remark that the number of features with the key changed.
fn count_remark(key: &KeyFacts, examples: &[ValueExample]) -> Remark<KeyClaim> {
    // Features that gain the key with an empty string gain no information, and the count alone would hide that.
    let gains_empty_string = Sides { old: None, new: Some(Value::String(b"".into())) };
    let mut remark = Remark::new(KeyClaim::Count, key.features);
    if examples.contains(&gains_empty_string) {
        remark.detail = StatementDetail::default().with_examples([gains_empty_string]);
    }
    remark
}

/// Returns all the remarks about a key that both sides have.
fn kept_key_remarks(layer: &LayerFacts, key: &KeyFacts, factor: Option<Factor>) -> Vec<Remark<KeyClaim>> {
    let keeps_holders = match key.kept {
        Fact::Known(kept) if kept.values => return Vec::new(),
        Fact::Known(kept) => kept.holders,
        Fact::Unknown(_) => false,
    };
    let examples = key.changed_examples();
    let replacements = examples.iter().filter(|it| it.old.is_some() && it.new.is_some()).cloned().collect_vec();
    let mut remarks = type_remarks(key, keeps_holders);
    let retyped_kinds: Vec<&str> = remarks.iter().flat_map(retyped_kinds).collect();
    for remark in &mut remarks {
        // A style cannot tell one type of number from another, so such a change is minor.
        remark.is_minor = key.kinds.are_equal();
        if matches!(remark.claim, KeyClaim::Type(_)) && !remark.is_minor {
            remark.detail = StatementDetail::default().with_examples(replacements.first().cloned());
        }
    }
    if stands_out(layer, key.features) {
        remarks.push(count_remark(key, &examples));
    }
    let mut of_values = value_remarks(layer, key, factor, keeps_holders);
    // The remark about a change of type already covers the values of those types.
    of_values.retain(|remark| {
        remark.claim.value().is_none_or(|value| !retyped_kinds.contains(&kind_of_type(value.type_name())))
    });
    let shows_values = !of_values.is_empty() || !retyped_kinds.is_empty() && !key.kinds.are_equal();
    remarks.extend(of_values);
    // If no remark describes how the values changed, a general one says that they did.
    if !shows_values && !replacements.is_empty() || remarks.is_empty() && keeps_features(layer) {
        let detail = StatementDetail::default().with_examples(replacements);
        remarks.push(Remark { detail, ..Remark::new(KeyClaim::Values, key.features) });
    }
    remarks
}

/// Puts the remarks about merged and split values before those about counts. The count of such a value becomes minor.
fn with_moves(moves: Vec<Remark<KeyClaim>>, mut counts: Vec<Remark<KeyClaim>>) -> Vec<Remark<KeyClaim>> {
    let mut moved: BTreeSet<&Value<'static>> = BTreeSet::new();
    for remark in &moves {
        if let KeyClaim::Merged { into: value } | KeyClaim::Split { from: value } = &remark.claim {
            moved.extend(remark.detail.values.iter().flatten().chain([value]));
        }
    }
    for count in &mut counts {
        count.is_minor = count.claim.value().is_some_and(|value| moved.contains(value));
    }
    moves.into_iter().chain(counts).collect()
}

/// Returns the old and the new type if the remark is about a change of type.
fn retyped_kinds(remark: &Remark<KeyClaim>) -> Vec<&'static str> {
    if let KeyClaim::Type(types) = remark.claim { types.into_iter().collect() } else { Vec::new() }
}

/// Returns the remarks about the kinds of value (string, number, boolean) if any of their counts changed. Otherwise the
/// remarks are about the types of number.
fn type_remarks(key: &KeyFacts, keeps_holders: bool) -> Vec<Remark<KeyClaim>> {
    let counts = if key.kinds.are_equal() { key.types.as_ref() } else { key.kinds.as_ref() };
    let changed = paired(counts).filter(|(_, figures)| !figures.are_equal()).collect_vec();
    let (fell, rose): (Vec<_>, Vec<_>) = changed.iter().copied().partition(|(_, figures)| figures.new < figures.old);
    // One type has replaced another only if the same features have the key, or if each side has a single type.
    if let ([(old, _)], [(new, gain)]) = (&fell[..], &rose[..])
        && (keeps_holders || counts.old.len() == 1 && counts.new.len() == 1)
    {
        let claim = KeyClaim::Type(Sides { old: **old, new: **new });
        return vec![Remark::new(claim, Sides::same(gain.new - gain.old))];
    }
    let notable = changed.into_iter().filter(|(_, figures)| keeps_holders || figures.old == 0 || figures.new == 0);
    notable.map(|(name, figures)| Remark::new(KeyClaim::TypeCount(name), figures)).collect()
}
