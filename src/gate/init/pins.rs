//! Chooses the first tiles to pin: one for each way in which a map tends to go wrong.

use std::cmp::Reverse;

use serde::Serialize;

use super::measure::TileMeasures;
use crate::base::tile::{Address, MAX_ZOOM};

/// A tile of this many uncompressed bytes makes an SVG of some hundred kilobytes.
const REVIEWABLE_BYTES: u64 = 60_000;
/// The densest tile shows the most, so it may make one of some megabytes.
const DENSEST_BYTES: u64 = 2_000_000;

/// How well a tile at a zoom fits a reason: the greater the better, by the first number and then the second.
type Score = fn(&TileMeasures, u8) -> Option<[u64; 2]>;

struct PinReason {
    note: &'static str,
    max_bytes: u64,
    score: Score,
}

const fn reason(note: &'static str, score: Score) -> PinReason {
    PinReason { note, max_bytes: REVIEWABLE_BYTES, score }
}

/// An earlier one has the first choice.
const REASONS: [PinReason; 7] = [
    PinReason {
        note: "the densest tile",
        max_bytes: DENSEST_BYTES,
        score: |tile, _| Some([tile.features, tile.vertices]),
    },
    reason("an overview", overview),
    reason("a coast", |tile, _| (tile.shore_vertices > 8).then_some([tile.shore_vertices, 0])),
    reason("a boundary junction", |tile, _| (tile.boundary_lines > 2).then_some([tile.boundary_lines, 0])),
    reason("many rings", |tile, _| (tile.most_rings > 2).then_some([tile.most_rings, 0])),
    reason("a sparse tile", sparse),
    reason("a full fill", |tile, z| (tile.fills > 0 && tile.fills == tile.features).then_some([z.into(), 0])),
];

/// The shallowest tile with enough in it to look at.
fn overview(tile: &TileMeasures, z: u8) -> Option<[u64; 2]> {
    (tile.features > tile.fills).then_some([u64::from(tile.vertices >= 200), u64::from(MAX_ZOOM - z)])
}

/// The emptiest of the deepest tiles that have a shape in them.
fn sparse(tile: &TileMeasures, z: u8) -> Option<[u64; 2]> {
    (tile.features > tile.fills && tile.vertices >= 12).then_some([z.into(), u64::MAX - tile.vertices])
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// Of these, the smallest is the least bad.
    TooLarge(Reverse<u64>),
    Scored([u64; 2]),
}

struct RankedTile {
    rank: Rank,
    tile: Address,
}

#[derive(Serialize)]
pub(crate) struct ChosenTile {
    pub tile: Address,
    pub note: &'static str,
}

/// The best few for each reason, so that one can be found that no earlier reason has taken.
#[derive(Default)]
pub(super) struct Candidates([Vec<RankedTile>; REASONS.len()]);

impl Candidates {
    pub fn add(&mut self, tile: Address, measures: &TileMeasures) {
        for (reason, best) in REASONS.iter().zip(&mut self.0) {
            let Some(score) = (reason.score)(measures, tile.z) else { continue };
            let fits = measures.bytes <= reason.max_bytes;
            let rank = if fits { Rank::Scored(score) } else { Rank::TooLarge(Reverse(measures.bytes)) };
            best.insert(best.partition_point(|other| other.rank >= rank), RankedTile { rank, tile });
            best.truncate(REASONS.len());
        }
    }

    /// A tile that is too large is chosen only if there would be none else.
    pub fn choose(self) -> Vec<ChosenTile> {
        let mut chosen: Vec<ChosenTile> = Vec::new();
        for (reason, best) in REASONS.iter().zip(self.0) {
            let is_free = |candidate: &RankedTile| chosen.iter().all(|taken| taken.tile != candidate.tile);
            let is_fit = |candidate: &RankedTile| matches!(candidate.rank, Rank::Scored(_)) || chosen.is_empty();
            if let Some(candidate) = best.into_iter().find(|candidate| is_free(candidate) && is_fit(candidate)) {
                chosen.push(ChosenTile { tile: candidate.tile, note: reason.note });
            }
        }
        chosen
    }
}
