//! The report of `verify`.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::Report;
use crate::support::text::{counted, grouped, shell, shell_path};
use crate::support::verdict::Verdict;
use crate::tile::TileFilter;
use crate::verify::{Example, FindingGroup, GeometryStats, Rule, RuleStatus, Severity, Verified, format_deviation};

/// The command that explains an example.
fn inspect_command(archive: &Path, example: &Example) -> String {
    let tile = example.tile.map(|tile| format!(" {tile}"));
    let layer = example
        .layer
        .as_ref()
        .map(|layer| format!(" --layer{}{}", if layer.starts_with('-') { "=" } else { " " }, shell(layer)));
    let feature = example.feature.map(|feature| format!(" --feature {feature}"));
    format!("tilegate inspect {}{}", shell_path(archive), [tile, layer, feature].into_iter().flatten().join(""))
}

fn example_lines(archive: &Path, example: &Example) -> [String; 2] {
    let tile = example.tile.map(|tile| format!(" in tile {tile}"));
    let layer = example.layer.as_ref().map(|layer| format!(", layer {layer:?}"));
    let place =
        [tile, layer, example.feature.map(|feature| format!(", feature {feature}"))].into_iter().flatten().join("");
    [format!("{}{place}: {}", example.rule, example.detail), format!("  {}", inspect_command(archive, example))]
}

fn group_row(group: &FindingGroup) -> [String; 6] {
    let deviation = group.worst.worst_deviation.map(|worst| format!("deviation {}", format_deviation(worst)));
    let rings = group.worst.most_rings.map(|most| counted(most, "ring"));
    [
        group.rule.to_string(),
        if group.level == Severity::Error { "error" } else { "warning" }.into(),
        group.z.iter().join(""),
        group.layer.clone().unwrap_or_default(),
        grouped(group.count),
        deviation.or(rings).unwrap_or_default(),
    ]
}

const STATS_HEAD: [&str; 7] =
    ["zoom", "features", "rings", "largest ring", "p99 ring size", "repeated vertices", "whole-tile fills"];

fn stats_row(stats: &GeometryStats) -> [String; 7] {
    let GeometryStats { z, features, rings, largest_ring, p99_ring, repeated_vertices, whole_tile_fills } = *stats;
    [z.into(), features, rings, largest_ring, p99_ring, repeated_vertices, whole_tile_fills].map(grouped)
}

fn status_lines(verified: &Verified) -> impl Iterator<Item = String> {
    let titles = [(RuleStatus::Clear, "clear"), (RuleStatus::Allowed, "allowed"), (RuleStatus::NotRun, "not run")];
    titles.into_iter().filter_map(|(status, title)| {
        let rules = Rule::ALL.iter().filter(|rule| verified.statuses[rule] == status).join(", ");
        (!rules.is_empty()).then(|| format!("{title}: {rules}"))
    })
}

#[derive(Serialize)]
struct ExampleJson<'a> {
    #[serde(flatten)]
    example: &'a Example,
    inspect: String,
}

#[derive(Serialize)]
struct VerifiedJson<'a> {
    archive: String,
    narrowed: Option<String>,
    tiles: u64,
    polygons: u64,
    error_count: u64,
    warning_count: u64,
    known: u64,
    counts: BTreeMap<Rule, u64>,
    rules: &'a BTreeMap<Rule, RuleStatus>,
    findings: &'a [FindingGroup],
    notes: &'a [String],
    examples: Vec<ExampleJson<'a>>,
    geometry_stats: &'a [GeometryStats],
}

fn to_json(archive: &Path, verified: &Verified, filter: &TileFilter, limit: usize) -> serde_json::Value {
    let example = |example| ExampleJson { example, inspect: inspect_command(archive, example) };
    json!(VerifiedJson {
        archive: archive.display().to_string(),
        narrowed: filter.is_narrowed().then(|| filter.to_string()),
        tiles: verified.tiles,
        polygons: verified.polygons,
        error_count: verified.errors(),
        warning_count: verified.warnings(),
        known: verified.known,
        counts: Rule::ALL.iter().map(|&rule| (rule, verified.count(rule))).collect(),
        rules: &verified.statuses,
        findings: &verified.groups,
        notes: &verified.notes,
        examples: verified.examples.iter().take(limit).map(example).collect(),
        geometry_stats: &verified.geometry_stats,
    })
}

pub(crate) fn verify(archive: &Path, verified: &Verified, filter: &TileFilter, limit: usize) -> Report {
    let status = if verified.verdict() == Verdict::Pass { "pass" } else { "findings" };
    let narrowed = if filter.is_narrowed() { format!(", narrowed to {filter}") } else { String::new() };
    let read = format!("{} and {}{narrowed}", counted(verified.tiles, "tile"), counted(verified.polygons, "polygon"));
    let found = format!("{} and {}", counted(verified.errors(), "error"), counted(verified.warnings(), "warning"));
    let examples = verified.examples.iter().take(limit).flat_map(|example| example_lines(archive, example));
    let left_out = verified.examples.len().saturating_sub(limit) as u64;
    let more = (left_out > 0).then(|| format!("{} left out; --limit 0 lists them", counted(left_out, "more example")));
    Report::new(verified.verdict(), status)
        .headline(format!("{status}: {} has {found} in {read}", archive.display()))
        .table(["rule", "level", "zoom", "layer", "count", "worst"], verified.groups.iter().map(group_row))
        .list("examples", examples.chain(more))
        .table(STATS_HEAD, verified.geometry_stats.iter().map(stats_row))
        .text(status_lines(verified))
        .text((verified.known > 0).then(|| format!("known exceptions cover {}", counted(verified.known, "finding"))))
        .text(verified.notes.iter().map(|note| format!("note: {note}")))
        .with(to_json(archive, verified, filter, limit))
}
