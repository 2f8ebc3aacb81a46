//! `duplicate-feature`: a tile in which at least 8 features, and a fifth of the layer, are there twice.
//!
//! Why it matters: they load twice, and darken if translucent.
//!
//! That happens where two overlapping slices were joined. The fifth includes the copies, whatever their ids. Points and
//! specks must share their ids too, and make up three fifths.

use std::collections::hash_map::Entry;

use super::prelude::*;
use crate::base::support::varint;
use crate::snapshot::canon::Mark;

/// Good maps hold a few copies, since their data does.
const MIN_PAIRS: usize = 8;
/// The least share of the layer that the pairs make up.
const MIN_SHARE: f64 = 0.2;
/// In a crowd of points with no ids, up to 37% fall into pairs by chance. Specks do likewise.
const MIN_SHARE_OF_SPECKS: f64 = 0.6;

struct Copies {
    first: usize,
    second: usize,
    count: usize,
    is_speck: bool,
}

#[derive(Default)]
pub(crate) struct DuplicateFeature {
    is_large_layer: bool,
    /// Stands for the tags of the feature at hand, in any order.
    tags: Mark,
    id: Option<u64>,
    copies: FxHashMap<u64, Copies>,
    has_copies: bool,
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
        // A slice may number its features afresh, so an id counts only where two things can look the same.
        let id = self.id.filter(|_| is_speck).unwrap_or_default();
        // A sum is the same whichever way a line runs, and wherever a ring starts.
        let mut vertices = Mark::mix(shape.kind.0, id);
        shape.geometry.points.iter().for_each(|&[x, y]| vertices += Mark::mix(x as u64, y as u64));
        match self.copies.entry(Mark::mix(vertices.0, self.tags.0).0) {
            Entry::Vacant(slot) => drop(slot.insert(Copies { first: shape.feature, second: 0, count: 1, is_speck })),
            Entry::Occupied(mut slot) => {
                let copies = slot.get_mut();
                copies.count += 1;
                copies.second = shape.feature;
                self.has_copies = true;
            }
        }
    }

    fn end_layer(&mut self, layer: &LayerView<'_>, report: &mut LayerReport) {
        let features = layer.layer.features.len();
        if std::mem::take(&mut self.has_copies) {
            let is_doubled = |copies: &&Copies| copies.count == 2 || copies.count > 2 && !copies.is_speck;
            let doubled = || self.copies.values().filter(is_doubled);
            let pairs = doubled().count();
            let involved: usize = doubled().map(|copies| copies.count).sum();
            let are_specks = 2 * doubled().filter(|copies| copies.is_speck).count() > pairs;
            let least_share = if are_specks { MIN_SHARE_OF_SPECKS } else { MIN_SHARE };
            let is_much = pairs >= MIN_PAIRS && involved as f64 >= least_share * features as f64;
            if let Some(example) = doubled().min_by_key(|copies| copies.first).filter(|_| is_much) {
                report.findings.feature = Some(example.second);
                let copies = involved - pairs;
                let detail =
                    || format!("it repeats feature {}; {copies} of {features} features are copies", example.first);
                report.findings.add(Rule::DuplicateFeature, detail);
            }
        }
        if !self.copies.is_empty() {
            // Clearing costs as much as the table is large, so one crowded layer must not slow down all after it.
            self.copies.clear();
            self.copies.shrink_to(4 * features);
        }
    }

    fn has_run(&self, verification: &Verification<'_>) -> bool {
        !verification.contents.layers.is_empty()
    }
}
