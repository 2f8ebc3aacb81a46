//! `tessellation`: a polygon whose triangles do not match its area: earcut's `deviation` is over 0.01; minor under a
//! pixel.
//!
//! Why it matters: it is drawn with slivers and gaps.
//!
//! The `earcut` crate 0.4.5 is a port of earcut 3.0.2, and MapLibre GL JS 6.22 uses 3.2. The two differ a little on
//! invalid rings. In a polygon of over 80 vertices, a hole that reaches above the outer ring's box is clamped to the
//! box before tessellation, because the port cannot index it there.

use super::prelude::*;
use crate::examine::verify::finding::format_deviation;
use crate::examine::verify::geometry::polygons::Tessellator;

/// The area of a polygon's triangles may differ from its own area by this share.
const MAX_DEVIATION: f64 = 0.01;

#[derive(Default)]
pub(crate) struct Tessellation(Tessellator);

impl RuleCheck for Tessellation {
    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        // Earcut is always right about a simple ring that has no holes.
        if matches!(polygon.rings, [only] if area.is_simple[only.index]) {
            return;
        }
        let Some(deviation) = self.0.deviation(polygon, area.paths).filter(|&found| found > MAX_DEVIATION) else {
            return;
        };
        let is_visible = area.is_in_tile() && self.0.misdrawn_area(polygon, deviation) >= area.layer.pixel().powi(2);
        let finding = report.findings.add_by_visibility(is_visible, Rule::Tessellation, || {
            format!("the triangles of polygon {number} deviate from its area by {}", format_deviation(deviation))
        });
        finding.worst.include(Worst { worst_deviation: Some(deviation), ..Worst::default() });
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.polygons > 0
    }
}
