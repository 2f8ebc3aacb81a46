//! `misattached-hole`: a hole that reaches past its outer ring's bounding box; minor under a pixel.
//!
//! Why it matters: triangles are drawn across the map.
//!
//! It is minor if the hole, or what sticks out, is under a pixel long, or if the hole and the misdrawn area are each
//! under a square pixel.

use super::prelude::*;
use crate::base::feature::rings::bounds;
use crate::examine::verify::geometry::polygons::{Tessellator, misattached};

#[derive(Default)]
pub(crate) struct MisattachedHole(Tessellator);

/// Returns the smaller of the hole's size and its overhang. A hole that is tiny, or barely sticks out, is not visible.
fn misplaced_size(hole: &[Point], overhang: i64) -> f64 {
    let [low, high] = bounds(hole);
    overhang.min((high[0] - low[0]).max(high[1] - low[1])) as f64
}

impl MisattachedHole {
    /// Whether a square pixel or more is drawn wrongly. That is assumed for a polygon that is too large to tessellate.
    fn is_misdrawn(&mut self, area: &AreaView<'_>, polygon: &Polygon<'_>) -> bool {
        let deviation = self.0.deviation(polygon, area.paths);
        deviation.is_none_or(|deviation| self.0.misdrawn_area(polygon, deviation) >= area.layer.pixel().powi(2))
    }
}

impl RuleCheck for MisattachedHole {
    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        let pixel = area.layer.pixel();
        let mut is_misdrawn = None;
        for hole in misattached(polygon, area.paths) {
            let ring = area.paths.get(hole.index);
            let is_sliver = !area.layer.covers_a_pixel(ring);
            // A sliver cannot be seen itself, but the triangles that lead to it may be.
            let is_visible = area.is_in_tile()
                && misplaced_size(ring, hole.overhang) >= pixel
                && (!is_sliver || *is_misdrawn.get_or_insert_with(|| self.is_misdrawn(area, polygon)));
            report.findings.add_by_visibility(is_visible, Rule::MisattachedHole, || {
                format!("ring {} is a hole of polygon {number}, but reaches outside its box", hole.index)
            });
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.polygons > 0
    }
}
