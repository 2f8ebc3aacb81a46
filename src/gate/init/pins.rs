//! Chooses the first tiles to pin: one for each way in which a map tends to go wrong.

use std::cmp::Reverse;

use serde::Serialize;

use super::measure::TileMeasures;
use crate::base::tile::{Address, MAX_ZOOM};

/// A tile of this many uncompressed bytes makes an SVG of some hundred kilobytes.
const REVIEWABLE_BYTES: u64 = 60_000;
/// The densest tile shows the most detail, so it may be larger. This many bytes make an SVG of a few megabytes.
const DENSEST_BYTES: u64 = 2_000_000;

/// Scores a tile at a zoom for one reason to pin it, or returns `None` if the reason does not apply. A higher score is
/// better. The second number breaks ties.
type Score = fn(&TileMeasures, u8) -> Option<[u64; 2]>;

struct PinReason {
    /// The note that the manifest gets for the chosen tile.
    note: &'static str,
    /// The largest uncompressed size of a tile that suits this reason.
    max_bytes: u64,
    score: Score,
}

const fn reason(note: &'static str, score: Score) -> PinReason {
    PinReason { note, max_bytes: REVIEWABLE_BYTES, score }
}

/// The reasons to pin a tile. An earlier reason chooses its tile first.
const REASONS: [PinReason; 7] = [
    PinReason {
        note: "the densest tile",
        max_bytes: DENSEST_BYTES,
        score: |tile, _| Some([tile.features, tile.vertices]),
    },
    reason("an overview", overview),
    reason("a shore", |tile, _| (tile.shore_vertices > 8).then_some([tile.shore_vertices, 0])),
    reason("a boundary junction", |tile, _| (tile.boundary_lines > 2).then_some([tile.boundary_lines, 0])),
    reason("many rings", |tile, _| (tile.most_rings > 2).then_some([tile.most_rings, 0])),
    reason("a sparse tile", sparse),
    reason("a full fill", |tile, z| (tile.fills > 0 && tile.fills == tile.features).then_some([z.into(), 0])),
];

/// Prefers the tile of the lowest zoom that has enough vertices to be worth a look.
fn overview(tile: &TileMeasures, z: u8) -> Option<[u64; 2]> {
    (tile.features > tile.fills).then_some([u64::from(tile.vertices >= 200), u64::from(MAX_ZOOM - z)])
}

/// Prefers the highest zoom, and there the tile with the fewest vertices that still has a shape in it.
fn sparse(tile: &TileMeasures, z: u8) -> Option<[u64; 2]> {
    (tile.features > tile.fills && tile.vertices >= 12).then_some([z.into(), u64::MAX - tile.vertices])
}

/// How well a tile suits a reason. Any tile that fits the size limit ranks higher than one that does not.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PinRank {
    /// The tile is over the reason's size limit. Among such tiles, a smaller one ranks higher.
    TooLarge(Reverse<u64>),
    Scored([u64; 2]),
}

struct RankedTile {
    rank: PinRank,
    tile: Address,
}

#[derive(Serialize)]
pub(crate) struct ChosenTile {
    pub tile: Address,
    pub note: &'static str,
}

/// The best tiles for each reason. Each list keeps as many tiles as there are reasons, so that it still has one after
/// the earlier reasons have taken theirs.
#[derive(Default)]
pub(super) struct Candidates([Vec<RankedTile>; REASONS.len()]);

impl Candidates {
    pub fn add(&mut self, tile: Address, measures: &TileMeasures) {
        for (reason, best) in REASONS.iter().zip(&mut self.0) {
            let Some(score) = (reason.score)(measures, tile.z) else { continue };
            let fits = measures.bytes <= reason.max_bytes;
            let rank = if fits { PinRank::Scored(score) } else { PinRank::TooLarge(Reverse(measures.bytes)) };
            best.insert(best.partition_point(|other| other.rank >= rank), RankedTile { rank, tile });
            best.truncate(REASONS.len());
        }
    }

    /// Chooses at most one tile for each reason. A tile that is too large is taken only if no tile is chosen yet.
    pub fn choose(self) -> Vec<ChosenTile> {
        let mut chosen: Vec<ChosenTile> = Vec::new();
        for (reason, best) in REASONS.iter().zip(self.0) {
            let pick = best.into_iter().find(|candidate| {
                let is_free = chosen.iter().all(|taken| taken.tile != candidate.tile);
                is_free && (matches!(candidate.rank, PinRank::Scored(_)) || chosen.is_empty())
            });
            if let Some(candidate) = pick {
                chosen.push(ChosenTile { tile: candidate.tile, note: reason.note });
            }
        }
        chosen
    }
}
