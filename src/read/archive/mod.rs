//! Opens any source of tiles as one type, [`Archive`].
//!
//! There are five sources, and each implements [`Container`]: a PMTiles file, an MBTiles file, a folder, a single tile
//! and a tile server. `open` detects which one it is. PMTiles is read through a `ByteSource`, which is a local file or
//! a URL. MBTiles, folders and servers give their tiles in any order, so `index` sorts them in a temporary file.
//! `location` fills in the variables of a URL, and gives it a printable name without its secrets.
//!
//! Tiles leave an archive in two steps, so that a caller can skip the bytes that it has already seen:
//!
//! 1. [`Archive::entries`] yields each [`Entry`] in the order of tile ids. An entry is a run of tiles within one zoom
//!    that share one [`Blob`] of stored bytes. Two blobs of one archive have the same identity only if their bytes are
//!    equal.
//! 2. A [`Reader`], one for each thread, fetches an entry's blob, decompresses it within a [`Limit`], and gives the
//!    tile in MVT's encoding. If the blob cannot be turned into a tile, the result is a [`BlobFault`].
//!
//! [`Metadata`] has the same shape for every container, and `declared` reads the zooms, bounds and layers that an
//! archive claims to have. An invalid archive causes a *refusal* ([`Error::refused`]). An archive that changes while it
//! is read causes an error of another kind, because the change says nothing about its content.

mod area;
mod compression;
mod container;
mod database;
mod declared;
mod entry;
mod folder;
mod folder_order;
mod header;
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
mod secret;
#[cfg(feature = "remote")]
mod server;
mod source;
mod thinning;
mod tile_file;

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(crate) use area::{AbsentStatus, Area, Crawl, Followed};
pub(crate) use compression::{BlobFault, BlobFaultKind, Compression, Inflater, Limit};
pub(crate) use container::Reading;
pub(crate) use declared::{DeclaredLayer, DeclaredZooms};
pub(crate) use entry::{Blob, Entries, Entry};
pub(crate) use folder_order::{folder_of_template, is_folder_template};
pub(crate) use index::{Faults, SkippedTiles};
use itertools::Itertools;
pub(crate) use location::{display_name, is_url, name_to_store, with_public_links, with_variables_filled};
pub(crate) use metadata::{Metadata, PROVENANCE_KEYS, StoredMetadata};
pub(crate) use reader::Reader;
pub(crate) use secret::KEY_VARIABLE;
pub(crate) use thinning::ThinnedZooms;

use self::container::Container;
use self::entry::clipped;
use self::header::Header;
use crate::base::support::error::{Error, Result};
use crate::base::tile::{Address, EVERYWHERE, Ids};
use crate::read::format::TileFormat;

const CHANGED_WHILE_READ: &str = "the archive changed while it was being read";

/// An open tileset, in any container.
pub(crate) struct Archive {
    /// The name to print. For a URL it lacks the password, the query and any key, so it cannot be opened again.
    pub path: PathBuf,
    container: Box<dyn Container>,
    tile_format: TileFormat,
    metadata: OnceLock<Result<StoredMetadata>>,
    /// The sorted runs of a tile server's area, if this archive is compared with a server. All other tiles are hidden.
    narrowed_to: Option<Vec<Ids>>,
}

impl Archive {
    /// Returns a refusal whose message starts with the name of the archive.
    pub fn refusal(&self, cause: impl Display) -> Error {
        refusal(&self.path, cause)
    }

    /// Returns a refusal whose message names the archive and the first tile of `entry`.
    pub fn tile_refusal(&self, entry: &Entry, cause: impl Display) -> Error {
        self.refusal(format!("tile {}: {cause}", entry.address()))
    }

    pub fn container_name(&self) -> &'static str {
        self.container.name()
    }

    /// Returns the header, if the container has one.
    pub fn header(&self) -> Option<&Header> {
        self.container.header()
    }

    /// Returns the address if the archive is a single tile file. The address comes from the path, or is 0/0/0.
    pub fn single_tile(&self) -> Option<Address> {
        self.container.single_tile()
    }

    /// Returns the area that was fetched, if the archive is a tile server.
    pub fn area(&self) -> Option<&Area> {
        self.container.fetched().map(|fetched| &fetched.area)
    }

    /// The hosts that sent a server's tiles, if they are not the host that the user named.
    pub fn other_hosts(&self) -> &[String] {
        self.container.fetched().map_or(&[], |fetched| &fetched.sources.other_hosts)
    }

    /// Returns the name for use in the middle of a sentence. It includes [`Archive::other_hosts`] if there are any.
    pub fn name_with_hosts(&self) -> String {
        match self.other_hosts() {
            [] => self.path.display().to_string(),
            hosts => format!("{}, whose tiles come from {},", self.path.display(), hosts.join(" and ")),
        }
    }

    /// Whether the archive is a folder that is assumed to be `z/x/y`, because no template gave its order.
    pub fn has_assumed_order(&self) -> bool {
        self.container.has_assumed_order()
    }

    /// Returns the best way to read all the stored bytes in order to hash them.
    pub fn reading(&self) -> Reading {
        self.container.reading()
    }

    /// The format that tiles are stored in. A [`Reader`] gives them in MVT's encoding whatever this is.
    pub fn tile_format(&self) -> TileFormat {
        self.tile_format
    }

    /// Returns the tile compression that the header declares. Without a header, it is detected for each blob.
    pub fn declared_compression(&self) -> Option<Compression> {
        self.header().map(|header| header.tile_compression)
    }

    /// Returns the compression of one blob: the declared one, or the one that its first bytes show.
    pub fn compression_of(&self, stored: &[u8]) -> Compression {
        self.declared_compression().unwrap_or_else(|| Compression::of_tile(stored, self.tile_format))
    }

    /// Returns the declared compression, or the compression of the first tile if none is declared.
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
        self.header().is_some_and(|header| header.clustered)
    }

    /// The metadata, without the parts that cannot be parsed.
    pub fn metadata(&self) -> Result<Metadata> {
        self.stored_metadata().map(|stored| stored.metadata.clone())
    }

    /// The metadata, and what is wrong with it.
    pub fn stored_metadata(&self) -> Result<&StoredMetadata> {
        self.metadata.get_or_init(|| self.container.metadata()).as_ref().map_err(Error::clone)
    }

    /// Returns the metadata as JSON text. If the container stores it as one JSON text, these are the stored bytes.
    pub fn metadata_text(&self) -> Result<Vec<u8>> {
        match self.container.metadata_text() {
            Some(stored) => stored,
            None => Ok(serde_json::Value::Object(self.metadata()?.0).to_string().into_bytes()),
        }
    }

    /// Returns the problems that do not prevent a verdict. A problem that does is an error of the read that finds it.
    pub fn warnings(&self) -> Vec<String> {
        let mut warnings: Vec<String> = self.host_warnings().collect();
        let of_metadata = self.stored_metadata().map(|stored| stored.faults.as_slice()).unwrap_or_default();
        let of_skipped = self.skipped().ok().and_then(|skipped| skipped.warning());
        warnings.extend(self.container.warnings().iter().map(Error::to_string));
        warnings.extend(of_skipped.map(|cause| self.refusal(cause).to_string()));
        warnings.extend(of_metadata.iter().map(Error::to_string));
        warnings
    }

    /// Yields a warning for each of [`Archive::other_hosts`]. This matters because the TileJSON of a staging server may
    /// point to the production tiles.
    pub fn host_warnings(&self) -> impl Iterator<Item = String> {
        self.other_hosts().iter().map(|host| self.refusal(format!("its tiles are fetched from {host}")).to_string())
    }

    /// The rows or files that lie beyond the edge of the map. Every reader of entries skips them.
    pub fn skipped(&self) -> Result<SkippedTiles> {
        self.container.skipped()
    }

    /// Returns the rows or files that are not valid tiles. [`Archive::entries_with_faults`] leaves them out.
    pub fn left_out(&self) -> Result<Option<&Faults>> {
        self.container.left_out()
    }

    /// Adds the faults in the container's structure to `faults`. Returns the first one that makes tiles unreadable.
    pub fn audit(&self, faults: &mut Faults) -> Result<Option<Error>> {
        self.container.audit(faults)
    }

    /// Yields the entries inside the sorted runs of `within`, in id order. No entry spans two zooms.
    pub fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        match self.left_out()?.and_then(|faults| faults.kept.first()) {
            Some(fault) => Err(fault.clone()),
            None => self.entries_with_faults(within),
        }
    }

    /// Works like [`Archive::entries`], but does not fail because of [`Archive::left_out`]. It is for callers that
    /// continue after errors.
    pub fn entries_with_faults<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        let entries = self.container.entries(within)?;
        Ok(match &self.narrowed_to {
            Some(area) => Box::new(clipped(entries, area)),
            None => entries,
        })
    }

    /// Returns the entry for just this tile, or `None` if the archive does not have the tile.
    pub fn find(&self, tile: Address) -> Result<Option<Entry>> {
        // The container's fast lookup does not know about `narrowed_to`.
        match self.container.find(tile) {
            Some(found) if self.narrowed_to.is_none() => found,
            _ => self.entries(&[tile.ids()])?.process_results(|entries| entries.last()),
        }
    }

    /// Works like [`Archive::find`], but a missing tile is a refusal.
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

fn could_not_run(name: &Path, cause: impl Display) -> Error {
    Error::could_not_run(format!("{}: {cause}", name.display()))
}

/// Returns the error for an archive that changed while it was read. It is not a refusal, because `verify` would report
/// a refusal as a fault of the archive, and another run may succeed.
fn changed_while_read(name: &Path) -> Error {
    could_not_run(name, CHANGED_WHILE_READ).hint("run again once it has been written")
}

fn unsupported_tile_type(name: impl Display) -> String {
    format!("the tile type is {name}; only vector tiles (MVT and MLT) are supported")
}
