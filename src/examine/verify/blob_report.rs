//! What the checks learn from one blob. Many tiles may share a blob, so a report contains no tile address.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::finding::LayerFindings;
use super::footprint::Footprint;
use super::identity::KnownPoint;
use super::keys::FirstKeyUse;
use super::layer_table::LayerId;
use super::ring_stats::RingCounts;
use super::rule::Rule;

#[derive(Default)]
pub(super) struct BlobReport {
    pub layers: LayerReports,
    pub footprint: Arc<Footprint>,
}

impl BlobReport {
    /// Returns the reports that are about one layer, and skips those about the blob as a whole.
    pub fn by_layer(&self) -> impl Iterator<Item = (LayerId, &LayerReport)> {
        self.layers.iter().filter_map(|report| Some((report.layer?, report)))
    }
}

/// Most blobs of a planet have one layer. Their report needs no allocation, which another thread would have to free.
pub(super) type LayerReports = SmallVec<[LayerReport; 1]>;

/// Whether the lines of a layer pass the edges of their tile, or end on them.
#[derive(Default)]
pub(super) struct LineReach {
    /// Whether any line goes past an edge, into the buffer.
    pub pass_an_edge: bool,
    /// For each side, the first feature with a line that ends on it.
    pub first_to_end_on: [Option<usize>; 4],
}

/// Where a thin polygon lies between the north and south edges of its tile.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    AlongNorthEdge,
    Inside,
    AlongSouthEdge,
}

/// A thin polygon that runs from west to east across much of its tile.
#[derive(Clone, Copy)]
pub(super) struct Stripe {
    pub lane: Lane,
    /// The share of the tile's width that the polygon crosses.
    pub width: f64,
    pub feature: usize,
}

/// The features of a layer that lack a key for which the schema sets `present`.
pub(super) struct KeyLack {
    /// The index of the key's rule in the layer's schema.
    pub rule: usize,
    /// The number of features that lack the key.
    pub features: usize,
    /// The index of the first feature that lacks the key.
    pub first: usize,
}

/// The first of a layer's values that was encoded as UTF-8 twice, and the number of such values.
#[derive(Clone)]
pub(super) struct GarbledValue {
    pub count: usize,
    pub feature: usize,
    pub key: String,
    pub text: String,
    /// The text as it was before the second encoding.
    pub meant: String,
}

/// Some features that a style layer selects. Each set of zooms has one bit for each zoom of the map.
#[derive(Clone, Copy)]
pub(super) struct SelectedFeatures {
    /// The index of the style layer among the style's painters.
    pub painter: usize,
    pub selected_zooms: u32,
    pub drawn_zooms: u32,
    pub features: usize,
    pub first: usize,
}

/// Some features that ask for an image which the sprite lacks.
#[derive(Clone)]
pub(super) struct ImageRequest {
    pub image: String,
    /// For each style layer that asks for the image, a bit for each zoom of the map at which it does.
    pub askers: BTreeMap<usize, u32>,
    pub features: usize,
    pub first: usize,
}

/// What the checks learn from one layer of a blob.
#[derive(Default)]
pub(super) struct LayerReport {
    /// The layer, or `None` if the report is about the blob as a whole.
    pub layer: Option<LayerId>,
    /// Whether the layer could be parsed. No rule sees a layer that could not.
    pub is_decoded: bool,
    pub findings: LayerFindings,
    pub features: usize,
    pub polygons: u64,
    pub strings_not_ascii: usize,
    pub garbled: Option<Box<GarbledValue>>,
    pub key_lacks: Vec<KeyLack>,
    /// The features that style layers select. A style layer that is already known to draw something is left out.
    pub selections: Vec<SelectedFeatures>,
    pub missing_images: Vec<ImageRequest>,
    /// How far the layer's lines reach, or `None` if the layer has no line.
    pub lines: Option<LineReach>,
    pub points: SmallVec<[KnownPoint; 1]>,
    pub stripes: Vec<Stripe>,
    /// The combinations of key and kind of value that this thread has not reported before.
    pub key_uses: Vec<FirstKeyUse>,
    /// The ring statistics. They are collected only for an area layer, and only if `geometry_stats` is on.
    pub ring_counts: Option<Box<RingCounts>>,
}

impl LayerReport {
    pub fn undecodable(layer: Option<LayerId>, rule: Rule, cause: String) -> Self {
        let mut report = Self { layer, ..Self::default() };
        report.findings.add(rule, || cause);
        report
    }
}
