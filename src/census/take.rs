//! Takes the census of an archive, on all threads.

use std::collections::BTreeMap;
use std::sync::Mutex;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::count::{CountedTile, Counter, Uses};
use super::regions::RegionsBuilder;
use super::{Census, Regions, ZoomCensus};
use crate::archive::{Entry, Reader};
use crate::scan::{Scan, each_blob};
use crate::store::LeafRow;
use crate::support::error::Result;
use crate::tile::zoom_of;

/// Counts into a census of its own, and adds that to the shared one when it is dropped.
struct Worker<'a> {
    scan: Scan<'a>,
    counter: Counter<'a>,
    own: BTreeMap<u8, ZoomCensus>,
    shared: &'a Mutex<Census>,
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
            shared.0.entry(z).or_default().merge(zoom);
        }
    }
}

/// The later uses of a blob within one zoom.
struct Repeats {
    entry: Entry,
    uses: Uses,
}

pub(crate) struct Taken {
    pub census: Census,
    /// Of the deepest zoom that was scanned.
    pub regions: Regions,
}

/// Decodes every blob in `scan.within`, which must be whole zooms, and hands `sink` each run in id order.
pub(crate) fn take(scan: Scan<'_>, mut sink: impl FnMut(LeafRow) -> Result<()> + Send) -> Result<Taken> {
    let shared = Mutex::new(Census::default());
    let new_worker =
        || Worker { scan, counter: Counter::new(scan.hasher(), scan.policy), own: BTreeMap::new(), shared: &shared };
    let count_first_use = |worker: &mut Worker<'_>, reader: &mut Reader<'_>, entry: &Entry| {
        worker.count(reader, entry, Uses::of(&entry.ids()))
    };
    let mut regions = RegionsBuilder::default();
    let mut repeats: FxHashMap<(u8, [u64; 2]), Repeats> = FxHashMap::default();
    each_blob(scan.pool, scan.archive, scan.within, new_worker, count_first_use, |entry, counted, is_first_use| {
        if !is_first_use {
            let key = (zoom_of(entry.first), entry.blob.identity);
            repeats
                .entry(key)
                .or_insert(Repeats { entry: *entry, uses: Uses::default() })
                .uses
                .add(Uses::of(&entry.ids()));
        }
        regions.add(entry.ids(), &counted.layers);
        sink(LeafRow::run(entry.ids(), counted.hash))
    })?;
    // Weights add up, so however often a blob repeats in a zoom, counting it once more covers them all.
    let repeats = repeats.into_values().sorted_by_key(|repeats| repeats.entry.blob.at).map(Ok);
    let count_repeats = |(worker, reader): &mut (Worker<'_>, Reader<'_>), repeats: Repeats| {
        worker.count(reader, &repeats.entry, repeats.uses).map(drop)
    };
    scan.pool.map_in_order(repeats, || (new_worker(), Reader::new(scan.archive)), count_repeats, Ok)?;
    let mut census = shared.into_inner().expect("no holder of the lock panics");
    census.0.values_mut().for_each(ZoomCensus::cut_to_size);
    Ok(Taken { census, regions: regions.finish() })
}
