//! Decodes and encodes one PMTiles directory.
//!
//! A directory is the number of entries, followed by four columns of varints: ids, run lengths, sizes and offsets. An
//! id is stored as the difference from the previous id. An offset is stored plus one, or as 0 if the entry's bytes
//! directly follow those of the previous entry.

use crate::base::support::varint;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DirectoryEntry {
    /// The id of the first tile.
    pub id: u64,
    /// The number of tiles in the run. It is 0 if the entry points to a leaf directory.
    pub run: u64,
    /// The offset from the start of the tile data, or from the start of the leaf directories.
    pub offset: u64,
    pub size: u64,
}

/// The position of the next varint in each column.
struct Cursors {
    id: usize,
    run: usize,
    size: usize,
    offset: usize,
}

/// Decodes entries on demand, so a directory costs no more memory than its bytes.
pub(crate) struct Directory {
    bytes: Vec<u8>,
    cursors: Cursors,
    /// The number of entries that have not been decoded yet.
    left: u64,
    previous_id: u64,
    /// The offset at which the previous entry's bytes end. It starts as `u64::MAX`, which is outside every file.
    previous_end: u64,
}

impl Directory {
    /// Finds where each column starts. An error has no subject ("has no entry count"), so the caller puts one first.
    pub fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        let mut at = 0;
        let left = varint::read(&bytes, &mut at).ok_or("has no entry count")?;
        let cursors = Cursors {
            id: skip_column(&bytes, &mut at, left)?,
            run: skip_column(&bytes, &mut at, left)?,
            size: skip_column(&bytes, &mut at, left)?,
            offset: skip_column(&bytes, &mut at, left)?,
        };
        if at != bytes.len() {
            return Err(format!("has {} bytes after its last entry", bytes.len() - at));
        }
        Ok(Self { bytes, cursors, left, previous_id: 0, previous_end: u64::MAX })
    }

    /// The id of the entry that `next` would give.
    pub fn next_id(&self) -> Option<u64> {
        if self.left == 0 {
            return None;
        }
        let mut cursor = self.cursors.id;
        let step = varint::read(&self.bytes, &mut cursor)?;
        Some(self.previous_id.saturating_add(step))
    }

    /// Encodes entries, which must be in id order. The result is not compressed.
    pub fn encode(entries: &[DirectoryEntry]) -> Vec<u8> {
        let mut bytes = Vec::new();
        varint::write(entries.len() as u64, &mut bytes);
        let mut previous_id = 0;
        for entry in entries {
            varint::write(entry.id - previous_id, &mut bytes);
            previous_id = entry.id;
        }
        for entry in entries {
            varint::write(entry.run, &mut bytes);
        }
        for entry in entries {
            varint::write(entry.size, &mut bytes);
        }
        let mut previous: Option<&DirectoryEntry> = None;
        for entry in entries {
            let follows_previous = previous.is_some_and(|previous| previous.offset + previous.size == entry.offset);
            varint::write(if follows_previous { 0 } else { entry.offset + 1 }, &mut bytes);
            previous = Some(entry);
        }
        bytes
    }
}

/// Moves `*at` past a column of `count` varints, and returns where the column starts.
fn skip_column(bytes: &[u8], at: &mut usize, count: u64) -> Result<usize, String> {
    let start = *at;
    match varint::skip(bytes, at, count) {
        Some(()) => Ok(start),
        None => Err(format!("declares {count} entries, but is too short to contain them")),
    }
}

impl Iterator for Directory {
    type Item = DirectoryEntry;

    /// Decodes the next entry. A sum that overflows becomes `u64::MAX`, so the walk rejects the entry as out of range.
    #[inline(always)]
    fn next(&mut self) -> Option<DirectoryEntry> {
        self.left = self.left.checked_sub(1)?;
        let step = varint::read(&self.bytes, &mut self.cursors.id)?;
        let run = varint::read(&self.bytes, &mut self.cursors.run)?;
        let size = varint::read(&self.bytes, &mut self.cursors.size)?;
        let id = self.previous_id.saturating_add(step);
        let offset = match varint::read(&self.bytes, &mut self.cursors.offset)? {
            0 => self.previous_end,
            offset_plus_one => offset_plus_one - 1,
        };
        self.previous_id = id;
        self.previous_end = offset.saturating_add(size);
        Some(DirectoryEntry { id, run, offset, size })
    }
}
