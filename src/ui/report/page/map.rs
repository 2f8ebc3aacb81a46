//! A small map that marks cells on the Earth, with insets to say where they are.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;

use super::place::degrees;
use crate::base::support::text::{counted, xml};
use crate::base::tile::{Address, Cell, MapPoint, TileGrid};

/// The side of the map, and of its inset, in the units of its SVG.
pub(super) const SIDE: f64 = 240.0;
const INSET_SIDE: f64 = 72.0;
/// The side of the world in `world.svg`.
const WORLD_SIDE: f64 = 2048.0;
/// The outline of the world is too coarse for a map that shows a smaller share of its width.
const MIN_OUTLINED_SPAN: f64 = 1.0 / 64.0;
/// The share of the world's width in the inset of the surrounding countries.
const REGION_SPAN: f64 = 1.0 / 16.0;
/// A mark is never drawn smaller, so one tile among millions still shows.
const MIN_MARK_SIDE: f64 = 5.0;
const MAX_TITLED: usize = 200;

/// Later kinds are drawn over earlier ones. A kind displays as its word in the legend and its class in the style sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum MarkKind {
    Changed,
    Added,
    Removed,
}

#[derive(Clone)]
pub(crate) struct Mark {
    pub cell: Cell,
    pub kind: MarkKind,
    /// Shown, with the place, when the mark is pointed at.
    pub title: String,
}

#[derive(Clone, Default)]
pub(crate) struct CellMap {
    pub marks: Vec<Mark>,
    /// Where there are tiles, drawn in grey under the marks.
    pub covered: Vec<Cell>,
}

/// A square, in shares of the world's width.
#[derive(Clone, Copy)]
pub(super) struct Square {
    pub left: f64,
    pub top: f64,
    pub side: f64,
}

impl Square {
    const WORLD: Self = Self { left: 0.0, top: 0.0, side: 1.0 };

    pub fn of(tile: Address) -> Self {
        let side = (-f64::from(tile.z)).exp2();
        Self { left: f64::from(tile.x) * side, top: f64::from(tile.y) * side, side }
    }

    /// As near to that centre as the world allows.
    fn centred(centre: MapPoint, side: f64) -> Self {
        let start = |at: f64| (at - side / 2.0).clamp(0.0, 1.0 - side);
        Self { left: start(centre.x), top: start(centre.y), side }
    }

    /// The south-west and the north-east corner of the box that holds all of these.
    fn corners(squares: &[Self]) -> [MapPoint; 2] {
        let range = |start: fn(&Self) -> f64| {
            let edges = squares.iter().flat_map(|square| [start(square), start(square) + square.side]);
            edges.minmax().into_option().unwrap_or((0.0, 1.0))
        };
        let (left, right) = range(|square| square.left);
        let (top, bottom) = range(|square| square.top);
        [MapPoint { x: left, y: bottom }, MapPoint { x: right, y: top }]
    }

    /// `lon,lat 7.3,43.6 to 7.5,43.8`.
    fn span(squares: &[Self]) -> String {
        let smallest = squares.iter().map(|square| square.side).fold(1.0, f64::min);
        let [low, high] = Self::corners(squares).map(|corner| degrees(corner, smallest / 10.0));
        format!("lon,lat {low} to {high}")
    }

    /// The square that holds all of these with some of their surroundings, as far as the world has it.
    fn around(squares: &[Self]) -> Self {
        let [low, high] = Self::corners(squares);
        let largest = squares.iter().map(|square| square.side).fold(0.0, f64::max);
        let side = (1.2 * (high.x - low.x).max(low.y - high.y)).max(3.0 * largest).min(1.0);
        Self::centred(MapPoint { x: low.x.midpoint(high.x), y: low.y.midpoint(high.y) }, side)
    }

    /// Its path data in a picture of `view` that is `picture_side` wide.
    fn path(self, view: Self, picture_side: f64, min_side: f64) -> String {
        let scale = picture_side / view.side;
        let side = (self.side * scale).max(min_side);
        let growth = (side - self.side * scale) / 2.0;
        let x = (self.left - view.left) * scale - growth;
        let y = (self.top - view.top) * scale - growth;
        format!("M{x:.1} {y:.1}h{side:.1}v{side:.1}h-{side:.1}z")
    }

    /// The countries, in a picture of this square that is `picture_side` wide.
    fn countries(self, picture_side: f64) -> String {
        let scale = picture_side / self.side;
        let x = -self.left * scale;
        let y = -self.top * scale;
        format!(r##"<use href="#world" transform="translate({x:.1} {y:.1}) scale({:.5})"/>"##, scale / WORLD_SIDE)
    }

    /// A small map of this square, with a box around `view`.
    fn inset(self, view: Self) -> String {
        let countries = self.countries(INSET_SIDE);
        let frame = format!(r#"<path class="view-box" d="{}"/>"#, view.path(self, INSET_SIDE, 5.0));
        format!(r#"<svg class="inset" viewBox="0 0 {INSET_SIDE} {INSET_SIDE}" role="img">{countries}{frame}</svg>"#)
    }
}

impl CellMap {
    pub(super) fn mark_grid(&mut self, grid: &TileGrid, kind: MarkKind) {
        self.marks.extend(grid.cells.iter().map(|&(cell, tiles)| Mark { cell, kind, title: counted(tiles, "tile") }));
    }

    pub(super) fn kinds(&self) -> BTreeSet<MarkKind> {
        self.marks.iter().map(|mark| mark.kind).collect()
    }

    fn view(&self) -> Square {
        let cells = self.marks.iter().map(|mark| &mark.cell).chain(&self.covered);
        Square::around(&cells.map(|cell| Square::of(cell.ancestor())).collect_vec())
    }

    /// What it shows, if that is too little of the world for the outline of the countries.
    pub(super) fn close_view(&self) -> Option<Square> {
        Some(self.view()).filter(|view| view.side < MIN_OUTLINED_SPAN)
    }

    /// The corners of the box around its marks, in degrees.
    pub(super) fn span(&self) -> String {
        Square::span(&self.marks.iter().map(|mark| Square::of(mark.cell.ancestor())).collect_vec())
    }

    fn draw_marks(&self, kind: MarkKind, view: Square) -> String {
        let marks = self.marks.iter().filter(|mark| mark.kind == kind);
        let path = |mark: &Mark, min_side: f64| Square::of(mark.cell.ancestor()).path(view, SIDE, min_side);
        if self.marks.len() > MAX_TITLED {
            let data = marks.map(|mark| path(mark, MIN_MARK_SIDE / 2.0)).join("");
            return format!(r#"<path class="{kind}" d="{data}"/>"#);
        }
        let titled = |mark: &Mark| {
            let tile = mark.cell.ancestor();
            let title = xml(&format!("{kind}: {} in {tile}, from {}", mark.title, Square::span(&[Square::of(tile)])));
            format!(r#"<path class="{kind}" d="{}"><title>{title}</title></path>"#, path(mark, MIN_MARK_SIDE))
        };
        marks.map(titled).join("")
    }

    /// A dot stands at each of `places`. It needs the page's style sheet, and the page's outline of the world.
    pub(super) fn to_svg(&self, backdrop: &str, places: &[MapPoint]) -> String {
        let view = self.view();
        let mut svg = format!(r#"<div class="map"><svg class="cells" viewBox="0 0 {SIDE} {SIDE}" role="img">"#);
        if view.side >= MIN_OUTLINED_SPAN {
            svg += &view.countries(SIDE);
        }
        svg += backdrop;
        let covered = self.covered.iter().map(|cell| Square::of(cell.ancestor()).path(view, SIDE, 1.0)).join("");
        let _ = write!(svg, r#"<path class="covered" d="{covered}"/>"#);
        svg.extend(self.kinds().into_iter().map(|kind| self.draw_marks(kind, view)));
        let scale = SIDE / view.side;
        let dot = |at: &MapPoint| format!("M{:.0} {:.0}h0", (at.x - view.left) * scale, (at.y - view.top) * scale);
        let dots = places.iter().map(dot).unique().join("");
        let _ = write!(svg, r#"<path class="listed" d="{dots}"/></svg><div class="insets">"#);
        if view.side < REGION_SPAN / 2.0 {
            let centre = MapPoint { x: view.left + view.side / 2.0, y: view.top + view.side / 2.0 };
            svg += &Square::centred(centre, REGION_SPAN).inset(view);
        }
        if view.side < 0.5 {
            svg += &Square::WORLD.inset(view);
        }
        svg + "</div></div>"
    }
}
