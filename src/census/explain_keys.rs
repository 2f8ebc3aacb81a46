//! What two censuses prove about the keys of one layer.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::explain::{Fact, LayerPair};
use super::{Claim, KeyCensus, KeyClaim, NameTable, kind_of_type};
use crate::support::sides::Sides;

type Counts<T> = BTreeMap<T, u64>;

/// The things whose counts differ, where one that is absent counts 0.
fn changed_counts<T: Ord + Clone>(counts: &Sides<Counts<T>>) -> Vec<(T, Sides<u64>)> {
    let things = counts.old.keys().merge(counts.new.keys()).dedup();
    let paired = things.map(|thing| (thing.clone(), counts.as_ref().map(|side| side.get(thing).copied().unwrap_or(0))));
    paired.filter(|(_, figures)| !figures.are_equal()).collect()
}

/// Whether all that `gone` had, with the features that had it, is just what `heir` has gained.
fn inherits(gone: &KeyCensus, heir: Sides<Option<&KeyCensus>>) -> bool {
    let values = heir.map(|key| key.map(|key| key.values).unwrap_or_default());
    values.new - values.old == gone.values
}

pub(super) fn key_claims(pair: &LayerPair<'_>) -> Vec<Fact<Claim>> {
    let rows = NameTable::align(pair.layers.map(|layer| &layer.keys)).rows;
    let mut facts = Vec::new();
    let mut state = |key: &[u8], Fact { claim, figures }: Fact<KeyClaim>| {
        facts.push(Fact { claim: Claim::Key { key: key.into(), claim }, figures });
    };
    let mut heirs: BTreeSet<&[u8]> = BTreeSet::new();
    for (name, keys) in rows.iter().filter(|(_, keys)| keys.new.is_none()) {
        let gone = keys.latest();
        let features = gone.features();
        let heir =
            rows.iter().find(|(name, keys)| pair.has_fingerprints && !heirs.contains(*name) && inherits(gone, **keys));
        match heir {
            Some((heir, _)) => {
                heirs.insert(heir);
                let claim = KeyClaim::Renamed { to: (*heir).into() };
                state(name, Fact { claim, figures: Sides { old: features, new: features } });
            }
            None => state(name, Fact { claim: KeyClaim::Removed, figures: Sides { old: features, new: 0 } }),
        }
    }
    for (name, keys) in rows.iter().filter(|(name, _)| !heirs.contains(*name)) {
        match (keys.old, keys.new) {
            (None, Some(new)) => {
                state(name, Fact { claim: KeyClaim::Added, figures: Sides { old: 0, new: new.features() } })
            }
            (Some(old), Some(new)) => {
                kept_key_facts(pair, Sides { old, new }).into_iter().for_each(|fact| state(name, fact))
            }
            _ => {}
        }
    }
    facts
}

fn kept_key_facts(pair: &LayerPair<'_>, keys: Sides<&KeyCensus>) -> Vec<Fact<KeyClaim>> {
    if pair.has_fingerprints && keys.map(|key| key.values).are_equal() {
        return Vec::new();
    }
    let features = keys.map(KeyCensus::features);
    let mut facts = type_facts(pair, keys);
    let retyped_kinds: Vec<&str> = facts.iter().flat_map(retyped_kinds).collect();
    if pair.stands_out(features) {
        facts.push(Fact { claim: KeyClaim::Count, figures: features });
    }
    let values = keys.map(KeyCensus::by_value).both().map(|values| changed_counts(&values)).unwrap_or_default();
    for (value, figures) in values {
        let claim = match figures {
            // The change of kind has said so already.
            _ if retyped_kinds.contains(&kind_of_type(value.type_name())) => continue,
            Sides { new: 0, .. } => KeyClaim::ValueRemoved(value),
            Sides { old: 0, .. } => KeyClaim::ValueAdded(value),
            _ if pair.stands_out(figures) => KeyClaim::ValueCount(value),
            _ => continue,
        };
        facts.push(Fact { claim, figures });
    }
    if facts.is_empty() && pair.keeps_features() {
        facts.push(Fact { claim: KeyClaim::Values, figures: features });
    }
    facts
}

fn retyped_kinds(fact: &Fact<KeyClaim>) -> Vec<&'static str> {
    if let KeyClaim::Type(types) = fact.claim { types.into_iter().collect() } else { Vec::new() }
}

/// Of kinds of value if any of their counts changed, and else of types of number.
fn type_facts(pair: &LayerPair<'_>, keys: Sides<&KeyCensus>) -> Vec<Fact<KeyClaim>> {
    let kinds = keys.map(KeyCensus::by_kind);
    let counts = if kinds.are_equal() { keys.map(KeyCensus::by_type) } else { kinds };
    let changed = changed_counts(&counts);
    let keeps_holders = pair.has_fingerprints && keys.map(|key| key.holders).are_equal();
    let (fell, rose): (Vec<_>, Vec<_>) = changed.iter().copied().partition(|(_, figures)| figures.new < figures.old);
    if let ([(old, _)], [(new, gain)]) = (&fell[..], &rose[..])
        && (keeps_holders || counts.old.len() == 1 && counts.new.len() == 1)
    {
        let features = gain.new - gain.old;
        let claim = KeyClaim::Type(Sides { old, new });
        return vec![Fact { claim, figures: Sides { old: features, new: features } }];
    }
    let notable = changed.into_iter().filter(|(_, figures)| keeps_holders || figures.old == 0 || figures.new == 0);
    notable.map(|(name, figures)| Fact { claim: KeyClaim::TypeCount(name), figures }).collect()
}
