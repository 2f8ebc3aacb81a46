//! Looks through an archive for something that an op can work on.

use rustc_hash::FxHashSet;

use super::edit::name_of;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::{Address, Ids, overlap};
use crate::read::archive::{Archive, DeclaredLayer, Entry, Reader};
use crate::read::format::mvt::proto::{Layer, Tile};
use crate::snapshot::scan::each_blob;

#[derive(Clone)]
pub(super) struct TileSearch<'a> {
    pub archive: &'a Archive,
    pub pool: &'a Pool,
    /// The ids of the tiles to search.
    pub within: Ids,
}

pub(super) fn read_tile(archive: &Archive, reader: &mut Reader<'_>, entry: &Entry) -> Result<Tile> {
    Tile::read(reader.tile(entry)?).map_err(|fault| archive.tile_refusal(entry, fault))
}

impl TileSearch<'_> {
    /// Returns a search of only those of this search's tiles that are in `ids`.
    pub fn narrowed(&self, ids: Ids) -> Self {
        Self { within: overlap(&self.within, &ids), ..self.clone() }
    }

    /// Reads one layer of a tile. The tile may be outside the range of the search.
    pub fn layer(&self, tile: Address, name: &str) -> Result<Option<Layer>> {
        let Some(entry) = self.archive.find(tile)? else { return Ok(None) };
        let tile = read_tile(self.archive, &mut Reader::new(self.archive), &entry)?;
        Ok(tile.layers.into_iter().find(|layer| name_of(layer) == name))
    }

    /// Returns the layers in `vector_layers`. The list is empty if the metadata cannot be read.
    pub fn declared_layers(&self) -> Vec<DeclaredLayer> {
        self.archive.metadata().ok().and_then(|metadata| metadata.vector_layers().ok()).unwrap_or_default()
    }

    /// Calls `accept` once for each distinct blob, with the first tile that has it, and returns its first result.
    pub fn first_tile<T>(&self, mut accept: impl FnMut(&Entry, Tile) -> Result<Option<T>>) -> Result<Option<T>> {
        if self.within.is_empty() {
            return Ok(None);
        }
        let mut reader = Reader::new(self.archive);
        let mut tried = FxHashSet::default();
        for entry in self.archive.entries(std::slice::from_ref(&self.within))? {
            let entry = entry?;
            if tried.insert(entry.blob.identity)
                && let Some(found) = accept(&entry, read_tile(self.archive, &mut reader, &entry)?)?
            {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Returns the first tile that has a layer of this name.
    pub fn first_tile_with_layer(&self, name: &str) -> Result<Option<Address>> {
        self.first_tile(|entry, tile| {
            Ok(tile.layers.iter().any(|layer| name_of(layer) == name).then(|| entry.address()))
        })
    }

    /// Measures each distinct blob once, on all threads, and calls `add` with the result for each entry, in id order.
    pub fn measure<M: Send>(&self, measure: fn(&Tile) -> M, mut add: impl FnMut(&Entry, &M) + Send) -> Result<()> {
        let archive = self.archive;
        let measure_blob =
            |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| Ok(measure(&read_tile(archive, reader, entry)?));
        let add_run = |entry: &Entry, measures: &M, _| {
            add(entry, measures);
            Ok(())
        };
        each_blob(self.pool, archive, std::slice::from_ref(&self.within), || (), measure_blob, add_run)
    }
}
