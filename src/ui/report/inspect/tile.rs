//! The reports of `inspect` on a tile and on a feature.

use itertools::Itertools;

use crate::base::support::text::{counted, grouped, quoted, shorten, size};
use crate::base::tile::Address;
use crate::examine::inspect::{FeatureFacts, KeySummary, LayerSummary, PartFacts, SpelledValue, TileSummary};
use crate::examine::verify::{format_deviation, format_point};
use crate::read::archive::Archive;
use crate::ui::report::{JsonFields, Report};

const MAX_VALUE_LENGTH: usize = 30;

const LAYERS_HEAD: [&str; 6] = ["layer", "version", "extent", "features", "vertices", "types"];

fn layer_row(layer: &LayerSummary) -> [String; 6] {
    [
        layer.name.clone(),
        layer.version.to_string(),
        layer.extent.to_string(),
        grouped(layer.features),
        grouped(layer.vertices),
        layer.types.iter().map(|(kind, count)| counted(*count, kind)).join(", "),
    ]
}

/// Returns a value with the number of features that have it, such as `"primary" (12)`.
fn counted_value((value, count): &(SpelledValue, u64)) -> String {
    let text = shorten(&value.text, MAX_VALUE_LENGTH);
    let shown = if value.is_string { quoted(text) } else { text };
    format!("{shown} ({})", grouped(*count))
}

/// Returns a key with its most common values.
fn key_line(key: &KeySummary) -> String {
    let more = match key.distinct_values - key.commonest.len() as u64 {
        0 => String::new(),
        more => format!(" and {} more", grouped(more)),
    };
    format!("{}: {}{more}", key.key, key.commonest.iter().map(counted_value).join(", "))
}

pub(crate) fn tile(archive: &Archive, facts: &TileSummary) -> Report {
    let sizes = format!("{} stored, {} uncompressed", size(facts.stored_bytes), size(facts.bytes));
    let mut report = Report::done()
        .headline(format!("tile {} of {}: {sizes}", facts.tile, archive.path.display()))
        .table(LAYERS_HEAD, facts.layers.iter().map(layer_row));
    for layer in &facts.layers {
        report = report.list(&format!("values in {}", layer.name), layer.keys.iter().map(key_line));
    }
    let faults = facts.faults.iter().chain(facts.layers.iter().flat_map(|layer| &layer.faults));
    report.list("not decoded", faults.cloned()).with_archive(&archive.path).with(facts)
}

const PARTS_HEAD: [&str; 8] =
    ["part", "vertices", "signed area", "role", "bounding box", "polygon", "deviation", "remarks"];

/// Returns the row for one part of a feature's geometry. A cell is empty if it does not apply to that kind of part.
fn part_row((index, part): (usize, &PartFacts)) -> [String; 8] {
    let remarks = [
        part.misattached.then(|| "outside its outer ring's box".to_owned()),
        part.crossing.map(|[a, b]| format!("edges from {} and {} cross", format_point(a), format_point(b))),
        part.spur.map(|vertex| format!("spur at {}", format_point(vertex))),
    ];
    [
        index.to_string(),
        grouped(part.vertices as u64),
        part.signed_area.iter().join(""),
        part.role.into(),
        part.bbox.map(format_point).join(" to "),
        part.polygon.iter().join(""),
        part.deviation.map(format_deviation).unwrap_or_default(),
        remarks.into_iter().flatten().join("; "),
    ]
}

pub(crate) fn feature(archive: &Archive, tile: Address, layer: &str, index: usize, facts: &FeatureFacts) -> Report {
    let id = facts.id.map_or("no id".into(), |id| format!("id {id}"));
    let subject = format!("tile {tile} of {}, layer {}, feature {index}", archive.path.display(), quoted(layer));
    let attributes = facts.attributes.iter().map(|it| [it.key.clone(), it.value.clone(), it.kind.into()]);
    Report::done()
        .headline(format!("{subject}: {}, {id}", facts.kind))
        .table(["key", "value", "type"], attributes)
        .table(PARTS_HEAD, facts.parts.iter().enumerate().map(part_row))
        .list("not decoded", facts.faults.clone())
        .with_archive(&archive.path)
        .with(JsonFields::Feature { tile, layer, feature: index })
        .with(facts)
}
