//! The report of `verify`.

use std::collections::BTreeMap;
use std::path::Path;

use itertools::Itertools;
use serde_json::json;

use super::{Exit, Report};
use crate::support::text::{counted, grouped, shell, shell_path};
use crate::tile::TileFilter;
use crate::verify::{Example, Rule, Severity, Status, Verified, share};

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

pub(crate) fn verify(archive: &Path, verified: &Verified, filter: &TileFilter, limit: usize) -> Report {
    let [errors, warnings] = [Severity::Error, Severity::Warning].map(|level| verified.total(level));
    let (exit, status) = if errors > 0 { (Exit::Fail, "findings") } else { (Exit::Pass, "pass") };
    let narrowed = if filter.is_narrowed() { format!(", narrowed to {filter}") } else { String::new() };
    let read = format!("{} and {}{narrowed}", counted(verified.tiles, "tile"), counted(verified.polygons, "polygon"));
    let row = |row: &crate::verify::FindingGroup| {
        let worst = row
            .worst_deviation
            .map(|worst| format!("deviation {}", share(worst)))
            .or(row.most_rings.map(|most| counted(most, "ring")));
        let level = if row.level == Severity::Error { "error" } else { "warning" };
        [
            row.rule.to_string(),
            level.into(),
            row.z.iter().join(""),
            row.layer.clone().unwrap_or_default(),
            grouped(row.count),
            worst.unwrap_or_default(),
        ]
    };
    let rules = |title: &str, status: Status| {
        Some(Rule::all().filter(|rule| verified.status(*rule) == status).join(", "))
            .filter(|names| !names.is_empty())
            .map(|names| format!("{title}: {names}"))
    };
    let stats = verified.geometry_stats.iter().map(|(z, s)| {
        [(*z).into(), s.features, s.rings, s.largest_ring, s.p99_ring, s.repeated_vertices, s.whole_tile_fills]
            .map(grouped)
    });
    let examples = verified.examples().take(limit).collect_vec();
    let left_out = verified.examples().count().saturating_sub(limit) as u64;
    let with = |mut fields: serde_json::Value, key: &str, value: serde_json::Value| {
        fields[key] = value;
        fields
    };
    Report::new(exit, status)
        .headline(format!("{status}: {} has {} and {} in {read}", archive.display(), counted(errors, "error"), counted(warnings, "warning")))
        .table(["rule", "level", "zoom", "layer", "count", "worst"], verified.rows().map(row))
        .list("examples", examples.iter().flat_map(|example| example_lines(archive, example)).chain((left_out > 0).then(|| format!("{} left out; --limit 0 lists them", counted(left_out, "more example")))))
        .table(["zoom", "features", "rings", "largest ring", "p99 ring size", "repeated vertices", "whole-tile fills"], stats)
        .text([rules("clear", Status::Clear), rules("allowed", Status::Allowed), rules("not run", Status::NotRun)].into_iter().flatten())
        .text((verified.known > 0).then(|| format!("known exceptions cover {}", counted(verified.known, "finding"))))
        .text(verified.notes.iter().map(|note| format!("note: {note}")))
        .with(json!({
            "archive": archive.to_string_lossy(), "narrowed": filter.is_narrowed().then(|| filter.to_string()),
            "tiles": verified.tiles, "polygons": verified.polygons, "error_count": errors, "warning_count": warnings, "known": verified.known,
            "counts": Rule::all().map(|rule| (rule, verified.count(rule))).collect::<BTreeMap<_, _>>(),
            "rules": Rule::all().map(|rule| (rule, verified.status(rule))).collect::<BTreeMap<_, _>>(),
            "findings": verified.rows().collect_vec(), "notes": verified.notes,
            "examples": examples.iter().map(|example| with(json!(example), "inspect", inspect_command(archive, example).into())).collect_vec(),
            "geometry_stats": verified.geometry_stats.iter().map(|(z, stats)| with(json!(stats), "z", json!(z))).collect_vec(),
        }))
}
