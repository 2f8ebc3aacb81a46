//! The differences between two canonical tiles, feature by feature.

use itertools::Itertools;

use super::feature_diff::{FeatureDiff, Movement};
use super::pairing::Pairing;
use super::{DifferenceCounts, Sides, displacement, tolerance};
use crate::snapshot::canon::{CanonicalFeature, CanonicalLayer, CanonicalTile, Policy};

/// The differences between the old and the new layer of one name.
#[derive(Default)]
pub(crate) struct LayerDiff<'t> {
    pub name: &'t [u8],
    pub layers: Sides<Option<&'t CanonicalLayer<'t>>>,
    pub(super) counts: DifferenceCounts,
    /// A description of what differs in the layer itself, such as its extent. It is set only if both sides have the
    /// layer.
    pub(super) remark: Option<String>,
    pub unchanged: Vec<&'t CanonicalFeature<'t>>,
    pub features: Vec<FeatureDiff<'t>>,
}

/// Measures how a feature's geometry changed. Returns `None` if the geometry and its type are the same.
fn movement(features: Sides<&CanonicalFeature<'_>>, tolerance: u64, policy: &Policy) -> Option<Movement> {
    let Sides { old, new } = features;
    if old.kind == new.kind && old.geometry == new.geometry {
        return None;
    }
    let displacement = displacement::between(old, new);
    let tolerated = displacement <= tolerance && tolerance::keeps_structure(old, new, tolerance, policy.any_ring_start);
    Some(Movement { displacement, tolerated })
}

impl<'t> LayerDiff<'t> {
    fn between(layers: Sides<Option<&'t CanonicalLayer<'t>>>, tolerance: u64, policy: &Policy) -> Self {
        let mut diff = Self { name: &layers.latest().name, layers, ..Self::default() };
        match layers.both() {
            Some(both) if diff.is_paired() => diff.pair_features(both, tolerance, policy),
            Some(Sides { old, new }) => diff.set_remark(format!("extent: {} -> {}", old.extent, new.extent)),
            None if layers.new.is_none() => diff.counts.layers_removed = 1,
            None => diff.counts.layers_added = 1,
        }
        if !diff.is_paired() {
            let features = layers.map(|layer| layer.into_iter().flat_map(|layer| &layer.features));
            diff.features.extend(features.old.map(FeatureDiff::removed));
            diff.features.extend(features.new.map(FeatureDiff::added));
        }
        diff
    }

    /// Whether the features of the two sides were paired, which needs both layers and equal extents.
    ///
    /// Otherwise every feature is listed as removed or added so that it can be drawn, but only the layer is counted as
    /// a difference.
    pub(super) fn is_paired(&self) -> bool {
        self.layers.both().is_some_and(|both| both.old.extent == both.new.extent)
    }

    fn set_remark(&mut self, remark: String) {
        self.counts.layers_changed = 1;
        self.remark = Some(remark);
    }

    fn pair_features(&mut self, layers: Sides<&'t CanonicalLayer<'t>>, tolerance: u64, policy: &Policy) {
        let Sides { old, new } = layers;
        let pairing = Pairing::of(layers.map(|layer| &layer.features[..]));
        if old.version != new.version {
            self.set_remark(format!("version: {} -> {}", old.version, new.version));
        } else if old.paint_order != new.paint_order || old.ordered && !pairing.keeps_order() {
            self.set_remark("the order of features changed".into());
        }
        for indices in &pairing.changed {
            let features = Sides { old: &old.features[indices.old], new: &new.features[indices.new] };
            let movement = movement(features, tolerance, policy);
            match movement {
                Some(Movement { tolerated: true, .. }) => self.counts.tolerance_moved += 1,
                Some(_) => self.counts.structural_moved += 1,
                None => {}
            }
            self.counts.attributes_changed += u64::from(features.old.attributes != features.new.attributes);
            self.features.push(FeatureDiff { features: features.map(Some), movement });
        }
        self.counts.features_removed = pairing.removed.len() as u64;
        self.counts.features_added = pairing.added.len() as u64;
        self.features.extend(pairing.removed.iter().map(|&index| FeatureDiff::removed(&old.features[index])));
        self.features.extend(pairing.added.iter().map(|&index| FeatureDiff::added(&new.features[index])));
        self.unchanged = pairing.equal.iter().map(|indices| &old.features[indices.old]).collect();
    }

    /// Returns the extent of each side, or 0 for a side that lacks the layer.
    pub fn extents(&self) -> Sides<u32> {
        self.layers.map(|layer| layer.map_or(0, |layer| layer.extent))
    }

    /// Returns the extent of the new layer, or that of the old layer if the feature was removed.
    pub fn extent_of(&self, feature: &FeatureDiff<'_>) -> u32 {
        if feature.features.new.is_some() { self.extents().new } else { self.extents().old }
    }
}

/// The differences between the old and the new version of one tile. The layers are sorted by name.
pub(crate) struct TileDiff<'t> {
    /// A side is `None` if its archive lacks the tile.
    pub tiles: Sides<Option<&'t CanonicalTile<'t>>>,
    pub layers: Vec<LayerDiff<'t>>,
}

impl<'t> TileDiff<'t> {
    pub fn between(
        old: Option<&'t CanonicalTile<'t>>,
        new: Option<&'t CanonicalTile<'t>>,
        tolerance: u64,
        policy: &Policy,
    ) -> Self {
        let tiles = Sides { old, new };
        let in_order = tiles.map(|tile| tile.map_or(&[][..], |tile| &tile.layers));
        let by_name = in_order.map(|layers| layers.iter().sorted_by_key(|layer| &layer.name));
        let mut layers = Vec::new();
        for pair in by_name.old.merge_join_by(by_name.new, |a, b| a.name.cmp(&b.name)) {
            let (old, new) = pair.left_and_right();
            layers.push(LayerDiff::between(Sides { old, new }, tolerance, policy));
        }
        // A canonical tile keeps its stored layer order only if a layer name is repeated. In all other tiles the layers
        // are sorted, so their order cannot differ.
        if layers.iter().all(|layer| layer.layers.both().is_some())
            && let Some((moved, _)) = in_order.old.iter().zip(in_order.new).find(|(a, b)| a.name != b.name)
            && let Some(layer) = layers.iter_mut().find(|layer| *layer.name == *moved.name)
        {
            layer.set_remark("the order of layers changed".into());
        }
        Self { tiles, layers }
    }
}
