//! Which layers of the map's own style read a change, and which of them it breaks.

use std::collections::{BTreeMap, BTreeSet};

use super::zooms::changes_of_schema;
use super::{DriftRule, Finding, finding};
use crate::census::{Census, Claim, KeyClaim, Statement};
use crate::feature::Value;
use crate::map_style::{MapStyle, StyleLayer};
use crate::support::sides::Sides;
use crate::support::text::lossy;

/// A part of the tiles that a style layer may read.
struct Target<'a> {
    layer: Option<&'a [u8]>,
    zooms: &'a [u8],
    key: Option<&'a [u8]>,
    value: Option<&'a Value<'static>>,
}

impl<'a> Target<'a> {
    fn of_finding(finding: &'a Finding) -> Self {
        let key = finding.key().map(|key| &**key);
        Self { layer: finding.layer.as_deref(), zooms: &finding.zooms, key, value: finding.value() }
    }

    /// The style layers that draw its layer at its zooms.
    fn drawn_by<'s>(&self, style: &'s MapStyle, deepest: u8) -> impl Iterator<Item = &'s StyleLayer> {
        let is_drawn = move |style_layer: &&StyleLayer| {
            self.layer.is_none_or(|layer| style_layer.source_layer.as_bytes() == layer)
                && self.zooms.iter().any(|&z| style_layer.reads_zoom(z, deepest))
        };
        style.layers.iter().filter(is_drawn)
    }

    /// Whether the style layer names the key, and singles out the value.
    fn is_named_by(&self, style_layer: &StyleLayer) -> bool {
        match (self.key.map(lossy), self.value) {
            (None, _) => true,
            (Some(key), None) => style_layer.reads_key(&key),
            (Some(key), Some(value)) => style_layer.compares(&key, value),
        }
    }

    /// Also those that take the key's values as they come, as a label does, or that may compute its name.
    fn readers(&self, style: &MapStyle, deepest: u8) -> BTreeSet<String> {
        let takes_any_value = |style_layer: &StyleLayer| {
            let literals = self.key.and_then(|key| style_layer.keys.get(&lossy(key)));
            style_layer.reads_computed_keys || literals.is_some_and(Vec::is_empty)
        };
        let reading = self.drawn_by(style, deepest).filter(|each| self.is_named_by(each) || takes_any_value(each));
        reading.map(|style_layer| style_layer.id.clone()).collect()
    }
}

fn deepest_zoom(censuses: Sides<&Census>) -> u8 {
    censuses.into_iter().find_map(|census| census.0.keys().last().copied()).unwrap_or(0)
}

/// The ids of the style layers that read what a statement is about, under its old name or its new one.
pub(crate) fn readers(statement: &Statement, style: &MapStyle, censuses: Sides<&Census>) -> BTreeSet<String> {
    let key = statement.key();
    let target = Target {
        layer: statement.layer.as_deref(),
        zooms: &statement.zooms,
        key: key.map(|(key, _)| &**key),
        value: key.and_then(|(_, claim)| claim.value()),
    };
    let renamed = match &statement.claim {
        Claim::LayerRenamed { to } => Some(Target { layer: Some(to), ..target }),
        Claim::Key { claim: KeyClaim::Renamed { to }, .. } => Some(Target { key: Some(to), ..target }),
        _ => None,
    };
    renamed.into_iter().chain([target]).flat_map(|target| target.readers(style, deepest_zoom(censuses))).collect()
}

pub(super) fn name_readers(findings: &mut [Finding], style: &MapStyle, censuses: Sides<&Census>) {
    for finding in findings {
        finding.style_layers = Some(Target::of_finding(finding).readers(style, deepest_zoom(censuses)));
    }
}

/// The findings of `style-broken`, a zoom each. A key or a value counts if it has `min_features` at any one zoom.
pub(super) fn breaks(style: &MapStyle, censuses: Sides<&Census>, min_features: impl Fn(&[u8]) -> f64) -> Vec<Finding> {
    let changes = changes_of_schema(censuses);
    let mut largest = BTreeMap::new();
    for change in &changes {
        let features: &mut u64 = largest.entry((&change.layer, &change.subject)).or_default();
        *features = change.figures.old.max(change.figures.new).max(*features);
    }
    let broken = |change: &Finding| {
        let minimum = if change.key().is_some() { min_features(change.layer.as_deref()?) } else { 0.0 };
        let target = Target::of_finding(change);
        let naming = target.drawn_by(style, deepest_zoom(censuses)).filter(|each| target.is_named_by(each));
        let ids: BTreeSet<String> = naming.map(|style_layer| style_layer.id.clone()).collect();
        let counts = !ids.is_empty() && largest[&(&change.layer, &change.subject)] as f64 >= minimum;
        counts.then(|| Finding { rule: DriftRule::StyleBroken, style_layers: Some(ids), ..change.clone() })
    };
    changes.iter().filter_map(broken).collect()
}

/// With no minimum, for builds of the same data.
pub(crate) fn every_break(style: &MapStyle, censuses: Sides<&Census>) -> Vec<Finding> {
    finding::merged(breaks(style, censuses, |_| 0.0))
}
