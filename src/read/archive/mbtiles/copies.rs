//! Copies of blobs, for an MBTiles file with no SQL index, where each lookup would scan every row.

use std::fs::File;
use std::io::{BufWriter, Write};

use rustc_hash::FxHashMap;

use crate::base::support::disk::in_temp;
use crate::base::support::error::Result;
use crate::base::support::platform;
use crate::read::archive::Blob;

/// The number of blobs whose offset is remembered, so that a blob that many rows share is not copied for each row.
const MAX_REMEMBERED: usize = 1 << 16;

/// An unnamed temporary file with the copies. A blob's `at` is the offset of its copy.
pub(super) struct BlobCopies(File);

/// Appends blobs to [`BlobCopies`] while the index is built.
pub(super) struct CopyWriter<'a> {
    out: BufWriter<&'a File>,
    size: u64,
    /// The offsets of the recent copies, by the identity of the blob.
    offsets: FxHashMap<[u64; 2], u64>,
}

impl BlobCopies {
    pub fn new() -> Result<Self> {
        in_temp(tempfile::tempfile()).map(Self)
    }

    pub fn writer(&self) -> CopyWriter<'_> {
        CopyWriter { out: BufWriter::with_capacity(1 << 18, &self.0), size: 0, offsets: FxHashMap::default() }
    }

    pub fn read(&self, blob: &Blob, out: &mut Vec<u8>) -> Result<()> {
        out.resize(blob.size as usize, 0);
        in_temp(platform::read_exact_at(&self.0, out, blob.at))
    }
}

impl CopyWriter<'_> {
    /// Copies a blob unless it was copied recently, and returns the offset of the copy.
    pub fn add(&mut self, blob: &Blob, bytes: &[u8]) -> Result<u64> {
        if let Some(&offset) = self.offsets.get(&blob.identity) {
            return Ok(offset);
        }
        if self.offsets.len() == MAX_REMEMBERED {
            self.offsets.clear();
        }
        let offset = self.size;
        in_temp(self.out.write_all(bytes))?;
        self.size += bytes.len() as u64;
        self.offsets.insert(blob.identity, offset);
        Ok(offset)
    }

    pub fn finish(mut self) -> Result<()> {
        in_temp(self.out.flush())
    }
}
