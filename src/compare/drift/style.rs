//! `style-broken`: a layer of the map's style draws half its features or texts, or less, and the tiles are to blame.
//!
//! Minimum: 20 features, or all of 3.
//!
//! Why it matters: that part of the map goes blank.

use std::collections::{BTreeMap, BTreeSet};

use super::{Budget, DriftRule, Finding, skim};
use crate::base::support::sides::Sides;
use crate::compare::explain::Statement;
use crate::compare::facts::{DrawnFacts, DrawnZoom, Fact, Facts, StyleLayerFacts};
use crate::snapshot::census::{DrawnPart, DrawnTally, Name};
use crate::snapshot::map_style::{MapStyle, Painter};

/// A style layer with fewer features than this goes when those are deleted.
const MIN_VANISHED: u64 = 3;

/// The map's style, and what it draws if the baseline recorded that.
#[derive(Clone, Copy)]
pub(crate) struct StyleFacts<'a> {
    pub style: &'a MapStyle,
    pub drawn: Option<&'a DrawnFacts>,
}

impl StyleFacts<'_> {
    /// For builds of the same data: a style layer draws nothing at a zoom, or no text.
    pub fn breaks(self, facts: &Facts) -> Vec<Finding> {
        let mut findings = self.measured(|_, _, _, counts| counts.new == 0);
        findings.extend(super::finding::merged(self.guessed(facts, |_| Budget::SAME_DATA)));
        findings
    }

    /// For builds of other data: a style layer draws far less.
    pub(super) fn drifts(self, facts: &Facts, budget_of: impl Fn(Option<&Name>) -> Budget) -> Vec<Finding> {
        let is_far_less = |drawn: &DrawnFacts, layer: &StyleLayerFacts, part: DrawnPart, counts: Sides<u64>| {
            let budget = budget_of(Some(&Name::from(layer.source_layer.as_bytes())));
            let has_vanished = !drawn.new.has_any(&layer.id, part) && counts.old >= MIN_VANISHED;
            Budget::is_sharp_loss(counts) && (has_vanished || budget.counts(counts.old - counts.new))
        };
        let mut findings = self.measured(is_far_less);
        findings.extend(self.guessed(facts, &budget_of));
        findings
    }

    /// The losses that the baseline's record proves.
    fn measured(self, is_loss: impl Fn(&DrawnFacts, &StyleLayerFacts, DrawnPart, Sides<u64>) -> bool) -> Vec<Finding> {
        let Some(drawn) = self.drawn else { return Vec::new() };
        let mut findings = Vec::new();
        for layer in &drawn.layers {
            let is_broken =
                |part: DrawnPart, zoom: &DrawnZoom| is_lost(zoom, part, |counts| is_loss(drawn, layer, part, counts));
            // A loss of text is told only where the features stay.
            let mut untold = layer.changes.clone();
            for part in DrawnPart::ALL {
                let zooms: BTreeMap<u8, DrawnZoom> = untold.extract_if(.., |_, zoom| is_broken(part, zoom)).collect();
                if !zooms.is_empty() {
                    let finding = Finding::new(DriftRule::StyleBroken, Statement::of_drawn(drawn, layer, part, &zooms));
                    findings.push(Finding { style_layers: Some(BTreeSet::from([layer.id.clone()])), ..finding });
                }
            }
        }
        findings
    }

    /// Where there is a record, the skim is left only the style layers that are new or edited since, and are blank.
    fn guessed(self, facts: &Facts, budget_of: impl Fn(Option<&Name>) -> Budget) -> Vec<Finding> {
        let Some(drawn) = self.drawn else { return skim::breaks(&self.style.painters, facts, budget_of) };
        let edited = drawn.layers.iter().filter(|layer| !layer.selects_alike && !is_measured_blank(layer));
        let unrecorded: BTreeMap<&String, &StyleLayerFacts> = edited.map(|layer| (&layer.id, layer)).collect();
        if unrecorded.is_empty() {
            return Vec::new();
        }
        // What the old style would draw is not known without the tiles, so its text is skimmed as well.
        let is_unknown = |zoom: &DrawnZoom| matches!(zoom.in_old_style, Fact::Unknown(_));
        let unknown = unrecorded.values().filter(|layer| layer.changes.values().any(is_unknown));
        let recorded = unknown.filter_map(|layer| layer.recorded.as_ref());
        let skimmed: Vec<Painter> = self.style.painters.iter().chain(recorded).cloned().collect();

        let mut findings = skim::breaks(&skimmed, facts, budget_of);
        findings.retain_mut(|finding| {
            let z = finding.statement.zooms[0];
            let ids = finding.style_layers.get_or_insert_default();
            ids.retain(|id| unrecorded.get(id).is_some_and(|layer| self.is_blank(drawn, layer, z)));
            !ids.is_empty()
        });
        findings
    }

    /// Whether the tiles of zoom `z` give a style layer none of a part that it wants and, unless it is new, had.
    fn is_blank(self, drawn: &DrawnFacts, layer: &StyleLayerFacts, z: u8) -> bool {
        let Some(painter) = self.style.painters.iter().find(|painter| painter.id == layer.id) else { return false };
        let served = || self.style.zooms_served_by(z, drawn.deepest.new);
        let lacks = |part: DrawnPart| {
            let was_drawn =
                |zoom: u8| layer.changes.get(&zoom).is_some_and(|change| change.tallies.old.count(part) > 0);
            let is_due = |zoom: u8| part.is_wanted_by(painter, zoom) && (layer.recorded.is_none() || was_drawn(zoom));
            served().any(is_due) && served().all(|zoom| drawn.new.tally(&layer.id, zoom).count(part) == 0)
        };
        DrawnPart::ALL.into_iter().any(lacks)
    }
}

/// Whether both styles are known to lose a part that is still wanted. The tiles are then to blame.
fn is_lost(zoom: &DrawnZoom, part: DrawnPart, is_loss: impl Fn(Sides<u64>) -> bool) -> bool {
    let old = zoom.tallies.old.count(part);
    let loses = |new: DrawnTally| old > 0 && is_loss(Sides { old, new: new.count(part) });
    match zoom.in_old_style {
        Fact::Known(in_old_style) => zoom.is_wanted(part) && loses(zoom.tallies.new) && loses(in_old_style),
        // The skim makes a guess.
        Fact::Unknown(_) => false,
    }
}

/// Whether all of a part is lost, at some zoom.
fn is_measured_blank(layer: &StyleLayerFacts) -> bool {
    let is_blank = |zoom: &DrawnZoom, part: DrawnPart| is_lost(zoom, part, |counts| counts.new == 0);
    layer.changes.values().any(|zoom| DrawnPart::ALL.into_iter().any(|part| is_blank(zoom, part)))
}
