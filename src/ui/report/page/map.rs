//! A small map that marks cells on the Earth, with insets that show where the map is.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use itertools::Itertools;

use super::names::{NAME_HEIGHT, NameWriter};
use super::square::{SIDE, Square};
use super::tile::ListedPlace;
use crate::base::support::text::{counted, xml};
use crate::base::tile::{Cell, MapPoint, TileGrid};
use crate::snapshot::store::Changes;

/// A map shows the country outlines only if it covers at least this fraction of the world's width. They are too coarse
/// for a closer view.
const MIN_OUTLINED_SPAN: f64 = 1.0 / 64.0;
/// The fraction of the world's width that the inset of the surrounding countries shows.
const REGION_SPAN: f64 = 1.0 / 16.0;
/// The minimum size of a mark, so that one tile among millions is still visible.
const MIN_MARK_SIDE: f64 = 5.0;
/// If a map has more marks than this, they get no tooltips and are drawn as one path, to keep the page small.
const MAX_TITLED: usize = 200;
/// A point counts as a square of this side when the view is chosen. That is about 10 km at the equator.
const POINT_SPAN: f64 = 1.0 / 4096.0;

/// Later kinds are drawn over earlier ones. A kind displays as its word in the legend and its class in the style sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum MarkKind {
    Changed,
    Added,
    Removed,
}

/// A marked square, which is one tile or a cell of several tiles.
pub(super) struct MapMark {
    cell: Cell,
    kind: MarkKind,
    /// The tooltip, which is shown together with the mark's position.
    title: String,
    /// A bit for each of the page's topics that the mark's tiles have. It is 0 if the topics are not known.
    topics: u128,
}

impl MapMark {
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

/// The content of one map. The view is chosen so that all of it is visible.
#[derive(Default)]
pub(super) struct CellMap {
    pub marks: Vec<MapMark>,
    pub points: Vec<PointMark>,
    /// The cells that contain tiles. They are drawn in grey under the marks.
    pub covered: Vec<Cell>,
}

/// What a map shows besides its marks.
pub(super) struct MapExtras<'a> {
    pub backdrop: &'a str,
    pub place_names: &'a str,
    /// The places of the differences that the page lists. Each gets a dot.
    pub listed: Vec<&'a ListedPlace>,
}

/// Draws a dot at each place. Each topic gets its own path, so that the filter can hide it.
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
    /// Marks the tiles of one zoom that were changed, added or removed.
    pub fn mark_changes(&mut self, changes: &Changes, z: u8) {
        let grids = &changes.grids;
        let kinds =
            [(&grids.changed, MarkKind::Changed), (&grids.added, MarkKind::Added), (&grids.removed, MarkKind::Removed)];
        for (grids, kind) in kinds {
            for &(cell, tiles) in grids.0.get(&z).into_iter().flat_map(|grid| &grid.cells) {
                self.marks.push(MapMark::new(cell, kind, counted(tiles, "tile")));
            }
        }
    }

    /// Adds the topic with this index to each mark that overlaps the grid. The grid must have the marks' zoom.
    pub fn set_topic(&mut self, index: usize, grid: &TileGrid) {
        for mark in &mut self.marks {
            let ids = mark.cell.ids();
            // The grid's cells are sorted by tile id, so only the first that ends after the mark's start can decide.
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

    /// Returns the area that the map shows, if that is too small for the country outlines.
    pub fn close_view(&self) -> Option<Square> {
        Some(self.view()).filter(|view| view.side < MIN_OUTLINED_SPAN)
    }

    /// Describes the corners of the box around the marks, in degrees.
    pub fn span(&self) -> String {
        Square::span(&self.marked_squares())
    }

    /// Draws the marks of one kind. A path lists the topics of each of its squares, so that the filter can hide them.
    fn draw_marks(&self, kind: MarkKind, view: Square) -> String {
        let marks = self.marks.iter().filter(|mark| mark.kind == kind).collect_vec();
        let is_titled = self.marks.len() <= MAX_TITLED;
        let min_side = if is_titled { MIN_MARK_SIDE } else { MIN_MARK_SIDE / 2.0 };
        let mut svg = String::new();
        // A tooltip belongs to a whole path, so each mark with a tooltip needs a path of its own.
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
        let mut names = NameWriter::default();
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

    /// Draws the map and its insets. The result depends on the page's style sheet and on its outline of the world.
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
        // A close view gets an inset of the surrounding countries. Any view of less than half the world gets one of the
        // whole world.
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
