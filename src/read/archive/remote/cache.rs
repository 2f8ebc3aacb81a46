//! Caches the ranges of a remote file that have been fetched or requested, within a limit on memory.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use itertools::Itertools;

use super::read_ahead::{MAX_REQUEST, ReadAhead};
use crate::base::support::error::Result;
use crate::base::support::pool::locked;

/// Blobs this close share a request, since the bytes between them cost less than a round trip.
const MAX_GAP: u64 = 8 << 10;
/// Requests up to this size are mostly for blobs that many tiles share. They have their own queue, so that the large
/// requests of a scan do not evict them.
const MAX_SMALL_REQUEST: u64 = 64 << 10;
/// The approximate memory that a request uses in addition to its bytes.
const REQUEST_OVERHEAD: u64 = 256;

/// One request, and its answer once that has come.
pub(super) struct RangeRequest {
    pub range: Range<u64>,
    /// The answer, which on success has exactly the bytes of `range`.
    pub answer: OnceLock<Result<Vec<u8>>>,
}

impl RangeRequest {
    fn size(&self) -> u64 {
        self.range.end - self.range.start
    }
}

/// A function that sends a request and does not wait for the answer.
type Start<'a> = &'a dyn Fn(Range<u64>) -> Arc<RangeRequest>;

/// The cached requests in the order in which they will be evicted, which is the oldest first.
struct Queue {
    requests: VecDeque<Arc<RangeRequest>>,
    bytes: u64,
    capacity: u64,
}

impl Queue {
    fn new(capacity: u64) -> Self {
        Self { requests: VecDeque::new(), bytes: 0, capacity }
    }

    fn push(&mut self, request: Arc<RangeRequest>) {
        self.bytes += request.size() + REQUEST_OVERHEAD;
        self.requests.push_back(request);
    }

    /// Removes the oldest request if the queue is over its capacity.
    fn pop_excess(&mut self) -> Option<Arc<RangeRequest>> {
        if self.bytes <= self.capacity {
            return None;
        }
        let oldest = self.requests.pop_front()?;
        self.bytes -= oldest.size() + REQUEST_OVERHEAD;
        Some(oldest)
    }
}

struct CacheState {
    /// The cached requests by their start offset. No two of them overlap.
    requests: BTreeMap<u64, Arc<RangeRequest>>,
    small: Queue,
    large: Queue,
    read_ahead: ReadAhead,
}

impl CacheState {
    /// Returns the cached request whose range contains `offset`.
    fn containing(&self, offset: u64) -> Option<&Arc<RangeRequest>> {
        let (_, before) = self.requests.range(..=offset).next_back()?;
        Some(before).filter(|request| offset < request.range.end)
    }

    /// Caches a request, and evicts the oldest ones until both queues are within their capacity.
    fn insert(&mut self, request: &Arc<RangeRequest>) {
        self.requests.insert(request.range.start, Arc::clone(request));
        let queue = if request.size() <= MAX_SMALL_REQUEST { &mut self.small } else { &mut self.large };
        queue.push(Arc::clone(request));
        while let Some(oldest) = self.small.pop_excess().or_else(|| self.large.pop_excess()) {
            self.forget(&oldest);
        }
    }

    /// Stops using a request for reads. A newer request that starts at the same offset stays.
    fn forget(&mut self, request: &Arc<RangeRequest>) {
        if self.requests.get(&request.range.start).is_some_and(|kept| Arc::ptr_eq(kept, request)) {
            self.requests.remove(&request.range.start);
        }
    }

    /// Returns the requests that cover `wanted`, in order. It starts those that are missing, and any for read-ahead.
    fn request(&mut self, wanted: &Range<u64>, file_size: u64, start: Start<'_>) -> Vec<Arc<RangeRequest>> {
        let is_cached = self.containing(wanted.end - 1).is_some();
        let end = self.read_ahead.note(wanted, is_cached).min(file_size).max(wanted.end);
        let mut covering = Vec::new();
        let mut at = wanted.start;
        while at < end {
            let request = match self.containing(at) {
                Some(request) => Arc::clone(request),
                None => self.start_missing(at..end, start),
            };
            let is_wanted = at < wanted.end;
            at = request.range.end;
            if is_wanted {
                covering.push(request);
            }
        }
        covering
    }

    /// Starts and caches one request for the first part of `range`. The request ends early at the next cached request,
    /// or at the next multiple of [`MAX_REQUEST`].
    fn start_missing(&mut self, range: Range<u64>, start: Start<'_>) -> Arc<RangeRequest> {
        let next_cached = self.requests.range(range.start..).next().map_or(range.end, |(&offset, _)| offset);
        let next_multiple = (range.start + 1).next_multiple_of(MAX_REQUEST);
        let request = start(range.start..range.end.min(next_cached).min(next_multiple));
        self.insert(&request);
        request
    }
}

/// A cache of one remote file, which all threads share. A range that is already on its way is not requested again.
pub(super) struct RangeCache {
    file_size: u64,
    state: Mutex<CacheState>,
}

impl RangeCache {
    /// Makes a cache with `capacity` bytes for large requests, of which half may be read-ahead. Small requests get an
    /// additional quarter of `capacity`.
    pub fn new(file_size: u64, capacity: u64) -> Self {
        let state = CacheState {
            requests: BTreeMap::new(),
            small: Queue::new(capacity / 4),
            large: Queue::new(capacity),
            read_ahead: ReadAhead::new(capacity / 2),
        };
        Self { file_size, state: Mutex::new(state) }
    }

    /// Caches the bytes at the start of the file, which were fetched when it was opened.
    pub fn starting_with(self, first_bytes: Vec<u8>) -> Self {
        let request = RangeRequest { range: 0..first_bytes.len() as u64, answer: Ok(first_bytes).into() };
        locked(&self.state).insert(&Arc::new(request));
        self
    }

    /// Starts the requests for ranges that will be read soon. Ranges that lie close together share a request.
    pub fn prefetch(&self, mut ranges: Vec<Range<u64>>, start: Start<'_>) {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_unstable_by_key(|range| range.start);
        let mut state = locked(&self.state);
        for range in ranges.into_iter().coalesce(join_if_close) {
            state.request(&range, self.file_size, start);
        }
    }

    /// Fills `buffer` from `offset`, and waits for what has not come yet.
    pub fn read(&self, offset: u64, buffer: &mut [u8], start: Start<'_>) -> Result<()> {
        if buffer.is_empty() {
            return Ok(());
        }
        let wanted = offset..offset + buffer.len() as u64;
        let covering = locked(&self.state).request(&wanted, self.file_size, start);
        for request in covering {
            let bytes = request.answer.wait().as_ref().map_err(|failure| {
                // Forget the failure, so that a long-running command such as `review` can try again.
                locked(&self.state).forget(&request);
                failure.clone()
            })?;
            let first = wanted.start.max(request.range.start);
            let size = (wanted.end.min(request.range.end) - first) as usize;
            let source = &bytes[(first - request.range.start) as usize..][..size];
            buffer[(first - offset) as usize..][..size].copy_from_slice(source);
        }
        Ok(())
    }
}

/// Joins two ranges if at most [`MAX_GAP`] bytes lie between them. If not, it gives both back.
fn join_if_close(left: Range<u64>, right: Range<u64>) -> Result<Range<u64>, (Range<u64>, Range<u64>)> {
    if right.start <= left.end + MAX_GAP { Ok(left.start..left.end.max(right.end)) } else { Err((left, right)) }
}

#[cfg(test)]
mod tests {
    use std::cell::{Cell, RefCell};

    use proptest::prelude::*;

    use super::*;
    use crate::base::support::error::Error;
    use crate::testing::seeded;

    const KB: u64 = 1 << 10;
    const MB: u64 = 1 << 20;

    /// A cache over a file in memory, which answers at once and logs what it was asked.
    struct Fixture {
        file: Vec<u8>,
        cache: RangeCache,
        log: RefCell<Vec<Range<u64>>>,
        is_down: Cell<bool>,
    }

    impl Fixture {
        fn new(size: u64, capacity: u64) -> Self {
            let mut file = (0..=250).collect_vec().repeat(size as usize / 251 + 1);
            file.truncate(size as usize);
            Self { file, cache: RangeCache::new(size, capacity), log: RefCell::default(), is_down: Cell::new(false) }
        }

        fn start(&self, range: Range<u64>) -> Arc<RangeRequest> {
            self.log.borrow_mut().push(range.clone());
            let bytes = self.file[range.start as usize..range.end as usize].to_vec();
            let answer = if self.is_down.get() { Err(Error::could_not_run("down")) } else { Ok(bytes) };
            Arc::new(RangeRequest { range, answer: answer.into() })
        }

        fn read(&self, offset: u64, size: u64) -> Result<()> {
            let mut buffer = vec![0; size as usize];
            self.cache.read(offset, &mut buffer, &|range| self.start(range))?;
            assert!(buffer == self.file[offset as usize..][..size as usize]);
            Ok(())
        }

        /// How many requests there were since the last call, and how many bytes they took.
        fn traffic(&self) -> (usize, u64) {
            let log = self.log.take();
            (log.len(), log.iter().map(|range| range.end - range.start).sum())
        }
    }

    #[test]
    fn each_of_two_scans_fetches_the_file_once_in_few_requests() {
        let fixture = Fixture::new(32 * MB, 8 * MB);
        for _ in 0..2 {
            for offset in (0..32 * MB).step_by(4 * KB as usize) {
                fixture.read(offset, 4 * KB).unwrap();
                fixture.read(100, 50).unwrap();
            }
            let (requests, bytes) = fixture.traffic();
            assert!(requests < 60 && bytes <= 32 * MB, "{requests} requests, {bytes} bytes");
            assert!(bytes > 31 * MB, "the cache held more than its capacity");
        }
    }

    #[test]
    fn scattered_reads_fetch_only_their_own_bytes() {
        let fixture = Fixture::new(8 * MB, 8 * MB);
        for _ in 0..2 {
            (1..16).for_each(|step| fixture.read(step * 512 * KB, 100 * KB).unwrap());
        }
        assert_eq!(fixture.traffic(), (15, 1500 * KB));
    }

    #[test]
    fn blobs_that_lie_close_share_a_request() {
        let fixture = Fixture::new(MB, MB);
        let blobs = vec![500_000..500_100, 1000..2000, 3000..4000, 1000..2000];
        fixture.cache.prefetch(blobs, &|range| fixture.start(range));
        fixture.read(3000, 1000).unwrap();
        assert_eq!(fixture.log.take(), [1000..4000, 500_000..500_100]);
    }

    #[test]
    fn a_failure_is_not_remembered() {
        let fixture = Fixture::new(MB, MB);
        fixture.is_down.set(true);
        assert!(fixture.read(0, 10).is_err());
        fixture.is_down.set(false);
        fixture.read(0, 10).unwrap();
    }

    proptest! {
        #![proptest_config(seeded(50))]

        #[test]
        fn any_reads_give_the_bytes_of_the_file(reads in prop::collection::vec((0..MB, 0..200 * KB), 1..60)) {
            let fixture = Fixture::new(MB, 256 * KB);
            for (offset, size) in reads {
                fixture.read(offset, size.min(MB - offset)).unwrap();
            }
        }
    }
}
