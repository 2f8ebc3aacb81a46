//! Finds the landmarks that test less than they seem to. For example, a landmark with `absent` always passes if it has
//! a typo, or if its layer was renamed.

use crate::base::support::text::quoted;
use crate::examine::verify::landmark::{Conditions, Landmark, LandmarkResult, LandmarkSearch, LandmarkStatus};
use crate::examine::verify::rules::prelude::*;

/// Names the landmark's layer or one of its keys, if no tile has it and the metadata does not declare it.
fn unknown_name(landmark: &Landmark, verification: &Verification<'_>) -> Option<String> {
    let name = &landmark.layer;
    if !verification.knows_layer(name) {
        return Some(format!("layer {}", quoted(name)));
    }
    let seen = verification.contents.layers.get(&verification.layers.id(name));
    let declared = verification.declared_layer(name);
    let is_known = |key: &String| {
        seen.is_some_and(|layer| layer.keys.contains_key(key)) || declared.is_some_and(|it| it.fields.contains_key(key))
    };
    let key = landmark.attributes.0.keys().find(|key| !is_known(key))?;
    Some(format!("key {} of layer {}", quoted(key), quoted(name)))
}

/// Whether it is certain that `probe` selects no feature at any zoom. A damaged tile makes that uncertain.
fn is_nowhere(probe: &Landmark, verification: &Verification<'_>) -> bool {
    let mut zooms = verification.zooms.into_iter().flat_map(Zooms::range);
    zooms.all(|z| LandmarkSearch::has_any(probe, z, verification.archive).is_ok_and(|has_any| !has_any))
}

/// Returns the parts of a passing landmark's selection that match no feature of its layer anywhere in the archive.
fn unmatched_parts(landmark: &Landmark, verification: &Verification<'_>) -> Vec<String> {
    // A probe is a landmark that selects by one part alone: the id, or one value of one key.
    let whole_layer = || Landmark::in_layer(&landmark.layer);
    let mut probes = Vec::new();
    if landmark.absent && (landmark.id.is_some() || landmark.attributes.is_empty()) {
        probes.push(Landmark { id: landmark.id, ..whole_layer() });
    }
    // A landmark that is not `absent` passed because it found a feature, so only the choices in its lists are in doubt.
    for (key, values) in landmark.attributes.0.iter().filter(|(_, values)| landmark.absent || values.len() > 1) {
        for value in values {
            let attributes = Conditions(BTreeMap::from([(key.clone(), vec![value.clone()])]));
            probes.push(Landmark { attributes, ..whole_layer() });
        }
    }
    probes.iter().filter(|probe| is_nowhere(probe, verification)).map(Landmark::selection).collect()
}

/// Whether it is certain that zoom `z` has no tile at the landmark's place.
fn has_no_tile(landmark: &Landmark, z: u8, archive: &Archive) -> bool {
    LandmarkSearch::run(landmark, z, archive, 0).is_ok_and(|search| !search.has_tile)
}

/// Returns a warning for each way in which a landmark tests less than it seems to.
pub(super) fn warnings(landmark: &Landmark, result: &LandmarkResult, verification: &Verification<'_>) -> Vec<String> {
    let Landmark { name, layer, .. } = landmark;
    if let Some(unknown) = unknown_name(landmark, verification) {
        return vec![format!("landmark {} names {unknown}, which is not in the tiles or the metadata", quoted(name))];
    }
    let mut warnings = Vec::new();
    if let Some((first, occupied)) = landmark.from_zoom.zip(verification.zooms)
        && first > occupied.max
    {
        warnings.push(format!(
            "landmark {} starts at zoom {first}, but is tested from zoom {}, the highest that has tiles",
            quoted(name),
            occupied.max
        ));
    }
    if result.status != LandmarkStatus::Pass {
        return warnings;
    }
    if landmark.absent && result.zooms.iter().all(|&z| has_no_tile(landmark, z, verification.archive)) {
        warnings.push(format!("landmark {} cannot fail: the archive has no tile at its place and zooms", quoted(name)));
    }
    let is_only_choice = landmark.attributes.0.values().all(|values| values.len() == 1);
    let weakness = if landmark.absent && is_only_choice { "cannot fail" } else { "tests less than it says" };
    for selection in unmatched_parts(landmark, verification) {
        warnings.push(format!(
            "landmark {} {weakness}: no zoom of layer {} has a feature{selection}",
            quoted(name),
            quoted(layer)
        ));
    }
    warnings
}
