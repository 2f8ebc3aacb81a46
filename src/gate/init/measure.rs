//! Measures what `init` needs to know about a tile.

use crate::base::feature::rings::{Polygons, fills_tile};
use crate::base::feature::{FeatureCounts, Geometry, GeometryType, Paths};
use crate::base::support::text::lossy;
use crate::base::tile::is_boundary_layer;
use crate::read::format::mvt::{Fault, Layer};

#[derive(Default)]
pub(super) struct TileMeasures {
    /// The uncompressed size of the tile.
    pub bytes: u64,
    pub layers: Vec<(String, FeatureCounts)>,
    pub features: u64,
    pub vertices: u64,
    /// The vertices of the ocean, coast and water polygons, apart from those that fill the tile.
    pub shore_vertices: u64,
    /// The number of lines in the layers of boundaries.
    pub boundary_lines: u64,
    /// The largest number of rings in one feature.
    pub most_rings: u64,
    /// The number of features that fill the whole tile.
    pub fills: u64,
}

/// Measures tiles. Its fields are buffers that are reused for each feature.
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
