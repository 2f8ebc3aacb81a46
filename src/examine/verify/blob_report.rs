//! What is learnt from one blob. It holds for every tile that has the blob, so it knows no address.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::finding::LayerFindings;
use super::footprint::Footprint;
use super::identity::KnownPoint;
use super::keys::KeyUse;
use super::layer_table::LayerId;
use super::ring_stats::RingCounts;
use super::rule::Rule;

#[derive(Default)]
pub(super) struct BlobReport {
    pub layers: Vec<LayerReport>,
    pub footprint: Arc<Footprint>,
}

impl BlobReport {
    /// The reports that are about one layer, without those about the blob as a whole.
    pub fn by_layer(&self) -> impl Iterator<Item = (LayerId, &LayerReport)> {
        self.layers.iter().filter_map(|report| Some((report.layer?, report)))
    }
}

/// How the lines of a layer lie to the edges of their tile.
#[derive(Default)]
pub(super) struct LineReach {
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
    /// The share of the tile's width that it crosses.
    pub width: f64,
    pub feature: usize,
}

/// The features that lack a key whose presence the schema asks for.
pub(super) struct KeyLack {
    /// Its place among the keys of the layer's schema.
    pub rule: usize,
    pub features: usize,
    pub first: usize,
}

/// The first of a layer's values that are encoded twice, and how many there are.
#[derive(Clone)]
pub(super) struct GarbledValue {
    pub count: usize,
    pub feature: usize,
    pub key: String,
    pub text: String,
    pub meant: String,
}

/// Some features that a style layer selects. Zooms are those of the map, a bit each.
#[derive(Clone, Copy)]
pub(super) struct Selection {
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

#[derive(Default)]
pub(super) struct LayerReport {
    /// `None` for what concerns the blob as a whole.
    pub layer: Option<LayerId>,
    /// False if the message is too broken for any rule to see it.
    pub is_decoded: bool,
    pub findings: LayerFindings,
    pub features: usize,
    pub polygons: u64,
    pub strings_not_ascii: usize,
    pub garbled: Option<Box<GarbledValue>>,
    pub key_lacks: Vec<KeyLack>,
    /// Only of the style layers that had drawn nothing yet.
    pub selections: Vec<Selection>,
    pub missing_images: Vec<ImageRequest>,
    /// `None` if it has no line.
    pub lines: Option<LineReach>,
    pub points: SmallVec<[KnownPoint; 1]>,
    pub stripes: Vec<Stripe>,
    /// Those that the thread has not reported before.
    pub key_uses: Vec<KeyUse>,
    /// Only for an area layer, and only if geometry statistics were asked for.
    pub ring_counts: Option<Box<RingCounts>>,
}

impl LayerReport {
    pub fn undecodable(layer: Option<LayerId>, rule: Rule, cause: String) -> Self {
        let mut report = Self { layer, ..Self::default() };
        report.findings.add(rule, || cause);
        report
    }
}
