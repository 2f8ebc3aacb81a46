//! Tells what an archive is: its container by its first bytes, and its tile format by what it declares.

use std::path::Path;
use std::sync::OnceLock;

use super::folder::Folder;
use super::local::LocalFile;
use super::mbtiles::{self, Mbtiles};
use super::pmtiles::{self, Pmtiles};
use super::source::ByteSource;
use super::tile_file::{self, SingleTile};
use super::{Archive, Container, display_name, is_url, refusal};
use crate::format::TileFormat;
use crate::support::error::{At, ErrorKind, Result};

impl Archive {
    /// Opens a tileset by its path or URL, and refuses one that is cut short.
    pub fn open(path: &Path) -> Result<Self> {
        let archive = Self::open_with_faults(path)?;
        if archive.single_tile().is_some() {
            let refusal = archive.refusal("a single tile is not an archive");
            return Err(refusal.hint("`verify`, `inspect` and `render` read single tiles"));
        }
        let truncated = archive.pmtiles().and_then(|file| file.missing_sections().next());
        truncated.map_or(Ok(archive), Err)
    }

    /// Opens a tileset or a single tile as far as it can be read.
    pub fn open_with_faults(path: &Path) -> Result<Self> {
        let mut archive = Self {
            path: display_name(path).into(),
            container: if is_url(path) { open_url(path)? } else { open_path(path)? },
            tile_format: TileFormat::Mvt,
            metadata: OnceLock::new(),
        };
        archive.tile_format = match &archive.container {
            Container::Pmtiles(file) => file.header.tile_format,
            Container::Mbtiles(_) => archive.format_in_metadata()?.unwrap_or(TileFormat::Mvt),
            Container::Folder(folder) => folder.settle_format(archive.format_in_metadata()?),
            Container::Single(_) => tile_file::format_of(path).unwrap_or(TileFormat::Mvt),
        };
        archive.tile_format.ensure_supported().map_err(|cause| archive.refusal(cause))?;
        Ok(archive)
    }

    fn format_in_metadata(&self) -> Result<Option<TileFormat>> {
        match self.stored_metadata() {
            Ok(stored) => stored.metadata.tile_format().map_err(|cause| self.refusal(cause)),
            Err(fault) if fault.kind() == ErrorKind::Refused => Ok(None),
            Err(failure) => Err(failure),
        }
    }
}

fn open_url(url: &Path) -> Result<Container> {
    let source = ByteSource::open_url(url)?;
    let start = source.first_bytes()?;
    if start.starts_with(pmtiles::MAGIC) {
        Pmtiles::open(source).map(Container::Pmtiles)
    } else if start.starts_with(mbtiles::MAGIC) {
        Err(refusal(source.name(), "MBTiles cannot be read from a URL, only PMTiles").hint("download the file first"))
    } else {
        Err(refusal(source.name(), unknown_container(&start, "PMTiles, the only container that is read from a URL")))
    }
}

fn open_path(path: &Path) -> Result<Container> {
    let found = std::fs::metadata(path).at(path)?;
    if found.is_dir() {
        return Folder::open(path).map(Container::Folder);
    }
    if !found.is_file() {
        return Err(refusal(path, "not a tile archive: it is neither a file nor a folder"));
    }
    let source = ByteSource::File(LocalFile::open(path)?);
    let start = source.first_bytes()?;
    if start.starts_with(pmtiles::MAGIC) {
        Pmtiles::open(source).map(Container::Pmtiles)
    } else if start.starts_with(mbtiles::MAGIC) {
        Mbtiles::open(path).map(Container::Mbtiles)
    } else if tile_file::has_tile_extension(path) {
        SingleTile::open(path).map(Container::Single)
    } else {
        let expected = "PMTiles, MBTiles, a z/x/y folder, or a .mvt, .pbf or .mlt tile";
        Err(refusal(path, unknown_container(&start, expected)))
    }
}

fn unknown_container(start: &[u8], expected: &str) -> String {
    match start {
        [b'P', b'M', version @ 1..=2, 0, ..] => format!("PMTiles version {version} is not supported, only version 3"),
        _ => format!("not a tile archive: expected {expected}"),
    }
}
