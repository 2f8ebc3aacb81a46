//! `spur`: a line that returns to a vertex, other than to close a loop.

use super::prelude::*;
use crate::verify::geometry::lines::spur;

#[derive(Default)]
pub(super) struct Spur;

impl Check for Spur {
    #[inline(always)]
    fn shape(&mut self, shape: &Shape<'_>, report: &mut LayerReport) {
        for vertex in shape.checked_lines().filter_map(spur) {
            report.findings.add(Rule::Spur, || format!("the line returns to {}", format_point(vertex)));
        }
    }

    fn has_run(&self, subject: &Subject<'_>, inventory: &Inventory) -> bool {
        subject.has_line_layer(inventory)
    }
}
