//! The hash of every tile of an archive.

use rustc_hash::FxHashSet;

use super::cache::{Lookups, Updates};
use super::tally::{Names, Tally};
use super::{Cache, each_blob};
use crate::archive::{Archive, Entry, Reader};
use crate::canon::{Hash, Hasher, LayerSummary, Policy};
use crate::store::{Census, Row};
use crate::support::error::Result;
use crate::support::work::Work;
use crate::tile::{EVERYWHERE, Ids};

#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub archive: &'a Archive,
    pub policy: &'a Policy,
    pub work: &'a Work,
    pub within: &'a [Ids],
    pub cache: Option<&'a Cache>,
}

struct Hashed {
    hash: Hash,
    /// The hash of the stored bytes, if there is a cache.
    stored: Hash,
    /// `None` if the cache spared the decoding.
    layers: Option<Vec<LayerSummary>>,
}

type Worker<'a> = (Hasher<'a>, FxHashSet<Hash>, Option<Lookups<'a>>);

impl<'a> Scan<'a> {
    pub fn new(archive: &'a Archive, policy: &'a Policy, work: &'a Work) -> Self {
        Self { archive, policy, work, within: EVERYWHERE, cache: None }
    }

    /// Hands `sink` each run in id order. Returns their census, unless the cache kept some from being decoded.
    pub fn run(self, mut sink: impl FnMut(Row) -> Result<()> + Send) -> Result<Option<Census>> {
        let (names, mut tally, mut updates) = (Names::default(), Some(Tally::default()), self.cache.map(Updates::new));
        let new_worker = || (Hasher::new(self.policy), FxHashSet::default(), self.cache.map(Lookups::new));
        let judge =
            |worker: &mut Worker<'_>, reader: &mut Reader<'_>, entry: &Entry| self.hash(worker, reader, entry, &names);
        each_blob(self.work, self.archive, self.within, new_worker, judge, |entry, hashed, fresh| {
            match (&mut tally, &hashed.layers) {
                (Some(tally), Some(layers)) => tally.add(&entry.ids(), layers),
                _ => tally = None,
            }
            if let Some(updates) = updates.as_mut().filter(|_| fresh) {
                updates.add(entry.first, hashed.stored, hashed.hash, hashed.layers.is_some());
            }
            sink(Row::run(entry.ids(), hashed.hash))
        })?;
        updates.iter_mut().for_each(Updates::flush);
        Ok(tally.map(|tally| tally.finish(names)))
    }

    /// The census, from decoding every blob.
    pub fn run_uncached(self, sink: impl FnMut(Row) -> Result<()> + Send) -> Result<Census> {
        Self { cache: None, ..self }.run(sink).map(|census| census.expect("with no cache every blob is decoded"))
    }

    fn hash(
        &self,
        (hasher, known, lookups): &mut Worker<'_>,
        reader: &mut Reader<'_>,
        entry: &Entry,
        names: &Names,
    ) -> Result<Hashed> {
        let blob = reader.read(entry)?;
        let stored = if lookups.is_some() { Hash::of(blob.bytes) } else { Hash::default() };
        if let Some(hash) = lookups.as_mut().and_then(|lookups| lookups.get(entry.first, stored)) {
            return Ok(Hashed { hash, stored, layers: None });
        }
        let tile = blob.inflate().map_err(|cause| self.archive.tile_refusal(entry, cause))?;
        let hash = hasher.tile(tile).map_err(|fault| self.archive.tile_refusal(entry, fault))?;
        Ok(Hashed { hash, stored, layers: Some(names.enter(known, tile, hasher.layers())) })
    }
}
