//! The JSON fields of `verify`.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;

use super::examples::inspect_command;
use crate::base::tile::TileFilter;
use crate::examine::verify::{
    FindingExample, FindingGroup, GeometryStats, LandmarkResult, Rule, RuleStatus, Severity, VerifyResult,
};

#[derive(Serialize)]
struct ExampleFields<'a> {
    #[serde(flatten)]
    example: &'a FindingExample,
    inspect: String,
}

#[derive(Serialize)]
struct VerifyFields<'a> {
    narrowed: Option<String>,
    tiles: u64,
    polygons: u64,
    error_count: u64,
    /// The number of warnings, including the minor ones.
    warning_count: u64,
    minor_count: u64,
    known: u64,
    counts: BTreeMap<Rule, u64>,
    rules: &'a BTreeMap<Rule, RuleStatus>,
    findings: &'a [FindingGroup],
    landmarks: &'a [LandmarkResult],
    notes: &'a [String],
    examples: Vec<ExampleFields<'a>>,
    geometry_stats: &'a [GeometryStats],
}

pub(super) fn fields(archive: &Path, verified: &VerifyResult, filter: &TileFilter, limit: usize) -> impl Serialize {
    let example = |example| ExampleFields { example, inspect: inspect_command(archive, example) };
    let minor_count = verified.total(Severity::Minor);
    VerifyFields {
        narrowed: filter.is_narrowed().then(|| filter.to_string()),
        tiles: verified.tiles,
        polygons: verified.polygons,
        error_count: verified.total(Severity::Error),
        warning_count: verified.total(Severity::Warning).saturating_add(minor_count),
        minor_count,
        known: verified.known,
        counts: Rule::ALL.iter().map(|&rule| (rule, verified.count(rule))).collect(),
        rules: &verified.statuses,
        findings: &verified.groups,
        landmarks: &verified.landmarks,
        notes: &verified.notes,
        examples: verified.examples.iter().take(limit).map(example).collect(),
        geometry_stats: &verified.geometry_stats,
    }
}
