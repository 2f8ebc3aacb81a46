//! `palindrome`: a line that equals its own reverse, and so is drawn twice.

use super::prelude::*;

#[derive(Default)]
pub(super) struct Palindrome;

impl Check for Palindrome {
    #[inline(always)]
    fn shape(&mut self, shape: &Shape<'_>, report: &mut LayerReport) {
        for line in shape.checked_lines() {
            let is_palindrome = line.len() > 1 && line.iter().eq(line.iter().rev());
            report.findings.add_if(is_palindrome, Rule::Palindrome, "the line is its own reverse");
        }
    }

    fn has_run(&self, subject: &Subject<'_>, inventory: &Inventory) -> bool {
        subject.has_line_layer(inventory)
    }
}
