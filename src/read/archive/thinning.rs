//! Reads the zooms at which tippecanoe says that it left features out.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Metadata;

/// The members of an entry of `strategies` that count dropped points.
const OF_POINTS: [&str; 2] = ["dropped_by_rate", "dropped_by_gamma"];
/// The members that count features of any type, which were dropped or merged to make a tile fit.
const OF_ALL_TYPES: [&str; 2] = ["dropped_as_needed", "coalesced_as_needed"];
/// The member that counts polygons that were too small to keep.
const OF_POLYGONS: [&str; 1] = ["tiny_polygons"];

/// For each geometry type, the zooms that have only some of its features. Any change to the data can change which
/// features are kept there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ThinnedZooms {
    pub points: BTreeSet<u8>,
    pub lines: BTreeSet<u8>,
    pub polygons: BTreeSet<u8>,
}

impl ThinnedZooms {
    pub fn add(&mut self, other: Self) {
        self.points.extend(other.points);
        self.lines.extend(other.lines);
        self.polygons.extend(other.polygons);
    }
}

impl Metadata {
    /// Reads `strategies`, which has one entry for each zoom from 0 on.
    pub fn thinned_zooms(&self) -> ThinnedZooms {
        let mut thinned = ThinnedZooms::default();
        let strategies = self.0.get("strategies").and_then(Value::as_array);
        for (z, strategy) in (0..=u8::MAX).zip(strategies.into_iter().flatten()) {
            let thins_all_types = counts_any(strategy, &OF_ALL_TYPES);
            if thins_all_types || counts_any(strategy, &OF_POINTS) {
                thinned.points.insert(z);
            }
            if thins_all_types {
                thinned.lines.insert(z);
            }
            if thins_all_types || counts_any(strategy, &OF_POLYGONS) {
                thinned.polygons.insert(z);
            }
        }
        thinned
    }
}

/// Whether any of the named members of an entry of `strategies` is above zero.
fn counts_any(strategy: &Value, names: &[&str]) -> bool {
    names.iter().any(|name| strategy[name].as_u64().is_some_and(|count| count > 0))
}
