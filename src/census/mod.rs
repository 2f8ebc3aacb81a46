//! The census: enough about each zoom's content that two builds can be told apart in words, with no old archive.

mod amounts;
mod count;
mod expect;
mod explain;
mod explain_keys;
mod key;
mod name_table;
mod regions;
mod scope;
mod statement;
mod take;
mod text;
mod totals;
mod wire_order;
mod zoom;

use std::collections::{BTreeMap, BTreeSet};

pub(crate) use amounts::{Amounts, TILE_AREA, TILE_WIDTH};
pub(crate) use expect::Expectation;
pub(crate) use explain::{Evidence, Explanation};
pub(crate) use key::{KeyCensus, kind_of_type};
pub(crate) use name_table::{Name, NameTable, TableRow};
pub(crate) use regions::{LayerRegions, Regions};
pub(crate) use scope::Scope;
pub(crate) use statement::{
    Claim, KeyClaim, Statement, percent_change, shown_name, shown_value, shown_zooms, value_json,
};
pub(crate) use take::{Taken, take};
pub(crate) use totals::{LayerChange, Totals};
pub(crate) use zoom::{LayerCensus, ZoomCensus};

use crate::support::text::lossy;

/// By zoom.
#[derive(Clone, Debug, Default)]
pub(crate) struct Census(pub BTreeMap<u8, ZoomCensus>);

impl Census {
    /// Each layer, once for each zoom that has it.
    pub fn layers(&self) -> impl Iterator<Item = (&[u8], &LayerCensus)> {
        self.0.values().flat_map(|zoom| zoom.layers.iter())
    }

    pub fn layer_names(&self) -> BTreeSet<String> {
        self.layers().map(|(name, _)| lossy(name)).collect()
    }

    /// Whether every layer and key has a row of its own.
    pub fn names_everything(&self) -> bool {
        self.0.values().all(|zoom| zoom.layers.others.is_none())
            && self.layers().all(|(_, layer)| layer.keys.others.is_none())
    }
}
