//! Records where each layer has each family of differences, so that a page can narrow its maps.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Group;
use crate::base::tile::{TileGrids, TileSelection};

/// A page gives each topic one bit of a number.
const MAX_TOPICS: usize = u128::BITS as usize;

/// One family of differences in one layer, such as the features that were removed from `water`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Topic {
    pub layer: String,
    pub family: &'static str,
}

#[derive(Default)]
pub(crate) struct TopicPlaces {
    /// If there are too many topics, none is kept. With only some of them, a filter would hide tiles that match it.
    pub grids: BTreeMap<Topic, TileGrids>,
    has_too_many: bool,
}

impl TopicPlaces {
    /// Adds tiles that have these groups of differences. Tiles must be added in id order.
    pub(super) fn add(&mut self, groups: &[Group], tiles: &TileSelection) {
        if self.has_too_many {
            return;
        }
        let topics = groups.iter().map(|group| (&group.key.layer, group.key.kind.family()));
        for (layer, family) in topics.sorted_unstable().dedup() {
            self.grids.entry(Topic { layer: layer.clone(), family }).or_default().add_selection(tiles);
            if self.grids.len() > MAX_TOPICS {
                self.grids.clear();
                self.has_too_many = true;
                return;
            }
        }
    }
}
