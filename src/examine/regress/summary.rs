//! Adds up the results of the compared pairs in bounded memory. A result counts once for each tile that it applies to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::compare::{LayerResult, PairResult};
use super::group::{Group, GroupKey, in_fair_order};
use super::hint::PolicyLine;
use super::runs::RunPair;
use super::same_bytes::SameRun;
use super::wording::Transition;
use super::{DifferenceCounts, RegressSettings, Sides, TopicPlaces};
use crate::base::support::stats::{add, percentile};
use crate::base::support::text::grouped;
use crate::base::tile::{Address, TileGrids, TileSelection, zoom_of};
use crate::read::archive::Entry;
use crate::snapshot::canon::TileHash;
use crate::snapshot::store::{Changes, TileChange};

/// The maximum number of distinct transitions that are tracked for one key. Beyond it, the rarer ones are dropped.
const MAX_TRANSITIONS: usize = 256;
/// Once there are this many groups, new groups no longer keep categories apart.
pub(crate) const MAX_DETAILED_GROUPS: usize = 4096;

/// Percentiles of how far features moved, in extent units.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Displacements {
    pub p50: u64,
    pub p95: u64,
    pub max: u64,
}

/// The differences of one layer at one zoom.
#[derive(Default)]
pub(crate) struct LayerDifferences {
    pub tiles: u64,
    pub counts: DifferenceCounts,
    /// How many features moved by each displacement.
    displacements: BTreeMap<u64, u64>,
}

impl LayerDifferences {
    /// Returns `None` if nothing moved.
    pub fn displacements(&self) -> Option<Displacements> {
        let at = |percent| percentile(&self.displacements, percent);
        Some(Displacements { p50: at(50)?, p95: at(95)?, max: at(100)? })
    }
}

/// The differences of one key in one layer.
#[derive(Default)]
pub(crate) struct KeyDifferences {
    pub features: u64,
    transitions: FxHashMap<Transition, u64>,
}

impl KeyDifferences {
    pub fn commonest(&self) -> &Transition {
        let commonest = self.transitions.iter().max_by_key(|(transition, count)| (**count, Reverse(*transition)));
        commonest.map(|(transition, _)| transition).expect("a key is entered with a transition")
    }

    fn add(&mut self, transition: &Transition, features: u64) {
        add(&mut self.features, features, 1);
        if let Some(count) = self.transitions.get_mut(transition) {
            return add(count, features, 1);
        }
        if self.transitions.len() == MAX_TRANSITIONS {
            // Make room by dropping the rarer half. A dropped transition that comes back is counted from 0 again.
            let mut counts: Vec<u64> = self.transitions.values().copied().collect();
            let (_, &mut median, _) = counts.select_nth_unstable(MAX_TRANSITIONS / 2);
            let commonest = self.commonest().clone();
            self.transitions.retain(|transition, count| *count > median || *transition == commonest);
        }
        self.transitions.insert(transition.clone(), features);
    }
}

/// A tile that differs. It represents every tile that has the same old and new content.
#[derive(Clone, Copy)]
pub(crate) struct ChangedTile {
    pub address: Address,
    /// How many tiles it represents, including itself.
    pub tiles: u64,
    pub entries: Sides<Option<Entry>>,
    hashes: Sides<Option<TileHash>>,
}

impl ChangedTile {
    /// Whether both tiles have the same old content and the same new content.
    pub fn is_like(&self, other: &Self) -> bool {
        self.hashes == other.hashes
    }
}

impl fmt::Display for ChangedTile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.address.fmt(f)?;
        if self.tiles > 1 { write!(f, ", and {} more like it", grouped(self.tiles - 1)) } else { Ok(()) }
    }
}

/// The number of differences of one group, either in all tiles or in the tiles of one zoom.
pub(crate) struct GroupCount {
    pub count: u64,
    /// The tile with the most differences of this group. The first tile wins a tie.
    pub best_tile: ChangedTile,
    count_in_best_tile: u64,
}

impl GroupCount {
    fn new(tile: ChangedTile) -> Self {
        Self { count: 0, best_tile: tile, count_in_best_tile: 0 }
    }

    fn add(&mut self, count: u64, tile: ChangedTile) {
        add(&mut self.count, count, tile.tiles);
        if count > self.count_in_best_tile {
            self.best_tile = tile;
            self.count_in_best_tile = count;
        } else if self.best_tile.is_like(&tile) && self.best_tile.address != tile.address {
            self.best_tile.tiles += tile.tiles;
        }
    }
}

/// The differences of one group.
pub(crate) struct GroupDifferences {
    pub total: GroupCount,
    pub zooms: BTreeMap<u8, GroupCount>,
}

/// A line of `policy.toml`, and the number of tiles in which it would hide all the differences of a layer.
#[derive(Serialize)]
pub(crate) struct PolicyHint {
    pub policy: String,
    pub tiles: u64,
}

/// A run of tiles with the same old and new content, where one of the two is too large to compare by feature.
#[derive(Serialize)]
pub(crate) struct TooLargeRun {
    /// The first tile of the run.
    pub tile: Address,
    pub length: u64,
    pub reason: String,
}

/// The tiles that were skipped because they are too large. Their differences are not counted anywhere in the summary.
#[derive(Default, Serialize)]
pub(crate) struct TooLarge {
    pub tiles: u64,
    /// The first such runs, at most [`RegressSettings::limit`] of them.
    pub runs: Vec<TooLargeRun>,
}

/// Everything that a comparison found, added up over all tiles.
#[derive(Default)]
pub(crate) struct Summary {
    pub tiles_compared: u64,
    pub totals: DifferenceCounts,
    pub changes: Changes,
    /// Where the compared tiles are.
    pub coverage: TileGrids,
    pub places: TopicPlaces,
    pub too_large: TooLarge,
    /// The differences by zoom, and then by layer name.
    pub layers: BTreeMap<u8, BTreeMap<String, LayerDifferences>>,
    /// The attribute differences by layer name, and then by key.
    attributes: BTreeMap<String, BTreeMap<String, KeyDifferences>>,
    /// The stored bytes of each zoom. A shared blob counts once for each tile that uses it.
    pub sizes: BTreeMap<u8, Sides<u64>>,
    groups: FxHashMap<GroupKey, GroupDifferences>,
    /// The number of tiles that each hint applies to.
    hints: BTreeMap<PolicyLine, u64>,
    /// The most changed tiles, sorted by their number of differing features (largest first) and then by content.
    most_changed: BTreeMap<(Reverse<u64>, Sides<Option<TileHash>>), ChangedTile>,
    /// The maximum size of `most_changed`.
    max_tiles: usize,
    /// The maximum number of runs in `too_large`.
    limit: usize,
}

/// Returns the value for `name`, and inserts a default value if there is none. Unlike `entry`, this copies the name
/// only when it is new.
fn named<'a, T: Default>(map: &'a mut BTreeMap<String, T>, name: &str) -> &'a mut T {
    if !map.contains_key(name) {
        map.insert(name.to_owned(), T::default());
    }
    map.get_mut(name).expect("it was just inserted")
}

impl Summary {
    pub(super) fn new(settings: &RegressSettings) -> Self {
        let max_tiles = settings.max_tiles.max(settings.max_examples);
        Self { changes: Changes::new(settings.limit), max_tiles, limit: settings.limit, ..Self::default() }
    }

    /// Counts a run that has the same bytes in both archives.
    pub(super) fn add_same(&mut self, run: SameRun) {
        self.tiles_compared += run.ids.end - run.ids.start;
        for size in self.sizes.entry(zoom_of(run.ids.start)).or_default().as_mut() {
            add(size, run.stored_bytes, 1);
        }
        self.coverage.add(run.ids);
    }

    /// Counts `result` once for each selected tile of the run.
    pub(super) fn add(&mut self, pair: &RunPair, selection: &TileSelection, result: &PairResult) {
        let z = zoom_of(pair.ids.start);
        let tiles = selection.tiles();
        self.tiles_compared += tiles;
        self.coverage.add_selection(selection);
        for (size, entry) in self.sizes.entry(z).or_default().as_mut().zip(pair.entries) {
            add(size, entry.map_or(0, |entry| entry.blob.size.into()), tiles);
        }
        if let Some(reason) = &result.too_large {
            self.add_too_large(selection, reason);
        }
        if !result.counts.any() {
            return;
        }
        self.totals.add(&result.counts, tiles);
        let hashes = result.hashes;
        let change = TileChange { ids: pair.ids.clone(), bucket: None, old: hashes.old, new: hashes.new };
        self.changes.add_selection(&change, selection);
        self.places.add(&result.groups, selection);
        for layer in &result.layers {
            self.add_layer(z, layer, tiles);
        }
        for hint in result.layers.iter().filter_map(|layer| layer.hint.as_ref()).collect::<BTreeSet<_>>() {
            *self.hints.entry(hint.clone()).or_default() += tiles;
        }
        let first_run = selection.runs().next().expect("only pairs with a selected tile are compared");
        let tile = ChangedTile { address: Address::from_id(first_run.start), tiles, entries: pair.entries, hashes };
        for group in &result.groups {
            self.add_group(group, tile);
        }
        let slot = self.most_changed.entry((Reverse(result.features), hashes));
        slot.and_modify(|known| known.tiles += tiles).or_insert(tile);
        if self.most_changed.len() > self.max_tiles {
            self.most_changed.pop_last();
        }
    }

    fn add_too_large(&mut self, selection: &TileSelection, reason: &str) {
        self.too_large.tiles += selection.tiles();
        let room = self.limit - self.too_large.runs.len();
        self.too_large.runs.extend(selection.runs().take(room).map(|ids| TooLargeRun {
            tile: Address::from_id(ids.start),
            length: ids.end - ids.start,
            reason: reason.to_owned(),
        }));
    }

    fn add_layer(&mut self, z: u8, layer: &LayerResult, tiles: u64) {
        let differences = named(self.layers.entry(z).or_default(), &layer.name);
        differences.tiles += tiles;
        differences.counts.add(&layer.counts, tiles);
        for (&displacement, &features) in &layer.displacements {
            add(differences.displacements.entry(displacement).or_default(), features, tiles);
        }
        for counted in &layer.transitions {
            let differences = named(named(&mut self.attributes, &layer.name), &counted.key);
            differences.add(&counted.transition, counted.features.saturating_mul(tiles));
        }
    }

    fn add_group(&mut self, group: &Group, tile: ChangedTile) {
        let has_room = self.groups.len() < MAX_DETAILED_GROUPS || self.groups.contains_key(&group.key);
        let key = if has_room { group.key.clone() } else { group.key.without_category() };
        let empty = GroupDifferences { total: GroupCount::new(tile), zooms: BTreeMap::new() };
        let differences = self.groups.entry(key).or_insert(empty);
        differences.total.add(group.count, tile);
        differences.zooms.entry(tile.address.z).or_insert(GroupCount::new(tile)).add(group.count, tile);
    }

    /// Returns the layer name, the key and the differences of each changed key.
    pub fn keys(&self) -> impl Iterator<Item = (&String, &String, &KeyDifferences)> {
        self.attributes.iter().flat_map(|(layer, keys)| keys.iter().map(move |(key, found)| (layer, key, found)))
    }

    /// Returns every group, ordered so that every prefix of the list is a fair sample.
    pub fn groups(&self) -> Vec<(Group, &GroupDifferences)> {
        let groups =
            self.groups.iter().map(|(key, found)| (Group { key: key.clone(), count: found.total.count }, found));
        in_fair_order(groups.sorted_by_cached_key(|(group, _)| group.rank()).collect(), |(group, _)| &group.key)
    }

    /// Returns the most changed tiles, starting with the one that has the most differing features.
    pub fn most_changed_tiles(&self) -> impl Iterator<Item = &ChangedTile> {
        self.most_changed.values()
    }

    /// Returns tiles to take examples from: the most changed tile, then the best tile of each group, and then the other
    /// most changed tiles. No two of them have the same contents.
    pub fn sample_of_tiles(&self) -> impl Iterator<Item = &ChangedTile> {
        let of_groups = self.groups().into_iter().map(|(_, differences)| &differences.total.best_tile);
        let all = self.most_changed_tiles().take(1).chain(of_groups).chain(self.most_changed_tiles());
        all.unique_by(|tile| tile.hashes)
    }

    /// Returns the policy settings that would hide differences.
    ///
    /// Any attribute change can be hidden by ignoring its key, so that hint is offered only if it applies to every
    /// differing tile.
    pub fn hints(&self) -> Vec<PolicyHint> {
        let differing = self.changes.totals.tiles();
        let hints = self.hints.iter();
        let useful =
            hints.filter(|(hint, tiles)| !matches!(hint, PolicyLine::IgnoreAttribute(_)) || **tiles == differing);
        useful.map(|(hint, &tiles)| PolicyHint { policy: hint.to_string(), tiles }).collect()
    }
}
