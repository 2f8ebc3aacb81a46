//! What `init` needs to know of a tile.

use crate::base::feature::rings::{Polygons, fills_tile};
use crate::base::feature::{FeatureCounts, Geometry, GeometryType, Paths};
use crate::base::support::text::lossy;
use crate::base::tile::is_boundary_layer;
use crate::read::format::mvt::{Fault, Layer};

#[derive(Default)]
pub(super) struct TileMeasures {
    /// Uncompressed.
    pub bytes: u64,
    pub layers: Vec<(String, FeatureCounts)>,
    pub features: u64,
    pub vertices: u64,
    pub shore_vertices: u64,
    pub boundary_lines: u64,
    pub most_rings: u64,
    /// Features that fill the whole tile.
    pub fills: u64,
}

#[derive(Default)]
pub(super) struct Measurer {
    geometry: Geometry,
    paths: Paths,
    polygons: Polygons,
}

impl Measurer {
    pub fn measure(&mut self, tile: &[u8]) -> Result<TileMeasures, Fault> {
        let mut measures = TileMeasures { bytes: tile.len() as u64, ..TileMeasures::default() };
        for layer in Layer::all(tile)? {
            self.add_layer(&layer, &mut measures)?;
        }
        Ok(measures)
    }

    fn add_layer(&mut self, layer: &Layer<'_>, measures: &mut TileMeasures) -> Result<(), Fault> {
        let Self { geometry, paths, polygons } = self;
        let name = lossy(layer.name());
        let has_shore = name.contains("ocean") || name.contains("coast") || name == "water";
        let has_boundaries = is_boundary_layer(&name);
        let mut counts = FeatureCounts::default();
        for index in 0..layer.features.len() {
            let kind = layer.feature(index, geometry)?.kind();
            counts.add(kind, geometry);
            paths.trace(geometry);
            if has_boundaries && kind == GeometryType::LINE {
                measures.boundary_lines += paths.len() as u64;
            }
            if kind == GeometryType::POLYGON {
                polygons.group(paths);
                measures.most_rings = measures.most_rings.max(paths.len() as u64);
                if polygons.iter().any(|polygon| fills_tile(&polygon, paths, layer.extent())) {
                    measures.fills += 1;
                } else if has_shore {
                    measures.shore_vertices += geometry.points.len() as u64;
                }
            }
        }
        measures.features += counts.features();
        measures.vertices += counts.vertices;
        measures.layers.push((name, counts));
        Ok(())
    }
}
