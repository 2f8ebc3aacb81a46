//! Reads a baseline's pinned tiles and place names, from which a page can draw its maps without an archive.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::base::support::error::Result;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, MapPoint};
use crate::compare::facts::place_of_label;
use crate::gate::baseline::Baseline;
use crate::snapshot::census::Census;
use crate::snapshot::store::ObjectKind;

/// No more pins are read once their texts have this many bytes in total.
const MAX_PIN_BYTES: usize = 32_000_000;

/// A label's text and position, which help a reader to find their way on a map.
pub(crate) struct NamedPlace {
    pub name: String,
    pub at: MapPoint,
}

impl NamedPlace {
    /// Returns the labels of a census. The labels of the lowest zooms come first.
    pub(super) fn all_in(census: &Census) -> Vec<Self> {
        let labels = census.layers().flat_map(|(_, layer)| layer.labels.members.values());
        let distinct = labels.unique_by(|label| &label.name);
        distinct.map(|label| Self { name: lossy(&label.name), at: place_of_label(label) }).collect()
    }
}

#[derive(Default)]
pub(crate) struct Surroundings {
    /// The canonical text of each pinned tile.
    pub pins: BTreeMap<Address, String>,
    pub places: Vec<NamedPlace>,
}

impl Surroundings {
    pub(super) fn of(baseline: &Baseline) -> Result<Self> {
        let mut surroundings = Self::default();
        let mut bytes = 0;
        for (&tile, id) in baseline.roots.pictures.pins.iter().sorted_by_key(|(tile, _)| tile.z) {
            if let Some(id) = id
                && bytes < MAX_PIN_BYTES
            {
                let text = baseline.text(&id.named(ObjectKind::Pin(tile)))?;
                bytes += text.len();
                surroundings.pins.insert(tile, text);
            }
        }
        if baseline.roots.has_census() {
            surroundings.places = NamedPlace::all_in(&baseline.full_census()?);
        }
        Ok(surroundings)
    }
}
