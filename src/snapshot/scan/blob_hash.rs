//! The hash of a blob's stored bytes. It identifies the blob's tile without decoding it.

use rustc_hash::FxHashMap;

use super::distinct::{BATCH_BYTES, BATCH_JOBS};
use crate::base::support::error::Result;
use crate::read::archive::{Archive, Blob, Compression, Entry, Reader};
use crate::read::format::TileFormat;
use crate::snapshot::canon::Hash;

/// A hash of a blob's bytes and of how they are decoded. It does not depend on the container, and two blobs with equal
/// hashes contain equal tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BlobHash(pub Hash);

impl BlobHash {
    pub fn of(archive: &Archive, stored: &[u8]) -> Self {
        let overriding = archive.declared_compression().filter(|declared| *declared != Compression::of(stored));
        Self::decoded_as(Hash::of(stored), archive.tile_format(), overriding)
    }

    /// Returns the hash of a blob in an MBTiles file or a folder. The index of such an archive has already hashed the
    /// bytes, so nothing is read.
    pub fn from_index(archive: &Archive, blob: &Blob) -> Self {
        let [low, high] = blob.identity.map(u128::from);
        Self::decoded_as(Hash(high << 64 | low), archive.tile_format(), None)
    }

    /// Adds the tile format and the compression to the hash of the bytes. `overriding` is the compression that the
    /// archive declares, and is given only if it differs from what the signature of the bytes shows.
    fn decoded_as(bytes: Hash, format: TileFormat, overriding: Option<Compression>) -> Self {
        let format = match format {
            TileFormat::Mvt => 0,
            TileFormat::Mlt => 1,
        };
        let compression = match overriding {
            None => 0,
            Some(Compression::None) => 1,
            Some(Compression::Gzip) => 2,
            Some(Compression::Brotli) => 3,
            Some(Compression::Zstd) => 4,
            Some(Compression::Zlib) => 5,
        };
        Self(Hash(bytes.0.wrapping_add(format << 8 | compression)))
    }
}

/// When this many hashes of shared blobs are stored, all are dropped. The only cost is that the blobs are read again.
const MAX_SHARED_BLOBS: usize = 1 << 16;

/// Hashes the blobs of a PMTiles file in one pass over its entries. Each thread has its own `BlobHasher`.
///
/// A blob that starts before the end of an earlier entry's blob is probably shared, so its hash is remembered. The
/// other blobs mostly follow each other in the file, and are read in batches.
pub(super) struct BlobHasher<'a> {
    archive: &'a Archive,
    reader: Reader<'a>,
    /// The hashes of shared blobs, by the blob's identity.
    shared: FxHashMap<[u64; 2], BlobHash>,
    /// The entries that have not been passed to the sink yet. An entry with a shared blob already has its hash.
    batch: Vec<(Entry, Option<BlobHash>)>,
}

impl<'a> BlobHasher<'a> {
    pub fn new(archive: &'a Archive) -> Self {
        Self { archive, reader: Reader::new(archive), shared: FxHashMap::default(), batch: Vec::new() }
    }

    /// Calls `sink` with each entry and the hash of its blob, in the order of `entries`.
    pub fn each(
        &mut self,
        entries: impl Iterator<Item = Result<Entry>>,
        mut sink: impl FnMut(&Entry, BlobHash),
    ) -> Result<()> {
        let mut furthest = 0;
        let mut batch_bytes = 0;
        for entry in entries {
            let entry = entry?;
            if entry.blob.at < furthest {
                let hash = self.hash_shared(&entry)?;
                self.batch.push((entry, Some(hash)));
            } else {
                furthest = entry.blob.byte_range().end;
                batch_bytes += u64::from(entry.blob.size);
                self.batch.push((entry, None));
            }
            if batch_bytes >= BATCH_BYTES || self.batch.len() >= BATCH_JOBS {
                self.finish_batch(&mut sink)?;
                batch_bytes = 0;
            }
        }
        self.finish_batch(&mut sink)
    }

    #[inline]
    fn hash_shared(&mut self, entry: &Entry) -> Result<BlobHash> {
        if let Some(&hash) = self.shared.get(&entry.blob.identity) {
            return Ok(hash);
        }
        if self.shared.len() == MAX_SHARED_BLOBS {
            self.shared.clear();
        }
        self.reader.expect(std::iter::empty());
        let hash = BlobHash::of(self.archive, self.reader.stored(entry)?);
        self.shared.insert(entry.blob.identity, hash);
        Ok(hash)
    }

    fn finish_batch(&mut self, sink: &mut impl FnMut(&Entry, BlobHash)) -> Result<()> {
        self.reader.expect(self.batch.iter().filter(|(_, hash)| hash.is_none()).map(|(entry, _)| entry.blob));
        for (entry, known) in self.batch.drain(..) {
            let hash = match known {
                Some(hash) => hash,
                None => BlobHash::of(self.archive, self.reader.stored(&entry)?),
            };
            sink(&entry, hash);
        }
        Ok(())
    }
}
