//! `renderer-limit`: data beyond the limits of MapLibre GL JS or Native.
//!
//! Why it matters: the feature is bent or dropped.
//!
//! Coordinates: GL JS 6.22 (`src/data/load_geometry.ts`) scales a tile to 8,192 units and clamps to 15 bits. Native's
//! decoder (`include/mapbox/vector_tile.hpp` in maplibre/mvt-cpp) has 16 bits, and `vector_tile_data.cpp` drops a
//! geometry beyond them. That decoder also requires an extent, where GL JS assumes 4,096.
//!
//! Vertices: GL JS (`src/data/segment.ts`, `bucket/line_bucket.ts`) puts a line into one segment of 16-bit indices,
//! where each vertex makes two or more. It splits a large polygon's mesh, but Native
//! (`src/mbgl/gfx/fill_generator.cpp`) throws `GeometryTooLongException`.
//!
//! Ids: vector-tile-js 3.0 reads an id into a JavaScript number.

use super::prelude::*;
use crate::examine::verify::geometry::polygons::vertex_count;

/// GL JS scales a tile to 8,192 units and clamps to 15 bits, which reach two tiles from the corner.
const MAX_EXTENTS: i64 = 2;
/// GL JS and Native both index the vertices of a line or a polygon with 16 bits.
pub(super) const MAX_VERTICES: usize = 65_535;
/// A JavaScript number cannot represent every integer above this.
const MAX_ID: u64 = 1 << 53;

#[derive(Default)]
pub(crate) struct RendererLimit;

fn limit_vertices(what: &str, vertices: usize, report: &mut LayerReport) {
    if vertices > MAX_VERTICES {
        report.findings.add(Rule::RendererLimit, || {
            let limit = grouped(MAX_VERTICES as u64);
            format!("a {what} has {} vertices, but MapLibre's limit is {limit}", grouped(vertices as u64))
        });
    }
}

impl RuleCheck for RendererLimit {
    fn layer(&mut self, view: &LayerView<'_>, report: &mut LayerReport) {
        let detail = "the layer omits its extent, so MapLibre Native cannot parse it";
        report.findings.add_if(view.layer.extent.is_none(), Rule::RendererLimit, detail);
    }

    #[inline(always)]
    fn feature(&mut self, FeatureView { feature, .. }: FeatureView<'_>, report: &mut LayerReport) {
        if let Some(id) = feature.id.filter(|&id| id > MAX_ID) {
            report.findings.add(Rule::RendererLimit, || format!("id {id} is over 2^53, so MapLibre GL JS rounds it"));
        }
    }

    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        let reach = MAX_EXTENTS * i64::from(shape.layer.layer.extent());
        let is_beyond = |point: &&[i64; 2]| point[0].abs().max(point[1].abs()) > reach;
        if reach > 0 && shape.bounds.iter().any(|corner| is_beyond(&corner)) {
            report.findings.add(Rule::RendererLimit, || {
                let vertex = shape.geometry.points.iter().find(is_beyond).expect("some vertex sets the bounds");
                format!("vertex {} is outside MapLibre's range of -{reach} to {reach}", format_point(*vertex))
            });
        }
        if shape.kind == GeometryType::LINE && shape.geometry.points.len() > MAX_VERTICES {
            for line in shape.paths.iter() {
                limit_vertices("line", line.len(), report);
            }
        }
    }

    #[inline(always)]
    fn polygon(&mut self, area: &AreaView<'_>, _: usize, polygon: &Polygon<'_>, report: &mut LayerReport) {
        limit_vertices("polygon", vertex_count(polygon, area.paths), report);
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        !verification.contents.layers.is_empty()
    }
}
