//! Decodes each distinct blob on all threads, and shows every run to the rules in id order.

use itertools::{Either, Itertools};

use super::blob_report::BlobReport;
use super::check::Run;
use super::decoder::Decoder;
use super::inventory::Inventory;
use super::rules::Checks;
use super::subject::Subject;
use super::tile_set::TileSet;
use super::totals::Totals;
use crate::archive::{Entry, Reader};
use crate::scan::each_distinct;
use crate::support::error::{ErrorKind, Result};
use crate::support::pool::Pool;

struct Worker<'a> {
    reader: Reader<'a>,
    decoder: Decoder<'a>,
}

impl Worker<'_> {
    fn batch(&mut self, entries: &[&Entry]) -> Result<Vec<BlobReport>> {
        self.reader.expect(entries.iter().map(|entry| entry.blob));
        entries.iter().map(|entry| Ok(self.decoder.blob(self.reader.read(entry)?.inflate()))).collect()
    }
}

pub(super) fn scan(
    subject: &Subject<'_>,
    pool: &Pool,
    checks: &mut Checks,
    totals: &mut Totals<'_>,
) -> Result<Inventory> {
    let Subject { archive, settings, filter, scope, layers, .. } = subject;
    // What the container rule has reported is passed over here, so that the rest is still read.
    let is_readable = |entry: &Result<Entry>| match entry {
        Ok(entry) => entry.blob.size > 0 || archive.pmtiles().is_none(),
        Err(fault) => fault.kind() != ErrorKind::Refused,
    };
    let parts = |entry: Entry| filter.within_bounds(entry.ids()).map(move |ids| entry.over(ids));
    let entries = || {
        let readable = archive.entries_with_faults(&scope.read)?.filter(is_readable);
        Ok(match filter.bounds {
            Some(_) => Either::Left(readable.map_ok(parts).flatten_ok()),
            None => Either::Right(readable),
        })
    };
    let new_worker = || Worker { reader: Reader::new(archive), decoder: Decoder::new(settings, filter, layers) };
    let mut inventory = Inventory::default();
    let add_run = |entry: &Entry, blob: &BlobReport, _| {
        let run = Run { entry, blob, is_judged: scope.is_judged(entry.first) };
        if run.is_judged {
            inventory.add(&entry.ids(), blob);
            for report in &blob.layers {
                for finding in &report.findings.list {
                    totals.add(Some(&TileSet::Run(entry.ids())), report.layer, finding);
                }
            }
            checks.run(subject, &run, totals)?;
        }
        checks.any_run(subject, &run, totals)
    };
    each_distinct(pool, entries, archive.is_clustered(), new_worker, Worker::batch, add_run)?;
    Ok(inventory)
}
