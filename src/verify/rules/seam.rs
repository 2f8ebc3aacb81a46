//! `seam`: a polygon that runs across the edge between two tiles in one of them, and is missing from the other.
//!
//! Hilbert order nests: it finishes a square of tiles before it leaves it. So only the perimeters of the unfinished
//! squares are kept, and when the four quarters of one are done, the sides where they meet are compared and dropped.
//! A run enters as the few squares that it is made of, never tile by tile.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::tile::{Address, first_id, zoom_of};
use crate::verify::finding::Spot;
use crate::verify::footprint::{Footprint, LayerFootprint};
use crate::verify::pyramid::{Quarter, Side};

/// The pool is swept when it has grown to this, or to twice what the last sweep left.
const MIN_SWEEP_SIZE: usize = 4096;

/// Tiles that have one blob.
struct Tiles {
    footprint: Arc<Footprint>,
    is_judged: bool,
    /// Whether they fit one another on every side, as those of an ocean do.
    is_seamless: bool,
}

/// The [`Tiles`] that perimeters refer to. An index is much cheaper to copy and to compare than they are.
#[derive(Default)]
struct TilesPool {
    tiles: Vec<Tiles>,
    /// By the address of the footprint, and by whether they are judged.
    indices: FxHashMap<(usize, bool), u32>,
    size_after_sweep: usize,
}

impl TilesPool {
    fn index(&mut self, footprint: &Arc<Footprint>, is_judged: bool) -> u32 {
        *self.indices.entry((Arc::as_ptr(footprint).addr(), is_judged)).or_insert_with(|| {
            let fits = |layer| Side::ALL.into_iter().all(|side| missing_samples(footprint, layer, side) == 0);
            let is_seamless = footprint.layers.iter().all(fits);
            self.tiles.push(Tiles { footprint: footprint.clone(), is_judged, is_seamless });
            self.tiles.len() as u32 - 1
        })
    }

    /// Now and then, drops the tiles that are on no perimeter any more.
    fn sweep(&mut self, levels: &mut [[Perimeter; 4]]) {
        if self.tiles.len() < MIN_SWEEP_SIZE.max(2 * self.size_after_sweep) {
            return;
        }
        let old = std::mem::take(&mut self.tiles);
        self.indices.clear();
        self.size_after_sweep = 0;
        for stretch in levels.iter_mut().flatten().flat_map(|perimeter| &mut perimeter.0).flatten() {
            let tiles = &old[stretch.tiles as usize];
            stretch.tiles = self.index(&tiles.footprint, tiles.is_judged);
            self.size_after_sweep += 1;
        }
    }
}

/// Some of the tiles along one side of a square.
#[derive(Clone, Copy)]
struct Stretch {
    /// Their rows on a west or east side, and their columns on the others.
    start: u32,
    end: u32,
    /// An index into the pool.
    tiles: u32,
}

/// The present tiles along each side of a square, in the order of [`Side::ALL`].
#[derive(Default)]
struct Perimeter([Vec<Stretch>; 4]);

#[derive(Default)]
pub(super) struct Seam {
    z: u8,
    /// For each level down to `depth`, the perimeters of the finished quarters of the unfinished square above.
    /// At level 0 the one square is the whole zoom.
    levels: Vec<[Perimeter; 4]>,
    /// The level of the last square that came, and a tile of it.
    depth: u8,
    last: Address,
    pool: TilesPool,
    has_compared: bool,
}

/// Some edges between tiles: those on one side of the tiles in a rectangle.
struct Edges {
    z: u8,
    side: Side,
    /// The tiles' columns for a west or east side, and their rows for the others.
    across: Range<u32>,
    along: Range<u32>,
}

impl Edges {
    /// The same edges as the tiles beyond them have them.
    fn reversed(&self) -> Self {
        let start = (self.across.start + 1) & ((1 << self.z) - 1);
        let across = start..start + self.across.len() as u32;
        Self { z: self.z, side: self.side.opposite(), across, along: self.along.clone() }
    }

    fn tiles(&self) -> TileSet {
        let z = self.z;
        match self.side {
            Side::West | Side::East => TileSet::Rectangle { z, columns: self.across.clone(), rows: self.along.clone() },
            Side::North | Side::South => {
                TileSet::Rectangle { z, columns: self.along.clone(), rows: self.across.clone() }
            }
        }
    }
}

/// The samples on one side of `own` at which a neighbour's layer covers both sides of the edge, and `own` neither.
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
    // A lone sample may be a speck that one tile has dropped for its size.
    missing & (missing << 1 | missing >> 1)
}

fn report_missing(own: &Tiles, neighbour: &Tiles, edges: &Edges, totals: &mut FindingTotals<'_>) {
    for layer in neighbour.footprint.layers.iter().filter(|_| own.is_judged) {
        let samples = missing_samples(&own.footprint, layer, edges.side);
        if samples != 0 {
            let finding = Finding::at_spot(Rule::Seam, Spot::Seam { side: edges.side, samples });
            totals.add(Some(&edges.tiles()), Some(layer.layer), &finding);
        }
    }
}

/// `edges` are east or south sides of `before`.
#[inline]
fn compare(before: &Tiles, after: &Tiles, edges: &Edges, totals: &mut FindingTotals<'_>) {
    if !(std::ptr::eq(before, after) && before.is_seamless) {
        report_missing(before, after, edges, totals);
        report_missing(after, before, &edges.reversed(), totals);
    }
}

impl Seam {
    /// Compares and drops the stretches on an east or south side, and those that face them.
    /// `line` is the column or row of the former.
    fn join(&mut self, level: u8, quarters: [usize; 2], side: Side, line: u32, totals: &mut FindingTotals<'_>) {
        let perimeters = &mut self.levels[usize::from(level)];
        let mut befores = perimeters[quarters[0]].0[side as usize].as_slice();
        let mut afters = perimeters[quarters[1]].0[side.opposite() as usize].as_slice();
        while let ([before, ..], [after, ..]) = (befores, afters) {
            let along = before.start.max(after.start)..before.end.min(after.end);
            if !along.is_empty() {
                self.has_compared = true;
                let edges = Edges { z: self.z, side, across: line..line + 1, along };
                let tiles = &self.pool.tiles;
                compare(&tiles[before.tiles as usize], &tiles[after.tiles as usize], &edges, totals);
            }
            if before.end <= after.end {
                befores = &befores[1..];
            } else {
                afters = &afters[1..];
            }
        }
        perimeters[quarters[0]].0[side as usize].clear();
        perimeters[quarters[1]].0[side.opposite() as usize].clear();
    }

    /// The place, in its parent, of the square at `level` that holds the last tile.
    fn quarter_at(&self, level: u8) -> usize {
        Quarter::at(self.last.x >> (self.z - level), self.last.y >> (self.z - level)).index()
    }

    /// Makes one perimeter of the four at the deepest level.
    fn finish_square(&mut self, totals: &mut FindingTotals<'_>) {
        let level = self.depth;
        let half = 1 << (self.z - level);
        let last_of_first_half = |coordinate: u32| (coordinate & !half) | (half - 1);
        let [north_west, north_east, south_west, south_east] = Quarter::ALL.map(Quarter::index);
        for pair in [[north_west, north_east], [south_west, south_east]] {
            self.join(level, pair, Side::East, last_of_first_half(self.last.x), totals);
        }
        for pair in [[north_west, south_west], [north_east, south_east]] {
            self.join(level, pair, Side::South, last_of_first_half(self.last.y), totals);
        }
        self.depth -= 1;
        let place = self.quarter_at(self.depth);
        let (above, below) = self.levels.split_at_mut(level.into());
        let whole = &mut above[usize::from(self.depth)][place];
        // The sides that are left are the outer ones, and the quarters are in order along each.
        for quarter in &mut below[0] {
            for (side, part) in whole.0.iter_mut().zip(&mut quarter.0) {
                for stretch in part.drain(..) {
                    match side.last_mut() {
                        Some(last) if last.tiles == stretch.tiles && last.end == stretch.start => {
                            last.end = stretch.end
                        }
                        _ => side.push(stretch),
                    }
                }
            }
        }
    }

    fn finish_zoom(&mut self, totals: &mut FindingTotals<'_>) {
        if self.levels.is_empty() {
            return;
        }
        while self.depth > 0 {
            self.finish_square(totals);
        }
        // The east side of the whole zoom meets its west side, at the antimeridian.
        self.join(0, [0, 0], Side::East, (1 << self.z) - 1, totals);
        self.levels.clear();
    }

    /// `tile` is any tile of the square, whose side is 2 to the power of `order`.
    fn add_square(&mut self, tile: Address, order: u8, tiles: u32, totals: &mut FindingTotals<'_>) {
        let differing_bits = (tile.x ^ self.last.x) | (tile.y ^ self.last.y);
        while self.depth > 0 && differing_bits >> (self.z - self.depth) > 1 {
            self.finish_square(totals);
        }
        self.depth = self.z - order;
        self.last = tile;
        let span = |coordinate: u32| coordinate >> order << order..((coordinate >> order) + 1) << order;
        let spans = [span(tile.x), span(tile.y)];
        let place = self.quarter_at(self.depth);
        for side in Side::ALL {
            let along = spans[1 - side.axis()].clone();
            if order > 0 && side.is_far() {
                let all = &spans[side.axis()];
                self.has_compared = true;
                let inner = Edges { z: self.z, side, across: all.start..all.end - 1, along: along.clone() };
                let tiles = &self.pool.tiles[tiles as usize];
                compare(tiles, tiles, &inner, totals);
            }
            let stretch = Stretch { start: along.start, end: along.end, tiles };
            self.levels[usize::from(self.depth)][place].0[side as usize].push(stretch);
        }
    }
}

impl RuleCheck for Seam {
    fn any_run(
        &mut self,
        verification: &Verification<'_>,
        run: &RunView<'_>,
        totals: &mut FindingTotals<'_>,
    ) -> Result<()> {
        if verification.settings.allow.contains(&Rule::Seam) || run.blob.footprint.is_unknown {
            return Ok(());
        }
        let z = zoom_of(run.entry.first);
        if z != self.z || self.levels.is_empty() {
            self.finish_zoom(totals);
            self.z = z;
            self.levels.resize_with(usize::from(z) + 1, Default::default);
        }
        self.pool.sweep(&mut self.levels);
        let tiles = self.pool.index(&run.blob.footprint, run.is_judged);
        let mut ids = run.entry.ids();
        while !ids.is_empty() {
            let aligned = (ids.start - first_id(z)).trailing_zeros();
            let order = aligned.min((ids.end - ids.start).ilog2()) as u8 / 2;
            self.add_square(Address::from_id(ids.start), order, tiles, totals);
            ids.start += 1 << (2 * order);
        }
        Ok(())
    }

    fn finish(&mut self, _: &Verification<'_>, _: &Contents, totals: &mut FindingTotals<'_>) -> Result<()> {
        self.finish_zoom(totals);
        Ok(())
    }

    fn has_run(&self, _: &Verification<'_>, contents: &Contents) -> bool {
        self.has_compared && contents.polygons > 0
    }
}
