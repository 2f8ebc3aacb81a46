//! Describes how the map, as its style draws it, differs between two baselines.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::base::support::sides::Sides;
use crate::base::support::text::lossy;
use crate::compare::explain::{Statement, drawn_statements, shown_name, shown_names, undrawn_statements};
use crate::compare::facts::{DrawnFacts, Fact, Facts, FrameChange, MovedLayer};
use crate::snapshot::canon::{Order, Policy};
use crate::snapshot::census::Name;

pub(crate) struct MapChange {
    /// The changes in what the style layers draw.
    pub statements: Vec<Statement>,
    /// A sentence for each difference that is not a statement, such as a style layer that moved.
    pub others: Vec<String>,
    pub hazards: Vec<StyleHazard>,
    /// The layers of the tiles that gained content which no style layer draws. That does not change the map.
    pub undrawn: Vec<Statement>,
    /// The layers of the tiles that the style draws, and in which the policy ignores the order of features.
    pub unordered_layers: BTreeSet<String>,
    /// The layers of the tiles that are drawn differently, or may be.
    redrawn_layers: BTreeSet<Name>,
    /// Whether both sides were drawn with the same style, so that any difference comes from the tiles.
    pub is_same_style: bool,
}

/// An edit of the style that can spoil the map although every style layer still draws its features. Counts of features
/// cannot show whether it does, so a person has to look.
#[derive(Clone, Serialize)]
pub(crate) struct StyleHazard {
    /// The id of the style layer or the source that was edited.
    pub id: String,
    pub text: String,
}

impl StyleHazard {
    /// Returns the hazard in an edit of the style's structure, if it has one. `source` is the id of the tiles' source.
    fn of(change: &FrameChange, source: &str) -> Option<Self> {
        match change {
            FrameChange::Moved(moved) if !moved.rivals.is_empty() => {
                let consequence = if moved.is_raised { "which it may hide" } else { "which may hide it" };
                Some(Self {
                    id: moved.id.clone(),
                    text: format!("{}, {consequence}", moved_text(moved, &moved.rivals)),
                })
            }
            FrameChange::Source(_) => Some(Self { id: source.to_owned(), text: frame_change_text(change) }),
            FrameChange::Moved(_) | FrameChange::Layer { .. } | FrameChange::Scene(_) => None,
        }
    }
}

/// Finds the style layers whose text came from the data and is now constant, for example because `{name}` lost its
/// braces.
fn fixed_texts(drawn: &DrawnFacts<'_>) -> Vec<StyleHazard> {
    let mut hazards = Vec::new();
    for layer in drawn.layers.iter().filter(|layer| !layer.changes.is_empty()) {
        if let (Some(old), Some(new)) = (layer.painters.old, layer.successor)
            && old.takes_text_from_data() == Some(true)
            && new.takes_text_from_data() == Some(false)
        {
            let text = format!("{}: its text no longer comes from the data", shown_name(new.id.as_bytes()));
            hazards.push(StyleHazard { id: new.id.clone(), text });
        }
    }
    hazards
}

fn moved_text(moved: &MovedLayer, others: &[String]) -> String {
    let place = if moved.is_raised { "after" } else { "before" };
    format!("{}: it is now painted {place} {}", shown_name(moved.id.as_bytes()), shown_names(others))
}

fn frame_change_text(change: &FrameChange) -> String {
    match change {
        FrameChange::Layer { id, is_present } => {
            let fate = match is_present {
                Sides { old: false, .. } => "is new",
                Sides { new: false, .. } => "is gone",
                _ => "was edited",
            };
            format!("{}: this style layer {fate} (it does not use these tiles)", shown_name(id.as_bytes()))
        }
        FrameChange::Moved(moved) => moved_text(moved, &moved.passed),
        FrameChange::Source(member) => format!("the source's `{member}` was edited, which can move or hide every tile"),
        FrameChange::Scene(member) => format!("the style's `{member}` was edited"),
    }
}

/// Returns the layers of the tiles in which only the paint order of the features changed.
///
/// A feature that is added or removed also moves every later one, so a layer with any other change is left out.
fn only_reordered_layers<'a>(drawn: &'a DrawnFacts<'_>) -> BTreeSet<&'a String> {
    let mut changed = BTreeSet::new();
    let mut reordered = BTreeSet::new();
    for layer in &drawn.layers {
        if !layer.changes.is_empty() {
            changed.insert(&layer.painter().source_layer);
        } else if layer.is_reordered {
            reordered.insert(&layer.painter().source_layer);
        }
    }
    &reordered - &changed
}

/// Returns the layers of the tiles from which the new style draws something.
fn layers_in_use<'a>(drawn: &'a DrawnFacts<'_>) -> BTreeSet<&'a [u8]> {
    let mut layers = BTreeSet::new();
    for painter in &drawn.maps.styles.new.painters {
        if drawn.maps.drawn.new.layers.0.contains_key(&painter.id) {
            layers.insert(painter.source_layer.as_bytes());
        }
    }
    layers
}

/// Returns the layers of the tiles that are read by a style layer, old or new, whose drawing changed.
fn redrawn_layers(drawn: &DrawnFacts<'_>) -> BTreeSet<Name> {
    let redrawn = drawn.layers.iter().filter(|layer| layer.is_reordered || !layer.changes.is_empty());
    let painters = redrawn.flat_map(|layer| layer.painters).flatten();
    painters.map(|painter| painter.source_layer.as_bytes().into()).collect()
}

impl MapChange {
    pub(super) fn of(drawn: &DrawnFacts<'_>, facts: &Facts, policy: &Policy) -> Self {
        let in_use = layers_in_use(drawn);
        let mut others: Vec<String> = drawn.frame_changes.iter().map(frame_change_text).collect();
        for layer in only_reordered_layers(drawn) {
            others.push(format!("the features of {} are painted in a different order", shown_names([layer])));
        }

        let mut redrawn_layers = redrawn_layers(drawn);
        // A drawn layer whose paint order is not proved to be the same counts as drawn differently.
        let mut unproved = BTreeSet::new();
        for (_, name, layer) in facts.named_layers() {
            let keeps_order = matches!(&layer.kept, Fact::Known(kept) if kept.paint_order == Fact::Known(true));
            if in_use.contains(&**name) && layer.is_present.are_equal() && !keeps_order {
                unproved.insert(shown_name(name));
                redrawn_layers.insert(name.clone());
            }
        }
        others.extend(unproved.iter().map(|name| format!("the paint order of {name} may have changed")));
        let source = &drawn.maps.styles.new.source;
        let of_frame = drawn.frame_changes.iter().filter_map(|change| StyleHazard::of(change, source));
        Self {
            statements: drawn_statements(drawn),
            others,
            hazards: of_frame.chain(fixed_texts(drawn)).collect(),
            undrawn: undrawn_statements(drawn),
            unordered_layers: in_use.into_iter().filter(|name| policy.order(name) == Order::Any).map(lossy).collect(),
            redrawn_layers,
            is_same_style: drawn.maps.is_same_style,
        }
    }

    /// Whether the change that a statement describes leaves the map as it was.
    pub(super) fn is_unaffected_by(&self, statement: &Statement) -> bool {
        match &statement.layer {
            Some(layer) => !self.redrawn_layers.contains(layer),
            None => self.is_same(),
        }
    }

    pub fn is_same(&self) -> bool {
        self.statements.is_empty() && self.others.is_empty()
    }
}
