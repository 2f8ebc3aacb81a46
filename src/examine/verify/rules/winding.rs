//! `winding`: a version 2 polygon whose first ring is wound as a hole.
//!
//! Why it matters: MapLibre swaps the roles of its rings, and a strict decoder drops it.
//!
//! Version 1 of the format leaves the winding open.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct Winding;

impl RuleCheck for Winding {
    #[inline(always)]
    fn area(&mut self, area: &AreaView<'_>, report: &mut LayerReport) {
        let starts_with_hole = area.polygons.iter().next().is_some_and(|first| first.rings[0].double_area < 0);
        let is_broken = starts_with_hole && area.layer.layer.version == Some(2);
        report.findings.add_if(is_broken, Rule::Winding, "the first ring is wound as a hole (MVT 2.1, 4.3.4.4)");
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.polygons > 0
    }
}
