//! Finds out what happened to each label of a layer at one zoom.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use itertools::Itertools;

use crate::base::feature::Value;
use crate::base::support::sides::Sides;
use crate::base::tile::{Address, MapPoint};
use crate::snapshot::census::{Label, Labels, Name, TILE_WIDTH};

/// One pixel of a 256-pixel tile, in the census's unit of length. A label that moved less than this has not moved.
const SAME_PLACE: f64 = TILE_WIDTH as f64 / 256.0;

/// Converts a position within a tile, in the census's unit of length, to a place on the map.
pub(super) fn place_in_tile(tile_id: u64, position: [u64; 2]) -> MapPoint {
    let [x, y] = position.map(|offset| offset as f64 / TILE_WIDTH as f64);
    Address::from_id(tile_id).point(x, y)
}

pub(crate) fn place_of_label(label: &Label) -> MapPoint {
    place_in_tile(label.tile_id, label.position)
}

/// What happened to a label. It leaves out the details that differ between zooms, so that the statements of several
/// zooms can be joined.
///
/// `drift` lists the findings of one zoom in the order of these variants.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LabelFate {
    /// No label of the layer has its name or its place any more.
    Gone,
    /// The label is gone, but shows at this higher zoom. Only `drift` looks for this, and uses it instead of `Gone`.
    Later { z: u8 },
    /// The label in its place has a different name.
    Renamed { to: Name },
    /// The label moved by a pixel or more.
    Moved,
    /// The label's name under one key changed, or is gone.
    Translated { key: Name, names: Sides<Option<Value<'static>>> },
    /// Some of the label's names changed, and it gained no name key. The census had no room to record which changed.
    OtherNames,
    /// The label is new: the old layer had no label with its name, and none in its place.
    New,
}

/// One change of one label.
pub(crate) struct LabelChange {
    pub layer: Name,
    pub name: Name,
    /// Where the label was. For a new label, this is where it is now.
    pub at: MapPoint,
    pub tile_id: u64,
    pub fate: LabelFate,
    /// How far the label moved, if its fate is `Moved`.
    pub metres: Option<f64>,
}

impl LabelChange {
    /// Creates a change of a label that did not move.
    fn new(layer: &Name, old: &Label, fate: LabelFate) -> Self {
        let Label { name, tile_id, .. } = old;
        Self {
            layer: layer.clone(),
            name: name.clone(),
            at: place_of_label(old),
            tile_id: *tile_id,
            fate,
            metres: None,
        }
    }
}

/// The facts about the labels of one layer at one zoom. A census has only a sample of a large layer's labels.
pub(crate) struct LabelFacts {
    /// How many of the old labels could be looked for.
    pub compared: u64,
    /// An estimate of the total number of old labels.
    pub estimated: u64,
    /// Whether every label could be looked for.
    pub is_whole: bool,
    /// What happened to the old labels.
    pub changes: Vec<LabelChange>,
    /// The labels that only the new side has.
    pub added: Vec<LabelChange>,
    /// The name of each label of the new side.
    pub new_names: BTreeSet<Name>,
}

/// Returns the changes to a label's names in other languages. A name that is new, or that has only moved to another
/// key, is no change.
fn lost_names(labels: Sides<&Label>) -> Vec<LabelFate> {
    let names = labels.map(|label| label.names.iter().collect::<BTreeMap<Name, Value<'static>>>());
    // A label with several name keys and no recorded names has only a digest of them.
    let is_known =
        labels.zip(names.as_ref()).into_iter().all(|(label, names)| label.languages == 1 || !names.is_empty());
    if !is_known {
        let has_changed = labels.old.digest != labels.new.digest && labels.new.languages <= labels.old.languages;
        return if has_changed { vec![LabelFate::OtherNames] } else { Vec::new() };
    }
    let main_name = Value::String(labels.new.name.to_vec().into());
    let has_lost_keys = labels.new.languages < labels.old.languages;
    let mut fates = Vec::new();
    for (key, old) in &names.old {
        let new = names.new.get(key);
        let is_kept = match new {
            Some(new) => new == old,
            // The key is gone. It has only moved if the label has no fewer name keys than before, and still has the
            // name.
            None => !has_lost_keys && (*old == main_name || names.new.values().contains(old)),
        };
        if !is_kept {
            let names = Sides { old: Some(old.clone()), new: new.cloned() };
            fates.push(LabelFate::Translated { key: key.clone(), names });
        }
    }
    fates
}

/// Removes and returns the label that is nearest to `at`, if it is within `reach`.
fn take_nearest<'a>(labels: &mut Vec<&'a Label>, at: MapPoint, reach: f64) -> Option<&'a Label> {
    let distances = labels.iter().map(|label| place_of_label(label).distance(at));
    let (index, _) =
        distances.enumerate().filter(|(_, distance)| *distance < reach).min_by(|a, b| a.1.total_cmp(&b.1))?;
    Some(labels.swap_remove(index))
}

/// Pairs each old label with the nearest new label of the same name, and returns the changes of the pairs. The labels
/// that are paired are removed from `unpaired` and from `new_by_name`. `pixel` is the size of a pixel on the map.
fn pair_by_name(
    layer: &Name,
    pixel: f64,
    unpaired: &mut Vec<&Label>,
    new_by_name: &mut HashMap<&Name, Vec<&Label>>,
) -> Vec<LabelChange> {
    let mut changes = Vec::new();
    // Labels that did not move are paired first, so that none is mistaken for a moved label with the same name.
    for reach in [pixel, f64::INFINITY] {
        unpaired.retain(|&old| {
            let at = place_of_label(old);
            let Some(same_name) = new_by_name.get_mut(&old.name) else { return true };
            let Some(new) = take_nearest(same_name, at, reach) else { return true };
            if reach > pixel {
                let metres = Some(at.metres(at.distance(place_of_label(new))));
                changes.push(LabelChange { metres, ..LabelChange::new(layer, old, LabelFate::Moved) });
            }
            for fate in lost_names(Sides { old, new }) {
                changes.push(LabelChange::new(layer, old, fate));
            }
            false
        });
    }
    changes
}

/// Decides whether an old label was renamed or is gone, after pairing by name has failed. A new label that took its
/// place is removed from `new_by_tile`.
fn fate_by_place(old: &Label, pixel: f64, new_by_tile: &mut HashMap<u64, Vec<&Label>>) -> LabelFate {
    let Some(neighbours) = new_by_tile.get_mut(&old.tile_id) else { return LabelFate::Gone };
    // At a low zoom one pixel contains several towns, so a renamed label must be in exactly the same place.
    let half_a_unit = pixel / SAME_PLACE / 2.0;
    match take_nearest(neighbours, place_of_label(old), half_a_unit) {
        Some(new) => LabelFate::Renamed { to: new.name.clone() },
        None => LabelFate::Gone,
    }
}

/// Iterates over the labels of one `side` whose names the samples of both sides cover. If the other side lacks such a
/// label, that is a real change, and not a result of sampling.
fn comparable<'a>(side: &'a Labels, both: Sides<&Labels>) -> impl Iterator<Item = &'a Label> {
    let covered = side.members.iter().filter(move |(hash, _)| both.into_iter().all(|it| it.covers_name_of(**hash)));
    covered.map(|(_, label)| label)
}

impl LabelFacts {
    /// Pairs the old labels with the new ones, first by name and then by place.
    pub(super) fn between(z: u8, layer: &Name, labels: Sides<&Labels>) -> Self {
        let pixel = SAME_PLACE / (TILE_WIDTH << z) as f64;
        let mut unpaired = comparable(labels.old, labels).collect_vec();
        let compared = unpaired.len() as u64;
        let mut new_by_name = labels.new.members.values().into_group_map_by(|label| &label.name);
        let mut changes = pair_by_name(layer, pixel, &mut unpaired, &mut new_by_name);

        // The labels come out of a hash map, so they are sorted to make the result the same in every run.
        let mut new_by_tile = new_by_name.into_values().flatten().sorted().into_group_map_by(|label| label.tile_id);
        for old in unpaired {
            changes.push(LabelChange::new(layer, old, fate_by_place(old, pixel, &mut new_by_tile)));
        }

        let covered_names: BTreeSet<&Name> = comparable(labels.new, labels).map(|label| &label.name).collect();
        let unclaimed = new_by_tile.into_values().flatten().filter(|label| covered_names.contains(&label.name));
        let added = unclaimed.sorted().map(|label| LabelChange::new(layer, label, LabelFate::New)).collect();
        let new_names = labels.new.members.values().map(|label| label.name.clone()).collect();
        let sampled_share = labels.old.threshold as f64 / u64::MAX as f64;
        let estimated = (labels.old.members.len() as f64 / sampled_share).round() as u64;
        Self { compared, estimated, is_whole: labels.into_iter().all(Labels::is_whole), changes, added, new_names }
    }
}
