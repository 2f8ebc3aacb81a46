//! `missing-tile`: an absent tile, or a hole of up to 4,096, that polygons run into on every side; for a lone tile, on
//! three.
//!
//! Why it matters: the map has a blank square.
//!
//! An edge across which a polygon runs into an absent tile is a *wall*. The rim of an extract has walls too, but they
//! enclose nothing that is absent.

use std::collections::{BTreeSet, VecDeque};

use super::prelude::*;

/// A larger hole is taken for ground that the map leaves out.
const MAX_HOLE_TILES: usize = 4096;
/// This bounds the memory. Past it, no more holes are looked for.
const MAX_WALLED_TILES: usize = 1 << 20;

#[derive(Default)]
pub(crate) struct MissingTile {
    /// The absent tiles that have walls, each with whether it has one on each side.
    walled: BTreeMap<Address, [bool; 4]>,
    has_compared: bool,
}

impl MissingTile {
    fn has_wall(&self, tile: Address, side: Side) -> bool {
        self.walled.get(&tile).is_some_and(|walls| walls[side as usize])
    }

    /// The tiles that walls enclose, if `corner` is in their northernmost row.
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

    /// Of a lone hole, one side may be a tile that has no polygon there.
    fn is_lone_hole(&self, tile: Address, verification: &Verification<'_>) -> bool {
        let open: Vec<Side> = Side::ALL.into_iter().filter(|&side| !self.has_wall(tile, side)).collect();
        open.len() == 1 && neighbour(tile, open[0]).is_none_or(|next| !verification.is_absent(next))
    }
}

impl RuleCheck for MissingTile {
    #[inline(always)]
    fn edges(&mut self, own: &Tiles, beyond: Option<&Tiles>, edges: &Edges, _: &mut FindingTotals<'_>) {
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
            totals.notes.push("missing-tile: the map has too many edges, so some of it is not judged".into());
        }
        let mut reported = BTreeSet::new();
        for &tile in self.walled.keys() {
            if reported.contains(&tile) {
                continue;
            }
            let is_corner = self.has_wall(tile, Side::North) && self.has_wall(tile, Side::West);
            let hole = is_corner.then(|| self.enclosure(tile)).flatten();
            let hole = hole.or_else(|| self.is_lone_hole(tile, verification).then(|| BTreeSet::from([tile])));
            let absent: Vec<Address> =
                hole.into_iter().flatten().filter(|&tile| verification.is_absent(tile)).collect();
            let size = match absent.len() as u64 {
                0 | 1 => String::new(),
                tiles => format!(", in a hole of {}", counted(tiles, "tile")),
            };
            let detail = format!("the tile is absent{size}, and the polygons of the tiles around run into it");
            let finding = Finding { is_in_absent_tile: true, ..Finding::new(Rule::MissingTile, detail) };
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
