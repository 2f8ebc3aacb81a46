//! The defects that show only when tiles are seen together. Each is planted in the archive's own features.

use itertools::Itertools;

use super::edit::{TypedGeometry, extent_of, name_of, regular, remove_layer};
use super::plan::{ALL_IDS, Plan, Planted, Planting, TileEdit};
use super::search::TileSearch;
use crate::base::feature::rings::Polygons;
use crate::base::feature::{GeometryType, Paths, Point};
use crate::base::support::error::Result;
use crate::base::tile::{Address, Cell, Zooms, first_id, zoom_ids};
use crate::examine::verify::geometry::distance::covers;
use crate::examine::verify::pyramid::{Quarter, Side, child, neighbour, parent};
use crate::read::format::mvt::proto::{Layer, Tile};

/// Each side of a tile is divided into this many stretches. A seam is planted where polygons cover a whole stretch.
const STRETCHES: u32 = 16;
/// A tile is divided into this many rows and columns of blocks. A zoom gap is planted where polygons cover a whole
/// block.
const BLOCKS: u32 = 8;
/// How far a polygon must reach on both sides of an edge, as a fraction of the tile's width.
const SEAM_REACH: f64 = 1.0 / 1000.0;

/// A rectangle in coordinates that run from 0 to 1 across a tile.
#[derive(Clone, Copy)]
struct Patch {
    low: [f64; 2],
    high: [f64; 2],
}

impl Patch {
    fn block(column: u32, row: u32) -> Self {
        let corner = |step: u32| [column + step, row + step].map(|at| f64::from(at) / f64::from(BLOCKS));
        Self { low: corner(0), high: corner(1) }
    }

    /// Returns a thin rectangle that lies across the tile's edge, along one stretch of a side.
    fn astride(side: Side, stretch: u32) -> Self {
        let edge = if side.is_far() { 1.0 } else { 0.0 };
        let corner = |across: f64, step: u32| {
            let along = f64::from(stretch + step) / f64::from(STRETCHES);
            if side.axis() == 0 { [across, along] } else { [along, across] }
        };
        Self { low: corner(edge - SEAM_REACH, 0), high: corner(edge + SEAM_REACH, 1) }
    }

    /// Converts the rectangle from the coordinates of tile `from` to those of tile `to`, which may be at another zoom.
    fn moved(self, from: Address, to: Address) -> Self {
        let scale = (f64::from(to.z) - f64::from(from.z)).exp2();
        let moved = |[x, y]: [f64; 2]| {
            [(f64::from(from.x) + x) * scale - f64::from(to.x), (f64::from(from.y) + y) * scale - f64::from(to.y)]
        };
        Self { low: moved(self.low), high: moved(self.high) }
    }
}

/// The polygon features of one layer.
#[derive(Default)]
struct Ground {
    extent: f64,
    features: Vec<Paths>,
}

impl Ground {
    fn of(layer: &Layer) -> Self {
        let areas = layer.features.iter().filter_map(regular).filter(|shape| shape.kind == GeometryType::POLYGON);
        Self { extent: extent_of(layer) as f64, features: areas.map(|shape| shape.geometry.paths()).collect() }
    }

    fn in_tile(search: &TileSearch<'_>, tile: Address, name: &str) -> Result<Self> {
        Ok(search.layer(tile, name)?.as_ref().map(Self::of).unwrap_or_default())
    }

    /// Whether one feature certainly covers the whole patch: it covers a corner of the patch, and none of its edges
    /// comes near the patch. This code is there to test the rules, so it deliberately does not use their sampling.
    fn covers(&self, patch: Patch) -> bool {
        let [low, high] = [patch.low, patch.high].map(|corner| corner.map(|share| share * self.extent));
        let comes_near = |[a, b]: &[Point; 2]| {
            (0..2).all(|axis| a[axis].max(b[axis]) as f64 >= low[axis] && a[axis].min(b[axis]) as f64 <= high[axis])
        };
        self.features.iter().any(|paths| {
            !paths.iter().flat_map(|ring| ring.array_windows()).any(comes_near)
                && Polygons::of(paths).iter().any(|polygon| covers(&polygon, paths, low))
        })
    }
}

/// A layer of a tile that a defect can be planted in.
struct Site {
    tile: Address,
    layer: String,
}

impl Site {
    /// Returns the first layer that `fits` accepts, in the first tile that has one.
    fn find(search: &TileSearch<'_>, fits: impl Fn(Address, &Layer) -> Result<bool>) -> Result<Option<Self>> {
        search.first_tile(|entry, tile| {
            for layer in &tile.layers {
                if fits(entry.address(), layer)? {
                    return Ok(Some(Self { tile: entry.address(), layer: name_of(layer) }));
                }
            }
            Ok(None)
        })
    }

    fn planted(&self) -> Planted {
        Planted::in_tile(self.tile, Some(self.layer.clone()))
    }

    fn without_layer(self) -> TileEdit<'static> {
        TileEdit::Change(Box::new(move |tile| remove_layer(tile, &self.layer)))
    }
}

/// Returns the neighbours of a tile, except those across the antimeridian.
fn inner_neighbours(tile: Address) -> impl Iterator<Item = (Side, Address)> {
    let all = Side::ALL.into_iter().filter_map(move |side| Some((side, neighbour(tile, side)?)));
    // A step west or east has wrapped around if the column does not change in that direction.
    all.filter(move |&(side, other)| side.axis() == 1 || (other.x != tile.x && side.is_far() == (other.x > tile.x)))
}

/// Whether polygons of the layer continue into a neighbour across at least `sides` sides of the tile.
fn has_crossed_sides(search: &TileSearch<'_>, tile: Address, layer: &Layer, sides: usize) -> Result<bool> {
    let own = Ground::of(layer);
    let mut crossed = 0;
    for (side, other) in inner_neighbours(tile) {
        if let Some(stretch) = (0..STRETCHES).find(|&stretch| own.covers(Patch::astride(side, stretch)))
            && Ground::in_tile(search, other, &name_of(layer))?.covers(Patch::astride(side.opposite(), stretch))
        {
            crossed += 1;
            if crossed == sides {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Removes a layer that continues into a neighbour from one tile. The twin removes the whole tile, which also happens
/// at the border of an extract.
pub(super) fn seam(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let Some(site) = Site::find(search, |tile, layer| has_crossed_sides(search, tile, layer, 1))? else {
        return Ok(None);
    };
    let ids = site.tile.ids();
    let planted = site.planted();
    let edit = if planting == Planting::Twin { TileEdit::Remove } else { site.without_layer() };
    Ok(Some(Plan::new(ids, edit, planted)))
}

/// Whether the layer's polygons cover a block of the tile, and cover the same ground in the tile's parent and child.
fn is_covered_above_and_below(search: &TileSearch<'_>, tile: Address, layer: &Layer) -> Result<bool> {
    let own = Ground::of(layer);
    let mut blocks = (0..BLOCKS).cartesian_product(0..BLOCKS);
    let Some((column, row)) = blocks.find(|&(column, row)| own.covers(Patch::block(column, row))) else {
        return Ok(false);
    };
    let below = child(tile, Quarter::at(2 * column / BLOCKS, 2 * row / BLOCKS));
    for other in parent(tile).into_iter().chain([below]) {
        if !Ground::in_tile(search, other, &name_of(layer))?.covers(Patch::block(column, row).moved(tile, other)) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Removes a layer from a tile whose parent and child both have it. In the twin, the layer starts at the child's zoom.
pub(super) fn zoom_gap(search: &TileSearch<'_>, zooms: Zooms, planting: Planting) -> Result<Option<Plan<'static>>> {
    let between = search.narrowed(first_id(zooms.min + 1)..first_id(zooms.max));
    let Some(site) = Site::find(&between, |tile, layer| is_covered_above_and_below(search, tile, layer))? else {
        return Ok(None);
    };
    let ids = if planting == Planting::Twin { 0..zoom_ids(site.tile.z).end } else { site.tile.ids() };
    let planted = site.planted();
    Ok(Some(Plan::new(ids, site.without_layer(), planted)))
}

/// Removes a tile that polygons run into on every side. The twin also removes all later tiles of the zoom, so the gap
/// is open to the outside, like the border of an extract.
pub(super) fn missing_tile(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let site = Site::find(search, |tile, layer| has_crossed_sides(search, tile, layer, Side::ALL.len()))?;
    let Some(Site { tile, .. }) = site else { return Ok(None) };
    let ids = if planting == Planting::Twin { tile.id()..zoom_ids(tile.z).end } else { tile.ids() };
    Ok(Some(Plan::new(ids, TileEdit::Remove, Planted::in_tile(tile, None))))
}

/// Returns the paths of each regular line feature.
fn line_features(layer: &Layer) -> impl Iterator<Item = Paths> {
    let lines = layer.features.iter().filter_map(regular).filter(|shape| shape.kind == GeometryType::LINE);
    lines.map(|shape| shape.geometry.paths())
}

/// Whether a segment crosses one side of the tile, and stays between the two corners of that side.
fn crosses_side(segment: [Point; 2], side: Side, extent: i64) -> bool {
    let axis = side.axis();
    let is_beyond = segment.map(|point| if side.is_far() { point[axis] >= extent } else { point[axis] <= 0 });
    let is_between_corners = segment.iter().all(|point| (0..extent).contains(&point[1 - axis]));
    is_beyond[0] != is_beyond[1] && is_between_corners
}

fn has_line_across(layer: &Layer, side: Side) -> bool {
    let extent = extent_of(layer);
    line_features(layer).any(|paths| {
        let mut segments = paths.iter().flat_map(|line| line.array_windows());
        segments.any(|&segment| crosses_side(segment, side, extent))
    })
}

/// Whether lines of the layer enter the tile from its neighbours on two opposite sides.
fn has_lines_from_opposite_sides(search: &TileSearch<'_>, tile: Address, layer: &Layer) -> Result<bool> {
    let mut is_entered = [false; 4];
    for (side, other) in inner_neighbours(tile).filter(|&(side, _)| has_line_across(layer, side)) {
        let facing = search.layer(other, &name_of(layer))?;
        is_entered[side as usize] = facing.is_some_and(|it| has_line_across(&it, side.opposite()));
    }
    Ok(Side::ALL.into_iter().any(|side| is_entered[side as usize] && is_entered[side.opposite() as usize]))
}

/// Removes a layer from a tile that its lines enter from opposite sides. The twin removes it from the whole zoom.
pub(super) fn missing_layer(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let Some(site) = Site::find(search, |tile, layer| has_lines_from_opposite_sides(search, tile, layer))? else {
        return Ok(None);
    };
    let ids = if planting == Planting::Twin { zoom_ids(site.tile.z) } else { site.tile.ids() };
    let planted = site.planted();
    Ok(Some(Plan::new(ids, site.without_layer(), planted)))
}

/// Whether a line starts or ends in the buffer beyond one side of the tile.
fn has_line_ending_beyond(layer: &Layer, side: Side) -> bool {
    for paths in line_features(layer) {
        for end in paths.iter().flat_map(|line| [line[0], line[line.len() - 1]]) {
            let is_beyond = if side.is_far() { end[side.axis()] > extent_of(layer) } else { end[side.axis()] < 0 };
            if is_beyond {
                return true;
            }
        }
    }
    false
}

/// Whether the tile and one of its neighbours both have a line that ends beyond their shared edge.
fn has_buffered_lines(search: &TileSearch<'_>, tile: Address, layer: &Layer) -> Result<bool> {
    for (side, other) in inner_neighbours(tile).filter(|&(side, _)| has_line_ending_beyond(layer, side)) {
        if search.layer(other, &name_of(layer))?.is_some_and(|it| has_line_ending_beyond(&it, side.opposite())) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Removes the buffer from the lines of one layer, in every tile. The twin keeps a buffer of one unit.
pub(super) fn no_buffer(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let buffer = if planting == Planting::Twin { 1 } else { 0 };
    let Some(site) = Site::find(search, |tile, layer| has_buffered_lines(search, tile, layer))? else {
        return Ok(None);
    };
    let planted = Planted { cell: None, ..site.planted() };
    Ok(Some(Plan::change(ALL_IDS, move |tile| clamp_lines(tile, &site.layer, buffer), planted)))
}

/// Moves each vertex of a layer's lines so that it lies at most `buffer` units outside the tile.
fn clamp_lines(tile: &mut Tile, name: &str, buffer: i64) {
    for layer in tile.layers.iter_mut().filter(|layer| name_of(layer) == name) {
        let extent = extent_of(layer);
        for feature in &mut layer.features {
            if let Some(TypedGeometry { kind: GeometryType::LINE, mut geometry }) = regular(feature) {
                for coordinate in geometry.points.as_flattened_mut() {
                    *coordinate = (*coordinate).clamp(-buffer, extent + buffer);
                }
                feature.set_geometry(&geometry);
            }
        }
    }
}

/// Removes a layer from the maximum zoom. The twin also lowers the layer's `maxzoom` in `vector_layers` to match.
pub(super) fn layer_zooms(search: &TileSearch<'_>, zooms: Zooms, planting: Planting) -> Result<Option<Plan<'static>>> {
    let deepest = zooms.max;
    let declared = search.declared_layers();
    let fits = |tile: Address, layer: &Layer| {
        let name = name_of(layer);
        let is_declared = declared.iter().any(|it| it.name == name && it.max_zoom.is_some_and(|max| max >= deepest));
        match parent(tile) {
            Some(above) if is_declared => Ok(search.layer(above, &name)?.is_some()),
            _ => Ok(false),
        }
    };
    let Some(site) = Site::find(&search.narrowed(zoom_ids(deepest)), fits)? else { return Ok(None) };
    let mut metadata = search.archive.metadata()?;
    let entries = metadata.0.get_mut("vector_layers").and_then(|layers| layers.as_array_mut());
    for entry in entries.into_iter().flatten().filter(|entry| entry["id"] == site.layer) {
        entry["maxzoom"] = (deepest - 1).into();
    }
    let planted = Planted { cell: Some(Cell::whole(deepest)), ..site.planted() };
    let plan = Plan::new(zoom_ids(deepest), site.without_layer(), planted);
    Ok(Some(Plan { metadata: (planting == Planting::Twin).then_some(metadata), ..plan }))
}
