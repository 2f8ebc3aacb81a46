//! `seam`: a polygon that crosses the edge between two tiles in one of them, but is missing from the other; always
//! found if 16 pixels or longer.
//!
//! Why it matters: a lake is cut off along a straight line.
//!
//! Each edge is sampled 64 times, 4 units of 4,096 to either side. A seam needs two samples in a row, so one under 8
//! pixels is never found. The map wraps at the antimeridian. A seam counts once for each edge and layer, in the tile
//! that lacks the polygon. The rule finds no seams in an archive that has no buffer.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct Seam {
    has_compared: bool,
}

/// Returns the samples on one side of `own` at which the neighbour's layer covers both sides of the edge, while the
/// same layer of `own` covers neither.
#[inline]
fn missing_samples(own: &Footprint, neighbours: &LayerFootprint, side: Side) -> u64 {
    let theirs = neighbours.sides[side.opposite() as usize];
    let mut missing = theirs.inside & theirs.outside;
    if missing != 0
        && let Some(layer) = own.layer(neighbours.layer)
    {
        let ours = layer.sides[side as usize];
        missing &= !(ours.inside | ours.outside);
    }
    // A single sample may be a tiny polygon that one tile dropped because of its size.
    missing & (missing << 1 | missing >> 1)
}

impl RuleCheck for Seam {
    #[inline(always)]
    fn edges(&mut self, own: &BlobTiles, beyond: Option<&BlobTiles>, edges: &Edges, totals: &mut FindingTotals<'_>) {
        let Some(beyond) = beyond else { return };
        self.has_compared = true;
        if !own.is_judged {
            return;
        }
        for layer in &beyond.footprint.layers {
            let samples = missing_samples(&own.footprint, layer, edges.side);
            if samples != 0 {
                let finding = VerifyFinding::at_spot(Rule::Seam, Spot::Seam { side: edges.side, samples });
                totals.add(Some(&edges.tiles()), Some(layer.layer), &finding);
            }
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        self.has_compared && verification.contents.polygons > 0
    }
}
