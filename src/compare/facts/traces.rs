//! Reads the tiles around a gap in a build, and counts their features that lie in the gap. It also measures how much of
//! a place is still covered.
//!
//! A tile can be empty for a good reason, for example because its last road was rerouted. Nothing then leads into it.
//! If the tile was lost by accident, the roads of its neighbours still run into it, and the zooms above and below still
//! show what it should contain. Such features are its *traces*.

use std::cell::Cell as Counter;

use itertools::Itertools;

use super::{Fact, Unknown};
use crate::base::feature::{Geometry, GeometryType, Point};
use crate::base::support::error::Result;
use crate::base::tile::{Address, Cell, Ids};
use crate::read::archive::{Archive, Reader};
use crate::read::format::mvt::{Fault, Layer};
use crate::snapshot::census::{TILE_AREA, inside_share};

/// After this many tiles have been read, no more gaps are examined.
const MAX_TILES_READ: usize = 4096;
/// A gap is examined only if it is no larger than a tile whose zoom is this much lower.
const MAX_LEVELS: u8 = 4;
/// Coordinates are compared on a grid that has this many units across one tile.
const GRID: i64 = 1 << 16;
/// How many sample points there are along each side of a tile.
const SAMPLES: usize = 64;
/// A tile of another zoom rounds its coordinates differently, so its features must lie this far inside the gap.
const MARGIN: i64 = GRID / 64;

/// How many features lie in a gap, by the kind of tile in which they were found.
#[derive(Clone, Copy, Default)]
pub(crate) struct Traces {
    /// The features of the tiles that share an edge with the gap.
    pub beside: u64,
    /// The features of the parent tile. They are counted only if the gap is one tile that lacks every layer.
    pub above: u64,
    /// The features of the four child tiles. They are counted only if the gap is one tile that lacks every layer.
    pub below: u64,
}

/// A gap, and the layer that it lacks. If no layer is given, the gap lacks every layer.
#[derive(Clone, Copy)]
struct LayerGap<'a> {
    cell: Cell,
    layer: Option<&'a [u8]>,
}

impl LayerGap<'_> {
    /// The width of the gap, in tiles.
    fn side(self) -> i64 {
        1 << (self.cell.z - self.cell.level)
    }

    /// The column and the row of the gap's top left tile.
    fn corner(self) -> Point {
        let Address { x, y, .. } = self.cell.ancestor();
        [x, y].map(|coordinate| i64::from(coordinate) * self.side())
    }

    /// The tiles that share an edge with the gap. For one tile that lacks every layer, its parent and its children are
    /// included too.
    fn surrounding_tiles(self) -> Vec<Address> {
        let z = i64::from(self.cell.z);
        let [x, y] = self.corner();
        let side = self.side();
        let mut tiles = Vec::new();
        for step in 0..side {
            tiles.extend([
                [z, x - 1, y + step],
                [z, x + side, y + step],
                [z, x + step, y - 1],
                [z, x + step, y + side],
            ]);
        }
        if side == 1 && self.layer.is_none() {
            tiles.push([z - 1, x / 2, y / 2]);
            tiles.extend((0..4).map(|quarter| [z + 1, 2 * x + quarter % 2, 2 * y + quarter / 2]));
        }
        tiles.into_iter().filter_map(|[z, x, y]| Address::new(z, x, y).ok()).collect()
    }

    /// Converts a point of a tile to units of [`GRID`], measured from the gap's corner.
    fn locate(self, point: Point, tile: Address, extent: u32) -> Point {
        let scale = 2_f64.powi(i32::from(self.cell.z) - i32::from(tile.z));
        let origin = [tile.x, tile.y];
        [0, 1].map(|axis| {
            let in_tiles = f64::from(origin[axis]) + point[axis] as f64 / f64::from(extent.max(1));
            ((in_tiles * scale - self.corner()[axis] as f64) * GRID as f64).clamp(-1e15, 1e15) as i64
        })
    }

    /// Whether a feature of `tile` has a vertex in the gap. For a tile beside the gap, a segment that crosses the gap
    /// also counts.
    fn contains(self, geometry: &Geometry, kind: GeometryType, tile: Address, extent: u32) -> bool {
        let width = self.side() * GRID;
        let located = |point: &Point| self.locate(*point, tile, extent);
        let is_beside = tile.z == self.cell.z;
        let inside = match kind {
            _ if !is_beside => MARGIN..=width - MARGIN,
            GeometryType::POINT => 1..=width - 1,
            // A line that was cut without a buffer ends on the edge.
            _ => 0..=width,
        };
        if geometry.points.iter().map(located).any(|point| point.iter().all(|it| inside.contains(it))) {
            return true;
        }
        if !is_beside || kind == GeometryType::POINT {
            return false;
        }
        geometry.paths().iter().any(|path| {
            let closing = if kind == GeometryType::POLYGON { path.first() } else { None };
            let mut segments = path.iter().chain(closing).map(located).tuple_windows();
            segments.any(|(from, to)| inside_share(from, to, width) > 0.0)
        })
    }

    /// Counts the features of one tile that lie in the gap.
    fn count_features(self, bytes: &[u8], tile: Address) -> Result<u64, Fault> {
        let mut count = 0;
        let mut geometry = Geometry::default();
        for layer in Layer::all(bytes)?.iter().filter(|layer| self.layer.is_none_or(|name| name == layer.name())) {
            for index in 0..layer.features.len() {
                let kind = layer.feature(index, &mut geometry)?.kind();
                count += u64::from(self.contains(&geometry, kind, tile, layer.extent()));
            }
        }
        Ok(count)
    }
}

/// Returns which of a tile's 64 by 64 sample points a polygon feature covers. Each `u64` is a row, with a bit for each
/// point.
fn covered_samples(geometry: &Geometry, extent: u32) -> [u64; SAMPLES] {
    let scale = SAMPLES as f64 / f64::from(extent.max(1));
    let mut rows = [0; SAMPLES];
    for ring in geometry.paths().iter() {
        // Sample points lie at whole numbers of these coordinates.
        let corners = ring.iter().chain(ring.first()).map(|point| point.map(|it| it as f64 * scale - 0.5));
        for ([x0, y0], [x1, y1]) in corners.tuple_windows() {
            let [first, end] = [y0.min(y1), y0.max(y1)].map(|y| (y.ceil() as usize).min(SAMPLES));
            for (row, samples) in (first..end).zip(&mut rows[first..end]) {
                // Each edge that crosses a row turns the samples to its right from outside to inside, or back.
                let crossing = x0 + (x1 - x0) * (row as f64 - y0) / (y1 - y0);
                *samples ^= u64::MAX.checked_shl(crossing.ceil() as u32).unwrap_or(0);
            }
        }
    }
    rows
}

/// The area of a tile that the polygons of one layer cover.
fn covered_area(bytes: &[u8], name: &[u8]) -> Result<u64, Fault> {
    let mut rows = [0_u64; SAMPLES];
    let mut geometry = Geometry::default();
    for layer in Layer::all(bytes)?.iter().filter(|layer| layer.name() == name) {
        for index in 0..layer.features.len() {
            if layer.feature(index, &mut geometry)?.kind() == GeometryType::POLYGON {
                for (row, more) in rows.iter_mut().zip(covered_samples(&geometry, layer.extent())) {
                    *row |= more;
                }
            }
        }
    }
    let samples: u64 = rows.iter().map(|row| u64::from(row.count_ones())).sum();
    Ok(samples * TILE_AREA / (SAMPLES * SAMPLES) as u64)
}

/// Whether a tile has anything inside its own square, and not only in its buffer. A tile that cannot be decoded counts
/// as having content.
pub(crate) fn has_content_inside(bytes: &[u8], tile: Address) -> bool {
    let own_square = LayerGap { cell: Cell::of_tile(tile), layer: None };
    let Ok(layers) = Layer::all(bytes) else { return true };
    !matches!(own_square.count_features(bytes, tile), Ok(0))
        || layers.iter().any(|layer| !matches!(covered_area(bytes, layer.name()), Ok(0)))
}

/// Reads tiles of the new build on demand, up to a limit.
pub(crate) struct TraceFinder<'a> {
    /// The new build, if it is available.
    archive: Option<&'a Archive>,
    tiles_read: Counter<usize>,
}

impl<'a> TraceFinder<'a> {
    pub fn new(archive: Option<&'a Archive>) -> Self {
        Self { archive, tiles_read: Counter::new(0) }
    }

    /// The archive, unless the cell is too large or too many tiles have been read.
    fn archive_for(&self, cell: Cell) -> Option<&'a Archive> {
        let is_affordable = cell.z - cell.level <= MAX_LEVELS && self.tiles_read.get() < MAX_TILES_READ;
        if is_affordable { self.archive } else { None }
    }

    /// Returns the area of a cell that a layer's polygons cover. Where polygons overlap, the area counts once.
    pub fn covered_area(&self, cell: Cell, layer: &[u8]) -> Result<Fact<u64>> {
        let Some(archive) = self.archive_for(cell) else { return Ok(Fact::Unknown(Unknown::NoTiles)) };
        let mut area = 0;
        let mut reader = Reader::new(archive);
        for entry in archive.entries(&[cell.ids()])? {
            let entry = entry?;
            let covered = covered_area(reader.tile(&entry)?, layer).map_err(|it| archive.tile_refusal(&entry, it))?;
            area += covered * entry.tiles();
            self.tiles_read.set(self.tiles_read.get() + 1);
        }
        Ok(Fact::Known(area))
    }

    /// Counts the traces of one layer in a cell, or of all layers if none is given.
    pub fn find(&self, cell: Cell, layer: Option<&[u8]>) -> Result<Fact<Traces>> {
        let Some(archive) = self.archive_for(cell) else { return Ok(Fact::Unknown(Unknown::NoTiles)) };
        let gap = LayerGap { cell, layer };
        let wanted: Vec<Ids> =
            gap.surrounding_tiles().into_iter().map(Address::ids).sorted_by_key(|ids| ids.start).collect();
        self.tiles_read.set(self.tiles_read.get() + wanted.len());
        let mut traces = Traces::default();
        let mut reader = Reader::new(archive);
        for entry in archive.entries(&wanted)? {
            let entry = entry?;
            let bytes = reader.tile(&entry)?;
            for tile in entry.ids().map(Address::from_id) {
                let count = gap.count_features(bytes, tile).map_err(|fault| archive.tile_refusal(&entry, fault))?;
                match tile.z.cmp(&cell.z) {
                    std::cmp::Ordering::Less => traces.above += count,
                    std::cmp::Ordering::Equal => traces.beside += count,
                    std::cmp::Ordering::Greater => traces.below += count,
                }
            }
        }
        Ok(Fact::Known(traces))
    }
}
