//! Checks the declared zooms and bounds. In every container, they decide which tiles a client requests.

use crate::base::tile::Bounds;
use crate::examine::verify::bounds::{is_possible, tiles_near};
use crate::examine::verify::rules::prelude::*;
use crate::read::archive::DeclaredZooms;

/// Past this zoom a tile's id does not fit a JavaScript number, and the PMTiles client refuses it.
const MAX_CLIENT_ZOOM: u8 = 26;

fn finding(archive: &Archive, cause: impl std::fmt::Display) -> VerifyFinding {
    VerifyFinding::new(Rule::Container, archive.refusal(cause).to_string())
}

pub(super) fn check(verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
    let archive = verification.archive;
    let Some(occupied) = verification.zooms else {
        totals.add_to_archive(&finding(archive, "there are no tiles"));
        return Ok(());
    };
    match archive.declared_zooms(&verification.metadata) {
        Ok(declared) => check_zooms(archive, declared, occupied, totals),
        Err(fault) => totals.add_to_archive(&VerifyFinding::new(Rule::Container, fault.to_string())),
    }
    if let Some(bounds) = &verification.bounds
        && let Some(finding) = bounds_finding(archive, bounds, occupied.max)?
    {
        totals.add_to_archive(&finding);
    }
    Ok(())
}

fn check_zooms(archive: &Archive, declared: DeclaredZooms, occupied: Zooms, totals: &mut FindingTotals<'_>) {
    let Zooms { min: first, max: highest } = occupied;
    if let Some(min) = declared.min.filter(|&min| min < first) {
        totals.notes.push(format!("the declared minimum zoom is {min}, but the tiles start at zoom {first}"));
    }
    let mut add = |cause: String| totals.add_to_archive(&finding(archive, cause));
    if let Some(min) = declared.min.filter(|&min| min > first) {
        add(format!("the declared minimum zoom is {min}, so clients never ask for the tiles of zoom {first}"));
    }
    if let Some(max) = declared.max.filter(|&max| max != highest) {
        let effect = if max > highest { "the map goes blank above" } else { "clients never ask for" };
        add(format!("the declared maximum zoom is {max}, so {effect} zoom {highest}, the highest that has tiles"));
    }
    if highest > MAX_CLIENT_ZOOM {
        add(format!("there are tiles at zoom {highest}, but the JavaScript client stops at {MAX_CLIENT_ZOOM}"));
    }
}

/// Returns a finding if the bounds are impossible or empty, or exclude over half the tiles of the `highest` zoom.
fn bounds_finding(archive: &Archive, bounds: &Bounds, highest: u8) -> Result<Option<VerifyFinding>> {
    let about_bounds = |cause: &str| finding(archive, format!("the bounds {bounds} {cause}"));
    if !is_possible(bounds) {
        let cause = bounds.antimeridian_fault().unwrap_or_else(|| "are impossible".into());
        return Ok(Some(about_bounds(&cause)));
    }
    let near = tiles_near(bounds, highest);
    let zoom = zoom_ids(highest);
    let mut tiles = 0;
    let mut excluded = 0;
    // The directory is read only if the bounds leave out some of the zoom.
    if near.select(zoom.clone()).tiles() < zoom.end - zoom.start {
        for entry in archive.entries_with_faults(std::slice::from_ref(&zoom))? {
            let entry = entry?;
            tiles += entry.tiles();
            excluded += entry.tiles() - near.select(entry.ids()).tiles();
        }
    }
    if bounds.west == bounds.east || bounds.south == bounds.north {
        // The true bounds of a single point have no area either, and clients still find its tile.
        let is_unset = [bounds.west, bounds.south, bounds.east, bounds.north] == [0.0; 4];
        let severity = if is_unset || excluded > 0 { Severity::Error } else { Severity::Warning };
        return Ok(Some(VerifyFinding { severity, ..about_bounds("are empty") }));
    }
    let share = format!("{} of the {} of zoom {highest}", grouped(excluded), counted(tiles, "tile"));
    Ok((excluded > tiles / 2).then(|| about_bounds(&format!("exclude {share}; are the rows flipped?"))))
}
