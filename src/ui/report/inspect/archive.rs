//! The report of `inspect` on a whole archive.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::base::support::error::Result;
use crate::base::support::text::{counted, grouped, shorten, size};
use crate::examine::inspect::{ArchiveFacts, ZoomSummary};
use crate::gate::baseline::Contract;
use crate::read::archive::{Archive, DeclaredLayer};
use crate::ui::report::{Report, json};

const MAX_VALUE_LENGTH: usize = 120;

#[derive(Serialize)]
struct HeaderJson {
    tile_compression: String,
    internal_compression: String,
    clustered: bool,
    min_zoom: u8,
    max_zoom: u8,
    bounds: [f64; 4],
    addressed_tiles: u64,
    tile_entries: u64,
    distinct_blobs: u64,
}

#[derive(Serialize)]
struct ArchiveJson<'a> {
    container: &'a str,
    tile_format: String,
    header: Option<HeaderJson>,
    metadata: &'a Map<String, Value>,
    contract: Option<&'a Value>,
}

fn header_json(archive: &Archive) -> Option<HeaderJson> {
    archive.header().map(|header| HeaderJson {
        tile_compression: header.tile_compression.to_string(),
        internal_compression: header.internal_compression.to_string(),
        clustered: header.clustered,
        min_zoom: header.min_zoom,
        max_zoom: header.max_zoom,
        bounds: header.bounds.edges(),
        addressed_tiles: header.counts.addressed_tiles,
        tile_entries: header.counts.tile_entries,
        distinct_blobs: header.counts.distinct_blobs,
    })
}

fn field_line(name: &str, value: &Value) -> String {
    format!("{name}: {}", shorten(&value.to_string(), MAX_VALUE_LENGTH))
}

fn declared_row(layer: &DeclaredLayer) -> [String; 3] {
    // A layer may declare only one end of its range, which gives `5-` or `-14`.
    let zooms = match (layer.min_zoom, layer.max_zoom) {
        (Some(min), Some(max)) => format!("{min}-{max}"),
        (Some(min), None) => format!("{min}-"),
        (None, Some(max)) => format!("-{max}"),
        (None, None) => String::new(),
    };
    [layer.name.clone(), zooms, shorten(&layer.fields.keys().join(" "), MAX_VALUE_LENGTH)]
}

fn zoom_row(zoom: &ZoomSummary) -> [String; 4] {
    [zoom.z.to_string(), grouped(zoom.tiles), grouped(zoom.bytes), zoom.layers.iter().join(" ")]
}

/// Returns the report. A contract that could not be read is only a warning, so that any archive can be inspected.
pub(crate) fn archive(archive: &Archive, facts: &ArchiveFacts, contract: Result<Contract>) -> Report {
    let header = header_json(archive);
    let metadata = archive.metadata().unwrap_or_default();
    // `vector_layers` has a table of its own, if it is well-formed.
    let declared = metadata.vector_layers().unwrap_or_default();
    let members = metadata.0.iter().filter(|(name, _)| *name != "vector_layers" || declared.is_empty());
    let container = archive.container_name();
    let provenance = contract.iter().flat_map(Contract::facts).map(|fact| field_line(&fact.path, &fact.new));
    let unreadable = (facts.unreadable_tiles > 0)
        .then(|| format!("{} could not be read; `tilegate verify` says why", counted(facts.unreadable_tiles, "tile")));
    let tiles = counted(facts.tiles, &format!("{} tile", archive.tile_format()));
    Report::done()
        .headline(format!("{}: {container}, {tiles}", archive.path.display()))
        .list("header", header.iter().flat_map(json::object).map(|(name, value)| field_line(&name, &value)))
        .list("metadata", members.map(|(name, value)| field_line(name, value)))
        .table(["declared layer", "zooms", "fields"], declared.iter().map(declared_row))
        .list("provenance", provenance)
        .table(["zoom", "tiles", "bytes", "layers"], facts.zooms.iter().map(zoom_row))
        .list("largest tiles", facts.largest.iter().map(|large| format!("{}: {}", large.tile, size(large.bytes))))
        .warn(archive.warnings())
        .warn(contract.as_ref().err().map(ToString::to_string))
        .warn(unreadable)
        .with_archive(&archive.path)
        .with(facts)
        .with(ArchiveJson {
            container,
            tile_format: archive.tile_format().to_string().to_lowercase(),
            header,
            metadata: &metadata.0,
            contract: contract.as_ref().ok().map(Contract::json),
        })
}
