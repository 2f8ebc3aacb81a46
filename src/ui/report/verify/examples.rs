//! The examples of findings, each with the command that explains it.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use crate::base::support::text::{counted, grouped, quoted, shell, shell_path};
use crate::examine::verify::pyramid::parent;
use crate::examine::verify::{FindingExample, Rule, Severity, Spot, VerifyResult};
use crate::ui::report::Item;

/// Returns the `inspect` command that shows an example, narrowed to its tile, layer and feature as far as they exist.
pub(super) fn inspect_command(archive: &Path, example: &FindingExample) -> String {
    let mut command = format!("tilegate inspect {}", shell_path(archive));
    // The tile that is missing polygons may not exist, so the command shows its parent, which always has them.
    let tile = match example.spot {
        Some(Spot::ZoomGap { is_missing: true, .. }) => example.tile.and_then(parent),
        _ if example.is_in_absent_tile && example.rule == Rule::Landmark => None,
        _ if example.is_in_absent_tile => example.tile.and_then(parent),
        _ => example.tile,
    };
    let Some(tile) = tile else { return command };
    command += &format!(" {tile}");
    // These rules report that something is missing, and `inspect` refuses a layer that the tile does not have.
    let may_lack_layer =
        matches!(example.rule, Rule::Seam | Rule::Landmark | Rule::MissingLayer) && example.feature.is_none();
    if let Some(layer) = &example.layer
        && !may_lack_layer
    {
        command += &format!(" --layer{}{}", if layer.starts_with('-') { "=" } else { " " }, shell(layer));
    }
    if let Some(feature) = example.feature {
        command += &format!(" --feature {feature}");
    }
    command
}

/// Returns text such as ` in tile 1/0/0, feature 3`, with a leading space. It is empty if the example has no location.
pub(super) fn location(example: &FindingExample) -> String {
    let tile = example.tile.map(|tile| format!("tile {tile}"));
    let layer = example.layer.as_ref().map(|layer| format!("layer {}", quoted(layer)));
    let feature = example.feature.map(|feature| format!("feature {feature}"));
    let location = [tile, layer, feature].into_iter().flatten().join(", ");
    if location.is_empty() { location } else { format!(" in {location}") }
}

pub(super) fn describe(example: &FindingExample) -> String {
    let count = example.count.filter(|&count| count > 1).map(|count| format!(" ({} like it)", grouped(count)));
    format!("{}{}: {}{}", example.rule, location(example), example.detail, count.unwrap_or_default())
}

/// Returns two lines: the example, and the command that explains it.
pub(super) fn with_command(archive: &Path, example: &FindingExample) -> [String; 2] {
    [describe(example), format!("  {}", inspect_command(archive, example))]
}

/// Returns the examples to list. The first failure of each landmark is always listed. Its failures at other zooms, and
/// the examples of minor warnings, are listed only with `--limit 0`.
pub(super) fn items(archive: &Path, verified: &VerifyResult, limit: usize) -> Vec<Item> {
    let mut landmarks = BTreeSet::new();
    let (first_failures, others): (Vec<_>, Vec<_>) =
        verified.examples.iter().partition(|example| example.landmark().is_some_and(|name| landmarks.insert(name)));
    let is_notable = |example: &FindingExample| example.level != Severity::Minor && example.rule != Rule::Landmark;
    let mut examples = others.into_iter().filter(|example| is_notable(example) || limit == usize::MAX);
    let listed = first_failures.into_iter().chain(examples.by_ref().take(limit));
    let mut items = Vec::new();
    for example in listed {
        items.push(Item { command: Some(inspect_command(archive, example)), ..describe(example).into() });
    }
    let left_out = examples.count() as u64;
    if left_out > 0 {
        items.push(format!("{} left out; --limit 0 lists them", counted(left_out, "more example")).into());
    }
    items
}
