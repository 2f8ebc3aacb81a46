//! `tessellation`: a polygon whose triangles, as earcut makes them, do not add up to it.

use super::prelude::*;
use crate::feature::rings::Polygon;
use crate::verify::finding::format_deviation;
use crate::verify::geometry::polygons::Tessellator;

/// Above this share of its area, a polygon's triangles differ from it.
const MAX_DEVIATION: f64 = 0.01;

#[derive(Default)]
pub(super) struct Tessellation(Tessellator);

impl RuleCheck for Tessellation {
    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        if matches!(polygon.rings, [only] if area.is_simple[only.index]) {
            return;
        }
        let Some(deviation) = self.0.deviation(polygon, area.paths).filter(|&found| found > MAX_DEVIATION) else {
            return;
        };
        let holes: i128 = polygon.rings[1..].iter().map(|hole| hole.double_area.abs()).sum();
        let own_area = (polygon.rings[0].double_area.abs() - holes).abs() as f64 / 2.0;
        let misdrawn_area = if own_area > 0.0 { deviation * own_area } else { self.0.triangle_area() };
        let is_visible = misdrawn_area >= area.layer.pixel().powi(2);
        let finding = report.findings.add_by_visibility(is_visible, Rule::Tessellation, || {
            format!("the triangles of polygon {number} deviate from its area by {}", format_deviation(deviation))
        });
        finding.worst.include(Worst { worst_deviation: Some(deviation), ..Worst::default() });
    }

    fn has_run(&self, _: &Verification<'_>, contents: &Contents) -> bool {
        contents.polygons > 0
    }
}
