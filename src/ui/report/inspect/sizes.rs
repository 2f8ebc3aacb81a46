//! The report of `inspect --sizes`.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::Serialize;

use crate::base::support::text::{counted, grouped, size};
use crate::examine::inspect::{ArchiveSizes, TileSizes};
use crate::read::archive::Archive;
use crate::snapshot::census::LayerOrKey;
use crate::ui::report::sizes::{PartJson, part_json, part_name};
use crate::ui::report::{Block, Report, Table};

const MAX_KEYS_SHOWN: usize = 10;

#[derive(Serialize)]
struct ZoomBytes {
    z: u8,
    bytes: u64,
}

#[derive(Serialize)]
struct PartBytes {
    bytes: u64,
    zooms: Vec<ZoomBytes>,
}

#[derive(Serialize)]
struct SizesJson<'a> {
    tile_sizes: &'a [TileSizes],
    layer_sizes: Vec<PartJson<PartBytes>>,
}

fn zoom_row(zoom: &TileSizes) -> [String; 7] {
    let TileSizes { z, tiles, bytes, median, p99, largest } = zoom;
    let [tiles, bytes, median, p99, most] = [tiles, bytes, median, p99, &largest.bytes].map(|number| grouped(*number));
    [z.to_string(), tiles, bytes, median, p99, most, largest.tile.to_string()]
}

fn kilobytes(bytes: u64) -> String {
    grouped(bytes.div_ceil(1000))
}

/// Returns a table of sizes with a row for each layer and a column for each zoom.
fn layer_table(sizes: &ArchiveSizes, layers: &[&LayerOrKey]) -> Table {
    let mut rows = Vec::new();
    for &layer in layers {
        let by_zoom = &sizes.parts.0[layer];
        let mut row = vec![part_name(layer), kilobytes(sizes.parts.total(layer))];
        row.extend(sizes.zooms.iter().map(|zoom| by_zoom.get(&zoom.z).copied().map(kilobytes).unwrap_or_default()));
        rows.push(row);
    }
    let zooms = sizes.zooms.iter().map(|zoom| format!("z{}", zoom.z));
    let head = ["uncompressed kB".to_owned(), "all".to_owned()].into_iter().chain(zooms).collect();
    Table { head, rows }
}

pub(crate) fn sizes(archive: &Archive, sizes: &ArchiveSizes) -> Report {
    let parts = &sizes.parts;
    let heaviest_first = parts.0.keys().sorted_by_cached_key(|part| Reverse(parts.total(part))).collect_vec();
    let (layers, keys): (Vec<&LayerOrKey>, Vec<&LayerOrKey>) =
        heaviest_first.iter().partition(|part| part.key.is_none());
    // A key's bytes are a part of its layer's bytes, so only the layers are added up.
    let whole: f64 = layers.iter().map(|layer| parts.total(layer) as f64).sum();
    let key_line = |key: &&LayerOrKey| {
        format!("{}: {} ({:.1}%)", part_name(key), size(parts.total(key)), 100.0 * parts.total(key) as f64 / whole)
    };
    let layer_sizes = heaviest_first.iter().map(|part| {
        let zooms = parts.0[*part].iter().map(|(&z, &bytes)| ZoomBytes { z, bytes }).collect();
        part_json(part, PartBytes { bytes: parts.total(part), zooms })
    });
    let tiles = counted(sizes.zooms.iter().map(|zoom| zoom.tiles).sum(), "tile");
    let stored = size(sizes.zooms.iter().fold(0, |sum, zoom| sum.saturating_add(zoom.bytes)));
    let mut report = Report::done()
        .headline(format!(
            "{}: {tiles} of {stored} as stored, with shared tiles counted at each address",
            archive.path.display()
        ))
        .table(["zoom", "tiles", "bytes", "median", "p99", "largest", "at"], sizes.zooms.iter().map(zoom_row));
    if !layers.is_empty() {
        report = report.block(Block::Table(layer_table(sizes, &layers)));
    }
    report
        .list("largest keys, uncompressed", keys.iter().take(MAX_KEYS_SHOWN).map(key_line))
        .warn(archive.warnings())
        .with_archive(&archive.path)
        .with(SizesJson { tile_sizes: &sizes.zooms, layer_sizes: layer_sizes.collect() })
}
