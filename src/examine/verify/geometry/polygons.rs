//! Tests how a renderer would draw a polygon: whether its holes are misplaced, and whether it tessellates correctly.

use earcut::Earcut;

use crate::base::feature::rings::{Polygon, bounds};
use crate::base::feature::{Paths, Point};

/// Earcut can take quadratic time, so a polygon with more vertices is not tessellated. `degenerate` reports it instead.
pub(crate) const MAX_VERTICES: usize = 50_000;
/// Earcut builds its spatial index only for a polygon with more vertices than this.
const MAX_UNHASHED_VERTICES: usize = 80;
/// How far that index reaches, in multiples of the size of the outer ring's box. The box takes 15 of the 32 bits.
const MAX_HASHED_BOXES: f64 = 100_000.0;

#[inline]
pub(crate) fn vertex_count(polygon: &Polygon<'_>, paths: &Paths) -> usize {
    polygon.rings.iter().map(|ring| paths.get(ring.index).len()).sum()
}

/// A hole that reaches past its outer ring's box.
pub(crate) struct MisattachedRing {
    /// The index of the hole among the feature's paths.
    pub index: usize,
    /// How far the hole reaches past the box, in the layer's units.
    pub overhang: i64,
}

#[inline]
pub(crate) fn misattached(polygon: &Polygon<'_>, paths: &Paths) -> impl Iterator<Item = MisattachedRing> {
    let holes = &polygon.rings[1..];
    let [low, high] = if holes.is_empty() { Default::default() } else { bounds(paths.get(polygon.rings[0].index)) };
    holes.iter().filter_map(move |hole| {
        let [hole_low, hole_high] = bounds(paths.get(hole.index));
        let along = |axis: usize| (low[axis] - hole_low[axis]).max(hole_high[axis] - high[axis]);
        let overhang = along(0).max(along(1));
        (overhang > 0).then_some(MisattachedRing { index: hole.index, overhang })
    })
}

/// Returns the box in which earcut can index vertices.
///
/// Earcut indexes a large polygon's vertices by their position in the outer ring's box, and this port panics on a
/// vertex above the box or far past it. So a misattached hole is clamped to this box for tessellation, and the
/// triangles are then measured with the real vertices. A hole that reaches left of the box needs no clamping: earcut
/// finds no bridge to it, and leaves it out.
fn hashable_box(outer: &[Point], vertices: usize) -> [[f64; 2]; 2] {
    if vertices <= MAX_UNHASHED_VERTICES {
        return [[f64::MIN; 2], [f64::MAX; 2]];
    }
    let [low, high] = bounds(outer).map(|corner| corner.map(|at| at as f64));
    let reach = MAX_HASHED_BOXES * (high[0] - low[0]).max(high[1] - low[1]);
    [low, low.map(|at| at + reach)]
}

#[derive(Default)]
pub(crate) struct Tessellator {
    earcut: Earcut<f64>,
    vertices: Vec<[f64; 2]>,
    holes: Vec<u32>,
    triangles: Vec<u32>,
}

impl Tessellator {
    /// Tessellates a polygon, and returns the difference between its area and that of its triangles, as a share of its
    /// area. Returns `None` if the polygon has too many vertices.
    pub fn deviation(&mut self, polygon: &Polygon<'_>, paths: &Paths) -> Option<f64> {
        if vertex_count(polygon, paths) > MAX_VERTICES {
            return None;
        }
        self.vertices.clear();
        self.holes.clear();
        for ring in polygon.rings {
            if !self.vertices.is_empty() {
                self.holes.push(self.vertices.len() as u32);
            }
            self.vertices.extend(paths.get(ring.index).iter().map(|point| point.map(|at| at as f64)));
        }
        let [low, high] = hashable_box(paths.get(polygon.rings[0].index), self.vertices.len());
        let hashable = self.vertices.iter().map(|&[x, y]| [x.min(high[0]), y.clamp(low[1], high[1])]);
        self.earcut.earcut(hashable, &self.holes, &mut self.triangles);
        // The deviation is infinite if a polygon with no area has triangles, and JSON cannot represent infinity.
        Some(earcut::deviation(self.vertices.iter().copied(), &self.holes, &self.triangles).min(f64::MAX))
    }

    /// Returns the area that is drawn wrongly. The arguments must come from the last call of [`Self::deviation`].
    pub fn misdrawn_area(&self, polygon: &Polygon<'_>, deviation: f64) -> f64 {
        let holes: i128 = polygon.rings[1..].iter().map(|hole| hole.double_area.abs()).sum();
        let own_area = (polygon.rings[0].double_area.abs() - holes).abs() as f64 / 2.0;
        if own_area > 0.0 { deviation * own_area } else { self.triangle_area() }
    }

    /// Returns the total area of the last polygon's triangles.
    fn triangle_area(&self) -> f64 {
        let area = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|index| self.vertices[index as usize]);
            ((b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])).abs() / 2.0
        };
        self.triangles.as_chunks().0.iter().map(area).sum()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::feature::rings::Polygons;
    use crate::base::feature::{Command, CommandId, Geometry};

    fn ring() -> impl Strategy<Value = Vec<Point>> {
        let span = prop::sample::select(vec![3_i64, 40, 4000, 1 << 30]);
        span.prop_flat_map(|span| prop::collection::vec([-span..span, -span..span], 3..60))
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(1500))]

        #[test]
        fn rings_that_lie_anyhow_have_a_deviation(rings in prop::collection::vec(ring(), 2..6)) {
            let mut geometry = Geometry::default();
            for ring in rings {
                let line_to = Command { id: CommandId::Line, count: ring.len() as u32 - 1 };
                geometry.commands.extend([Command::MOVE, line_to, Command::CLOSE]);
                geometry.points.extend(ring);
            }
            let paths = geometry.paths();
            for polygon in Polygons::of(&paths).iter() {
                prop_assert!(Tessellator::default().deviation(&polygon, &paths).is_some_and(f64::is_finite));
            }
        }
    }
}
