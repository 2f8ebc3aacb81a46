//! One PMTiles directory: a count, then four columns of varints.

use crate::support::varint;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct DirectoryEntry {
    pub id: u64,
    /// 0 marks a pointer to a leaf directory.
    pub run: u64,
    pub offset: u64,
    pub size: u64,
}

/// Decodes entries on demand, so a directory costs no more memory than its bytes.
pub(crate) struct Directory {
    bytes: Vec<u8>,
    /// Where the next id, run, size and offset are.
    columns: [usize; 4],
    left: u64,
    previous: Option<DirectoryEntry>,
}

impl Directory {
    pub fn parse(bytes: Vec<u8>) -> Result<Self, String> {
        let mut at = 0;
        let left = varint::read(&bytes, &mut at).ok_or("has no entry count")?;
        let mut columns = [0; 4];
        for column in &mut columns {
            *column = at;
            for _ in 0..left {
                varint::read(&bytes, &mut at)
                    .ok_or_else(|| format!("counts {left} entries, more than its bytes hold"))?;
            }
        }
        if at != bytes.len() {
            return Err(format!("has {} bytes after its last entry", bytes.len() - at));
        }
        Ok(Self { bytes, columns, left, previous: None })
    }

    /// The id of the entry that `next` would give.
    pub fn next_id(&self) -> Option<u64> {
        let step = varint::read(&self.bytes, &mut { self.columns[0] }).filter(|_| self.left > 0)?;
        Some(self.previous.map_or(0, |previous| previous.id).saturating_add(step))
    }

    pub fn encode(entries: &[DirectoryEntry]) -> Vec<u8> {
        let with_previous = || std::iter::once(None).chain(entries.iter().map(Some)).zip(entries);
        let steps = with_previous().map(|(previous, entry)| entry.id - previous.map_or(0, |p| p.id));
        let places = with_previous().map(|(previous, entry)| match previous {
            Some(previous) if previous.offset + previous.size == entry.offset => 0,
            _ => entry.offset + 1,
        });
        let runs = entries.iter().map(|e| e.run);
        let sizes = entries.iter().map(|e| e.size);
        let mut bytes = Vec::new();
        for number in [entries.len() as u64].into_iter().chain(steps).chain(runs).chain(sizes).chain(places) {
            varint::write(number, &mut bytes);
        }
        bytes
    }
}

impl Iterator for Directory {
    type Item = DirectoryEntry;

    /// Sums that overflow saturate, which puts the entry out of every range that the walk accepts.
    #[inline]
    fn next(&mut self) -> Option<DirectoryEntry> {
        self.left = self.left.checked_sub(1)?;
        let mut column = |index: usize| varint::read(&self.bytes, &mut self.columns[index]);
        let step = column(0)?;
        let run = column(1)?;
        let size = column(2)?;
        let place = column(3)?;
        let (id, follows) = self.previous.map_or((0, u64::MAX), |p| (p.id, p.offset.saturating_add(p.size)));
        let offset = place.checked_sub(1).unwrap_or(follows);
        self.previous = Some(DirectoryEntry { id: id.saturating_add(step), run, offset, size });
        self.previous
    }
}
