//! The parts that `check`, `diff`, `bless` and `regress` share: changed tiles, layers, fields and pictures.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Report, cell};
use crate::gate::Comparison;
use crate::store::{Change, ChangeKind, Changes, LayerChange, ZoomChanges};
use crate::support::text::{counted, grouped};
use crate::tile::Address;

fn kind_name(kind: ChangeKind) -> &'static str {
    match kind {
        ChangeKind::Changed => "changed",
        ChangeKind::Added => "added",
        ChangeKind::Removed => "removed",
        ChangeKind::Bucket => "bucket",
    }
}

fn line(change: &Change) -> String {
    let Address { z, x, y } = Address::from_id(change.ids.start);
    let kind = kind_name(change.kind());
    match (change.bucket, change.ids.end - change.ids.start) {
        (Some(cell), _) => format!("{kind} {z} {}", cell.ancestor()),
        (None, 1) => format!("{kind} {z} {x} {y}"),
        (None, length) => format!("{kind} {z} {x} {y} {length}"),
    }
}

fn change_json(change: &Change) -> Value {
    let Address { z, x, y } = Address::from_id(change.ids.start);
    match change.bucket {
        Some(cell) => json!({"kind": change.kind(), "z": z, "ancestor": cell.ancestor()}),
        None => json!({"kind": change.kind(), "z": z, "x": x, "y": y, "length": change.ids.end - change.ids.start}),
    }
}

/// `3 tiles changed, 1 tile added`.
pub(super) fn in_words(totals: &ZoomChanges) -> String {
    let parts = [
        (totals.changed, "tile", "changed"),
        (totals.added, "tile", "added"),
        (totals.removed, "tile", "removed"),
        (totals.buckets, "bucket", "changed"),
    ];
    let words = parts
        .iter()
        .filter(|(count, ..)| *count > 0)
        .map(|(count, noun, verb)| format!("{} {verb}", counted(*count, noun)))
        .join(", ");
    if words.is_empty() { "no tile changed".into() } else { words }
}

/// `z12 streets: 10,234 -> 10,201 features`.
fn layer_line(LayerChange { z, layer, old, new }: &LayerChange) -> String {
    let shift =
        |old: u64, new: u64, noun: &str| (old != new).then(|| format!("{} -> {} {noun}", grouped(old), grouped(new)));
    let shifts = [
        shift(old.features, new.features, "features"),
        shift(old.vertices, new.vertices, "vertices"),
        shift(old.tiles, new.tiles, "tiles"),
    ];
    match shifts.into_iter().flatten().join(", ") {
        none if none.is_empty() => format!("z{z} {layer}: content changed, still {}", counted(new.features, "feature")),
        shifts => format!("z{z} {layer}: {shifts}"),
    }
}

pub(super) fn tiles_json(tiles: &Changes) -> Value {
    let zoom = |(z, counts): (&u8, &ZoomChanges)| json!({"z": z, "changed": counts.changed, "added": counts.added, "removed": counts.removed, "buckets": counts.buckets});
    json!({
        "zooms": tiles.zooms.iter().map(zoom).collect_vec(),
        "changes": tiles.listed.iter().map(change_json).collect_vec(),
        "changes_left_out": tiles.left_out,
    })
}

pub(super) fn comparison_json(comparison: &Comparison) -> Value {
    let mut fields = tiles_json(&comparison.tiles);
    fields["totals"] = json!(comparison.tiles.totals);
    fields["old_root"] = json!(comparison.old_root);
    fields["root"] = json!(comparison.new_root);
    fields["mode"] = json!(comparison.mode.name());
    fields["bucket_zoom"] = json!(comparison.mode.bucket_zoom());
    fields["layers"] = json!(comparison.layers);
    fields["contract"] = json!(comparison.contract);
    fields["pictures"] = comparison
        .pictures
        .iter()
        .map(|change| json!({"file": change.spec.file_name(), "tile": change.spec.tile, "kind": change.kind}))
        .collect();
    fields
}

impl Report {
    pub(super) fn tile_lines(self, tiles: &Changes) -> Self {
        let left_out = (tiles.left_out > 0)
            .then(|| format!("{} left out; --limit 0 lists them all", counted(tiles.left_out, "more line")));
        self.lines(tiles.listed.iter().map(line).collect()).text(left_out)
    }

    pub(super) fn comparison(self, comparison: &Comparison) -> Self {
        let zoom = |(z, counts): (&u8, &ZoomChanges)| {
            [z.to_string(), cell(counts.changed), cell(counts.added), cell(counts.removed), cell(counts.buckets)]
        };
        self.text(
            comparison
                .policies_differ
                .then(|| "the policy changed, so old and new tile hashes cannot be compared".to_owned()),
        )
        .list(
            "contract",
            comparison.contract.iter().map(|field| format!("{field}{}", if field.gated { "" } else { " (not gated)" })),
        )
        .table(["zoom", "changed", "added", "removed", "buckets"], comparison.tiles.zooms.iter().map(zoom))
        .list("layers", comparison.layers.iter().map(layer_line))
        .tile_lines(&comparison.tiles)
        .list(
            "pinned pictures",
            comparison.pictures.iter().map(|change| format!("{} {}", change.spec.file_name(), kind_name(change.kind))),
        )
    }
}
