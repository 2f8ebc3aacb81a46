//! Lists the points of a blob that can be recognised at another zoom.

use xxhash_rust::xxh3::xxh3_64;

use super::MIN_PIXELS;
use crate::examine::verify::identity::{AttributeHashes, KnownPoint, own_id};
use crate::examine::verify::rules::prelude::*;
use crate::read::format::mvt::Layer;
use crate::snapshot::canon::Mark;
use crate::snapshot::census::{is_name_key, name_rank};

/// What a label has in common with its polygon.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum LabelLink {
    /// A hash of the name.
    Name(u64),
    Id(u64),
}

/// The minimum and maximum corners of a box, in shares of the tile.
type Corners = [[f32; 2]; 2];

#[derive(Default)]
pub(super) struct PointFinder {
    /// For each key of the layer, its index if it is a name key. The list is empty if the layer has no name key.
    name_rows: Vec<Option<usize>>,
    /// The polygons of the blob that are large enough for a label to jump inside them.
    polygons: Vec<(LabelLink, Corners)>,
    /// For each link that a point of the blob has, the box around the polygons with that link, if there are any.
    boxes: FxHashMap<LabelLink, Option<Corners>>,
}

impl PointFinder {
    pub fn start_layer(&mut self, layer: &Layer<'_>) {
        self.name_rows.clear();
        if layer.keys.iter().any(|key| is_name_key(key)) {
            self.name_rows.extend(layer.keys.iter().enumerate().map(|(row, key)| is_name_key(key).then_some(row)));
        }
    }

    /// Returns a hash of the feature's main name.
    fn name_hash(&self, shape: &ShapeView<'_>) -> Option<u64> {
        let layer = shape.layer.layer;
        let mut best: Option<(&[u8], &[u8])> = None;
        for (row, value) in mvt::tags(&shape.message.tags, &self.name_rows, &layer.values).flatten() {
            if let (Some(row), Value::String(name)) = (*row, value)
                && !name.is_empty()
                && best.is_none_or(|(key, _)| name_rank(layer.keys[row]) < name_rank(key))
            {
                best = Some((layer.keys[row], name));
                if layer.keys[row] == b"name" {
                    break;
                }
            }
        }
        best.map(|(_, name)| xxh3_64(name))
    }

    /// Adds a point to the report if it can be recognised, or remembers a polygon that may have a label.
    #[inline(always)]
    pub fn add(&mut self, shape: &ShapeView<'_>, report: &mut LayerReport) {
        let id = own_id(shape.message);
        if shape.kind == GeometryType::LINE || id.is_none() && self.name_rows.is_empty() {
            return;
        }
        let [low, high] = shape.bounds;
        let extent = shape.layer.layer.extent();
        let corners = shape.bounds.map(|corner| corner.map(|at| at as f32 / extent as f32));
        if shape.kind == GeometryType::POLYGON {
            if (high[0] - low[0] + high[1] - low[1]) as f64 >= MIN_PIXELS * shape.layer.pixel() {
                let links = self.name_hash(shape).map(LabelLink::Name).into_iter().chain(id.map(LabelLink::Id));
                self.polygons.extend(links.map(|link| (link, corners)));
            }
            return;
        }
        let is_in_tile = low.iter().all(|at| (0..i64::from(extent)).contains(at));
        if low != high || !is_in_tile {
            return;
        }
        let name = self.name_hash(shape);
        let by_id = || Some(Mark::mix(id?, AttributeHashes::of(shape.layer.layer, shape.message).others).0);
        if let Some(identity) = name.or_else(by_id) {
            let is_named = name.is_some();
            report.points.push(KnownPoint { identity, is_named, id, feature: shape.feature, at: corners[0] });
        }
    }

    /// Removes the points that label a polygon of the blob, in any layer. The finder is then ready for the next blob.
    pub fn drop_polygon_labels(&mut self, reports: &mut [LayerReport]) {
        if self.polygons.is_empty() || reports.iter().all(|report| report.points.is_empty()) {
            self.polygons.clear();
            return;
        }
        // A tile usually has far more polygons than points, so only the links of the points get a box.
        self.boxes.clear();
        for point in reports.iter().flat_map(|report| &report.points) {
            self.boxes.extend(links_of(point).map(|link| (link, None)));
        }
        for (link, [low, high]) in self.polygons.drain(..) {
            let Some(corners) = self.boxes.get_mut(&link) else { continue };
            let [min, max] = corners.get_or_insert([low, high]);
            *min = [0, 1].map(|axis| min[axis].min(low[axis]));
            *max = [0, 1].map(|axis| max[axis].max(high[axis]));
        }
        for report in reports {
            report.points.retain(|point| !is_polygon_label(point, &self.boxes));
        }
    }
}

fn links_of(point: &KnownPoint) -> impl Iterator<Item = LabelLink> {
    let name = if point.is_named { Some(LabelLink::Name(point.identity)) } else { None };
    name.into_iter().chain(point.id.map(LabelLink::Id))
}

/// Whether a point lies in the box around the polygons that have its name, or in the box around those with its id.
fn is_polygon_label(point: &KnownPoint, boxes: &FxHashMap<LabelLink, Option<Corners>>) -> bool {
    let mut linked_boxes = links_of(point).filter_map(|link| boxes[&link]);
    linked_boxes.any(|[low, high]| (0..2).all(|axis| (low[axis]..=high[axis]).contains(&point.at[axis])))
}
