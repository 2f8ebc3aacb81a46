//! Decides how far to fetch beyond what is asked for.
//!
//! Every new byte that is asked for earns a byte of read-ahead, and every byte that is skipped costs one. So a scan
//! soon has many requests in flight, while scattered reads fetch only their own bytes.

use std::ops::Range;

/// The maximum size of one request. A long read is split at the file offsets that are multiples of this.
pub(super) const MAX_REQUEST: u64 = 2 << 20;
/// Read-ahead starts at this much credit. Less than this does not suggest a scan.
const MIN_CREDIT: u64 = 32 << 10;

pub(super) struct ReadAhead {
    /// The offset that the scan has reached.
    position: u64,
    /// The number of bytes of read-ahead that have been earned.
    credit: u64,
    max_credit: u64,
    /// The last read behind `position` that missed the cache.
    last_stray: Option<Range<u64>>,
}

impl ReadAhead {
    pub fn new(max_credit: u64) -> Self {
        Self { position: 0, credit: 0, max_credit, last_stray: None }
    }

    /// Records a read, and returns the offset at which to stop fetching for it. That may be past the end of the file.
    pub fn note(&mut self, read: &Range<u64>, is_cached: bool) -> u64 {
        if read.end <= self.position {
            // A single read behind the scan is for a shared blob. Two adjacent ones are the start of a new scan.
            if !is_cached
                && let Some(previous) = self.last_stray.replace(read.clone())
                && previous.end == read.start
            {
                self.position = read.end;
                self.credit = (read.end - previous.start).min(self.max_credit);
            }
            return read.end;
        }
        let skipped = read.start.saturating_sub(self.position);
        let new_bytes = read.end - read.start.max(self.position);
        let earned = self.credit.saturating_sub(skipped);
        self.credit = (earned + new_bytes).min(self.max_credit);
        self.position = read.end;
        if earned < MIN_CREDIT {
            return read.end;
        }
        // Rounding makes the end move in steps, each of them one request.
        let step = (earned / 2).next_power_of_two().min(MAX_REQUEST);
        read.end.saturating_add(earned) / step * step
    }
}
