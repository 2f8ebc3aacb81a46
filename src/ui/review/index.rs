//! Records which tiles differ, and in which groups. The differences themselves are computed again on request.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::base::support::error::Error;
use crate::base::support::stats;
use crate::base::support::text::counted;
use crate::base::tile::{Ids, ZoomList, zoom_of};
use crate::examine::regress::{EVERY_LAYER, Group, GroupKey, MAX_DETAILED_GROUPS, in_fair_order};

/// This and the next two limits bound the memory of the index. Beyond any of them, differences are still counted, but
/// their tiles are neither shaded nor listed.
const MAX_RUNS: usize = 8_000_000;
const MAX_GROUP_SETS: usize = 500_000;
const MAX_OCCURRENCES: usize = 32_000_000;
/// The maximum number of groups, and of layer names, in one answer.
const MAX_LISTED: usize = 600;

/// The filter that the user chose for the list and the shading.
#[derive(Default)]
pub(super) struct GroupFilter {
    pub layer: Option<String>,
    pub zoom: Option<u8>,
    /// The family of differences, which is `added`, `removed`, `attributes` or `geometry`.
    pub family: Option<String>,
}

impl GroupFilter {
    pub fn takes_zoom(&self, z: u8) -> bool {
        self.zoom.is_none_or(|wanted| wanted == z)
    }

    /// Whether a group passes the filter. An added or removed tile matches every layer.
    pub fn takes(&self, key: &GroupKey) -> bool {
        self.layer.as_ref().is_none_or(|layer| key.layer == *layer || key.layer == EVERY_LAYER)
            && self.family.as_ref().is_none_or(|family| family == key.kind.family())
    }
}

/// How far the comparison has come.
#[derive(Clone, Default, Serialize)]
pub(super) struct Progress {
    tiles_compared: u64,
    pub tiles_differing: u64,
    /// The number of differing tiles that were found after the index was full.
    tiles_not_indexed: u64,
    /// The zoom that is being compared.
    zoom: u8,
    is_finished: bool,
    /// Why the comparison stopped early.
    error: Option<String>,
}

/// The differences of one group in one run. Each difference is one row of the list, however many tiles the run has.
struct Occurrence {
    /// An index into [`ChangeIndex::runs`].
    run: u32,
    rows: u32,
}

struct IndexedGroup {
    key: GroupKey,
    /// The number of differences at each zoom. A difference counts once for each tile of its run.
    count_by_zoom: BTreeMap<u8, u64>,
    /// The number of rows at each zoom. A difference is one row for its whole run, and only if that run is indexed.
    rows_by_zoom: BTreeMap<u8, usize>,
    /// The occurrences are in tile id order.
    occurrences: Vec<Occurrence>,
}

impl IndexedGroup {
    /// Returns the number of differences at the zooms that the filter accepts.
    fn count(&self, filter: &GroupFilter) -> u64 {
        let counts = self.count_by_zoom.iter().filter(|(z, _)| filter.takes_zoom(**z));
        counts.fold(0, |sum, (_, count)| sum.saturating_add(*count))
    }

    /// Describes the group at the zooms that the filter accepts.
    fn to_json(&self, id: usize, filter: &GroupFilter) -> GroupJson {
        let kind = &self.key.kind;
        let zooms = self.count_by_zoom.keys().copied().filter(|&z| filter.takes_zoom(z));
        let rows = self.rows_by_zoom.iter().filter(|(z, _)| filter.takes_zoom(**z));
        GroupJson {
            id,
            layer: self.key.layer.clone(),
            zooms: ZoomList::of(zooms).labelled(),
            change: kind.to_string(),
            count: counted(self.count(filter), kind.unit()),
            rows: rows.map(|(_, rows)| rows).sum(),
            family: kind.family(),
        }
    }
}

/// A run of differing tiles that have the same groups.
pub(super) struct DifferingRun {
    pub ids: Ids,
    /// An index into [`ChangeIndex::group_sets`].
    pub group_set: usize,
}

/// The result of the comparison so far. A run is a range of tile ids that have the same old and the same new content.
#[derive(Default)]
pub(super) struct ChangeIndex {
    pub progress: Progress,
    /// The runs are in tile id order.
    pub runs: Vec<DifferingRun>,
    /// A group's index in this list is its id.
    groups: Vec<IndexedGroup>,
    group_ids: FxHashMap<GroupKey, u32>,
    /// Each distinct set of group ids, with the number by which runs refer to it.
    group_sets: FxHashMap<Vec<u32>, usize>,
    /// The total number of occurrences in all groups.
    occurrence_count: usize,
}

#[derive(Serialize)]
struct GroupJson {
    id: usize,
    layer: String,
    zooms: String,
    change: String,
    count: String,
    rows: usize,
    family: &'static str,
}

/// The list of changes, and the values that it can be filtered by.
#[derive(Serialize)]
pub(super) struct ChangeList {
    progress: Progress,
    groups: Vec<GroupJson>,
    groups_left_out: usize,
    layers: Vec<String>,
    zooms: BTreeSet<u8>,
    families: BTreeSet<&'static str>,
}

impl ChangeIndex {
    /// Records one run with the groups of its differences. `groups` is empty if the run does not differ. Runs must be
    /// added in tile id order.
    pub fn add(&mut self, ids: &Ids, groups: &[Group]) {
        let z = zoom_of(ids.start);
        let tiles = ids.end - ids.start;
        self.progress.tiles_compared += tiles;
        self.progress.zoom = z;
        if groups.is_empty() {
            return;
        }
        self.progress.tiles_differing += tiles;
        // Groups that are counted without their category can share an id.
        let mut rows_by_id = BTreeMap::<u32, u32>::new();
        for group in groups {
            *rows_by_id.entry(self.count(group, z, tiles)).or_default() += group.count as u32;
        }
        if self.runs.len() == MAX_RUNS
            || self.group_sets.len() == MAX_GROUP_SETS
            || self.occurrence_count >= MAX_OCCURRENCES
        {
            self.progress.tiles_not_indexed += tiles;
            return;
        }
        for (&id, &rows) in &rows_by_id {
            let group = &mut self.groups[id as usize];
            group.occurrences.push(Occurrence { run: self.runs.len() as u32, rows });
            *group.rows_by_zoom.entry(z).or_default() += rows as usize;
        }
        self.occurrence_count += rows_by_id.len();
        let next_number = self.group_sets.len();
        let group_set = *self.group_sets.entry(rows_by_id.into_keys().collect()).or_insert(next_number);
        self.runs.push(DifferingRun { ids: ids.clone(), group_set });
    }

    /// Counts a group once for each tile, and returns its id. Once there are [`MAX_DETAILED_GROUPS`] groups, a new
    /// group is counted without its category, so that it can share an id with similar groups.
    fn count(&mut self, group: &Group, z: u8, tiles: u64) -> u32 {
        let has_room = self.groups.len() < MAX_DETAILED_GROUPS || self.group_ids.contains_key(&group.key);
        let key = if has_room { group.key.clone() } else { group.key.without_category() };
        let id = *self.group_ids.entry(key).or_insert_with_key(|key| {
            self.groups.push(IndexedGroup {
                key: key.clone(),
                count_by_zoom: BTreeMap::new(),
                rows_by_zoom: BTreeMap::new(),
                occurrences: Vec::new(),
            });
            self.groups.len() as u32 - 1
        });
        stats::add(self.groups[id as usize].count_by_zoom.entry(z).or_default(), group.count, tiles);
        id
    }

    pub fn finish(&mut self, error: Option<&Error>) {
        self.progress.is_finished = true;
        self.progress.error = error.map(Error::to_string);
    }

    /// Returns the id of the group under which a difference was counted.
    pub fn group_id(&self, key: &GroupKey) -> Option<u32> {
        self.group_ids.get(key).or_else(|| self.group_ids.get(&key.without_category())).copied()
    }

    /// Returns one result for each set of groups, indexed by the set's number. `summarize` computes the result from the
    /// families of the set's groups that pass the filter.
    pub fn by_group_set<T: Clone + Default>(
        &self,
        filter: &GroupFilter,
        summarize: impl Fn(&mut dyn Iterator<Item = &'static str>) -> T,
    ) -> Vec<T> {
        let families = self.groups.iter().map(|group| filter.takes(&group.key).then(|| group.key.kind.family()));
        let families = families.collect_vec();
        let mut results = vec![T::default(); self.group_sets.len()];
        for (ids, &number) in &self.group_sets {
            results[number] = summarize(&mut ids.iter().filter_map(|&id| families[id as usize]));
        }
        results
    }

    /// Returns the runs that have a group, highest zoom first. Each comes with the range of its rows in that group.
    pub fn rows_by_run(&self, group: u32, zoom: Option<u8>) -> impl Iterator<Item = (Ids, Range<usize>)> {
        let occurrences = self.groups.get(group as usize).into_iter().flat_map(|group| group.occurrences.iter().rev());
        let runs = occurrences.map(|found| (&self.runs[found.run as usize].ids, found.rows as usize));
        let at_zoom = runs.filter(move |(ids, _)| zoom.is_none_or(|z| z == zoom_of(ids.start)));
        at_zoom.scan(0, |next_row, (ids, rows)| {
            let first_row = *next_row;
            *next_row += rows;
            Some((ids.clone(), first_row..*next_row))
        })
    }

    /// Lists the groups that pass the filter, sorted by layer. Within a layer, losses come first and larger groups come
    /// before smaller ones. A list that is too long is cut to a fair sample.
    pub fn list(&self, filter: &GroupFilter) -> ChangeList {
        let mut taken = Vec::new();
        for (id, group) in self.groups.iter().enumerate().filter(|(_, group)| filter.takes(&group.key)) {
            let count = group.count(filter);
            if count > 0 {
                taken.push((id, Group { key: group.key.clone(), count }));
            }
        }
        taken.sort_by_cached_key(|(_, group)| group.rank());
        let groups_left_out = taken.len().saturating_sub(MAX_LISTED);
        let sample = in_fair_order(taken, |(_, group)| &group.key).into_iter().take(MAX_LISTED);
        let by_layer = sample.sorted_by_cached_key(|(_, group)| (group.key.layer.clone(), group.rank()));
        let groups = by_layer.map(|(id, _)| self.groups[id].to_json(id, filter));
        let layers = self.groups.iter().map(|group| &group.key.layer).filter(|layer| *layer != EVERY_LAYER);
        ChangeList {
            progress: self.progress.clone(),
            groups: groups.collect(),
            groups_left_out,
            layers: layers.unique().take(MAX_LISTED).sorted().cloned().collect(),
            zooms: self.groups.iter().flat_map(|group| group.count_by_zoom.keys().copied()).collect(),
            families: self.groups.iter().map(|group| group.key.kind.family()).collect(),
        }
    }
}
