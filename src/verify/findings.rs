//! Adds up findings by rule, zoom and layer, per addressed tile, less the known exceptions.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::examine::{AreaFacts, Finding, LayerReport};
use super::{Rule, Settings, Severity};
use crate::archive::{Archive, Faults};
use crate::support::error::{ErrorKind, Result};
use crate::support::stats::{add, percentile};
use crate::tile::{Address, Ids, TileFilter, zoom_of};

/// For each rule and layer.
const MAX_EXAMPLES: usize = 3;

pub(crate) fn share(deviation: f64) -> String {
    if deviation > 1e6 { "over 1000000".into() } else { format!("{deviation:.4}") }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Clear,
    Warning,
    Error,
    Allowed,
    NotRun,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct FindingGroup {
    pub rule: Rule,
    pub level: Severity,
    pub z: Option<u8>,
    pub layer: Option<String>,
    pub count: u64,
    pub worst_deviation: Option<f64>,
    pub most_rings: Option<u64>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Example {
    pub rule: Rule,
    pub level: Severity,
    pub tile: Option<Address>,
    pub layer: Option<String>,
    pub feature: Option<usize>,
    pub detail: String,
}

#[derive(Debug, Default, Serialize)]
pub(crate) struct GeometryStats {
    pub features: u64,
    pub rings: u64,
    pub largest_ring: u64,
    pub p99_ring: u64,
    pub repeated_vertices: u64,
    pub whole_tile_fills: u64,
    #[serde(skip)]
    ring_sizes: BTreeMap<u64, u64>,
}

impl GeometryStats {
    fn add(&mut self, facts: &AreaFacts, tiles: u64) {
        add(&mut self.features, facts.features, tiles);
        add(&mut self.rings, facts.ring_sizes.len() as u64, tiles);
        add(&mut self.repeated_vertices, facts.repeated_vertices, tiles);
        add(&mut self.whole_tile_fills, facts.fills, tiles);
        facts.ring_sizes.iter().for_each(|&size| add(self.ring_sizes.entry(size).or_default(), 1, tiles));
    }
}

pub(crate) struct Verified {
    pub tiles: u64,
    pub polygons: u64,
    /// Findings that `[[known]]` exceptions covered.
    pub known: u64,
    pub geometry_stats: BTreeMap<u8, GeometryStats>,
    pub notes: Vec<String>,
    rows: BTreeMap<(Rule, Option<u8>, Option<String>), FindingGroup>,
    examples: BTreeMap<(Rule, Option<String>), Vec<Example>>,
    settings: Settings,
    known_used: BTreeSet<usize>,
    layers: BTreeSet<String>,
    ran: BTreeSet<Rule>,
}

impl Verified {
    pub(super) fn new(settings: Settings) -> Self {
        let (geometry_stats, notes, rows, examples, known_used, layers, ran) = Default::default();
        Self {
            tiles: 0,
            polygons: 0,
            known: 0,
            geometry_stats,
            notes,
            rows,
            examples,
            settings,
            known_used,
            layers,
            ran,
        }
    }

    /// Findings that concern no one layer or zoom.
    pub(super) fn add_whole(&mut self, rule: Rule, faults: Faults) {
        self.ran.insert(rule);
        let unkept = faults.count - faults.kept.len() as u64;
        for (index, fault) in faults.kept.iter().enumerate() {
            let count = if index == 0 { 1 + unkept } else { 1 };
            self.add(None, &LayerReport::default(), &Finding { rule, count, feature: None, detail: fault.to_string() });
        }
    }

    /// Runs the `metadata` rule, and returns the declared layers if it can.
    pub(super) fn add_metadata(&mut self, archive: &Archive) -> Result<Option<Vec<String>>> {
        let declared =
            archive.metadata().and_then(|metadata| metadata.declared_layers().map_err(|cause| archive.refusal(cause)));
        let mut faults = Faults::default();
        match &declared {
            Err(failure) if failure.kind() != ErrorKind::Refused => return Err(failure.clone()),
            Err(fault) => faults.add(fault.clone()),
            Ok(_) => drop(self.ran.insert(Rule::Coverage)),
        }
        self.add_whole(Rule::Metadata, faults);
        Ok(declared.ok())
    }

    pub(super) fn add_tiles(&mut self, ids: &Ids, layers: &[LayerReport]) {
        let tiles = ids.end - ids.start;
        self.tiles += tiles;
        for layer in layers {
            add(&mut self.polygons, layer.polygons, tiles);
            if let Some(name) = layer.name.as_ref().filter(|name| !self.layers.contains(*name)) {
                self.layers.insert(name.clone());
            }
            if let Some(facts) = &layer.area {
                self.geometry_stats.entry(zoom_of(ids.start)).or_default().add(facts, tiles);
            }
            layer.findings.iter().for_each(|finding| self.add(Some(ids), layer, finding));
        }
    }

    /// How many tiles of a run no exception covers, and the first of them.
    fn unexcused(&mut self, rule: Rule, layer: &Option<String>, ids: &Ids) -> (u64, u64) {
        let mut excused = BTreeSet::new();
        let mut all = false;
        for (index, known) in self.settings.known.iter().enumerate() {
            if known.rule == rule
                && (known.layer.is_none() || known.layer == *layer)
                && known.tile.is_none_or(|tile| ids.contains(&tile.id()))
            {
                self.known_used.insert(index);
                excused.extend(known.tile.map(Address::id));
                all |= known.tile.is_none();
            }
        }
        let left = if all { 0 } else { ids.end - ids.start - excused.len() as u64 };
        (left, ids.clone().find(|id| !excused.contains(id)).unwrap_or(ids.start))
    }

    fn add(&mut self, ids: Option<&Ids>, report: &LayerReport, finding: &Finding) {
        let rule = finding.rule;
        let layer = &report.name;
        let nowhere = u64::MAX - 1..u64::MAX;
        if self.settings.allow.contains(&rule) {
            return;
        }
        let run = ids.unwrap_or(&nowhere);
        let (tiles, first) = self.unexcused(rule, layer, run);
        add(&mut self.known, finding.count, run.end - run.start - tiles);
        if tiles == 0 {
            return;
        }
        let z = ids.map(|ids| zoom_of(ids.start));
        let level = self.settings.severity(rule, layer.as_deref());
        let row = self.rows.entry((rule, z, layer.clone())).or_insert_with(|| FindingGroup {
            rule,
            level,
            z,
            layer: layer.clone(),
            count: 0,
            worst_deviation: None,
            most_rings: None,
        });
        add(&mut row.count, finding.count, tiles);
        match rule {
            Rule::Tessellation => {
                row.worst_deviation = Some(report.worst_deviation.max(row.worst_deviation.unwrap_or(0.0)))
            }
            Rule::RingCap => row.most_rings = row.most_rings.max(Some(report.most_rings)),
            _ => {}
        }
        let examples = self.examples.entry((rule, layer.clone())).or_default();
        if examples.len() < if ids.is_some() { MAX_EXAMPLES } else { 4 * MAX_EXAMPLES } {
            examples.push(Example {
                rule,
                level,
                tile: ids.map(|_| Address::from_id(first)),
                layer: layer.clone(),
                feature: finding.feature,
                detail: finding.detail.clone(),
            });
        }
    }

    pub(super) fn finish(&mut self, declared: Option<Vec<String>>, filter: &TileFilter) {
        let has_lines = self.layers.iter().any(|name| self.settings.is_line_layer(name));
        self.ran.extend(Rule::all().filter(|rule| match rule {
            Rule::Container | Rule::Metadata | Rule::Coverage => false,
            Rule::Compression | Rule::Structure => self.tiles > 0,
            Rule::Commands | Rule::Degenerate => !self.layers.is_empty(),
            Rule::DuplicateLine | Rule::Palindrome | Rule::Spur => has_lines,
            _ => self.polygons > 0,
        }));
        for stats in self.geometry_stats.values_mut() {
            [stats.p99_ring, stats.largest_ring] =
                [99, 100].map(|percent| percentile(&stats.ring_sizes, percent).unwrap_or(0));
        }
        if !filter.is_narrowed() {
            let unseen = declared.into_iter().flatten().filter(|name| !self.layers.contains(name)).join(", ");
            self.notes
                .extend((!unseen.is_empty()).then(|| format!("declared in vector_layers, but in no tile: {unseen}")));
            let unused = self.settings.known.iter().enumerate().filter(|(index, known)| {
                !self.known_used.contains(index) && !self.settings.allow.contains(&known.rule)
            });
            self.notes.extend(unused.map(|(index, known)| {
                format!("known exception {} ({}) matches nothing, and can go", index + 1, known.rule)
            }));
        }
    }

    pub(super) fn has_layer(&self, name: &str) -> bool {
        self.layers.contains(name)
    }

    pub fn rows(&self) -> impl Iterator<Item = &FindingGroup> {
        self.rows.values()
    }

    /// Errors first, and one of each rule and layer before a second of any.
    pub fn examples(&self) -> impl Iterator<Item = &Example> {
        let ranked = self.examples.values().flat_map(|examples| examples.iter().enumerate());
        ranked.sorted_by_key(|(rank, example)| (std::cmp::Reverse(example.level), *rank)).map(|(_, example)| example)
    }

    fn sum(&self, wanted: impl Fn(&FindingGroup) -> bool) -> u64 {
        self.rows().filter(|row| wanted(row)).fold(0, |sum, row| sum.saturating_add(row.count))
    }

    pub fn count(&self, rule: Rule) -> u64 {
        self.sum(|row| row.rule == rule)
    }

    pub fn total(&self, level: Severity) -> u64 {
        self.sum(|row| row.level == level)
    }

    pub fn status(&self, rule: Rule) -> Status {
        match self.rows().filter(|row| row.rule == rule).map(|row| row.level).max() {
            Some(Severity::Error) => Status::Error,
            Some(Severity::Warning) => Status::Warning,
            None if self.settings.allow.contains(&rule) => Status::Allowed,
            None if self.ran.contains(&rule) => Status::Clear,
            None => Status::NotRun,
        }
    }
}
