//! The rules that look at the keys and values of a layer at one zoom.
//!
//! `key-lost`: a key is gone from a layer at a zoom.
//!
//! Minimum: 20 features, however high `min_features` is.
//!
//! Why it matters: a style that reads it finds nothing.
//!
//! `value-lost`: a class is gone; a key with up to 256 classes now has too many values to count; a key that had too
//! many now has at most 8, or lost a quarter of its classes; or features begin to repeat a key.
//!
//! Minimum: 20 features.
//!
//! Why it matters: a filter on it selects nothing.
//!
//! `type-changed`: a key gains a kind of value (string, number, boolean), or one kind takes over 25% of another's
//! share.
//!
//! Minimum: 20 features.
//!
//! Why it matters: comparisons stop matching.
//!
//! `key-share`: a key keeps under 75% of its share of the layer.
//!
//! Minimum: 20 features.
//!
//! Why it matters: features lost an attribute.
//!
//! `value-share`: a class keeps under 75% of its share of the key, or, outside layers of labels, under 90% of its
//! length or area.
//!
//! Minimum: 20 features and 5% of the key, or 200 features; 5 tile widths or 1.25 tiles, and more if its features only
//! changed class.
//!
//! Why it matters: features changed class.

use std::collections::{BTreeMap, BTreeSet};

use super::identifiers::{Identifiers, has_many_classes};
use super::results::RuleResults;
use super::{Budget, DriftRule, Measure, numbers};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::is_label_layer;
use crate::compare::explain::{Claim, KeyClaim, Spread, Statement, StatementDetail, shown_name};
use crate::compare::facts::{
    Fact, Facts, KeyFacts, KeyReading, LayerFacts, Row, SketchFacts, Unknown, Unlisted, ValueCounts, paired,
};
use crate::snapshot::census::{Amounts, Dimension, Name, Numbers, is_name_key, kind_of_type};

/// If a key had at most this many values, a week of ordinary edits cannot give it too many to count.
const MAX_CATEGORIES: usize = 256;
/// If a key had too many values to count, a week of ordinary edits cannot leave it with this few.
const MAX_COLLAPSED_VALUES: usize = 8;

/// A sample with fewer values than this is too small to draw a conclusion from.
const MIN_SAMPLED_VALUES: u64 = 16;

/// A class must lose this many times `min_length` or `min_area`.
const CLASS_SIZE_MINIMUMS: u64 = 5;
/// If a class shrinks but its features stay in the layer, it must lose at least one part in this many of the whole
/// layer. Without this limit, retagging a single path at a high zoom would be a finding.
const PARTS_OF_LAYER: u64 = 50;
/// A class that loses this many times the minimum is a finding however large its layer is.
const RETAGGED_SIZE_MINIMUMS: u64 = 100;

/// The kinds of value that each key had at any zoom, by layer and key.
pub(super) type OldKinds<'a> = BTreeMap<[&'a Name; 2], BTreeSet<&'static str>>;

pub(super) fn old_kinds(facts: &Facts) -> OldKinds<'_> {
    let mut kinds = OldKinds::new();
    for (_, layer_name, layer) in facts.named_layers() {
        for (key_name, key) in Row::named(&layer.keys).filter(|(_, key)| key.features.old > 0) {
            kinds.entry([layer_name, key_name]).or_default().extend(key.kinds.old.keys());
        }
    }
    kinds
}

/// The rules for the keys of one layer at one zoom.
pub(super) struct KeyRules<'a> {
    pub z: u8,
    pub name: &'a Name,
    pub layer: &'a LayerFacts,
    pub budget: Budget,
    pub old_kinds: &'a OldKinds<'a>,
    pub identifiers: &'a Identifiers,
    /// Whether the zoom has only some of the layer's features. `budget` must then come from [`Budget::when_thinned`].
    pub is_thinned: bool,
    /// The areas of classes are measured as if the tiles were zoomed in by this many levels.
    pub overzoom: u8,
    pub results: &'a mut RuleResults,
}

impl KeyRules<'_> {
    /// Applies the rules to every key of the layer.
    pub fn check(&mut self) {
        if self.layer.repeats_a_key.new && !self.layer.repeats_a_key.old {
            let statement = Statement::new(Some(self.name), self.z, Claim::RepeatedKeys, self.layer.features);
            self.results.report(DriftRule::ValueLost, statement);
        }
        for row in &self.layer.keys {
            match row {
                Row::Named(name, key) => self.check_key(name, key),
                Row::Unlisted(unlisted) => self.check_unlisted(unlisted),
            }
        }
    }

    /// Adds a finding about one key of the layer.
    fn report(&mut self, rule: DriftRule, key: &Name, claim: KeyClaim, figures: Sides<u64>) {
        let claim = Claim::Key { key: key.clone(), claim };
        let detail = StatementDetail { layer_features: self.layer.features, ..StatementDetail::default() };
        self.results.report(rule, Statement { detail, ..Statement::new(Some(self.name), self.z, claim, figures) });
    }

    /// Checks whether the key is gone, then its share and its kinds of value, and then its values.
    fn check_key(&mut self, name: &Name, key: &KeyFacts) {
        if key.features.new == 0 {
            if self.budget.is_enough_for_lost_key(key.features.old) {
                self.report(DriftRule::KeyLost, name, KeyClaim::Removed, key.features);
            }
            return;
        }
        if self.budget.loses_share(key.features, self.layer.features) {
            self.report(DriftRule::KeyShare, name, KeyClaim::Count, key.features);
        }
        let retyped_kinds = self.check_kinds(name, key);
        // At a thinned zoom, chance decides which features are left, so numbers and sizes are not checked. The single
        // values of a measurement are not checked at any zoom, unless they turn out to be codes for classes.
        match &key.reading {
            Fact::Known(_) if self.is_thinned && key.is_measurement => return,
            Fact::Known(_) if self.is_thinned => {}
            Fact::Known(reading) => {
                self.check_numbers(name, key, reading);
                if key.is_measurement && !numbers::are_codes(key, reading, self.budget) {
                    return;
                }
                self.check_value_sizes(name, key, reading, &retyped_kinds);
            }
            Fact::Unknown(why) => {
                self.results.cannot_check(DriftRule::Number, None, self.z, "the ranges of numbers", *why);
                self.results.cannot_check(DriftRule::ValueShare, None, self.z, "the lengths and areas of values", *why);
            }
        }
        match (&key.values.old, &key.values.new) {
            (Fact::Known(old), Fact::Known(new)) => self.check_values(name, key, Sides { old, new }, &retyped_kinds),
            (Fact::Known(old), Fact::Unknown(why)) => self.check_uncounted_values(name, key, old, *why),
            (Fact::Unknown(_), Fact::Known(new)) => self.check_collapsed_values(name, key, new.len()),
            (Fact::Unknown(_), Fact::Unknown(_)) => {}
        }
        if let (Fact::Unknown(_), Fact::Known(distinct)) = (&key.values.old, key.distinct) {
            self.check_many_classes(name, key, distinct);
        }
    }

    /// Checks a key that had too many values to count. If they were classes, a sample shows how many are left.
    fn check_many_classes(&mut self, name: &Name, key: &KeyFacts, distinct: SketchFacts) {
        let Sides { old, new } = distinct.sampled;
        let are_classes = has_many_classes(key, self.budget);
        let has_lost_many = 100.0 * (old - new) as f64 > self.budget.share_percent * old as f64;
        let is_reported = self.results.has_in_key(DriftRule::ValueLost, self.name, name, self.z);
        if are_classes && has_lost_many && old >= MIN_SAMPLED_VALUES && !self.is_thinned && !is_reported {
            self.report(DriftRule::ValueLost, name, KeyClaim::ValuesLost, distinct.estimated);
        }
    }

    /// Applies the rule `number`.
    fn check_numbers(&mut self, name: &Name, key: &KeyFacts, reading: &KeyReading) {
        let is_damaged = |figures: &Sides<Numbers>| numbers::is_damaged(*figures, key.is_measurement, self.budget);
        if let Some(figures) = reading.numbers.both().filter(is_damaged) {
            let detail = StatementDetail { numbers: Some(figures.map(Spread::from)), ..StatementDetail::default() };
            let claim = Claim::Key { key: name.clone(), claim: KeyClaim::Numbers };
            let statement = Statement::new(Some(self.name), self.z, claim, Sides::same(key.features.new));
            let detail = detail.with_examples(key.changed_examples().into_iter().take(1));
            self.results.report(DriftRule::Number, Statement { detail, ..statement });
        }
    }

    /// Checks the length and area of each class. A few long roads or large woods can be a large part of the map, so
    /// counting features is not enough.
    fn check_value_sizes(&mut self, name: &Name, key: &KeyFacts, reading: &KeyReading, retyped_kinds: &[&str]) {
        // A layer of labels has a line only while that line has a name, and it repeats what another layer has.
        if is_label_layer(&lossy(self.name)) {
            return;
        }
        // If the amounts are unknown, the rule `amount` warns that lengths and areas were not checked.
        let Fact::Known(layer) = self.layer.amounts else { return };
        for (value, tallies) in &reading.tallies {
            let amounts = tallies.map(|tally| tally.amounts);
            let features = amounts.map(|amounts| amounts.features);
            let is_reported_by_count = features.new == 0 && self.budget.is_enough(features.old)
                || self.budget.value_loses_share(features, key.features);
            if is_reported_by_count
                || retyped_kinds.contains(&kind_of_type(value.type_name()))
                || self.identifiers.has_value(name, value)
            {
                continue;
            }
            if self.has_shrunk(Dimension::Length, amounts, layer) {
                let length = amounts.map(|amounts| amounts.length);
                self.report(DriftRule::ValueShare, name, KeyClaim::ValueLength(value.clone()), length);
            } else if self.has_shrunk(Dimension::Area, amounts, layer) {
                let area = amounts.map(|amounts| amounts.area);
                self.report(DriftRule::ValueShare, name, KeyClaim::ValueArea(value.clone()), area);
            }
        }
    }

    /// Returns the size of some features in one dimension. Only an area is scaled by `overzoom`.
    fn size(&self, amounts: Amounts, dimension: Dimension) -> u64 {
        match dimension {
            Dimension::Area => amounts.zoomed_in(self.overzoom).area,
            Dimension::Points | Dimension::Length => amounts.of(dimension),
        }
    }

    /// Whether a class lost more of its length or area than its layer did, and enough for a finding.
    fn has_shrunk(&self, dimension: Dimension, class: Sides<Amounts>, layer: Sides<Amounts>) -> bool {
        let class = class.map(|amounts| self.size(amounts, dimension));
        let layer = layer.map(|amounts| self.size(amounts, dimension));
        let shortfall = Budget::shortfall(class, layer);
        let reaches = |minimums: u64| self.budget.minimums.reached_by(Measure::of(dimension), shortfall / minimums);
        // If the layer lost much less than the class did, the features are still there under another value.
        let is_retagged = layer.old.saturating_sub(layer.new) < shortfall / 2;
        let is_large = !is_retagged || shortfall >= layer.old / PARTS_OF_LAYER || reaches(RETAGGED_SIZE_MINIMUMS);
        let is_over_percent = self.budget.is_over_percent(Sides { old: class.new + shortfall, new: class.new });
        is_over_percent && is_large && reaches(CLASS_SIZE_MINIMUMS)
    }

    /// Applies the rule `type-changed`. Returns the kinds of value that were replaced by another kind. Their single
    /// values need no findings of their own.
    fn check_kinds(&mut self, name: &Name, key: &KeyFacts) -> Vec<&'static str> {
        let kinds: Vec<_> = paired(key.kinds.as_ref()).collect();
        let fallen = kinds.iter().filter(|(_, counts)| self.budget.loses_share(*counts, key.features));
        let fallen: Vec<&'static str> = fallen.map(|(kind, _)| **kind).collect();
        let known = self.old_kinds.get(&[self.name, name]);
        let mut is_retyped = false;
        for (kind, counts) in kinds.into_iter().filter(|(_, counts)| counts.new > counts.old) {
            // A kind is new only if the key had it at no zoom.
            let is_new = known.is_some_and(|known| !known.contains(kind));
            if (is_new || !fallen.is_empty()) && self.budget.is_enough(counts.new - counts.old) {
                self.report(DriftRule::TypeChanged, name, KeyClaim::TypeCount(kind), counts);
                is_retyped = true;
            }
        }
        if is_retyped { fallen } else { Vec::new() }
    }

    /// Checks a key that had very many values, and now has this many `values`.
    pub(super) fn check_collapsed_values(&mut self, name: &Name, key: &KeyFacts, values: usize) {
        if (1..=MAX_COLLAPSED_VALUES).contains(&values) && self.budget.is_enough(key.features.new) {
            self.report(DriftRule::ValueLost, name, KeyClaim::FewValues(values as u64), key.features);
        }
    }

    /// Checks each value of a key whose values are counted on both sides.
    fn check_values(&mut self, name: &Name, key: &KeyFacts, values: Sides<&ValueCounts>, retyped_kinds: &[&str]) {
        // Single identifiers are skipped below, so this catches the loss of nearly all of them.
        if self.identifiers.has_key(name) && values.old.len() > 2 * MAX_COLLAPSED_VALUES {
            self.check_collapsed_values(name, key, values.new.len());
        }
        for (value, counts) in paired(values) {
            if retyped_kinds.contains(&kind_of_type(value.type_name())) || self.identifiers.has_value(name, value) {
                continue;
            }
            if counts.new == 0 && self.budget.is_enough(counts.old) {
                self.report(DriftRule::ValueLost, name, KeyClaim::ValueRemoved(value.clone()), counts);
            } else if self.budget.value_loses_share(counts, key.features) {
                self.report(DriftRule::ValueShare, name, KeyClaim::ValueCount(value.clone()), counts);
            }
        }
    }

    /// Checks a key whose `old` values were counted, and whose new values are not.
    fn check_uncounted_values(&mut self, name: &Name, key: &KeyFacts, old: &ValueCounts, why: Unknown) {
        if self.is_thinned || self.identifiers.has_key(name) {
            return;
        }
        if old.len() <= MAX_CATEGORIES && key.repeats_values(old) && self.budget.is_enough(key.features.old) {
            self.report(DriftRule::ValueLost, name, KeyClaim::Uncounted(old.len() as u64), key.features);
        } else if old.values().any(|&features| self.budget.is_enough(features)) {
            let what = format!("the values of {}", shown_name(name));
            self.results.cannot_check(DriftRule::ValueLost, Some(self.name), self.z, &what, why);
        }
    }

    /// Checks the keys that are beyond the census's limit, of which only the total number of attributes is known.
    pub fn check_unlisted(&mut self, unlisted: &Unlisted) {
        if unlisted.is_kept == Fact::Known(true) {
            return;
        }
        // Name keys are skipped, because the keys of rare languages often push each other over the limit.
        for (key, &features) in &unlisted.crowded_out {
            if !is_name_key(key) && self.budget.is_enough_for_lost_key(features) {
                self.report(DriftRule::KeyLost, key, KeyClaim::Unlisted, Sides::same(features));
            }
        }
        // Any decrease of the total could be the loss of one whole key.
        if self.budget.is_enough_for_lost_key(Budget::shortfall(unlisted.count, self.layer.features)) {
            let statement = Statement::new(Some(self.name), self.z, Claim::OtherKeys, unlisted.count);
            self.results.report(DriftRule::KeyLost, statement);
        } else {
            self.results.cannot_check(DriftRule::KeyLost, Some(self.name), self.z, "some keys", Unknown::TooManyNames);
        }
    }
}
