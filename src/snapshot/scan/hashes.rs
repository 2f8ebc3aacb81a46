//! The hash of every tile of an archive.

use super::blob_hash::BlobHash;
use super::{Cache, each_blob};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::{EVERYWHERE, Ids};
use crate::read::archive::{Archive, Entry, Reader};
use crate::snapshot::canon::{Hasher, Policy, TileHash};
use crate::snapshot::store::{Digest, DigestBuilder, LeafRow, Mode, discard};

#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub archive: &'a Archive,
    pub policy: &'a Policy,
    pub pool: &'a Pool,
    /// Sorted runs.
    pub within: &'a [Ids],
    pub cache: Option<&'a Cache>,
}

impl<'a> Scan<'a> {
    pub fn new(archive: &'a Archive, policy: &'a Policy, pool: &'a Pool) -> Self {
        Self { archive, policy, pool, within: EVERYWHERE, cache: None }
    }

    /// Hands `sink` each run in id order.
    pub fn rows(self, mut sink: impl FnMut(LeafRow) -> Result<()> + Send) -> Result<()> {
        let hash = |hasher: &mut Hasher<'_>, reader: &mut Reader<'_>, entry: &Entry| self.hash(hasher, reader, entry);
        let emit = |entry: &Entry, hash: &TileHash, _| sink(LeafRow::run(entry.ids(), *hash));
        each_blob(self.pool, self.archive, self.within, || Hasher::new(self.policy), hash, emit)
    }

    /// The trees of leaves mode, without their objects.
    pub fn digest(self) -> Result<Digest> {
        let mut builder = DigestBuilder::new(Mode::Leaves, discard);
        self.rows(|row| builder.push(row))?;
        builder.finish()
    }

    fn hash(&self, hasher: &mut Hasher<'_>, reader: &mut Reader<'_>, entry: &Entry) -> Result<TileHash> {
        let stored = reader.read(entry)?;
        let cache = self.cache.filter(|_| stored.bytes.len() >= Cache::MIN_BLOB_BYTES);
        let cached = cache.map(|cache| (cache, BlobHash::of(self.archive, stored.bytes)));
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
