//! `palindrome`: in the line layers, a line that equals its own reverse.
//!
//! Why it matters: it is drawn twice.

use super::prelude::*;

#[derive(Default)]
pub(crate) struct Palindrome;

impl RuleCheck for Palindrome {
    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        for line in shape.checked_lines() {
            let is_palindrome = line.len() > 1 && line.iter().eq(line.iter().rev());
            report.findings.add_if(is_palindrome, Rule::Palindrome, "the line is its own reverse");
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        verification.has_line_layer()
    }
}
