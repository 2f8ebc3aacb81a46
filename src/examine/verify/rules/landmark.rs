//! `landmark`: a landmark of `verify.toml` that the tiles contradict.
//!
//! Why it matters: the map is wrong about the world.

use super::prelude::*;
use crate::base::support::error::ErrorKind;
use crate::examine::verify::landmark::{self, Place};
use crate::examine::verify::landmark_search::{Miss, Search};

#[derive(Default)]
pub(crate) struct Landmark {
    has_judged: bool,
}

fn describe_miss(miss: &Miss) -> String {
    let place = match miss.metres {
        None => "there".to_owned(),
        Some(metres) if metres < 9_999.0 => format!("{} m away", grouped(metres.ceil() as u64)),
        Some(metres) => format!("{} km away", grouped((metres / 1000.0).round() as u64)),
    };
    let with =
        if miss.differences.is_empty() { String::new() } else { format!(", with {}", miss.differences.join(", ")) };
    format!("; the nearest miss was found {place}{with}")
}

/// `home` is the tile that a failure with no feature to show is reported in.
fn judge(
    landmark: &landmark::Landmark,
    home: Address,
    verification: &Verification<'_>,
    totals: &mut FindingTotals<'_>,
) -> Result<()> {
    let attributes = landmark.attributes.iter().map(|(key, value)| format!("{key} = {value}")).join(", ");
    let with = if attributes.is_empty() { String::new() } else { format!(" with {attributes}") };
    let mut search = Search::new(landmark, home.z, verification.archive);
    let mut shown = None;
    let cause = match search.run() {
        Ok(found) if landmark.absent && found == 0 || !landmark.absent && found >= landmark.at_least => return Ok(()),
        Ok(_) if landmark.absent => {
            shown = search.first_hit;
            format!("must have no feature{with}, and has one")
        }
        Ok(found) => {
            let miss = search.nearest_miss();
            shown = miss.as_ref().map(|miss| miss.hit);
            let lack = match landmark.at_least {
                1 => format!("has no feature{with}"),
                least => format!("has {}{with}, and must have {}", counted(found, "feature"), grouped(least)),
            };
            lack + &miss.as_ref().map(describe_miss).unwrap_or_default()
        }
        Err(fault) if fault.kind() == ErrorKind::Refused => format!("cannot be checked: {fault}"),
        Err(failure) => return Err(failure),
    };
    // An exception names the tile of a landmark's point, which must not move with the nearest miss.
    let is_pinned = matches!(landmark.place, Place::At { .. }) && !landmark.absent;
    let shown = shown.filter(|hit| !is_pinned || hit.tile == home);
    let finding = Finding {
        feature: shown.map(|hit| hit.feature),
        value: Some(landmark.name.as_str().into()),
        ..Finding::new(Rule::Landmark, format!("{:?} {} {cause}", landmark.name, landmark.place))
    };
    let tile = shown.map_or(home, |hit| hit.tile);
    totals.add_in_tile(tile, verification.layers.id(&landmark.layer), &finding);
    Ok(())
}

/// `None` if the filter leaves out any tile that the landmark is about.
fn home_tile(place: Place, z: u8, verification: &Verification<'_>) -> Option<Address> {
    let tile = match place {
        Place::At { point, .. } => Address::at(point.longitude, point.latitude, z),
        _ if !verification.reads_whole_zooms() => return None,
        Place::Box(bounds) => Address::at(bounds.west.midpoint(bounds.east), bounds.south.midpoint(bounds.north), z),
        Place::Anywhere => {
            let zoom = [zoom_ids(z)];
            let first =
                verification.archive.entries_with_faults(&zoom).ok().and_then(|entries| entries.flatten().next());
            first.map_or(Address { z, x: 0, y: 0 }, |entry| entry.address())
        }
    };
    Some(tile).filter(|&tile| verification.is_judged(tile))
}

/// A slip in a name would make an absence hold for ever.
fn unknown_name(landmark: &landmark::Landmark, verification: &Verification<'_>) -> Option<String> {
    let name = &landmark.layer;
    if !verification.knows_layer(name) {
        return Some(format!("layer {name:?}"));
    }
    let seen = verification.contents.layers.get(&verification.layers.id(name));
    let declared = verification.declared_layer(name);
    let is_known = |key: &String| {
        seen.is_some_and(|layer| layer.keys.contains_key(key)) || declared.is_some_and(|it| it.fields.contains_key(key))
    };
    landmark.attributes.keys().find(|key| !is_known(key)).map(|key| format!("key {key:?} of layer {name:?}"))
}

/// Returns whether there was any to judge.
pub(in crate::examine::verify) fn judge_all(
    verification: &Verification<'_>,
    totals: &mut FindingTotals<'_>,
) -> Result<bool> {
    let Some(deepest) = verification.zooms.map(|zooms| zooms.max) else { return Ok(false) };
    let mut has_judged = false;
    for landmark in chosen(verification) {
        // Clients draw deeper zooms from the deepest tiles.
        let zooms = landmark.zooms.map_or(deepest..=deepest, |zooms| zooms.min.min(deepest)..=zooms.max.min(deepest));
        for tile in zooms.filter_map(|z| home_tile(landmark.place, z, verification)) {
            has_judged = true;
            judge(landmark, tile, verification, totals)?;
        }
    }
    Ok(has_judged)
}

fn chosen<'a>(verification: &Verification<'a>) -> impl Iterator<Item = &'a landmark::Landmark> {
    let filter = verification.filter;
    let has_places = verification.archive.single_tile().is_none();
    verification.settings.landmark.iter().filter(move |it| has_places && filter.takes_layer(it.layer.as_bytes()))
}

impl RuleCheck for Landmark {
    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        self.has_judged = judge_all(verification, totals)?;
        let sees_every_tile = verification.zooms.is_some() && !verification.is_narrowed_to_tiles();
        for landmark in chosen(verification).filter(|_| sees_every_tile) {
            if let Some(name) = unknown_name(landmark, verification) {
                let landmark = &landmark.name;
                totals.warnings.push(format!("landmark {landmark:?} names {name}, which is neither seen nor declared"));
            }
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.has_judged
    }
}
