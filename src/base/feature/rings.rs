//! Groups rings into polygons as MapLibre GL does, in exact arithmetic.

use std::cmp::Reverse;

use super::{Paths, Point, double_area};

/// MapLibre draws at most this many rings of a polygon. If there are more, it drops the smallest holes.
pub(crate) const MAX_RINGS: usize = 500;

/// Returns the minimum and the maximum corner of the bounding box.
pub(crate) fn bounds(points: &[Point]) -> [Point; 2] {
    let mut low = points.first().copied().unwrap_or_default();
    let mut high = low;
    for &[x, y] in points {
        low = [low[0].min(x), low[1].min(y)];
        high = [high[0].max(x), high[1].max(y)];
    }
    [low, high]
}

/// One ring of a polygon, with twice its signed area.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ring {
    /// The index of the ring in its [`Paths`].
    pub index: usize,
    pub double_area: i128,
}

/// An outer ring and its holes.
pub(crate) struct Polygon<'a> {
    /// The rings that are drawn, the outer one first.
    pub rings: &'a [Ring],
    /// The number of rings before the limit of [`MAX_RINGS`] was applied.
    pub all_rings: usize,
}

/// The polygons of one feature.
#[derive(Default)]
pub(crate) struct Polygons {
    rings: Vec<Ring>,
    /// The index in `rings` at which each polygon starts.
    starts: Vec<usize>,
}

impl Polygons {
    pub fn of(paths: &Paths) -> Self {
        let mut polygons = Self::default();
        polygons.group(paths);
        polygons
    }

    /// Replaces the polygons with those of `paths`. A ring with the same winding as the first ring starts a new
    /// polygon, and any other ring is a hole. A ring with no area is dropped, unless it is the only ring.
    pub fn group(&mut self, paths: &Paths) {
        self.rings.clear();
        self.starts.clear();
        for (index, path) in paths.iter().enumerate() {
            let ring = Ring { index, double_area: double_area(path) };
            if ring.double_area == 0 && paths.len() > 1 {
                continue;
            }
            if self.rings.first().is_none_or(|first| first.double_area.signum() == ring.double_area.signum()) {
                self.starts.push(self.rings.len());
            }
            self.rings.push(ring);
        }
        // If a polygon has too many rings, its largest holes go first, because `iter` keeps only the first rings.
        for number in 0..self.starts.len() {
            let span = self.span(number);
            if span.len() > MAX_RINGS {
                self.rings[span][1..].sort_by_key(|hole| Reverse(hole.double_area.unsigned_abs()));
            }
        }
    }

    /// Returns the indices in `rings` of one polygon's rings.
    fn span(&self, number: usize) -> std::ops::Range<usize> {
        self.starts[number]..self.starts.get(number + 1).copied().unwrap_or(self.rings.len())
    }

    pub fn iter(&self) -> impl Iterator<Item = Polygon<'_>> {
        let rings = (0..self.starts.len()).map(|number| &self.rings[self.span(number)]);
        rings.map(|rings| Polygon { rings: &rings[..rings.len().min(MAX_RINGS)], all_rings: rings.len() })
    }
}

/// Whether a polygon is a rectangle without holes that covers its whole tile.
pub(crate) fn fills_tile(polygon: &Polygon<'_>, paths: &Paths, extent: u32) -> bool {
    let [ring] = polygon.rings else { return false };
    let [low, high] = bounds(paths.get(ring.index));
    let covers = low.iter().all(|&edge| edge <= 0) && high.iter().all(|&edge| edge >= extent.into());
    // Only a rectangle has the same area as its bounding box.
    covers && ring.double_area.abs() == 2 * i128::from(high[0] - low[0]) * i128::from(high[1] - low[1])
}
