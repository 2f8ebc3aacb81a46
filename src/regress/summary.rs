//! Adds verdicts up, per addressed tile, in bounded memory.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::hint::Hint;
use super::judge::{LayerVerdict, PairResult};
use super::notes::AttributeChange;
use super::pairs::Pair;
use crate::archive::Entry;
use crate::canon::Hash;
use crate::store::{Change, Changes};
use crate::support::stats::{add, percentile};
use crate::support::text::grouped;
use crate::tile::{Address, TileGrids, zoom_of};

/// How many distinct transitions of one key are tracked. Past it the rare ones are forgotten.
const MAX_TRANSITIONS: usize = 256;

macro_rules! classes {
    ($($class:ident),*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
        pub(crate) struct Counts {
            $(pub $class: u64,)*
        }

        impl Counts {
            pub fn classes(&self) -> [(&'static str, u64); 10] {
                [$((stringify!($class), self.$class)),*]
            }

            pub(super) fn add(&mut self, other: &Self, tiles: u64) {
                $(add(&mut self.$class, other.$class, tiles);)*
            }
        }
    };
}

classes!(
    tiles_added,
    tiles_removed,
    layers_added,
    layers_removed,
    layers_changed,
    features_added,
    features_removed,
    attributes_changed,
    tolerance_moved,
    structural_moved
);

impl Counts {
    pub fn any(&self) -> bool {
        *self != Self::default()
    }
}

#[derive(Default)]
pub(crate) struct LayerSummary {
    pub tiles: u64,
    pub counts: Counts,
    displacements: FxHashMap<u64, u64>,
}

impl LayerSummary {
    /// The median, the 95th percentile and the greatest displacement, if anything moved.
    pub fn displacement(&self) -> Option<[u64; 3]> {
        let histogram: BTreeMap<u64, u64> = self.displacements.iter().map(|(by, count)| (*by, *count)).collect();
        let [p50, p95, max] = [50, 95, 100].map(|percent| percentile(&histogram, percent));
        Some([p50?, p95?, max?])
    }
}

#[derive(Default)]
pub(crate) struct KeySummary {
    pub features: u64,
    transitions: FxHashMap<AttributeChange, u64>,
}

impl KeySummary {
    pub fn commonest(&self) -> &AttributeChange {
        self.transitions
            .iter()
            .max_by_key(|(change, count)| (**count, Reverse(*change)))
            .expect("a key is entered with a transition")
            .0
    }

    fn add(&mut self, change: &AttributeChange, features: u64) {
        add(&mut self.features, features, 1);
        if let Some(count) = self.transitions.get_mut(change) {
            return add(count, features, 1);
        }
        if self.transitions.len() == MAX_TRANSITIONS {
            let mut counts: Vec<u64> = self.transitions.values().copied().collect();
            let median = *counts.select_nth_unstable(MAX_TRANSITIONS / 2).1;
            let best = self.commonest().clone();
            self.transitions.retain(|change, count| *count > median || *change == best);
        }
        self.transitions.insert(change.clone(), features);
    }
}

/// One of the most changed tiles. It stands for every tile with the same two contents.
pub(crate) struct Standout {
    pub tile: Address,
    pub tiles: u64,
    pub(super) sides: [Option<Entry>; 2],
}

impl fmt::Display for Standout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.tile.fmt(f)?;
        if self.tiles > 1 { write!(f, ", and {} more like it", grouped(self.tiles - 1)) } else { Ok(()) }
    }
}

pub(crate) struct Regressed {
    pub tiles_compared: u64,
    pub totals: Counts,
    pub tiles: Changes,
    pub coverage: TileGrids,
    pub layers: BTreeMap<u8, BTreeMap<String, LayerSummary>>,
    /// By layer, then key.
    pub attributes: BTreeMap<String, BTreeMap<String, KeySummary>>,
    /// Stored bytes of the addressed tiles of each zoom, old then new.
    pub sizes: BTreeMap<u8, [u64; 2]>,
    hints: BTreeMap<Hint, u64>,
    standouts: BTreeMap<(Reverse<u64>, [Option<Hash>; 2]), Standout>,
    most_standouts: usize,
}

/// Looks a name up without copying it, unless it is new.
fn named<'a, T: Default>(map: &'a mut BTreeMap<String, T>, name: &str) -> &'a mut T {
    if !map.contains_key(name) {
        map.insert(name.to_owned(), T::default());
    }
    map.get_mut(name).expect("it was just entered")
}

impl Regressed {
    pub(super) fn new(limit: usize, most_standouts: usize) -> Self {
        let (layers, attributes, sizes, hints, standouts) = Default::default();
        let (totals, coverage) = Default::default();
        Self {
            tiles_compared: 0,
            totals,
            tiles: Changes::new(limit),
            coverage,
            layers,
            attributes,
            sizes,
            hints,
            standouts,
            most_standouts,
        }
    }

    pub(super) fn add(&mut self, pair: &Pair, result: &PairResult) {
        let z = zoom_of(pair.ids.start);
        let tiles = pair.ids.end - pair.ids.start;
        self.tiles_compared += tiles;
        self.coverage.add(pair.ids.clone());
        for (size, side) in self.sizes.entry(z).or_default().iter_mut().zip(pair.sides) {
            add(size, side.map_or(0, |entry| entry.blob.size.into()), tiles);
        }
        if !result.counts.any() {
            return;
        }
        self.totals.add(&result.counts, tiles);
        self.tiles.add(Change { ids: pair.ids.clone(), bucket: None, old: result.hashes[0], new: result.hashes[1] });
        result.layers.iter().for_each(|layer| self.add_layer(z, layer, tiles));
        for hint in result.layers.iter().filter_map(|layer| layer.hint.as_ref()).collect::<BTreeSet<_>>() {
            *self.hints.entry(hint.clone()).or_default() += tiles;
        }
        let first = || Standout { tile: Address::from_id(pair.ids.start), tiles: 0, sides: pair.sides };
        self.standouts.entry((Reverse(result.weight), result.hashes)).or_insert_with(first).tiles += tiles;
        if self.standouts.len() > self.most_standouts {
            self.standouts.pop_last();
        }
    }

    fn add_layer(&mut self, z: u8, layer: &LayerVerdict, tiles: u64) {
        let summary = named(self.layers.entry(z).or_default(), &layer.name);
        summary.tiles += tiles;
        summary.counts.add(&layer.counts, tiles);
        layer
            .displacements
            .iter()
            .for_each(|(by, count)| add(summary.displacements.entry(*by).or_default(), *count, tiles));
        for (change, count) in &layer.attributes {
            named(named(&mut self.attributes, &layer.name), &change.key).add(change, count.saturating_mul(tiles));
        }
    }

    /// A tolerance needs a budget: with none, any move fails.
    pub fn passes(&self, max_moved: u64) -> bool {
        self.totals.tolerance_moved <= max_moved && !Counts { tolerance_moved: 0, ..self.totals }.any()
    }

    /// The most changed first.
    pub fn standouts(&self) -> impl Iterator<Item = &Standout> {
        self.standouts.values()
    }

    /// Lines of `policy.toml`, each with the tiles in which it would absorb a layer's differences.
    ///
    /// Ignoring its key absorbs any attribute change, so that is offered only if it concerns every differing tile.
    pub fn hints(&self) -> Vec<(String, u64)> {
        let telling = |(hint, tiles): &(&Hint, &u64)| {
            !matches!(hint, Hint::IgnoreAttribute(_)) || **tiles == self.tiles.totals.tiles()
        };
        self.hints.iter().filter(telling).map(|(hint, tiles)| (hint.to_string(), *tiles)).collect()
    }
}
