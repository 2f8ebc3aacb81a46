//! Finds the losses between two builds of the same data. They make the impact of a change `breaking`.
//!
//! A *loss* is any of these, at one zoom:
//!
//! - a layer, a key or a counted value that is gone, however few features it had. A rename is a loss of the old name;
//! - a layer, a key or a value whose points, length or area shrank by more than its budget in `drift.toml`;
//! - more lost names in a layer than that budget allows, or a key that had many values and now has only a few;
//! - a key whose values changed from one kind to another, such as from numbers to strings;
//! - a tile that had content, and is now absent or empty.

use std::collections::{BTreeMap, BTreeSet};

use super::identifiers::Identifiers;
use super::keys::KeyRules;
use super::results::RuleResults;
use super::{Budget, Budgets, DriftRule, Measure, labels, layers};
use crate::base::support::sides::Sides;
use crate::compare::explain::{Claim, Explanation, KeyClaim, Statement, StatementDetail, shown_name};
use crate::compare::facts::{Fact, Facts, KeyFacts, LayerFacts, Row, TileFacts, Unknown, ZoomFacts, paired};
use crate::snapshot::census::{Amounts, Dimension, LayerChange, Name, is_name_key, kind_of_type};

/// Everything that the new build lost.
pub(crate) struct Losses {
    /// The losses before they are merged, so each is about one zoom.
    pub statements: Vec<Statement>,
    /// The layers and zooms at which the census has too little detail to rule out a loss.
    pub unchecked: BTreeSet<(Name, u8)>,
    /// The warnings about what could not be checked.
    pub warnings: Vec<String>,
}

impl Budget {
    /// Whether a figure fell by more than the budget.
    fn is_loss(&self, measure: Measure, figures: Sides<u64>) -> bool {
        figures.new < figures.old && self.is_exceeded(measure, figures)
    }

    /// Returns the first dimension in which a part shrank by more than the budget.
    ///
    /// If its `whole` did too, that loss is already reported. The part then counts only if it shrank even more.
    fn shrunken_dimension(&self, part: Sides<Amounts>, whole: Sides<Amounts>) -> Option<Dimension> {
        Dimension::ALL.into_iter().find(|&dimension| {
            let measure = Measure::of(dimension);
            let [mut sizes, whole] = [part, whole].map(|amounts| amounts.map(|side| side.of(dimension)));
            if self.is_loss(measure, whole) {
                sizes.old = sizes.new + Self::shortfall(sizes, whole);
            }
            self.is_loss(measure, sizes)
        })
    }
}

/// Looks for the losses in one layer that both sides have at one zoom.
struct LayerLosses<'a> {
    rules: KeyRules<'a>,
    /// Whether every fact that could show a loss was known.
    is_checked: bool,
}

impl LayerLosses<'_> {
    fn report(&mut self, claim: Claim, figures: Sides<u64>) {
        self.report_with(claim, figures, StatementDetail::default());
    }

    /// Records a loss. Only the statement is kept in the end, so the rule that it is filed under does not matter.
    fn report_with(&mut self, claim: Claim, figures: Sides<u64>, detail: StatementDetail) {
        let KeyRules { z, name, layer, .. } = self.rules;
        let detail = StatementDetail { layer_features: layer.features, ..detail };
        let statement = Statement { detail, ..Statement::new(Some(name), z, claim, figures) };
        self.rules.results.report(DriftRule::Amount, statement);
    }

    fn report_in_key(&mut self, key: &Name, claim: KeyClaim, figures: Sides<u64>) {
        self.report(Claim::Key { key: key.clone(), claim }, figures);
    }

    fn check(&mut self) {
        let layer = self.rules.layer;
        let amounts = self.check_amounts(layer);
        // If a name key is gone, that loss already covers its names.
        let loses_name_key = Row::named(&layer.keys).any(|(key, facts)| is_name_key(key) && facts.features.new == 0);
        if matches!(layer.reading, Fact::Known(_)) && !loses_name_key {
            let KeyRules { z, name, budget, .. } = self.rules;
            labels::check_names(z, name, layer, budget, self.rules.results);
        }
        if layer.repeats_a_key.new && !layer.repeats_a_key.old {
            self.report(Claim::RepeatedKeys, layer.features);
        }
        for row in &layer.keys {
            match row {
                Row::Named(name, key) if key.features.old > 0 && key.features.new > 0 => {
                    self.check_key(name, key, amounts)
                }
                // The explanation has the statement for a key that is gone.
                Row::Named(..) => {}
                Row::Unlisted(unlisted) => {
                    self.is_checked &= unlisted.is_kept == Fact::Known(true);
                    self.rules.check_unlisted(unlisted);
                }
            }
        }
    }

    /// Returns the layer's amounts, which are zero if they are not known.
    fn check_amounts(&mut self, layer: &LayerFacts) -> Sides<Amounts> {
        let budget = self.rules.budget;
        let Fact::Known(amounts) = layer.amounts else {
            self.is_checked = false;
            if budget.is_loss(Measure::Features, layer.features) {
                self.report(Claim::Features, layer.features);
            }
            return Sides::default();
        };
        if let Some(dimension) = budget.shrunken_dimension(amounts, Sides::default()) {
            let sizes = amounts.map(|amounts| amounts.of(dimension));
            match dimension {
                Dimension::Points if sizes == layer.features => self.report(Claim::Features, sizes),
                Dimension::Points => self.report(Claim::PointsInside, sizes),
                Dimension::Length => self.report(Claim::Length, sizes),
                Dimension::Area => self.report(Claim::Area, sizes),
            }
        }
        amounts
    }

    /// Checks a key that both sides have: first the amounts of its features, then its kinds of value, then its values.
    fn check_key(&mut self, name: &Name, key: &KeyFacts, layer_amounts: Sides<Amounts>) {
        let budget = self.rules.budget;
        // The values are compared with `whole`. If the key itself shrank, that is the key's amounts, so that each of
        // its values does not report the same loss again.
        let mut whole = layer_amounts;
        match key.amounts {
            Fact::Known(amounts) => {
                if let Some(dimension) = budget.shrunken_dimension(amounts, layer_amounts) {
                    let sizes = amounts.map(|amounts| amounts.of(dimension));
                    match dimension {
                        Dimension::Points => self.report_in_key(name, KeyClaim::Count, key.features),
                        Dimension::Length => self.report_in_key(name, KeyClaim::Length, sizes),
                        Dimension::Area => self.report_in_key(name, KeyClaim::Area, sizes),
                    }
                    whole = amounts;
                }
            }
            // Merging lines lowers every count, so only the key's share of the layer can be checked.
            Fact::Unknown(_) if budget.loses_share(key.features, self.rules.layer.features) => {
                self.report_in_key(name, KeyClaim::Count, key.features);
            }
            Fact::Unknown(_) => {}
        }
        let retyped_kind = self.check_kinds(name, key);
        self.check_values(name, key, whole, retyped_kind);
    }

    /// Checks for a change of type. Returns the kind of value that was replaced, whose single values need no findings.
    fn check_kinds(&mut self, name: &Name, key: &KeyFacts) -> Option<&'static str> {
        let (&old, _) = paired(key.kinds.as_ref()).find(|(_, counts)| counts.new < counts.old)?;
        let (&new, counts) = paired(key.kinds.as_ref()).find(|(_, counts)| counts.new > counts.old)?;
        // Where a key had both kinds already, their counts also move when lines are merged or features are added.
        let keeps_holders = matches!(key.kept, Fact::Known(kept) if kept.holders);
        if counts.old > 0 && !keeps_holders && key.kinds.new.contains_key(old) {
            return None;
        }
        let claim = Claim::Key { key: name.clone(), claim: KeyClaim::Type(Sides { old, new }) };
        let detail = StatementDetail::default().with_examples(key.changed_examples().into_iter().take(1));
        self.report_with(claim, Sides::same(counts.new - counts.old), detail);
        Some(old)
    }

    /// Finds the values that are gone, and the classes that shrank. The values of `retyped_kind` are skipped.
    fn check_values(&mut self, name: &Name, key: &KeyFacts, whole: Sides<Amounts>, retyped_kind: Option<&str>) {
        let budget = self.rules.budget;
        let counts = match (&key.values.old, &key.values.new) {
            (Fact::Known(old), Fact::Known(new)) => Sides { old, new },
            (Fact::Known(old), Fact::Unknown(why)) => {
                return self.check_uncounted(name, key, old.len(), old.values().max().copied(), *why);
            }
            (Fact::Unknown(_), Fact::Known(new)) => return self.rules.check_collapsed_values(name, key, new.len()),
            // The key has ids or names, whose single values are not counted on either side.
            (Fact::Unknown(_), Fact::Unknown(_)) => return,
        };
        for (value, counts) in paired(counts).filter(|(value, _)| Some(kind_of_type(value.type_name())) != retyped_kind)
        {
            match &key.reading {
                _ if counts.new == 0 => self.report_in_key(name, KeyClaim::ValueRemoved(value.clone()), counts),
                Fact::Known(reading) => {
                    let amounts = reading.tallies[value].map(|tally| tally.amounts);
                    if let Some(dimension) = budget.shrunken_dimension(amounts, whole) {
                        let (claim, figures) = KeyClaim::of_class_size(value, dimension, amounts);
                        self.report_in_key(name, claim, figures);
                    }
                }
                Fact::Unknown(_) if budget.value_loses_share(counts, key.features) => {
                    self.report_in_key(name, KeyClaim::ValueCount(value.clone()), counts);
                }
                Fact::Unknown(_) => {}
            }
        }
    }

    /// Checks a key that had this many `values`, and now has too many to count. That is a loss if they were classes.
    /// They count as classes if `commonest`, the count of the most common value, is large. Otherwise they were ids.
    fn check_uncounted(&mut self, name: &Name, key: &KeyFacts, values: usize, commonest: Option<u64>, why: Unknown) {
        if commonest.is_some_and(|features| self.rules.budget.is_enough(features)) {
            self.report_in_key(name, KeyClaim::Uncounted(values as u64), key.features);
        } else {
            let what = format!("whether a value of {} is gone", shown_name(name));
            self.rules.results.cannot_check(DriftRule::ValueLost, Some(self.rules.name), self.rules.z, &what, why);
        }
    }
}

/// Finds the losses in a layer that changed at zoom `z`. Returns whether every fact that could show one was known.
fn check_layer(
    z: u8,
    zoom: &ZoomFacts,
    name: &Name,
    layer: &LayerFacts,
    budget: Budget,
    results: &mut RuleResults,
) -> bool {
    // Both builds have the same data, so there is no need to allow for thinning or for identifiers that change.
    let old_kinds = &BTreeMap::new();
    let identifiers = &Identifiers::default();
    let rules = KeyRules { z, name, layer, budget, old_kinds, identifiers, is_thinned: false, overzoom: 0, results };
    // A layer that shares its name with another in some tile may be hidden by that one.
    let mut losses = LayerLosses { rules, is_checked: !zoom.repeats_a_layer.new };
    losses.check();
    losses.is_checked
}

impl Losses {
    /// Finds all the losses. `tiles` must have the facts of each zoom at which a tile may have been lost.
    pub fn of(facts: &Facts, explanation: &Explanation, tiles: &BTreeMap<u8, TileFacts>, budgets: &Budgets) -> Self {
        let mut results = RuleResults::default();
        let mut unchecked = BTreeSet::new();
        for (&z, zoom) in &facts.0 {
            if zoom.repeats_a_layer.new && !zoom.repeats_a_layer.old {
                results.report(DriftRule::LayerLost, Statement::new(None, z, Claim::RepeatedLayers, Sides::default()));
            }
            for row in &zoom.layers {
                match row {
                    Row::Named(name, layer) if layer.is_present == Sides::same(true) && !layer.is_unchanged() => {
                        let is_checked = check_layer(z, zoom, name, layer, budgets.of_layer(Some(name)), &mut results);
                        if !is_checked {
                            unchecked.insert((name.clone(), z));
                        }
                    }
                    Row::Named(..) => {}
                    Row::Unlisted(unlisted) => {
                        layers::check_unlisted(z, unlisted, budgets.of_layer(None), &mut results)
                    }
                }
            }
        }
        let warnings = results.warnings(&[]);
        let mut statements: Vec<Statement> = explanation.absences().cloned().collect();
        statements.extend(results.findings.into_iter().map(|finding| finding.statement));
        for (&z, tiles) in tiles.iter().filter(|(_, tiles)| tiles.lost > 0) {
            let figures = Sides { old: tiles.filled, new: tiles.filled - tiles.lost };
            statements.push(Statement::new(None, z, Claim::TilesLost, figures));
        }
        Self { statements, unchecked, warnings }
    }

    /// Returns the losses that each layer's totals show, for a baseline that has no census.
    pub fn in_totals(layers: &[LayerChange], budgets: &Budgets) -> Vec<Statement> {
        let mut statements = Vec::new();
        for change in layers {
            let name = Name::from(change.layer.as_bytes());
            let features = Sides { old: change.old.features, new: change.new.features };
            if change.new.tiles == 0 {
                statements.push(Statement::new(Some(&name), change.z, Claim::LayerRemoved, features));
            } else if budgets.of_layer(Some(&name)).is_loss(Measure::Features, features) {
                statements.push(Statement::new(Some(&name), change.z, Claim::Features, features));
            }
        }
        statements
    }
}
