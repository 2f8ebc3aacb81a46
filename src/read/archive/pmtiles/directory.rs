//! Decodes and encodes one PMTiles directory.
//!
//! A directory is the number of entries, followed by four columns of varints: ids, run lengths, sizes and offsets. An
//! id is stored as the difference from the previous id. An offset is stored plus one, or as 0 if the entry's bytes
//! directly follow those of the previous entry.

use crate::base::support::varint;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DirectoryEntry {
    pub id: u64,
    /// The number of tiles in the run. It is 0 if the entry points to a leaf directory.
    pub run: u64,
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
    left: u64,
    previous_id: u64,
    /// The offset at which the previous entry's bytes end. It starts as `u64::MAX`, which is outside every file.
    previous_end: u64,
}

impl Directory {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        let mut at = 0;
        let left = varint::read(&bytes, &mut at).ok_or("has no entry count")?;
        let mut skip_column = || {
            let start = at;
            let is_whole = varint::skip(&bytes, &mut at, left);
            is_whole.map(|()| start).ok_or_else(|| format!("counts {left} entries, more than its bytes hold"))
        };
        let cursors = Cursors { id: skip_column()?, run: skip_column()?, size: skip_column()?, offset: skip_column()? };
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

    pub fn encode(entries: &[DirectoryEntry]) -> Vec<u8> {
        let with_previous = || std::iter::once(None).chain(entries.iter().map(Some)).zip(entries);
        let steps = with_previous().map(|(previous, entry)| entry.id - previous.map_or(0, |previous| previous.id));
        let offsets = with_previous().map(|(previous, entry)| match previous {
            Some(previous) if previous.offset + previous.size == entry.offset => 0,
            _ => entry.offset + 1,
        });
        let runs = entries.iter().map(|entry| entry.run);
        let sizes = entries.iter().map(|entry| entry.size);
        let mut bytes = Vec::new();
        for number in [entries.len() as u64].into_iter().chain(steps).chain(runs).chain(sizes).chain(offsets) {
            varint::write(number, &mut bytes);
        }
        bytes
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
