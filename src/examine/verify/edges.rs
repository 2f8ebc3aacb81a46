//! Finds the two tiles at every edge, for the rules that compare them.
//!
//! The Hilbert curve visits every tile of an aligned square before it leaves that square. So [`EdgeWalk`] keeps only
//! the perimeters of the finished quarters of each unfinished square. When all four quarters are done, it compares the
//! sides where they meet, drops those sides, and merges the rest into the perimeter of the whole square.
//!
//! A run is added as the few squares that it consists of, never tile by tile.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::footprint::Footprint;
use super::pyramid::{Quarter, Side};
use super::tile_set::TileSet;
use crate::base::tile::{Address, Ids, first_id, zoom_of};

/// The pool is swept when it has at least this many entries, and at least twice `size_after_sweep`.
const MIN_SWEEP_SIZE: usize = 4096;

/// Tiles that have one blob.
pub(super) struct Tiles {
    pub footprint: Arc<Footprint>,
    pub is_judged: bool,
}

/// A callback that receives some tiles, the tiles beyond one of their sides (`None` if absent), and the edges between.
pub(super) trait Visit: FnMut(&Tiles, Option<&Tiles>, &Edges) {}
impl<T: FnMut(&Tiles, Option<&Tiles>, &Edges)> Visit for T {}

/// The [`Tiles`] that perimeters refer to. An index is much cheaper to copy and to compare than they are.
#[derive(Default)]
struct TilesPool {
    tiles: Vec<Tiles>,
    /// The index in `tiles`, by the memory address of the footprint and by whether the tiles are judged.
    indices: FxHashMap<(usize, bool), u32>,
    /// The number of stretches that the last sweep visited, which is a measure of its cost.
    size_after_sweep: usize,
}

impl TilesPool {
    fn index(&mut self, footprint: &Arc<Footprint>, is_judged: bool) -> u32 {
        *self.indices.entry((Arc::as_ptr(footprint).addr(), is_judged)).or_insert_with(|| {
            self.tiles.push(Tiles { footprint: footprint.clone(), is_judged });
            self.tiles.len() as u32 - 1
        })
    }

    /// Drops the entries that no perimeter refers to any more, if the pool has grown enough for that to be worthwhile.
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

/// Consecutive tiles along one side of a square that have the same footprint.
#[derive(Clone, Copy)]
struct Stretch {
    /// `start..end` is a range of rows on a west or east side, and of columns on a north or south side.
    start: u32,
    end: u32,
    /// An index into the pool.
    tiles: u32,
}

/// The present tiles along each side of a square, in the order of [`Side::ALL`].
#[derive(Default)]
struct Perimeter([Vec<Stretch>; 4]);

#[derive(Default)]
pub(super) struct EdgeWalk {
    z: u8,
    /// For each level down to `depth`, the perimeters of the finished quarters of the unfinished square above.
    /// At level 0 the one square is the whole zoom.
    levels: Vec<[Perimeter; 4]>,
    /// The level of the square that was added last.
    depth: u8,
    /// A tile of the square that was added last.
    last: Address,
    pool: TilesPool,
}

/// Some edges between tiles: those on one side of the tiles in a rectangle.
pub(super) struct Edges {
    pub z: u8,
    pub side: Side,
    /// The tiles' columns for a west or east side, and their rows for a north or south side.
    across: Range<u32>,
    /// The tiles' range on the other axis, which runs along the edges.
    along: Range<u32>,
}

impl Edges {
    /// Returns the same edges, as seen from the tiles on their other side.
    pub fn reversed(&self) -> Self {
        let step = if self.side.is_far() { 1 } else { -1 };
        let start = self.across.start.wrapping_add_signed(step) & ((1 << self.z) - 1);
        let across = start..start + self.across.len() as u32;
        Self { z: self.z, side: self.side.opposite(), across, along: self.along.clone() }
    }

    pub fn first_tile(&self) -> Address {
        let (across, along) = (self.across.start, self.along.start);
        let (x, y) = if self.side.axis() == 0 { (across, along) } else { (along, across) };
        Address { z: self.z, x, y }
    }

    pub fn tiles(&self) -> TileSet {
        let (across, along) = (self.across.clone(), self.along.clone());
        let (columns, rows) = if self.side.axis() == 0 { (across, along) } else { (along, across) };
        TileSet::Rectangle { z: self.z, columns, rows }
    }
}

/// Visits the stretches in `own`, and splits each one wherever the stretch that faces it changes. `edges` gives the
/// zoom, the side and the line, and its `along` is set for each visit.
fn visit_side(own: &[Stretch], facing: &[Stretch], mut edges: Edges, pool: &[Tiles], visit: &mut impl Visit) {
    let mut facing = facing.iter().peekable();
    for stretch in own {
        let mut start = stretch.start;
        while start < stretch.end {
            while facing.next_if(|other| other.end <= start).is_some() {}
            let (beyond, end) = match facing.peek() {
                Some(other) if other.start <= start => (Some(&pool[other.tiles as usize]), other.end),
                Some(other) => (None, other.start),
                None => (None, stretch.end),
            };
            edges.along = start..end.min(stretch.end);
            start = edges.along.end;
            visit(&pool[stretch.tiles as usize], beyond, &edges);
        }
    }
}

impl EdgeWalk {
    /// Visits and then drops the stretches on both sides of the line where two quarters meet. `side` is the east or
    /// south side of the first quarter, and `line` is the column or row of its tiles on that side.
    fn join(&mut self, level: u8, quarters: [usize; 2], side: Side, line: u32, visit: &mut impl Visit) {
        let perimeters = &mut self.levels[usize::from(level)];
        let befores = &perimeters[quarters[0]].0[side as usize];
        let afters = &perimeters[quarters[1]].0[side.opposite() as usize];
        let edges = || Edges { z: self.z, side, across: line..line + 1, along: 0..0 };
        visit_side(befores, afters, edges(), &self.pool.tiles, visit);
        visit_side(afters, befores, edges().reversed(), &self.pool.tiles, visit);
        perimeters[quarters[0]].0[side as usize].clear();
        perimeters[quarters[1]].0[side.opposite() as usize].clear();
    }

    /// Returns which quarter of its parent the square at `level` is, for the square that contains the last tile.
    fn quarter_at(&self, level: u8) -> usize {
        Quarter::at(self.last.x >> (self.z - level), self.last.y >> (self.z - level)).index()
    }

    /// Joins the four quarters at level `depth`, and merges their perimeters into one at the level above.
    fn finish_square(&mut self, visit: &mut impl Visit) {
        let level = self.depth;
        let half = 1 << (self.z - level);
        let last_of_first_half = |coordinate: u32| (coordinate & !half) | (half - 1);
        let [north_west, north_east, south_west, south_east] = Quarter::ALL.map(Quarter::index);
        for pair in [[north_west, north_east], [south_west, south_east]] {
            self.join(level, pair, Side::East, last_of_first_half(self.last.x), visit);
        }
        for pair in [[north_west, south_west], [north_east, south_east]] {
            self.join(level, pair, Side::South, last_of_first_half(self.last.y), visit);
        }
        self.depth -= 1;
        let quarter = self.quarter_at(self.depth);
        let (above, below) = self.levels.split_at_mut(level.into());
        let whole = &mut above[usize::from(self.depth)][quarter];
        // Only the outer sides are left. The quarters come in order along each side, so the stretches stay sorted.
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

    /// Visits the edges of the current zoom that have not been visited yet.
    pub fn finish_zoom(&mut self, visit: &mut impl Visit) {
        if self.levels.is_empty() {
            return;
        }
        while self.depth > 0 {
            self.finish_square(visit);
        }
        // The east side of the whole zoom meets its west side, at the antimeridian.
        self.join(0, [0, 0], Side::East, (1 << self.z) - 1, visit);
        self.levels.clear();
    }

    /// Adds a square that is 2 to the power of `order` tiles wide, and visits the edges inside it. `tile` is any tile
    /// of the square, and `tiles` is an index into the pool.
    fn add_square(&mut self, tile: Address, order: u8, tiles: u32, visit: &mut impl Visit) {
        // Finish the squares that the curve has left.
        let differing_bits = (tile.x ^ self.last.x) | (tile.y ^ self.last.y);
        while self.depth > 0 && differing_bits >> (self.z - self.depth) > 1 {
            self.finish_square(visit);
        }
        self.depth = self.z - order;
        self.last = tile;
        let span = |coordinate: u32| coordinate >> order << order..((coordinate >> order) + 1) << order;
        let spans = [span(tile.x), span(tile.y)];
        let quarter = self.quarter_at(self.depth);
        for side in Side::ALL {
            let along = spans[1 - side.axis()].clone();
            if order > 0 && side.is_far() {
                let all = &spans[side.axis()];
                let inner = Edges { z: self.z, side, across: all.start..all.end - 1, along: along.clone() };
                let tiles = &self.pool.tiles[tiles as usize];
                visit(tiles, Some(tiles), &inner);
                visit(tiles, Some(tiles), &inner.reversed());
            }
            let stretch = Stretch { start: along.start, end: along.end, tiles };
            self.levels[usize::from(self.depth)][quarter].0[side as usize].push(stretch);
        }
    }

    /// Adds a run as a series of squares, each as large as possible. Runs must come in id order.
    pub fn add_run(&mut self, mut ids: Ids, footprint: &Arc<Footprint>, is_judged: bool, visit: &mut impl Visit) {
        let z = zoom_of(ids.start);
        if z != self.z || self.levels.is_empty() {
            self.finish_zoom(visit);
            self.z = z;
            self.levels.resize_with(usize::from(z) + 1, Default::default);
        }
        self.pool.sweep(&mut self.levels);
        let tiles = self.pool.index(footprint, is_judged);
        while !ids.is_empty() {
            let aligned = (ids.start - first_id(z)).trailing_zeros();
            let order = aligned.min((ids.end - ids.start).ilog2()) as u8 / 2;
            self.add_square(Address::from_id(ids.start), order, tiles, visit);
            ids.start += 1 << (2 * order);
        }
    }
}
