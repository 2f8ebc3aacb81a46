//! Reads a folder of tile files such as `z/x/y.pbf`, with an optional `metadata.json`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use itertools::Itertools;
use walkdir::{DirEntry, WalkDir};

use super::container::{Container, Fetcher};
use super::folder_order::{FolderOrder, folder_of_template, is_folder_template};
use super::index::{Index, IndexBuilder};
use super::tile_file::{self, read_limited};
use super::{Blob, Entries, Entry, Faults, Limit, SkippedTiles, StoredMetadata, changed_while_read, refusal};
use crate::base::support::disk;
use crate::base::support::error::{At, Error, Result};
use crate::base::tile::{Address, Ids};
use crate::read::format::TileFormat;

const TILE_NAMES: &str = "z/x/y.pbf, z/x/y.mvt or z/x/y.mlt";

pub(super) struct Folder {
    path: PathBuf,
    /// The order of the path's parts, if a template gave it.
    given_order: Option<FolderOrder>,
    /// The tile format, which is set when the archive is opened.
    tile_format: OnceLock<TileFormat>,
    /// The list of all tiles, which is built on first use.
    listing: OnceLock<Result<FolderListing>>,
}

struct FolderListing {
    index: Index,
    /// The file suffixes that were seen. A blob's `at` is its tile's id, and its file is found by trying each suffix.
    suffixes: BTreeSet<String>,
}

impl Folder {
    /// Opens a folder. `path` is the folder itself, or a template for the paths of its tiles.
    pub fn open(path: &Path) -> Result<Self> {
        let mut given_order = None;
        if is_folder_template(path) {
            given_order = Some(FolderOrder::of_template(path).map_err(|cause| refusal(path, cause))?);
        }
        let path = &folder_of_template(path);
        std::fs::read_dir(path).at(path)?;
        let folder = Self { path: path.clone(), given_order, tile_format: OnceLock::new(), listing: OnceLock::new() };
        if folder.files().next().is_none() {
            return Err(refusal(path, format!("not a tile archive: the folder has no {TILE_NAMES} files")));
        }
        Ok(folder)
    }

    fn order(&self) -> FolderOrder {
        self.given_order.unwrap_or_default()
    }

    /// Yields every file under the numbered folders, except hidden files. A file there that is not a tile is not
    /// skipped, so that it is reported as an error later.
    fn files(&self) -> impl Iterator<Item = Result<DirEntry>> {
        let walk = WalkDir::new(&self.path).min_depth(1).follow_links(true).into_iter().filter_entry(may_hold_tiles);
        walk.filter_ok(|entry| !entry.file_type().is_dir()).map(|file| file.map_err(|cause| self.walk_failure(cause)))
    }

    fn walk_failure(&self, cause: walkdir::Error) -> Error {
        let path = cause.path().unwrap_or(&self.path).to_owned();
        let cause = cause.into_io_error().unwrap_or_else(|| std::io::Error::other("symbolic links form a loop"));
        Error::io(&path, cause)
    }

    /// Reads a tile file into `bytes`, adds its suffix to `suffixes`, and returns its entry.
    fn read_tile(&self, file: &DirEntry, bytes: &mut Vec<u8>, suffixes: &mut BTreeSet<String>) -> Result<Entry> {
        let path = file.path();
        let is_in_place = file.depth() == 3 && file.file_type().is_file();
        let suffix = if is_in_place { tile_file::folder_suffix(path) } else { None };
        let Some(suffix) = suffix else {
            return Err(refusal(path, format!("is not a {TILE_NAMES} file; only vector tiles are supported")));
        };
        if let (Some(own), Some(others)) = (tile_file::format_of(path), self.tile_format.get())
            && own != *others
        {
            return Err(refusal(path, format!("has the extension of {own}, but the other tiles are {others}")));
        }
        let address = self.order().address(tile_file::address_in(path).map_err(|cause| refusal(path, cause))?);
        read_limited(path, Limit::TILE, bytes)?;
        suffixes.insert(suffix.to_owned());
        Entry::of_tile(address, bytes).map_err(|cause| refusal(path, cause))
    }

    /// Returns the file's path relative to the folder, if it is a tile that lies beyond the edge of the map.
    fn name_if_off_the_map<'a>(&self, file: &'a DirEntry) -> Option<&'a Path> {
        let path = file.path();
        let (z, x, y) = tile_file::coordinates_in(path)?;
        let is_tile = file.depth() == 3 && tile_file::folder_suffix(path).is_some();
        if is_tile && Address::is_off_the_map(z, x, y) { path.strip_prefix(&self.path).ok() } else { None }
    }

    /// Reads and hashes every tile file, and sorts the tiles by id.
    fn list(&self) -> Result<FolderListing> {
        let mut builder = IndexBuilder::new();
        let mut suffixes = BTreeSet::new();
        let mut bytes = Vec::new();
        for file in self.files() {
            if let Ok(file) = &file
                && let Some(name) = self.name_if_off_the_map(file)
            {
                builder.skip(format!("the file {}", name.display()));
                continue;
            }
            builder.add(file.and_then(|file| self.read_tile(&file, &mut bytes, &mut suffixes)))?;
        }
        let repeated = |tile: Address| refusal(&self.path, format!("tile {tile} is repeated under two extensions"));
        Ok(FolderListing { index: builder.finish(repeated)?, suffixes })
    }

    fn listing(&self) -> Result<&FolderListing> {
        self.listing.get_or_init(|| self.list()).as_ref().map_err(Error::clone)
    }
}

/// Whether the search for tiles includes an entry. It skips hidden names, and at the top it takes only zoom folders.
fn may_hold_tiles(entry: &DirEntry) -> bool {
    let name = entry.file_name().as_encoded_bytes();
    let is_zoom_folder = entry.file_type().is_dir() && name.iter().all(u8::is_ascii_digit);
    !name.starts_with(b".") && (entry.depth() > 1 || is_zoom_folder)
}

impl Container for Folder {
    fn name(&self) -> &'static str {
        "folder"
    }

    fn metadata(&self) -> Result<StoredMetadata> {
        let path = self.path.join("metadata.json");
        if !disk::may_exist(&path) {
            return Ok(StoredMetadata::absent());
        }
        let mut bytes = Vec::new();
        read_limited(&path, Limit::METADATA, &mut bytes)?;
        if bytes.len() > Limit::METADATA.bytes {
            return Err(refusal(&path, format!("the metadata {}", Limit::METADATA.exceeded())));
        }
        Ok(StoredMetadata::from_json_of_rows(&path, &bytes))
    }

    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        self.listing()?.index.entries_within(within)
    }

    /// Reads the tile's file again. The file must still have the bytes that it had when the folder was listed.
    fn fetch<'r>(&'r self, blob: &Blob, fetcher: &'r mut Fetcher) -> Result<&'r [u8]> {
        let stem = self.order().file_stem(Address::from_id(blob.at));
        let paths = self.listing()?.suffixes.iter().map(|suffix| self.path.join(format!("{stem}.{suffix}")));
        for path in paths.filter(|path| path.exists()) {
            read_limited(&path, Limit::TILE, &mut fetcher.bytes)?;
            if Blob::of(&fetcher.bytes, blob.at).is_ok_and(|found| found == *blob) {
                return Ok(&fetcher.bytes);
            }
        }
        Err(changed_while_read(&self.path))
    }

    /// Takes the format from the first file's extension, or failing that from the metadata. Every file must match it.
    fn tile_format(&self, in_metadata: &dyn Fn() -> Result<Option<TileFormat>>) -> Result<TileFormat> {
        let in_metadata = in_metadata()?;
        let by_extension = self.files().flatten().next().and_then(|file| tile_file::format_of(file.path()));
        Ok(*self.tile_format.get_or_init(|| by_extension.or(in_metadata).unwrap_or(TileFormat::Mvt)))
    }

    fn has_assumed_order(&self) -> bool {
        self.given_order.is_none()
    }

    fn left_out(&self) -> Result<Option<&Faults>> {
        Ok(Some(&self.listing()?.index.faults))
    }

    fn skipped(&self) -> Result<SkippedTiles> {
        Ok(self.listing()?.index.skipped.clone())
    }
}
