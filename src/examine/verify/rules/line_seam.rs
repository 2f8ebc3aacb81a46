//! `line-seam`: a layer and zoom where most lines that reach an edge meet no line within 1.5 pixels beyond it.
//!
//! Why it matters: roads break at every edge.
//!
//! It takes at least 24 such lines, on 4 sides.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::prelude::*;
use crate::examine::verify::crossings::STEPS;
use crate::examine::verify::geometry::TILE_PIXELS;

/// Two tiles simplify one line each in its own way, so it may jump a little.
const MAX_JUMP_PIXELS: f64 = 1.5;
/// Of a layer at one zoom. Good maps drop a few lines from one tile and not from the next.
const MIN_UNMET: usize = 24;
/// One winding line can cross an edge that often, so they must be on this many sides that differ.
const MIN_UNMET_SIDES: usize = 4;
const MAX_SIDES_KEPT: usize = 1 << 12;

/// One side of one tile.
#[derive(Clone, Copy)]
struct UnmetSide {
    tile: Address,
    side: Side,
    unmet: usize,
}

/// Where the lines of a layer reach an edge of their tile that has another tile beyond it.
#[derive(Default)]
struct Ends {
    all: usize,
    unmet: usize,
    worst: Option<UnmetSide>,
    /// Hashes of the places on the sides that have any unmet. A tile that is repeated is a pattern, and counts once.
    unmet_sides: FxHashSet<u64>,
}

#[derive(Default)]
pub(crate) struct LineSeam {
    by_zoom_and_layer: BTreeMap<(u8, LayerId), Ends>,
}

fn count_unmet(own: &[u16], facing: &[u16]) -> usize {
    let reach = (MAX_JUMP_PIXELS / TILE_PIXELS * f64::from(STEPS)) as u16;
    let is_met = |at: u16| facing.get(facing.partition_point(|it| it + reach < at)).is_some_and(|it| *it <= at + reach);
    own.iter().filter(|at| !is_met(**at)).count()
}

impl RuleCheck for LineSeam {
    #[inline(always)]
    fn edges(&mut self, own: &Tiles, beyond: Option<&Tiles>, edges: &Edges, _: &mut FindingTotals<'_>) {
        let Some(beyond) = beyond.filter(|_| own.is_judged && !own.footprint.lines.is_empty()) else { return };
        for lines in &own.footprint.lines {
            let ours = lines.on(edges.side);
            if ours.is_empty() {
                continue;
            }
            let theirs = beyond.footprint.lines.iter().find(|other| other.layer == lines.layer);
            let unmet = count_unmet(ours, theirs.map_or(&[][..], |it| it.on(edges.side.opposite())));
            let ends = self.by_zoom_and_layer.entry((edges.z, lines.layer)).or_default();
            let side = FxBuildHasher.hash_one((edges.side as u8, ours));
            if unmet > 0 && ends.unmet_sides.len() < MAX_SIDES_KEPT && !ends.unmet_sides.insert(side) {
                continue;
            }
            ends.all += ours.len();
            ends.unmet += unmet;
            let this = UnmetSide { tile: edges.first_tile(), side: edges.side, unmet };
            ends.worst = ends.worst.into_iter().chain([this]).min_by_key(|it| Reverse(it.unmet));
        }
    }

    fn finish(&mut self, _: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for (&(z, layer), &Ends { all, unmet, worst, ref unmet_sides }) in &self.by_zoom_and_layer {
            let is_widespread = unmet >= MIN_UNMET && unmet_sides.len() >= MIN_UNMET_SIDES;
            let Some(worst) = worst.filter(|_| is_widespread && 2 * unmet > all) else { continue };
            let detail = format!(
                "{unmet} of the {all} lines that reach an edge at zoom {z} meet none beyond it, {} of them to the {} of here",
                worst.unmet, worst.side
            );
            totals.add_in_tile(worst.tile, layer, &Finding::new(Rule::LineSeam, detail));
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        !self.by_zoom_and_layer.is_empty()
    }
}
