//! The hash of every tile of an archive.

use rustc_hash::FxHashSet;

use super::cache::{Lookups, Updates};
use super::layer_totals::{LayerTotals, Names};
use super::{Cache, each_blob};
use crate::archive::{Archive, Entry, Reader};
use crate::canon::{Hash, HashedLayer, Hasher, Policy};
use crate::store::{Census, LeafRow};
use crate::support::error::Result;
use crate::support::pool::Pool;
use crate::tile::{EVERYWHERE, Ids};

#[derive(Clone, Copy)]
pub(crate) struct Scan<'a> {
    pub archive: &'a Archive,
    pub policy: &'a Policy,
    pub pool: &'a Pool,
    pub within: &'a [Ids],
    pub cache: Option<&'a Cache>,
}

struct Hashed {
    hash: Hash,
    /// The hash of the stored bytes, if there is a cache.
    stored: Hash,
    decoded: bool,
    /// Only for a census.
    layers: Vec<HashedLayer>,
}

type Worker<'a> = (Hasher<'a>, FxHashSet<Hash>, Option<Lookups<'a>>);

impl<'a> Scan<'a> {
    pub fn new(archive: &'a Archive, policy: &'a Policy, pool: &'a Pool) -> Self {
        Self { archive, policy, pool, within: EVERYWHERE, cache: None }
    }

    /// Hands `sink` each run in id order. Filling a `census` takes decoding every blob, so it uses no cache.
    pub fn run(self, census: Option<&mut Census>, mut sink: impl FnMut(LeafRow) -> Result<()> + Send) -> Result<()> {
        let names = census.is_some().then(Names::default);
        let cache = self.cache.filter(|_| census.is_none());
        let mut layer_totals = LayerTotals::default();
        let mut updates = cache.map(Updates::new);
        let new_worker = || (Hasher::new(self.policy), FxHashSet::default(), cache.map(Lookups::new));
        let judge = |worker: &mut Worker<'_>, reader: &mut Reader<'_>, entry: &Entry| {
            self.hash(worker, reader, entry, names.as_ref())
        };
        each_blob(self.pool, self.archive, self.within, new_worker, judge, |entry, hashed, fresh| {
            if !hashed.layers.is_empty() {
                layer_totals.add(&entry.ids(), &hashed.layers);
            }
            if let Some(updates) = updates.as_mut().filter(|_| fresh) {
                updates.add(entry.first, hashed.stored, hashed.hash, hashed.decoded);
            }
            sink(LeafRow::run(entry.ids(), hashed.hash))
        })?;
        updates.iter_mut().for_each(Updates::flush);
        if let Some((census, names)) = census.zip(names) {
            *census = layer_totals.finish(names);
        }
        Ok(())
    }

    fn hash(
        &self,
        (hasher, known, lookups): &mut Worker<'_>,
        reader: &mut Reader<'_>,
        entry: &Entry,
        names: Option<&Names>,
    ) -> Result<Hashed> {
        let blob = reader.read(entry)?;
        let stored = if lookups.is_some() { Hash::of(blob.bytes) } else { Hash::default() };
        if let Some(hash) = lookups.as_mut().and_then(|lookups| lookups.get(entry.first, stored)) {
            return Ok(Hashed { hash, stored, decoded: false, layers: Vec::new() });
        }
        let tile = blob.inflate().map_err(|cause| self.archive.tile_refusal(entry, cause))?;
        let hash = hasher.tile(tile).map_err(|fault| self.archive.tile_refusal(entry, fault))?;
        let layers = names.map(|names| names.enter(known, tile, hasher.layers())).unwrap_or_default();
        Ok(Hashed { hash, stored, decoded: true, layers })
    }
}
