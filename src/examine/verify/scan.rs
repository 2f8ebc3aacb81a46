//! Decodes each distinct blob on all threads, and shows every run to the rules in id order.

use itertools::{Either, Itertools};

use super::blob_report::BlobReport;
use super::check::{RuleCheck, RunView};
use super::contents::Contents;
use super::decoder::Decoder;
use super::edges::{EdgeWalk, Visit};
use super::rules::{RuleChecks, for_each};
use super::totals::FindingTotals;
use super::verification::Verification;
use crate::base::support::error::{ErrorKind, Result};
use crate::base::support::pool::Pool;
use crate::base::tile::TileFilter;
use crate::read::archive::{Archive, Entry, Reader};
use crate::snapshot::scan::each_distinct;

struct Worker<'a> {
    reader: Reader<'a>,
    decoder: Decoder<'a>,
}

impl Worker<'_> {
    fn batch(&mut self, entries: &[&Entry]) -> Result<Vec<BlobReport>> {
        self.reader.expect(entries.iter().map(|entry| entry.blob));
        self.decoder.start_batch();
        let mut reports = Vec::with_capacity(entries.len());
        for entry in entries {
            reports.push(self.decoder.blob(self.reader.read(entry)?.inflate()));
        }
        Ok(reports)
    }
}

fn edge_visitor(checks: &mut RuleChecks, totals: &mut FindingTotals<'_>) -> impl Visit {
    |own, beyond, edges| for_each!(check in checks => check.edges(own, beyond, edges, totals))
}

/// Whether to read an entry. The `container` rule has already reported the faulty ones, and the rest is still read.
fn is_readable(entry: &Result<Entry>, archive: &Archive) -> bool {
    match entry {
        Ok(entry) => entry.blob.size > 0 || archive.header().is_none(),
        Err(fault) => fault.kind() != ErrorKind::Refused,
    }
}

/// Lists the entries to read, cut to the filter's bounds if it has any.
fn entries<'a>(verification: &'a Verification<'_>) -> Result<impl Iterator<Item = Result<Entry>> + Send + 'a> {
    let Verification { archive, filter, runs, .. } = verification;
    let archive: &Archive = archive;
    let filter: &TileFilter = filter;
    let readable = archive.entries_with_faults(&runs.read)?.filter(|entry| is_readable(entry, archive));
    if filter.bounds.is_none() {
        return Ok(Either::Left(readable));
    }
    let parts = readable.map_ok(|entry| filter.within_bounds(entry.ids()).map(move |ids| entry.over(ids)));
    Ok(Either::Right(parts.flatten_ok()))
}

/// Runs every step of the checks between `start` and `finish`, and returns a summary of the judged tiles.
pub(super) fn scan(
    verification: &Verification<'_>,
    pool: &Pool,
    checks: &mut RuleChecks,
    totals: &mut FindingTotals<'_>,
) -> Result<Contents> {
    let Verification { archive, settings, filter, runs, layers, style, .. } = verification;
    let new_worker =
        || Worker { reader: Reader::new(archive), decoder: Decoder::new(settings, filter, layers, style.as_ref()) };
    let mut contents = Contents::default();
    // A single tile file has no real address, so it has no neighbours.
    let walks_edges = settings.compares_tiles() && verification.has_addresses();
    let mut walk = EdgeWalk::default();
    let add_run = |entry: &Entry, blob: &BlobReport, _| {
        let run = RunView { verification, entry, blob };
        let is_judged = runs.is_judged(entry.first);
        if is_judged {
            contents.add(&entry.ids(), blob);
            for report in &blob.layers {
                for finding in &report.findings.list {
                    totals.add(Some(&run.tiles()), report.layer, finding);
                }
            }
            for_each!(check in checks => check.run(&run, totals));
        }
        if walks_edges && !blob.footprint.is_unknown {
            walk.add_run(entry.ids(), &blob.footprint, is_judged, &mut edge_visitor(checks, totals));
        }
        for_each!(check in checks => check.any_run(&run, totals)?);
        Ok(())
    };
    each_distinct(pool, || entries(verification), archive.is_clustered(), new_worker, Worker::batch, add_run)?;
    walk.finish_zoom(&mut edge_visitor(checks, totals));
    Ok(contents)
}
