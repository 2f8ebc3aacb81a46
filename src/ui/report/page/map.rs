//! A small map that marks cells on the Earth, with insets to say where they are.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use itertools::Itertools;

use super::place::degrees;
use super::tile::ListedPlace;
use crate::base::support::text::{counted, shorten, xml};
use crate::base::tile::{Address, Cell, MapPoint, TileGrid};
use crate::snapshot::store::Changes;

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
/// A point counts as a square of this side when the view is chosen. That is about 10 km at the equator.
const POINT_SPAN: f64 = 1.0 / 4096.0;
const MAX_NAME_LENGTH: usize = 24;
/// The room that a name takes on the map. The style sheet sets its size.
const LETTER_WIDTH: f64 = 5.0;
const NAME_HEIGHT: f64 = 11.0;

/// Later kinds are drawn over earlier ones. A kind displays as its word in the legend and its class in the style sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum MarkKind {
    Changed,
    Added,
    Removed,
}

pub(super) struct Mark {
    cell: Cell,
    kind: MarkKind,
    /// Shown, with the place, when the mark is pointed at.
    title: String,
    /// A bit for each of the page's topics that its tiles have. It is 0 if they are not known.
    topics: u128,
}

impl Mark {
    pub fn new(cell: Cell, kind: MarkKind, title: String) -> Self {
        Self { cell, kind, title, topics: 0 }
    }
}

/// A marked point, with its name beside it.
pub(super) struct PointMark {
    pub at: MapPoint,
    pub kind: MarkKind,
    pub name: String,
    pub title: String,
}

#[derive(Default)]
pub(super) struct CellMap {
    pub marks: Vec<Mark>,
    pub points: Vec<PointMark>,
    /// Where there are tiles, drawn in grey under the marks.
    pub covered: Vec<Cell>,
}

/// What a map shows besides its marks.
pub(super) struct MapExtras<'a> {
    pub backdrop: &'a str,
    pub place_names: &'a str,
    /// Each of these gets a dot.
    pub listed: Vec<&'a ListedPlace>,
}

/// The box that a name takes on a map.
struct NameBox {
    x: f64,
    y: f64,
    width: f64,
}

/// Writes names on a map, and leaves out each that would cover an earlier one.
#[derive(Default)]
pub(super) struct Names {
    boxes: Vec<NameBox>,
    pub svg: String,
}

impl Names {
    pub fn count(&self) -> usize {
        self.boxes.len()
    }

    /// Centres the name on a position in the map's units, as far as the map's edges allow.
    pub fn add(&mut self, name: &str, x: f64, y: f64) {
        let name = shorten(name, MAX_NAME_LENGTH);
        let width = LETTER_WIDTH * name.chars().count() as f64;
        let x = x.clamp(width / 2.0, SIDE - width / 2.0);
        let y = y.clamp(NAME_HEIGHT / 2.0, SIDE - NAME_HEIGHT / 2.0);
        let overlaps =
            |other: &NameBox| (other.x - x).abs() < other.width.midpoint(width) && (other.y - y).abs() < NAME_HEIGHT;
        if !self.boxes.iter().any(overlaps) {
            self.boxes.push(NameBox { x, y, width });
            let _ = write!(self.svg, r#"<text x="{x:.0}" y="{y:.0}">{}</text>"#, xml(&name));
        }
    }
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

    /// Where a point lies on a map of this square, in the map's units.
    pub fn position(self, point: MapPoint) -> [f64; 2] {
        [point.x - self.left, point.y - self.top].map(|offset| offset * SIDE / self.side)
    }

    pub fn overlaps(self, other: Self) -> bool {
        let overlap = |own: f64, others: f64| own < others + other.side && others < own + self.side;
        overlap(self.left, other.left) && overlap(self.top, other.top)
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

/// Each topic has a path of its own, which the filter can hide.
fn draw_dots(places: &[&ListedPlace], view: Square) -> String {
    let mut by_topic = BTreeMap::<_, BTreeSet<String>>::new();
    for place in places {
        let [x, y] = view.position(place.at);
        by_topic.entry(&place.topic).or_default().insert(format!("M{x:.0} {y:.0}h0"));
    }
    let mut svg = String::new();
    for (topic, dots) in by_topic {
        let about = format!(r#"data-name="{}" data-family="{}""#, xml(&topic.layer), topic.family);
        let _ = write!(svg, r#"<path class="listed" {about} d="{}"/>"#, dots.iter().join(""));
    }
    svg
}

impl CellMap {
    /// Marks the tiles of one zoom that changed, came or went.
    pub fn mark_changes(&mut self, changes: &Changes, z: u8) {
        let grids = &changes.grids;
        let kinds =
            [(&grids.changed, MarkKind::Changed), (&grids.added, MarkKind::Added), (&grids.removed, MarkKind::Removed)];
        for (grids, kind) in kinds {
            for &(cell, tiles) in grids.0.get(&z).into_iter().flat_map(|grid| &grid.cells) {
                self.marks.push(Mark::new(cell, kind, counted(tiles, "tile")));
            }
        }
    }

    /// Gives the topic with this index to each mark that overlaps the grid, which must be of the marks' zoom.
    pub fn set_topic(&mut self, index: usize, grid: &TileGrid) {
        for mark in &mut self.marks {
            let ids = mark.cell.ids();
            let first = grid.cells.partition_point(|(cell, _)| cell.ids().end <= ids.start);
            if grid.cells.get(first).is_some_and(|(cell, _)| cell.ids().start < ids.end) {
                mark.topics |= 1 << index;
            }
        }
    }

    pub fn kinds(&self) -> BTreeSet<MarkKind> {
        self.marks.iter().map(|mark| mark.kind).chain(self.points.iter().map(|point| point.kind)).collect()
    }

    fn marked_squares(&self) -> Vec<Square> {
        let cells = self.marks.iter().map(|mark| Square::of(mark.cell.ancestor()));
        cells.chain(self.points.iter().map(|point| Square::centred(point.at, POINT_SPAN))).collect()
    }

    fn view(&self) -> Square {
        let mut squares = self.marked_squares();
        squares.extend(self.covered.iter().map(|cell| Square::of(cell.ancestor())));
        Square::around(&squares)
    }

    /// What it shows, if that is too little of the world for the outline of the countries.
    pub fn close_view(&self) -> Option<Square> {
        Some(self.view()).filter(|view| view.side < MIN_OUTLINED_SPAN)
    }

    /// The corners of the box around its marks, in degrees.
    pub fn span(&self) -> String {
        Square::span(&self.marked_squares())
    }

    /// A path has the topics of each of its squares, so that the filter can take squares out of it.
    fn draw_marks(&self, kind: MarkKind, view: Square) -> String {
        let marks = self.marks.iter().filter(|mark| mark.kind == kind).collect_vec();
        let is_titled = self.marks.len() <= MAX_TITLED;
        let min_side = if is_titled { MIN_MARK_SIDE } else { MIN_MARK_SIDE / 2.0 };
        let mut svg = String::new();
        for marks in marks.chunks(if is_titled { 1 } else { usize::MAX }) {
            let data = marks.iter().map(|mark| Square::of(mark.cell.ancestor()).path(view, SIDE, min_side)).join("");
            let _ = write!(svg, r#"<path class="{kind}" d="{data}""#);
            if marks.iter().any(|mark| mark.topics != 0) {
                let topics = marks.iter().map(|mark| format!("{:x}", mark.topics)).join(" ");
                let _ = write!(svg, r#" data-topics="{topics}""#);
            }
            svg.push('>');
            if is_titled {
                let tile = marks[0].cell.ancestor();
                let title = format!("{kind}: {} in {tile}, from {}", marks[0].title, Square::span(&[Square::of(tile)]));
                let _ = write!(svg, "<title>{}</title>", xml(&title));
            }
            svg += "</path>";
        }
        svg
    }

    fn draw_points(&self, view: Square) -> String {
        let mut svg = String::new();
        let mut names = Names::default();
        for PointMark { at, kind, name, title } in &self.points {
            let [x, y] = view.position(*at);
            let title = xml(title);
            let _ = write!(
                svg,
                r#"<circle class="{kind}" cx="{x:.1}" cy="{y:.1}" r="2.5"><title>{title}</title></circle>"#
            );
            names.add(name, x, y - 0.75 * NAME_HEIGHT);
        }
        svg + &names.svg
    }

    /// It needs the page's style sheet, and the page's outline of the world.
    pub fn to_svg(&self, extras: &MapExtras<'_>) -> String {
        let view = self.view();
        let mut svg = format!(r#"<div class="map"><svg class="cells" viewBox="0 0 {SIDE} {SIDE}" role="img">"#);
        if view.side >= MIN_OUTLINED_SPAN {
            svg += &view.countries(SIDE);
        }
        svg += extras.backdrop;
        let covered = self.covered.iter().map(|cell| Square::of(cell.ancestor()).path(view, SIDE, 1.0)).join("");
        let _ = write!(svg, r#"<path class="covered" d="{covered}"/>"#);
        svg.extend(self.kinds().into_iter().map(|kind| self.draw_marks(kind, view)));
        svg += &draw_dots(&extras.listed, view);
        svg += extras.place_names;
        svg += &self.draw_points(view);
        svg += r#"</svg><div class="insets">"#;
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
