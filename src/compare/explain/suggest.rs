//! Suggests the narrowest scopes that accept a change, so that an accidental change is visible in the command itself.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::classes::KeyClasses;
use super::drawn::is_notable;
use super::scope::{LayerPart, Trend, can_name_value};
use super::{Explanation, LayerDifference, LossCheck, Scope};
use crate::base::tile::Zooms;
use crate::compare::facts::Fact;
use crate::snapshot::census::{Dimension, Name};

/// People do not read a command with more scopes than this before they run it.
const MAX_SUGGESTED_SCOPES: usize = 12;
/// If more classes than this changed and none shrank, `LAYER:more` describes the change better.
const MAX_GROWN_CLASSES: usize = 3;

/// The zooms at which each part of each layer needs a scope. A layer of `None` means every layer.
type WantedScopes = BTreeMap<(Option<Name>, LayerPart), BTreeSet<u8>>;

/// Whether a name can be written on a command line.
fn can_be_typed(name: &[u8]) -> bool {
    str::from_utf8(name).is_ok()
}

impl KeyClasses {
    /// Whether scopes for these classes would allow the change, and are few and simple enough to show.
    fn can_be_suggested(&self) -> bool {
        let are_few = (1..=MAX_SUGGESTED_SCOPES).contains(&self.changed.len());
        self.contain_every_change && !self.is_measurement && are_few && self.changed.keys().all(can_name_value)
    }

    /// How many features the scopes for these classes would allow to change.
    fn features(&self) -> u64 {
        self.changed.values().flat_map(|amounts| *amounts).map(|amounts| amounts.features).fold(0, u64::saturating_add)
    }

    /// Whether any class has more features but about the same size. This happens, for example, when a new key stops
    /// lines from being merged.
    fn has_split_features(&self) -> bool {
        let mut split = self.changed.values().filter(|it| it.old.features > 0 && it.new.features > it.old.features);
        split.any(|amounts| !Dimension::ALL.into_iter().any(|dimension| is_notable(dimension, *amounts)))
    }

    /// Whether any class lost over a tenth of its size. Cutting its lines differently cannot cause that much.
    fn has_shrunk(&self) -> bool {
        let mut sizes = self.changed.values().cartesian_product(Dimension::ALL);
        sizes.any(|(amounts, it)| amounts.old.beyond(amounts.new).of(it) > amounts.old.of(it) / 10)
    }
}

impl LayerDifference {
    /// Returns the class scopes of the key whose changed classes have the fewest features, or `None` if no key suits.
    fn class_parts(&self) -> Option<Vec<LayerPart>> {
        let Fact::Known(classes) = &self.classes else { return None };
        let mut candidates = Vec::new();
        for (key, key_classes) in &classes.keys {
            if let Fact::Known(key_classes) = key_classes
                && key_classes.can_be_suggested()
                && can_be_typed(key)
            {
                candidates.push((key, key_classes));
            }
        }
        let (key, narrowest) = candidates.into_iter().min_by_key(|(_, it)| (it.features(), it.changed.len()))?;
        // Such scopes would look narrow, but would allow the whole layer to change.
        if narrowest.are_whole_layer && narrowest.changed.values().all(|it| Trend::of(*it) != Trend::Less) {
            return None;
        }
        let says_little = narrowest.changed.len() > MAX_GROWN_CLASSES || narrowest.has_split_features();
        if self.loss == LossCheck::RuledOut && says_little && !narrowest.has_shrunk() {
            return None;
        }
        let mut parts = Vec::new();
        for (value, amounts) in &narrowest.changed {
            parts.push(LayerPart::Class { key: key.clone(), value: value.clone(), trend: Trend::of(*amounts) });
        }
        Some(parts)
    }

    /// Returns the parts for a change of only keys, only coordinates or only ids, and `None` for any other change.
    fn parts_of_features(&self) -> Option<Vec<LayerPart>> {
        if self.only.keys && self.keys.iter().all(|key| can_be_typed(key)) {
            Some(self.keys.iter().cloned().map(LayerPart::Key).collect())
        } else if self.only.geometry {
            Some(self.geometry_parts())
        } else if self.only.ids {
            Some(vec![LayerPart::Ids])
        } else {
            None
        }
    }

    /// Returns `LAYER:more` if that allows the change and describes it, and the whole layer otherwise.
    fn layer_parts(&self) -> Vec<LayerPart> {
        if self.loss == LossCheck::RuledOut && !self.only.order { self.more_parts() } else { vec![LayerPart::Whole] }
    }

    /// Like [`LayerDifference::narrowest_parts`], but it never names a class, so it usually needs fewer scopes.
    fn parts_without_classes(&self) -> Vec<LayerPart> {
        self.parts_of_features().unwrap_or_else(|| self.layer_parts())
    }

    /// Returns the narrowest parts that allow the difference. A layer that is gone is never described by its classes.
    fn narrowest_parts(&self) -> Vec<LayerPart> {
        if let Some(parts) = self.parts_of_features() {
            return parts;
        }
        if self.is_present.new
            && let Some(parts) = self.class_parts()
        {
            return parts;
        }
        self.layer_parts()
    }
}

impl Explanation {
    /// Returns the narrowest scopes that accept every difference. They are widened only if there would be too many.
    pub fn narrowest_scopes(&self) -> Vec<Scope> {
        let every_layer =
            WantedScopes::from([((None, LayerPart::Whole), self.differences.iter().map(|each| each.z).collect())]);
        // The choices are ordered from the narrowest to the widest.
        let choices = [
            scopes(self.wanted(LayerDifference::narrowest_parts), exact_zooms),
            scopes(self.wanted(LayerDifference::narrowest_parts), one_range),
            scopes(self.wanted(LayerDifference::parts_without_classes), exact_zooms),
            scopes(self.wanted(LayerDifference::parts_without_classes), one_range),
            scopes(self.wanted(LayerDifference::layer_parts), one_range),
            scopes(self.wanted(|_| vec![LayerPart::Whole]), one_range),
            scopes(every_layer, one_range),
        ];
        choices.into_iter().find(|scopes| scopes.len() <= MAX_SUGGESTED_SCOPES).expect("the last is one scope at most")
    }

    /// Collects the parts that `parts_of` chooses for each difference. If a zoom has a difference that no layer's name
    /// can select, that zoom gets the scope `*` instead.
    fn wanted(&self, parts_of: impl Fn(&LayerDifference) -> Vec<LayerPart>) -> WantedScopes {
        let needs_every_layer = |difference: &&LayerDifference| !difference.layer.as_deref().is_some_and(can_be_typed);
        let open_zooms: BTreeSet<u8> = self.differences.iter().filter(needs_every_layer).map(|each| each.z).collect();
        let mut wanted = WantedScopes::new();
        for difference in self.differences.iter().filter(|difference| !open_zooms.contains(&difference.z)) {
            for part in parts_of(difference) {
                wanted.entry((difference.layer.clone(), part)).or_default().insert(difference.z);
            }
        }
        wanted.insert((None, LayerPart::Whole), open_zooms);
        wanted
    }
}

/// Makes a scope for each wanted part, and for each of the ranges into which `ranges` groups its zooms.
fn scopes(wanted: WantedScopes, ranges: impl Fn(BTreeSet<u8>) -> Vec<Zooms>) -> Vec<Scope> {
    let mut scopes = Vec::new();
    for ((layer, part), zooms) in wanted {
        for zooms in ranges(zooms) {
            scopes.push(Scope { layer: layer.clone(), part: part.clone(), zooms: Some(zooms) });
        }
    }
    scopes
}

/// Returns ranges that cover these zooms and no others.
fn exact_zooms(zooms: BTreeSet<u8>) -> Vec<Zooms> {
    Zooms::merged(zooms).collect()
}

/// Returns one range from the lowest zoom to the highest, or no range if there are no zooms.
fn one_range(zooms: BTreeSet<u8>) -> Vec<Zooms> {
    match (zooms.first(), zooms.last()) {
        (Some(&min), Some(&max)) => vec![Zooms { min, max }],
        _ => Vec::new(),
    }
}
