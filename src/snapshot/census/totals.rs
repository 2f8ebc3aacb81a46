//! The totals of each layer at each zoom. They can be compared even if the hashes of two baselines cannot.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Serialize;

use super::{Census, TableRow};
use crate::base::support::text::lossy;
use crate::snapshot::canon::Fingerprint;

/// The totals of one layer at one zoom. A shared blob counts once for each tile, and the counts stop at `u64::MAX`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct LayerTotal {
    pub tiles: u64,
    pub features: u64,
    pub vertices: u64,
    /// A fingerprint of this layer's content in each tile. A change in another layer does not affect it.
    #[serde(skip)]
    pub fingerprint: Fingerprint,
}

/// The totals by zoom, and then by the layer's name.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Totals(pub BTreeMap<u8, BTreeMap<Vec<u8>, LayerTotal>>);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LayerChange {
    pub z: u8,
    pub layer: String,
    pub old: LayerTotal,
    pub new: LayerTotal,
}

impl Totals {
    pub fn of(census: &Census) -> Self {
        let mut totals = Self::default();
        for (z, zoom) in &census.0 {
            for (name, layer) in zoom.layers.iter() {
                let total = LayerTotal {
                    tiles: layer.tiles,
                    features: layer.features(),
                    vertices: layer.vertices,
                    fingerprint: layer.summary().fingerprint,
                };
                totals.0.entry(*z).or_default().insert(name.to_vec(), total);
            }
        }
        totals
    }

    fn rows(&self) -> impl Iterator<Item = (u8, &[u8], LayerTotal)> {
        self.0.iter().flat_map(|(z, layers)| layers.iter().map(|(name, total)| (*z, &name[..], *total)))
    }

    /// Clears the fingerprints. The counts that remain can be compared across policies and hash schemes.
    pub fn forget_fingerprints(&mut self) {
        self.0.values_mut().flat_map(BTreeMap::values_mut).for_each(|total| total.fingerprint = Fingerprint::default());
    }

    /// Lists the layers whose totals differ in `new`. A layer that is missing on one side has zero totals there.
    pub fn changes_to(&self, new: &Self) -> Vec<LayerChange> {
        let pairs = self.rows().merge_join_by(new.rows(), |old, new| (old.0, old.1).cmp(&(new.0, new.1)));
        let mut changes = Vec::new();
        for pair in pairs {
            let (z, name, _) = pair.reduce(|old, _| old);
            let (old, new) = pair.map_any(|(.., total)| total, |(.., total)| total).or_default();
            if old != new {
                changes.push(LayerChange { z, layer: lossy(name), old, new });
            }
        }
        changes
    }
}
