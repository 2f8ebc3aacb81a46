//! The table `[max_tile_bytes_by_zoom]` of `verify.toml`.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::Deserialize;

use crate::base::tile::Zooms;

/// The maximum size of a stored tile, for a range of zooms.
#[derive(Clone, Copy)]
pub(crate) struct ZoomLimit {
    pub zooms: Zooms,
    pub bytes: u64,
}

/// The limits are sorted by their zooms, and no two share a zoom.
#[derive(Default, Deserialize)]
#[serde(try_from = "BTreeMap<String, u64>")]
pub(crate) struct ZoomLimits(pub Vec<ZoomLimit>);

impl TryFrom<BTreeMap<String, u64>> for ZoomLimits {
    type Error = String;

    fn try_from(table: BTreeMap<String, u64>) -> Result<Self, String> {
        let mut limits = Vec::new();
        for (key, bytes) in table {
            let zooms = key.parse().map_err(|cause| format!("key {key:?} of max_tile_bytes_by_zoom: {cause}"))?;
            limits.push(ZoomLimit { zooms, bytes });
        }
        limits.sort_by_key(|limit| limit.zooms.min);
        if let Some((a, b)) = limits.iter().map(|limit| limit.zooms).tuple_windows().find(|(a, b)| a.max >= b.min) {
            return Err(format!("max_tile_bytes_by_zoom gives zoom {} two limits, in \"{a}\" and in \"{b}\"", b.min));
        }
        Ok(Self(limits))
    }
}

impl ZoomLimits {
    pub fn at(&self, z: u8) -> Option<ZoomLimit> {
        self.0.iter().copied().find(|limit| limit.zooms.contains(z))
    }
}
