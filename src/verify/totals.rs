//! Adds up findings by rule, zoom and layer, per addressed tile, less the known exceptions.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::finding::{Finding, Spot, Worst};
use super::layer_table::{LayerId, LayerTable};
use super::rule::{Rule, Severity};
use super::settings::{Known, Settings};
use super::tile_set::TileSet;
use crate::support::stats::add;
use crate::tile::Address;

/// For each rule, severity and layer.
const MAX_EXAMPLES: usize = 3;
/// Findings about the archive as a whole are each of another kind, so more of them are worth reading.
const MAX_ARCHIVE_EXAMPLES: usize = 12;

#[derive(Clone, Debug, Serialize)]
pub(crate) struct FindingGroup {
    pub rule: Rule,
    pub level: Severity,
    pub z: Option<u8>,
    pub layer: Option<String>,
    pub count: u64,
    #[serde(flatten)]
    pub worst: Worst,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Example {
    pub rule: Rule,
    pub level: Severity,
    pub tile: Option<Address>,
    pub layer: Option<String>,
    pub feature: Option<usize>,
    pub detail: String,
    #[serde(skip)]
    pub spot: Option<Spot>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Topic {
    rule: Rule,
    severity: Severity,
    layer: Option<LayerId>,
}

#[derive(Default)]
struct TopicTotals {
    groups: Vec<FindingGroup>,
    examples: Vec<Example>,
}

struct Exception<'a> {
    known: &'a Known,
    layer: Option<LayerId>,
    is_used: bool,
}

/// The tiles in which exceptions cover a finding.
#[derive(Default)]
struct Excused {
    everywhere: bool,
    tiles: BTreeSet<Address>,
}

pub(super) struct FindingTotals<'a> {
    settings: &'a Settings,
    layers: &'a LayerTable,
    exceptions: Vec<Exception<'a>>,
    topics: FxHashMap<Topic, TopicTotals>,
    /// Findings that exceptions covered.
    pub known: u64,
    pub notes: Vec<String>,
    /// About the settings, not the archive.
    pub warnings: Vec<String>,
}

impl<'a> FindingTotals<'a> {
    pub fn new(settings: &'a Settings, layers: &'a LayerTable) -> Self {
        let exception = |known: &'a Known| {
            let layer = known.layer.as_deref().map(|name| layers.id(name));
            Exception { known, layer, is_used: false }
        };
        let exceptions = settings.known.iter().map(exception).collect();
        Self {
            settings,
            layers,
            exceptions,
            topics: FxHashMap::default(),
            known: 0,
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Adds a finding that concerns no one tile or layer.
    pub fn add_to_archive(&mut self, finding: &Finding) {
        self.add(None, None, finding);
    }

    /// Counts a finding once in each of `tiles`.
    pub fn add(&mut self, tiles: Option<&TileSet>, layer: Option<LayerId>, finding: &Finding) {
        let rule = finding.rule;
        if self.settings.allow.contains(&rule) {
            return;
        }
        let excused = self.excused(rule, layer, tiles);
        let all = tiles.map_or(1, TileSet::count);
        let counted = if excused.everywhere { 0 } else { all - excused.tiles.len() as u64 };
        add(&mut self.known, finding.count, all - counted);
        if counted == 0 {
            return;
        }
        let level = if self.settings.deny.contains(&rule) { Severity::Error } else { finding.severity };
        let topic = self.topics.entry(Topic { rule, severity: level, layer }).or_default();
        let layer_name = || layer.map(|id| self.layers.name(id));
        let z = tiles.map(TileSet::zoom);
        let group = match topic.groups.iter().rposition(|group| group.z == z) {
            Some(index) => &mut topic.groups[index],
            None => {
                let empty = FindingGroup { rule, level, z, layer: layer_name(), count: 0, worst: Worst::default() };
                topic.groups.push_mut(empty)
            }
        };
        add(&mut group.count, finding.count, counted);
        group.worst.include(finding.worst);
        if topic.examples.len() < if tiles.is_some() { MAX_EXAMPLES } else { MAX_ARCHIVE_EXAMPLES } {
            topic.examples.push(Example {
                rule,
                level,
                tile: tiles.and_then(|tiles| tiles.iter().find(|tile| !excused.tiles.contains(tile))),
                layer: layer_name(),
                feature: finding.feature,
                detail: finding.describe(),
                spot: finding.spot,
            });
        }
    }

    fn excused(&mut self, rule: Rule, layer: Option<LayerId>, tiles: Option<&TileSet>) -> Excused {
        let mut excused = Excused::default();
        for exception in &mut self.exceptions {
            if exception.known.rule != rule || (exception.layer.is_some() && exception.layer != layer) {
                continue;
            }
            match exception.known.tile {
                None => excused.everywhere = true,
                Some(tile) if tiles.is_some_and(|tiles| tiles.contains(tile)) => drop(excused.tiles.insert(tile)),
                Some(_) => continue,
            }
            exception.is_used = true;
        }
        excused
    }

    /// That of the rule's worst finding so far.
    pub fn severity(&self, rule: Rule) -> Option<Severity> {
        self.topics.keys().filter(|topic| topic.rule == rule).map(|topic| topic.severity).max()
    }

    pub fn has_errors(&self) -> bool {
        self.topics.keys().any(|topic| topic.severity == Severity::Error)
    }

    pub fn note_unused_exceptions(&mut self) {
        for (index, Exception { known, is_used, .. }) in self.exceptions.iter().enumerate() {
            if !is_used && !self.settings.allow.contains(&known.rule) {
                self.notes.push(format!("known exception {} ({}) matches nothing, and can go", index + 1, known.rule));
            }
        }
    }

    pub fn groups(&self) -> Vec<FindingGroup> {
        let groups = self.topics.values().flat_map(|topic| &topic.groups);
        groups.sorted_by_key(|group| (group.rule, group.z, &group.layer, Reverse(group.level))).cloned().collect()
    }

    /// The most severe first, and one of each rule and layer before a second of any.
    pub fn examples(&self) -> Vec<Example> {
        let ranked = self.topics.values().flat_map(|topic| topic.examples.iter().enumerate());
        let sorted =
            ranked.sorted_by_key(|&(rank, example)| (Reverse(example.level), rank, example.rule, &example.layer));
        sorted.map(|(_, example)| example.clone()).collect()
    }
}
