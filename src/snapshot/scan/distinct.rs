//! Runs each distinct job once, on all threads, and reports every job in order.
//!
//! A first pass over the directory finds the few blobs that are used more than once. Only their results are kept,
//! so memory grows neither with tiles nor with distinct blobs.

use std::collections::hash_map;
use std::hash::{BuildHasher, Hash};

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::base::support::error::Result;
use crate::base::support::pool::{Event, Pool};
use crate::base::tile::Ids;
use crate::read::archive::{Archive, Blob, Entry, Reader};

pub(super) const BATCH_BYTES: u64 = 256 << 10;
pub(super) const BATCH_JOBS: usize = 2048;
/// Past this many repeated jobs the rarest are forgotten, which only means running them again.
const MAX_SHARED: usize = 200_000;
const FILTER_WORDS: usize = 1 << 21;

pub(crate) trait Job: Send {
    /// Equal only for jobs that must have the same result.
    type Key: Copy + Eq + Hash + Send;

    fn key(&self) -> Self::Key;
    /// What it reads, from each of at most two archives.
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

/// Tells whether a job may have come before. A wrong answer costs time, never correctness.
enum Seen {
    /// Where the blobs seen so far end, in files that store blobs in the order of their first use.
    Below([u64; 2]),
    Filter(Vec<u64>),
}

impl Seen {
    #[inline]
    fn insert(&mut self, job: &impl Job) -> bool {
        match self {
            Self::Below(ends) => {
                let mut seen = true;
                for (blob, end) in job.blobs().into_iter().zip(ends).filter_map(|(blob, end)| Some((blob?, end))) {
                    seen &= blob.at < *end;
                    *end = (*end).max(blob.at + u64::from(blob.size));
                }
                seen
            }
            Self::Filter(words) => {
                let hash = xxhash_rust::xxh3::xxh3_64(&FxBuildHasher.hash_one(job.key()).to_le_bytes());
                let word = &mut words[hash as usize % FILTER_WORDS];
                let bits = [40, 46, 52, 58].iter().fold(0, |bits, at| bits | 1 << (hash >> at & 63));
                std::mem::replace(word, *word | bits) & bits == bits
            }
        }
    }
}

struct Shared {
    repeats: u64,
    /// The number of the last job with this key.
    last: usize,
    started: bool,
}

/// The keys that repeat, and the bytes that are left to read without their repeats.
fn survey<J: Job>(jobs: impl Iterator<Item = Result<J>>, mut seen: Seen) -> Result<(FxHashMap<J::Key, Shared>, u64)> {
    let mut shared = FxHashMap::<J::Key, Shared>::default();
    let mut total = 0;
    for (number, job) in jobs.enumerate() {
        let job = job?;
        if !seen.insert(&job) {
            total += job.size();
            continue;
        }
        if shared.len() == MAX_SHARED {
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

struct Planned<J> {
    job: J,
    /// Whether it is the first with its key, and so has to be run.
    is_first: bool,
    /// Whether a later job needs its result.
    comes_again: bool,
}

fn plan<J: Job>(job: J, number: usize, shared: &mut FxHashMap<J::Key, Shared>) -> Planned<J> {
    let Some(known) = shared.get_mut(&job.key()).filter(|known| number <= known.last) else {
        return Planned { job, is_first: true, comes_again: false };
    };
    let is_first = !known.started;
    known.started = true;
    Planned { job, is_first, comes_again: number < known.last }
}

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
        (!batch.is_empty()).then_some(Ok(batch))
    })
}

/// Walks `jobs` twice. `run` gets the distinct ones of a batch, and returns a result for each; `sink` gets them all.
///
/// The last argument of `sink` says whether the result was made for this job, not taken from an earlier one.
pub(crate) fn each_distinct<J: Job, W, O: Send, I: Iterator<Item = Result<J>> + Send>(
    pool: &Pool,
    jobs: impl Fn() -> Result<I>,
    clustered: bool,
    new_worker: impl Fn() -> W + Sync,
    run: impl Fn(&mut W, &[&J]) -> Result<Vec<O>> + Sync,
    mut sink: impl FnMut(&J, &O, bool) -> Result<()> + Send,
) -> Result<()> {
    let seen = if clustered { Seen::Below([0; 2]) } else { Seen::Filter(vec![0; FILTER_WORDS]) };
    let (shared, total) = survey(jobs()?, seen)?;
    let run_batch = |worker: &mut W, batch: Vec<Planned<J>>| {
        let distinct: Vec<&J> = batch.iter().filter(|planned| planned.is_first).map(|planned| &planned.job).collect();
        let results = run(worker, &distinct)?;
        Ok((batch, results))
    };
    let mut kept = FxHashMap::<J::Key, O>::default();
    let mut done = 0;
    let report_batch = |(batch, results): (Vec<Planned<J>>, Vec<O>)| {
        let mut results = results.into_iter();
        for Planned { job, is_first, comes_again } in batch {
            if is_first {
                let result = results.next().expect("each distinct job has a result");
                sink(&job, &result, true)?;
                done += job.size();
                kept.extend(comes_again.then(|| (job.key(), result)));
            } else if let hash_map::Entry::Occupied(earlier) = kept.entry(job.key()) {
                sink(&job, earlier.get(), false)?;
                if !comes_again {
                    earlier.remove();
                }
            } else {
                unreachable!("a repeat follows the job that it repeats");
            }
        }
        pool.tell(Event::Progress { done: done.min(total.saturating_sub(1)), total });
        Ok(())
    };
    let outcome = pool.map_in_order(batches(jobs()?, shared), new_worker, run_batch, report_batch);
    pool.tell(Event::Progress { done: total, total });
    outcome
}

/// [`each_distinct`] over the blobs of one archive, with a reader for each thread.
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
