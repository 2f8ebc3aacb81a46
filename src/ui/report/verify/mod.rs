//! The report of `verify`. It starts with the defects that are visible on a map. Minor warnings get one line per rule.

mod examples;
mod figures;
mod json;
mod results;

use std::cmp::Reverse;
use std::path::Path;

pub(crate) use figures::page;
use itertools::Itertools;

use super::{Report, known_line};
use crate::base::support::text::{counted, grouped, size};
use crate::base::support::verdict::Verdict;
use crate::base::tile::{TileFilter, ZoomList};
use crate::examine::verify::{
    FindingGroup, GeometryStats, Rule, RuleStatus, Severity, VerifyResult, Worst, format_deviation,
};

fn total(groups: &[&FindingGroup]) -> String {
    grouped(groups.iter().fold(0, |sum, group| sum.saturating_add(group.count)))
}

fn zooms(groups: &[&FindingGroup]) -> String {
    ZoomList::of(groups.iter().filter_map(|group| group.z)).to_string()
}

/// Describes the most extreme measurement of the groups. It is empty for a rule that measures nothing.
fn worst_case(groups: &[&FindingGroup]) -> String {
    let mut worst = Worst::default();
    for group in groups {
        worst.include(group.worst);
    }
    let deviation = worst.worst_deviation.map(|deviation| format!("deviation {}", format_deviation(deviation)));
    let rings = worst.most_rings.map(|rings| counted(rings, "ring"));
    deviation.or(rings).or(worst.most_bytes.map(size)).unwrap_or_default()
}

const FINDINGS_HEAD: [&str; 6] = ["rule", "level", "layer", "zooms", "count", "worst"];

/// Returns the row for the groups of one rule in one layer, at all zooms.
fn finding_row(groups: &[&FindingGroup]) -> [String; 6] {
    let FindingGroup { rule, level, layer, .. } = groups[0];
    let level = if *level == Severity::Error { "error" } else { "warning" };
    let layer = layer.clone().unwrap_or_default();
    [rule.to_string(), level.into(), layer, zooms(groups), total(groups), worst_case(groups)]
}

/// Returns a row for each rule and layer, with errors first.
fn finding_rows(verified: &VerifyResult) -> Vec<[String; 6]> {
    let key = |group: &FindingGroup| (Reverse(group.level), group.rule, group.layer.clone());
    let notable = verified.groups.iter().filter(|group| group.level != Severity::Minor);
    let sorted = notable.sorted_by_cached_key(|group| key(group)).collect_vec();
    sorted.chunk_by(|a, b| key(a) == key(b)).map(finding_row).collect()
}

/// Returns one line that counts a rule's minor warnings and gives an example, if the rule has any.
fn minor_line(verified: &VerifyResult, rule: Rule) -> Option<String> {
    let example = verified.examples.iter().find(|example| example.rule == rule && example.level == Severity::Minor)?;
    let groups = verified.groups.iter().filter(|group| group.rule == rule && group.level == Severity::Minor);
    let groups = groups.collect_vec();
    let layers = counted(groups.iter().map(|group| &group.layer).unique().count() as u64, "layer");
    Some(format!(
        "{rule}: {} in {layers}, for example{}: {}",
        total(&groups),
        examples::location(example),
        example.detail
    ))
}

const STATS_HEAD: [&str; 7] =
    ["zoom", "features", "rings", "largest ring", "p99 ring size", "repeated vertices", "whole-tile fills"];

fn stats_row(stats: &GeometryStats) -> [String; 7] {
    let GeometryStats { z, features, rings, largest_ring, p99_ring, repeated_vertices, whole_tile_fills } = *stats;
    [z.into(), features, rings, largest_ring, p99_ring, repeated_vertices, whole_tile_fills].map(grouped)
}

/// Returns lines that name the rules that were allowed or did not run, and count the rules that found nothing.
fn status_lines(verified: &VerifyResult) -> Vec<String> {
    let rules_with = |status: RuleStatus| Rule::ALL.iter().filter(move |rule| verified.statuses[rule] == status);
    let mut lines = Vec::new();
    for (status, title) in [(RuleStatus::Allowed, "allowed"), (RuleStatus::NotRun, "not run (nothing to check)")] {
        let rules = rules_with(status).join(", ");
        if !rules.is_empty() {
            lines.push(format!("{title}: {rules}"));
        }
    }
    let clear = rules_with(RuleStatus::Clear).count();
    if clear > 0 {
        lines.push(format!("all other rules found nothing ({clear} of {})", Rule::ALL.len()));
    }
    lines
}

/// Returns the headline. It does not count minor warnings, because good maps can have tens of thousands of them.
fn headline(archive: &Path, verified: &VerifyResult, filter: &TileFilter) -> String {
    let errors = counted(verified.total(Severity::Error), "error");
    let warnings = counted(verified.total(Severity::Warning), "warning");
    let minor = if verified.total(Severity::Minor) > 0 { ", not counting minor ones," } else { "" };
    let read = format!("{} and {}", counted(verified.tiles, "tile"), counted(verified.polygons, "polygon"));
    let narrowed = if filter.is_narrowed() { format!(", narrowed to {filter}") } else { String::new() };
    format!("{} has {errors} and {warnings}{minor} in {read}{narrowed}", archive.display())
}

/// Returns a line for the first error of each rule in each layer, and for each landmark that failed.
pub(super) fn error_lines(verified: &VerifyResult) -> Vec<String> {
    verified.first_errors().map(examples::describe).collect()
}

pub(crate) fn verify(archive: &Path, verified: &VerifyResult, filter: &TileFilter, limit: usize) -> Report {
    let verdict = verified.verdict();
    let status = if verdict == Verdict::Pass { "pass" } else { "findings" };
    Report::new(verdict, status)
        .headline(format!("{status}: {}", headline(archive, verified, filter)))
        .table(FINDINGS_HEAD, finding_rows(verified))
        .whole_list("landmarks", verified.landmarks.iter().map(results::landmark_line))
        .whole_list("examples", examples::items(archive, verified, limit))
        .list("minor warnings, rarely visible", Rule::ALL.iter().filter_map(|&rule| minor_line(verified, rule)))
        .table(STATS_HEAD, verified.geometry_stats.iter().map(stats_row))
        .text(status_lines(verified))
        .text(known_line(verified.known))
        .text(verified.notes.iter().map(|note| format!("note: {note}")))
        .warn(verified.setting_warnings.clone())
        .with_tests(results::tests(archive, verified, limit))
        .with_archive(archive)
        .with(json::fields(archive, verified, filter, limit))
}
