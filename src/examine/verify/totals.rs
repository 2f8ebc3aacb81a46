//! Adds up findings by rule, zoom and layer. A finding counts once in each addressed tile that no exception covers.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::breach::SchemaBreach;
use super::finding::{Spot, VerifyFinding, Worst};
use super::landmark::LandmarkResult;
use super::layer_table::{LayerId, LayerTable};
use super::rule::{Rule, Severity};
use super::settings::VerifySettings;
use super::tile_set::TileSet;
use crate::base::support::stats::add;
use crate::base::tile::{Address, Cell};
use crate::compare::known::{Allowed, FindingSubject, Known};

/// The maximum number of examples for each rule, severity and layer.
const MAX_EXAMPLES: usize = 3;
/// Findings that are about no particular tile usually differ from each other, so more of them are worth reading.
const MAX_ARCHIVE_EXAMPLES: usize = 12;
/// Breaches of a schema are listed by key, and some by value too. Missing images are listed by name.
const MAX_BREACH_EXAMPLES: usize = 256;

/// For each rule, severity and layer, a page can draw this many findings besides the examples.
const MAX_OTHER_SPOTS: usize = 200;

/// An exception with a `region` is tested on at most this many tiles of one finding. It does not cover the rest.
const MAX_TILES_EXCUSED: usize = 1 << 16;

/// The total of one rule's findings of one severity, in one zoom and layer.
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

/// One finding that a report shows in full.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct FindingExample {
    pub rule: Rule,
    pub level: Severity,
    pub tile: Option<Address>,
    pub layer: Option<String>,
    pub feature: Option<usize>,
    pub key: Option<String>,
    pub value: Option<serde_json::Value>,
    pub detail: String,
    /// For a breach of the schema or a missing image, the number of findings that this example stands for.
    pub count: Option<u64>,
    #[serde(skip)]
    pub spot: Option<Spot>,
    #[serde(skip)]
    pub is_in_absent_tile: bool,
    #[serde(skip)]
    breach: Option<SchemaBreach>,
}

impl FindingExample {
    /// Returns the name of the landmark that failed, if the example is about one.
    pub fn landmark(&self) -> Option<&str> {
        if self.rule != Rule::Landmark {
            return None;
        }
        self.value.as_ref()?.as_str()
    }

    /// Whether a finding is about the same missing image or the same breach, and so needs no example of its own.
    fn stands_for(&self, finding: &VerifyFinding) -> bool {
        if self.rule == Rule::MissingIcon {
            return self.value == finding.value;
        }
        let Some(breach) = finding.breach else { return false };
        self.breach == Some(breach)
            && self.key == finding.key
            && (!breach.is_listed_by_value() || self.value == finding.value)
    }
}

/// The key under which findings are added up. Each topic has its own limit on examples.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FindingTopic {
    rule: Rule,
    severity: Severity,
    layer: Option<LayerId>,
}

#[derive(Default)]
struct TopicTotals {
    groups: Vec<FindingGroup>,
    examples: Vec<FindingExample>,
    other_spots: Vec<FindingExample>,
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
    /// The number of such tiles. It is 1 for a finding that is about no particular tile.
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
    settings: &'a VerifySettings,
    layers: &'a LayerTable,
    exceptions: Vec<Exception<'a>>,
    topics: FxHashMap<FindingTopic, TopicTotals>,
    /// The number of findings that exceptions covered.
    pub known: u64,
    /// The result of each landmark, in the order of the settings.
    pub landmarks: Vec<LandmarkResult>,
    pub notes: Vec<String>,
    /// Warnings about the settings, as opposed to findings about the archive.
    pub warnings: Vec<String>,
}

impl<'a> FindingTotals<'a> {
    pub fn new(settings: &'a VerifySettings, layers: &'a LayerTable) -> Self {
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

    /// Adds a finding that is about the archive as a whole, and has no tile or layer.
    pub fn add_to_archive(&mut self, finding: &VerifyFinding) {
        self.add(None, None, finding);
    }

    /// Adds a finding in one layer of one tile. Returns false if its rule is allowed, or an exception covers it.
    pub fn add_in_tile(&mut self, tile: Address, layer: LayerId, finding: &VerifyFinding) -> bool {
        let tiles = TileSet::Run(tile.ids());
        let Some(counted) = self.without_known(Some(&tiles), Some(layer), finding) else { return false };
        self.count(&counted, Some(layer), finding);
        true
    }

    /// Applies the exceptions to a finding, and returns the tiles in which it still counts. Returns `None` if the rule
    /// is allowed, or if exceptions cover the finding in all of `tiles`.
    #[inline]
    pub fn without_known<'t>(
        &mut self,
        tiles: Option<&'t TileSet>,
        layer: Option<LayerId>,
        finding: &VerifyFinding,
    ) -> Option<Counted<'t>> {
        let is_allowed_here = |allowed: &Allowed<Rule>| {
            layer.is_some_and(|id| allowed.covers(finding.rule, Some(self.layers.name(id).as_bytes())))
        };
        if self.settings.allow.contains(&finding.rule) || self.settings.allowed_in_layers.iter().any(is_allowed_here) {
            return None;
        }
        if self.exceptions.is_empty() {
            return Some(Counted { tiles: tiles.map_or(1, TileSet::count), all: tiles, excused: BTreeSet::new() });
        }
        let excused = self.excused(finding, layer, tiles);
        let all = tiles.map_or(1, TileSet::count);
        let counted = if excused.everywhere { 0 } else { all - excused.tiles.len() as u64 };
        add(&mut self.known, finding.count, all - counted);
        (counted > 0).then_some(Counted { tiles: counted, all: tiles, excused: excused.tiles })
    }

    /// Counts a finding once in each of `tiles`.
    pub fn add(&mut self, tiles: Option<&TileSet>, layer: Option<LayerId>, finding: &VerifyFinding) {
        if let Some(counted) = self.without_known(tiles, layer, finding) {
            self.count(&counted, layer, finding);
        }
    }

    /// Adds a finding to its group, and keeps it as an example if there is room.
    fn count(&mut self, counted: &Counted<'_>, layer: Option<LayerId>, finding: &VerifyFinding) {
        let rule = finding.rule;
        let tiles = counted.all;
        let level = if self.settings.deny.contains(&rule) { Severity::Error } else { finding.severity };
        let key = FindingTopic { rule, severity: level, layer };
        // A planet may have millions of findings, and a plain lookup is quicker than `entry`.
        let topic = match self.topics.get_mut(&key) {
            Some(topic) => topic,
            None => self.topics.entry(key).or_default(),
        };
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
        if is_tallied
            && let Some(example) = topic.examples.iter_mut().find(|example| example.stands_for(finding))
            && let Some(count) = &mut example.count
        {
            add(count, finding.count, counted.tiles);
            return;
        }
        let list = if topic.examples.len() < max_examples(rule, tiles) {
            &mut topic.examples
        } else if finding.spot.is_some() && topic.other_spots.len() < MAX_OTHER_SPOTS {
            &mut topic.other_spots
        } else {
            return;
        };
        list.push(FindingExample {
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

    /// Finds the tiles in which exceptions cover a finding, and marks those exceptions as used.
    fn excused(&mut self, finding: &VerifyFinding, layer: Option<LayerId>, tiles: Option<&TileSet>) -> Excused {
        let mut excused = Excused::default();
        for exception in self.exceptions.iter_mut().filter(|exception| exception.known.rule == finding.rule) {
            let known = exception.known;
            let layer_name = layer.map(|id| self.layers.name(id));
            let subject = FindingSubject {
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
                (Some(tiles), Some(tile)) if tiles.contains(tile) && is_covered(&tile) => vec![tile],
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

    /// Returns the severity of the rule's worst finding so far.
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

    pub fn examples(&self) -> Vec<FindingExample> {
        ranked(self.topics.values().map(|topic| &topic.examples))
    }

    pub fn other_spots(&self) -> Vec<FindingExample> {
        ranked(self.topics.values().map(|topic| &topic.other_spots))
    }
}

fn max_examples(rule: Rule, tiles: Option<&TileSet>) -> usize {
    match rule {
        // The user wrote each landmark, and wants to know about every one that fails.
        Rule::Landmark => usize::MAX,
        Rule::Schema | Rule::StyleUnmet | Rule::MissingIcon => MAX_BREACH_EXAMPLES,
        _ if tiles.is_some() => MAX_EXAMPLES,
        _ => MAX_ARCHIVE_EXAMPLES,
    }
}

/// Sorts examples with the most severe first. Within a severity, each rule and layer gets one example before any gets a
/// second.
fn ranked<'a>(by_topic: impl Iterator<Item = &'a Vec<FindingExample>>) -> Vec<FindingExample> {
    let commonest_first = |example: &&FindingExample| Reverse(example.count);
    let ranked = by_topic.flat_map(|examples| examples.iter().sorted_by_key(commonest_first).enumerate());
    let sorted = ranked.sorted_by_key(|&(rank, example)| (Reverse(example.level), rank, example.rule, &example.layer));
    sorted.map(|(_, example)| example.clone()).collect()
}
