//! The report of `inspect` on a whole archive.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::base::support::error::Result;
use crate::base::support::text::{counted, grouped, shorten, size};
use crate::examine::inspect::{ArchiveFacts, ZoomFacts};
use crate::gate::baseline::Contract;
use crate::read::archive::{Archive, DeclaredLayer, Metadata};
use crate::ui::report::Report;

const MAX_VALUE_LENGTH: usize = 120;

fn header(archive: &Archive) -> Value {
    let Some(header) = archive.header() else { return Value::Null };
    json!({
        "tile_compression": header.tile_compression.to_string(),
        "internal_compression": header.internal_compression.to_string(),
        "clustered": header.clustered,
        "min_zoom": header.min_zoom,
        "max_zoom": header.max_zoom,
        "bounds": header.bounds.edges(),
        "addressed_tiles": header.counts.addressed_tiles,
        "tile_entries": header.counts.tile_entries,
        "distinct_blobs": header.counts.distinct_blobs,
    })
}

fn field_line(name: &str, value: &Value) -> String {
    format!("{name}: {}", shorten(&value.to_string(), MAX_VALUE_LENGTH))
}

fn declared_row(layer: &DeclaredLayer) -> [String; 3] {
    let zooms = match layer.min_zoom.or(layer.max_zoom) {
        Some(_) => format!("{}-{}", layer.min_zoom.iter().join(""), layer.max_zoom.iter().join("")),
        None => String::new(),
    };
    [layer.name.clone(), zooms, shorten(&layer.fields.keys().join(" "), MAX_VALUE_LENGTH)]
}

/// `vector_layers` has a table of its own, if it is well-formed.
fn with_metadata(report: Report, metadata: &Metadata) -> Report {
    let declared = metadata.vector_layers().unwrap_or_default();
    let members = metadata.0.iter().filter(|(name, _)| *name != "vector_layers" || declared.is_empty());
    report
        .list("metadata", members.map(|(name, value)| field_line(name, value)))
        .table(["declared layer", "zooms", "fields"], declared.iter().map(declared_row))
        .with(json!({"metadata": metadata.0}))
}

fn zoom_row(zoom: &ZoomFacts) -> [String; 4] {
    [zoom.z.to_string(), grouped(zoom.tiles), grouped(zoom.bytes), zoom.layers.iter().join(" ")]
}

pub(crate) fn archive(archive: &Archive, facts: &ArchiveFacts, contract: Result<Contract>) -> Report {
    let header = header(archive);
    let container = archive.container_name();
    let provenance = contract.iter().flat_map(Contract::facts).map(|fact| field_line(&fact.path, &fact.new));
    let unreadable = (facts.unreadable_tiles > 0)
        .then(|| format!("{} could not be read; `tilegate verify` says why", counted(facts.unreadable_tiles, "tile")));
    let tiles = counted(facts.tiles, &format!("{} tile", archive.tile_format()));
    let report = Report::done()
        .headline(format!("{}: {container}, {tiles}", archive.path.display()))
        .list("header", header.as_object().into_iter().flatten().map(|(name, value)| field_line(name, value)));
    with_metadata(report, &archive.metadata().unwrap_or_default())
        .list("provenance", provenance)
        .table(["zoom", "tiles", "bytes", "layers"], facts.zooms.iter().map(zoom_row))
        .list("largest tiles", facts.largest.iter().map(|large| format!("{}: {}", large.tile, size(large.bytes))))
        .warn(archive.warnings())
        .warn(contract.as_ref().err().map(ToString::to_string))
        .warn(unreadable)
        .with(json!(facts))
        .with(json!({
            "archive": archive.path.to_string_lossy(),
            "container": container,
            "tile_format": archive.tile_format().to_string().to_lowercase(),
            "header": header,
            "contract": contract.as_ref().ok().map(Contract::json),
        }))
}
