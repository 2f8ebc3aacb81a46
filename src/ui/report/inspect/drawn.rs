//! The part of `inspect --map-style` that says what the style draws from an archive or a tile.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::base::support::text::{counted, grouped, shorten};
use crate::base::tile::ZoomList;
use crate::examine::inspect::{DrawnCount, DrawnCounts, FeatureLooks, UndrawnCount};
use crate::ui::report::{JsonFields, Report};

const MAX_STYLE_LAYERS_SHOWN: usize = 10;
const MAX_NAMES_LENGTH: usize = 200;

fn max_features(zooms: &[DrawnCount]) -> u64 {
    zooms.iter().map(|count| count.features).max().unwrap_or(0)
}

/// Returns the row of one style layer, from its counts at each zoom.
fn drawn_row(zooms: &[DrawnCount]) -> [String; 3] {
    let ranges = ZoomList::of(zooms.iter().map(|count| count.z)).to_string();
    [zooms[0].style_layer.clone(), ranges, grouped(max_features(zooms))]
}

/// Returns the line of one layer, which says how many of its features no style layer draws.
fn undrawn_line(zooms: &[UndrawnCount]) -> String {
    let ranges = ZoomList::of(zooms.iter().map(|count| count.z)).to_string();
    let features = zooms.iter().map(|count| count.features).fold(0, u64::saturating_add);
    let shipped = zooms.iter().map(|count| count.shipped).fold(0, u64::saturating_add);
    format!("{} z{ranges}: {} of {}", zooms[0].layer, grouped(features), counted(shipped, "feature"))
}

/// Adds how much the style draws from the whole archive, and what it never draws.
pub(super) fn with_counts(report: Report, counts: &DrawnCounts) -> Report {
    let mut drawing = counts.drawn.chunk_by(|a, b| a.style_layer == b.style_layer).collect_vec();
    drawing.sort_by_key(|zooms| Reverse(max_features(zooms)));
    let all = counted((drawing.len() + counts.idle.len()) as u64, "style layer");
    let busiest = drawing.iter().copied().take(MAX_STYLE_LAYERS_SHOWN).map(drawn_row);
    let idle = shorten(&counts.idle.join(", "), MAX_NAMES_LENGTH);
    report
        .text([format!("drawn by {} of {all}", drawing.len())])
        .table(["busiest style layer", "zooms", "most features at a zoom"], busiest)
        .text((!idle.is_empty()).then(|| format!("nothing is drawn by {idle}")))
        .list("in the tiles, but never drawn", counts.undrawn.chunk_by(|a, b| a.layer == b.layer).map(undrawn_line))
        .with(counts)
}

/// Adds how many of a tile's features each style layer draws, and how many are not drawn at all.
pub(crate) fn with_looks(report: Report, features: &[FeatureLooks]) -> Report {
    let ids = features.iter().flat_map(|feature| feature.style_layers.iter().map(|look| &look.style_layer).dedup());
    let rows = ids.sorted().dedup_with_count().map(|(count, id)| [id.clone(), grouped(count as u64)]);
    let undrawn = features.iter().filter(|feature| feature.style_layers.is_empty()).count();
    report
        .table(["style layer", "features drawn"], rows)
        .text([format!("never drawn: {} of {}", grouped(undrawn as u64), counted(features.len() as u64, "feature"))])
        .with(JsonFields::Looks { features })
}
