//! `verify`: finds the defects that a baseline cannot, since it may hold them already.
//!
//! To add a rule, implement `RuleCheck` in a new module of `rules`, and give it a line in the table in `rule.rs`.

// Each group uses only those above it.

mod bounds;
pub(crate) mod geometry;
mod layer_table;
pub(crate) mod pyramid;
mod ring_stats;
mod rule;
mod schema;
mod zooms;

mod footprint;
mod landmark;
mod scope;
mod tile_set;

mod finding;
mod settings;
mod spool;

mod keys;

mod blob_report;
mod totals;

mod contents;
mod verified;

mod verification;

mod check;

mod rules;

mod decoder;

mod scan;
mod slips;

#[cfg(test)]
mod tests;

pub(crate) use self::finding::{Spot, Worst, format_deviation, format_point};
pub(crate) use self::footprint::SIDE_SAMPLES;
pub(crate) use self::landmark::{Landmark, LonLat};
pub(crate) use self::ring_stats::GeometryStats;
pub(crate) use self::rule::{Rule, Severity};
use self::rules::RuleChecks;
pub(crate) use self::schema::{is_boundary_layer, is_water_layer};
pub(crate) use self::settings::{Overrides, Settings};
use self::totals::FindingTotals;
pub(crate) use self::totals::{Example, FindingGroup};
use self::verification::Verification;
pub(crate) use self::verified::{RuleStatus, Verified};
pub(crate) use self::zooms::occupied_zooms;
use crate::archive::Archive;
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::tile::TileFilter;

pub(crate) fn verify(archive: &Archive, settings: &Settings, filter: &TileFilter, pool: &Pool) -> Result<Verified> {
    let verification = Verification::new(archive, settings, filter)?;
    let mut totals = FindingTotals::new(settings, &verification.layers);
    let mut checks = RuleChecks::default();
    checks.start(&verification, &mut totals)?;
    let contents = scan::scan(&verification, pool, &mut checks, &mut totals)?;
    checks.finish(&verification, &contents, &mut totals)?;
    slips::check(&verification, &contents, &mut totals)?;
    let status = |rule: Rule| match totals.severity(rule) {
        Some(Severity::Error) => RuleStatus::Error,
        Some(Severity::Warning | Severity::Minor) => RuleStatus::Warning,
        None if settings.allow.contains(&rule) => RuleStatus::Allowed,
        None if checks.has_run(rule, &verification, &contents) => RuleStatus::Clear,
        None => RuleStatus::NotRun,
    };
    Ok(Verified {
        tiles: contents.tiles,
        polygons: contents.polygons,
        known: totals.known,
        statuses: Rule::ALL.iter().map(|&rule| (rule, status(rule))).collect(),
        groups: totals.groups(),
        examples: totals.examples(),
        geometry_stats: contents.ring_counts.iter().map(|(&z, counts)| counts.stats(z)).collect(),
        notes: totals.notes,
        setting_warnings: totals.warnings,
    })
}

#[cfg(fuzzing)]
pub(crate) fn check_blob(tile: &[u8]) {
    let unnamed = || Some(vec![String::new()]);
    let overrides =
        Overrides { line_layers: unnamed(), area_layers: unnamed(), geometry_stats: true, ..Overrides::default() };
    let settings = Settings::resolve(None, overrides).expect("no rule is allowed or denied");
    decoder::Decoder::new(&settings, &TileFilter::default(), &layer_table::LayerTable::default()).blob(Ok(tile));
}
