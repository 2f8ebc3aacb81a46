//! `style-broken`: a style layer draws half as much or less because the tiles changed; features that were drawn are
//! still there, and nothing draws them; or the style reads a key that is gone.
//!
//! Minimum: 20 features, or 3 if none is left at a zoom.
//!
//! Why it matters: that part of the map goes blank.

use std::collections::{BTreeMap, BTreeSet};

use super::{Budget, BudgetFinding, Budgets, DriftRule, Thinning, finding};
use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::base::tile::ZoomList;
use crate::compare::explain::{AmountsByZoom, Claim, KeyClaim, Removals, Statement, shown_name};
use crate::compare::facts::{DrawnFacts, DrawnZoom, Fact, Facts, Row, StyleFacts, StyleLayerFacts, Unknown};
use crate::snapshot::census::{Amounts, Dimension, DrawnPart, DrawnTally, Name};
use crate::snapshot::map_style::{LayerType, Painter};

/// A style layer that had fewer features than this can become blank through ordinary edits of the data.
const MIN_VANISHED: u64 = 3;

/// Whether the two builds were made from the same data. This decides how small a change still counts.
#[derive(Clone, Copy)]
pub(crate) enum InputData<'a> {
    /// Every change comes from the code or the style. The given removals were declared, and do not count.
    Same(&'a Removals),
    /// Features are added and removed with the data, so a change must reach the minimums of a budget.
    Other(&'a Budgets, &'a Thinning),
}

/// The findings of the rule `style-broken`.
#[derive(Default)]
pub(crate) struct StyleBreaks {
    pub findings: Vec<BudgetFinding>,
    /// The warnings about what could not be checked.
    pub warnings: Vec<String>,
}

impl StyleBreaks {
    /// Checks each style layer that the baseline recorded, and then the keys and layers that the current style reads.
    pub fn of(style: &StyleFacts<'_>, facts: &Facts, data: InputData<'_>) -> Self {
        let mut breaks = Self::default();
        if let Some(drawn) = &style.drawn {
            for layer in &drawn.layers {
                // Where a filter cannot be evaluated, the counts mean nothing. Another warning names such a layer.
                if let Some(recorded) = layer.painters.old
                    && recorded.is_judged()
                    && layer.successor.is_none_or(Painter::is_judged)
                {
                    StyleLayerRules { drawn, layer, recorded, data }.check(&mut breaks);
                }
            }
        }
        let named: BTreeSet<String> = breaks.findings.iter().flat_map(|it| it.style_layers.clone()).flatten().collect();
        breaks.findings.extend(finding::merged(gone_and_still_read(style, facts, data, &named)));
        breaks
    }
}

/// What happened to one part of a style layer at one zoom.
enum Fate {
    /// The part did not lose half, or the style was changed on purpose.
    Kept,
    /// The part lost at least half, and that is a finding.
    Lost,
    /// The part lost half and another style layer gained, but it is unknown whether the tiles or the style caused that.
    Unknown,
}

/// The rules for one style layer that the baseline recorded.
struct StyleLayerRules<'a> {
    drawn: &'a DrawnFacts<'a>,
    layer: &'a StyleLayerFacts<'a>,
    /// The style layer as the old style has it.
    recorded: &'a Painter,
    data: InputData<'a>,
}

impl StyleLayerRules<'_> {
    /// Adds the findings for this style layer. Each zoom appears in at most one finding.
    fn check(&self, breaks: &mut StyleBreaks) {
        let mut lost: BTreeMap<DrawnPart, AmountsByZoom> = BTreeMap::new();
        let mut left_behind = AmountsByZoom::new();
        let mut unchecked = BTreeSet::new();
        for (&zoom, change) in &self.layer.changes {
            let fates = DrawnPart::ALL.map(|part| (part, self.fate(part, zoom, change)));
            let lost_part = fates.iter().find(|(_, fate)| matches!(fate, Fate::Lost)).map(|(part, _)| *part);
            // If the style layer lost half its features, that is reported, even if some were also left undrawn.
            if lost_part != Some(DrawnPart::Features) && self.leaves_features_undrawn(zoom, change) {
                left_behind.insert(zoom, self.shown(change));
            } else if let Some(part) = lost_part {
                let amounts = Sides { old: change.tallies.old.of(part), new: change.successor.of(part) };
                lost.entry(part).or_default().insert(zoom, amounts);
            } else if fates.iter().any(|(_, fate)| matches!(fate, Fate::Unknown)) {
                unchecked.insert(zoom);
            }
        }
        breaks.findings.extend(lost.iter().map(|(part, by_zoom)| self.finding(*part, by_zoom)));
        if !left_behind.is_empty() {
            let finding = self.finding(DrawnPart::Features, &left_behind);
            breaks.findings.push(BudgetFinding { is_still_shipped: true, ..finding });
        }
        if !unchecked.is_empty() {
            let subject = format!("{} {}", shown_name(self.recorded.id.as_bytes()), ZoomList::of(unchecked).labelled());
            let what = "whether changes in the tiles halved what this style layer draws";
            breaks.warnings.push(format!("not checked: {subject}: {what}, since {}", Unknown::OtherStyle));
        }
    }

    fn finding(&self, part: DrawnPart, by_zoom: &AmountsByZoom) -> BudgetFinding {
        let statement = Statement::of_drawn(self.drawn, self.recorded, part, by_zoom);
        let style_layers = Some(BTreeSet::from([self.recorded.id.clone()]));
        BudgetFinding { style_layers, ..BudgetFinding::new(DriftRule::StyleBroken, statement) }
    }

    fn source_layer(&self) -> Name {
        Name::from(self.recorded.source_layer.as_bytes())
    }

    fn is_thinned(&self, thinning: &Thinning, zoom: u8) -> bool {
        thinning.includes(&self.source_layer(), self.drawn.tile_zoom(zoom))
    }

    /// Returns the budget of the style layer's source layer at a zoom of the map.
    fn budget(&self, budgets: &Budgets, thinning: &Thinning, zoom: u8) -> Budget {
        let budget = budgets.of_layer(Some(&self.source_layer()));
        if self.is_thinned(thinning, zoom) { budget.when_thinned() } else { budget }
    }

    /// Decides whether one part is lost. If it lost half, what the old style draws from the new tiles shows whether
    /// the tiles or an edit of the style caused that.
    fn fate(&self, part: DrawnPart, zoom: u8, change: &DrawnZoom) -> Fate {
        let loses_half = |new: DrawnTally| self.loses_half(part, zoom, change.tallies.old, new);
        if !self.layer.wants(part, zoom) || !part.is_wanted_by(self.recorded, zoom) || !loses_half(change.successor) {
            return Fate::Kept;
        }
        match change.in_old_style {
            // The old style loses it too, so the cause is in the tiles.
            Fact::Known(in_old_style) if loses_half(in_old_style) => Fate::Lost,
            Fact::Known(_) if self.is_taken_over(part, zoom) => Fate::Kept,
            // A typo in a filter or in a `text-field` is a loss even if a casing or an icon still marks the feature.
            Fact::Known(_) if part == DrawnPart::Texts || self.has_vanished(part) => Fate::Lost,
            Fact::Known(_) => Fate::Kept,
            Fact::Unknown(_) if self.is_taken_over(part, zoom) => Fate::Unknown,
            Fact::Unknown(_) => Fate::Lost,
        }
    }

    /// Whether the style layer's successor does not draw that part at any zoom.
    fn has_vanished(&self, part: DrawnPart) -> bool {
        !self.layer.successor.is_some_and(|painter| self.drawn.maps.drawn.new.has_any(&painter.id, part))
    }

    /// Whether another style layer of the same type and source layer draws more of that part. This happens, for
    /// example, when one style layer is split in two.
    fn is_taken_over(&self, part: DrawnPart, zoom: u8) -> bool {
        let own_ids = [Some(self.recorded), self.layer.successor].map(|painter| painter.map(|it| &it.id));
        let source_layer = &self.layer.successor.unwrap_or(self.recorded).source_layer;
        self.drawn.layers.iter().any(|other| {
            let painter = other.painter();
            let is_alike = painter.layer_type == self.recorded.layer_type && painter.source_layer == *source_layer;
            if !is_alike || own_ids.contains(&Some(&painter.id)) || !part.is_wanted_by(painter, zoom) {
                return false;
            }
            let Some(change) = other.changes.get(&zoom) else { return false };
            // An amount rose if it falls when the two sides are swapped.
            Amounts::fell(change.tallies.map(|tally| tally.of(part)).swapped())
        })
    }

    /// Whether a part of the style layer lost at least half of what it drew, and enough for a finding.
    fn loses_half(&self, part: DrawnPart, zoom: u8, old: DrawnTally, new: DrawnTally) -> bool {
        let amounts = Sides { old, new }.map(|tally| tally.of(part));
        let features = amounts.map(|amounts| amounts.features);
        let has_sizes = self.drawn.sizes == Fact::Known(());
        match self.data {
            InputData::Same(removals) if has_sizes => {
                let declared = removals.get(&(self.source_layer(), self.drawn.tile_zoom(zoom)));
                let could_be_seen = Dimension::ALL.into_iter().any(|it| amounts.old.of(it) >= it.pixel());
                let is_left_with_nothing = could_be_seen && !amounts.new.has_size();
                is_left_with_nothing || self.is_halved(amounts, declared.copied().unwrap_or_default())
            }
            // Merging lines can halve their number, so without sizes only a total loss counts.
            InputData::Same(_) => features.old > 0 && features.new == 0,
            InputData::Other(budgets, thinning) => {
                let is_halved = if has_sizes {
                    self.is_halved(amounts, Amounts::default())
                } else {
                    Budget::is_sharp_loss(features)
                };
                let is_large =
                    self.budget(budgets, thinning, zoom).is_enough(features.old.saturating_sub(features.new));
                let is_blank = self.has_vanished(part) || features.new == 0 && !self.is_thinned(thinning, zoom);
                is_halved && (is_large || is_blank && features.old >= MIN_VANISHED)
            }
        }
    }

    /// Whether half of the points, the length or the area is gone. The `declared` removals do not count.
    fn is_halved(&self, amounts: Sides<Amounts>, declared: Amounts) -> bool {
        let fall = amounts.old.beyond(amounts.new).beyond(declared);
        let is_half = |fall: u64, left: u64, minimum: u64| fall >= minimum && fall >= left;
        // A polygon has one label, whatever its area.
        let labels_polygons = self.recorded.layer_type == LayerType::Symbol && amounts.old.area > 0;
        labels_polygons && is_half(fall.features, amounts.new.features, 1)
            || Dimension::ALL.into_iter().any(|it| is_half(fall.of(it), amounts.new.of(it), it.pixel()))
    }

    /// Returns what the style layer showed, and what its successor shows. A hidden style layer shows nothing.
    fn shown(&self, change: &DrawnZoom) -> Sides<Amounts> {
        let painters = Sides { old: Some(self.recorded), new: self.layer.successor };
        let tallies = Sides { old: change.tallies.old, new: change.successor };
        painters.zip(tallies).map(|(painter, tally)| match painter {
            Some(painter) if !painter.is_hidden => tally.amounts,
            _ => Amounts::default(),
        })
    }

    /// Whether features that the style layer showed are still in the tiles, and nothing shows them now.
    fn leaves_features_undrawn(&self, zoom: u8, change: &DrawnZoom) -> bool {
        let shown = self.shown(change);
        if change.has_abandoned_feature && shown.old.has_size() && matches!(self.data, InputData::Same(_)) {
            return true;
        }
        // If the tiles were available, both styles were tried on each feature. But a feature that is new was never
        // shown, so the tiles must be unchanged, or the style layer must show less.
        if let Fact::Known(orphaned) = change.orphaned {
            if orphaned.has_size() && (change.keeps_tiles || Amounts::fell(shown)) {
                return true;
            }
            if change.keeps_tiles {
                return false;
            }
        }
        // Otherwise the amounts must show it: the style layer has less, and the layer has more that nothing draws.
        let undrawn = self.drawn.undrawn.get(&self.recorded.source_layer, zoom);
        let mut fall = shown.old.beyond(shown.new);
        if !fall.has_size() && shown.old.has_size() {
            // The total did not fall, but gains in other classes may hide the loss of a class that the filter names.
            fall = change.fall_of_named_classes;
        }
        let rise = undrawn.new.beyond(undrawn.old);
        let moved_features = fall.features.min(rise.features);
        // No more can have moved from drawn to undrawn than the smaller of the fall and the rise.
        Dimension::ALL.into_iter().any(|dimension| {
            let moved = fall.of(dimension).min(rise.of(dimension));
            let old = shown.old.of(dimension);
            match self.data {
                // A change of coordinates changes both sizes a little, but changes neither number of features.
                InputData::Same(_) => moved > 0 && (moved_features > 0 || moved >= dimension.pixel().max(old / 20)),
                InputData::Other(budgets, thinning) => {
                    let budget = self.budget(budgets, thinning, zoom);
                    budget.is_enough(moved_features)
                        && budget.is_over_percent(Sides { old, new: old.saturating_sub(moved) })
                }
            }
        })
    }
}

/// Returns the statements that a layer or one of its keys is gone from every zoom, by layer and key.
fn gone_everywhere(facts: &Facts) -> BTreeMap<(&Name, Option<&Name>), Vec<Statement>> {
    let mut gone: BTreeMap<(&Name, Option<&Name>), Vec<Statement>> = BTreeMap::new();
    let mut present = BTreeSet::new();
    for (z, name, layer) in facts.named_layers() {
        if layer.is_present.new {
            present.insert((name, None));
        } else {
            let statement = Statement::new(Some(name), z, Claim::LayerRemoved, layer.features);
            gone.entry((name, None)).or_default().push(statement);
        }
        for (key_name, key) in Row::named(&layer.keys) {
            if key.features.new > 0 {
                present.insert((name, Some(key_name)));
            } else {
                let claim = Claim::Key { key: key_name.clone(), claim: KeyClaim::Removed };
                let statement = Statement::new(Some(name), z, claim, key.features);
                gone.entry((name, Some(key_name))).or_default().push(statement);
            }
        }
    }
    // If a whole layer is gone, its keys need no statements of their own.
    gone.retain(|&(layer, key), _| {
        !present.contains(&(layer, key)) && (key.is_none() || present.contains(&(layer, None)))
    });
    gone
}

/// Returns the findings, one for each zoom, for the keys and layers that are gone and that the current style still
/// reads. This check is needed because a small extract may not contain the features that would show the damage.
///
/// `named` has the style layers that already have a finding. They get no second one for a layer that is gone.
fn gone_and_still_read(
    style: &StyleFacts<'_>,
    facts: &Facts,
    data: InputData<'_>,
    named: &BTreeSet<String>,
) -> Vec<BudgetFinding> {
    let mut findings = Vec::new();
    for ((layer, key), statements) in gone_everywhere(facts) {
        let most_features = statements.iter().map(|statement| statement.figures.old).max().unwrap_or(0);
        if let InputData::Other(budgets, _) = data
            && !budgets.of_layer(Some(layer)).is_enough_for_lost_key(most_features)
        {
            continue;
        }
        let layer_name = lossy(layer);
        let readers = style.today.layers_of(&layer_name).filter(|painter| match key {
            Some(key) => painter.names_key(&lossy(key)),
            None => !named.contains(&painter.id),
        });
        let ids: BTreeSet<String> = readers.map(|painter| painter.id.clone()).collect();
        if ids.is_empty() {
            continue;
        }
        for statement in statements {
            let finding = BudgetFinding::new(DriftRule::StyleBroken, statement);
            findings.push(BudgetFinding { style_layers: Some(ids.clone()), ..finding });
        }
    }
    findings
}
