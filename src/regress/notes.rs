//! Puts differences into words.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::TileDiff;
use super::edit::{FeatureChange, Movement};
use super::tile_diff::LayerDiff;
use crate::canon::Feature;
use crate::feature::rings::bounds;
use crate::feature::{GeometryType, Value};
use crate::support::text::{lossy, shorten};

const MAX_VALUE_LENGTH: usize = 80;

/// A change of one key, as text. `None` is an absent attribute.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub(crate) struct AttributeChange {
    pub key: String,
    pub old: Option<String>,
    pub new: Option<String>,
}

impl AttributeChange {
    /// Values that would read alike are given their types.
    pub(super) fn new(key: &[u8], old: Option<&Value<'_>>, new: Option<&Value<'_>>) -> Self {
        let [mut before, mut after] =
            [old, new].map(|value| value.map(|value| shorten(&value.to_string(), MAX_VALUE_LENGTH)));
        if let Some((a, b)) = old.zip(new).filter(|(a, b)| {
            a.type_name() != b.type_name() && (before == after || (*a).clone().by_value() == (*b).clone().by_value())
        }) {
            before = before.map(|text| format!("{text} ({})", a.type_name()));
            after = after.map(|text| format!("{text} ({})", b.type_name()));
        }
        Self { key: lossy(key), old: before, new: after }
    }

    pub fn transition(&self) -> String {
        format!("{} -> {}", self.old.as_deref().unwrap_or("(none)"), self.new.as_deref().unwrap_or("(none)"))
    }
}

/// One difference in words: `layer id key: old -> new`.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Note {
    pub class: &'static str,
    pub layer: String,
    pub id: Option<u64>,
    pub change: String,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} {}", self.layer, self.id.map_or("-".into(), |id| id.to_string()), self.change)
    }
}

/// `polygon at 12,40 (kind=park)`.
fn portrait(feature: &Feature<'_>) -> String {
    let [x, y] = bounds(&feature.geometry.points)[0];
    let attributes = feature.attributes.iter().take(3).map(|(key, value)| format!("{}={value}", lossy(key))).join(", ");
    let attributes =
        if attributes.is_empty() { attributes } else { format!(" ({})", shorten(&attributes, MAX_VALUE_LENGTH)) };
    format!("{} at {x},{y}{attributes}", feature.kind.name())
}

impl FeatureChange<'_> {
    fn notes(&self) -> Vec<(&'static str, String)> {
        let (old, new) = match (self.old, self.new) {
            (Some(old), Some(new)) => (old, new),
            (Some(old), None) => return vec![("features_removed", format!("removed: {}", portrait(old)))],
            (None, new) => {
                return new.map(|new| ("features_added", format!("added: {}", portrait(new)))).into_iter().collect();
            }
        };
        let moved = self.movement.map(|Movement { displacement, tolerated }| {
            let [before, after] = [old, new].map(|feature| feature.geometry.points.len());
            let vertices = if before == after || old.kind == GeometryType::POINT {
                String::new()
            } else {
                format!(", {before} -> {after} vertices")
            };
            (
                if tolerated { "tolerance_moved" } else { "structural_moved" },
                format!("moved by {displacement}{vertices}: {}", portrait(new)),
            )
        });
        let changes = self.attribute_changes().into_iter().map(|(key, old, new)| AttributeChange::new(key, old, new));
        changes
            .map(|change| ("attributes_changed", format!("{}: {}", change.key, change.transition())))
            .chain(moved)
            .collect()
    }
}

impl<'t> TileDiff<'t> {
    pub fn notes(&self) -> impl Iterator<Item = Note> {
        let whole = match self.sides {
            [None, _] => Some(("tiles_added", "tile added")),
            [_, None] => Some(("tiles_removed", "tile removed")),
            _ => None,
        };
        let of_layer = |diff: &'_ LayerDiff<'t>| {
            let class = diff
                .counts
                .classes()
                .into_iter()
                .find(|(_, count)| *count > 0)
                .map_or("layers_changed", |(class, _)| class);
            diff.remark.clone().map(|change| Note { class, layer: lossy(diff.name), id: None, change })
        };
        let paired =
            self.layers.iter().filter(|diff| matches!(diff.sides, [Some(old), Some(new)] if old.extent == new.extent));
        let features = paired.flat_map(|diff| {
            diff.edits.iter().flat_map(move |edit| {
                let id = edit.old.or(edit.new).and_then(|feature| feature.id);
                edit.notes().into_iter().map(move |(class, change)| Note { class, layer: lossy(diff.name), id, change })
            })
        });
        let tile = whole.map(|(class, change)| Note { class, layer: "*".into(), id: None, change: change.into() });
        tile.into_iter().chain(self.layers.iter().filter(move |_| whole.is_none()).filter_map(of_layer)).chain(features)
    }
}
