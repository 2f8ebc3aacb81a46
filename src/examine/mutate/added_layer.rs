//! The defects whose rules check a layer as a whole. Each is planted in a new layer, so that the result does not depend
//! on how many features the archive's own layers have.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde_json::json;

use super::edit::{plain_feature, point, polygon, remove_layer, segment, text};
use super::plan::{Plan, PlannedEdit, Planted, Planting, TileEdit};
use super::search::TileSearch;
use crate::base::feature::{Geometry, GeometryType, Point};
use crate::base::support::error::Result;
use crate::base::tile::{Address, Zooms, first_id};
use crate::examine::verify::pyramid::{Quarter, child, parent};
use crate::read::format::mvt::DEFAULT_EXTENT;
use crate::read::format::mvt::proto::{Feature, Layer, Tile};

const LAYER: &str = "planted";
const EXTENT: i64 = DEFAULT_EXTENT as i64;
const PIXEL: i64 = EXTENT / 512;
const BUFFER: i64 = 8 * PIXEL;
/// The op `world-band` needs a complete row of tiles, and looks for one up to this zoom.
const MAX_ZOOM_OF_BAND: u8 = 4;

/// A feature of the new layer. It has one attribute, `name`.
struct Thing {
    kind: GeometryType,
    geometry: Geometry,
    id: Option<u64>,
    name: String,
}

impl Thing {
    fn point(name: String, at: Point) -> Self {
        Self { kind: GeometryType::POINT, geometry: point(at), id: None, name }
    }

    fn line(name: String, from: Point, to: Point) -> Self {
        Self { kind: GeometryType::LINE, geometry: segment(from, to), id: None, name }
    }
}

fn new_layer(things: Vec<Thing>) -> Layer {
    let mut layer =
        Layer { name: Some(LAYER.into()), version: Some(2), extent: Some(DEFAULT_EXTENT), ..Layer::default() };
    layer.keys.push(b"name".to_vec());
    let mut rows = BTreeMap::new();
    for Thing { kind, geometry, id, name } in things {
        let row = *rows.entry(name).or_insert_with_key(|name| {
            text(name.clone()).write(layer.values.push_mut(Vec::new()));
            layer.values.len() as u32 - 1
        });
        layer.features.push(Feature { id, tags: vec![0, row], ..plain_feature(kind, &geometry) });
    }
    layer
}

/// Returns a plan that adds the layer to `tiles` and declares it in the metadata. `draw` returns the layer's features
/// for one of those tiles.
fn plan(search: &TileSearch<'_>, tiles: &[Address], draw: impl Fn(Address) -> Vec<Thing>) -> Result<Plan<'static>> {
    let mut parts = Vec::new();
    for tile in tiles.iter().copied().sorted_by_key(|tile| tile.id()) {
        let layer = new_layer(draw(tile));
        let add_layer = move |content: &mut Tile| {
            remove_layer(content, LAYER);
            content.layers.push(layer.clone());
        };
        parts.push(PlannedEdit { ids: tile.ids(), edit: TileEdit::Change(Box::new(add_layer)) });
    }
    let mut metadata = search.archive.metadata()?;
    if let Some(declared) = metadata.0.get_mut("vector_layers").and_then(|layers| layers.as_array_mut())
        && declared.iter().all(|layer| layer["id"] != LAYER)
    {
        declared.push(json!({"id": LAYER, "fields": {"name": "String"}}));
    }
    let planted = Planted::in_tile(tiles[0], Some(LAYER.into()));
    let planted = if tiles.len() == 1 { planted } else { Planted { cell: None, ..planted } };
    Ok(Plan { parts, metadata: Some(metadata), planted })
}

/// Returns the first group of tiles that are all in the archive. `group` returns the group that belongs to a tile.
fn find_tiles(search: &TileSearch<'_>, group: impl Fn(Address) -> Vec<Address>) -> Result<Option<Vec<Address>>> {
    if search.within.is_empty() {
        return Ok(None);
    }
    for entry in search.archive.entries(std::slice::from_ref(&search.within))? {
        let tiles = group(entry?.address());
        let entries: Vec<_> = tiles.iter().map(|&tile| search.archive.find(tile)).try_collect()?;
        if !tiles.is_empty() && entries.iter().all(Option::is_some) {
            return Ok(Some(tiles));
        }
    }
    Ok(None)
}

/// Plants a defect in the first group of tiles that the archive has. `draw` gets the group and one tile of it.
fn plant(
    search: &TileSearch<'_>,
    group: impl Fn(Address) -> Vec<Address>,
    draw: impl Fn(&[Address], Address) -> Vec<Thing>,
) -> Result<Option<Plan<'static>>> {
    let Some(tiles) = find_tiles(search, group)? else { return Ok(None) };
    plan(search, &tiles, |tile| draw(&tiles, tile)).map(Some)
}

fn alone(tile: Address) -> Vec<Address> {
    vec![tile]
}

/// Returns the tile and its parent, or nothing at zoom 0.
fn with_parent(tile: Address) -> Vec<Address> {
    match parent(tile) {
        Some(above) => vec![tile, above],
        None => Vec::new(),
    }
}

/// Returns the tile and its sibling in the same row, the western one first. Returns nothing at zoom 0.
fn side_by_side(tile: Address) -> Vec<Address> {
    if tile.z == 0 {
        return Vec::new();
    }
    vec![Address { x: tile.x & !1, ..tile }, Address { x: tile.x | 1, ..tile }]
}

fn whole_row(tile: Address) -> Vec<Address> {
    (0..1 << tile.z).map(|x| Address { x, ..tile }).collect()
}

/// Returns the four children of the tile's parent.
fn siblings(tile: Address) -> Vec<Address> {
    parent(tile).into_iter().flat_map(|above| Quarter::ALL.map(|quarter| child(above, quarter))).collect()
}

/// Returns one tile's piece of a line that crosses the edge between two sibling tiles. The line runs along `axis`, and
/// `offset` is its position on the other axis.
fn piece_across_edge(name: String, tile: Address, axis: usize, offset: i64) -> Thing {
    let is_first = [tile.x, tile.y][axis].is_multiple_of(2);
    let ends = if is_first { [EXTENT / 2, EXTENT + BUFFER] } else { [-BUFFER, EXTENT / 2] };
    let [from, to] = ends.map(|end| if axis == 0 { [end, offset] } else { [offset, end] });
    Thing::line(name, from, to)
}

/// Adds lines whose pieces miss each other by 8 pixels at the tile edges. In the twin, they miss by one pixel.
pub(super) fn line_seam(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let gap = if planting == Planting::Defect { 8 * PIXEL } else { PIXEL };
    plant(search, siblings, |_, tile| {
        // The shifted tiles alternate like the squares of a chessboard, so every edge has one of them on one side.
        let shift = if (tile.x + tile.y) % 2 == 0 { 0 } else { gap };
        let mut lines = Vec::new();
        for axis in 0..2 {
            for number in 1..=8 {
                lines.push(piece_across_edge(format!("Road {number}"), tile, axis, number * 400 + shift));
            }
        }
        lines
    })
}

/// Adds a line that has a different name in each of two tiles. In the twin the id differs too, so the pieces are two
/// separate lines that meet.
pub(super) fn attribute_seam(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    plant(search, side_by_side, |_, tile| {
        let number = u64::from(tile.x % 2) + 1;
        let id = if planting == Planting::Defect { 1 } else { number };
        vec![Thing { id: Some(id), ..piece_across_edge(format!("Road {number}"), tile, 0, EXTENT / 2) }]
    })
}

/// Adds points to a tile and its parent. In the child they lie further south, by 20 of the parent's pixels. In the
/// twin, the distance is 2 pixels.
pub(super) fn feature_jump(search: &TileSearch<'_>, zooms: Zooms, planting: Planting) -> Result<Option<Plan<'static>>> {
    let jump = if planting == Planting::Defect { 20 * PIXEL } else { 2 * PIXEL };
    let below_the_top = search.narrowed(first_id(zooms.min + 1)..search.within.end);
    plant(&below_the_top, with_parent, |tiles, tile| {
        let quarter = Quarter::at(tiles[0].x, tiles[0].y);
        let corner = [quarter.column(), quarter.row()].map(|half| i64::from(half) * EXTENT / 2);
        let place = |at: i64| if tile == tiles[0] { [2 * at, 2 * (at + jump)] } else { corner.map(|start| start + at) };
        (1..=8).map(|number| Thing::point(format!("Town {number}"), place(number * 200))).collect()
    })
}

/// Adds a polygon that is 4 pixels high and crosses a whole row of tiles. In the twin, it crosses only the western half
/// of the world.
pub(super) fn world_band(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    plant(&search.narrowed(0..first_id(MAX_ZOOM_OF_BAND + 1)), whole_row, |tiles, tile| {
        let world = tiles.len() as i64 * EXTENT;
        let east_end = if planting == Planting::Defect { world - PIXEL } else { world / 2 - 2 * BUFFER };
        let [west, east] =
            [PIXEL, east_end].map(|end| (end - i64::from(tile.x) * EXTENT).clamp(-BUFFER, EXTENT + BUFFER));
        if west >= east {
            return Vec::new();
        }
        let (north, south) = (EXTENT / 2, EXTENT / 2 + 4 * PIXEL);
        let geometry = polygon([vec![[west, north], [east, north], [east, south], [west, south]]]);
        vec![Thing { kind: GeometryType::POLYGON, geometry, id: None, name: "Lake".into() }]
    })
}

/// Adds 20 lines, each of them twice. In the twin, only two of the lines are repeated.
pub(super) fn duplicate_feature(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let copies = if planting == Planting::Defect { 20 } else { 2 };
    let line = |number: i64| Thing::line(format!("Road {number}"), [100, number * 100], [900, number * 100]);
    plant(search, alone, |_, _| (1..=20).chain(1..=copies).map(line).collect())
}

/// Adds exactly 100 points to each of four tiles. In the twin, the four tiles have 100, 101, 102 and 103 points.
pub(super) fn feature_cap(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    plant(search, siblings, |_, tile| {
        let more = if planting == Planting::Defect { 0 } else { Quarter::at(tile.x, tile.y).index() as i64 };
        (1..=100 + more).map(|number| Thing::point(format!("Shop {number} of {tile}"), [number * 30; 2])).collect()
    })
}

/// Adds eight names that are encoded as UTF-8 twice. In the twin, they are encoded once.
pub(super) fn garbled_text(search: &TileSearch<'_>, planting: Planting) -> Result<Option<Plan<'static>>> {
    let name = if planting == Planting::Defect { "ZÃ¼rich" } else { "Zürich" };
    plant(search, alone, |_, _| {
        (1..=8).map(|number| Thing::point(format!("{name} {number}"), [number * 400; 2])).collect()
    })
}
