//! Runs each distinct job once, on all threads, and reports every job in order.
//!
//! A first pass over the directory finds the few blobs that are used more than once. Only the results of those blobs
//! are kept, so memory use does not grow with the number of tiles or of distinct blobs.

use std::collections::hash_map;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::support::error::Result;
use crate::base::support::pool::{Event, Pool};
use crate::base::tile::Ids;
use crate::read::archive::{Archive, Blob, Entry, Reader};

/// A batch of work for one thread ends when it has this many bytes to read, or [`BATCH_JOBS`] jobs.
pub(super) const BATCH_BYTES: u64 = 256 << 10;
pub(super) const BATCH_JOBS: usize = 2048;
/// When this many repeated jobs are known, the rarest ones are dropped. The only cost is that they are run again.
const MAX_SHARED: usize = 200_000;
/// The size of the Bloom filter in [`SeenJobs::Filter`], in 64-bit words. This is 16 MiB.
const FILTER_WORDS: usize = 1 << 21;

/// A unit of work whose result depends only on the blobs that it reads.
pub(crate) trait Job: Send {
    /// Two jobs may have equal keys only if they must have the same result.
    type Key: Copy + Eq + Hash + Send;

    fn key(&self) -> Self::Key;
    /// Returns the blobs that the job reads. There is at most one from each of two archives.
    fn blobs(&self) -> [Option<Blob>; 2];

    fn size(&self) -> u64 {
        self.blobs().iter().flatten().map(|blob| u64::from(blob.size)).sum()
    }
}

impl Job for Entry {
    type Key = [u64; 2];

    fn key(&self) -> [u64; 2] {
        self.blob.identity
    }

    fn blobs(&self) -> [Option<Blob>; 2] {
        [Some(self.blob), None]
    }
}

/// Guesses whether a job has been seen before. A wrong guess costs time, but never changes a result.
enum SeenJobs {
    /// The offset at which the blobs seen so far end, for each of the two archives. This works for files that store
    /// blobs in the order of their first use: a blob that starts before that offset is a repeat.
    Below([u64; 2]),
    /// A Bloom filter of the keys seen so far, for archives that store blobs in any other order.
    Filter(Vec<u64>),
}

impl SeenJobs {
    /// Records a job, and returns whether it may have been seen before.
    #[inline]
    fn insert(&mut self, job: &impl Job) -> bool {
        match self {
            Self::Below(ends) => {
                let mut seen = true;
                for (blob, end) in job.blobs().into_iter().zip(ends) {
                    let Some(blob) = blob else { continue };
                    seen &= blob.at < *end;
                    *end = (*end).max(blob.at + u64::from(blob.size));
                }
                seen
            }
            Self::Filter(words) => {
                let hash = xxhash_rust::xxh3::xxh3_64(&FxBuildHasher.hash_one(job.key()).to_le_bytes());
                // The low bits of the hash select one word. Four 6-bit fields at its top each select a bit of the word.
                let word = &mut words[hash as usize % FILTER_WORDS];
                let bits = [40, 46, 52, 58].iter().fold(0, |bits, at| bits | 1 << (hash >> at & 63));
                let seen = *word & bits == bits;
                *word |= bits;
                seen
            }
        }
    }
}

/// What is known about a key that more than one job may have.
struct Shared {
    /// How often the key has been seen again. It decides which keys are dropped when there are too many.
    repeats: u64,
    /// The number of the last job with this key.
    last: usize,
    /// Whether a job with this key has been planned already.
    started: bool,
}

/// Makes the first pass. Returns the keys that repeat, and the number of bytes to read if repeats are skipped.
fn survey<J: Job>(
    jobs: impl Iterator<Item = Result<J>>,
    mut seen: SeenJobs,
) -> Result<(FxHashMap<J::Key, Shared>, u64)> {
    let mut shared = FxHashMap::<J::Key, Shared>::default();
    let mut total = 0;
    for (number, job) in jobs.enumerate() {
        let job = job?;
        if !seen.insert(&job) {
            total += job.size();
            continue;
        }
        if shared.len() == MAX_SHARED {
            // Halving every count drops the keys that have repeated only once, and makes older repeats count less.
            shared.retain(|_, known| {
                known.repeats /= 2;
                known.repeats > 0
            });
        }
        let known = shared.entry(job.key()).or_insert(Shared { repeats: 0, last: number, started: false });
        known.repeats += 1;
        known.last = number;
    }
    Ok((shared, total))
}

/// A job, and what the second pass must do with it.
struct Planned<J> {
    job: J,
    /// Whether the job must be run, because no earlier result is kept for its key.
    is_first: bool,
    /// Whether a later job needs the result of this job.
    comes_again: bool,
}

/// Decides whether the job with this `number` must be run, and whether its result must be kept.
fn plan<J: Job>(job: J, number: usize, shared: &mut FxHashMap<J::Key, Shared>) -> Planned<J> {
    let Some(known) = shared.get_mut(&job.key()).filter(|known| number <= known.last) else {
        return Planned { job, is_first: true, comes_again: false };
    };
    let is_first = !known.started;
    known.started = true;
    Planned { job, is_first, comes_again: number < known.last }
}

/// Plans the jobs and groups them into batches. Only jobs that must be run count towards the bytes of a batch.
fn batches<J: Job>(
    jobs: impl Iterator<Item = Result<J>>,
    mut shared: FxHashMap<J::Key, Shared>,
) -> impl Iterator<Item = Result<Vec<Planned<J>>>> {
    let mut jobs = jobs.enumerate();
    std::iter::from_fn(move || {
        let mut batch = Vec::with_capacity(256);
        let mut bytes = 0;
        while bytes < BATCH_BYTES && batch.len() < BATCH_JOBS {
            let planned = match jobs.next() {
                Some((number, Ok(job))) => plan(job, number, &mut shared),
                Some((_, Err(failure))) => return Some(Err(failure)),
                None => break,
            };
            if planned.is_first {
                bytes += planned.job.size();
            }
            batch.push(planned);
        }
        if batch.is_empty() { None } else { Some(Ok(batch)) }
    })
}

/// Passes each job of a batch to `sink` with its result, and returns the size of the jobs that were run.
///
/// `results` has one result for each job that was run. `kept` has the earlier results that later jobs still need.
/// They are boxed because a result may be large, and many slots of a hash table are empty.
fn report_batch<J: Job, O>(
    batch: Vec<Planned<J>>,
    results: Vec<O>,
    kept: &mut FxHashMap<J::Key, Box<O>>,
    sink: &mut impl FnMut(&J, &O, bool) -> Result<()>,
) -> Result<u64> {
    let mut results = results.into_iter();
    let mut bytes = 0;
    for Planned { job, is_first, comes_again } in batch {
        if is_first {
            let result = results.next().expect("each distinct job has a result");
            sink(&job, &result, true)?;
            bytes += job.size();
            if comes_again {
                kept.insert(job.key(), Box::new(result));
            }
        } else if let hash_map::Entry::Occupied(earlier) = kept.entry(job.key()) {
            sink(&job, earlier.get(), false)?;
            if !comes_again {
                earlier.remove();
            }
        } else {
            unreachable!("a repeat follows the job that it repeats");
        }
    }
    Ok(bytes)
}

/// Runs each distinct job once, and passes every job with its result to `sink`, in the original order.
///
/// - `jobs` is called twice, and must list the same jobs both times.
/// - `clustered` says whether the blobs are stored in the order of their first use.
/// - `run` receives the distinct jobs of one batch, and returns one result for each.
/// - The last argument of `sink` is true if the result was computed for this job, and false if it was reused.
pub(crate) fn each_distinct<J: Job, W, O: Send, I: Iterator<Item = Result<J>> + Send>(
    pool: &Pool,
    jobs: impl Fn() -> Result<I>,
    clustered: bool,
    new_worker: impl Fn() -> W + Sync,
    run: impl Fn(&mut W, &[&J]) -> Result<Vec<O>> + Sync,
    mut sink: impl FnMut(&J, &O, bool) -> Result<()> + Send,
) -> Result<()> {
    let seen = if clustered { SeenJobs::Below([0; 2]) } else { SeenJobs::Filter(vec![0; FILTER_WORDS]) };
    let (shared, total) = survey(jobs()?, seen)?;
    let run_batch = |worker: &mut W, batch: Vec<Planned<J>>| {
        let distinct: Vec<&J> = batch.iter().filter(|planned| planned.is_first).map(|planned| &planned.job).collect();
        let results = run(worker, &distinct)?;
        Ok((batch, results))
    };
    let mut kept = FxHashMap::<J::Key, Box<O>>::default();
    let mut done = 0;
    let outcome = pool.map_in_order(batches(jobs()?, shared), new_worker, run_batch, |(batch, results)| {
        done += report_batch(batch, results, &mut kept, &mut sink)?;
        // The total is only an estimate, so the progress stays below it until the walk has really ended.
        pool.tell(Event::Progress { done: done.min(total.saturating_sub(1)), total });
        Ok(())
    });
    pool.tell(Event::Progress { done: total, total });
    outcome
}

/// Runs [`each_distinct`] on the entries of one archive that are `within` the given ids. Each thread has its own
/// reader.
pub(crate) fn each_blob<W, O: Send>(
    pool: &Pool,
    archive: &Archive,
    within: &[Ids],
    new_worker: impl Fn() -> W + Sync,
    run: impl Fn(&mut W, &mut Reader<'_>, &Entry) -> Result<O> + Sync,
    sink: impl FnMut(&Entry, &O, bool) -> Result<()> + Send,
) -> Result<()> {
    let run_batch = |(worker, reader): &mut (W, Reader<'_>), entries: &[&Entry]| {
        reader.expect(entries.iter().map(|entry| entry.blob));
        entries.iter().map(|entry| run(worker, reader, entry)).collect()
    };
    each_distinct(
        pool,
        || archive.entries(within),
        archive.is_clustered(),
        || (new_worker(), Reader::new(archive)),
        run_batch,
        sink,
    )
}
