//! What is learnt from one blob. It holds for every tile that has the blob, so it knows no address.

use std::sync::Arc;

use super::finding::LayerFindings;
use super::footprint::Footprint;
use super::keys::KeyUse;
use super::layer_table::LayerId;
use super::ring_stats::RingCounts;
use super::rule::Rule;

#[derive(Default)]
pub(super) struct BlobReport {
    pub layers: Vec<LayerReport>,
    pub footprint: Arc<Footprint>,
}

/// How the lines of a layer lie to the edges of their tile.
#[derive(Default)]
pub(super) struct LineReach {
    pub pass_an_edge: bool,
    /// For each side, the first feature with a line that ends on it.
    pub first_to_end_on: [Option<usize>; 4],
}

#[derive(Default)]
pub(super) struct LayerReport {
    /// `None` for what concerns the blob as a whole.
    pub layer: Option<LayerId>,
    /// False if the message is too broken for any rule to see it.
    pub is_decoded: bool,
    pub findings: LayerFindings,
    pub polygons: u64,
    /// `None` if it has no line.
    pub lines: Option<LineReach>,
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
