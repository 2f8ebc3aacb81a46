//! A small map that marks cells on the Earth, with an inset of the world to say where they are.

use std::collections::BTreeSet;
use std::fmt::Write;

use itertools::Itertools;

use crate::support::text::{counted, xml};
use crate::tile::{Address, Cell, TileGrid};

/// The side of the map, and of its inset, in the units of its SVG.
const SIDE: f64 = 240.0;
const INSET_SIDE: f64 = 72.0;
/// The side of the world in `world.svg`.
const WORLD_SIDE: f64 = 2048.0;
/// The outline of the world is too coarse for a map that shows a smaller share of its width.
const MIN_OUTLINED_SPAN: f64 = 1.0 / 64.0;
/// A mark is never drawn smaller, so one tile among millions still shows.
const MIN_MARK_SIDE: f64 = 5.0;
const MAX_TITLED: usize = 200;

/// Later kinds are drawn over earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MarkKind {
    Changed,
    Added,
    Removed,
}

impl MarkKind {
    /// Its word in the legend, and its class in the style sheet.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::Added => "added",
            Self::Removed => "removed",
        }
    }
}

pub(crate) struct Mark {
    pub cell: Cell,
    pub kind: MarkKind,
    /// Shown, with the place, when the mark is pointed at.
    pub title: String,
}

#[derive(Default)]
pub(crate) struct CellMap {
    pub marks: Vec<Mark>,
    /// Where there are tiles, drawn in grey under the marks.
    pub covered: Vec<Cell>,
}

/// A square, in shares of the world's width.
#[derive(Clone, Copy)]
struct Square {
    left: f64,
    top: f64,
    side: f64,
}

impl Square {
    const WORLD: Self = Self { left: 0.0, top: 0.0, side: 1.0 };

    fn of(tile: Address) -> Self {
        let side = (-f64::from(tile.z)).exp2();
        Self { left: f64::from(tile.x) * side, top: f64::from(tile.y) * side, side }
    }

    /// The square that holds all of these with some of their surroundings, as far as the world has it.
    fn around(squares: &[Self]) -> Self {
        let range = |start: fn(&Self) -> f64| {
            let edges = squares.iter().flat_map(|square| [start(square), start(square) + square.side]);
            edges.minmax().into_option().unwrap_or((0.0, 1.0))
        };
        let (left, right) = range(|square| square.left);
        let (top, bottom) = range(|square| square.top);
        let largest = squares.iter().map(|square| square.side).fold(0.0, f64::max);
        let side = (1.2 * (right - left).max(bottom - top)).max(5.0 * largest).min(1.0);
        let centred = |low: f64, high: f64| ((low + high - side) / 2.0).clamp(0.0, 1.0 - side);
        Self { left: centred(left, right), top: centred(top, bottom), side }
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

    /// A point, given in shares of the square, as `43.7°N 7.4°E`. A small square gets more digits.
    fn place(self, x: f64, y: f64) -> String {
        let (lon, lat) = Address::lon_lat(self.left + x * self.side, self.top + y * self.side);
        let digits = (-(self.side * 36.0).log10()).ceil().clamp(0.0, 6.0) as usize;
        let north_south = if lat < 0.0 { 'S' } else { 'N' };
        let east_west = if lon < 0.0 { 'W' } else { 'E' };
        format!("{:.digits$}°{north_south} {:.digits$}°{east_west}", lat.abs(), lon.abs())
    }
}

/// The centre of a tile, as `43.7°N 7.4°E`.
pub(super) fn place_of(tile: Address) -> String {
    Square::of(tile).place(0.5, 0.5)
}

impl CellMap {
    pub fn of_grid(grid: &TileGrid, kind: MarkKind) -> Self {
        let mark = |&(cell, tiles): &(Cell, u64)| Mark { cell, kind, title: counted(tiles, "tile") };
        Self { marks: grid.cells.iter().map(mark).collect(), covered: Vec::new() }
    }

    pub(super) fn kinds(&self) -> BTreeSet<MarkKind> {
        self.marks.iter().map(|mark| mark.kind).collect()
    }

    fn view(&self) -> Square {
        let cells = self.marks.iter().map(|mark| &mark.cell).chain(&self.covered);
        Square::around(&cells.map(|cell| Square::of(cell.ancestor())).collect_vec())
    }

    /// `from 43.6°N 7.3°E to 43.8°N 7.5°E`.
    pub(super) fn corners(&self) -> String {
        let view = self.view();
        format!("{} to {}", view.place(0.0, 1.0), view.place(1.0, 0.0))
    }

    fn draw_marks(&self, kind: MarkKind, view: Square) -> String {
        let class = kind.name();
        let marks = self.marks.iter().filter(|mark| mark.kind == kind);
        let path = |mark: &Mark, min_side: f64| Square::of(mark.cell.ancestor()).path(view, SIDE, min_side);
        if self.marks.len() > MAX_TITLED {
            let data = marks.map(|mark| path(mark, MIN_MARK_SIDE / 2.0)).join("");
            return format!(r#"<path class="{class}" d="{data}"/>"#);
        }
        let titled = |mark: &Mark| {
            let tile = mark.cell.ancestor();
            let title = xml(&format!("{class}: {} in {tile}, at {}", mark.title, place_of(tile)));
            format!(r#"<path class="{class}" d="{}"><title>{title}</title></path>"#, path(mark, MIN_MARK_SIDE))
        };
        marks.map(titled).join("")
    }

    /// It needs the page's style sheet, and the page's outline of the world.
    pub(super) fn to_svg(&self) -> String {
        let view = self.view();
        let covered = self.covered.iter().map(|cell| Square::of(cell.ancestor()).path(view, SIDE, 1.0)).join("");
        let mut svg = format!(r#"<div class="map"><svg class="cells" viewBox="0 0 {SIDE} {SIDE}" role="img">"#);
        if view.side >= MIN_OUTLINED_SPAN {
            svg += &view.countries(SIDE);
        }
        let _ = write!(svg, r#"<path class="covered" d="{covered}"/>"#);
        svg.extend(self.kinds().into_iter().map(|kind| self.draw_marks(kind, view)));
        svg += "</svg>";
        if view.side < 0.5 {
            let _ = write!(svg, r#"<svg class="inset" viewBox="0 0 {INSET_SIDE} {INSET_SIDE}" role="img">"#);
            svg += &Square::WORLD.countries(INSET_SIDE);
            let _ = write!(svg, r#"<path class="view-box" d="{}"/></svg>"#, view.path(Square::WORLD, INSET_SIDE, 5.0));
        }
        svg + "</div>"
    }
}
