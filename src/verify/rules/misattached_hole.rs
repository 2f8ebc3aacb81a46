//! `misattached-hole`: a hole that reaches past its outer ring's bounding box.

use super::prelude::*;
use crate::feature::Point;
use crate::feature::rings::{Polygon, bounds};
use crate::verify::geometry::polygons::misattached;

#[derive(Default)]
pub(super) struct MisattachedHole;

/// A hole that is tiny, or that only just pokes out, spoils nothing that can be seen.
fn misplaced_size(hole: &[Point], overhang: i64) -> f64 {
    let [low, high] = bounds(hole);
    overhang.min((high[0] - low[0]).max(high[1] - low[1])) as f64
}

impl RuleCheck for MisattachedHole {
    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        for hole in misattached(polygon, area.paths) {
            let is_visible = misplaced_size(area.paths.get(hole.index), hole.overhang) >= area.layer.pixel();
            report.findings.add_by_visibility(is_visible, Rule::MisattachedHole, || {
                format!("ring {} is a hole of polygon {number}, but reaches outside its box", hole.index)
            });
        }
    }

    fn has_run(&self, _: &Verification<'_>, contents: &Contents) -> bool {
        contents.polygons > 0
    }
}
