//! `verify`: finds the defects that a baseline cannot, since it may hold them already.
//!
//! To add a rule, implement `RuleCheck` in a new module of `rules`, and give it a line in the table in `rule.rs`.

// Each group uses only those above it.

mod bounds;
mod breach;
pub(crate) mod geometry;
mod layer_table;
pub(crate) mod pyramid;
mod ring_stats;
mod rule;
mod style_watch;
mod zooms;

mod crossings;
mod footprint;
mod landmark;
mod scan_runs;
mod tile_set;

mod edges;
mod finding;
mod landmark_search;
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

mod false_pass;
mod scan;

#[cfg(test)]
mod tests;

pub(crate) use self::finding::{Spot, Worst, format_deviation, format_point};
pub(crate) use self::footprint::SIDE_SAMPLES;
pub(crate) use self::landmark::{Landmark, LonLat, Place};
pub(crate) use self::ring_stats::GeometryStats;
pub(crate) use self::rule::{Rule, Severity};
use self::rules::RuleChecks;
pub(crate) use self::settings::{Overrides, Settings};
use self::totals::FindingTotals;
pub(crate) use self::totals::{Example, FindingGroup};
use self::verification::Verification;
pub(crate) use self::verified::{RuleStatus, Verified};
pub(crate) use self::zooms::{deepest_zoom, occupied_zooms};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::TileFilter;
use crate::read::archive::Archive;

pub(crate) fn verify(archive: &Archive, settings: &Settings, filter: &TileFilter, pool: &Pool) -> Result<Verified> {
    let verification = Verification::new(archive, settings, filter)?;
    let mut totals = FindingTotals::new(settings, &verification.layers);
    let mut checks = RuleChecks::default();
    checks.start(&verification, &mut totals)?;
    let contents = scan::scan(&verification, pool, &mut checks, &mut totals)?;
    checks.finish(&verification, &contents, &mut totals)?;
    false_pass::prevent(&verification, &contents, &mut totals)?;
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

/// The findings of the rule `landmark` alone, which reads only the landmarks' own tiles.
pub(crate) fn false_landmarks(archive: &Archive, settings: &Settings) -> Result<Vec<Example>> {
    if settings.landmark.is_empty() {
        return Ok(Vec::new());
    }
    let verification = Verification::new(archive, settings, TileFilter::NONE)?;
    let mut totals = FindingTotals::new(settings, &verification.layers);
    rules::judge_landmarks(&verification, &mut totals)?;
    Ok(totals.examples())
}

#[cfg(fuzzing)]
pub(crate) fn check_blob(tile: &[u8]) {
    let unnamed = || Some(vec![String::new()]);
    let overrides =
        Overrides { line_layers: unnamed(), area_layers: unnamed(), geometry_stats: true, ..Overrides::default() };
    let settings = Settings::resolve(None, overrides).expect("no rule is allowed or denied");
    decoder::Decoder::new(&settings, &TileFilter::default(), &layer_table::LayerTable::default(), None).blob(Ok(tile));
}
