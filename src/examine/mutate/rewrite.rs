//! Copies an archive of any kind into a PMTiles archive of MVT tiles, and applies a plan's edits on the way.

use std::path::Path;

use prost::Message;

use super::plan::{Plan, PlannedEdit, TileEdit};
use super::search::read_tile;
use super::stamp::stamp;
use crate::base::support::disk::DraftFile;
use crate::base::support::error::{At, Result};
use crate::base::support::pool::Pool;
use crate::base::tile::{Bounds, END_ID, Zooms};
use crate::examine::verify::occupied_zooms;
use crate::read::archive::pmtiles::{Header, Writer};
use crate::read::archive::{Archive, Compression, Entry, Reader};
use crate::read::format::TileFormat;
use crate::snapshot::scan::each_blob;

const WORLD: Bounds = Bounds { west: -180.0, south: -85.051_128_7, east: 180.0, north: 85.051_128_7 };

pub(super) fn write(archive: &Archive, plan: &Plan<'_>, pool: &Pool, out: &Path) -> Result<()> {
    let mut header = header(archive)?;
    if plan.parts.iter().any(|part| matches!(part.edit, TileEdit::Recompress))
        && header.tile_compression == Compression::None
    {
        header.tile_compression = Compression::Gzip;
    }
    let metadata = match &plan.metadata {
        Some(metadata) => serde_json::Value::Object(metadata.0.clone()).to_string().into_bytes(),
        None => archive.metadata_text()?,
    };
    let draft = DraftFile::new(out)?;
    let mut writer = Writer::new(draft.file.as_file()).at(out)?;
    let mut parts = Vec::new();
    let mut next_id = 0;
    for PlannedEdit { ids, edit } in &plan.parts {
        parts.extend([(next_id..ids.start, &TileEdit::Keep), (ids.clone(), edit)]);
        next_id = ids.end;
    }
    parts.push((next_id..END_ID, &TileEdit::Keep));
    for (ids, edit) in parts.into_iter().filter(|(ids, _)| !ids.is_empty()) {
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
