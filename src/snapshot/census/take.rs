//! Takes the census of an archive, on all threads.

use std::collections::BTreeMap;
use std::sync::Mutex;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::count::{CountedTile, Counter, Uses};
use super::regions_builder::RegionsBuilder;
use super::{Census, Drawn, PaintPlan, Regions, ZoomCensus};
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::zoom_of;
use crate::read::archive::{Archive, Entry, Reader};
use crate::snapshot::canon::Policy;
use crate::snapshot::scan::{Scan, each_blob};
use crate::snapshot::store::LeafRow;

/// Counts into a census of its own, and adds that to the shared one when it is dropped.
struct Worker<'a> {
    scan: Scan<'a>,
    counter: Counter<'a>,
    own: BTreeMap<u8, ZoomCensus>,
    shared: &'a Mutex<FreshCensus>,
}

impl Worker<'_> {
    fn count(&mut self, reader: &mut Reader<'_>, entry: &Entry, uses: Uses) -> Result<CountedTile> {
        let zoom = self.own.entry(zoom_of(entry.first)).or_default();
        let counted = self.counter.count(reader.tile(entry)?, uses, zoom);
        counted.map_err(|fault| self.scan.archive.tile_refusal(entry, fault))
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        let Ok(mut shared) = self.shared.lock() else { return };
        for (z, zoom) in std::mem::take(&mut self.own) {
            shared.census.0.entry(z).or_default().merge(zoom);
        }
        for (counter, drawn) in self.counter.paint_counters.iter_mut().zip(&mut shared.drawn) {
            counter.add_to(drawn);
        }
    }
}

/// The later uses of a blob within one zoom.
struct Repeats {
    entry: Entry,
    uses: Uses,
}

#[derive(Default)]
pub(crate) struct FreshCensus {
    pub census: Census,
    /// What each of the styles draws.
    pub drawn: Vec<Drawn>,
    /// The regions for a baseline to keep. Empty unless they were wanted.
    pub stored_regions: Regions,
    /// `None` unless they were wanted, and the archive has their zoom.
    pub compared_regions: Option<Regions>,
}

/// What a scan is to sum up besides the census.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras<'a> {
    /// The regions for a baseline to keep.
    pub stored_regions: bool,
    /// The zoom of a baseline's regions.
    pub compared_regions: Option<u8>,
    pub styles: &'a [PaintPlan<'a>],
}

/// Decodes every blob in `scan.within`, which must be whole zooms, and hands `sink` each run in id order.
pub(crate) fn take(
    scan: Scan<'_>,
    extras: Extras<'_>,
    mut sink: impl FnMut(LeafRow) -> Result<()> + Send,
) -> Result<FreshCensus> {
    let drawn = extras.styles.iter().map(|plan| Drawn { deepest: plan.deepest, ..Drawn::default() });
    let shared = Mutex::new(FreshCensus { drawn: drawn.collect(), ..FreshCensus::default() });
    let new_worker =
        || Worker { scan, counter: Counter::new(scan.policy, extras.styles), own: BTreeMap::new(), shared: &shared };
    let count_first_use = |worker: &mut Worker<'_>, reader: &mut Reader<'_>, entry: &Entry| {
        worker.count(reader, entry, Uses::of(&entry.ids()))
    };
    let mut stored = extras.stored_regions.then(RegionsBuilder::of_fullest_zoom);
    let mut compared = extras.compared_regions.map(RegionsBuilder::of_zoom);
    let mut repeats: FxHashMap<(u8, [u64; 2]), Repeats> = FxHashMap::default();
    each_blob(scan.pool, scan.archive, scan.within, new_worker, count_first_use, |entry, counted, is_first_use| {
        if !is_first_use {
            let key = (zoom_of(entry.first), entry.blob.identity);
            let uses = Uses::of(&entry.ids());
            repeats.entry(key).and_modify(|earlier| earlier.uses.add(uses)).or_insert(Repeats { entry: *entry, uses });
        }
        stored.iter_mut().chain(&mut compared).for_each(|regions| regions.add(entry.ids(), counted));
        sink(LeafRow::run(entry.ids(), counted.hash))
    })?;
    // Weights add up, so however often a blob repeats in a zoom, counting it once more covers them all.
    let repeats = repeats.into_values().sorted_by_key(|repeats| repeats.entry.blob.at).map(Ok);
    let count_repeats = |(worker, reader): &mut (Worker<'_>, Reader<'_>), repeats: Repeats| {
        worker.count(reader, &repeats.entry, repeats.uses).map(drop)
    };
    scan.pool.map_in_order(repeats, || (new_worker(), Reader::new(scan.archive)), count_repeats, Ok)?;
    let mut taken = shared.into_inner().expect("no holder of the lock panics");
    taken.census.0.iter_mut().for_each(|(&z, zoom)| zoom.finish(z));
    taken.drawn.iter_mut().for_each(|drawn| drawn.names.finish());
    taken.stored_regions = stored.and_then(|regions| regions.finish(&taken.census)).unwrap_or_default();
    taken.compared_regions = compared.and_then(|regions| regions.finish(&taken.census));
    Ok(taken)
}

impl Census {
    /// Of an archive under the default policy, apart from any baseline.
    pub fn of(archive: &Archive, pool: &Pool) -> Result<Self> {
        let policy = Policy::default();
        Ok(take(Scan::new(archive, &policy, pool), Extras::default(), |_| Ok(()))?.census)
    }
}
