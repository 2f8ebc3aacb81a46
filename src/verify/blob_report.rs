//! What is learnt from one blob. It holds for every tile that has the blob, so it knows no address.

use super::finding::LayerFindings;
use super::layer_table::LayerId;
use super::ring_stats::RingCounts;
use super::rule::Rule;

#[derive(Default)]
pub(super) struct BlobReport {
    pub layers: Vec<LayerReport>,
}

#[derive(Default)]
pub(super) struct LayerReport {
    /// `None` for what concerns the blob as a whole.
    pub layer: Option<LayerId>,
    /// False if the message is too broken for any rule to see it.
    pub is_decoded: bool,
    pub findings: LayerFindings,
    pub polygons: u64,
    /// Only for an area layer, and only if geometry statistics were asked for.
    pub ring_counts: Option<Box<RingCounts>>,
}

impl BlobReport {
    pub fn add_undecodable(&mut self, layer: Option<LayerId>, rule: Rule, cause: String) {
        let mut report = LayerReport { layer, ..LayerReport::default() };
        report.findings.add(rule, || cause);
        self.layers.push(report);
    }
}
