//! Puts the tiles of an unordered container into id order, in bounded memory.
//!
//! This is an external merge sort. An [`IndexBuilder`] collects entries in a batch. When the batch is full, it sorts
//! the batch and writes it to a temporary file. At the end it merges those files into one, which is the [`Index`].

use std::fs::File;
use std::io::{self, BufWriter, Write};

use itertools::Itertools;

use super::entry::clipped;
use super::{Blob, Entries, Entry};
use crate::base::support::disk::in_temp;
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::support::platform;
use crate::base::support::text::grouped;
use crate::base::tile::{Address, Ids};

/// The size of an entry in a file: six numbers of eight bytes.
const RECORD_SIZE: usize = 48;
/// How many entries are sorted in memory at a time.
const BATCH_ENTRIES: usize = 1 << 20;
const ENTRIES_PER_READ: u64 = 1 << 10;
const MAX_FAULTS_KEPT: usize = 100;

/// Sorted entries in an unnamed temporary file, as records of one size.
struct EntryFile {
    file: File,
    count: u64,
}

impl EntryFile {
    /// Writes sorted entries to a new file. Neighbouring entries with the same blob are joined into one run.
    fn write(sorted: impl Iterator<Item = io::Result<Entry>>) -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        let mut count = 0;
        let mut out = BufWriter::with_capacity(1 << 16, &file);
        sorted.process_results(|entries| -> io::Result<()> {
            for entry in entries.coalesce(join) {
                out.write_all(to_record(entry).as_flattened())?;
                count += 1;
            }
            Ok(())
        })??;
        out.flush()?;
        drop(out);
        Ok(Self { file, count })
    }

    /// Reads at most `max_count` entries, from the entry with the index `start` on.
    fn read(&self, start: u64, max_count: u64) -> io::Result<Vec<Entry>> {
        let mut records = vec![[0; RECORD_SIZE]; max_count.min(self.count - start) as usize];
        platform::read_exact_at(&self.file, records.as_flattened_mut(), start * RECORD_SIZE as u64)?;
        Ok(records.iter().map(from_record).collect())
    }

    fn entries_from(&self, start: u64) -> impl Iterator<Item = io::Result<Entry>> + Send {
        let starts = (start..self.count).step_by(ENTRIES_PER_READ as usize);
        starts.map(|start| self.read(start, ENTRIES_PER_READ)).flatten_ok()
    }
}

/// Encodes an entry for an [`EntryFile`]. Only this process reads the file, so the native byte order is safe.
#[inline]
fn to_record(Entry { first, end, blob }: Entry) -> [[u8; 8]; 6] {
    let [low, high] = blob.identity;
    [first, end, low, high, blob.at, blob.size.into()].map(u64::to_ne_bytes)
}

#[inline]
fn from_record(record: &[u8; RECORD_SIZE]) -> Entry {
    let numbers = std::array::from_fn(|index| u64::from_ne_bytes(record.as_chunks().0[index]));
    let [first, end, low, high, at, size] = numbers;
    Entry { first, end, blob: Blob { identity: [low, high], at, size: size as u32 } }
}

/// Returns the key by which batches are merged. An error sorts first, so that it is reported at once.
#[inline]
fn merge_key(entry: &io::Result<Entry>) -> u64 {
    entry.as_ref().map_or(0, |entry| entry.first)
}

/// Joins two entries into one run if they are neighbours and have the same blob. If not, it gives both back.
fn join(left: Entry, right: Entry) -> Result<Entry, (Entry, Entry)> {
    if left.end == right.first && left.blob.identity == right.blob.identity {
        Ok(left.over(left.first..right.end))
    } else {
        Err((left, right))
    }
}

/// A list of faults, such as those of the rows or files that were left out of the index. All faults are counted, but
/// only the first [`MAX_FAULTS_KEPT`] are kept.
#[derive(Clone, Default)]
pub(crate) struct Faults {
    pub kept: Vec<Error>,
    pub count: u64,
}

impl Faults {
    pub fn add(&mut self, fault: Error) {
        self.count += 1;
        if self.kept.len() < MAX_FAULTS_KEPT {
            self.kept.push(fault);
        }
    }
}

/// The rows or files whose column or row lies beyond the edge of the map. GDAL writes them for data at the
/// antimeridian. No client can ask for such a tile, so they are skipped.
#[derive(Clone, Default)]
pub(crate) struct SkippedTiles {
    pub count: u64,
    /// A description of one skipped tile. It is the first in sort order, so it does not depend on the order of reading.
    example: Option<String>,
}

impl SkippedTiles {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.example = self.example.take().into_iter().chain(other.example).min();
    }

    /// Returns the warning to show, or `None` if no tile was skipped.
    pub fn warning(&self) -> Option<String> {
        let example = self.example.as_ref()?;
        Some(match self.count {
            1 => format!("{example} is skipped: it lies beyond the edge of the map, so no client can ask for it"),
            count => format!(
                "{} tiles are skipped, such as {example}: they lie beyond the edge of the map, so no client can ask \
                 for them",
                grouped(count)
            ),
        })
    }
}

/// Collects entries in any order, and sorts them into an [`Index`].
pub(super) struct IndexBuilder {
    batch: Vec<Entry>,
    batch_size: usize,
    /// The earlier batches, each of them sorted in a file of its own.
    full_batches: Vec<EntryFile>,
    faults: Faults,
    skipped: SkippedTiles,
}

impl IndexBuilder {
    pub fn new() -> Self {
        Self {
            batch: Vec::new(),
            batch_size: BATCH_ENTRIES,
            full_batches: Vec::new(),
            faults: Faults::default(),
            skipped: SkippedTiles::default(),
        }
    }

    /// Makes a builder for one of several threads. Its batches are smaller, so that the total memory stays the same.
    pub fn one_of(threads: usize) -> Self {
        Self::with_batches_of(BATCH_ENTRIES.div_ceil(threads))
    }

    pub fn with_batches_of(batch_size: usize) -> Self {
        Self { batch_size, ..Self::new() }
    }

    /// Takes over the results of another builder, which must have called [`IndexBuilder::spill`] last.
    pub fn take_in(&mut self, other: Self) {
        self.full_batches.extend(other.full_batches);
        self.faults.count += other.faults.count;
        self.faults.kept.extend(other.faults.kept);
        self.skipped.add(other.skipped);
    }

    /// Notes a tile that lies beyond the edge of the map.
    pub fn skip(&mut self, description: String) {
        self.skipped.add(SkippedTiles { count: 1, example: Some(description) });
    }

    /// Adds a tile to the index. A refusal is recorded as a fault, and any other error is returned.
    #[inline]
    pub fn add(&mut self, tile: Result<Entry>) -> Result<()> {
        match tile {
            Ok(entry) => self.batch.push(entry),
            Err(fault) if fault.kind() == ErrorKind::Refused => self.faults.add(fault),
            Err(failure) => return Err(failure),
        }
        if self.batch.len() == self.batch_size { self.spill() } else { Ok(()) }
    }

    /// Sorts the current batch and moves it to a temporary file.
    pub fn spill(&mut self) -> Result<()> {
        self.batch.sort_unstable_by_key(|entry| entry.first);
        self.full_batches.push(in_temp(EntryFile::write(self.batch.drain(..).map(Ok)))?);
        Ok(())
    }

    /// Merges the batches. A tile that appears more than once is a fault, and `repeated` makes the error for it.
    pub fn finish(mut self, repeated: impl Fn(Address) -> Error) -> Result<Index> {
        self.spill()?;
        let batches = self.full_batches.iter().map(|batch| batch.entries_from(0));
        let merged = batches.kmerge_by(|a, b| merge_key(a) < merge_key(b));
        // Every id below `covered` has been passed already, so an entry that starts below it repeats a tile.
        let mut covered = 0;
        let once_each = merged.filter_map_ok(|entry| {
            for id in entry.first..entry.end.min(covered) {
                self.faults.add(repeated(Address::from_id(id)));
            }
            let new_ids = entry.first.max(covered)..entry.end;
            covered = covered.max(entry.end);
            (!new_ids.is_empty()).then(|| entry.over(new_ids))
        });
        let sorted = in_temp(EntryFile::write(once_each))?;
        Ok(Index { sorted, faults: self.faults, skipped: self.skipped })
    }
}

/// The entries of a container in id order, and what had to be left out.
pub(super) struct Index {
    sorted: EntryFile,
    pub faults: Faults,
    pub skipped: SkippedTiles,
}

impl Index {
    /// Yields the entries, clipped to the sorted runs of `within`.
    pub fn entries_within<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        let span = match (within.first(), within.last()) {
            (Some(first), Some(last)) => first.start..last.end,
            _ => 0..0,
        };
        Ok(Box::new(clipped(self.entries(span)?, within)))
    }

    /// The entries that overlap `span`.
    pub fn entries(&self, span: Ids) -> Result<impl Iterator<Item = Result<Entry>> + Send> {
        // A binary search finds the first entry that ends after the start of the span.
        let mut low = 0;
        let mut high = self.sorted.count;
        while low < high {
            let middle = low.midpoint(high);
            let entry = in_temp(self.sorted.read(middle, 1))?[0];
            if entry.end <= span.start {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        let is_past = move |entry: &io::Result<Entry>| entry.as_ref().is_ok_and(|entry| entry.first >= span.end);
        Ok(self.sorted.entries_from(low).take_while(move |entry| !is_past(entry)).map(in_temp))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    /// Generates tiles 0 to 39 with one of two blobs each, so that runs form and cross from batch to batch.
    fn rows() -> impl Strategy<Value = Vec<(u64, u8)>> {
        prop::collection::vec((0..40_u64, 0..2_u8), 0..80)
    }

    proptest! {
        #![proptest_config(seeded(64))]

        #[test]
        fn batches_merge_into_sorted_runs_and_every_repeat_is_a_fault(
            rows in rows(),
            batch_size in 1..20_usize,
            start in 0..40_u64,
        ) {
            let mut builder = IndexBuilder::with_batches_of(batch_size);
            let mut offered = BTreeMap::<u64, Vec<[u64; 2]>>::new();
            for &(id, byte) in &rows {
                let entry = Entry::of_tile(Address::from_id(id), &[byte]).unwrap();
                offered.entry(id).or_default().push(entry.blob.identity);
                builder.add(Ok(entry)).unwrap();
            }
            prop_assert_eq!(builder.full_batches.len(), rows.len() / batch_size);

            let index = builder.finish(Error::refused).unwrap();
            prop_assert_eq!(index.faults.count as usize, rows.len() - offered.len());
            let entries: Vec<Entry> = index.entries(0..40).unwrap().try_collect().unwrap();
            prop_assert!(entries.iter().flat_map(Entry::ids).eq(offered.keys().copied()));
            for entry in &entries {
                prop_assert!(entry.ids().all(|id| offered[&id].contains(&entry.blob.identity)));
            }
            prop_assert!(entries.iter().tuple_windows().all(|(left, right)| join(*left, *right).is_err()));

            let part: Vec<Entry> = index.entries(start..start + 5).unwrap().try_collect().unwrap();
            prop_assert!(part.iter().eq(entries.iter().filter(|entry| entry.end > start && entry.first < start + 5)));
        }
    }
}
