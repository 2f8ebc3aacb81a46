//! Makes vector tiles that shade where the archives differ, at the tile's own zoom and at all higher zooms. So a change
//! at a high zoom is visible when the map is zoomed out.

use std::collections::BTreeMap;

use itertools::Itertools;
use prost::Message;

use super::index::{ChangeIndex, GroupFilter};
use crate::base::feature::{Command, CommandId, Geometry, GeometryType, Point};
use crate::base::tile::{Address, Cell, MAX_ZOOM, overlap};
use crate::read::format::mvt::{DEFAULT_EXTENT, proto};

/// A tile is shaded in squares that are the tiles this many zooms higher. Each is 16 pixels wide, so it is easy to see.
const GRID_LEVELS: u8 = 5;

/// Returns the name of the layer that shades a family of groups.
fn shade(family: &'static str) -> &'static str {
    if matches!(family, "added" | "removed") { family } else { "changed" }
}

/// Combines two shades that apply to the same square.
fn blend(one: &'static str, other: &'static str) -> &'static str {
    if one == other { one } else { "changed" }
}

/// Returns the shade of each shaded square of a tile, by the square's position along the Hilbert curve. The curve
/// visits the parts of a tile in the same order at every zoom, so a range of tile ids maps to a range of squares.
fn shaded_squares(index: &ChangeIndex, filter: &GroupFilter, tile: Address, levels: u8) -> BTreeMap<u64, &'static str> {
    let shades = index.by_group_set(filter, |families| families.map(shade).reduce(blend));
    let mut squares = BTreeMap::<u64, &str>::new();
    for cell in (tile.z..=MAX_ZOOM).filter(|&z| filter.takes_zoom(z)).filter_map(|z| Cell::under(tile, z)) {
        let ids = cell.ids();
        // At this zoom the tile contains 4^(cell.z - tile.z) tiles, and it is divided into 4^levels squares.
        let square_of = |id: u64| (u128::from(id - ids.start) << (2 * levels) >> (2 * (cell.z - tile.z))) as u64;
        let squares_per_tile = square_of(ids.start + 1).max(1);
        let first = index.runs.partition_point(|run| run.ids.end <= ids.start);
        for run in index.runs[first..].iter().take_while(|run| run.ids.start < ids.end) {
            let Some(name) = shades[run.group_set] else { continue };
            let part = overlap(&run.ids, &ids);
            for square in square_of(part.start)..square_of(part.end - 1) + squares_per_tile {
                squares.entry(square).and_modify(|known| *known = blend(known, name)).or_insert(name);
            }
        }
    }
    squares
}

fn feature(kind: GeometryType, geometry: &Geometry) -> proto::Feature {
    let mut feature = proto::Feature { kind: Some(kind.0), ..proto::Feature::default() };
    feature.set_geometry(geometry);
    feature
}

/// Returns a layer with the squares as one polygon feature, and the edges that they do not share as one line feature.
fn layer(name: &str, corners: &[Point], side: i64) -> proto::Layer {
    let line_to = |count| Command { id: CommandId::Line, count };
    let mut fill = Geometry::default();
    let mut edges = Vec::new();
    for &[x, y] in corners {
        let ring = [[x, y], [x + side, y], [x + side, y + side], [x, y + side]];
        fill.commands.extend([Command::MOVE, line_to(3), Command::CLOSE]);
        fill.points.extend(ring);
        edges.extend(ring.into_iter().circular_tuple_windows().map(|(from, to)| [from.min(to), from.max(to)]));
    }
    let mut outline = Geometry::default();
    for (_, edge) in edges.into_iter().sorted_unstable().dedup_with_count().filter(|(count, _)| *count == 1) {
        outline.commands.extend([Command::MOVE, line_to(1)]);
        outline.points.extend(edge);
    }
    proto::Layer {
        name: Some(name.into()),
        features: vec![feature(GeometryType::POLYGON, &fill), feature(GeometryType::LINE, &outline)],
        extent: Some(DEFAULT_EXTENT),
        version: Some(2),
        ..proto::Layer::default()
    }
}

/// Returns the shading of one tile as MVT, with a layer for each shade.
pub(super) fn tile(index: &ChangeIndex, filter: &GroupFilter, tile: Address) -> Vec<u8> {
    let levels = GRID_LEVELS.min(MAX_ZOOM - tile.z);
    let first_id = Cell::under(tile, tile.z + levels).expect("that zoom is within the limit").ids().start;
    let side = i64::from(DEFAULT_EXTENT >> levels);
    let mut corners = BTreeMap::<&str, Vec<Point>>::new();
    for (square, name) in shaded_squares(index, filter, tile, levels) {
        let address = Address::from_id(first_id + square);
        let column = i64::from(address.x - (tile.x << levels));
        let row = i64::from(address.y - (tile.y << levels));
        corners.entry(name).or_default().push([column * side, row * side]);
    }
    proto::Tile { layers: corners.iter().map(|(name, corners)| layer(name, corners, side)).collect() }.encode_to_vec()
}
