//! `degenerate`: a repeated vertex; a ring with no area; an omitted extent; the type UNKNOWN; a vertex over 32 extents
//! outside the tile; a polygon too large to test (over 50,000 vertices).
//!
//! Why it matters: it rarely shows, but hints at a fault in the generator.

use super::prelude::*;
use crate::examine::verify::geometry::polygons::{MAX_VERTICES, vertex_count};

/// A vertex is reported if it lies more than this many extents outside its tile.
const FARTHEST_EXTENTS: i64 = 32;

#[derive(Default)]
pub(crate) struct Degenerate;

impl RuleCheck for Degenerate {
    fn layer(&mut self, view: &LayerView<'_>, report: &mut LayerReport) {
        report.findings.add_if(view.layer.extent.is_none(), Rule::Degenerate, "the layer omits its extent");
    }

    #[inline(always)]
    fn feature(&mut self, FeatureView { feature, .. }: FeatureView<'_>, report: &mut LayerReport) {
        let is_unknown = feature.kind == Some(GeometryType::default());
        report.findings.add_if(is_unknown, Rule::Degenerate, "the geometry type is UNKNOWN");
    }

    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        let [low, high] = shape.bounds;
        let extent = i64::from(shape.layer.layer.extent());
        let reach = FARTHEST_EXTENTS * extent;
        let is_far = low[0].min(low[1]) < -reach || high[0].max(high[1]) > extent + reach;
        report.findings.add_if(is_far, Rule::Degenerate, "a coordinate is over 32 extents outside the tile");
        let repeated = shape.paths.iter().find_map(|path| path.array_windows().rfind(|[a, b]| a == b));
        if let Some(&[[x, y], _]) = repeated {
            report.findings.add(Rule::Degenerate, || format!("vertex {x},{y} is repeated"));
        }
    }

    #[inline(always)]
    fn area(&mut self, area: &AreaView<'_>, report: &mut LayerReport) {
        // Grouping leaves out the rings that have no area, so it is enough to count the rings that it kept.
        let with_area = area.polygons.iter().filter(|polygon| polygon.rings[0].double_area != 0);
        let rings_with_area: usize = with_area.map(|polygon| polygon.all_rings).sum();
        report.findings.add_if(rings_with_area < area.paths.len(), Rule::Degenerate, "a ring has no area");
    }

    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, number: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        if vertex_count(polygon, area.paths) > MAX_VERTICES {
            report.findings.add(Rule::Degenerate, || {
                format!("polygon {number} has over {} vertices, too many to tessellate", grouped(MAX_VERTICES as u64))
            });
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        !verification.contents.layers.is_empty()
    }
}
