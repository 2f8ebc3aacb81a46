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

/// The state of one thread. It counts into its own census, and adds that to the shared census when it is dropped.
struct Worker<'a> {
    scan: Scan<'a>,
    counter: Counter<'a>,
    own: BTreeMap<u8, ZoomCensus>,
    shared: &'a Mutex<FreshCensus>,
}

impl<'a> Worker<'a> {
    fn new(scan: Scan<'a>, styles: &'a [PaintPlan<'a>], shared: &'a Mutex<FreshCensus>) -> Self {
        Self { scan, counter: Counter::new(scan.policy, styles), own: BTreeMap::new(), shared }
    }

    /// Reads an entry's blob, and counts it once for each of its `uses`.
    fn count(&mut self, reader: &mut Reader<'_>, entry: &Entry, uses: Uses) -> Result<CountedTile> {
        let zoom = self.own.entry(zoom_of(entry.first)).or_default();
        let counted = self.counter.count(reader.tile(entry)?, uses, zoom);
        counted.map_err(|fault| self.scan.archive.tile_refusal(entry, fault))
    }

    /// Reads an entry's blob, and counts it for the tiles of that entry.
    fn count_run(&mut self, reader: &mut Reader<'_>, entry: &Entry) -> Result<CountedTile> {
        self.count(reader, entry, Uses::of(&entry.ids()))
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

/// The tiles of one zoom that use a blob, except for the first use, which has been counted already.
struct Repeats {
    entry: Entry,
    uses: Uses,
}

/// Counts each blob once more, for all its repeats together. The blobs are read in the order of the file.
fn count_repeats(
    scan: Scan<'_>,
    styles: &[PaintPlan<'_>],
    shared: &Mutex<FreshCensus>,
    repeats: impl Iterator<Item = Repeats>,
) -> Result<()> {
    scan.pool.map_in_order(
        repeats.sorted_by_key(|repeats| repeats.entry.blob.at).map(Ok),
        || (Worker::new(scan, styles, shared), Reader::new(scan.archive)),
        |(worker, reader), repeats: Repeats| worker.count(reader, &repeats.entry, repeats.uses).map(drop),
        Ok,
    )
}

/// The results of [`take`].
#[derive(Default)]
pub(crate) struct FreshCensus {
    pub census: Census,
    /// What each of the styles draws.
    pub drawn: Vec<Drawn>,
    /// The regions to store in a baseline. They are empty unless [`Extras::stored_regions`] was set.
    pub stored_regions: Regions,
    /// The regions of the zoom in [`Extras::compared_regions`]. It is `None` if no zoom was given, or if the archive
    /// has no tiles at that zoom.
    pub compared_regions: Option<Regions>,
}

/// What a scan should compute in addition to the census.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras<'a> {
    /// Whether to compute the regions to store in a baseline.
    pub stored_regions: bool,
    /// The zoom of a baseline's regions, if regions should be computed to compare with them.
    pub compared_regions: Option<u8>,
    pub styles: &'a [PaintPlan<'a>],
}

/// Takes the census of the tiles in `scan.within`, which must consist of whole zooms. It decodes every blob, and passes
/// each run of tiles to `sink` in the order of tile ids.
pub(crate) fn take(
    scan: Scan<'_>,
    extras: Extras<'_>,
    mut sink: impl FnMut(LeafRow) -> Result<()> + Send,
) -> Result<FreshCensus> {
    let drawn = extras.styles.iter().map(|plan| Drawn { deepest: plan.deepest, ..Drawn::default() });
    let shared = Mutex::new(FreshCensus { drawn: drawn.collect(), ..FreshCensus::default() });
    let new_worker = || Worker::new(scan, extras.styles, &shared);
    let mut stored = extras.stored_regions.then(RegionsBuilder::of_fullest_zoom);
    let mut compared = extras.compared_regions.map(RegionsBuilder::of_zoom);
    let mut repeats: FxHashMap<(u8, [u64; 2]), Repeats> = FxHashMap::default();
    each_blob(scan.pool, scan.archive, scan.within, new_worker, Worker::count_run, |entry, counted, is_first_use| {
        if !is_first_use {
            let key = (zoom_of(entry.first), entry.blob.identity);
            let uses = Uses::of(&entry.ids());
            repeats.entry(key).and_modify(|earlier| earlier.uses.add(uses)).or_insert(Repeats { entry: *entry, uses });
        }
        for regions in stored.iter_mut().chain(&mut compared) {
            regions.add(entry.ids(), counted);
        }
        sink(LeafRow::run(entry.ids(), counted.hash))
    })?;
    // So far, each blob is counted only for its first use. Weights can be added, so one more count for each blob and
    // zoom covers all of its other uses.
    count_repeats(scan, extras.styles, &shared, repeats.into_values())?;
    let mut taken = shared.into_inner().expect("no holder of the lock panics");
    for (&z, zoom) in &mut taken.census.0 {
        zoom.finish(z);
    }
    for drawn in &mut taken.drawn {
        drawn.names.finish();
    }
    taken.stored_regions = stored.and_then(|regions| regions.finish(&taken.census)).unwrap_or_default();
    taken.compared_regions = compared.and_then(|regions| regions.finish(&taken.census));
    Ok(taken)
}

impl Census {
    /// Takes the census of a whole archive under the default policy, without any baseline.
    pub fn of(archive: &Archive, pool: &Pool) -> Result<Self> {
        let policy = Policy::default();
        Ok(take(Scan::new(archive, &policy, pool), Extras::default(), |_| Ok(()))?.census)
    }
}
