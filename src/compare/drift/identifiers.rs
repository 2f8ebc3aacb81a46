//! Distinguishes the keys that identify lines and polygons from the keys that classify them.
//!
//! The census counts a feature once in each of its tiles. So at a high zoom, the id of one long line looks like a
//! common value, and its removal looks like the loss of a class. The lowest zoom that has the whole layer shows how
//! many features really have each value.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::{Budget, Measure};
use crate::base::feature::Value;
use crate::compare::facts::{Fact, KeyFacts, LayerFacts, LayerFactsByZoom, Row, deepest_old_zoom};
use crate::snapshot::census::{Amounts, Name};

/// A key with at most this many values has classes, even if each class is one merged feature.
const MAX_CLASSES: usize = 12;
/// In a key of identifiers, at least half of the values are on at most this many features.
const MAX_TYPICAL_FEATURES: u64 = 3;

/// The keys of one layer that contain identifiers, each with its values that are on too few features to be checked.
#[derive(Default)]
pub(super) struct Identifiers(BTreeMap<Name, BTreeSet<Value<'static>>>);

/// Returns the zooms at which the old layer has at least four fifths of its length and area, lowest first.
fn whole_zooms<'a>(zooms: &LayerFactsByZoom<'a>) -> Vec<(u8, &'a LayerFacts)> {
    let Some((deepest_zoom, deepest)) = deepest_old_zoom(zooms) else { return Vec::new() };
    let mut whole = Vec::new();
    for (&z, &layer) in zooms.range(..=deepest_zoom) {
        let (Fact::Known(own), Fact::Known(all)) = (layer.amounts, deepest.amounts) else { continue };
        let own = own.old.zoomed_in(deepest_zoom - z);
        if !layer.has_only_points() && own.length >= all.old.length / 5 * 4 && own.area >= all.old.area / 5 * 4 {
            whole.push((z, layer));
        }
    }
    whole
}

/// Estimates how many extra pieces the tile edges cut a feature of this size into. A line gains some for each tile
/// width of its length. A polygon gains one for each tile that it fills, and more along its outline.
fn further_pieces(amounts: Amounts) -> u64 {
    let length = Measure::Length.in_tile_units(amounts.length);
    let area = Measure::Area.in_tile_units(amounts.area);
    (1.7 * length + area + 6.0 * area.sqrt()) as u64
}

/// Whether the values of a key that had too many to count were, on average, on many features of the source.
pub(super) fn has_many_classes(key: &KeyFacts, budget: Budget) -> bool {
    let (Fact::Known(amounts), Fact::Known(distinct)) = (key.amounts, key.distinct) else { return false };
    let features = key.features.old.saturating_sub(further_pieces(amounts.old));
    // The number of values is a rough estimate, so half the minimum is enough.
    budget.is_enough(features.saturating_mul(2) / distinct.estimated.old.max(1))
}

/// Estimates how many features of the source have each old value. Returns `None` if the values are not counted. With
/// `allows_for_cuts`, the extra pieces that tile edges make are subtracted.
fn source_features(key: &KeyFacts, allows_for_cuts: bool) -> Option<BTreeMap<&Value<'static>, u64>> {
    let (Fact::Known(counts), Fact::Known(reading)) = (&key.values.old, &key.reading) else { return None };
    let mut features = BTreeMap::new();
    for (value, &pieces) in counts {
        let cuts = match reading.tallies.get(value) {
            Some(tallies) if allows_for_cuts => further_pieces(tallies.old.amounts),
            _ => 0,
        };
        features.insert(value, pieces.saturating_sub(cuts));
    }
    Some(features)
}

/// If the key `name` contains identifiers, returns how many features of the source have each of its old values.
/// `whole` is the result of [`whole_zooms`], and the first of those zooms that counts the key's values decides.
fn identifier_counts<'a>(
    whole: &[(u8, &'a LayerFacts)],
    name: &Name,
    allows_for_cuts: bool,
) -> Option<BTreeMap<&'a Value<'static>, u64>> {
    let keys = whole.iter().filter_map(|(_, layer)| layer.key(name)).filter(|key| key.features.old > 0);
    let mut was_uncounted = false;
    for key in keys {
        let Some(features) = source_features(key, allows_for_cuts) else {
            // The census does not count the values of a key if they hardly repeat. So a key that is uncounted at the
            // first whole zoom contains identifiers.
            was_uncounted = true;
            continue;
        };
        let rare_values = features.values().filter(|count| **count <= MAX_TYPICAL_FEATURES).count();
        let are_mostly_rare = features.len() > MAX_CLASSES && 2 * rare_values >= features.len();
        return if was_uncounted || are_mostly_rare { Some(features) } else { None };
    }
    None
}

impl Identifiers {
    /// Finds the keys of one layer that contain identifiers. It looks only at the old side.
    pub fn of(zooms: &LayerFactsByZoom<'_>, budget: Budget) -> Self {
        let whole = whole_zooms(zooms);
        // A layer that is whole from its first zoom on has no lower zoom at which its features are cut less.
        let starts_whole = whole.first().map(|(z, _)| z) == zooms.keys().next();
        let mut identifiers = BTreeMap::new();
        for name in whole.iter().flat_map(|(_, layer)| Row::named(&layer.keys)).map(|(name, _)| name).unique() {
            if let Some(features) = identifier_counts(&whole, name, starts_whole) {
                let rare = features.into_iter().filter(|(_, count)| !budget.is_enough(*count));
                identifiers.insert(name.clone(), rare.map(|(value, _)| value.clone()).collect());
            }
        }
        Self(identifiers)
    }

    /// Whether the key contains identifiers.
    pub fn has_key(&self, key: &Name) -> bool {
        self.0.contains_key(key)
    }

    /// Whether the value is an identifier of so few features that its loss is no finding.
    pub fn has_value(&self, key: &Name, value: &Value<'static>) -> bool {
        self.0.get(key).is_some_and(|values| values.contains(value))
    }
}
