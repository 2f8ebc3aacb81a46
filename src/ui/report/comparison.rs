//! The parts that `check`, `diff`, `bless` and `regress` share: changed tiles, layers, fields and pictures.

use itertools::Itertools;
use serde::Serialize;

use super::explanation::{ExplanationJson, explanation_json};
use super::json::{AtZoom, by_zoom};
use super::sizes::{GrowthJson, growth_json, growth_line};
use super::{About, Block, Item, Report, cell};
use crate::base::support::text::{counted, grouped};
use crate::base::tile::{Address, ZoomList};
use crate::compare::explain::shown_name;
use crate::examine::regress::EVERY_LAYER;
use crate::gate::baseline::FieldChange;
use crate::gate::{Comparison, Growth, Incomparable, Narrowed, PictureChange, PinChange};
use crate::snapshot::census::LayerChange;
use crate::snapshot::store::{ChangeKind, Changes, RootHash, TileChange, ZoomChanges};

fn kind_name(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Changed => "changed",
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Bucket => "bucket",
    }
}

/// Returns the line for a run of tiles, such as `changed 14 8529 5974`. A run of several tiles ends with its length,
/// and a bucket is named by the tile that contains it. Programs read these lines, so their form must not change.
fn tile_line(change: &TileChange) -> String {
    let Address { z, x, y } = Address::from_id(change.ids.start);
    let kind = kind_name(change.kind());
    match (change.bucket, change.ids.end - change.ids.start) {
        (Some(cell), _) => format!("{kind} {z} {}", cell.ancestor()),
        (None, 1) => format!("{kind} {z} {x} {y}"),
        (None, length) => format!("{kind} {z} {x} {y} {length}"),
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum TileChangeJson {
    Bucket { kind: ChangeKind, z: u8, ancestor: Address },
    Run { kind: ChangeKind, z: u8, x: u32, y: u32, length: u64 },
}

fn change_json(change: &TileChange) -> TileChangeJson {
    let Address { z, x, y } = Address::from_id(change.ids.start);
    match change.bucket {
        Some(cell) => TileChangeJson::Bucket { kind: change.kind(), z, ancestor: cell.ancestor() },
        None => TileChangeJson::Run { kind: change.kind(), z, x, y, length: change.ids.end - change.ids.start },
    }
}

/// Describes the totals, for example as `3 tiles changed, 1 tile added`.
pub(super) fn in_words(totals: &ZoomChanges) -> String {
    let mut parts = Vec::new();
    for (count, noun, verb) in [
        (totals.changed, "tile", "changed"),
        (totals.added, "tile", "added"),
        (totals.removed, "tile", "removed"),
        (totals.buckets, "bucket", "changed"),
    ] {
        if count > 0 {
            parts.push(format!("{} {verb}", counted(count, noun)));
        }
    }
    if parts.is_empty() { "no tile changed".into() } else { parts.join(", ") }
}

/// Describes a layer's change, for example as `z12 streets: 10,234 -> 10,201 features`. A baseline in format 1 has only
/// these counts.
fn layer_item(LayerChange { z, layer, old, new }: &LayerChange) -> String {
    let mut shifts = Vec::new();
    for (before, after, noun) in [
        (old.features, new.features, "features"),
        (old.vertices, new.vertices, "vertices"),
        (old.tiles, new.tiles, "tiles"),
    ] {
        if before != after {
            shifts.push(format!("{} -> {} {noun}", grouped(before), grouped(after)));
        }
    }
    let layer = shown_name(layer.as_bytes());
    if shifts.is_empty() {
        format!("z{z} {layer}: content changed, still {}", counted(new.features, "feature"))
    } else {
        format!("z{z} {layer}: {}", shifts.join(", "))
    }
}

/// Returns an item for each group of differences in a pinned tile.
fn pin_items(pin: &PinChange) -> impl Iterator<Item = Item> {
    pin.groups.iter().map(|group| {
        let layer = (group.key.layer != EVERY_LAYER).then(|| group.key.layer.clone());
        Item::about(format!("{} {group}", pin.tile), About { layer, zooms: vec![pin.tile.z] })
    })
}

fn picture_item(change: &PictureChange) -> String {
    format!("{} {}", change.spec.file_name(), kind_name(change.kind))
}

fn field_item(field: &FieldChange) -> String {
    format!("{field}{}", if field.gated { "" } else { " (for information only)" })
}

fn incomparable_line(cause: Incomparable) -> String {
    let line = format!("the {cause} changed, so old and new tile hashes cannot be compared");
    match cause {
        Incomparable::Policy => line + "; the differences below may come from the edit of policy.toml",
        Incomparable::Scheme => line,
    }
}

const ZOOMS_HEAD: [&str; 7] = ["zoom", "changed", "added", "removed", "buckets", "bytes before", "bytes after"];

/// Returns one zoom's row of the table. The cells for bytes are empty if the sizes are not known.
fn zoom_row(z: u8, counts: &ZoomChanges, growth: Option<&Growth>) -> [String; 7] {
    let bytes = growth.and_then(|growth| growth.zooms.get(&z)).map(|bytes| bytes.map(grouped)).unwrap_or_default();
    let ZoomChanges { changed, added, removed, buckets } = *counts;
    [z.to_string(), cell(changed), cell(added), cell(removed), cell(buckets), bytes.old, bytes.new]
}

#[derive(Serialize)]
pub(super) struct TilesJson {
    zooms: Vec<AtZoom<ZoomChanges>>,
    changes: Vec<TileChangeJson>,
    changes_left_out: u64,
}

pub(super) fn tiles_json(tiles: &Changes) -> TilesJson {
    let changes = tiles.listed.iter().map(change_json).collect();
    TilesJson { zooms: by_zoom(tiles.zooms.clone()), changes, changes_left_out: tiles.left_out }
}

#[derive(Serialize)]
struct PictureJson {
    file: String,
    tile: Address,
    kind: ChangeKind,
}

fn picture_json(change: &PictureChange) -> PictureJson {
    PictureJson { file: change.spec.file_name(), tile: change.spec.tile, kind: change.kind }
}

/// The area that `--bbox` and `--zoom` limited a comparison to.
#[derive(Serialize)]
struct AreaJson {
    bbox: Option<[f64; 4]>,
    zoom: Option<String>,
    tiles: u64,
    whole_map: ZoomChanges,
}

fn area_json(Narrowed { area, tiles, whole_map, .. }: &Narrowed) -> AreaJson {
    let zooms = ZoomList::of(area.zooms.iter().flat_map(|zooms| zooms.range()));
    AreaJson {
        bbox: area.bounds.map(|bounds| bounds.edges()),
        zoom: (!area.zooms.is_empty()).then(|| zooms.to_string()),
        tiles: *tiles,
        whole_map: *whole_map,
    }
}

/// Returns the words that name the area in a headline. The result is empty if the whole map was compared.
pub(super) fn in_area(comparison: &Comparison) -> String {
    comparison.narrowed.as_ref().map(|narrowed| format!(" in the area at {}", narrowed.area)).unwrap_or_default()
}

#[derive(Serialize)]
pub(super) struct ComparisonJson<'a> {
    area: Option<AreaJson>,
    totals: ZoomChanges,
    old_root: RootHash,
    root: RootHash,
    mode: &'a str,
    bucket_zoom: Option<u8>,
    layers: &'a [LayerChange],
    contract: &'a [FieldChange],
    pictures: Vec<PictureJson>,
    pins: &'a [PinChange],
    #[serde(flatten)]
    tiles: TilesJson,
    #[serde(flatten)]
    explanation: ExplanationJson<'a>,
    #[serde(flatten)]
    growth: GrowthJson,
}

pub(super) fn comparison_json(comparison: &Comparison) -> ComparisonJson<'_> {
    ComparisonJson {
        area: comparison.narrowed.as_ref().map(area_json),
        totals: comparison.tiles.totals,
        old_root: comparison.roots.old,
        root: comparison.roots.new,
        mode: comparison.mode.name(),
        bucket_zoom: comparison.mode.bucket_zoom(),
        layers: &comparison.layers,
        contract: &comparison.contract,
        pictures: comparison.pictures.iter().map(picture_json).collect(),
        pins: &comparison.pins,
        tiles: tiles_json(&comparison.tiles),
        explanation: explanation_json(comparison),
        growth: growth_json(comparison.growth.as_ref()),
    }
}

impl Report {
    /// Adds a line for each of the first runs of tiles that differ.
    pub(super) fn tile_lines(self, tiles: &Changes) -> Self {
        if tiles.listed.is_empty() {
            return self;
        }
        let lines = tiles.listed.iter().map(tile_line).collect();
        self.block(Block::TileRuns(lines, tiles.left_out))
    }

    /// Adds a warning that the verdict covers only an area, if the comparison was limited to one.
    pub(super) fn area_caveats(mut self, comparison: &Comparison) -> Self {
        let Some(narrowed) = &comparison.narrowed else { return self };
        let whole_map = in_words(&narrowed.whole_map);
        self = self.alert(format!("this verdict is only for the tiles of that area; on the whole map, {whole_map}"));
        let mut caveats = Vec::new();
        if comparison.tiles.totals.buckets > 0 {
            caveats.push("a bucket of tiles has only one hash, so the tiles that differ may be outside the area");
        }
        if narrowed.explains_other_tiles && comparison.content_differs() {
            caveats.push("the baseline counts features by zoom, so the changes below include some outside the area");
        }
        self.text(caveats.into_iter().map(str::to_owned))
    }

    /// Adds the summary of a comparison, and then its details in a fold.
    pub(super) fn comparison(self, comparison: &Comparison) -> Self {
        let growth = comparison.growth.as_ref();
        let zoom_rows = comparison.tiles.zooms.iter().map(|(&z, counts)| zoom_row(z, counts, growth));
        self.comparison_summary(comparison).folded("zooms, tiles and pictures", |report| {
            report
                .table(ZOOMS_HEAD, zoom_rows)
                .tile_lines(&comparison.tiles)
                .list("in pinned tiles", comparison.pins.iter().flat_map(pin_items))
                .list("pinned pictures", comparison.pictures.iter().map(picture_item))
        })
    }

    /// Adds the summary of a comparison, without the details of zooms, tiles and pictures.
    pub(super) fn comparison_summary(self, comparison: &Comparison) -> Self {
        let growth = comparison.growth.as_ref();
        // An explanation says more than the counts of layers, so the counts are only shown when there is none.
        let layers = if comparison.explanation.is_none() { &comparison.layers[..] } else { &[] };
        let losses_first = layers.iter().sorted_by_key(|change| change.new.features >= change.old.features);
        self.text(comparison.incomparable.map(incomparable_line))
            .overgrown_zooms(growth)
            .explanation(comparison)
            .list("layers", losses_first.map(layer_item))
            .text(growth.and_then(growth_line))
            .list("contract (the build's inputs and settings)", comparison.contract.iter().map(field_item))
    }
}
