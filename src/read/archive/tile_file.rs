//! Reads a file that contains one tile, alone or in a folder, and gets the tile's address and format from its path.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use itertools::Itertools;

use super::container::{Container, Fetcher};
use super::entry::clipped;
use super::{Blob, Entries, Entry, Limit, StoredMetadata, refusal};
use crate::base::support::error::{At, Result};
use crate::base::support::text::plain_number;
use crate::base::tile::{Address, Ids};
use crate::read::format::TileFormat;

const EXTENSIONS: [&str; 3] = ["pbf", "mvt", "mlt"];

/// Reads a file into `out`. It stops one byte after `limit`, so that the caller can see that the file is too large.
pub(super) fn read_limited(path: &Path, limit: Limit, out: &mut Vec<u8>) -> Result<()> {
    out.clear();
    let file = File::open(path).at(path)?;
    file.take(limit.bytes as u64 + 1).read_to_end(out).at(path)?;
    Ok(())
}

/// Returns the tile extension of a file name. This is the last extension, or the one before it, as in `2.mvt.gz`.
pub(super) fn tile_extension(path: &Path) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy();
    let (_, suffix) = name.split_once('.')?;
    suffix.rsplit('.').take(2).find_map(|found| EXTENSIONS.into_iter().find(|known| found.eq_ignore_ascii_case(known)))
}

/// Returns the format that the extension names. `.pbf` gives `None`, because servers use it for both formats.
pub(super) fn format_of(path: &Path) -> Option<TileFormat> {
    match tile_extension(path)? {
        "mvt" => Some(TileFormat::Mvt),
        "mlt" => Some(TileFormat::Mlt),
        _ => None,
    }
}

/// Returns what follows the first dot of a file name, if it is a valid suffix for a tile in a folder, such as `pbf`,
/// `vector.pbf` or `mvt.gz`. This is stricter than [`tile_extension`], so that `2.pbf.tmp` does not count as a tile.
pub(super) fn folder_suffix(path: &Path) -> Option<&str> {
    let (_, suffix) = path.file_name()?.to_str()?.split_once('.')?;
    let lower_case = suffix.to_ascii_lowercase();
    let extension = lower_case.strip_prefix("vector.").unwrap_or(&lower_case);
    let extension = [".gz", ".zst"].iter().find_map(|end| extension.strip_suffix(end)).unwrap_or(extension);
    EXTENSIONS.contains(&extension).then_some(suffix)
}

/// Parses the last three parts of a path as zoom, column and row. The numbers may be negative.
pub(super) fn coordinates_in(path: &Path) -> Option<(i64, i64, i64)> {
    let x_folder = path.parent();
    let z_folder = x_folder.and_then(Path::parent);
    let parts = [z_folder.and_then(Path::file_name), x_folder.and_then(Path::file_name), path.file_prefix()];
    parts.into_iter().filter_map(|part| signed_number(part?.to_str()?)).collect_tuple()
}

/// Parses a [`plain_number`] that may have a minus sign. `-0` is not valid.
fn signed_number(text: &str) -> Option<i64> {
    match text.strip_prefix('-') {
        Some(digits) => plain_number::<i64>(digits).filter(|size| *size > 0).map(|size| -size),
        None => plain_number(text),
    }
}

/// Parses the last three parts of a path as a tile address.
pub(super) fn address_in(path: &Path) -> Result<Address, String> {
    match coordinates_in(path) {
        Some((z, x, y)) => Address::new(z, x, y),
        None => Err("is not named z/x/y, in plain numbers".into()),
    }
}

/// One tile file, presented as an archive with a single entry.
pub(super) struct SingleTile {
    entry: Entry,
    bytes: Vec<u8>,
    format: TileFormat,
}

impl SingleTile {
    pub fn open(path: &Path) -> Result<Self> {
        let mut bytes = Vec::new();
        read_limited(path, Limit::TILE, &mut bytes)?;
        let address = address_in(path).unwrap_or_default();
        let entry = Entry::of_tile(address, &bytes).map_err(|cause| refusal(path, cause))?;
        Ok(Self { entry, bytes, format: format_of(path).unwrap_or(TileFormat::Mvt) })
    }
}

impl Container for SingleTile {
    fn name(&self) -> &'static str {
        "tile"
    }

    fn metadata(&self) -> Result<StoredMetadata> {
        Ok(StoredMetadata::absent())
    }

    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        Ok(Box::new(clipped(std::iter::once(Ok(self.entry)), within)))
    }

    fn fetch<'r>(&'r self, _: &Blob, _: &'r mut Fetcher) -> Result<&'r [u8]> {
        Ok(&self.bytes)
    }

    fn tile_format(&self, _: &dyn Fn() -> Result<Option<TileFormat>>) -> Result<TileFormat> {
        Ok(self.format)
    }

    fn single_tile(&self) -> Option<Address> {
        Some(self.entry.address())
    }
}
