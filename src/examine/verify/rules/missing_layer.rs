//! `missing-layer`: a tile that lacks a layer whose lines run into it from several sides.
//!
//! Why it matters: a query failed for that tile, and its roads are gone.
//!
//! A producer may drop a short line that only cuts a corner, so two of the lines must enter at least 64 pixels apart.
//!
//! A tile whose only layer failed may be absent. The border of an extract has absent tiles too, so an absent tile
//! counts only if lines run into it from opposite sides, and none of the tiles around it is absent. If polygons run
//! into it as well, `missing-tile` reports it instead.

use super::prelude::*;
use crate::examine::verify::crossings::{LineCrossings, STEPS};
use crate::examine::verify::geometry::TILE_PIXELS;

const MIN_PIXELS_APART: f64 = 64.0;
/// This limits the memory use. Once there are this many suspects, no more tiles are checked.
const MAX_SUSPECTS: usize = 1 << 16;

/// The lines of a neighbour that run into one side of a tile.
#[derive(Clone, Copy)]
struct EnteringLines {
    lines: usize,
    /// The positions of the first and the last line, in steps along the side.
    span: [u16; 2],
}

/// A tile that lacks a layer, although lines of that layer run into it.
#[derive(Default)]
struct Suspect {
    /// The lines that enter on each side, in the order of [`Side::ALL`].
    entries: [Option<EnteringLines>; 4],
    is_absent: bool,
}

#[derive(Default)]
pub(crate) struct MissingLayer {
    suspects: BTreeMap<(Address, LayerId), Suspect>,
    has_compared: bool,
}

/// Converts a step along a side to pixels from the north-west corner of the tile.
fn position(side: Side, step: u16) -> [f64; 2] {
    let across = if side.is_far() { TILE_PIXELS } else { 0.0 };
    let along = f64::from(step) / f64::from(STEPS) * TILE_PIXELS;
    if side.axis() == 0 { [across, along] } else { [along, across] }
}

impl Suspect {
    fn entered_sides(&self) -> impl Iterator<Item = (Side, EnteringLines)> + Clone {
        Side::ALL.into_iter().filter_map(|side| Some((side, self.entries[side as usize]?)))
    }

    /// Whether two lines enter on different sides, at least `MIN_PIXELS_APART` from each other.
    fn has_entries_far_apart(&self) -> bool {
        let places = self.entered_sides().flat_map(|(side, entry)| entry.span.map(|step| (side, position(side, step))));
        places.collect_vec().iter().array_combinations().any(|[(side, [x, y]), (other_side, [other_x, other_y])]| {
            side != other_side && (x - other_x).hypot(y - other_y) >= MIN_PIXELS_APART
        })
    }

    /// Whether the lines that enter `tile` are enough to report it. An absent tile needs stronger evidence.
    fn is_defect(&self, tile: Address, verification: &Verification<'_>) -> bool {
        if !self.is_absent {
            return self.has_entries_far_apart();
        }
        let is_crossed = self.entered_sides().any(|(side, _)| self.entries[side.opposite() as usize].is_some());
        is_crossed && verification.reads_whole_zooms() && is_lone_gap(tile, verification)
    }
}

/// Whether a tile is absent and its neighbours are all there.
fn is_lone_gap(tile: Address, verification: &Verification<'_>) -> bool {
    let mut neighbours = Side::ALL.into_iter().filter_map(|side| neighbour(tile, side));
    verification.is_absent(tile) && !neighbours.any(|other| verification.is_absent(other))
}

impl MissingLayer {
    /// Notes that `lines` leave the tiles of `edges`, and that the tiles beyond lack their layer.
    fn add_entries(&mut self, lines: &LineCrossings, is_absent: bool, edges: &Edges) {
        let steps = lines.on(edges.side);
        let entry = EnteringLines { lines: steps.len(), span: [steps[0], steps[steps.len() - 1]] };
        let entered = edges.reversed();
        for tile in entered.tiles().iter().take(MAX_SUSPECTS.saturating_sub(self.suspects.len())) {
            let suspect = self.suspects.entry((tile, lines.layer)).or_default();
            suspect.entries[entered.side as usize] = Some(entry);
            suspect.is_absent = is_absent;
        }
    }
}

impl RuleCheck for MissingLayer {
    #[inline(always)]
    fn edges(&mut self, own: &BlobTiles, beyond: Option<&BlobTiles>, edges: &Edges, _: &mut FindingTotals<'_>) {
        if own.footprint.lines.is_empty() {
            return;
        }
        let is_left_out = match beyond {
            Some(tiles) => !tiles.is_judged,
            // `missing-tile` reports an absent tile that polygons run into.
            None => own.footprint.has_polygon_along(edges.side),
        };
        if is_left_out {
            return;
        }
        for lines in own.footprint.lines.iter().filter(|lines| !lines.on(edges.side).is_empty()) {
            self.has_compared |= beyond.is_some();
            if beyond.is_none_or(|tiles| !tiles.footprint.present_layers.contains(&lines.layer)) {
                self.add_entries(lines, beyond.is_none(), edges);
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        if self.suspects.len() >= MAX_SUSPECTS {
            totals.notes.push("missing-layer: too many lines stop at an edge, so some tiles are not checked".into());
        }
        for (&(tile, layer), suspect) in &self.suspects {
            if !verification.is_judged(tile) || !suspect.is_defect(tile, verification) {
                continue;
            }
            let lines: usize = suspect.entered_sides().map(|(_, entry)| entry.lines).sum();
            let sides = suspect.entered_sides().map(|(side, _)| side).join(", ");
            let lack = if suspect.is_absent { "is absent" } else { "lacks the layer" };
            let detail = format!("the tile {lack}, and {lines} lines run into it, from these sides: {sides}");
            let finding = VerifyFinding {
                is_in_absent_tile: suspect.is_absent,
                ..VerifyFinding::new(Rule::MissingLayer, detail)
            };
            totals.add_in_tile(tile, layer, &finding);
        }
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>) -> bool {
        self.has_compared
    }
}
