//! Guesses from a style's text which of its layers read a change, and which of them it breaks.

use std::collections::{BTreeMap, BTreeSet};

use super::judged::Judged;
use super::{Budget, DriftRule, Finding, Measure, layers};
use crate::base::feature::Value;
use crate::base::support::text::lossy;
use crate::compare::explain::{Claim, KeyClaim, Statement};
use crate::compare::facts::Facts;
use crate::snapshot::census::Name;
use crate::snapshot::map_style::{MapStyle, Painter};

/// A part of the tiles that a style layer may read.
struct Target<'a> {
    layer: Option<&'a [u8]>,
    zooms: &'a [u8],
    key: Option<&'a [u8]>,
    value: Option<&'a Value<'static>>,
}

impl<'a> Target<'a> {
    fn of(statement: &'a Statement) -> Self {
        let key = statement.key();
        Self {
            layer: statement.layer.as_deref(),
            zooms: &statement.zooms,
            key: key.map(|(key, _)| &**key),
            value: key.and_then(|(_, claim)| claim.value()),
        }
    }

    /// The style layers that draw its layer at its zooms.
    fn drawn_by<'s>(&self, style_layers: &'s [Painter], deepest: u8) -> impl Iterator<Item = &'s Painter> {
        let is_drawn = move |style_layer: &&Painter| {
            self.layer.is_none_or(|layer| style_layer.source_layer.as_bytes() == layer)
                && self.zooms.iter().any(|&z| style_layer.reads_zoom(z, deepest))
        };
        style_layers.iter().filter(is_drawn)
    }

    /// Whether the style layer names the key, and singles out the value.
    fn is_named_by(&self, style_layer: &Painter) -> bool {
        match (self.key.map(lossy), self.value) {
            (None, _) => true,
            (Some(key), None) => style_layer.names_key(&key),
            (Some(key), Some(value)) => style_layer.literals_for(&key).any(|literal| literal.matches(value)),
        }
    }

    /// Any layer that reads the key may be moved by any of its values, as through `!=`.
    fn readers(&self, style: &MapStyle, deepest: u8) -> BTreeSet<String> {
        let may_read = |style_layer: &&Painter| self.key.is_none_or(|key| style_layer.may_read_key(&lossy(key)));
        let reading = self.drawn_by(&style.painters, deepest).filter(may_read);
        reading.map(|style_layer| style_layer.id.clone()).collect()
    }
}

/// That of the old side, if it has any layer.
fn deepest_zoom(facts: &Facts) -> u8 {
    let old = facts.named_layers().filter(|(_, _, layer)| layer.is_present.old).map(|(z, ..)| z).max();
    old.or(facts.0.keys().last().copied()).unwrap_or(0)
}

/// The ids of the style layers that may read what a statement is about, under its old name or its new one.
pub(crate) fn readers(statement: &Statement, style: &MapStyle, facts: &Facts) -> BTreeSet<String> {
    let target = Target::of(statement);
    let renamed = match &statement.claim {
        Claim::LayerRenamed { to } => Some(Target { layer: Some(to), ..target }),
        Claim::Key { claim: KeyClaim::Renamed { to }, .. } => Some(Target { key: Some(to), ..target }),
        _ => None,
    };
    let deepest = deepest_zoom(facts);
    renamed.into_iter().chain([target]).flat_map(|target| target.readers(style, deepest)).collect()
}

pub(super) fn name_readers(findings: &mut [Finding], style: &MapStyle, facts: &Facts) {
    for finding in findings {
        finding.style_layers = Some(readers(&finding.statement, style, facts));
    }
}

/// The findings of `style-broken`, a zoom each. A key or a value counts if its budget does at any one zoom.
pub(super) fn breaks(
    style_layers: &[Painter],
    facts: &Facts,
    budget_of: impl Fn(Option<&Name>) -> Budget,
) -> Vec<Finding> {
    let mut judged = Judged::default();
    layers::judge(facts, |layer| budget_of(layer).with_no_minimum(), &mut judged);
    let is_of_schema = |change: &Finding| match change.rule {
        DriftRule::Amount => change.layer().is_none(),
        DriftRule::Names | DriftRule::Number | DriftRule::Spike => false,
        _ => change.measure() == Measure::Features,
    };
    let changes: Vec<Statement> =
        judged.findings.into_iter().filter(is_of_schema).map(|change| change.statement).collect();
    let mut largest = BTreeMap::new();
    for change in &changes {
        let features: &mut u64 = largest.entry((&change.layer, &change.claim)).or_default();
        let figures = change.figures;
        *features = if figures.are_equal() { figures.old } else { figures.old.abs_diff(figures.new) }.max(*features);
    }
    let deepest = deepest_zoom(facts);
    let broken = |change: &Statement| {
        let target = Target::of(change);
        let naming = target.drawn_by(style_layers, deepest).filter(|each| target.is_named_by(each));
        let ids: BTreeSet<String> = naming.map(|style_layer| style_layer.id.clone()).collect();
        let is_large = change.claim == Claim::LayerRemoved
            || budget_of(change.layer.as_ref()).counts(largest[&(&change.layer, &change.claim)]);
        (is_large && !ids.is_empty())
            .then(|| Finding { style_layers: Some(ids), ..Finding::new(DriftRule::StyleBroken, change.clone()) })
    };
    changes.iter().filter_map(broken).collect()
}
