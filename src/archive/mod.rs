//! PMTiles, MBTiles, folders and single tiles, all seen as sorted runs of blobs.

mod compression;
mod declared;
mod entry;
mod folder;
mod index;
mod local;
mod location;
mod mbtiles;
mod metadata;
mod open;
pub(crate) mod pmtiles;
mod reader;
#[cfg(feature = "remote")]
mod remote;
mod source;
mod tile_file;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use compression::{BlobFault, BlobFaultKind, Compression, Inflater, Limit};
pub(crate) use declared::{DeclaredBounds, DeclaredLayer, DeclaredZooms};
pub(crate) use entry::{Blob, Entries, Entry};
pub(crate) use index::Faults;
use itertools::Itertools;
pub(crate) use location::{display_name, is_url};
pub(crate) use metadata::{Metadata, PROVENANCE_KEYS, StoredMetadata};
pub(crate) use reader::Reader;

use self::entry::clipped;
use self::folder::Folder;
use self::mbtiles::Mbtiles;
use self::pmtiles::{Pmtiles, Walk};
use self::tile_file::SingleTile;
use crate::format::TileFormat;
use crate::support::error::{Error, Result};
use crate::tile::{Address, EVERYWHERE, Ids};

const CHANGED_WHILE_READ: &str = "the archive changed while it was being read";

enum Container {
    Pmtiles(Pmtiles),
    Mbtiles(Mbtiles),
    Folder(Folder),
    Single(SingleTile),
}

pub(crate) struct Archive {
    /// The name to print. For a URL it lacks the password and the query, so it cannot be opened again.
    pub path: PathBuf,
    container: Container,
    tile_format: TileFormat,
    metadata: OnceLock<Result<StoredMetadata>>,
}

impl Archive {
    pub fn refusal(&self, cause: impl Display) -> Error {
        refusal(&self.path, cause)
    }

    pub fn tile_refusal(&self, entry: &Entry, cause: impl Display) -> Error {
        self.refusal(format!("tile {}: {cause}", entry.address()))
    }

    pub fn container_name(&self) -> &'static str {
        match self.container {
            Container::Pmtiles(_) => "pmtiles",
            Container::Mbtiles(_) => "mbtiles",
            Container::Folder(_) => "folder",
            Container::Single(_) => "tile",
        }
    }

    pub fn pmtiles(&self) -> Option<&Pmtiles> {
        if let Container::Pmtiles(file) = &self.container { Some(file) } else { None }
    }

    /// The address of a lone tile file: what its path spells, or else 0/0/0.
    pub fn single_tile(&self) -> Option<Address> {
        if let Container::Single(tile) = &self.container { Some(tile.entry.address()) } else { None }
    }

    /// The format that tiles are stored in. A [`Reader`] gives them in MVT's encoding whatever this is.
    pub fn tile_format(&self) -> TileFormat {
        self.tile_format
    }

    /// Only PMTiles declares one; elsewhere each blob shows its own.
    pub fn declared_compression(&self) -> Option<Compression> {
        self.pmtiles().map(|file| file.header.tile_compression)
    }

    pub fn compression_of(&self, stored: &[u8]) -> Compression {
        self.declared_compression().unwrap_or_else(|| Compression::of_tile(stored, self.tile_format))
    }

    /// The compression of the first tile.
    pub fn compression(&self) -> Result<Compression> {
        if let Some(declared) = self.declared_compression() {
            return Ok(declared);
        }
        match self.entries_with_faults(EVERYWHERE)?.next().transpose()? {
            Some(entry) => Reader::new(self).stored(&entry).map(|stored| self.compression_of(stored)),
            None => Ok(Compression::None),
        }
    }

    /// Whether blobs lie in the order of their first use.
    pub fn is_clustered(&self) -> bool {
        self.pmtiles().is_some_and(|file| file.header.clustered)
    }

    /// The metadata, without the parts that cannot be parsed.
    pub fn metadata(&self) -> Result<Metadata> {
        self.stored_metadata().map(|stored| stored.metadata.clone())
    }

    /// The metadata, and what is wrong with it.
    pub fn stored_metadata(&self) -> Result<&StoredMetadata> {
        let stored = self.metadata.get_or_init(|| match &self.container {
            Container::Pmtiles(file) => file.metadata(),
            Container::Mbtiles(file) => file.metadata(),
            Container::Folder(folder) => folder.metadata(),
            Container::Single(_) => Ok(StoredMetadata::absent()),
        });
        stored.as_ref().map_err(Error::clone)
    }

    /// The faults of the container that clients read past, as this does.
    pub fn container_warnings(&self) -> Result<Vec<Error>> {
        self.pmtiles().map_or(Ok(Vec::new()), Pmtiles::short_sections)
    }

    /// Everything that is wrong but does not stop a verdict. What does stop one is reported by the read that meets it.
    pub fn warnings(&self) -> Vec<String> {
        let container = self.container_warnings().unwrap_or_default();
        let metadata = self.stored_metadata().map(|stored| stored.faults.as_slice()).unwrap_or_default();
        let source = self.pmtiles().and_then(|file| file.source.warning());
        source.iter().chain(&container).chain(metadata).map(Error::to_string).collect()
    }

    /// The rows or files that are no tiles, and so are missing from [`Archive::entries_with_faults`].
    pub fn left_out(&self) -> Result<Option<&Faults>> {
        Ok(match &self.container {
            Container::Mbtiles(file) => Some(&file.index()?.faults),
            Container::Folder(folder) => Some(&folder.index()?.faults),
            Container::Pmtiles(_) | Container::Single(_) => None,
        })
    }

    /// The entries inside the sorted runs of `within`, in id order, none of them spanning two zooms.
    pub fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        match self.left_out()?.and_then(|faults| faults.kept.first()) {
            Some(fault) => Err(fault.clone()),
            None => self.entries_with_faults(within),
        }
    }

    /// As [`Archive::entries`], for a caller that goes on after errors.
    pub fn entries_with_faults<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        let span = within.first().zip(within.last()).map_or(0..0, |(first, last)| first.start..last.end);
        Ok(match &self.container {
            Container::Pmtiles(file) => Box::new(clipped(Walk::new(file, within), within)),
            Container::Mbtiles(file) => Box::new(clipped(file.index()?.entries(span)?, within)),
            Container::Folder(folder) => Box::new(clipped(folder.index()?.entries(span)?, within)),
            Container::Single(tile) => Box::new(clipped(std::iter::once(Ok(tile.entry)), within)),
        })
    }

    pub fn find(&self, tile: Address) -> Result<Option<Entry>> {
        match &self.container {
            Container::Mbtiles(file) if file.has_sql_index() => file.find(tile),
            _ => self.entries(&[tile.ids()])?.process_results(|entries| entries.last()),
        }
    }

    /// As [`Archive::find`], with a refusal if the archive lacks the tile.
    pub fn entry(&self, tile: Address) -> Result<Entry> {
        self.find(tile)?.ok_or_else(|| self.refusal(format!("there is no tile {tile}")))
    }

    /// A tile's entry, and its bytes as [`Reader::tile`] gives them.
    pub fn tile(&self, tile: Address) -> Result<(Entry, Vec<u8>)> {
        let entry = self.entry(tile)?;
        Ok((entry, Reader::new(self).tile(&entry)?.to_vec()))
    }
}

fn refusal(name: &Path, cause: impl Display) -> Error {
    Error::refused(format!("{}: {cause}", name.display()))
}

/// This is no refusal: `verify` would report that as a fault of the archive, and another run may well succeed.
fn changed_while_read(name: &Path) -> Error {
    Error::could_not_run(format!("{}: {CHANGED_WHILE_READ}", name.display())).hint("run again once it has been written")
}

fn unsupported_tile_type(name: impl Display) -> String {
    format!("the tile type is {name}; only vector tiles (MVT and MLT) are supported")
}
