//! Puts the tiles of an unordered container into id order, in bounded memory.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use itertools::Itertools;
use xxhash_rust::xxh3::xxh3_128;

use super::{Blob, Entry, Limit};
use crate::support::disk::in_temp;
use crate::support::error::{Error, ErrorKind, Result};
use crate::support::platform;
use crate::tile::{Address, Ids};

/// First id, end id, the two halves of the blob's identity, its place, its size.
type Record = [u64; 6];
const RECORD_SIZE: usize = size_of::<Record>();
const BATCH_RECORDS: usize = 1 << 20;
const READ_RECORDS: u64 = 1 << 10;
const MAX_FAULTS_KEPT: usize = 100;

/// Sorted records in an unnamed temporary file.
struct Records {
    file: File,
    count: u64,
}

impl Records {
    fn write(records: impl Iterator<Item = io::Result<Record>>) -> io::Result<Self> {
        let file = tempfile::tempfile()?;
        let mut count = 0;
        let mut out = BufWriter::with_capacity(1 << 16, &file);
        for record in records {
            out.write_all(record?.map(u64::to_ne_bytes).as_flattened())?;
            count += 1;
        }
        out.flush()?;
        drop(out);
        Ok(Self { file, count })
    }

    fn read(&self, first: u64, most: u64) -> io::Result<Vec<Record>> {
        let mut bytes = vec![0; most.min(self.count - first) as usize * RECORD_SIZE];
        platform::read_exact_at(&self.file, &mut bytes, first * RECORD_SIZE as u64)?;
        let record = |bytes: &[u8]| std::array::from_fn(|index| u64::from_ne_bytes(bytes.as_chunks().0[index]));
        Ok(bytes.chunks(RECORD_SIZE).map(record).collect())
    }

    fn from(&self, first: u64) -> impl Iterator<Item = io::Result<Record>> + Send {
        (first..self.count).step_by(READ_RECORDS as usize).map(|at| self.read(at, READ_RECORDS)).flatten_ok()
    }
}

/// What is wrong with rows or files that were left out of the index.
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

#[derive(Default)]
pub(super) struct IndexBuilder {
    batch: Vec<Record>,
    sorted: Vec<Records>,
    pub faults: Faults,
}

impl Blob {
    /// A blob known by its bytes. `at` is whatever its container needs to find it again.
    pub(super) fn of(bytes: &[u8], at: u64) -> Result<Self, String> {
        if bytes.len() > Limit::TILE.bytes {
            return Err(Limit::TILE.exceeded());
        }
        let hash = xxh3_128(bytes);
        Ok(Self { identity: [hash as u64, (hash >> 64) as u64], at, size: bytes.len() as u32 })
    }
}

impl IndexBuilder {
    /// Indexes a tile, or notes why it is not one.
    pub fn add(&mut self, tile: Result<Entry>) -> Result<()> {
        match tile {
            Ok(Entry { first, end, blob }) => {
                self.batch.push([first, end, blob.identity[0], blob.identity[1], blob.at, blob.size.into()])
            }
            Err(fault) if fault.kind() == ErrorKind::Refused => self.faults.add(fault),
            Err(failure) => return Err(failure),
        }
        if self.batch.len() == BATCH_RECORDS { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> Result<()> {
        self.batch.sort_unstable_by_key(|record| record[0]);
        self.sorted.push(in_temp(Records::write(self.batch.drain(..).map(Ok).coalesce(join)))?);
        Ok(())
    }

    pub fn finish(mut self, repeated: impl Fn(Address) -> Error) -> Result<Index> {
        self.spill()?;
        let id = |record: &io::Result<Record>| record.as_ref().map_or(0, |record| record[0]);
        let mut merged = self.sorted.iter().map(|records| records.from(0)).kmerge_by(|a, b| id(a) < id(b));
        let mut end = 0;
        let once_each = merged.by_ref().filter_map_ok(|mut record| {
            (record[0]..record[1].min(end)).for_each(|id| self.faults.add(repeated(Address::from_id(id))));
            record[0] = record[0].max(end);
            end = end.max(record[1]);
            (record[0] < record[1]).then_some(record)
        });
        let records = in_temp(Records::write(once_each.coalesce(join)))?;
        Ok(Index { records, faults: self.faults })
    }
}

type Pair = (io::Result<Record>, io::Result<Record>);

/// Neighbours with one blob become one run.
fn join(a: io::Result<Record>, b: io::Result<Record>) -> Result<io::Result<Record>, Pair> {
    match (a, b) {
        (Ok(a), Ok(b)) if a[1] == b[0] && a[2..4] == b[2..4] => Ok(Ok([a[0], b[1], a[2], a[3], a[4], a[5]])),
        apart => Err(apart),
    }
}

pub(super) struct Index {
    records: Records,
    pub faults: Faults,
}

impl Index {
    /// The entries that overlap `span`.
    pub fn entries(&self, span: Ids) -> Result<impl Iterator<Item = Result<Entry>> + Send> {
        let mut low = 0;
        let mut high = self.records.count;
        while low < high {
            let middle = low.midpoint(high);
            if in_temp(self.records.read(middle, 1))?[0][1] <= span.start { low = middle + 1 } else { high = middle }
        }
        let entry = |[first, end, a, b, at, size]: Record| Entry {
            first,
            end,
            blob: Blob { identity: [a, b], at, size: size as u32 },
        };
        let wanted = move |record: &io::Result<Record>| !record.as_ref().is_ok_and(|record| record[0] >= span.end);
        Ok(self.records.from(low).take_while(wanted).map(move |record| in_temp(record).map(entry)))
    }
}
