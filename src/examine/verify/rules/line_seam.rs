//! `line-seam`: a layer and zoom where most lines that reach an edge meet no line within 1.5 pixels beyond it.
//!
//! Why it matters: roads break at every edge.
//!
//! A line is *unmet* if no line continues it in the next tile. The rule needs at least 24 unmet lines, on 4 tile sides.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::prelude::*;
use crate::examine::verify::crossings::STEPS;
use crate::examine::verify::geometry::TILE_PIXELS;

/// Each tile simplifies a line separately, so the line may jump this far at the edge.
const MAX_JUMP_PIXELS: f64 = 1.5;
/// The minimum for one layer at one zoom. A correct map drops a few lines from one tile and not from the next.
const MIN_UNMET: usize = 24;
/// One winding line can cross an edge many times, so the unmet lines must be on this many different sides.
const MIN_UNMET_SIDES: usize = 4;
/// This limits the memory use. Beyond this many sides, a repeated side counts each time.
const MAX_SIDES_KEPT: usize = 1 << 12;

/// One side of one tile, with the number of unmet lines on it.
#[derive(Clone, Copy)]
struct UnmetSide {
    tile: Address,
    side: Side,
    unmet: usize,
}

/// Counts the places where the lines of one layer and zoom reach an edge that has another tile beyond it.
#[derive(Default)]
struct Ends {
    all: usize,
    unmet: usize,
    /// The side with the most unmet lines, in which the finding is reported.
    worst: Option<UnmetSide>,
    /// For each side that has unmet lines, a hash of its crossings. A repeated tile is a pattern, and so counts once.
    unmet_sides: FxHashSet<u64>,
}

#[derive(Default)]
pub(crate) struct LineSeam {
    by_zoom_and_layer: BTreeMap<(u8, LayerId), Ends>,
}

/// Counts the crossings in `own` that have none nearby in `facing`. Both lists are sorted.
fn count_unmet(own: &[u16], facing: &[u16]) -> usize {
    let reach = (MAX_JUMP_PIXELS / TILE_PIXELS * f64::from(STEPS)) as u16;
    let mut unmet = 0;
    for &at in own {
        let first_candidate = facing.get(facing.partition_point(|other| other + reach < at));
        if first_candidate.is_none_or(|&other| other > at + reach) {
            unmet += 1;
        }
    }
    unmet
}

impl RuleCheck for LineSeam {
    #[inline(always)]
    fn edges(&mut self, own: &BlobTiles, beyond: Option<&BlobTiles>, edges: &Edges, _: &mut FindingTotals<'_>) {
        let Some(beyond) = beyond else { return };
        if !own.is_judged {
            return;
        }
        for lines in &own.footprint.lines {
            let ours = lines.on(edges.side);
            if ours.is_empty() {
                continue;
            }
            let theirs = beyond.footprint.lines.iter().find(|other| other.layer == lines.layer);
            let unmet = count_unmet(ours, theirs.map_or(&[][..], |it| it.on(edges.side.opposite())));
            let ends = self.by_zoom_and_layer.entry((edges.z, lines.layer)).or_default();
            let side = FxBuildHasher.hash_one((edges.side as u8, ours));
            // Skip a side whose unmet crossings are exactly those of an earlier side.
            if unmet > 0 && ends.unmet_sides.len() < MAX_SIDES_KEPT && !ends.unmet_sides.insert(side) {
                continue;
            }
            ends.all += ours.len();
            ends.unmet += unmet;
            if ends.worst.is_none_or(|worst| unmet > worst.unmet) {
                ends.worst = Some(UnmetSide { tile: edges.first_tile(), side: edges.side, unmet });
            }
        }
    }

    fn finish(&mut self, _: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for (&(z, layer), &Ends { all, unmet, worst, ref unmet_sides }) in &self.by_zoom_and_layer {
            let is_widespread = unmet >= MIN_UNMET && unmet_sides.len() >= MIN_UNMET_SIDES;
            if !is_widespread || 2 * unmet <= all {
                continue;
            }
            let Some(worst) = worst else { continue };
            let detail = format!(
                "{unmet} of the {all} lines that reach an edge at zoom {z} do not continue in the next tile, \
                 {} of them on this tile's {} edge",
                worst.unmet, worst.side
            );
            totals.add_in_tile(worst.tile, layer, &VerifyFinding::new(Rule::LineSeam, detail));
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        !self.by_zoom_and_layer.is_empty()
    }
}
