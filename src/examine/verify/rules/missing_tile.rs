//! `missing-tile`: an absent tile, or a hole of up to 4,096 tiles, that polygons run into on every side; three sides
//! are enough for one tile.
//!
//! Why it matters: the map has a blank square.
//!
//! An edge across which a polygon runs into an absent tile is a *wall*. The border of an extract has walls too, but
//! they do not enclose any absent tiles.

use std::collections::{BTreeSet, VecDeque};

use super::prelude::*;

/// A larger hole is assumed to be an area that the map leaves out on purpose.
const MAX_HOLE_TILES: usize = 4096;
/// This limits the memory use. Once this many tiles have walls, no more walls are recorded.
const MAX_WALLED_TILES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct MissingTile {
    /// The absent tiles that have walls, each with a flag for each side in the order of [`Side::ALL`].
    walled: BTreeMap<Address, [bool; 4]>,
    has_compared: bool,
}

impl MissingTile {
    fn has_wall(&self, tile: Address, side: Side) -> bool {
        self.walled.get(&tile).is_some_and(|walls| walls[side as usize])
    }

    /// Flood-fills from `corner` up to the walls, and returns the tiles of the hole. Returns `None` if the fill grows
    /// too large, reaches a pole, or goes north of `corner`, which must be in the hole's northernmost row.
    fn enclosure(&self, corner: Address) -> Option<BTreeSet<Address>> {
        let mut hole = BTreeSet::from([corner]);
        let mut queue = VecDeque::from([corner]);
        while let Some(tile) = queue.pop_front() {
            for side in Side::ALL.into_iter().filter(|&side| !self.has_wall(tile, side)) {
                let next = neighbour(tile, side).filter(|next| next.y >= corner.y && hole.len() < MAX_HOLE_TILES)?;
                if !self.has_wall(next, side.opposite()) && hole.insert(next) {
                    queue.push_back(next);
                }
            }
        }
        Some(hole)
    }

    /// Whether a tile has three walls, and no absent tile on its fourth side. The neighbour there may have no polygon.
    fn is_lone_hole(&self, tile: Address, verification: &Verification<'_>) -> bool {
        let open: Vec<Side> = Side::ALL.into_iter().filter(|&side| !self.has_wall(tile, side)).collect();
        open.len() == 1 && neighbour(tile, open[0]).is_none_or(|next| !verification.is_absent(next))
    }

    /// Returns the hole that starts at `tile`. The set is empty if there is none.
    fn hole_at(&self, tile: Address, verification: &Verification<'_>) -> BTreeSet<Address> {
        let is_corner = self.has_wall(tile, Side::North) && self.has_wall(tile, Side::West);
        if is_corner && let Some(hole) = self.enclosure(tile) {
            hole
        } else if self.is_lone_hole(tile, verification) {
            BTreeSet::from([tile])
        } else {
            BTreeSet::new()
        }
    }
}

impl RuleCheck for MissingTile {
    #[inline(always)]
    fn edges(&mut self, own: &BlobTiles, beyond: Option<&BlobTiles>, edges: &Edges, _: &mut FindingTotals<'_>) {
        self.has_compared = true;
        if beyond.is_some() || !own.is_judged {
            return;
        }
        if own.footprint.has_polygon_along(edges.side) {
            let absent = edges.reversed();
            for tile in absent.tiles().iter().take(MAX_WALLED_TILES.saturating_sub(self.walled.len())) {
                self.walled.entry(tile).or_default()[absent.side as usize] = true;
            }
        }
    }

    fn finish(&mut self, verification: &Verification<'_>, totals: &mut FindingTotals<'_>) -> Result<()> {
        if !verification.reads_whole_zooms() {
            return Ok(());
        }
        if self.walled.len() >= MAX_WALLED_TILES {
            totals.notes.push("missing-tile: the map has too many edges, so some of it is not checked".into());
        }
        let mut reported = BTreeSet::new();
        for &tile in self.walled.keys() {
            if reported.contains(&tile) {
                continue;
            }
            let mut absent = self.hole_at(tile, verification);
            // The edge walk also treats a tile that cannot be decoded as absent, but that tile is not missing.
            absent.retain(|&tile| verification.is_absent(tile));
            let size = match absent.len() as u64 {
                0 | 1 => String::new(),
                tiles => format!(", in a hole of {}", counted(tiles, "tile")),
            };
            let detail = format!("the tile is absent{size}, and the polygons of the tiles around run into it");
            let finding = VerifyFinding { is_in_absent_tile: true, ..VerifyFinding::new(Rule::MissingTile, detail) };
            for tile in absent.into_iter().filter(|&tile| reported.insert(tile)) {
                totals.add(Some(&TileSet::Run(tile.ids())), None, &finding);
            }
        }
        Ok(())
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        self.has_compared && verification.contents.polygons > 0 && verification.reads_whole_zooms()
    }
}
