//! A file on a web server or in a bucket, read by byte ranges.

mod background;
mod cache;
mod client;
mod failure;
mod http;
mod piece;
mod read_ahead;
mod spool;
mod store;
pub(super) mod tiles;
mod version;

use std::ops::Range;
use std::path::Path;

use self::cache::RangeCache;
use self::client::Client;
use super::ranges::Purpose;
use crate::base::support::error::{Error, Result};

const STRUCTURE_CACHE_BYTES: u64 = 32 << 20;
const TILE_CACHE_BYTES: u64 = 64 << 20;

/// Its caches last as long as it does, so one scan reads on where the last one stopped.
pub(super) struct RemoteFile {
    client: Client,
    structure: RangeCache,
    tiles: RangeCache,
}

impl RemoteFile {
    pub fn open(url: &Path) -> Result<Self> {
        let (client, first_bytes) = Client::connect(url)?;
        let structure = RangeCache::new(client.size(), STRUCTURE_CACHE_BYTES).starting_with(first_bytes.clone());
        let tiles = RangeCache::new(client.size(), TILE_CACHE_BYTES).starting_with(first_bytes);
        Ok(Self { client, structure, tiles })
    }

    pub fn name(&self) -> &Path {
        self.client.name()
    }

    pub fn size(&self) -> u64 {
        self.client.size()
    }

    pub fn warning(&self) -> Option<Error> {
        self.client.warning()
    }

    pub fn read(&self, purpose: Purpose, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let cache = match purpose {
            Purpose::Structure => &self.structure,
            Purpose::Tiles => &self.tiles,
        };
        cache.read(offset, buffer, &|range| self.client.start(range))
    }

    /// Starts fetching blobs that will be read soon, all at once.
    pub fn prefetch(&self, blobs: Vec<Range<u64>>) {
        self.tiles.prefetch(blobs, &|range| self.client.start(range));
    }
}
