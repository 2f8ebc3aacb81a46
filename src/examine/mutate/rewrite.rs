//! Copies an archive of any kind into a PMTiles archive of MVT tiles, and applies a plan's edits on the way.

use std::path::Path;

use prost::Message;

use super::plan::{Plan, PlannedEdit, TileEdit};
use super::search::read_tile;
use super::stamp::stamp;
use crate::base::support::disk::DraftFile;
use crate::base::support::error::{At, Result};
use crate::base::support::pool::Pool;
use crate::base::tile::{Bounds, END_ID, Ids, Zooms};
use crate::examine::verify::occupied_zooms;
use crate::read::archive::pmtiles::{Header, Writer};
use crate::read::archive::{Archive, Compression, Entry, Reader};
use crate::read::format::TileFormat;
use crate::snapshot::scan::each_blob;

/// The bounds of the whole Web Mercator map, for an archive that declares none.
const WORLD: Bounds = Bounds { west: -180.0, south: -85.051_128_7, east: 180.0, north: 85.051_128_7 };

/// Writes the edited copy to `out`. The file appears there only once it is complete.
pub(super) fn write(archive: &Archive, plan: &Plan<'_>, pool: &Pool, out: &Path) -> Result<()> {
    let mut header = header(archive)?;
    // An uncompressed tile can be stored as different bytes only by compressing it.
    let recompresses = plan.parts.iter().any(|part| matches!(part.edit, TileEdit::Recompress));
    if recompresses && header.tile_compression == Compression::None {
        header.tile_compression = Compression::Gzip;
    }
    let metadata = match &plan.metadata {
        Some(metadata) => serde_json::Value::Object(metadata.0.clone()).to_string().into_bytes(),
        None => archive.metadata_text()?,
    };
    let draft = DraftFile::new(out)?;
    let mut writer = Writer::new(draft.file.as_file()).at(out)?;
    for (ids, edit) in edits_of_all_ids(plan) {
        let edit_blob = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| {
            edited_blob(archive, reader, entry, edit, header.tile_compression)
        };
        let add_run = |entry: &Entry, blob: &Option<Vec<u8>>, _| match blob {
            Some(blob) => writer.add(entry.ids(), blob).at(out),
            None => Ok(()),
        };
        each_blob(pool, archive, &[ids], || (), edit_blob, add_run)?;
    }
    writer.finish(&header, &metadata).at(out)?;
    stamp(draft.file.as_file()).at(out)?;
    draft.publish()
}

/// Returns the edits of the plan in id order, with [`TileEdit::Keep`] for the ids before, between and after them.
fn edits_of_all_ids<'p, 'a>(plan: &'p Plan<'a>) -> Vec<(Ids, &'p TileEdit<'a>)> {
    let mut edits = Vec::new();
    let mut next_id = 0;
    for PlannedEdit { ids, edit } in &plan.parts {
        edits.push((next_id..ids.start, &TileEdit::Keep));
        edits.push((ids.clone(), edit));
        next_id = ids.end;
    }
    edits.push((next_id..END_ID, &TileEdit::Keep));
    edits.retain(|(ids, _)| !ids.is_empty());
    edits
}

/// Returns the bytes to store for a tile after the edit, or `None` if the tile is to be removed.
fn edited_blob(
    archive: &Archive,
    reader: &mut Reader<'_>,
    entry: &Entry,
    edit: &TileEdit<'_>,
    compression: Compression,
) -> Result<Option<Vec<u8>>> {
    match edit {
        TileEdit::Remove => Ok(None),
        TileEdit::Change(change) => {
            let mut tile = read_tile(archive, reader, entry)?;
            change(&mut tile);
            // PMTiles has no way to store an uncompressed tile of no layers.
            Ok(Some(compression.compress(&tile.encode_to_vec(), false)).filter(|blob| !blob.is_empty()))
        }
        TileEdit::Keep | TileEdit::Recompress => {
            let stored = reader.stored(entry)?.to_vec();
            let is_as_wanted =
                archive.tile_format() == TileFormat::Mvt && archive.compression_of(&stored) == compression;
            if is_as_wanted && matches!(edit, TileEdit::Keep) {
                return Ok(Some(stored));
            }
            let tile = reader.tile(entry)?;
            // `Recompress` must change the bytes, so the other compression setting is used if this one changes nothing.
            let blob = compression.compress(tile, true);
            Ok(Some(if blob == stored { compression.compress(tile, false) } else { blob }))
        }
    }
}

/// Returns the archive's own PMTiles header. For other kinds of archive, it builds a header from the metadata.
fn header(archive: &Archive) -> Result<Header> {
    if let Some(header) = archive.header() {
        return Ok(header.clone());
    }
    let metadata = archive.metadata()?;
    let declared = archive.declared_zooms(&metadata)?;
    let found = occupied_zooms(archive)?.unwrap_or(Zooms { min: 0, max: 0 });
    let bounds = archive.declared_bounds(&metadata).unwrap_or(WORLD);
    Ok(Header::of_tileset(declared.min.unwrap_or(found.min), declared.max.unwrap_or(found.max), bounds))
}
