//! The units of a picture, and crops: square parts of a tile, in which only some of the geometry has to be drawn.

use crate::base::feature::Point;
use crate::base::feature::rings::bounds;
use crate::snapshot::canon::CanonicalFeature;

/// The side of a tile in picture units. It is the same for every extent.
pub(crate) const SIDE: f64 = 4096.0;
/// How far a stroke or a dot reaches from its geometry, in picture units.
const STROKE_REACH: f64 = 16.0;

/// Returns how many of a layer's units make one picture unit.
pub(crate) fn unit(extent: u32) -> f64 {
    f64::from(extent.max(1)) / SIDE
}

/// A square part of a tile, in picture units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Crop {
    pub left: f64,
    pub top: f64,
    pub side: f64,
    /// Detail that is smaller than this is left out.
    pub grain: f64,
}

impl Crop {
    pub const TILE: Self = Self { left: 0.0, top: 0.0, side: SIDE, grain: 0.0 };

    pub fn around(x: f64, y: f64, side: f64) -> Self {
        Self { left: (x - side / 2.0).round(), top: (y - side / 2.0).round(), side: side.round(), grain: 0.0 }
    }

    pub fn holds(self, x: f64, y: f64) -> bool {
        (self.left..=self.left + self.side).contains(&x) && (self.top..=self.top + self.side).contains(&y)
    }

    pub fn view_box(self) -> String {
        format!("{} {} {} {}", self.left, self.top, self.side, self.side)
    }

    /// Converts the crop to a layer's units, and widens it so that it includes geometry whose stroke reaches into it.
    pub fn in_layer(self, extent: u32) -> LayerCrop {
        let unit = unit(extent);
        let scaled = |at: f64| (at * unit).round() as i64;
        let low = [self.left, self.top];
        LayerCrop {
            low: low.map(|at| scaled(at - STROKE_REACH)),
            high: low.map(|at| scaled(at + self.side + STROKE_REACH)),
            grain: scaled(self.grain).unsigned_abs(),
        }
    }
}

/// A [`Crop`] in a layer's own units.
#[derive(Clone, Copy)]
pub(crate) struct LayerCrop {
    low: Point,
    high: Point,
    grain: u64,
}

impl LayerCrop {
    /// Returns a mask with one bit set for each edge of the crop that the point lies beyond.
    fn edges_passed(self, [x, y]: Point) -> u8 {
        let passed = [x < self.low[0], x > self.high[0], y < self.low[1], y > self.high[1]];
        passed.into_iter().fold(0, |bits, is_passed| bits << 1 | u8::from(is_passed))
    }

    /// Whether there is one edge of the crop that all the points lie beyond. Nothing between them is then visible.
    fn are_beyond_one_edge(self, points: &[Point]) -> bool {
        points.iter().fold(u8::MAX, |bits, &point| bits & self.edges_passed(point)) != 0
    }

    fn are_within_grain(self, a: Point, b: Point) -> bool {
        a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])) < self.grain
    }

    /// Whether anything that is drawn through these points could be seen.
    pub fn shows(self, points: &[Point]) -> bool {
        let [low, high] = bounds(points);
        !self.are_beyond_one_edge(&[low, high]) && !self.are_within_grain(low, high)
    }

    pub fn shows_feature(self, feature: &CanonicalFeature<'_>) -> bool {
        self.shows(&feature.geometry.points)
    }

    /// Returns a line or a ring that has the same stroke and fill inside the crop, but few vertices outside it.
    pub fn trim(self, path: &[Point]) -> Vec<Point> {
        if !self.shows(path) {
            return Vec::new();
        }
        let mut kept: Vec<Point> = Vec::new();
        for (index, &point) in path.iter().enumerate() {
            let is_needless = match (kept.last(), path.get(index + 1)) {
                (Some(&last), Some(&next)) => {
                    self.are_beyond_one_edge(&[last, point, next]) || self.are_within_grain(last, point)
                }
                _ => false,
            };
            if !is_needless {
                kept.push(point);
            }
        }
        kept
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    fn winding_number(ring: &[Point], [x, y]: Point) -> i64 {
        let crossing = |(a, b): (&Point, &Point)| {
            let side = (b[0] - a[0]) * (y - a[1]) - (x - a[0]) * (b[1] - a[1]);
            i64::from(a[1] <= y && y < b[1] && side > 0) - i64::from(b[1] <= y && y < a[1] && side < 0)
        };
        ring.iter().circular_tuple_windows().map(crossing).sum()
    }

    proptest! {
        #[test]
        fn a_trimmed_ring_fills_the_crop_as_the_whole_ring_does(
            ring in prop::collection::vec([0..4096_i64, 0..4096_i64], 3..40),
            point in [1800..2200_i64, 1800..2200_i64],
        ) {
            let trimmed = Crop::around(2000.0, 2000.0, 400.0).in_layer(4096).trim(&ring);
            prop_assert_eq!(winding_number(&trimmed, point), winding_number(&ring, point));
        }
    }

    #[test]
    fn a_long_line_keeps_only_its_ends_and_its_way_through_the_crop() {
        let line = (0..=40).map(|step| [step * 100, 2000]).collect_vec();
        let trimmed = Crop::around(2000.0, 2000.0, 100.0).in_layer(4096).trim(&line);
        assert_eq!(trimmed, [0, 1900, 2000, 2100, 4000].map(|x| [x, 2000]));
    }
}
