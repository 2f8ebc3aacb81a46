//! The zooms that an archive has tiles at, and the one that clients take for its deepest.

use crate::base::support::error::{ErrorKind, Result};
use crate::base::tile::{END_ID, Zooms, first_id, zoom_of};
use crate::read::archive::Archive;

/// From the shallowest to the deepest; `None` if there is no tile. It reads one directory or so for each zoom.
pub(crate) fn occupied_zooms(archive: &Archive) -> Result<Option<Zooms>> {
    let Some(shallowest) = next_zoom(archive, 0)? else { return Ok(None) };
    let mut deepest = shallowest;
    while let Some(z) = next_zoom(archive, deepest + 1)? {
        deepest = z;
    }
    Ok(Some(Zooms { min: shallowest, max: deepest }))
}

/// Clients overzoom the zoom that the archive declares to be its deepest.
pub(crate) fn deepest_zoom(archive: &Archive) -> Result<u8> {
    match archive.declared_zooms(&archive.metadata()?)?.max {
        Some(declared) => Ok(declared),
        None => Ok(occupied_zooms(archive)?.map_or(0, |zooms| zooms.max)),
    }
}

/// The first zoom from `z` on that has a tile which can be read.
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
