//! `ring-cap`: a polygon with over 500 rings.
//!
//! Why it matters: MapLibre fills the smallest holes, so islands vanish.

use super::prelude::*;
use crate::base::feature::rings::MAX_RINGS;

#[derive(Default)]
pub(crate) struct RingCap;

impl RuleCheck for RingCap {
    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        if polygon.all_rings > MAX_RINGS {
            let rings = polygon.all_rings as u64;
            let finding = report.findings.add_by_visibility(area.is_in_tile(), Rule::RingCap, || {
                format!("polygon {number} has {} rings, of which MapLibre draws {MAX_RINGS}", grouped(rings))
            });
            finding.worst.include(Worst { most_rings: Some(rings), ..Worst::default() });
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.contents.polygons > 0
    }
}
