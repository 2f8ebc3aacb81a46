//! Describes one feature, and how a renderer treats each of its parts.

use serde::Serialize;

use crate::base::feature::rings::{Polygons, bounds};
use crate::base::feature::{Geometry, GeometryType, Paths, Point, double_area};
use crate::base::support::text::lossy;
use crate::examine::verify::geometry::crossing::Crossings;
use crate::examine::verify::geometry::polygons::{Tessellator, misattached};
use crate::examine::verify::geometry::spur;
use crate::read::format::mvt::{Feature, Layer};

#[derive(Serialize)]
pub(crate) struct AttributeFacts {
    pub key: String,
    pub value: String,
    #[serde(rename = "type")]
    pub kind: &'static str,
}

/// The facts about one point, line or ring of a feature.
#[derive(Default, Serialize)]
pub(crate) struct PartFacts {
    pub vertices: usize,
    pub signed_area: Option<f64>,
    /// For a ring, this is `outer`, `hole`, `skipped` (it has no area) or `clamped` (its polygon has too many rings).
    /// For any other part, it is the name of the geometry type.
    pub role: &'static str,
    pub bbox: [Point; 2],
    /// The index of the polygon that this ring belongs to.
    pub polygon: Option<usize>,
    /// For an outer ring, how much the area of its polygon's triangles deviates from the area of the polygon.
    pub deviation: Option<f64>,
    /// Whether the ring is a hole that reaches past the bounding box of its outer ring.
    pub misattached: bool,
    /// One end of each of two edges of the ring that cross.
    pub crossing: Option<[Point; 2]>,
    /// A vertex that the part returns to after leaving it.
    pub spur: Option<Point>,
}

#[derive(Serialize)]
pub(crate) struct FeatureFacts {
    pub id: Option<u64>,
    #[serde(rename = "type")]
    pub kind: &'static str,
    pub attributes: Vec<AttributeFacts>,
    pub parts: Vec<PartFacts>,
    pub faults: Vec<String>,
}

/// Describes as much of a feature as can be decoded.
pub(super) fn feature_facts(layer: &Layer<'_>, index: usize) -> FeatureFacts {
    let mut faults = Vec::new();
    let feature = Feature::parse(layer.features[index]).inspect_err(|cause| faults.push(*cause)).unwrap_or_default();
    let mut attributes = Vec::new();
    for attribute in layer.attributes(&feature) {
        match attribute {
            Ok((key, value)) => {
                attributes.push(AttributeFacts { key: lossy(key), value: value.to_string(), kind: value.type_name() });
            }
            Err(cause) => faults.push(cause),
        }
    }
    let mut geometry = Geometry::default();
    let decoded = geometry.decode(&feature.geometry).inspect_err(|cause| faults.push(*cause));
    let paths = if decoded.is_ok() { geometry.paths() } else { Paths::default() };
    let kind = feature.kind();
    let mut parts = Vec::new();
    for path in paths.iter() {
        parts.push(PartFacts {
            vertices: path.len(),
            role: kind.name(),
            bbox: bounds(path),
            spur: spur(path),
            ..PartFacts::default()
        });
    }
    if kind == GeometryType::POLYGON {
        describe_rings(&paths, &mut parts);
    }
    let faults = faults.iter().map(ToString::to_string).collect();
    FeatureFacts { id: feature.id, kind: kind.name(), attributes, parts, faults }
}

/// Fills in the facts that only a ring has. `parts` has one item for each of `paths`.
fn describe_rings(paths: &Paths, parts: &mut [PartFacts]) {
    let mut crossings = Crossings::default();
    for (ring, part) in paths.iter().zip(parts.iter_mut()) {
        part.signed_area = Some(double_area(ring) as f64 / 2.0);
        part.crossing = crossings.find(ring);
        // This role remains only if no polygon keeps the ring. The loop below sets the roles of the other rings.
        part.role = if double_area(ring) == 0 { "skipped" } else { "clamped" };
    }
    let mut tessellator = Tessellator::default();
    for (number, polygon) in Polygons::of(paths).iter().enumerate() {
        for (nth, ring) in polygon.rings.iter().enumerate() {
            parts[ring.index].role = if nth == 0 { "outer" } else { "hole" };
            parts[ring.index].polygon = Some(number);
        }
        parts[polygon.rings[0].index].deviation = tessellator.deviation(&polygon, paths);
        for hole in misattached(&polygon, paths) {
            parts[hole.index].misattached = true;
        }
    }
}
