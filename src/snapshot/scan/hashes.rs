//! Computes the hash of every tile of an archive.

use super::blob_hash::BlobHash;
use super::{Cache, each_blob};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::{EVERYWHERE, Ids};
use crate::read::archive::{Archive, Entry, Reader};
use crate::snapshot::canon::{Hasher, Policy, TileHash};
use crate::snapshot::store::{DigestBuilder, LeafRow, Mode, TreeDigest, discard};

/// The settings for one pass that hashes the tiles of an archive.
#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub archive: &'a Archive,
    pub policy: &'a Policy,
    pub pool: &'a Pool,
    /// The ranges of tile ids to hash, in sorted order.
    pub within: &'a [Ids],
    pub cache: Option<&'a Cache>,
}

impl<'a> Scan<'a> {
    pub fn new(archive: &'a Archive, policy: &'a Policy, pool: &'a Pool) -> Self {
        Self { archive, policy, pool, within: EVERYWHERE, cache: None }
    }

    /// Passes each run of tiles and its hash to `sink`, in the order of tile ids.
    pub fn rows(self, mut sink: impl FnMut(LeafRow) -> Result<()> + Send) -> Result<()> {
        let hash = |hasher: &mut Hasher<'_>, reader: &mut Reader<'_>, entry: &Entry| self.hash(hasher, reader, entry);
        let emit = |entry: &Entry, hash: &TileHash, _| sink(LeafRow::run(entry.ids(), *hash));
        each_blob(self.pool, self.archive, self.within, || Hasher::new(self.policy), hash, emit)
    }

    /// Returns the digest for one hash per tile (mode `leaves`). The objects of the trees are not kept.
    pub fn digest(self) -> Result<TreeDigest> {
        let mut builder = DigestBuilder::new(Mode::Leaves, discard);
        self.rows(|row| builder.push(row))?;
        builder.finish()
    }

    fn hash(&self, hasher: &mut Hasher<'_>, reader: &mut Reader<'_>, entry: &Entry) -> Result<TileHash> {
        let stored = reader.read(entry)?;
        let cached = match self.cache {
            Some(cache) if stored.bytes.len() >= Cache::MIN_BLOB_BYTES => {
                Some((cache, BlobHash::of(self.archive, stored.bytes)))
            }
            _ => None,
        };
        let decode = || {
            let tile = stored.inflate().map_err(|fault| self.archive.tile_refusal(entry, fault))?;
            hasher.tile(tile).map_err(|fault| self.archive.tile_refusal(entry, fault))
        };
        match cached {
            Some((cache, blob)) => cache.get_or_decode(blob, decode),
            None => decode(),
        }
    }
}
