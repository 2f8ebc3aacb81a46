//! `misattached-hole`: a hole that reaches past its outer ring's bounding box.

use super::prelude::*;
use crate::feature::rings::Polygon;
use crate::verify::geometry::polygons::misattached;

#[derive(Default)]
pub(super) struct MisattachedHole;

impl Check for MisattachedHole {
    #[inline(always)]
    fn polygon(&mut self, area: &Area<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        for hole in misattached(polygon, area.paths) {
            report.findings.add(Rule::MisattachedHole, || {
                format!("ring {} is a hole of polygon {number}, but reaches outside its box", hole.index)
            });
        }
    }

    fn has_run(&self, _: &Subject<'_>, inventory: &Inventory) -> bool {
        inventory.polygons > 0
    }
}
