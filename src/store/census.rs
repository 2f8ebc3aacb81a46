//! The census: what each layer holds at each zoom, so that changed layers can be named with no old archive.

use std::collections::BTreeMap;

use itertools::{EitherOrBoth, Itertools};
use serde::Serialize;

use crate::canon::Hash;
use crate::support::text::{lossy, percent_decoded, percent_encoded, plain_number};

/// Counts are per addressed tile, and stop at the greatest 64-bit number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct CensusRow {
    pub tiles: u64,
    pub features: u64,
    pub vertices: u64,
    /// Of this layer's own content, tile by tile. No other layer's change can move it.
    #[serde(skip)]
    pub fingerprint: Hash,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Census(pub BTreeMap<(u8, Vec<u8>), CensusRow>);

#[derive(Clone, Debug, Serialize)]
pub(crate) struct LayerChange {
    pub z: u8,
    pub layer: String,
    pub old: CensusRow,
    pub new: CensusRow,
}

impl Census {
    pub fn to_text(&self) -> String {
        let line = |((z, name), row): (&(u8, Vec<u8>), &CensusRow)| {
            format!(
                "{z} {} {} {} {} name={}\n",
                row.tiles,
                row.features,
                row.vertices,
                row.fingerprint,
                percent_encoded(name)
            )
        };
        format!("census\n{}", self.0.iter().map(line).join(""))
    }

    pub fn parse(text: &str) -> Option<Self> {
        let row = |line: &str| {
            let (z, tiles, features, vertices, fingerprint, name) = line.split(' ').collect_tuple()?;
            let tiles = plain_number(tiles)?;
            let features = plain_number(features)?;
            let vertices = plain_number(vertices)?;
            let key = (plain_number(z)?, percent_decoded(name.strip_prefix("name=")?).into_owned());
            Some((key, CensusRow { tiles, features, vertices, fingerprint: fingerprint.parse().ok()? }))
        };
        text.strip_prefix("census\n")?.lines().map(row).collect::<Option<_>>().map(Self)
    }

    pub fn changes_to(&self, new: &Self) -> Vec<LayerChange> {
        let pairs = self.0.iter().merge_join_by(&new.0, |a, b| a.0.cmp(b.0));
        let change = |pair: EitherOrBoth<(&(u8, Vec<u8>), &CensusRow)>| {
            let (z, name) = pair.reduce(|old, _| old).0;
            let (old, new) = pair.map_any(|(_, row)| *row, |(_, row)| *row).or_default();
            (old != new).then(|| LayerChange { z: *z, layer: lossy(name), old, new })
        };
        pairs.filter_map(change).collect()
    }
}
