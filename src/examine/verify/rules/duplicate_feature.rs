//! `duplicate-feature`: a tile in which at least 8 features, and a fifth of the layer, appear twice.
//!
//! Why it matters: they load twice, and darken if translucent.
//!
//! That happens where two overlapping extracts were merged. The fifth counts both the originals and their copies, and
//! the ids may differ. A *speck* is a point, or a shape under 2 pixels in size. Specks are copies only if their ids are
//! equal too, and where most of the copies are specks, they must make up three fifths of the layer.

use std::collections::hash_map::Entry;

use super::prelude::*;
use crate::base::support::varint;
use crate::snapshot::canon::Mark;

/// A correct map has a few copies, because its source data does.
const MIN_PAIRS: usize = 8;
/// The minimum share of the layer's features that the originals and their copies make up.
const MIN_SHARE: f64 = 0.2;
/// The minimum share for specks. Among crowded points with no ids, up to 37% form pairs by chance.
const MIN_SHARE_OF_SPECKS: f64 = 0.6;
/// The table of copies never shrinks below this, because ordinary layers would only make it grow again.
const MIN_TABLE_CAPACITY: usize = 800;

/// The features of a layer that have the same geometry and tags.
struct FeatureCopies {
    first: usize,
    last: usize,
    count: usize,
    is_speck: bool,
}

impl FeatureCopies {
    /// Whether these count as duplicates. Three or more equal specks are taken for a crowd, and not for copies.
    fn is_doubled(&self) -> bool {
        self.count == 2 || self.count > 2 && !self.is_speck
    }
}

#[derive(Default)]
pub(crate) struct DuplicateFeature {
    is_large_layer: bool,
    /// A hash of the current feature's tags, which does not depend on their order.
    tags: Mark,
    id: Option<u64>,
    copies: FxHashMap<u64, FeatureCopies>,
    has_copies: bool,
}

impl DuplicateFeature {
    /// Adds a finding if enough of the layer's `features` are copies.
    fn report_copies(&self, features: usize, report: &mut LayerReport) {
        let doubled = || self.copies.values().filter(|copies| copies.is_doubled());
        let pairs = doubled().count();
        let involved: usize = doubled().map(|copies| copies.count).sum();
        let are_specks = 2 * doubled().filter(|copies| copies.is_speck).count() > pairs;
        let min_share = if are_specks { MIN_SHARE_OF_SPECKS } else { MIN_SHARE };
        if pairs < MIN_PAIRS || (involved as f64) < min_share * features as f64 {
            return;
        }
        let Some(example) = doubled().min_by_key(|copies| copies.first) else { return };
        report.findings.feature = Some(example.last);
        let copies = involved - pairs;
        let detail = || format!("it repeats feature {}; {copies} of {features} features are copies", example.first);
        report.findings.add(Rule::DuplicateFeature, detail);
    }
}

impl RuleCheck for DuplicateFeature {
    fn layer(&mut self, layer: &LayerView<'_>, _: &mut LayerReport) {
        self.is_large_layer = layer.layer.features.len() >= 2 * MIN_PAIRS;
    }

    #[inline(always)]
    fn feature(&mut self, FeatureView { feature, .. }: FeatureView<'_>, _: &mut LayerReport) {
        if self.is_large_layer {
            self.tags = Mark::default();
            let mut at = 0;
            while let Some((key, value)) =
                varint::read(&feature.tags, &mut at).zip(varint::read(&feature.tags, &mut at))
            {
                self.tags += Mark::mix(key, value);
            }
            self.id = feature.id;
        }
    }

    #[inline(always)]
    fn shape(&mut self, shape: &ShapeView<'_>, _: &mut LayerReport) {
        if !self.is_large_layer {
            return;
        }
        let [low, high] = shape.bounds;
        let size = (high[0] - low[0]).max(high[1] - low[1]) as f64;
        let is_speck = shape.kind == GeometryType::POINT || size < 2.0 * shape.layer.pixel();
        // Each extract may number its features separately. So the id counts only for specks, which can look the same
        // by chance.
        let id = if is_speck { self.id.unwrap_or_default() } else { 0 };
        // A sum of hashes does not depend on the direction of a line, or on where a ring starts.
        let mut vertices = Mark::mix(shape.kind.0, id);
        shape.geometry.points.iter().for_each(|&[x, y]| vertices += Mark::mix(x as u64, y as u64));
        match self.copies.entry(Mark::mix(vertices.0, self.tags.0).0) {
            Entry::Vacant(slot) => {
                slot.insert(FeatureCopies { first: shape.feature, last: 0, count: 1, is_speck });
            }
            Entry::Occupied(mut slot) => {
                let copies = slot.get_mut();
                copies.count += 1;
                copies.last = shape.feature;
                self.has_copies = true;
            }
        }
    }

    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        let features = layer.layer.features.len();
        if std::mem::take(&mut self.has_copies) {
            self.report_copies(features, report);
        }
        if !self.copies.is_empty() {
            // Clearing takes time in proportion to the capacity. Shrink the table, so that one crowded layer does not
            // slow down all later ones.
            self.copies.clear();
            self.copies.shrink_to(MIN_TABLE_CAPACITY.max(4 * features));
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        !verification.contents.layers.is_empty()
    }
}
