//! Square areas of the world, and their positions on a map.

use itertools::Itertools;

use crate::base::tile::{Address, MapPoint};

/// The side of the map in the units of its SVG.
pub(super) const SIDE: f64 = 240.0;
const INSET_SIDE: f64 = 72.0;
/// The side of the world in `world.svg`.
const WORLD_SIDE: f64 = 2048.0;

/// Formats a point as the command line takes it, longitude first: `7.4,43.7`. It uses enough digits to distinguish
/// points that are `step` apart, where `step` is a fraction of the world's width.
pub(super) fn degrees(point: MapPoint, step: f64) -> String {
    let (lon, lat) = point.lon_lat();
    let digits = (-(step * 360.0).log10()).ceil().clamp(0.0, 6.0) as usize;
    format!("{lon:.digits$},{lat:.digits$}")
}

/// A square, measured in fractions of the world's width.
#[derive(Clone, Copy)]
pub(super) struct Square {
    pub left: f64,
    pub top: f64,
    pub side: f64,
}

impl Square {
    pub const WORLD: Self = Self { left: 0.0, top: 0.0, side: 1.0 };

    pub fn of(tile: Address) -> Self {
        let side = (-f64::from(tile.z)).exp2();
        Self { left: f64::from(tile.x) * side, top: f64::from(tile.y) * side, side }
    }

    /// Returns the position of a point on a map of this square, in the map's units.
    pub fn position(self, point: MapPoint) -> [f64; 2] {
        [point.x - self.left, point.y - self.top].map(|offset| offset * SIDE / self.side)
    }

    pub fn overlaps(self, other: Self) -> bool {
        let overlap = |own: f64, others: f64| own < others + other.side && others < own + self.side;
        overlap(self.left, other.left) && overlap(self.top, other.top)
    }

    /// Returns a square around `centre`. The square is moved if it would cross the edge of the world.
    pub fn centred(centre: MapPoint, side: f64) -> Self {
        let start = |at: f64| (at - side / 2.0).clamp(0.0, 1.0 - side);
        Self { left: start(centre.x), top: start(centre.y), side }
    }

    /// Returns the south-west and the north-east corner of the bounding box of the squares.
    fn corners(squares: &[Self]) -> [MapPoint; 2] {
        let range = |start: fn(&Self) -> f64| {
            let edges = squares.iter().flat_map(|square| [start(square), start(square) + square.side]);
            edges.minmax().into_option().unwrap_or((0.0, 1.0))
        };
        let (left, right) = range(|square| square.left);
        let (top, bottom) = range(|square| square.top);
        [MapPoint { x: left, y: bottom }, MapPoint { x: right, y: top }]
    }

    /// Describes the bounding box of the squares, for example as `lon,lat 7.3,43.6 to 7.5,43.8`.
    pub fn span(squares: &[Self]) -> String {
        let smallest = squares.iter().map(|square| square.side).fold(1.0, f64::min);
        let [low, high] = Self::corners(squares).map(|corner| degrees(corner, smallest / 10.0));
        format!("lon,lat {low} to {high}")
    }

    /// Returns a square that contains all the squares and a margin, but is never larger than the world.
    pub fn around(squares: &[Self]) -> Self {
        let [low, high] = Self::corners(squares);
        let largest = squares.iter().map(|square| square.side).fold(0.0, f64::max);
        let side = (1.2 * (high.x - low.x).max(low.y - high.y)).max(3.0 * largest).min(1.0);
        Self::centred(MapPoint { x: low.x.midpoint(high.x), y: low.y.midpoint(high.y) }, side)
    }

    /// Returns the square's SVG path data in a picture of `view` that is `picture_side` wide. A small square is
    /// enlarged to `min_side`.
    pub fn path(self, view: Self, picture_side: f64, min_side: f64) -> String {
        let scale = picture_side / view.side;
        let side = (self.side * scale).max(min_side);
        let growth = (side - self.side * scale) / 2.0;
        let x = (self.left - view.left) * scale - growth;
        let y = (self.top - view.top) * scale - growth;
        format!("M{x:.1} {y:.1}h{side:.1}v{side:.1}h-{side:.1}z")
    }

    /// Draws the countries in a picture of this square that is `picture_side` wide.
    pub fn countries(self, picture_side: f64) -> String {
        let scale = picture_side / self.side;
        let x = -self.left * scale;
        let y = -self.top * scale;
        format!(r##"<use href="#world" transform="translate({x:.1} {y:.1}) scale({:.5})"/>"##, scale / WORLD_SIDE)
    }

    /// Draws a small map of this square, with a box around `view`.
    pub fn inset(self, view: Self) -> String {
        let countries = self.countries(INSET_SIDE);
        let frame = format!(r#"<path class="view-box" d="{}"/>"#, view.path(self, INSET_SIDE, 5.0));
        format!(r#"<svg class="inset" viewBox="0 0 {INSET_SIDE} {INSET_SIDE}" role="img">{countries}{frame}</svg>"#)
    }
}
