//! What a renderer makes of a polygon.

use earcut::Earcut;

use crate::feature::Paths;
use crate::feature::rings::{Polygon, Ring, bounds};

/// Earcut can take quadratic time, so larger polygons are reported instead.
pub(crate) const MAX_VERTICES: usize = 50_000;

#[inline]
pub(crate) fn vertex_count(polygon: &Polygon<'_>, paths: &Paths) -> usize {
    polygon.rings.iter().map(|ring| paths.get(ring.index).len()).sum()
}

/// The holes that reach past their outer ring's box.
#[inline]
pub(crate) fn misattached<'a>(polygon: &Polygon<'a>, paths: &'a Paths) -> impl Iterator<Item = &'a Ring> + use<'a> {
    let holes = &polygon.rings[1..];
    let [low, high] = if holes.is_empty() { Default::default() } else { bounds(paths.get(polygon.rings[0].index)) };
    holes.iter().filter(move |hole| {
        let [least, most] = bounds(paths.get(hole.index));
        [0, 1].iter().any(|&axis| least[axis] < low[axis] || most[axis] > high[axis])
    })
}

#[derive(Default)]
pub(crate) struct Tessellator {
    earcut: Earcut<f64>,
    vertices: Vec<[f64; 2]>,
    holes: Vec<u32>,
    triangles: Vec<u32>,
}

impl Tessellator {
    /// By what share of the polygon's area its triangles miss it; `None` if it is too large to try.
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
        self.earcut.earcut(self.vertices.iter().copied(), &self.holes, &mut self.triangles);
        // JSON has no infinity, which is what triangles over a polygon of no area come to.
        Some(earcut::deviation(self.vertices.iter().copied(), &self.holes, &self.triangles).min(f64::MAX))
    }
}
