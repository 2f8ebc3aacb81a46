//! Finds the zooms in which an archive differs from a baseline, and decodes as few tiles as it can.
//!
//! A receipt is a hash of the stored bytes of one leaf's tiles. If the archive gives the same receipt (a *hit*), those
//! tiles are unchanged. If not (a *miss*), they are decoded, since different bytes may still have the same content.
//! Leaves are handled in batches, which get longer while the receipts keep hitting or keep missing.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::against;
use crate::base::support::error::Result;
use crate::base::tile::{Ids, MAX_ZOOM, zoom_ids};
use crate::gate::baseline::Baseline;
use crate::snapshot::scan::Scan;
use crate::snapshot::scan::receipts::{self, LeafSpan, Receipt};

/// After this many misses in a row, the next leaves are decoded without trying their receipts. Trying would read
/// their bytes twice, and a producer whose bytes all differ would pay that for the whole archive.
const MISSES_BEFORE_SKIPPING: usize = 3;
/// The factor by which batches of leaves grow while the results stay the same.
const GROWTH: usize = 3;

#[derive(Default)]
pub(super) struct Rescanned {
    pub differing_zooms: BTreeSet<u8>,
    /// The number of leaves that had no matching receipt.
    pub leaves_decoded: u64,
    pub cache_hits: u64,
}

/// The state of one call of [`rescan`]. Its counters carry over from one zoom to the next.
struct Rescan<'a> {
    baseline: &'a Baseline,
    scan: Scan<'a>,
    found: Rescanned,
    /// The number of receipts that have hit so far.
    hits: usize,
    /// The number of leaves since the last hit.
    misses_in_a_row: usize,
    /// How many of the next leaves to decode without trying their receipts.
    to_skip: usize,
}

impl Rescan<'_> {
    /// Compares the leaves of one zoom, one batch at a time.
    fn zoom(&mut self, mut spans: &[LeafSpan], mut recorded: &[Receipt]) -> Result<()> {
        if self.surely_differs(spans[0].leaf.cell.z, recorded)? {
            self.found.differing_zooms.insert(spans[0].leaf.cell.z);
            self.to_skip = self.to_skip.max(spans.len());
        }
        while !spans.is_empty() {
            let is_skipping = self.to_skip > 0;
            let wanted = if is_skipping { self.to_skip } else { self.batch_length() };
            let length = wanted.min(spans.len());
            let batch = spans.split_off(..length).expect("it is no longer than what is left");
            let expected = recorded.split_off(..length).expect("there is a receipt for each span");
            if is_skipping {
                self.to_skip -= length;
                self.misses_in_a_row += length;
                self.decode(batch)?;
            } else {
                self.try_receipts(batch, expected)?;
            }
        }
        Ok(())
    }

    /// Returns how many receipts to try next.
    fn batch_length(&self) -> usize {
        if self.misses_in_a_row >= MISSES_BEFORE_SKIPPING { 1 } else { (GROWTH * self.hits).max(1) }
    }

    /// Whether zoom `z` is so likely to differ that it is quicker to take its census at once.
    ///
    /// That is so if another zoom differs already, the recent receipts have all missed, and the stored size of this
    /// zoom has changed. If its content is the same after all, the census scan will show that.
    fn surely_differs(&self, z: u8, recorded: &[Receipt]) -> Result<bool> {
        if self.found.differing_zooms.is_empty() || self.misses_in_a_row < MISSES_BEFORE_SKIPPING {
            return Ok(false);
        }
        Ok(receipts::stored_bytes(self.scan.archive, &[zoom_ids(z)])? != receipts::bytes_by_zoom(recorded)[&z])
    }

    /// Compares the receipts of one batch, and decodes the leaves that miss.
    fn try_receipts(&mut self, spans: &[LeafSpan], recorded: &[Receipt]) -> Result<()> {
        let taken = receipts::take(self.scan.archive, spans, self.scan.pool)?;
        let mut missed = Vec::new();
        for ((span, taken), recorded) in spans.iter().zip(&taken).zip(recorded) {
            if taken == recorded {
                self.hits += 1;
                self.misses_in_a_row = 0;
            } else {
                self.misses_in_a_row += 1;
                missed.push(span.clone());
            }
        }
        if self.misses_in_a_row >= MISSES_BEFORE_SKIPPING {
            self.to_skip = GROWTH * self.misses_in_a_row;
        }
        self.decode(&missed)
    }

    /// Compares leaves of one zoom by content. It stops at the first batch that differs, because the census will then
    /// decode the whole zoom anyway.
    fn decode(&mut self, mut spans: &[LeafSpan]) -> Result<()> {
        self.found.leaves_decoded += spans.len() as u64;
        let mut length = 1;
        while let Some(z) = spans.first().map(|span| span.leaf.cell.z)
            && !self.found.differing_zooms.contains(&z)
        {
            let batch = spans.split_off(..length.min(spans.len())).expect("it is no longer than what is left");
            let within: Vec<Ids> = batch.iter().map(|span| span.ids.clone()).collect();
            if against::differs(self.baseline, Scan { within: &within, ..self.scan })? {
                self.found.differing_zooms.insert(z);
            }
            length *= GROWTH * GROWTH;
        }
        Ok(())
    }
}

/// Finds the zooms that differ. `spans` are the baseline's leaves, and `recorded` has a receipt for each of them.
/// Without receipts, every leaf is compared by content.
///
/// The result has every zoom that differs. It may also have a zoom that later turns out to be the same.
pub(super) fn rescan(
    baseline: &Baseline,
    scan: Scan<'_>,
    spans: &[LeafSpan],
    mut recorded: Option<&[Receipt]>,
) -> Result<Rescanned> {
    let mut rescan = Rescan { baseline, scan, found: Rescanned::default(), hits: 0, misses_in_a_row: 0, to_skip: 0 };
    for spans in spans.chunk_by(|a, b| a.leaf.cell.z == b.leaf.cell.z) {
        match recorded.as_mut().and_then(|recorded| recorded.split_off(..spans.len())) {
            Some(recorded) => rescan.zoom(spans, recorded)?,
            None => rescan.decode(spans)?,
        }
    }
    let mut found = rescan.found;
    // No leaf covers a zoom that the baseline lacks, so any tile at such a zoom is a difference.
    let zooms_without_leaves = (0..=MAX_ZOOM).filter(|&z| baseline.roots.trees.top(z).is_none());
    for entry in scan.archive.entries(&zooms_without_leaves.map(zoom_ids).collect_vec())? {
        found.differing_zooms.insert(entry?.address().z);
    }
    Ok(found)
}
