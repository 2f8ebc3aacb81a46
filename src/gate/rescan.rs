//! Finds the zooms in which an archive differs from a baseline, decoding only the leaves whose receipts miss.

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
/// How fast stretches of leaves grow while each goes as the last did.
const GROWTH: usize = 3;

#[derive(Default)]
pub(super) struct Rescanned {
    pub differing_zooms: BTreeSet<u8>,
    /// The leaves that no receipt vouched for.
    pub leaves_decoded: u64,
    pub cache_hits: u64,
}

struct Rescan<'a> {
    baseline: &'a Baseline,
    scan: Scan<'a>,
    found: Rescanned,
    hits: usize,
    /// The leaves since the last hit.
    misses_in_a_row: usize,
    /// How many of the next leaves to decode without trying their receipts.
    to_skip: usize,
}

impl Rescan<'_> {
    /// Deals with the leaves of one zoom, a stretch at a time.
    fn zoom(&mut self, mut spans: &[LeafSpan], mut recorded: &[Receipt]) -> Result<()> {
        if self.surely_differs(spans[0].leaf.cell.z, recorded)? {
            self.found.differing_zooms.insert(spans[0].leaf.cell.z);
            self.to_skip = self.to_skip.max(spans.len());
        }
        while !spans.is_empty() {
            let is_skipping = self.to_skip > 0;
            let wanted = if is_skipping { self.to_skip } else { self.stretch_to_try() };
            let length = wanted.min(spans.len());
            let stretch = spans.split_off(..length).expect("it is no longer than what is left");
            let expected = recorded.split_off(..length).expect("there is a receipt for each span");
            if is_skipping {
                self.to_skip -= length;
                self.misses_in_a_row += length;
                self.decode(stretch)?;
            } else {
                self.try_receipts(stretch, expected)?;
            }
        }
        Ok(())
    }

    fn stretch_to_try(&self) -> usize {
        if self.misses_in_a_row >= MISSES_BEFORE_SKIPPING { 1 } else { (GROWTH * self.hits).max(1) }
    }

    /// Whether it is quicker to take the zoom's census at once: the archive differs already, every receipt of late has
    /// missed, and so does this zoom's size. If its content is the same after all, the census scan will show that.
    fn surely_differs(&self, z: u8, recorded: &[Receipt]) -> Result<bool> {
        if self.found.differing_zooms.is_empty() || self.misses_in_a_row < MISSES_BEFORE_SKIPPING {
            return Ok(false);
        }
        Ok(receipts::stored_bytes(self.scan.archive, &[zoom_ids(z)])? != receipts::bytes_by_zoom(recorded)[&z])
    }

    fn try_receipts(&mut self, spans: &[LeafSpan], recorded: &[Receipt]) -> Result<()> {
        let taken = receipts::take(self.scan.archive, spans, self.scan.pool)?;
        let mut missed = Vec::new();
        for (span, is_hit) in spans.iter().zip(taken.iter().zip(recorded).map(|(taken, recorded)| taken == recorded)) {
            if is_hit {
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

    /// Compares leaves of one zoom by content. Once one differs the others can wait for the zoom's census.
    fn decode(&mut self, mut spans: &[LeafSpan]) -> Result<()> {
        self.found.leaves_decoded += spans.len() as u64;
        let mut length = 1;
        while let Some(z) = spans.first().map(|span| span.leaf.cell.z)
            && !self.found.differing_zooms.contains(&z)
        {
            let stretch = spans.split_off(..length.min(spans.len())).expect("it is no longer than what is left");
            let within: Vec<Ids> = stretch.iter().map(|span| span.ids.clone()).collect();
            if against::differs(self.baseline, Scan { within: &within, ..self.scan })? {
                self.found.differing_zooms.insert(z);
            }
            length *= GROWTH * GROWTH;
        }
        Ok(())
    }
}

/// `recorded` has a receipt for each of `spans`, the baseline's leaves. With none, every leaf is decoded.
///
/// No zoom that differs is left out, but one may be named that turns out to be the same.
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
    let zooms_without_leaves = (0..=MAX_ZOOM).filter(|&z| baseline.roots.trees.top(z).is_none());
    for entry in scan.archive.entries(&zooms_without_leaves.map(zoom_ids).collect_vec())? {
        found.differing_zooms.insert(entry?.address().z);
    }
    Ok(found)
}
