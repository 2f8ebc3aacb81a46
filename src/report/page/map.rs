//! A small map of one zoom: where tiles changed, over where there are tiles.

use itertools::Itertools;

use crate::support::text::counted;
use crate::tile::{Address, Cell, TileGrid};

const SIDE: f64 = 240.0;
/// A changed cell is never drawn smaller, so one tile among millions still shows.
const LEAST_MARK: f64 = 5.0;
const MAX_TITLED: usize = 200;

/// Left, top and side, as shares of the world's width.
fn square(cell: &Cell) -> [f64; 3] {
    let Address { x, y, .. } = cell.ancestor();
    let side = (-f64::from(cell.level)).exp2();
    [f64::from(x) * side, f64::from(y) * side, side]
}

pub(super) fn draw(changes: &TileGrid, coverage: Option<&TileGrid>) -> String {
    let covered = coverage.map_or(&[][..], |grid| &grid.cells);
    let squares = || changes.cells.iter().chain(covered).map(|(cell, _)| square(cell));
    let [(left, right), (top, bottom)] = [0, 1].map(|axis| {
        squares()
            .fold((1.0_f64, 0.0_f64), |(low, high), square| (low.min(square[axis]), high.max(square[axis] + square[2])))
    });
    let span = (right - left).max(bottom - top);
    let [left, top] = [left + right, top + bottom].map(|edges| ((edges - span) / 2.0).min(1.0 - span).max(0.0));
    let path = |cell: &Cell, least: f64| {
        let [x, y, side] = square(cell);
        let x = (x - left) / span * SIDE;
        let y = (y - top) / span * SIDE;
        let side = side / span * SIDE;
        let grown = (least - side).max(0.0) / 2.0;
        let size = side.max(least);
        format!("M{:.1} {:.1}h{size:.1}v{size:.1}h-{size:.1}z", x - grown, y - grown)
    };
    let titled = |(cell, tiles): &(Cell, u64)| {
        let [x, y, side] = square(cell);
        let mark = path(cell, LEAST_MARK);
        let (lon, lat) = Address::lon_lat(x + side / 2.0, y + side / 2.0);
        format!(
            "<path class=\"changed\" d=\"{mark}\"><title>{} in {}, at {lon:.4},{lat:.4}</title></path>",
            counted(*tiles, "tile"),
            cell.ancestor()
        )
    };
    let marks = match changes.cells.len() {
        ..=MAX_TITLED => changes.cells.iter().map(titled).join(""),
        _ => format!(
            "<path class=\"changed\" d=\"{}\"/>",
            changes.cells.iter().map(|(cell, _)| path(cell, LEAST_MARK / 2.0)).join("")
        ),
    };
    let (west, north) = Address::lon_lat(left, top);
    let (east, south) = Address::lon_lat(left + span, top + span);
    let degrees = |value: f64, [plus, minus]: [char; 2]| {
        format!("{:.*}°{}", if span < 0.01 { 3 } else { 1 }, value.abs(), if value < 0.0 { minus } else { plus })
    };
    format!(
        "<svg viewBox=\"-74 -6 320 266\" role=\"img\"><rect class=\"frame\" width=\"240\" height=\"240\"/><path class=\"covered\" d=\"{}\"/>{marks}\
         <text x=\"0\" y=\"255\">{}</text><text x=\"240\" y=\"255\" text-anchor=\"end\">{}</text>\
         <text x=\"-5\" y=\"9\" text-anchor=\"end\">{}</text><text x=\"-5\" y=\"240\" text-anchor=\"end\">{}</text></svg>",
        covered.iter().map(|(cell, _)| path(cell, 1.0)).join(""),
        degrees(west, ['E', 'W']),
        degrees(east, ['E', 'W']),
        degrees(north, ['N', 'S']),
        degrees(south, ['N', 'S']),
    )
}
