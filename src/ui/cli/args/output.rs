//! Parsers for the paths that commands write to. They make sure that a typo cannot overwrite an archive or a baseline.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::base::support::disk::{names_in, real_path};
use crate::gate::baseline::is_part_of_baseline;

/// The first bytes of PMTiles 3, 2 and 1, and of MBTiles. Versions that tilegate cannot read are protected too.
const ARCHIVE_STARTS: [&[u8]; 4] = [b"PMTiles", b"PM\x02\0", b"PM\x01\0", b"SQLite format 3"];
const ARCHIVE_ENDINGS: [&str; 8] = [".pmtiles", ".mbtiles", ".mvt", ".pbf", ".mlt", ".mvt.gz", ".pbf.gz", ".mlt.gz"];

const REFUSAL: &str = "that would replace an archive or a part of a baseline";

/// Returns the first bytes of a regular file. For any other path it returns nothing, because reading a pipe may block.
pub(super) fn first_bytes(path: &Path, count: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(count).read_to_end(&mut bytes));
    }
    bytes
}

/// Returns whether `path` is an existing archive, a tile, or the metadata of a folder of tiles.
fn is_part_of_archive(path: &Path) -> bool {
    let start = first_bytes(path, 16);
    if start.is_empty() {
        return false;
    }
    if ARCHIVE_STARTS.iter().any(|magic| start.starts_with(magic)) {
        return true;
    }
    let real = real_path(path);
    let name = real.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    ARCHIVE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (name == "metadata.json" && real.parent().is_some_and(has_zoom_folder))
}

/// Returns whether a folder has an entry whose name could be a zoom, as a z/x/y folder does.
fn has_zoom_folder(folder: &Path) -> bool {
    names_in(folder).into_iter().flatten().any(|name| name.parse::<u8>().is_ok())
}

/// Parses the path of a picture, a page or a listing.
pub(in crate::ui::cli) fn document_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if is_part_of_baseline(&path) || is_part_of_archive(&path) { Err(REFUSAL) } else { Ok(path) }
}

/// Parses the path of an archive to write. `mutate` itself refuses to replace any file except its own output.
pub(in crate::ui::cli) fn archive_path(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if is_part_of_baseline(&path) { Err(REFUSAL) } else { Ok(path) }
}

/// Parses the path of a folder to write pictures of tiles into.
pub(in crate::ui::cli) fn picture_folder(text: &str) -> Result<PathBuf, &'static str> {
    let folder = PathBuf::from(text);
    // The folder is tested with a typical name of a picture that would be written into it.
    if is_part_of_baseline(&folder.join("z0-x0-y0.svg")) { Err(REFUSAL) } else { Ok(folder) }
}
