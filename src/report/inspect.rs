//! The reports of `inspect`.

use itertools::Itertools;
use serde_json::{Value, json};

use super::Report;
use crate::archive::Archive;
use crate::baseline::Contract;
use crate::inspect::{ArchiveFacts, FeatureFacts, KeyFacts, LayerFacts, PartFacts};
use crate::support::error::Result;
use crate::support::text::{counted, grouped, shorten, size};
use crate::tile::Address;
use crate::verify::format_deviation;

fn header(archive: &Archive) -> Value {
    let Some(header) = archive.pmtiles().map(|file| &file.header) else { return Value::Null };
    json!({
        "tile_compression": header.tile_compression.to_string(), "internal_compression": header.internal_compression.to_string(),
        "clustered": header.clustered, "min_zoom": header.min_zoom, "max_zoom": header.max_zoom,
        "bounds": header.bounds.edges(),
        "addressed_tiles": header.counts.addressed_tiles, "tile_entries": header.counts.tile_entries, "distinct_blobs": header.counts.distinct_blobs,
    })
}

pub(crate) fn archive(archive: &Archive, facts: &ArchiveFacts, contract: Result<Contract>) -> Report {
    let header = header(archive);
    let tiles = facts.zooms.values().map(|zoom| zoom.tiles).sum();
    let provenance = contract
        .iter()
        .flat_map(Contract::facts)
        .map(|fact| format!("{}: {}", fact.path, shorten(&fact.new.to_string(), 120)));
    let zoom = |(z, zoom): (&u8, &crate::inspect::ZoomFacts)| {
        [z.to_string(), grouped(zoom.tiles), grouped(zoom.bytes), zoom.layers.iter().join(" ")]
    };
    Report::done()
        .headline(format!("{}: {}, {}", archive.path.display(), archive.container_name(), counted(tiles, "tile")))
        .list("header", header.as_object().into_iter().flatten().map(|(key, value)| format!("{key}: {value}")))
        .list("provenance", provenance)
        .table(["zoom", "tiles", "bytes", "layers"], facts.zooms.iter().map(zoom))
        .list("largest tiles", facts.largest.iter().map(|(tile, bytes)| format!("{tile}: {}", size(*bytes))))
        .warn(contract.as_ref().err().map(ToString::to_string))
        .warn((facts.unreadable > 0).then(|| format!("{} could not be read; `tilegate verify` says why", counted(facts.unreadable, "tile"))))
        .with(json!({
            "archive": archive.path.to_string_lossy(), "container": archive.container_name(), "header": header, "tiles": tiles,
            "contract": contract.as_ref().ok().map(Contract::json), "unreadable_tiles": facts.unreadable,
            "zooms": facts.zooms.iter().map(|(z, zoom)| json!({"z": z, "tiles": zoom.tiles, "bytes": zoom.bytes, "layers": zoom.layers})).collect_vec(),
            "largest": facts.largest.iter().map(|(tile, bytes)| json!({"tile": tile, "bytes": bytes})).collect_vec(),
        }))
}

pub(crate) fn tile(
    archive: &Archive,
    tile: Address,
    [stored, plain]: [u64; 2],
    layers: &[LayerFacts],
    faults: Vec<String>,
) -> Report {
    let row = |layer: &LayerFacts| {
        let types = layer.types.iter().map(|(kind, count)| counted(*count, kind)).join(", ");
        [
            layer.name.clone(),
            layer.version.to_string(),
            layer.extent.to_string(),
            grouped(layer.features),
            grouped(layer.vertices),
            types,
        ]
    };
    let key = |key: &KeyFacts| {
        let values = key
            .commonest
            .iter()
            .map(|(value, count)| format!("{} ({})", shorten(value, 30), grouped(*count)))
            .join(", ");
        let more = key.distinct_values - key.commonest.len() as u64;
        format!(
            "{}: {values}{}",
            key.key,
            if more > 0 { format!(" and {} more", grouped(more)) } else { String::new() }
        )
    };
    let report = Report::done()
        .headline(format!(
            "tile {tile} of {}: {} stored, {} uncompressed",
            archive.path.display(),
            size(stored),
            size(plain)
        ))
        .table(["layer", "version", "extent", "features", "vertices", "types"], layers.iter().map(row));
    (layers.iter().fold(report, |report, layer| report.list(&format!("values in {}", layer.name), layer.keys.iter().map(key))))
        .list("not decoded", faults.iter().chain(layers.iter().flat_map(|layer| &layer.faults)).cloned())
        .with(json!({"archive": archive.path.to_string_lossy(), "tile": tile, "stored_bytes": stored, "bytes": plain, "layers": layers, "faults": faults}))
}

fn part_row((index, part): (usize, &PartFacts)) -> [String; 8] {
    let [[left, top], [right, bottom]] = part.bbox;
    let remarks = [
        part.misattached.then(|| "outside its outer ring's box".to_owned()),
        part.crossing.map(|[[ax, ay], [bx, by]]| format!("edges from {ax},{ay} and {bx},{by} cross")),
        part.spur.map(|[x, y]| format!("spur at {x},{y}")),
    ];
    let area = part.signed_area.iter().join("");
    let deviation = part.deviation.map(format_deviation).unwrap_or_default();
    let bbox = format!("{left},{top} to {right},{bottom}");
    [
        index.to_string(),
        grouped(part.vertices as u64),
        area,
        part.role.into(),
        bbox,
        part.polygon.iter().join(""),
        deviation,
        remarks.into_iter().flatten().join("; "),
    ]
}

pub(crate) fn feature(archive: &Archive, tile: Address, layer: &str, index: usize, facts: &FeatureFacts) -> Report {
    let id = facts.id.map_or("no id".into(), |id| format!("id {id}"));
    Report::done()
        .headline(format!(
            "tile {tile} of {}, layer {layer:?}, feature {index}: {}, {id}",
            archive.path.display(),
            facts.kind
        ))
        .table(
            ["key", "value", "type"],
            facts
                .attributes
                .iter()
                .map(|attribute| [attribute.key.clone(), attribute.value.clone(), attribute.kind.into()]),
        )
        .table(
            ["part", "vertices", "signed area", "role", "bounding box", "polygon", "deviation", "remarks"],
            facts.parts.iter().enumerate().map(part_row),
        )
        .list("not decoded", facts.faults.clone())
        .with(json!({"archive": archive.path.to_string_lossy(), "tile": tile, "layer": layer, "feature": index}))
        .with(json!(facts))
}
