//! Each layer's totals at each zoom, which can be compared even where two baselines' hashes cannot.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;

use super::{Census, TableRow};
use crate::base::support::text::lossy;
use crate::snapshot::canon::Fingerprint;

/// Counts are per addressed tile, and stop at the greatest 64-bit number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct LayerTotal {
    pub tiles: u64,
    pub features: u64,
    pub vertices: u64,
    /// Of this layer's own content, tile by tile. No other layer's change can move it.
    #[serde(skip)]
    pub fingerprint: Fingerprint,
}

/// By zoom, and then by the layer's name.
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

    /// Leaves only the counts, which can be compared across policies and schemes.
    pub fn forget_fingerprints(&mut self) {
        self.0.values_mut().flat_map(BTreeMap::values_mut).for_each(|total| total.fingerprint = Fingerprint::default());
    }

    pub fn changes_to(&self, new: &Self) -> Vec<LayerChange> {
        let pairs = self.rows().merge_join_by(new.rows(), |old, new| (old.0, old.1).cmp(&(new.0, new.1)));
        let change = |pair: EitherOrBoth<(u8, &[u8], LayerTotal)>| {
            let (z, name, _) = pair.reduce(|old, _| old);
            let (old, new) = pair.map_any(|(.., total)| total, |(.., total)| total).or_default();
            (old != new).then(|| LayerChange { z, layer: lossy(name), old, new })
        };
        pairs.filter_map(change).collect()
    }
}
