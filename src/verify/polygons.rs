//! What a renderer makes of a polygon.

use earcut::Earcut;

use crate::feature::Paths;
use crate::feature::rings::{Polygon, Ring, bounds};

/// Above this share of its area, a polygon's triangles visibly differ from it.
pub(crate) const MAX_DEVIATION: f64 = 0.01;
/// Earcut can take quadratic time, so larger polygons are reported instead.
pub(crate) const MAX_VERTICES: usize = 50_000;

/// The holes that reach past their outer ring's box.
pub(crate) fn misattached<'a>(polygon: &Polygon<'a>, paths: &'a Paths) -> impl Iterator<Item = &'a Ring> + use<'a> {
    let [low, high] =
        if polygon.rings.len() > 1 { bounds(paths.get(polygon.rings[0].index)) } else { Default::default() };
    polygon.rings[1..].iter().filter(move |hole| {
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
        self.vertices.clear();
        self.holes.clear();
        for ring in polygon.rings {
            self.holes.extend(Some(self.vertices.len() as u32).filter(|&start| start > 0));
            self.vertices.extend(paths.get(ring.index).iter().map(|point| point.map(|at| at as f64)));
        }
        if self.vertices.len() > MAX_VERTICES {
            return None;
        }
        self.earcut.earcut(self.vertices.iter().copied(), &self.holes, &mut self.triangles);
        // JSON has no infinity, which is what triangles over a polygon of no area come to.
        Some(earcut::deviation(self.vertices.iter().copied(), &self.holes, &self.triangles).min(f64::MAX))
    }
}
