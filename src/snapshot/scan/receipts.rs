//! Computes receipts. A receipt is a hash of the addresses and stored bytes from which one leaf was made.
//!
//! If an archive gives the same receipt, it also gives the same leaf, so the tiles of that leaf need no decoding.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3Default;

use super::blob_hash::{BlobHash, BlobHasher};
use super::each_blob;
use crate::base::support::error::Result;
use crate::base::support::pool::{Event, Pool};
use crate::base::support::stats::add;
use crate::base::support::text::plain_number;
use crate::base::tile::{Cell, Ids, zoom_ids};
use crate::read::archive::{Archive, Entry, Reader, Reading};
use crate::snapshot::canon::Hash;
use crate::snapshot::store::{Child, NodeKind, ObjectId};

/// The spans are divided into this many groups for each thread. That is enough for the threads to finish at about the
/// same time, and few enough that two threads rarely parse the same directory.
const GROUPS_PER_THREAD: usize = 8;

/// A leaf and the ids that its receipt covers. These are the leaf's cell, and the gaps around it that no other leaf
/// covers.
#[derive(Clone, Debug)]
pub(crate) struct LeafSpan {
    pub leaf: Child,
    pub ids: Ids,
}

impl LeafSpan {
    /// Creates a span with a placeholder leaf. Its receipt can only be compared with that of another archive, and not
    /// with a baseline.
    pub fn of_no_leaf(ids: Ids) -> Self {
        Self { leaf: Child { kind: NodeKind::Leaf, cell: Cell::whole(0), tiles: 0, id: ObjectId::default() }, ids }
    }
}

/// Returns the span of each leaf. The spans of a zoom's leaves cover the whole zoom, so a new tile outside every leaf
/// still changes a receipt.
pub(crate) fn spans(leaves: &[Child]) -> Vec<LeafSpan> {
    let mut spans: Vec<LeafSpan> = Vec::with_capacity(leaves.len());
    for &leaf in leaves {
        let mut ids = zoom_ids(leaf.cell.z);
        if let Some(previous) = spans.last_mut()
            && previous.leaf.cell.z == leaf.cell.z
        {
            ids.start = leaf.cell.ids().start;
            previous.ids.end = ids.start;
        }
        spans.push(LeafSpan { leaf, ids });
    }
    spans
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Receipt {
    /// The cell of the leaf that the receipt belongs to.
    pub cell: Cell,
    /// The total stored size of the tiles. A shared blob counts once for each tile that uses it.
    pub stored_bytes: u64,
    hash: Hash,
}

/// Hashes the runs of one span. Consecutive tiles with equal bytes form one run, no matter how the container divides
/// them into entries.
struct ReceiptHasher {
    cell: Cell,
    state: Xxh3Default,
    /// The latest run. It is not hashed yet, because the next entry may extend it.
    open_run: Option<(Ids, BlobHash)>,
    stored_bytes: u64,
}

impl ReceiptHasher {
    /// The leaf's id is part of the hash, so a receipt can never match for a different leaf.
    fn new(leaf: &Child) -> Self {
        let mut state = Xxh3Default::new();
        state.update(leaf.id.to_string().as_bytes());
        Self { cell: leaf.cell, state, open_run: None, stored_bytes: 0 }
    }

    #[inline]
    fn add(&mut self, entry: &Entry, blob: BlobHash) {
        add(&mut self.stored_bytes, entry.blob.size.into(), entry.tiles());
        match &mut self.open_run {
            Some((ids, open_blob)) if ids.end == entry.first && *open_blob == blob => ids.end = entry.end,
            _ => {
                self.close_run();
                self.open_run = Some((entry.ids(), blob));
            }
        }
    }

    #[inline]
    fn close_run(&mut self) {
        if let Some((ids, blob)) = self.open_run.take() {
            let words = [u128::from(ids.start) | u128::from(ids.end) << 64, blob.0.0];
            self.state.update(words.map(u128::to_le_bytes).as_flattened());
        }
    }

    fn finish(&mut self) -> Receipt {
        self.close_run();
        Receipt { cell: self.cell, stored_bytes: self.stored_bytes, hash: Hash(self.state.digest128()) }
    }
}

/// Makes the receipts of sorted spans from their entries. The entries must arrive in order, and no entry may cross the
/// end of a span.
struct Receipts<'a> {
    spans: &'a [LeafSpan],
    hashers: Vec<ReceiptHasher>,
    current: usize,
}

impl<'a> Receipts<'a> {
    fn new(spans: &'a [LeafSpan]) -> Self {
        Self { spans, hashers: spans.iter().map(|span| ReceiptHasher::new(&span.leaf)).collect(), current: 0 }
    }

    fn within(&self) -> Vec<Ids> {
        self.spans.iter().map(|span| span.ids.clone()).collect()
    }

    #[inline]
    fn add(&mut self, entry: &Entry, blob: BlobHash) {
        while self.spans[self.current].ids.end <= entry.first {
            self.current += 1;
        }
        self.hashers[self.current].add(entry, blob);
    }

    fn finish(mut self) -> Vec<Receipt> {
        self.hashers.iter_mut().map(ReceiptHasher::finish).collect()
    }
}

/// Reads every byte of the spans, which must be sorted, and returns a receipt for each span.
pub(crate) fn take(archive: &Archive, spans: &[LeafSpan], pool: &Pool) -> Result<Vec<Receipt>> {
    match archive.reading() {
        Reading::Parallel => take_in_parallel(archive, spans, pool),
        Reading::InOrder => take_in_order(archive, spans, pool),
        Reading::FromIndex => take_from_index(archive, spans),
    }
}

/// Takes receipts with each thread walking its own spans. A single walk would be the bottleneck, because walking the
/// directories costs more than hashing small blobs.
fn take_in_parallel(archive: &Archive, spans: &[LeafSpan], pool: &Pool) -> Result<Vec<Receipt>> {
    let take_group = |blobs: &mut BlobHasher<'_>, group: &[LeafSpan]| {
        let mut receipts = Receipts::new(group);
        blobs.each(archive.entries(&receipts.within())?, |entry, blob| receipts.add(entry, blob))?;
        Ok(receipts.finish())
    };
    let total = spans.len() as u64;
    let mut taken = Vec::new();
    let collect = |receipts: Vec<Receipt>| {
        taken.extend(receipts);
        pool.tell(Event::Progress { done: taken.len() as u64, total });
        Ok(())
    };
    let group_size = spans.len().div_ceil(GROUPS_PER_THREAD * pool.threads()).max(1);
    let outcome = pool.map_in_order(spans.chunks(group_size).map(Ok), || BlobHasher::new(archive), take_group, collect);
    pool.tell(Event::Progress { done: total, total });
    outcome.map(|()| taken)
}

/// Takes receipts in one walk from start to end. Reading ahead from a server works only while the reads follow each
/// other through the file.
fn take_in_order(archive: &Archive, spans: &[LeafSpan], pool: &Pool) -> Result<Vec<Receipt>> {
    let mut receipts = Receipts::new(spans);
    let within = receipts.within();
    let hash = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| Ok(BlobHash::of(archive, reader.stored(entry)?));
    let add = |entry: &Entry, blob: &BlobHash, _: bool| {
        receipts.add(entry, *blob);
        Ok(())
    };
    each_blob(pool, archive, &within, || (), hash, add)?;
    Ok(receipts.finish())
}

/// Takes receipts without reading any blob, from an index that already has the hash of each blob.
fn take_from_index(archive: &Archive, spans: &[LeafSpan]) -> Result<Vec<Receipt>> {
    let mut receipts = Receipts::new(spans);
    for entry in archive.entries(&receipts.within())? {
        let entry = entry?;
        receipts.add(&entry, BlobHash::from_index(archive, &entry.blob));
    }
    Ok(receipts.finish())
}

/// Returns the stored size of the tiles in `within`. It reads only the directory.
pub(crate) fn stored_bytes(archive: &Archive, within: &[Ids]) -> Result<u64> {
    archive.entries(within)?.fold_ok(0, |mut sum, entry| {
        add(&mut sum, entry.blob.size.into(), entry.tiles());
        sum
    })
}

/// Returns the stored size of the tiles of each of these zooms. It reads only the directory.
pub(crate) fn stored_bytes_by_zoom(archive: &Archive, zooms: &[Child]) -> Result<BTreeMap<u8, u64>> {
    zooms.iter().map(|top| Ok((top.cell.z, stored_bytes(archive, &[zoom_ids(top.cell.z)])?))).collect()
}

/// Adds up the stored sizes in the receipts for each zoom.
pub(crate) fn bytes_by_zoom(receipts: &[Receipt]) -> BTreeMap<u8, u64> {
    let mut sizes = BTreeMap::new();
    for receipt in receipts {
        add(sizes.entry(receipt.cell.z).or_default(), receipt.stored_bytes, 1);
    }
    sizes
}

/// Returns the text of the `receipts` object in the store.
pub(crate) fn to_text(receipts: &[Receipt]) -> String {
    let mut text = String::from("receipts\n");
    for Receipt { cell, stored_bytes, hash } in receipts {
        writeln!(text, "{} {} {stored_bytes} {hash}", cell.z, cell.ancestor()).expect("writes to a string succeed");
    }
    text
}

/// Parses the text that [`to_text`] writes.
pub(crate) fn parse(text: &str) -> Option<Vec<Receipt>> {
    text.strip_prefix("receipts\n")?.lines().map(parse_line).collect()
}

fn parse_line(line: &str) -> Option<Receipt> {
    let (z, ancestor, stored_bytes, hash) = line.split(' ').collect_tuple()?;
    let cell = Cell::under(ancestor.parse().ok()?, plain_number(z)?)?;
    Some(Receipt { cell, stored_bytes: plain_number(stored_bytes)?, hash: hash.parse().ok()? })
}
