//! Finds the zooms at which an archive has tiles, and the maximum zoom that clients use.

use crate::base::support::error::{ErrorKind, Result};
use crate::base::tile::{END_ID, Zooms, first_id, zoom_of};
use crate::read::archive::Archive;

/// Returns the range from the lowest to the highest zoom that has tiles, or `None` if there are no tiles. It reads
/// about one directory for each zoom.
pub(crate) fn occupied_zooms(archive: &Archive) -> Result<Option<Zooms>> {
    let Some(min) = next_zoom(archive, 0)? else { return Ok(None) };
    let mut max = min;
    while let Some(z) = next_zoom(archive, max + 1)? {
        max = z;
    }
    Ok(Some(Zooms { min, max }))
}

/// Returns the zoom whose tiles clients overzoom: the declared maximum zoom, or else the highest zoom that has tiles.
pub(crate) fn deepest_zoom(archive: &Archive) -> Result<u8> {
    match archive.declared_zooms(&archive.metadata()?)?.max {
        Some(declared) => Ok(declared),
        None => Ok(occupied_zooms(archive)?.map_or(0, |zooms| zooms.max)),
    }
}

/// Returns the first zoom from `z` on that has a readable entry.
fn next_zoom(archive: &Archive, z: u8) -> Result<Option<u8>> {
    let onward = first_id(z)..END_ID;
    if onward.is_empty() {
        return Ok(None);
    }
    for entry in archive.entries_with_faults(std::slice::from_ref(&onward))? {
        match entry {
            Ok(entry) => return Ok(Some(zoom_of(entry.first))),
            Err(fault) if fault.kind() == ErrorKind::Refused => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(None)
}
