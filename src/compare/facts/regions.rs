//! Compares, region by region, the features, length and area of each layer, and how many features have its common keys.

use std::collections::BTreeMap;

use super::{Evidence, Fact, Row, Unknown, paired};
use crate::base::support::sides::Sides;
use crate::base::tile::Cell;
use crate::snapshot::census::{Amounts, Figures, LayerRegions, Name, NameTable, Regions};

pub(crate) type AmountsByRegion = BTreeMap<Cell, Sides<Amounts>>;

/// Where the features of a layer have one key.
pub(crate) struct KeyRegions {
    /// How many features the layer has in each region.
    pub features: BTreeMap<Cell, Sides<u64>>,
    /// How many features in each region have the key.
    pub holders: BTreeMap<Cell, Sides<u64>>,
}

/// The facts about where on the map each layer has its content, at one zoom.
pub(crate) struct RegionFacts {
    /// The zoom for which the baseline has regions.
    pub z: u8,
    /// The amounts of each layer. If the two sides have regions of different sizes, the larger regions are used.
    pub layers: Fact<Vec<Row<AmountsByRegion>>>,
    /// Whether the lengths and areas in `layers` are known. If not, only the numbers of features may be read.
    pub lengths_and_areas: Fact<()>,
    /// The keys that are common on both sides, by layer and key. Their regions may be larger than those in `layers`.
    pub keys: Fact<BTreeMap<[Name; 2], KeyRegions>>,
}

impl RegionFacts {
    /// Compares the regions. `new` has the archive's regions at the zoom of `old`, or is `None` if it lacks that zoom.
    pub fn between(old: &Regions, new: Option<&Regions>) -> Self {
        let layers = match new {
            Some(new) => Fact::Known(side_by_side(Sides { old, new })),
            None => Fact::Unknown(Unknown::ZoomIsGone),
        };
        let evidence = Evidence { policy: None, unrecorded: old.unrecorded };
        let keys = new.map_or(Fact::Unknown(Unknown::ZoomIsGone), |new| keys_side_by_side(Sides { old, new }));
        Self { z: old.z, layers, keys, lengths_and_areas: evidence.count(Figures::Amounts, ()) }
    }

    /// The amounts of one layer. They are `None` if the regions are unknown, or have no row for the layer.
    pub fn of_layer(&self, name: &[u8]) -> Option<&AmountsByRegion> {
        let Fact::Known(layers) = &self.layers else { return None };
        Row::find(layers, name)
    }
}

/// Compares where the features of each layer have its common keys. A census records how many features lack a key in
/// each region, and this turns that into how many have it.
fn keys_side_by_side(regions: Sides<&Regions>) -> Fact<BTreeMap<[Name; 2], KeyRegions>> {
    let Some(levels) = regions.map(|side| side.key_level).both() else { return Fact::Unknown(Unknown::NotRecorded) };
    let mut keys = BTreeMap::new();
    for (name, old) in regions.old.layers.iter() {
        let Some(new) = regions.new.layers.get(name) else { continue };
        let layers = Sides { old, new }.map(|layer| layer.at_level(levels.old.min(levels.new)));
        let amounts = layers.as_ref().map(|layer| BTreeMap::from_iter(layer.amounts.iter().copied()));
        let features: BTreeMap<Cell, Sides<u64>> =
            paired(amounts.as_ref()).map(|(region, amounts)| (*region, amounts.map(|it| it.features))).collect();
        for key in layers.old.lacking.keys() {
            let Some(lacking) = layers.as_ref().map(|layer| layer.lacking.get(key)).both() else { continue };
            let mut holders = features.clone();
            for (region, counts) in &mut holders {
                let lacking = lacking.map(|side| side.get(region).copied().unwrap_or(0));
                *counts = counts.zip(lacking).map(|(features, lacking)| features.saturating_sub(lacking));
            }
            keys.insert([name.into(), key.clone()], KeyRegions { features: features.clone(), holders });
        }
    }
    Fact::Known(keys)
}

/// Pairs the old and the new amounts of each layer in each region.
fn side_by_side(regions: Sides<&Regions>) -> Vec<Row<AmountsByRegion>> {
    let level = regions.old.level.min(regions.new.level);
    let pair_up = |_: &[u8], layers: Sides<Option<&LayerRegions>>| {
        let layers = layers.map(|layer| layer.map(|layer| layer.at_level(level).amounts).unwrap_or_default());
        let layers = layers.map(BTreeMap::from_iter);
        paired(layers.as_ref()).map(|(region, amounts)| (*region, amounts)).collect()
    };
    Row::all(&NameTable::align(regions.map(|regions| &regions.layers)), Evidence::COUNTS_ONLY, pair_up)
}
