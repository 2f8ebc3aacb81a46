//! The hash of a blob's stored bytes, which stands for its tile without decoding it.

use crate::archive::{Archive, Blob, Compression};
use crate::canon::Hash;
use crate::format::TileFormat;

/// Covers the bytes and how they are to be decoded, but not the container, so equal ones mean equal tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct BlobHash(pub Hash);

impl BlobHash {
    pub fn of(archive: &Archive, stored: &[u8]) -> Self {
        let overriding = archive.declared_compression().filter(|declared| *declared != Compression::of(stored));
        Self::decoded_as(Hash::of(stored), archive.tile_format(), overriding)
    }

    /// For an MBTiles file or a folder, whose index has hashed the bytes already.
    pub fn from_index(archive: &Archive, blob: &Blob) -> Self {
        let [low, high] = blob.identity.map(u128::from);
        Self::decoded_as(Hash(high << 64 | low), archive.tile_format(), None)
    }

    /// `overriding` is the declared compression, if the bytes' own signature does not give it.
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
