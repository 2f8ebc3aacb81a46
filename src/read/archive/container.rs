//! What every source of tiles must do, and the little more that some can.

use std::ops::Range;

use super::database::Database;
use super::header::Header;
use super::tile_sources::TileSources;
use super::{Area, Blob, BlobFault, Entries, Entry, Faults, SkippedTiles, StoredMetadata};
use crate::base::support::error::{Error, Result};
use crate::base::tile::{Address, Ids};
use crate::read::format::TileFormat;

/// How all the bytes of an archive are best hashed.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    /// Threads may each read a part.
    SideBySide,
    /// From the start to the end, as over a network.
    InOrder,
    /// Not at all: a blob's identity is already the hash of its bytes.
    FromIndex,
}

/// What was fetched of a tile server, and from where.
pub(super) struct Fetched {
    pub area: Area,
    pub sources: TileSources,
}

/// What one thread keeps from one blob to the next.
#[derive(Default)]
pub(super) struct Fetcher {
    pub bytes: Vec<u8>,
    pub database: Option<Database>,
    /// The stretch of a file that `bytes` starts with.
    pub held: Range<u64>,
    /// The stretch that the caller is about to ask for, blob by blob.
    pub expected: Range<u64>,
}

#[allow(unused_variables, reason = "the names say what each method is given")]
pub(super) trait Container: Send + Sync {
    fn name(&self) -> &'static str;

    fn metadata(&self) -> Result<StoredMetadata>;

    /// In id order, and [clipped](super::entry::clipped) to the sorted runs of `within`.
    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>>;

    fn fetch<'r>(&'r self, blob: &Blob, fetcher: &'r mut Fetcher) -> Result<&'r [u8]>;

    /// `in_metadata` is called only if the container does not know.
    fn tile_format(&self, in_metadata: &dyn Fn() -> Result<Option<TileFormat>>) -> Result<TileFormat> {
        Ok(in_metadata()?.unwrap_or(TileFormat::Mvt))
    }

    /// Announces the blobs that will be fetched next.
    fn expect(&self, blobs: &mut dyn Iterator<Item = Blob>, fetcher: &mut Fetcher) {}

    /// `None` unless it can look one tile up more quickly than through [`Container::entries`].
    fn find(&self, tile: Address) -> Option<Result<Option<Entry>>> {
        None
    }

    fn reading(&self) -> Reading {
        Reading::FromIndex
    }

    /// What it declares apart from its metadata: zooms, bounds, compression and the order of blobs.
    fn header(&self) -> Option<&Header> {
        None
    }

    /// The metadata's bytes, if it is stored as one JSON text.
    fn metadata_text(&self) -> Option<Result<Vec<u8>>> {
        None
    }

    /// The address of a lone tile.
    fn single_tile(&self) -> Option<Address> {
        None
    }

    /// What was fetched, if it is only a sample of a server's tiles.
    fn fetched(&self) -> Option<&Fetched> {
        None
    }

    /// Whether it is a folder that is read as `z/x/y` only because no template gave its order.
    fn has_assumed_order(&self) -> bool {
        false
    }

    /// What keeps clients from reading a blob, if the container knows of something that the bytes do not show.
    fn blob_fault(&self, blob: &Blob) -> Option<&BlobFault> {
        None
    }

    /// The rows or files that are no tiles.
    fn left_out(&self) -> Result<Option<&Faults>> {
        Ok(None)
    }

    /// The rows or files that lie beyond the edge of the map.
    fn skipped(&self) -> Result<SkippedTiles> {
        Ok(SkippedTiles::default())
    }

    /// Returns a fault that was found while the archive was opened, such as a file that is cut short. Only `verify` and
    /// `inspect` read an archive that has one.
    fn damage(&self) -> Option<Error> {
        None
    }

    /// What is wrong, but stops no verdict.
    fn warnings(&self) -> Vec<Error> {
        Vec::new()
    }

    /// Adds the faults of its own structure. Returns the first that keeps some tiles from being read.
    fn audit(&self, faults: &mut Faults) -> Result<Option<Error>> {
        Ok(None)
    }
}
