//! Tests the differences between two censuses against the scopes in which they were expected.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::classes::KeyClasses;
use super::scope::{LayerPart, Trend};
use super::statement::merged;
use super::{Claim, Explanation, KeyClaim, LayerDifference, LossCheck, Scope, Statement, shown_name};
use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::compare::facts::{Fact, LabelFate};
use crate::snapshot::census::{Amounts, Name, is_name_key};

/// The result of testing a change against the scopes of `--expect`.
#[derive(Clone, Debug)]
pub(crate) struct ScopeResults {
    pub scopes: Vec<Scope>,
    /// What changed outside every scope.
    pub unexpected: Vec<Statement>,
    /// The scopes in which nothing changed.
    pub unmet: Vec<Scope>,
    /// The reasons why the census cannot prove that some unexpected changes lie within the scopes, although they may.
    pub unprovable: BTreeSet<String>,
}

impl ScopeResults {
    /// Whether everything that changed was expected, and something changed in every scope.
    pub fn is_met(&self) -> bool {
        self.unexpected.is_empty() && self.unmet.is_empty()
    }

    /// Whether the scopes allow all that changed in a statement's layer, at each of its zooms.
    pub fn allows(&self, statement: &Statement) -> bool {
        // A statement about whole tiles concerns every layer.
        let is_in_layer = |other: &Statement| statement.layer.is_none() || other.is_about(&statement.layer);
        !self.unexpected.iter().any(|other| is_in_layer(other) && other.shares_a_zoom(statement))
    }
}

impl LayerDifference {
    /// Returns the parts that the scopes allow to change in this layer at this zoom.
    fn allowed_parts<'a>(&self, scopes: &'a [Scope]) -> BTreeSet<&'a LayerPart> {
        scopes.iter().filter(|scope| scope.reaches(self.layer.as_deref(), self.z)).map(|scope| &scope.part).collect()
    }

    /// Returns the parts that allow a change of coordinates. One-way arrows depend on the direction of lines, so
    /// reversed lines need their own scope.
    pub(super) fn geometry_parts(&self) -> Vec<LayerPart> {
        let mut parts = Vec::new();
        if !self.only.direction {
            parts.push(LayerPart::Geometry);
        }
        if self.touched.direction {
            parts.push(LayerPart::Direction);
        }
        parts
    }

    /// Returns the parts that allow a change with no loss. Reversed lines need their own scope here too.
    pub(super) fn more_parts(&self) -> Vec<LayerPart> {
        if self.touched.direction { vec![LayerPart::More, LayerPart::Direction] } else { vec![LayerPart::More] }
    }

    /// Whether these parts allow the whole difference. This decides the verdict, so each case needs a proof that
    /// nothing outside the parts changed.
    fn is_allowed(&self, parts: &BTreeSet<&LayerPart>) -> bool {
        parts.contains(&LayerPart::Whole)
            || self.loss == LossCheck::RuledOut && self.more_parts().iter().all(|part| parts.contains(part))
            || self.is_allowed_by_classes(parts)
            || self.only.geometry && self.geometry_parts().iter().all(|part| parts.contains(part))
            || self.only.ids && parts.contains(&LayerPart::Ids)
            || self.only.keys && self.keys.iter().all(|key| parts.contains(&LayerPart::Key(key.clone())))
    }

    /// Whether any of this difference may lie in the scope. A scope that no difference lies in is unmet.
    fn is_in(&self, scope: &Scope) -> bool {
        let touches_part = match &scope.part {
            LayerPart::Whole => true,
            LayerPart::More => self.layer.is_some(),
            LayerPart::Class { key, value, .. } => self.touches_class(key, value),
            LayerPart::Geometry => self.touched.geometry,
            LayerPart::Direction => self.touched.direction || self.touched.geometry,
            LayerPart::Ids => self.touched.ids,
            LayerPart::Key(key) => self.keys.contains(key),
        };
        touches_part && scope.reaches(self.layer.as_deref(), self.z)
    }

    /// Returns the changed classes of each key that these parts name in a class scope, if the classes are known.
    fn named_classes<'a>(&'a self, parts: &BTreeSet<&LayerPart>) -> Vec<(&'a Name, &'a KeyClasses)> {
        let Fact::Known(classes) = &self.classes else { return Vec::new() };
        let mut named = Vec::new();
        for (key, key_classes) in &classes.keys {
            if let Fact::Known(key_classes) = key_classes
                && class_keys(parts).contains(key)
            {
                named.push((key, key_classes));
            }
        }
        named
    }

    /// Finds a key whose classes contain every change, and for which these parts allow the change in each class.
    fn proving_classes<'a>(&'a self, parts: &BTreeSet<&LayerPart>) -> Option<(&'a Name, &'a KeyClasses)> {
        self.named_classes(parts).into_iter().find(|(key, classes)| {
            let mut changed = classes.changed.iter();
            classes.contain_every_change && changed.all(|(value, amounts)| allows_class(parts, key, value, *amounts))
        })
    }

    /// Whether class scopes allow the difference. Any class scope allows a change of only the order of features.
    fn is_allowed_by_classes(&self, parts: &BTreeSet<&LayerPart>) -> bool {
        let keeps_features = matches!(&self.classes, Fact::Known(classes) if classes.keeps_features);
        keeps_features && class_keys(parts).next().is_some() || self.proving_classes(parts).is_some()
    }

    /// Returns a statement for each class that changed in a way that these parts do not allow. Only the keys that the
    /// parts name are considered.
    fn classes_outside(&self, parts: &BTreeSet<&LayerPart>) -> Vec<Statement> {
        let mut statements = Vec::new();
        for (key, classes) in self.named_classes(parts) {
            for (value, amounts) in &classes.changed {
                if !allows_class(parts, key, value, *amounts) {
                    statements.push(Statement::of_class(self.layer.as_ref(), self.z, key, value, *amounts));
                }
            }
        }
        statements
    }

    /// Whether a class changed, or may have changed.
    fn touches_class(&self, key: &Name, value: &Value<'static>) -> bool {
        match &self.classes {
            Fact::Known(classes) => match classes.keys.get(key) {
                Some(Fact::Known(key_classes)) => key_classes.changed.contains_key(value),
                Some(Fact::Unknown(_)) => true,
                None => false,
            },
            Fact::Unknown(_) => self.layer.is_some(),
        }
    }

    /// Says why the census cannot prove that the difference lies within these parts, although it may.
    fn why_unprovable(&self, parts: &BTreeSet<&LayerPart>) -> Option<String> {
        let has_key_or_ids = parts.iter().any(|part| matches!(part, LayerPart::Key(_) | LayerPart::Ids));
        if parts.contains(&LayerPart::Geometry) && has_key_or_ids && self.touched.geometry {
            return Some("to allow a change of both geometry and attributes, use a scope for the whole layer".into());
        }
        let layer = shown_name(self.layer.as_ref()?);
        if parts.contains(&LayerPart::More) && self.loss == LossCheck::Possible {
            return Some(format!(
                "it cannot be proved that {layer} lost nothing, so `:more` does not allow its change"
            ));
        }
        let key = class_keys(parts).next()?;
        let why = match &self.classes {
            Fact::Known(classes) => match classes.keys.get(key) {
                Some(Fact::Unknown(why)) => why,
                _ if class_keys(parts).all_equal() => return None,
                _ => return Some(format!("the KEY=VALUE scopes for {layer} at one zoom must all use the same key")),
            },
            Fact::Unknown(why) => why,
        };
        Some(format!("it cannot be proved which classes of {layer} changed, since {why}"))
    }
}

/// Iterates over the key of each class that the parts name.
fn class_keys<'a>(parts: &BTreeSet<&'a LayerPart>) -> impl Iterator<Item = &'a Name> {
    parts.iter().filter_map(|part| if let LayerPart::Class { key, .. } = part { Some(key) } else { None })
}

/// Whether one of the parts names this class, with a trend that allows the change in its amounts.
fn allows_class(parts: &BTreeSet<&LayerPart>, key: &Name, value: &Value<'static>, amounts: Sides<Amounts>) -> bool {
    parts.iter().any(|part| match part {
        LayerPart::Class { key: own_key, value: own, trend } => own_key == key && own == value && trend.allows(amounts),
        _ => false,
    })
}

impl Scope {
    /// Whether the scope covers the statement's layer at every zoom of the statement.
    fn reaches_all_of(&self, statement: &Statement) -> bool {
        statement.zooms.iter().all(|&z| self.reaches(statement.layer.as_deref(), z))
    }

    /// Whether the scope names the key or value that a statement is about, and allows the direction of its change.
    pub fn names_subject_of(&self, statement: &Statement) -> bool {
        let Some((changed_key, claim)) = statement.key() else { return false };
        let is_named = match &self.part {
            LayerPart::Key(key) => key == changed_key,
            LayerPart::Class { key, value, trend } => {
                let is_fall = statement.figures.new < statement.figures.old;
                let is_opposite = *trend == if is_fall { Trend::More } else { Trend::Less };
                key == changed_key && claim.value() == Some(value) && !is_opposite
            }
            LayerPart::Whole | LayerPart::Geometry | LayerPart::Direction | LayerPart::Ids | LayerPart::More => false,
        };
        is_named && self.reaches_all_of(statement)
    }

    /// Whether, at some zoom of the statement, the scopes have `LAYER:more` but no scope for the whole layer. They may
    /// then allow the statement only because of `:more`.
    pub fn rely_on_more(scopes: &[Self], statement: &Statement) -> bool {
        statement.zooms.iter().any(|&z| {
            let reaching = scopes.iter().filter(|scope| scope.reaches(statement.layer.as_deref(), z));
            let parts: Vec<&LayerPart> = reaching.map(|scope| &scope.part).collect();
            parts.contains(&&LayerPart::More) && !parts.contains(&&LayerPart::Whole)
        })
    }
}

impl Statement {
    pub fn shares_a_zoom(&self, other: &Self) -> bool {
        self.zooms.iter().any(|zoom| other.zooms.contains(zoom))
    }

    /// Whether the statement is about this layer. A rename is about both of its layers.
    fn is_about(&self, layer: &Option<Name>) -> bool {
        self.layer == *layer || matches!(&self.claim, Claim::LayerRenamed { to } if Some(to) == layer.as_ref())
    }

    /// Whether the statement, which must be about one zoom, describes this difference.
    fn describes(&self, difference: &LayerDifference) -> bool {
        self.zooms[0] == difference.z && self.is_about(&difference.layer)
    }

    /// Whether the statement is about one of these parts. This only chooses what to report, and decides no verdict.
    fn is_within(&self, parts: &BTreeSet<&LayerPart>) -> bool {
        let has_key = |key: &Name| parts.contains(&LayerPart::Key(key.clone()));
        match &self.claim {
            Claim::Key { key, claim: KeyClaim::Renamed { to } } => has_key(key) && has_key(to),
            Claim::Key { claim: KeyClaim::ValueLength(_) | KeyClaim::ValueArea(_), .. }
            | Claim::Label { claim: LabelFate::Moved, .. }
            | Claim::Geometry
            | Claim::Length
            | Claim::Area
            | Claim::LongSegments
            | Claim::PointsInside => parts.contains(&LayerPart::Geometry),
            Claim::Key { key, .. } => has_key(key),
            Claim::NamesLost | Claim::Label { .. } => {
                parts.iter().any(|part| matches!(part, LayerPart::Key(key) if is_name_key(key)))
            }
            Claim::Direction => parts.contains(&LayerPart::Direction),
            Claim::Ids => parts.contains(&LayerPart::Ids),
            _ => false,
        }
    }
}

/// How much was removed from each layer of the tiles under a `:less` scope, by layer and zoom.
pub(crate) type Removals = BTreeMap<(Name, u8), Amounts>;

impl Explanation {
    /// Tests every difference against the scopes.
    pub fn against(&self, scopes: Vec<Scope>) -> ScopeResults {
        let mut unexpected = Vec::new();
        let mut unprovable = BTreeSet::new();
        for difference in &self.differences {
            let parts = difference.allowed_parts(&scopes);
            if !difference.is_allowed(&parts) {
                unprovable.extend(difference.why_unprovable(&parts));
                unexpected.extend(self.statements_outside(difference, &parts));
            }
        }
        // A rename is about two layers, so two differences may name it.
        let unexpected =
            unexpected.iter().unique_by(|it| (&it.layer, it.zooms[0], it.figures, format!("{:?}", it.claim)));
        let is_unmet = |scope: &&Scope| !self.differences.iter().any(|difference| difference.is_in(scope));
        ScopeResults {
            unexpected: merged(unexpected),
            unmet: scopes.iter().filter(is_unmet).cloned().collect(),
            scopes,
            unprovable,
        }
    }

    /// Returns the statements that show why these parts do not allow a difference.
    fn statements_outside(&self, difference: &LayerDifference, parts: &BTreeSet<&LayerPart>) -> Vec<Statement> {
        let of_classes = difference.classes_outside(parts);
        if !of_classes.is_empty() {
            return of_classes;
        }
        if parts.contains(&LayerPart::More) {
            let losses = self.losses.iter().filter(|loss| loss.describes(difference)).cloned().collect_vec();
            if !losses.is_empty() {
                return losses;
            }
        }
        let mut own = self.statements.iter().filter(|statement| statement.describes(difference)).cloned().collect_vec();
        // If nothing was lost, `:more` can only have failed because lines were reversed.
        if parts.contains(&LayerPart::More) && difference.loss == LossCheck::RuledOut {
            own.retain(|statement| statement.claim == Claim::Direction);
        }
        assert!(!own.is_empty(), "every difference has a statement");
        let outside: Vec<Statement> = own.iter().filter(|statement| !statement.is_within(parts)).cloned().collect();
        // Every statement may lie in a scope, while the census still cannot prove that nothing else changed.
        if outside.is_empty() { own } else { outside }
    }

    /// Returns the amounts that were removed from the classes that the scopes allow to shrink with `:less`.
    pub fn removals_under(&self, scopes: &[Scope]) -> Removals {
        let mut removals = Removals::new();
        for difference in &self.differences {
            let Some(layer) = &difference.layer else { continue };
            let parts = difference.allowed_parts(scopes);
            let Some((key, classes)) = difference.proving_classes(&parts) else { continue };
            for (value, amounts) in &classes.changed {
                if parts.contains(&LayerPart::Class { key: key.clone(), value: value.clone(), trend: Trend::Less }) {
                    removals.entry((layer.clone(), difference.z)).or_default().add(amounts.old.beyond(amounts.new), 1);
                }
            }
        }
        removals
    }
}
