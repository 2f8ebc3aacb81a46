//! Fetched ranges, kept in a temporary file with no name, so that a second scan downloads nothing.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};
use std::ops::Range;

use crate::base::support::platform;

/// The maximum number of ranges that are kept. It limits the memory that their index uses.
const MAX_STRETCHES: usize = 1 << 18;

struct SpooledStretch {
    /// The offset in the remote file at which the range ends.
    end: u64,
    /// The offset in the temporary file at which the range starts.
    position: u64,
}

/// A cache of fetched ranges on disk. It never fails: a range that it cannot keep or read is simply fetched again.
pub(super) struct Spool {
    /// The temporary file. It is `None` if it could not be created or written.
    file: Option<File>,
    /// The ranges that are kept, by their start offset in the remote file.
    stretches: BTreeMap<u64, SpooledStretch>,
    size: u64,
    capacity: u64,
}

impl Spool {
    pub fn new(capacity: u64) -> Self {
        Self { file: tempfile::tempfile().ok(), stretches: BTreeMap::new(), size: 0, capacity }
    }

    /// Keeps the bytes that start at `offset` in the remote file, if there is room for them.
    pub fn keep(&mut self, offset: u64, bytes: &[u8]) {
        let length = bytes.len() as u64;
        let has_room = self.size + length <= self.capacity && self.stretches.len() < MAX_STRETCHES;
        if !has_room {
            return;
        }
        let Some(file) = &mut self.file else { return };
        if file.seek(SeekFrom::Start(self.size)).and_then(|_| file.write_all(bytes)).is_err() {
            // The disk is probably full, so delete the file and leave the space to the rest of the run.
            self.file = None;
            return;
        }
        self.stretches.insert(offset, SpooledStretch { end: offset + length, position: self.size });
        self.size += length;
    }

    /// Fills what it can of `buffer`, which stands for `range`, and returns the ranges that are left to fetch.
    pub fn fill(&self, range: Range<u64>, buffer: &mut [u8]) -> Vec<Range<u64>> {
        if let Some(file) = &self.file
            && let Ok(gaps) = self.fill_from(file, &range, buffer)
        {
            return gaps;
        }
        vec![range]
    }

    fn fill_from(&self, file: &File, range: &Range<u64>, buffer: &mut [u8]) -> io::Result<Vec<Range<u64>>> {
        // The last stretch that starts before the range may reach into it.
        let before = self.stretches.range(..range.start).next_back();
        let mut gaps = Vec::new();
        let mut at = range.start;
        for (&start, stretch) in before.into_iter().chain(self.stretches.range(range.clone())) {
            let held = at.max(start)..stretch.end.min(range.end);
            if held.is_empty() {
                continue;
            }
            gaps.push(at..held.start);
            let part = &mut buffer[(held.start - range.start) as usize..(held.end - range.start) as usize];
            platform::read_exact_at(file, part, stretch.position + (held.start - start))?;
            at = held.end;
        }
        gaps.push(at..range.end);
        gaps.retain(|gap| !gap.is_empty());
        Ok(gaps)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn what_exceeds_the_capacity_is_left_to_fetch() {
        let mut spool = Spool::new(15);
        spool.keep(10, &[1; 10]);
        spool.keep(20, &[2; 10]);
        assert_eq!(spool.fill(5..30, &mut [0; 25]), [5..10, 20..30]);
    }

    proptest! {
        #![proptest_config(seeded(50))]

        #[test]
        fn any_reads_fetch_each_byte_once(reads in prop::collection::vec((0..200u64, 1..50u64), 1..40)) {
            let mut spool = Spool::new(u64::MAX);
            let mut is_fetched = [false; 250];
            for (start, length) in reads {
                let mut buffer = vec![255; length as usize];
                for gap in spool.fill(start..start + length, &mut buffer) {
                    for offset in gap.clone() {
                        prop_assert!(!std::mem::replace(&mut is_fetched[offset as usize], true));
                        buffer[(offset - start) as usize] = offset as u8;
                    }
                    spool.keep(gap.start, &buffer[(gap.start - start) as usize..(gap.end - start) as usize]);
                }
                prop_assert!(buffer.into_iter().map(u64::from).eq(start..start + length));
            }
        }
    }
}
