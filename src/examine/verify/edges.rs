//! Finds the two tiles at every edge, for the rules that compare them.
//!
//! The Hilbert curve visits every tile of an aligned square before it leaves that square. So [`EdgeWalk`] keeps only
//! the perimeters of the finished quarters of each unfinished square. When all four quarters are done, it compares the
//! sides where they meet, drops those sides, and merges the rest into the perimeter of the whole square.
//!
//! A run is added as the few squares that it consists of, never tile by tile. An edge between two copies of a seamless
//! tile, such as open sea, is not visited, because no rule can find anything there.
//!
//! A square at *level* `n` is as wide as a tile of zoom `n`, so level 0 is the whole zoom.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::footprint::Footprint;
use super::perimeter::{Perimeter, SideReader, TilesIndex};
use super::pyramid::{Orientation, Quarter, Side};
use super::tile_set::TileSet;
use crate::base::tile::{Address, Ids, MAX_ZOOM, first_id, zoom_of};

/// The pool is swept when it has at least this many entries, and at least twice `size_after_sweep`.
const MIN_SWEEP_SIZE: usize = 4096;

/// Tiles that have the same footprint, and are either all judged or all not judged.
pub(super) struct BlobTiles {
    pub footprint: Arc<Footprint>,
    pub is_judged: bool,
    /// The result of [`Footprint::is_seamless`].
    is_seamless: bool,
}

/// A callback that receives some tiles, the tiles beyond one of their sides (`None` if absent), and the edges between.
pub(super) trait Visit: FnMut(&BlobTiles, Option<&BlobTiles>, &Edges) {}
impl<T: FnMut(&BlobTiles, Option<&BlobTiles>, &Edges)> Visit for T {}

/// The [`BlobTiles`] that perimeters refer to. An index is much cheaper to copy and to compare than they are.
#[derive(Default)]
struct TilesPool {
    tiles: Vec<BlobTiles>,
    /// The index in `tiles`, by the memory address of the footprint and by whether the tiles are judged. `tiles` keeps
    /// each footprint alive, so no other footprint can get its address.
    indices: FxHashMap<(usize, bool), u32>,
    /// The number of indices that the last sweep visited, which is a measure of its cost.
    size_after_sweep: usize,
    /// Whether an edge between two present tiles has been visited. Until then no edge is skipped, so that the rules
    /// know whether they had anything to compare.
    has_visited_neighbours: bool,
}

impl TilesPool {
    fn index(&mut self, footprint: &Arc<Footprint>, is_judged: bool) -> u32 {
        *self.indices.entry((Arc::as_ptr(footprint).addr(), is_judged)).or_insert_with(|| {
            self.tiles.push(BlobTiles {
                footprint: footprint.clone(),
                is_judged,
                is_seamless: footprint.is_seamless(),
            });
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
        for index in levels.iter_mut().flatten().flat_map(Perimeter::indices_mut) {
            let tiles = &old[*index as usize];
            *index = self.index(&tiles.footprint, tiles.is_judged);
            self.size_after_sweep += 1;
        }
    }

    /// Whether the edges between `own` and `beyond` need no visit from the side of `own`. Absent tiles never need one.
    #[inline(always)]
    fn can_skip(&self, own: TilesIndex, beyond: TilesIndex) -> bool {
        match own {
            Some(index) => own == beyond && self.tiles[index as usize].is_seamless && self.has_visited_neighbours,
            None => true,
        }
    }

    #[inline(always)]
    fn visit_edges(&mut self, own: TilesIndex, beyond: TilesIndex, edges: &Edges, visit: &mut impl Visit) {
        if let Some(index) = own
            && !self.can_skip(own, beyond)
        {
            self.has_visited_neighbours |= beyond.is_some();
            visit(&self.tiles[index as usize], beyond.map(|index| &self.tiles[index as usize]), edges);
        }
    }

    /// Visits `edges` from the side of `own`, and splits them wherever the tiles on either side change.
    fn visit_side(
        &mut self,
        mut own: SideReader<'_>,
        mut facing: SideReader<'_>,
        mut edges: Edges,
        visit: &mut impl Visit,
    ) {
        let end = edges.along.end;
        while edges.along.start < end {
            let stretch = own.first_stretch(edges.along.start..end);
            let beyond = facing.first_stretch(stretch.start..stretch.end);
            edges.along.end = beyond.end;
            self.visit_edges(stretch.tiles, beyond.tiles, &edges, visit);
            edges.along.start = beyond.end;
        }
    }
}

#[derive(Default)]
pub(super) struct EdgeWalk {
    z: u8,
    /// For each level down to `depth`, the perimeters of the finished quarters of the unfinished square above.
    /// At level 0 the one square is the whole zoom.
    levels: Vec<[Perimeter; 4]>,
    /// The level of the square that was added last.
    depth: u8,
    /// The position of the square that was added last, along the Hilbert curve of the zoom.
    last_position: u64,
    /// The column and the row of a tile of that square.
    last_tile: [u32; 2],
    /// For each level down to `depth`, the orientation of the curve in the square that contains that tile.
    orientations: [Orientation; MAX_ZOOM as usize + 1],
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

impl EdgeWalk {
    /// Visits the `edges` where two quarters meet, from both sides. They are on the east or south side of the first.
    #[inline(always)]
    fn join(&mut self, level: u8, quarters: [usize; 2], edges: Edges, visit: &mut impl Visit) {
        let perimeters = &self.levels[usize::from(level)];
        let first = perimeters[quarters[0]].side(edges.side);
        let second = perimeters[quarters[1]].side(edges.side.opposite());
        let is_all_background = first.stretches.is_empty() && second.stretches.is_empty();
        if is_all_background
            && first.background == second.background
            && self.pool.can_skip(first.background, second.background)
        {
            return;
        }
        let reversed = edges.reversed();
        self.pool.visit_side(first, second, edges, visit);
        self.pool.visit_side(second, first, reversed, visit);
    }

    /// Returns which quarter of its parent the square at `level` is, for the square that contains the last tile.
    fn quarter_at(&self, level: u8) -> usize {
        let [x, y] = self.last_tile.map(|coordinate| coordinate >> (self.z - level));
        Quarter::at(x, y).index()
    }

    /// Joins the four quarters at level `depth`, and merges their perimeters into one at the level above.
    fn finish_square(&mut self, visit: &mut impl Visit) {
        let level = self.depth;
        let half: u32 = 1 << (self.z - level);
        let [x, y] = self.last_tile.map(|coordinate| coordinate & !(2 * half - 1));
        let z = self.z;
        let east_edges =
            |row: u32| Edges { z, side: Side::East, across: x + half - 1..x + half, along: row..row + half };
        let south_edges =
            |column: u32| Edges { z, side: Side::South, across: y + half - 1..y + half, along: column..column + half };
        let [north_west, north_east, south_west, south_east] = Quarter::ALL.map(Quarter::index);
        self.join(level, [north_west, north_east], east_edges(y), visit);
        self.join(level, [south_west, south_east], east_edges(y + half), visit);
        self.join(level, [north_west, south_west], south_edges(x), visit);
        self.join(level, [north_east, south_east], south_edges(x + half), visit);
        self.depth -= 1;
        let quarter = self.quarter_at(self.depth);
        let (above, below) = self.levels.split_at_mut(level.into());
        above[usize::from(self.depth)][quarter].merge(&mut below[0], [x, y], half);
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
        let width: u32 = 1 << self.z;
        self.join(0, [0, 0], Edges { z: self.z, side: Side::East, across: width - 1..width, along: 0..width }, visit);
        self.levels.clear();
    }

    /// Follows the curve down to the square at `position` and `depth`, after finishing the squares that it has left.
    ///
    /// A position has two bits for each level, which choose one quarter of the square above. The next square usually
    /// differs from the last one in only a level or two, so this is much quicker than converting its id to an address.
    #[inline(always)]
    fn move_to(&mut self, position: u64, depth: u8, visit: &mut impl Visit) {
        let differing_bits = position ^ self.last_position;
        // The two positions have the same parent square if they differ only in the two bits of this level.
        while self.depth > 0 && differing_bits >> (2 * (self.z - self.depth)) > 0b11 {
            self.finish_square(visit);
        }
        for level in self.depth.max(1)..depth + 1 {
            let bit = self.z - level;
            let step = (position >> (2 * bit)) as usize % 4;
            let (quarter, orientation) = self.orientations[usize::from(level) - 1].quarter(step);
            self.orientations[usize::from(level)] = orientation;
            let [x, y] = self.last_tile.map(|coordinate| coordinate & !(1 << bit));
            self.last_tile = [x | quarter.column() << bit, y | quarter.row() << bit];
        }
        self.depth = depth;
        self.last_position = position;
    }

    /// Adds the square at `position` that is 2 to the power of `order` tiles wide, and visits the edges inside it.
    fn add_square(&mut self, position: u64, order: u8, tiles: TilesIndex, visit: &mut impl Visit) {
        self.move_to(position, self.z - order, visit);
        let quarter = self.quarter_at(self.depth);
        self.levels[usize::from(self.depth)][quarter].background = tiles;
        if self.pool.can_skip(tiles, tiles) || order == 0 {
            return;
        }
        let spans = self.last_tile.map(|coordinate| coordinate >> order << order..((coordinate >> order) + 1) << order);
        for side in [Side::East, Side::South] {
            // These are the east or south sides of all tiles of the square, except those in its last column or row.
            let all = &spans[side.axis()];
            let inner =
                Edges { z: self.z, side, across: all.start..all.end - 1, along: spans[1 - side.axis()].clone() };
            self.pool.visit_edges(tiles, tiles, &inner, visit);
            self.pool.visit_edges(tiles, tiles, &inner.reversed(), visit);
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
        let tiles = Some(self.pool.index(footprint, is_judged));
        while !ids.is_empty() {
            let position = ids.start - first_id(z);
            // A square has 4 to the power of `order` tiles. It must fit in the run, and start at a multiple of its
            // size.
            let aligned = position.trailing_zeros();
            let order = aligned.min((ids.end - ids.start).ilog2()) as u8 / 2;
            self.add_square(position, order, tiles, visit);
            ids.start += 1 << (2 * order);
        }
    }
}
