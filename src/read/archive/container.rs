//! The trait that every source of tiles implements. Its methods with a default are optional.

use std::ops::Range;

use super::database::Database;
use super::header::Header;
use super::{Area, Blob, BlobFault, Entries, Entry, Faults, SkippedTiles, StoredMetadata};
use crate::base::support::error::{Error, Result};
use crate::base::tile::{Address, Ids};
use crate::read::format::TileFormat;

/// The best way to read all the stored bytes of an archive in order to hash them.
#[derive(Clone, Copy)]
pub(crate) enum Reading {
    /// Several threads may each read a different part.
    Parallel,
    /// The bytes should be read from start to end, for example over a network.
    InOrder,
    /// The bytes need not be read, because the identity of each blob is already their hash.
    FromIndex,
}

/// The area that was fetched from a tile server, and the sources of its tiles.
pub(super) struct Fetched {
    pub area: Area,
    pub sources: TileSources,
}

/// Where a server's tiles really came from. The TileJSON of a staging server may point to the production tiles, and a
/// staging server may redirect to them.
#[derive(Default)]
pub(super) struct TileSources {
    /// The host that the user named.
    pub named_host: String,
    /// The other hosts that sent tiles. TileJSON or a redirect led to them.
    pub other_hosts: Vec<String>,
    /// A hash of the URLs that answered with tiles, without their credential parameters. It is 0 if no URL did.
    pub urls_hash: u128,
    /// A hash of the tiles' bytes, and of those URLs without any key or query.
    pub answers_hash: u128,
}

impl TileSources {
    /// Whether the same tiles were fetched twice, which is the case if they came from the same URLs.
    ///
    /// URLs that differ only in a query or a key usually count as different, because one host can serve two versions in
    /// that way. They count as the same if one server led to the host of the other and every tile had the same bytes,
    /// which is what happens with an outdated TileJSON.
    pub fn are_the_same_as(&self, other: &Self) -> bool {
        let is_led_there = self.other_hosts.contains(&other.named_host) || other.other_hosts.contains(&self.named_host);
        self.urls_hash != 0
            && (self.urls_hash == other.urls_hash || (is_led_there && self.answers_hash == other.answers_hash))
    }
}

/// The buffers and the connection that one thread reuses from one blob to the next.
#[derive(Default)]
pub(super) struct Fetcher {
    pub bytes: Vec<u8>,
    pub database: Option<Database>,
    /// The byte range of the file that is currently at the start of `bytes`.
    pub held: Range<u64>,
    /// The byte range of the file that contains the blobs that the caller will ask for next.
    pub expected: Range<u64>,
}

#[allow(unused_variables, reason = "the names say what each method is given")]
pub(super) trait Container: Send + Sync {
    /// Returns the word for this kind of container in reports, such as `pmtiles`.
    fn name(&self) -> &'static str;

    fn metadata(&self) -> Result<StoredMetadata>;

    /// Yields the entries in id order, [clipped](super::entry::clipped) to the sorted runs of `within`.
    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>>;

    /// Returns the stored bytes of a blob. They are valid until `fetcher` is used again.
    fn fetch<'r>(&'r self, blob: &Blob, fetcher: &'r mut Fetcher) -> Result<&'r [u8]>;

    /// Returns the tile format. `in_metadata` reads it from the metadata, for containers that do not record it.
    fn tile_format(&self, in_metadata: &dyn Fn() -> Result<Option<TileFormat>>) -> Result<TileFormat> {
        Ok(in_metadata()?.unwrap_or(TileFormat::Mvt))
    }

    /// Announces the blobs that will be fetched next.
    fn expect(&self, blobs: &mut dyn Iterator<Item = Blob>, fetcher: &mut Fetcher) {}

    /// Looks up one tile. Returns `None` if the container has no faster way than [`Container::entries`].
    fn find(&self, tile: Address) -> Option<Result<Option<Entry>>> {
        None
    }

    /// Returns the best way to hash all the stored bytes.
    fn reading(&self) -> Reading {
        Reading::FromIndex
    }

    /// Returns the header, if there is one. It declares the zooms, the bounds, the compression and the order of blobs.
    fn header(&self) -> Option<&Header> {
        None
    }

    /// The metadata's bytes, if it is stored as one JSON text.
    fn metadata_text(&self) -> Option<Result<Vec<u8>>> {
        None
    }

    /// Returns the address if the container is a single tile file.
    fn single_tile(&self) -> Option<Address> {
        None
    }

    /// Returns what was fetched, if the container is only a sample of a server's tiles.
    fn fetched(&self) -> Option<&Fetched> {
        None
    }

    /// Whether the container is a folder that is assumed to be `z/x/y`, because no template gave its order.
    fn has_assumed_order(&self) -> bool {
        false
    }

    /// Returns a fault that stops clients from reading a blob, and that cannot be seen in the bytes of the blob.
    fn blob_fault(&self, blob: &Blob) -> Option<&BlobFault> {
        None
    }

    /// Returns the rows or files that are not valid tiles.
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

    /// Returns the problems that do not prevent a verdict.
    fn warnings(&self) -> Vec<Error> {
        Vec::new()
    }

    /// Adds the faults in the container's structure to `faults`. Returns the first one that makes tiles unreadable.
    fn audit(&self, faults: &mut Faults) -> Result<Option<Error>> {
        Ok(None)
    }
}
