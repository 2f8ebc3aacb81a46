//! Blobs, and the runs of tiles that hold them.

use xxhash_rust::xxh3::xxh3_128;

use super::Limit;
use crate::base::support::error::Result;
use crate::base::tile::{Address, Ids, zoom_ids, zoom_of};

/// The stored bytes of a tile, which many tiles may share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Blob {
    /// Equal within one archive only if the bytes are. In PMTiles it is the offset and the size. In every other
    /// container it is the low and the high half of the bytes' XXH3-128, which receipts rely on.
    pub identity: [u64; 2],
    /// Where the container finds it: an offset, or the id of a tile that has it.
    pub at: u64,
    pub size: u32,
}

impl Blob {
    /// A blob known by its bytes.
    pub(super) fn of(bytes: &[u8], at: u64) -> Result<Self, String> {
        if bytes.len() > Limit::TILE.bytes {
            return Err(Limit::TILE.exceeded());
        }
        let hash = xxh3_128(bytes);
        Ok(Self { identity: [hash as u64, (hash >> 64) as u64], at, size: bytes.len() as u32 })
    }

    /// Where it lies in a file.
    pub fn byte_range(&self) -> std::ops::Range<u64> {
        self.at..self.at + u64::from(self.size)
    }
}

/// A run of tiles with one blob.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Entry {
    pub first: u64,
    pub end: u64,
    pub blob: Blob,
}

impl Entry {
    /// The entry of one tile, whose blob is found again by that tile's id.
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

    pub fn address(&self) -> Address {
        Address::from_id(self.first)
    }

    pub fn over(self, ids: Ids) -> Self {
        Self { first: ids.start, end: ids.end, ..self }
    }
}

pub(crate) type Entries<'a> = Box<dyn Iterator<Item = Result<Entry>> + Send + 'a>;

/// Cuts sorted entries to `within` and at the ends of zooms.
pub(super) fn clipped(
    mut entries: impl Iterator<Item = Result<Entry>> + Send,
    mut within: &[Ids],
) -> impl Iterator<Item = Result<Entry>> + Send {
    let mut rest: Option<Entry> = None;
    // The part of a run that lies in the zoom at hand. Most entries are inside it.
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
