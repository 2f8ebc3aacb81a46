//! `duplicate-line`: a line that equals another of its layer, in either direction.

use super::prelude::*;
use crate::feature::Point;
use crate::verify::geometry::distance::length;

/// A line, turned to the lesser of its two directions.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Line {
    points: Vec<Point>,
    feature: usize,
}

#[derive(Default)]
pub(super) struct DuplicateLine {
    lines: Vec<Line>,
}

impl RuleCheck for DuplicateLine {
    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, _: &mut LayerReport) {
        for line in shape.checked_lines() {
            let mut points = line.to_vec();
            if line.iter().rev().lt(line) {
                points.reverse();
            }
            self.lines.push(Line { points, feature: shape.feature });
        }
    }

    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        self.lines.sort_unstable();
        for [earlier, line] in self.lines.array_windows() {
            if earlier.points == line.points {
                report.findings.feature = Some(line.feature);
                report.findings.add_by_visibility(length(&line.points) >= layer.pixel(), Rule::DuplicateLine, || {
                    format!("the line from {} is also in feature {}", format_point(line.points[0]), earlier.feature)
                });
            }
        }
        self.lines.clear();
    }

    fn has_run(&self, verification: &Verification<'_>, contents: &Contents) -> bool {
        verification.has_line_layer(contents)
    }
}
