//! Receipts: for each leaf, a hash of the addresses and stored bytes that it was made from.
//!
//! An archive that gives the same receipt gives the same leaf, so its tiles there need no decoding.

use std::collections::BTreeMap;
use std::fmt::Write;

use itertools::Itertools;
use xxhash_rust::xxh3::Xxh3Default;

use super::blob_hash::BlobHash;
use super::each_blob;
use crate::archive::{Archive, Entry, Reader};
use crate::canon::Hash;
use crate::store::Child;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::support::stats::add;
use crate::support::text::plain_number;
use crate::tile::{Cell, Ids, zoom_ids};

/// A leaf, with the ids that its receipt covers: its cell, and the gaps around it that no other leaf covers.
#[derive(Clone, Debug)]
pub(crate) struct LeafSpan {
    pub leaf: Child,
    pub ids: Ids,
}

/// The spans of a zoom's leaves cover the whole zoom, so a tile outside every leaf still changes a receipt.
pub(crate) fn spans(leaves: &[Child]) -> Vec<LeafSpan> {
    let mut spans: Vec<LeafSpan> = Vec::with_capacity(leaves.len());
    for &leaf in leaves {
        let mut ids = zoom_ids(leaf.cell.z);
        if let Some(previous) = spans.last_mut().filter(|previous| previous.leaf.cell.z == leaf.cell.z) {
            ids.start = leaf.cell.ids().start;
            previous.ids.end = ids.start;
        }
        spans.push(LeafSpan { leaf, ids });
    }
    spans
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Receipt {
    /// Its leaf's.
    pub cell: Cell,
    /// Of each addressed tile, however many share a blob.
    pub stored_bytes: u64,
    hash: Hash,
}

/// Hashes the runs of one span. Neighbours with equal bytes are one run, however the container cuts them.
struct ReceiptHasher {
    cell: Cell,
    state: Xxh3Default,
    open_run: Option<(Ids, BlobHash)>,
    stored_bytes: u64,
}

impl ReceiptHasher {
    /// The leaf's id is hashed too, so a receipt can vouch for no other leaf.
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

/// Reads every byte of the spans, which must be sorted, and gives a receipt for each.
pub(crate) fn take(archive: &Archive, spans: &[LeafSpan], pool: &Pool) -> Result<Vec<Receipt>> {
    let within: Vec<Ids> = spans.iter().map(|span| span.ids.clone()).collect();
    let mut hashers: Vec<ReceiptHasher> = spans.iter().map(|span| ReceiptHasher::new(&span.leaf)).collect();
    let mut current = 0;
    // Entries come cut at the ends of the runs that they were asked for within.
    let mut add = |entry: &Entry, blob: BlobHash| {
        while within[current].end <= entry.first {
            current += 1;
        }
        hashers[current].add(entry, blob);
    };
    if archive.pmtiles().is_some() {
        let hash =
            |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| Ok(BlobHash::of(archive, reader.stored(entry)?));
        each_blob(
            pool,
            archive,
            &within,
            || (),
            hash,
            |entry, blob, _| {
                add(entry, *blob);
                Ok(())
            },
        )?;
    } else {
        for entry in archive.entries(&within)? {
            let entry = entry?;
            add(&entry, BlobHash::from_index(archive, &entry.blob));
        }
    }
    Ok(hashers.iter_mut().map(ReceiptHasher::finish).collect())
}

/// The stored size of the tiles in `within`, from the directory alone.
pub(crate) fn stored_bytes(archive: &Archive, within: &[Ids]) -> Result<u64> {
    archive.entries(within)?.fold_ok(0, |mut sum, entry| {
        add(&mut sum, entry.blob.size.into(), entry.tiles());
        sum
    })
}

pub(crate) fn bytes_by_zoom(receipts: &[Receipt]) -> BTreeMap<u8, u64> {
    let mut sizes = BTreeMap::new();
    for receipt in receipts {
        add(sizes.entry(receipt.cell.z).or_default(), receipt.stored_bytes, 1);
    }
    sizes
}

pub(crate) fn to_text(receipts: &[Receipt]) -> String {
    let mut text = String::from("receipts\n");
    for Receipt { cell, stored_bytes, hash } in receipts {
        writeln!(text, "{} {} {stored_bytes} {hash}", cell.z, cell.ancestor()).expect("writes to a string succeed");
    }
    text
}

pub(crate) fn parse(text: &str) -> Option<Vec<Receipt>> {
    let receipt = |line: &str| {
        let (z, ancestor, stored_bytes, hash) = line.split(' ').collect_tuple()?;
        let cell = Cell::under(ancestor.parse().ok()?, plain_number(z)?)?;
        Some(Receipt { cell, stored_bytes: plain_number(stored_bytes)?, hash: hash.parse().ok()? })
    };
    text.strip_prefix("receipts\n")?.lines().map(receipt).collect()
}
