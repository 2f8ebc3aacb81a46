//! Tests a landmark at one zoom, and says what was found instead of what it asks for.

use crate::base::support::error::ErrorKind;
use crate::examine::verify::landmark::{CountExpectation, Found, Landmark, LandmarkSearch, Miss, Place};
use crate::examine::verify::rules::prelude::*;

/// A message lists at most this many of the values that other features have.
const MAX_VALUES_LISTED: usize = 12;

/// Why a landmark fails at one zoom, and the tile and feature in which that is reported.
pub(super) struct LandmarkFailure {
    pub cause: String,
    pub tile: Address,
    pub feature: Option<usize>,
}

/// Returns the subject of a failure's message, such as `zoom 7` or `zoom 7 at 1.5,42.5`.
fn subject(landmark: &Landmark, z: u8) -> String {
    match landmark.place {
        Place::Anywhere => format!("zoom {z}"),
        place => format!("zoom {z} {place}"),
    }
}

/// Returns the end of a sentence about a feature, such as `, with id 7`. It is empty if there is nothing to describe.
fn details(found: &Found) -> String {
    if found.description.is_empty() { String::new() } else { format!(", with {}", found.description) }
}

/// Describes what a zoom has instead of the features that the landmark selects.
fn describe_miss(landmark: &Landmark, Miss { nearest, other_values }: &Miss) -> String {
    // For a box or a whole zoom, a list of the values in use is more helpful than any one feature.
    if let Some((key, values)) = other_values.iter().find(|(_, values)| values.len() > 1)
        && !matches!(landmark.place, Place::At { .. })
    {
        let more = if values.len() > MAX_VALUES_LISTED { " and more" } else { "" };
        return format!("the other features have {key} = {}{more}", values.iter().take(MAX_VALUES_LISTED).join(", "));
    }
    let place = match nearest.metres {
        None if matches!(landmark.place, Place::Anywhere) => {
            return format!("the closest match has {}", nearest.description);
        }
        None => "there".to_owned(),
        Some(metres) if metres < 9_999.0 => format!("{} m away", grouped(metres.ceil() as u64)),
        Some(metres) => format!("{} km away", grouped((metres / 1000.0).round() as u64)),
    };
    format!("the closest match was found {place}{}", details(nearest))
}

/// Caches which zooms have any of one landmark's features. A landmark may fail at many zooms, and each failure needs
/// this.
#[derive(Default)]
pub(super) struct SearchedZooms(BTreeMap<u8, bool>);

impl SearchedZooms {
    /// Whether a zoom has any of the landmark's features. A zoom that cannot be read counts as having none.
    fn has_feature(&mut self, landmark: &Landmark, z: u8, archive: &Archive) -> bool {
        *self.0.entry(z).or_insert_with(|| LandmarkSearch::has_any(landmark, z, archive).unwrap_or(false))
    }

    /// Names a zoom other than `z` that has the landmark's features, if there is one. It tries the higher zooms first.
    fn describe_other(&mut self, landmark: &Landmark, z: u8, verification: &Verification<'_>) -> Option<String> {
        let Zooms { min, max } = verification.zooms?;
        let archive = verification.archive;
        if let Some(higher) = (z + 1..=max).find(|&zoom| self.has_feature(landmark, zoom, archive)) {
            return Some(format!("the next zoom that has one is {higher}"));
        }
        let lower = (min..z).rfind(|&zoom| self.has_feature(landmark, zoom, archive))?;
        Some(format!("the last zoom that has one is {lower}"))
    }
}

/// Describes a zoom that has too few of the landmark's features. It also returns the nearest miss.
fn shortage(
    landmark: &Landmark,
    search: &LandmarkSearch<'_>,
    z: u8,
    searched: &mut SearchedZooms,
    verification: &Verification<'_>,
) -> (String, Option<Found>) {
    let selection = landmark.selection();
    let lack = match landmark.at_least {
        1 => format!("has no feature{selection}"),
        min => format!("has {}{selection}, but must have {}", counted(search.found, "feature"), grouped(min)),
    };
    let elsewhere = if search.found == 0 { searched.describe_other(landmark, z, verification) } else { None };
    // If another zoom has the feature, an unrelated one at this zoom explains nothing, unless the landmark has `at`.
    let wants_miss = elsewhere.is_none() || matches!(landmark.place, Place::At { .. });
    let miss = if wants_miss { LandmarkSearch::nearest_miss(landmark, z, verification.archive) } else { None };
    let instead = match &miss {
        Some(miss) => Some(describe_miss(landmark, miss)),
        None if !wants_miss || search.found > 0 => None,
        None if search.has_tile => Some("the layer has no feature there at all".to_owned()),
        None => Some("the archive has no tile there".to_owned()),
    };
    ([lack].into_iter().chain(instead).chain(elsewhere).join("; "), miss.map(|miss| miss.nearest))
}

/// Tests the landmark at the zoom of `home`, and returns `None` if it passes. A failure that has no feature to show is
/// reported in the tile `home`.
pub(super) fn failure_at(
    landmark: &Landmark,
    expectation: CountExpectation,
    home: Address,
    searched: &mut SearchedZooms,
    verification: &Verification<'_>,
) -> Result<Option<LandmarkFailure>> {
    let subject = subject(landmark, home.z);
    // The search may stop once the result is certain. `require` must be tested on every feature.
    let enough = match expectation {
        CountExpectation::Absent => 1,
        CountExpectation::Present if landmark.require.is_empty() => landmark.at_least,
        CountExpectation::Present | CountExpectation::Optional => u64::MAX,
    };
    let mut search = match LandmarkSearch::run(landmark, home.z, verification.archive, enough) {
        Ok(search) => search,
        Err(fault) if fault.kind() == ErrorKind::Refused => {
            return Ok(Some(LandmarkFailure {
                cause: format!("{subject} cannot be checked: {fault}"),
                tile: home,
                feature: None,
            }));
        }
        Err(failure) => return Err(failure),
    };
    let (cause, shown) = if expectation == CountExpectation::Absent {
        let Some(hit) = search.first_hit.take() else { return Ok(None) };
        (format!("must have no feature{}, but has one{}", landmark.selection(), details(&hit)), Some(hit))
    } else if let Some(first) = search.first_unmet.take() {
        let mut cause = format!("has a feature with {}, which must have {}", first.description, landmark.require);
        if search.found > 1 {
            cause += &format!("; {} of the {} selected features fail", grouped(search.unmet), grouped(search.found));
        }
        (cause, Some(first))
    } else if expectation == CountExpectation::Present && search.found < landmark.at_least {
        let (cause, miss) = shortage(landmark, &search, home.z, searched, verification);
        // An exception may name the tile that contains the landmark's point. So the failure stays in that tile, even if
        // the nearest miss is in another one.
        let is_pinned = matches!(landmark.place, Place::At { .. });
        (cause, miss.filter(|miss| !is_pinned || miss.tile == home))
    } else {
        return Ok(None);
    };
    let tile = shown.as_ref().map_or(home, |found| found.tile);
    Ok(Some(LandmarkFailure { cause: format!("{subject} {cause}"), tile, feature: shown.map(|found| found.feature) }))
}
