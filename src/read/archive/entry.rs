//! Blobs, and the runs of tiles that share them.

use xxhash_rust::xxh3::xxh3_128;

use super::Limit;
use crate::base::support::error::Result;
use crate::base::tile::{Address, Ids, zoom_ids, zoom_of};

/// The stored bytes of a tile, which many tiles may share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Blob {
    /// Two blobs of one archive have the same identity only if their bytes are equal. In PMTiles the identity is the
    /// offset and the size. In every other container it is the low and the high half of the XXH3-128 hash of the bytes,
    /// and receipts rely on that.
    pub identity: [u64; 2],
    /// The location of the blob in its container: a byte offset, or the id of a tile that has this blob.
    pub at: u64,
    pub size: u32,
}

impl Blob {
    /// Makes a blob whose identity is the hash of its bytes.
    pub(super) fn of(bytes: &[u8], at: u64) -> Result<Self, String> {
        if bytes.len() > Limit::TILE.bytes {
            return Err(Limit::TILE.exceeded());
        }
        let hash = xxh3_128(bytes);
        Ok(Self { identity: [hash as u64, (hash >> 64) as u64], at, size: bytes.len() as u32 })
    }

    /// Returns the position of the blob in its file. This is meaningful only if `at` is a byte offset.
    pub fn byte_range(&self) -> std::ops::Range<u64> {
        self.at..self.at + u64::from(self.size)
    }
}

/// A run of tiles with one blob.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    /// The id of the first tile.
    pub first: u64,
    /// The id that follows the last tile.
    pub end: u64,
    pub blob: Blob,
}

impl Entry {
    /// Makes the entry for one tile. The location of its blob is the tile's id.
    pub(super) fn of_tile(tile: Address, bytes: &[u8]) -> Result<Self, String> {
        let id = tile.id();
        Ok(Self { first: id, end: id + 1, blob: Blob::of(bytes, id)? })
    }

    pub fn ids(&self) -> Ids {
        self.first..self.end
    }

    pub fn tiles(&self) -> u64 {
        self.end - self.first
    }

    /// Returns the address of the first tile.
    pub fn address(&self) -> Address {
        Address::from_id(self.first)
    }

    /// Returns an entry with the same blob for other tiles.
    pub fn over(self, ids: Ids) -> Self {
        Self { first: ids.start, end: ids.end, ..self }
    }
}

pub(crate) type Entries<'a> = Box<dyn Iterator<Item = Result<Entry>> + Send + 'a>;

/// Clips sorted entries to the sorted runs of `within`, and splits each entry that spans more than one zoom.
pub(super) fn clipped(
    mut entries: impl Iterator<Item = Result<Entry>> + Send,
    mut within: &[Ids],
) -> impl Iterator<Item = Result<Entry>> + Send {
    // This is the remainder of an entry that was split.
    let mut rest: Option<Entry> = None;
    // This is the part of the current run that lies in the current zoom. Most entries are inside it and need no cut.
    let mut uncut = 0..0;
    std::iter::from_fn(move || {
        loop {
            let entry = match rest {
                Some(entry) => entry,
                None => match entries.next()? {
                    Ok(entry) if uncut.start <= entry.first && entry.end <= uncut.end => return Some(Ok(entry)),
                    Ok(entry) => entry,
                    Err(fault) => return Some(Err(fault)),
                },
            };
            rest = None;
            // Drop the runs that end before this entry. If the next run starts after the entry, the entry is skipped.
            while within.first().is_some_and(|run| run.end <= entry.first) {
                within = &within[1..];
            }
            let Some(run) = within.first().filter(|run| run.start < entry.end) else { continue };
            let first = entry.first.max(run.start);
            uncut = first..run.end.min(zoom_ids(zoom_of(first)).end);
            let end = entry.end.min(uncut.end);
            rest = (end < entry.end).then(|| entry.over(end..entry.end));
            return Some(Ok(entry.over(first..end)));
        }
    })
}
