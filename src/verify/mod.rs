//! `verify`: finds the defects that a baseline cannot, since it may hold them already.
//!
//! To add a rule, implement `check::Check` in a new file under `rules/`, and give it a line in the table in `rule.rs`.

// Each of these uses only those above it.

mod rule;

pub(crate) mod geometry;
mod layer_table;
mod schema;
mod settings;
mod tile_set;
mod zooms;

mod finding;
mod ring_stats;

mod keys;
mod totals;

mod blob_report;

mod inventory;

mod subject;

mod check;

mod rules;

mod decoder;
mod verified;

use itertools::Itertools;

use self::blob_report::BlobReport;
use self::check::Run;
use self::decoder::Decoder;
pub(crate) use self::finding::format_deviation;
use self::inventory::Inventory;
use self::layer_table::LayerTable;
pub(crate) use self::ring_stats::GeometryStats;
pub(crate) use self::rule::{Rule, Severity};
use self::rules::Checks;
pub(crate) use self::schema::{is_boundary_layer, is_water_layer};
pub(crate) use self::settings::{Overrides, Settings};
use self::subject::Subject;
use self::tile_set::TileSet;
use self::totals::Totals;
pub(crate) use self::totals::{Example, FindingGroup};
pub(crate) use self::verified::{RuleStatus, Verified};
pub(crate) use self::zooms::occupied_zooms;
use crate::archive::{Archive, Entry, Reader};
use crate::scan::each_distinct;
use crate::support::error::{ErrorKind, Result};
use crate::support::pool::Pool;
use crate::tile::TileFilter;

pub(crate) fn verify(archive: &Archive, settings: &Settings, filter: &TileFilter, pool: &Pool) -> Result<Verified> {
    let layers = LayerTable::default();
    let declared_layers = archive.metadata().ok().and_then(|metadata| metadata.declared_layers().ok());
    let subject = Subject { archive, settings, filter, layers: &layers, declared_layers };
    let mut totals = Totals::new(settings, &layers);
    let mut checks = Checks::default();
    checks.start(&subject, &mut totals)?;
    let inventory = scan(&subject, pool, &mut checks, &mut totals)?;
    checks.finish(&subject, &inventory, &mut totals)?;
    if !filter.is_narrowed() {
        totals.note_unused_exceptions();
    }
    let status = |rule: Rule| match totals.severity(rule) {
        Some(Severity::Error) => RuleStatus::Error,
        Some(_) => RuleStatus::Warning,
        None if settings.allow.contains(&rule) => RuleStatus::Allowed,
        None if checks.has_run(rule, &subject, &inventory) => RuleStatus::Clear,
        None => RuleStatus::NotRun,
    };
    let verified = Verified {
        tiles: inventory.tiles,
        polygons: inventory.polygons,
        known: totals.known,
        statuses: Rule::ALL.iter().map(|&rule| (rule, status(rule))).collect(),
        groups: totals.groups(),
        examples: totals.examples(),
        geometry_stats: inventory.ring_counts.iter().map(|(&z, counts)| counts.stats(z)).collect(),
        notes: totals.notes,
    };
    if inventory.tiles == 0 && filter.is_narrowed() {
        return Err(archive.refusal(format!("there is no tile within {filter}")));
    }
    // A slip in a layer's name must not look like a pass.
    if let Some(name) = filter.layers.iter().find(|name| !subject.has_seen(name, &inventory))
        && verified.errors() == 0
    {
        return Err(archive.refusal(format!("there is no layer {name:?} in the tiles aimed at")));
    }
    Ok(verified)
}

struct Worker<'a> {
    reader: Reader<'a>,
    decoder: Decoder<'a>,
}

impl Worker<'_> {
    fn batch(&mut self, entries: &[&Entry]) -> Result<Vec<BlobReport>> {
        self.reader.expect(entries.iter().map(|entry| entry.blob));
        entries.iter().map(|entry| self.blob(entry)).collect()
    }

    fn blob(&mut self, entry: &Entry) -> Result<BlobReport> {
        Ok(match self.reader.read(entry)?.inflate() {
            Ok(tile) => self.decoder.tile(tile),
            Err(fault) => {
                let mut blob = BlobReport::default();
                blob.add_undecodable(None, Rule::Compression, fault.to_string());
                blob
            }
        })
    }
}

/// Decodes each distinct blob on all threads, and shows every run to `checks` in id order.
fn scan(subject: &Subject<'_>, pool: &Pool, checks: &mut Checks, totals: &mut Totals<'_>) -> Result<Inventory> {
    let Subject { archive, settings, filter, layers, .. } = *subject;
    let within = filter.runs();
    // What the container rule has reported is passed over here, so that the rest is still read.
    let is_readable = |entry: &Result<Entry>| match entry {
        Ok(entry) => entry.blob.size > 0 || archive.pmtiles().is_none(),
        Err(fault) => fault.kind() != ErrorKind::Refused,
    };
    let parts = |entry: Entry| filter.within_bounds(entry.ids()).map(move |ids| entry.over(ids));
    let entries = || Ok(archive.entries_with_faults(&within)?.filter(is_readable).map_ok(parts).flatten_ok());
    let new_worker = || Worker { reader: Reader::new(archive), decoder: Decoder::new(settings, filter, layers) };
    let mut inventory = Inventory::default();
    let add_run = |entry: &Entry, blob: &BlobReport, _| {
        inventory.add(&entry.ids(), blob);
        let tiles = TileSet::Run(entry.ids());
        for report in &blob.layers {
            for finding in &report.findings.list {
                totals.add(Some(&tiles), report.layer, finding);
            }
        }
        checks.run(subject, &Run { entry, blob }, totals)
    };
    each_distinct(pool, entries, archive.is_clustered(), new_worker, Worker::batch, add_run)?;
    Ok(inventory)
}

#[cfg(fuzzing)]
pub(crate) fn examine_blob(tile: &[u8]) {
    let unnamed = || Some(vec![String::new()]);
    let overrides =
        Overrides { line_layers: unnamed(), area_layers: unnamed(), geometry_stats: true, ..Overrides::default() };
    let settings = Settings::resolve(None, overrides).expect("no rule is allowed or denied");
    Decoder::new(&settings, &TileFilter::default(), &LayerTable::default()).tile(tile);
}
