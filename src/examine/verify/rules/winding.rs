//! `winding`: a version 2 polygon whose first ring is wound as a hole; minor under a pixel.
//!
//! Why it matters: MapLibre treats its next outer ring as a hole and extrudes it inside out, and a strict decoder drops
//! it.
//!
//! Version 1 of the format does not specify the winding order.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct Winding;

impl RuleCheck for Winding {
    #[inline(always)]
    fn area(&mut self, area: &AreaView<'_>, report: &mut LayerReport) {
        let starts_with_hole = area.polygons.iter().next().is_some_and(|first| first.rings[0].double_area < 0);
        if starts_with_hole && area.layer.layer.version == Some(2) {
            let is_visible = area.is_in_tile() && area.paths.iter().any(|ring| area.layer.covers_a_pixel(ring));
            let detail = || "the first ring is wound as a hole (MVT 2.1, 4.3.4.4)".to_owned();
            report.findings.add_by_visibility(is_visible, Rule::Winding, detail);
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.polygons > 0
    }
}
