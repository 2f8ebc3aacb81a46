//! Builds the [`Regions`] of one zoom while an archive is scanned.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::count::CountedTile;
use super::labels::is_translation_key;
use super::regions::{CountsByRegion, PIXEL_AREA, PIXEL_WIDTH};
use super::{Census, LayerCensus, LayerRegions, Regions, TableRow};
use crate::base::tile::{Cell, Ids, overlap, zoom_of};
use crate::snapshot::canon::{Hash, Mark};

/// If more regions than this contain tiles, the regions are made larger.
const MAX_REGIONS: usize = 4096;
/// Keys are stored and compared in fewer and larger regions, since a layer has many keys.
const MAX_REGIONS_FOR_KEYS: usize = 512;
/// If the layers of a zoom have more keys than this in total, no keys are recorded.
const MAX_KEYS_IN_ZOOM: usize = 1024;
/// The maximum number of common keys that are recorded for one layer.
const MAX_KEYS_IN_LAYER: usize = 64;

/// Returns a hash that identifies one key of one layer.
#[inline(always)]
pub(super) fn key_mark(layer: Hash, key: Hash) -> u64 {
    // The hasher sets the lowest bit of a key's hash. Setting it here too lets a caller pass the plain hash of the
    // name.
    Mark::mix(layer.0 as u64, key.0 as u64 | 1).0
}

/// For each [`key_mark`], the number of features that have that key in each region, in the order of tile ids.
#[derive(Default)]
struct RegionKeyHolders(FxHashMap<u64, Vec<(Cell, u64)>>);

fn add_count(counts: &mut Vec<(Cell, u64)>, region: Cell, count: u64) {
    match counts.last_mut() {
        Some((last, sum)) if *last == region => *sum = sum.saturating_add(count),
        _ => counts.push((region, count)),
    }
}

fn at_level(counts: &[(Cell, u64)], level: u8) -> Vec<(Cell, u64)> {
    let mut coarser = Vec::new();
    for (region, count) in counts {
        add_count(&mut coarser, region.at_level(level), *count);
    }
    coarser
}

impl RegionKeyHolders {
    fn has_too_many_keys(&self) -> bool {
        self.0.len() > MAX_KEYS_IN_ZOOM
    }

    fn add(&mut self, region: Cell, tile: &CountedTile, tiles: u64) {
        for &(key, holders) in &tile.keys {
            if !self.has_too_many_keys() {
                add_count(self.0.entry(key).or_default(), region, holders.saturating_mul(tiles));
            }
        }
    }

    /// Records in `regions` how many features lack each common key. A key is common if at least a quarter of the
    /// layer's features have it.
    fn record(&self, name: &[u8], census: &LayerCensus, regions: &mut LayerRegions) {
        let keys = census.keys.iter().filter(|(key, _)| !is_translation_key(key));
        let common = keys.filter(|(_, key)| key.features() >= census.features() / 4);
        for (key, _) in common.take(MAX_KEYS_IN_LAYER) {
            let Some(holders) = self.0.get(&key_mark(Hash::of(name), Hash::of(key))) else { continue };
            let holders = CountsByRegion::from_iter(holders.iter().copied());
            let mut lacking = CountsByRegion::new();
            for (region, amounts) in &regions.amounts {
                let count = amounts.features.saturating_sub(holders.get(region).copied().unwrap_or(0));
                if count > 0 {
                    lacking.insert(*region, count);
                }
            }
            regions.lacking.insert(key.into(), lacking);
        }
    }
}

/// The sums so far for one zoom.
#[derive(Default)]
struct ZoomRegions {
    regions: Regions,
    keys: RegionKeyHolders,
    /// The number of tiles that have at least one layer.
    tiles: u64,
    /// The regions that contain any tile, in the order of tile ids.
    occupied: Vec<Cell>,
}

impl ZoomRegions {
    /// Adds a run of tiles with the same content. A run that spans several regions is divided among them.
    fn add(&mut self, mut ids: Ids, tile: &CountedTile) {
        self.tiles += if tile.layers.is_empty() { 0 } else { ids.end - ids.start };
        while !ids.is_empty() {
            let region = Cell::containing(ids.start, self.regions.level);
            let part = overlap(&region.ids(), &ids);
            for (name, amounts) in &tile.layers {
                self.regions.layers.entry(name).add(region, *amounts, part.end - part.start);
                self.regions.layers.keep_small();
            }
            self.keys.add(region, tile, part.end - part.start);
            if self.occupied.last() != Some(&region) {
                self.occupied.push(region);
            }
            while self.occupied.len() > MAX_REGIONS {
                self.coarsen();
            }
            ids.start = part.end;
        }
    }

    fn occupied_at(&self, level: u8) -> impl Iterator<Item = Cell> {
        self.occupied.iter().map(move |region| region.at_level(level)).dedup()
    }

    /// Moves to the next lower level, which merges each group of four regions into one.
    fn coarsen(&mut self) {
        self.regions.level -= 1;
        let level = self.regions.level;
        self.occupied = self.occupied_at(level).collect();
        self.regions.layers.rows_mut().for_each(|layer| *layer = layer.at_level(level));
        self.keys.0.values_mut().for_each(|holders| *holders = at_level(holders, level));
    }

    /// Rounds the amounts down to whole pixels, as they will be stored, and records where features lack common keys.
    fn finish(mut self, census: &Census) -> Regions {
        let fits = |level: &u8| self.occupied_at(*level).count() <= MAX_REGIONS_FOR_KEYS;
        let key_level = (0..=self.regions.level).rev().find(fits).unwrap_or(0);
        let regions = &mut self.regions;
        regions.layers.cut(LayerRegions::MAX_ROWS);
        for (_, amounts) in regions.layers.rows_mut().flat_map(|layer| &mut layer.amounts) {
            amounts.length -= amounts.length % PIXEL_WIDTH;
            amounts.area -= amounts.area % PIXEL_AREA;
        }
        if !self.keys.has_too_many_keys() {
            regions.key_level = Some(key_level);
            for (name, layer) in census.0.get(&regions.z).into_iter().flat_map(|zoom| zoom.layers.iter()) {
                if regions.layers.get(name).is_some() {
                    self.keys.record(name, layer, regions.layers.entry(name));
                }
            }
        }
        self.regions
    }
}

/// Receives runs of tiles in the order of their ids, and starts new sums at each zoom.
#[derive(Default)]
pub(super) struct RegionsBuilder {
    /// The zoom to measure. If it is `None`, the builder chooses the zoom with the most non-empty tiles, and the
    /// highest such zoom if there is a tie.
    wanted_zoom: Option<u8>,
    /// The best of the zooms that are finished.
    fullest: Option<ZoomRegions>,
    /// The zoom whose tiles are arriving now.
    open: ZoomRegions,
}

impl RegionsBuilder {
    pub fn of_fullest_zoom() -> Self {
        Self::default()
    }

    pub fn of_zoom(z: u8) -> Self {
        Self { wanted_zoom: Some(z), ..Self::default() }
    }

    /// Adds a run of tiles. `tile` is the content of each tile in the run.
    pub fn add(&mut self, ids: Ids, tile: &CountedTile) {
        let z = zoom_of(ids.start);
        if self.wanted_zoom.is_some_and(|wanted| wanted != z) {
            return;
        }
        if z != self.open.regions.z {
            self.finish_zoom();
            self.open.regions = Regions { z, level: z, ..Regions::default() };
        }
        self.open.add(ids, tile);
    }

    fn finish_zoom(&mut self) {
        let zoom = std::mem::take(&mut self.open);
        if !zoom.occupied.is_empty() && self.fullest.as_ref().is_none_or(|fullest| zoom.tiles >= fullest.tiles) {
            self.fullest = Some(zoom);
        }
    }

    /// Returns the regions, or `None` if the builder received no tile. `census` must come from the same scan.
    pub fn finish(mut self, census: &Census) -> Option<Regions> {
        self.finish_zoom();
        Some(self.fullest?.finish(census))
    }
}
