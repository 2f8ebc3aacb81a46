//! One thread's access to an archive's tiles: it fetches a blob, decompresses it, and gives it in MVT's encoding.

use super::container::Fetcher;
use super::unsupported_tile_type;
use super::{Archive, Blob, BlobFault, BlobFaultKind, Compression, Entry, Inflater, Limit};
use crate::base::support::error::Result;
use crate::read::format::TileFormat;

/// Reads the tiles of an archive. It reuses its buffers, so each result is valid only until the next read.
pub(crate) struct Reader<'a> {
    archive: &'a Archive,
    fetcher: Fetcher,
    inflater: Inflater,
    /// The buffer for a tile that is converted to MVT from another format.
    encoded: Vec<u8>,
}

/// A blob that has been read but not yet decompressed.
pub(crate) struct Stored<'r> {
    pub bytes: &'r [u8],
    archive: &'r Archive,
    /// The result of [`Container::blob_fault`](super::container::Container::blob_fault) for this blob.
    known_fault: Option<&'r BlobFault>,
    inflater: &'r mut Inflater,
    encoded: &'r mut Vec<u8>,
}

impl<'r> Stored<'r> {
    /// Decompresses the blob, and returns the tile in MVT's encoding.
    pub fn inflate(self) -> Result<&'r [u8], BlobFault> {
        if let Some(fault) = self.known_fault {
            return Err(fault.clone());
        }
        let format = self.archive.tile_format;
        let compression = self.archive.compression_of(self.bytes);
        let tile = self.inflater.inflate(compression, self.bytes, Limit::TILE).map_err(about_the_blob)?;
        if let Some(inner) = Compression::left_in(tile, format) {
            return Err(about_the_blob(still_compressed(self.archive, compression, inner)));
        }
        let undecodable = |message| BlobFault { kind: BlobFaultKind::Undecodable, message };
        format.as_mvt(tile, Limit::TILE.bytes, self.encoded).map_err(undecodable)
    }

    /// Returns the kind of image that the blob is, if it is one. An archive with a header is not tested, because the
    /// header has already declared vector tiles.
    fn raster_type(&self) -> Option<&'static str> {
        match self.bytes {
            _ if self.archive.declared_compression().is_some() => None,
            [0x89, b'P', b'N', b'G', ..] => Some("PNG"),
            [0xff, 0xd8, 0xff, ..] if self.archive.tile_format == TileFormat::Mvt => Some("JPEG"),
            [b'R', b'I', b'F', b'F', ..] => Some("WebP"),
            _ => None,
        }
    }
}

/// Puts a subject in front of the message of a fault.
#[cold]
fn about_the_blob(fault: BlobFault) -> BlobFault {
    BlobFault { message: format!("the blob {fault}"), ..fault }
}

/// Returns the fault for a blob that is still compressed with `inner` after it was decompressed with `outer`.
#[cold]
fn still_compressed(archive: &Archive, outer: Compression, inner: Compression) -> BlobFault {
    let message = match archive.declared_compression() {
        _ if outer != Compression::None => format!("is compressed twice: there is {inner} inside its {outer}"),
        Some(declared) => format!("is compressed with {inner}, but the declared compression is {declared}"),
        None => format!("is compressed with {inner}, which only PMTiles can declare"),
    };
    BlobFault { kind: BlobFaultKind::BadCompression, message }
}

impl<'a> Reader<'a> {
    pub fn new(archive: &'a Archive) -> Self {
        Self { archive, fetcher: Fetcher::default(), inflater: Inflater::new(), encoded: Vec::new() }
    }

    /// Announces the blobs that will be asked for next, so that they may be fetched together.
    pub fn expect(&mut self, mut blobs: impl Iterator<Item = Blob>) {
        self.archive.container.expect(&mut blobs, &mut self.fetcher);
    }

    /// Fetches the blob of an entry. A blob that is a raster image is a refusal.
    pub fn read(&mut self, entry: &Entry) -> Result<Stored<'_>> {
        let archive = self.archive;
        let bytes = archive.container.fetch(&entry.blob, &mut self.fetcher)?;
        let known_fault = archive.container.blob_fault(&entry.blob);
        let stored = Stored { bytes, archive, known_fault, inflater: &mut self.inflater, encoded: &mut self.encoded };
        match stored.raster_type() {
            Some(name) => Err(archive.tile_refusal(entry, unsupported_tile_type(name))),
            None => Ok(stored),
        }
    }

    /// Returns the bytes of the tile as they are stored, without decompressing them.
    pub fn stored(&mut self, entry: &Entry) -> Result<&[u8]> {
        self.read(entry).map(|stored| stored.bytes)
    }

    /// The tile, decompressed and in MVT's encoding.
    pub fn tile(&mut self, entry: &Entry) -> Result<&[u8]> {
        let archive = self.archive;
        self.read(entry)?.inflate().map_err(|fault| archive.tile_refusal(entry, fault))
    }
}
