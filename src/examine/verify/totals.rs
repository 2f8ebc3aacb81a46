//! Adds up findings by rule, zoom and layer, per addressed tile, less the known exceptions.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::breach::Breach;
use super::finding::{Finding, Spot, Worst};
use super::landmark::LandmarkResult;
use super::layer_table::{LayerId, LayerTable};
use super::rule::{Rule, Severity};
use super::settings::Settings;
use super::tile_set::TileSet;
use crate::base::support::stats::add;
use crate::base::tile::{Address, Cell};
use crate::compare::known::{Allowed, Known, Subject};

/// For each rule, severity and layer.
const MAX_EXAMPLES: usize = 3;
/// Findings about the archive as a whole are each of another kind, so more of them are worth reading.
const MAX_ARCHIVE_EXAMPLES: usize = 12;
/// Breaches of a schema are listed by key, and some by value too. Missing images are listed by name.
const MAX_BREACH_EXAMPLES: usize = 256;

/// For each rule, severity and layer, a page can draw this many findings besides the examples.
const MAX_OTHER_SPOTS: usize = 200;

/// Of one run. Past that, a region excuses no more of its tiles.
const MAX_TILES_EXCUSED: usize = 1 << 16;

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
    pub key: Option<String>,
    pub value: Option<serde_json::Value>,
    pub detail: String,
    /// For a breach of the schema or a missing image, how many findings are like it.
    pub count: Option<u64>,
    #[serde(skip)]
    pub spot: Option<Spot>,
    #[serde(skip)]
    pub is_in_absent_tile: bool,
    #[serde(skip)]
    breach: Option<Breach>,
}

impl Example {
    /// The name of the landmark that failed, if it is about one.
    pub fn landmark(&self) -> Option<&str> {
        self.value.as_ref().filter(|_| self.rule == Rule::Landmark)?.as_str()
    }

    fn stands_for(&self, finding: &Finding) -> bool {
        if self.rule == Rule::MissingIcon {
            return self.value == finding.value;
        }
        let has_its_value = |breach: Breach| !breach.is_listed_by_value() || self.value == finding.value;
        self.breach == finding.breach && self.key == finding.key && finding.breach.is_some_and(has_its_value)
    }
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
    other_spots: Vec<Example>,
}

struct Exception<'a> {
    known: &'a Known<Rule>,
    is_used: bool,
}

/// The tiles in which exceptions cover a finding.
#[derive(Default)]
struct Excused {
    everywhere: bool,
    tiles: BTreeSet<Address>,
}

/// The tiles of a finding that no exception covers.
pub(super) struct Counted<'t> {
    pub tiles: u64,
    all: Option<&'t TileSet>,
    excused: BTreeSet<Address>,
}

impl Counted<'_> {
    pub fn first(&self) -> Option<Address> {
        self.all?.iter().find(|tile| !self.excused.contains(tile))
    }
}

pub(super) struct FindingTotals<'a> {
    settings: &'a Settings,
    layers: &'a LayerTable,
    exceptions: Vec<Exception<'a>>,
    topics: FxHashMap<Topic, TopicTotals>,
    /// Findings that exceptions covered.
    pub known: u64,
    /// The result of each landmark, in the order of the settings.
    pub landmarks: Vec<LandmarkResult>,
    pub notes: Vec<String>,
    /// About the settings, not the archive.
    pub warnings: Vec<String>,
}

impl<'a> FindingTotals<'a> {
    pub fn new(settings: &'a Settings, layers: &'a LayerTable) -> Self {
        let exceptions = settings.known.iter().map(|known| Exception { known, is_used: false }).collect();
        Self {
            settings,
            layers,
            exceptions,
            topics: FxHashMap::default(),
            known: 0,
            landmarks: Vec::new(),
            notes: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// Adds a finding that concerns no one tile or layer.
    pub fn add_to_archive(&mut self, finding: &Finding) {
        self.add(None, None, finding);
    }

    /// Adds a finding in one layer of one tile. Returns false if its rule is allowed, or an exception covers it.
    pub fn add_in_tile(&mut self, tile: Address, layer: LayerId, finding: &Finding) -> bool {
        let tiles = TileSet::Run(tile.ids());
        let Some(counted) = self.without_known(Some(&tiles), Some(layer), finding) else { return false };
        self.count(&counted, Some(layer), finding);
        true
    }

    /// `None` if the rule is allowed, or exceptions cover the finding in all of `tiles`.
    pub fn without_known<'t>(
        &mut self,
        tiles: Option<&'t TileSet>,
        layer: Option<LayerId>,
        finding: &Finding,
    ) -> Option<Counted<'t>> {
        let is_allowed_here = |allowed: &Allowed<Rule>| {
            layer.is_some_and(|id| allowed.covers(finding.rule, Some(self.layers.name(id).as_bytes())))
        };
        if self.settings.allow.contains(&finding.rule) || self.settings.allowed_in_layers.iter().any(is_allowed_here) {
            return None;
        }
        let excused = self.excused(finding, layer, tiles);
        let all = tiles.map_or(1, TileSet::count);
        let counted = if excused.everywhere { 0 } else { all - excused.tiles.len() as u64 };
        add(&mut self.known, finding.count, all - counted);
        (counted > 0).then_some(Counted { tiles: counted, all: tiles, excused: excused.tiles })
    }

    /// Counts a finding once in each of `tiles`.
    pub fn add(&mut self, tiles: Option<&TileSet>, layer: Option<LayerId>, finding: &Finding) {
        if let Some(counted) = self.without_known(tiles, layer, finding) {
            self.count(&counted, layer, finding);
        }
    }

    fn count(&mut self, counted: &Counted<'_>, layer: Option<LayerId>, finding: &Finding) {
        let rule = finding.rule;
        let tiles = counted.all;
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
        add(&mut group.count, finding.count, counted.tiles);
        group.worst.include(finding.worst);
        let is_tallied = finding.breach.is_some() || rule == Rule::MissingIcon;
        let mut tallied = topic.examples.iter_mut().take_while(|_| is_tallied);
        if let Some(count) = tallied.find(|example| example.stands_for(finding)).and_then(|it| it.count.as_mut()) {
            return add(count, finding.count, counted.tiles);
        }
        let max_examples = match tiles {
            // The user wrote each landmark, and wants to hear of each.
            _ if rule == Rule::Landmark => usize::MAX,
            _ if matches!(rule, Rule::Schema | Rule::StyleUnmet | Rule::MissingIcon) => MAX_BREACH_EXAMPLES,
            Some(_) => MAX_EXAMPLES,
            None => MAX_ARCHIVE_EXAMPLES,
        };
        let list = if topic.examples.len() < max_examples {
            &mut topic.examples
        } else if finding.spot.is_some() && topic.other_spots.len() < MAX_OTHER_SPOTS {
            &mut topic.other_spots
        } else {
            return;
        };
        list.push(Example {
            rule,
            level,
            tile: counted.first(),
            layer: layer_name(),
            feature: finding.feature,
            key: finding.key.clone(),
            value: finding.value.clone(),
            detail: finding.describe(),
            count: is_tallied.then(|| finding.count.saturating_mul(counted.tiles)),
            spot: finding.spot,
            is_in_absent_tile: finding.is_in_absent_tile,
            breach: finding.breach,
        });
    }

    fn excused(&mut self, finding: &Finding, layer: Option<LayerId>, tiles: Option<&TileSet>) -> Excused {
        let mut excused = Excused::default();
        for exception in self.exceptions.iter_mut().filter(|exception| exception.known.rule == finding.rule) {
            let known = exception.known;
            let layer_name = layer.map(|id| self.layers.name(id));
            let subject = Subject {
                rule: finding.rule,
                layer: layer_name.as_deref().map(str::as_bytes),
                zoom: tiles.map(TileSet::zoom),
                key: finding.key.as_deref().map(str::as_bytes),
                value: finding.value.as_ref(),
            };
            if !known.is_about(&subject) {
                continue;
            }
            let is_covered = |tile: &Address| known.covers(Cell::of_tile(*tile));
            let covered: Vec<Address> = match (tiles, known.tile) {
                (Some(tiles), Some(tile)) => {
                    Some(tile).filter(|tile| tiles.contains(*tile) && is_covered(tile)).into_iter().collect()
                }
                (Some(tiles), None) if !known.region.is_empty() => {
                    tiles.iter().take(MAX_TILES_EXCUSED).filter(is_covered).collect()
                }
                _ => Vec::new(),
            };
            exception.is_used |= known.is_everywhere() || !covered.is_empty();
            excused.everywhere |= known.is_everywhere();
            excused.tiles.extend(covered);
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
                self.notes.push(known.unused_message(index + 1));
            }
        }
    }

    pub fn groups(&self) -> Vec<FindingGroup> {
        let groups = self.topics.values().flat_map(|topic| &topic.groups);
        groups.sorted_by_key(|group| (group.rule, group.z, &group.layer, Reverse(group.level))).cloned().collect()
    }

    pub fn examples(&self) -> Vec<Example> {
        ranked(self.topics.values().map(|topic| &topic.examples))
    }

    pub fn other_spots(&self) -> Vec<Example> {
        ranked(self.topics.values().map(|topic| &topic.other_spots))
    }
}

/// The most severe first, and one of each rule and layer before a second of any.
fn ranked<'a>(by_topic: impl Iterator<Item = &'a Vec<Example>>) -> Vec<Example> {
    let commonest_first = |example: &&Example| Reverse(example.count);
    let ranked = by_topic.flat_map(|examples| examples.iter().sorted_by_key(commonest_first).enumerate());
    let sorted = ranked.sorted_by_key(|&(rank, example)| (Reverse(example.level), rank, example.rule, &example.layer));
    sorted.map(|(_, example)| example.clone()).collect()
}
