//! `self-intersection`: two edges of one ring that cross, not merely touch; minor outside the area layers.
//!
//! Why it matters: the loop is filled wrongly.

use super::prelude::*;
use crate::examine::verify::geometry::crossing::Crossings;

#[derive(Default)]
pub(crate) struct SelfIntersection(Crossings);

impl RuleCheck for SelfIntersection {
    #[inline(always)]
    fn area(&mut self, area: &AreaView<'_>, report: &mut LayerReport) {
        for (index, ring) in area.paths.iter().enumerate() {
            if !area.is_simple[index]
                && let Some([a, b]) = self.0.find(ring)
            {
                let is_visible = area.layer.is_area_layer && area.is_in_tile();
                report.findings.add_by_visibility(is_visible, Rule::SelfIntersection, || {
                    format!("in ring {index} the edges from {} and {} cross", format_point(a), format_point(b))
                });
            }
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.polygons > 0
    }
}
