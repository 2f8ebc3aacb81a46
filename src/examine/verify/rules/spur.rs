//! `spur`: in the line layers, a line that returns to a vertex, other than to close a loop.
//!
//! Why it matters: part of it is drawn twice.

use super::prelude::*;
use crate::examine::verify::geometry::spur;

#[derive(Default)]
pub(crate) struct Spur;

impl RuleCheck for Spur {
    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        for vertex in shape.checked_lines().filter_map(spur) {
            report.findings.add(Rule::Spur, || format!("the line returns to {}", format_point(vertex)));
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.has_line_layer()
    }
}
