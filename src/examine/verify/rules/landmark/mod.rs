//! `landmark`: a landmark of `verify.toml` that the tiles contradict.
//!
//! Why it matters: the map is wrong about the world.
//!
//! `failure` tests a landmark at one zoom, and says what was found instead. `weakness` finds the landmarks that pass
//! only because they name something which the archive lacks.

mod failure;
mod weakness;

use self::failure::{SearchedZooms, failure_at};
use super::prelude::*;
use crate::base::support::text::quoted;
use crate::examine::verify::landmark::{self, LandmarkResult, LandmarkStatus, Place};

#[derive(Default)]
pub(crate) struct Landmark {
    has_tested: bool,
}

/// Returns the tile of zoom `z` in which a failure is reported by default. Returns `None` if the filter excludes any
/// tile that the landmark is about.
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

/// Tests one landmark at each of its zooms, and adds a finding for each zoom at which it fails.
fn test_landmark(
    landmark: &landmark::Landmark,
    verification: &Verification<'_>,
    totals: &mut FindingTotals<'_>,
) -> Result<LandmarkResult> {
    let mut result = LandmarkResult {
        name: landmark.name.clone(),
        status: LandmarkStatus::NotRun,
        zooms: Vec::new(),
        failed_zooms: Vec::new(),
        detail: None,
    };
    let is_chosen = verification.has_addresses() && verification.filter.takes_layer(landmark.layer.as_bytes());
    if !is_chosen {
        return Ok(result);
    }
    let Some(Zooms { max: deepest, .. }) = verification.zooms else { return Ok(result) };
    let mut is_excused = false;
    let mut searched = SearchedZooms::default();
    for z in 0..=deepest {
        let Some(expectation) = landmark.expectation(z, deepest) else { continue };
        let Some(home) = home_tile(landmark.place, z, verification) else { continue };
        result.zooms.push(z);
        let Some(failure) = failure_at(landmark, expectation, home, &mut searched, verification)? else { continue };
        let finding = VerifyFinding {
            feature: failure.feature,
            value: Some(landmark.name.as_str().into()),
            is_in_absent_tile: verification.is_absent(failure.tile),
            ..VerifyFinding::new(Rule::Landmark, format!("{}: {}", quoted(&landmark.name), failure.cause))
        };
        if totals.add_in_tile(failure.tile, verification.layers.id(&landmark.layer), &finding) {
            result.failed_zooms.push(z);
            result.detail.get_or_insert(failure.cause);
        } else {
            is_excused = true;
        }
    }
    if !result.failed_zooms.is_empty() {
        result.status = LandmarkStatus::Fail;
    } else if is_excused {
        result.status = LandmarkStatus::Allowed;
    } else if !result.zooms.is_empty() {
        result.status = LandmarkStatus::Pass;
    }
    Ok(result)
}

/// Tests every landmark, and adds the results to `totals` in the order of the settings.
pub(in crate::examine::verify) fn judge_all(
    verification: &Verification<'_>,
    totals: &mut FindingTotals<'_>,
) -> Result<()> {
    for landmark in &verification.settings.landmark {
        let result = test_landmark(landmark, verification, totals)?;
        totals.landmarks.push(result);
    }
    Ok(())
}

impl RuleCheck for Landmark {
    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        judge_all(verification, totals)?;
        for (landmark, result) in verification.settings.landmark.iter().zip(&totals.landmarks) {
            if result.status == LandmarkStatus::NotRun {
                continue;
            }
            self.has_tested = true;
            if !verification.is_narrowed_to_tiles() {
                totals.warnings.extend(weakness::warnings(landmark, result, verification));
            }
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.has_tested
    }
}
