//! `no-buffer`: a layer whose lines end exactly on the edges of tiles, and never extend into a buffer.
//!
//! Why it matters: wide roads have notches.
//!
//! There is one finding for each layer.

use super::prelude::*;

/// What is known about where the lines of one layer are cut, over all tiles so far.
#[derive(Default)]
struct Cuts {
    has_buffer: bool,
    /// In the order of [`Side::ALL`], whether some line ends on that side of its tile.
    sides: [bool; 4],
    /// The number of tiles in which a line ends on an edge.
    tiles: u64,
    first_tile: Address,
    first_feature: usize,
}

impl Cuts {
    /// Whether the lines are cut at the edges. A cut leaves an end in each of two tiles, on sides that face each other.
    /// An end on only one of those sides may be chance.
    fn are_unbuffered(&self) -> bool {
        let has_both_ends = |side: Side| self.sides[side as usize] && self.sides[side.opposite() as usize];
        !self.has_buffer && self.tiles > 1 && Side::ALL.into_iter().any(has_both_ends)
    }
}

#[derive(Default)]
pub(crate) struct NoBuffer {
    layers: FxHashMap<LayerId, Cuts>,
}

/// Whether a side is an edge of the world. Data is cut there even if the tiles have a buffer.
fn is_edge_of_world(tile: Address, side: Side) -> bool {
    let edge = if side.is_far() { (1 << tile.z) - 1 } else { 0 };
    [tile.x, tile.y][side.axis()] == edge
}

impl RuleCheck for NoBuffer {
    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        if shape.kind != GeometryType::LINE {
            return;
        }
        let lines = report.lines.get_or_insert_default();
        let [low, high] = shape.bounds;
        let extent = i64::from(shape.layer.layer.extent());
        // This is the distance from the feature to the nearest edge. It is negative if the feature passes an edge.
        let margin = low[0].min(low[1]).min(extent - high[0].max(high[1]));
        lines.pass_an_edge |= margin < 0;
        if margin == 0 {
            for side in Side::ALL {
                let edge = if side.is_far() { extent } else { 0 };
                let mut ends = shape.paths.iter().flat_map(|line| [line[0], line[line.len() - 1]]);
                if ends.any(|end| end[side.axis()] == edge) {
                    lines.first_to_end_on[side as usize].get_or_insert(shape.feature);
                }
            }
        }
    }

    fn run(&mut self, run: &RunView<'_>, _: &mut FindingTotals<'_>) {
        for (layer, report) in run.blob.by_layer() {
            let Some(lines) = &report.lines else { continue };
            let cuts = self.layers.entry(layer).or_default();
            cuts.has_buffer |= lines.pass_an_edge;
            if cuts.has_buffer {
                continue;
            }
            let tile = run.entry.address();
            let mut first_cut = None;
            for side in Side::ALL.into_iter().filter(|&side| !is_edge_of_world(tile, side)) {
                let cut = lines.first_to_end_on[side as usize];
                cuts.sides[side as usize] |= cut.is_some();
                first_cut = first_cut.or(cut);
            }
            if let Some(feature) = first_cut {
                if cuts.tiles == 0 {
                    cuts.first_tile = tile;
                    cuts.first_feature = feature;
                }
                cuts.tiles += run.entry.tiles();
            }
        }
    }

    fn finish(&mut self, _: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        for (&layer, cuts) in self.layers.iter().filter(|(_, cuts)| cuts.are_unbuffered()) {
            let detail =
                format!("lines end on an edge in {}, and never extend into a buffer", counted(cuts.tiles, "tile"));
            let finding =
                VerifyFinding { feature: Some(cuts.first_feature), ..VerifyFinding::new(Rule::NoBuffer, detail) };
            totals.add_in_tile(cuts.first_tile, layer, &finding);
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        !self.layers.is_empty() && verification.contents.tiles > 1
    }
}
