//! The differences between two canonical tiles, feature by feature.

use std::fmt;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;

use super::pairing::Pairing;
use super::{Counts, course, displacement};
use crate::canon::{Feature, Layer, Policy, Tile};
use crate::mvt::rings::bounds;
use crate::mvt::{Kind, Value};
use crate::support::text::{lossy, shorten};

const LONGEST_VALUE: usize = 80;

#[derive(Clone, Copy)]
pub(super) struct Movement {
    pub displacement: u64,
    pub tolerated: bool,
}

/// A feature that was added, removed or changed.
pub(super) struct Edit<'t> {
    pub old: Option<&'t Feature<'t>>,
    pub new: Option<&'t Feature<'t>>,
    pub movement: Option<Movement>,
}

type Change<'t> = (&'t [u8], Option<&'t Value<'t>>, Option<&'t Value<'t>>);

/// Stands for the key when only the order or number of a repeated key's values changed.
const REPEATED_KEYS: &[u8] = b"(repeated keys)";

impl<'t> Edit<'t> {
    pub fn attribute_changes(&self) -> Vec<Change<'t>> {
        let Some((old, new)) = self.old.zip(self.new).filter(|(old, new)| old.attributes != new.attributes) else {
            return Vec::new();
        };
        // As a viewer sees them: by key, the last of each.
        let [old, new] = [old, new]
            .map(|feature| feature.attributes.iter().rev().sorted_by_key(|(key, _)| key).dedup_by(|a, b| a.0 == b.0));
        let change = |pair: EitherOrBoth<&'t (_, Value<'t>)>| -> Change<'t> {
            let (key, _): &'t crate::canon::Attribute<'t> = pair.reduce(|old, _| old);
            (key, pair.left().map(|(_, value)| value), pair.right().map(|(_, value)| value))
        };
        let changes: Vec<Change<'t>> =
            old.merge_join_by(new, |a, b| a.0.cmp(&b.0)).map(change).filter(|(_, old, new)| old != new).collect();
        if changes.is_empty() { vec![(REPEATED_KEYS, None, None)] } else { changes }
    }
}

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
            [old, new].map(|value| value.map(|value| shorten(&value.to_string(), LONGEST_VALUE)));
        if let Some((a, b)) = old.zip(new).filter(|(a, b)| {
            a.type_name() != b.type_name() && (before == after || (*a).clone().by_value() == (*b).clone().by_value())
        }) {
            (before, after) = (
                before.map(|text| format!("{text} ({})", a.type_name())),
                after.map(|text| format!("{text} ({})", b.type_name())),
            );
        }
        Self { key: lossy(key), old: before, new: after }
    }

    pub fn transition(&self) -> String {
        format!("{} -> {}", self.old.as_deref().unwrap_or("(none)"), self.new.as_deref().unwrap_or("(none)"))
    }
}

/// A line of `policy.toml` that would absorb all of a layer's differences.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hint {
    IgnoreIds(String),
    IgnoreAttribute(String),
    NumbersByValue,
    AnyRingStart,
}

impl fmt::Display for Hint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::IgnoreIds(layer) => write!(f, "ignore_ids = [{}]", toml::Value::from(layer.as_str())),
            Self::IgnoreAttribute(key) => write!(f, "ignore_attributes = [{}]", toml::Value::from(key.as_str())),
            Self::NumbersByValue => f.write_str("numbers_by_value = true"),
            Self::AnyRingStart => f.write_str("any_ring_start = true"),
        }
    }
}

pub(super) struct LayerDiff<'t> {
    pub name: &'t [u8],
    pub sides: [Option<&'t Layer<'t>>; 2],
    pub counts: Counts,
    /// What differs in the layer itself.
    pub remark: Option<String>,
    pub unchanged: Vec<&'t Feature<'t>>,
    pub edits: Vec<Edit<'t>>,
}

impl<'t> LayerDiff<'t> {
    /// All features of both sides, unpaired. They are drawn, but counted only as their layer.
    fn unpaired(sides: [Option<&'t Layer<'t>>; 2], counts: Counts, remark: String) -> Self {
        let [old, new] = sides.map(|side| side.into_iter().flat_map(|layer| &layer.features));
        let edits = old.map(|old| Edit { old: Some(old), new: None, movement: None }).chain(new.map(|new| Edit {
            old: None,
            new: Some(new),
            movement: None,
        }));
        let name = &sides[0].or(sides[1]).expect("a layer is on one side at least").name;
        Self { name, sides, counts, remark: Some(remark), unchanged: Vec::new(), edits: edits.collect() }
    }

    fn between(old: &'t Layer<'t>, new: &'t Layer<'t>, tolerance: u64, policy: &Policy) -> Self {
        let sides = [Some(old), Some(new)];
        if old.extent != new.extent {
            return Self::unpaired(
                sides,
                Counts { layers_changed: 1, ..Counts::default() },
                format!("extent: {} -> {}", old.extent, new.extent),
            );
        }
        let pairing = Pairing::of(&old.features, &new.features);
        let reordered = (old.ordered && !pairing.keeps_order()).then(|| "the order of features changed".to_owned());
        let remark =
            (old.version != new.version).then(|| format!("version: {} -> {}", old.version, new.version)).or(reordered);
        let (features_removed, features_added) = (pairing.removed.len() as u64, pairing.added.len() as u64);
        let mut counts =
            Counts { layers_changed: remark.is_some().into(), features_removed, features_added, ..Counts::default() };
        let mut edits = Vec::with_capacity(pairing.changed.len());
        for (a, b) in pairing.changed.iter().map(|&(a, b)| (&old.features[a], &new.features[b])) {
            let movement = ((a.kind, &a.geometry) != (b.kind, &b.geometry)).then(|| {
                let displacement = displacement::between(a, b);
                let tolerated = displacement <= tolerance && course::is_kept(a, b, tolerance, policy.any_ring_start);
                *if tolerated { &mut counts.tolerance_moved } else { &mut counts.structural_moved } += 1;
                Movement { displacement, tolerated }
            });
            counts.attributes_changed += u64::from(a.attributes != b.attributes);
            edits.push(Edit { old: Some(a), new: Some(b), movement });
        }
        edits.extend(pairing.removed.iter().map(|&a| Edit { old: Some(&old.features[a]), new: None, movement: None }));
        edits.extend(pairing.added.iter().map(|&b| Edit { old: None, new: Some(&new.features[b]), movement: None }));
        Self {
            name: &old.name,
            sides,
            counts,
            remark,
            unchanged: pairing.equal.iter().map(|&(a, _)| &old.features[a]).collect(),
            edits,
        }
    }

    pub fn hint(&self) -> Option<Hint> {
        let ([Some(old), Some(new)], None) = (self.sides, &self.remark) else { return None };
        if old.features.len() != new.features.len() {
            return None;
        }
        if old
            .features
            .iter()
            .zip(&new.features)
            .all(|(a, b)| (a.kind, &a.attributes, &a.geometry) == (b.kind, &b.attributes, &b.geometry))
        {
            return Some(Hint::IgnoreIds(lossy(self.name)));
        }
        let only_turned = |edit: &Edit<'_>| {
            let same = |(a, b): (&Feature<'_>, &Feature<'_>)| {
                a.kind == b.kind && a.attributes == b.attributes && a.with_any_ring_start() == b.with_any_ring_start()
            };
            edit.movement.is_some_and(|movement| movement.displacement == 0) && edit.old.zip(edit.new).is_some_and(same)
        };
        if self.edits.iter().all(only_turned) {
            return Some(Hint::AnyRingStart);
        }
        if self.counts != (Counts { attributes_changed: self.counts.attributes_changed, ..Counts::default() }) {
            return None;
        }
        let changes: Vec<Change<'_>> =
            self.edits.iter().flat_map(Edit::attribute_changes).filter(|change| change.0 != REPEATED_KEYS).collect();
        let key = changes.first()?.0;
        if changes.iter().all(|(_, old, new)| old.cloned().map(Value::by_value) == new.cloned().map(Value::by_value)) {
            return Some(Hint::NumbersByValue);
        }
        changes.iter().all(|change| change.0 == key).then(|| Hint::IgnoreAttribute(lossy(key)))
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
        if attributes.is_empty() { attributes } else { format!(" ({})", shorten(&attributes, LONGEST_VALUE)) };
    format!("{} at {x},{y}{attributes}", feature.kind.name())
}

impl Edit<'_> {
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
            let vertices = if before == after || old.kind == Kind::POINT {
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

pub(crate) struct TileDiff<'t> {
    /// Old, then new; `None` for an absent tile.
    pub sides: [Option<&'t Tile<'t>>; 2],
    pub(super) layers: Vec<LayerDiff<'t>>,
}

impl<'t> TileDiff<'t> {
    pub fn between(old: Option<&'t Tile<'t>>, new: Option<&'t Tile<'t>>, tolerance: u64, policy: &Policy) -> Self {
        let [before, after] = [old, new].map(|tile| tile.map_or(&[][..], |tile| &tile.layers));
        let [a, b] = [before, after].map(|layers| layers.iter().sorted_by_key(|layer| &layer.name));
        let layer = |pair: EitherOrBoth<&'t Layer<'t>>| match pair {
            EitherOrBoth::Both(old, new) => LayerDiff::between(old, new, tolerance, policy),
            EitherOrBoth::Left(old) => LayerDiff::unpaired(
                [Some(old), None],
                Counts { layers_removed: 1, ..Counts::default() },
                "layer removed".into(),
            ),
            EitherOrBoth::Right(new) => LayerDiff::unpaired(
                [None, Some(new)],
                Counts { layers_added: 1, ..Counts::default() },
                "layer added".into(),
            ),
        };
        let mut layers: Vec<LayerDiff<'t>> = a.merge_join_by(b, |a, b| a.name.cmp(&b.name)).map(layer).collect();
        // Only a tile with a repeated layer name keeps its wire order, so only there can the same names stand differently.
        if layers.iter().all(|layer| layer.sides.iter().all(Option::is_some))
            && let Some((moved, _)) = before.iter().zip(after).find(|(a, b)| a.name != b.name)
            && let Some(layer) = layers.iter_mut().find(|layer| *layer.name == *moved.name)
        {
            (layer.counts.layers_changed, layer.remark) = (1, Some("the order of layers changed".into()));
        }
        Self { sides: [old, new], layers }
    }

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
