//! Counts decoded features and their vertices.

use std::collections::BTreeMap;

use super::{Geometry, GeometryType};

#[derive(Default)]
pub(crate) struct FeatureCounts {
    pub by_type: BTreeMap<GeometryType, u64>,
    pub vertices: u64,
}

impl FeatureCounts {
    pub fn add(&mut self, kind: GeometryType, geometry: &Geometry) {
        *self.by_type.entry(kind).or_default() += 1;
        self.vertices += geometry.points.len() as u64;
    }

    pub fn features(&self) -> u64 {
        self.by_type.values().sum()
    }
}
