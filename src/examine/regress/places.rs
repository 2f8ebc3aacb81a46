//! Records where each layer has each family of differences, so that an HTML page can filter its maps.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Group;
use crate::base::tile::{TileGrids, TileSelection};

/// A page stores a set of topics as a 128-bit mask, with one bit for each topic.
const MAX_TOPICS: usize = u128::BITS as usize;

/// One family of differences in one layer, such as the features that were removed from `water`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DifferenceTopic {
    pub layer: String,
    pub family: &'static str,
}

/// The tiles in which each [`DifferenceTopic`] occurs.
#[derive(Default)]
pub(crate) struct TopicPlaces {
    /// This is empty if there are too many topics. With only some of the topics, a filter would hide matching tiles.
    pub grids: BTreeMap<DifferenceTopic, TileGrids>,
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
            self.grids.entry(DifferenceTopic { layer: layer.clone(), family }).or_default().add_selection(tiles);
            if self.grids.len() > MAX_TOPICS {
                self.grids.clear();
                self.has_too_many = true;
                return;
            }
        }
    }
}
