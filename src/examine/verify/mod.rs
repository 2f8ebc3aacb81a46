//! `verify` finds defects in a build itself. A baseline cannot reveal those, because it may already contain them.
//!
//! [`verify`] takes an archive, the [`VerifySettings`] from `verify.toml` and the flags, and a filter. It gathers them
//! in a `Verification`, and then runs the check of every [`Rule`] in three stages:
//!
//! 1. Before the scan, checks look at the container and the metadata.
//! 2. In `scan`, each thread has a `Decoder` that decodes a distinct blob once, and shows its layers, features and
//!    polygons to the checks. The result is a `BlobReport`, which has no address, because tiles may share the blob.
//!    The runs of tiles are then shown to the checks in id order, each with its report. The rules that compare tiles
//!    work from the report's `Footprint`, which records where polygons lie and which features cross the tile's edges.
//! 3. After the scan, checks report what only the whole archive can show.
//!
//! Every `VerifyFinding` goes to `FindingTotals`, which drops allowed rules and known exceptions, counts the rest for
//! each addressed tile, and keeps some examples. `false_pass` then refuses a run that looked at nothing. The result is
//! [`VerifyResult`], in which a rule that had nothing to check has the status "not run", never "clear".
//!
//! A tile is *judged* if the filter selects it, so that its findings are reported. The tiles around a judged tile are
//! read too, but only for the rules that compare tiles.
//!
//! To add a rule, implement `RuleCheck` in a new module of `rules`, and give it a line in the table in `rule.rs`.

// Each group of modules uses only the groups above it.

mod bounds;
mod breach;
pub(crate) mod geometry;
mod layer_table;
pub(crate) mod pyramid;
mod ring_stats;
mod rule;
mod size_limits;
mod style_watch;
mod zooms;

mod crossings;
mod perimeter;
mod scan_runs;
mod tile_set;

mod identity;

mod footprint;

mod edges;
mod finding;
mod spool;

mod landmark;

mod settings;

mod keys;

mod blob_report;
mod totals;

mod contents;
mod verified;

mod verification;

mod check;

mod feature_classes;

mod rules;

mod decoder;

mod false_pass;
mod scan;

#[cfg(test)]
mod tests;

use self::check::RuleCheck;
pub(crate) use self::finding::{Spot, Worst, format_deviation, format_point};
pub(crate) use self::footprint::SIDE_SAMPLES;
pub(crate) use self::landmark::{Landmark, LandmarkResult, LandmarkStatus, LonLat, Place};
pub(crate) use self::ring_stats::GeometryStats;
pub(crate) use self::rule::{Rule, Severity};
use self::rules::{RuleChecks, for_each};
pub(crate) use self::settings::{Overrides, VerifySettings};
use self::totals::FindingTotals;
pub(crate) use self::totals::{FindingExample, FindingGroup};
use self::verification::Verification;
pub(crate) use self::verified::{RuleStatus, VerifyResult};
pub(crate) use self::zooms::{deepest_zoom, occupied_zooms};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::TileFilter;
use crate::read::archive::Archive;

/// Runs every rule on the tiles and layers that `filter` selects.
pub(crate) fn verify(
    archive: &Archive,
    settings: &VerifySettings,
    filter: &TileFilter,
    pool: &Pool,
) -> Result<VerifyResult> {
    let mut verification = Verification::new(archive, settings, filter)?;
    let mut totals = FindingTotals::new(settings, &verification.layers);
    let mut checks = RuleChecks::default();
    for_each!(check in checks => check.start(&verification, &mut totals)?);
    verification.contents = scan::scan(&verification, pool, &mut checks, &mut totals)?;
    for_each!(check in checks => check.finish(&verification, &mut totals)?);
    false_pass::prevent(&verification, &mut totals)?;
    let contents = &verification.contents;
    Ok(VerifyResult {
        tiles: contents.tiles,
        polygons: contents.polygons,
        known: totals.known,
        statuses: Rule::ALL.iter().map(|&rule| (rule, rule_status(rule, &checks, &verification, &totals))).collect(),
        groups: totals.groups(),
        examples: totals.examples(),
        other_spots: totals.other_spots(),
        geometry_stats: contents.ring_counts.iter().map(|(&z, counts)| counts.stats(z)).collect(),
        landmarks: totals.landmarks,
        notes: totals.notes,
        setting_warnings: totals.warnings,
    })
}

fn rule_status(
    rule: Rule,
    checks: &RuleChecks,
    verification: &Verification<'_>,
    totals: &FindingTotals<'_>,
) -> RuleStatus {
    let settings = verification.settings;
    match totals.severity(rule) {
        Some(Severity::Error) => RuleStatus::Error,
        Some(Severity::Warning | Severity::Minor) => RuleStatus::Warning,
        None if settings.allow.contains(&rule) => RuleStatus::Allowed,
        None if settings.allowed_in_layers.iter().any(|allowed| allowed.rule == rule) => RuleStatus::Allowed,
        None if checks.has_run(rule, verification) => RuleStatus::Clear,
        None => RuleStatus::NotRun,
    }
}

/// Runs only the rule `landmark`, and returns its findings. It reads only the tiles that the landmarks are about.
pub(crate) fn failed_landmarks(archive: &Archive, settings: &VerifySettings) -> Result<Vec<FindingExample>> {
    if settings.landmark.is_empty() {
        return Ok(Vec::new());
    }
    let verification = Verification::new(archive, settings, TileFilter::ALL)?;
    let mut totals = FindingTotals::new(settings, &verification.layers);
    rules::judge_landmarks(&verification, &mut totals)?;
    Ok(totals.examples())
}

/// The entry point for the fuzzer. It runs the checks that need no address on one decompressed tile.
#[cfg(fuzzing)]
pub(crate) fn check_blob(tile: &[u8]) {
    let unnamed = || Some(vec![String::new()]);
    let overrides =
        Overrides { line_layers: unnamed(), area_layers: unnamed(), geometry_stats: true, ..Overrides::default() };
    let settings = VerifySettings::resolve(None, overrides).expect("no rule is allowed or denied");
    decoder::Decoder::new(&settings, &TileFilter::default(), &layer_table::LayerTable::default(), None).blob(Ok(tile));
}
