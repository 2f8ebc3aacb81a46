//! The facts of where each layer has its features, length and area.

use std::collections::BTreeMap;

use super::{Evidence, Fact, Row, Unknown, paired};
use crate::base::support::sides::Sides;
use crate::base::tile::Cell;
use crate::snapshot::census::{Amounts, Figures, LayerRegions, NameTable, Regions};

pub(crate) type AmountsByRegion = BTreeMap<Cell, Sides<Amounts>>;

pub(crate) struct RegionFacts {
    /// The zoom whose regions the baseline holds.
    pub z: u8,
    /// At the coarser of the two sides' levels.
    pub layers: Fact<Vec<Row<AmountsByRegion>>>,
    /// Whether their lengths and areas are known. If not, only their numbers of features may be read.
    pub lengths_and_areas: Fact<()>,
}

impl RegionFacts {
    /// `new` are the archive's regions at the old ones' zoom, if it has that zoom.
    pub fn between(old: &Regions, new: Option<&Regions>) -> Self {
        let layers = match new {
            Some(new) => Fact::Known(side_by_side(Sides { old, new })),
            None => Fact::Unknown(Unknown::ZoomIsGone),
        };
        let evidence = Evidence { policy: None, unrecorded: old.unrecorded };
        Self { z: old.z, layers, lengths_and_areas: evidence.count(Figures::Amounts, ()) }
    }
}

fn side_by_side(regions: Sides<&Regions>) -> Vec<Row<AmountsByRegion>> {
    let level = regions.old.level.min(regions.new.level);
    let pair_up = |_: &[u8], layers: Sides<Option<&LayerRegions>>| {
        let layers = layers.map(|layer| layer.map(|layer| layer.at_level(level).0).unwrap_or_default());
        let layers = layers.map(BTreeMap::from_iter);
        paired(layers.as_ref()).map(|(region, amounts)| (*region, amounts)).collect()
    };
    Row::all(&NameTable::align(regions.map(|regions| &regions.layers)), Evidence::COUNTS_ONLY, pair_up)
}
