//! The report of `regress`, whose tables and examples `check --against` shows too.

use std::cmp::Reverse;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use super::comparison::tiles_json;
use super::json::{AtZoom, by_zoom};
use super::{About, Item, Report, cell};
use crate::base::support::text::{counted, grouped};
use crate::base::support::verdict::Verdict;
use crate::examine::regress::{
    DifferenceClass, DifferenceCounts, Displacements, Group, LayerDifferences, PolicyHint, Regress, Regressed, Sides,
    Summary, TileExample, TooLarge,
};

const LAYER_COLUMNS: [&str; 12] = [
    "zoom",
    "layer",
    "tiles",
    "added",
    "removed",
    "attributes",
    "tolerated",
    "structural",
    "p50",
    "p95",
    "max",
    "whole layer",
];

/// The differences in one layer at one zoom. It is also a row of the table of layers.
#[derive(Serialize)]
struct LayerJson<'a> {
    z: u8,
    layer: &'a str,
    tiles: u64,
    counts: DifferenceCounts,
    displacement: Option<Displacements>,
}

impl LayerJson<'_> {
    fn table_row(self) -> [String; LAYER_COLUMNS.len()] {
        let counts = self.counts;
        let [p50, p95, max] = match self.displacement {
            Some(figures) => [figures.p50, figures.p95, figures.max].map(grouped),
            None => Default::default(),
        };
        let whole_layer =
            [(counts.layers_added, "added"), (counts.layers_removed, "removed"), (counts.layers_changed, "changed")];
        let whole_layer = whole_layer.into_iter().filter(|(count, _)| *count > 0);
        [
            self.z.to_string(),
            self.layer.to_owned(),
            cell(self.tiles),
            cell(counts.features_added),
            cell(counts.features_removed),
            cell(counts.attributes_changed),
            cell(counts.tolerance_moved),
            cell(counts.structural_moved),
            p50,
            p95,
            max,
            whole_layer.map(|(count, verb)| format!("{} {verb}", grouped(count))).join(", "),
        ]
    }
}

/// A key whose value changed in some features, with its most common change.
#[derive(Serialize)]
struct AttributeJson<'a> {
    layer: &'a str,
    key: &'a str,
    features: u64,
    #[serde(flatten)]
    commonest: Sides<Option<String>>,
}

#[derive(Serialize)]
struct FeaturesJson<'a> {
    totals: DifferenceCounts,
    layers: Vec<LayerJson<'a>>,
    attributes: Vec<AttributeJson<'a>>,
    groups: Vec<Group>,
    examples: &'a [TileExample],
    hints: Vec<PolicyHint>,
    /// Only `check --against` has this field.
    #[serde(skip_serializing_if = "Option::is_none")]
    too_large: Option<&'a TooLarge>,
}

/// The field that `check --against` adds to its JSON.
#[derive(Serialize)]
struct AgainstJson<'a> {
    features: FeaturesJson<'a>,
}

#[derive(Serialize)]
struct RegressJson<'a> {
    against: String,
    policy: &'a str,
    narrowed: Option<String>,
    tol: u64,
    max_moved: u64,
    tiles_compared: u64,
    tiles_differing: u64,
    sizes: Vec<AtZoom<Sides<u64>>>,
    overlays: Vec<String>,
    #[serde(flatten)]
    features: FeaturesJson<'a>,
}

fn layer_json<'a>(z: u8, layer: &'a str, found: &LayerDifferences) -> LayerJson<'a> {
    LayerJson { z, layer, tiles: found.tiles, counts: found.counts, displacement: found.displacements() }
}

fn layers(summary: &Summary) -> impl Iterator<Item = LayerJson<'_>> {
    summary.layers.iter().flat_map(|(&z, layers)| layers.iter().map(move |(name, found)| layer_json(z, name, found)))
}

fn features_json(regressed: &Regressed) -> FeaturesJson<'_> {
    let summary = &regressed.summary;
    let attributes = summary.keys().map(|(layer, key, differences)| AttributeJson {
        layer,
        key,
        features: differences.features,
        commonest: differences.commonest().unquoted(),
    });
    FeaturesJson {
        totals: summary.totals,
        layers: layers(summary).collect(),
        attributes: attributes.collect(),
        groups: summary.groups().into_iter().map(|(group, _)| group).sorted_by_cached_key(Group::rank).collect(),
        examples: &regressed.examples,
        hints: summary.hints(),
        too_large: None,
    }
}

fn example_item(example: &TileExample) -> Item {
    let about = About { layer: Some(example.example.layer.clone()), zooms: vec![example.tile.z] };
    Item::about(example.to_string(), about)
}

impl Report {
    /// Adds the counts of differences by class and by layer, and the keys that changed most.
    fn feature_tables(self, summary: &Summary) -> Self {
        let classes = DifferenceClass::ALL.iter().filter(|&&class| summary.totals.of(class) > 0);
        let classes = classes.map(|&class| [class.name().to_owned(), grouped(summary.totals.of(class))]);
        let keys = summary.keys().sorted_by_key(|(.., differences)| Reverse(differences.features));
        let keys = keys.map(|(layer, key, differences)| {
            let features = counted(differences.features, "feature");
            let text = format!("{layer}.{key}: {features}, most often {}", differences.commonest());
            Item::about(text, About { layer: Some(layer.clone()), zooms: Vec::new() })
        });
        self.table(["class", "count"], classes)
            .table(LAYER_COLUMNS, layers(summary).map(LayerJson::table_row))
            .list("attributes", keys)
    }

    /// Adds the examples, and the policy settings that would make some of the differences equal.
    fn examples_and_hints(self, regressed: &Regressed) -> Self {
        let hints = regressed.summary.hints().into_iter().map(|PolicyHint { policy, tiles }| {
            format!("{policy} would ignore a layer's differences in {}", counted(tiles, "tile"))
        });
        self.list("examples", regressed.examples.iter().map(example_item)).list("in policy.toml", hints)
    }

    /// Adds the differences between features to another command's report. In JSON they are all under `features`.
    pub fn feature_changes(self, regressed: &Regressed) -> Self {
        let summary = &regressed.summary;
        let features = FeaturesJson { too_large: Some(&summary.too_large), ..features_json(regressed) };
        self.too_large(&summary.too_large)
            .feature_tables(summary)
            .examples_and_hints(regressed)
            .with(AgainstJson { features })
    }

    /// Adds the differing tiles that were too large to compare feature by feature.
    fn too_large(self, too_large: &TooLarge) -> Self {
        let title = format!("not compared by feature: {}", counted(too_large.tiles, "differing tile"));
        let runs = too_large.runs.iter().map(|run| match run.length {
            1 => format!("{}: {}", run.tile, run.reason),
            length => format!("{}, and {} more like it: {}", run.tile, grouped(length - 1), run.reason),
        });
        self.list(&title, runs)
    }

    /// Adds a row for each zoom whose tiles or whose stored size changed.
    fn zoom_table(self, summary: &Summary) -> Self {
        let zooms = &summary.changes.zooms;
        let differing = summary.sizes.iter().filter(|(z, bytes)| !bytes.are_equal() || zooms.contains_key(z));
        let rows = differing.map(|(z, bytes)| {
            let tiles = zooms.get(z).copied().unwrap_or_default();
            let bytes = bytes.map(grouped);
            [z.to_string(), cell(tiles.changed), cell(tiles.added), cell(tiles.removed), bytes.old, bytes.new]
        });
        self.table(["zoom", "tiles changed", "tiles added", "tiles removed", "bytes before", "bytes after"], rows)
    }
}

/// Starts the report with its verdict, its headline, and the settings that decided the verdict.
fn opening(regress: &Regress<'_>, regressed: &Regressed, policy: &str) -> Report {
    let summary = &regressed.summary;
    let verdict = regressed.verdict();
    let status = if verdict == Verdict::Pass { "pass" } else { "differs" };
    let all = counted(summary.tiles_compared, "tile");
    let extent = match summary.changes.totals.tiles() {
        0 => format!("no difference in {all}"),
        tiles if verdict == Verdict::Pass => format!("only tolerated moves, in {} of {all}", grouped(tiles)),
        tiles => format!("in {} of {all}", grouped(tiles)),
    };
    let archives = format!("{} against {}", regress.new.path.display(), regress.old.path.display());
    let filter = regress.filter;
    let narrowed = if filter.is_narrowed() { format!(", narrowed to {filter}") } else { String::new() };
    let tolerated = summary.totals.tolerance_moved;
    let budget = format!(
        "{} within --tol {}; --max-moved allows {}",
        counted(tolerated, "move"),
        regressed.settings.tolerance,
        grouped(regressed.settings.max_moved)
    );
    Report::new(verdict, status)
        .headline(format!("{status}: {archives}: {extent}{narrowed}"))
        .text([format!("policy: {policy}")])
        .text((tolerated > 0).then_some(budget))
}

/// Returns the report. `policy` says where the policy came from, and `overlays` are the files that were written.
pub(crate) fn regress(regress: &Regress<'_>, regressed: &Regressed, policy: &str, overlays: &[PathBuf]) -> Report {
    let summary = &regressed.summary;
    let folder = overlays.first().and_then(|path| path.parent());
    let written =
        folder.map(|folder| format!("wrote {} to {}", counted(overlays.len() as u64, "overlay"), folder.display()));
    let fields = RegressJson {
        against: regress.old.path.display().to_string(),
        policy,
        narrowed: regress.filter.is_narrowed().then(|| regress.filter.to_string()),
        tol: regressed.settings.tolerance,
        max_moved: regressed.settings.max_moved,
        tiles_compared: summary.tiles_compared,
        tiles_differing: summary.changes.totals.tiles(),
        sizes: by_zoom(summary.sizes.clone()),
        overlays: overlays.iter().map(|path| path.display().to_string()).collect(),
        features: features_json(regressed),
    };
    opening(regress, regressed, policy)
        .feature_tables(summary)
        .folded("zooms and tiles", |report| report.zoom_table(summary).tile_lines(&summary.changes))
        .examples_and_hints(regressed)
        .text(written)
        .with(tiles_json(&summary.changes))
        .with_archive(&regress.new.path)
        .with(fields)
}
