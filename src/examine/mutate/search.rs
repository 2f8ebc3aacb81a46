//! Looks through an archive for something that an op can work on.

use rustc_hash::FxHashSet;

use super::edit::name_of;
use crate::base::support::error::Result;
use crate::base::support::pool::Pool;
use crate::base::tile::{Address, Ids, overlap};
use crate::read::archive::{Archive, DeclaredLayer, Entry, Reader};
use crate::read::format::mvt::proto::{Layer, Tile};

#[derive(Clone)]
pub(super) struct Search<'a> {
    pub archive: &'a Archive,
    pub pool: &'a Pool,
    pub within: Ids,
}

pub(super) fn read_tile(archive: &Archive, reader: &mut Reader<'_>, entry: &Entry) -> Result<Tile> {
    Tile::read(reader.tile(entry)?).map_err(|fault| archive.tile_refusal(entry, fault))
}

impl Search<'_> {
    pub fn narrowed(&self, ids: Ids) -> Self {
        Self { within: overlap(&self.within, &ids), ..self.clone() }
    }

    /// A layer of any tile, within the search or not.
    pub fn layer(&self, tile: Address, name: &str) -> Result<Option<Layer>> {
        let Some(entry) = self.archive.find(tile)? else { return Ok(None) };
        let tile = read_tile(self.archive, &mut Reader::new(self.archive), &entry)?;
        Ok(tile.layers.into_iter().find(|layer| name_of(layer) == name))
    }

    pub fn declared_layers(&self) -> Vec<DeclaredLayer> {
        self.archive.metadata().ok().and_then(|metadata| metadata.vector_layers().ok()).unwrap_or_default()
    }

    pub fn first_entry<T>(&self, mut accept: impl FnMut(&Entry) -> Result<Option<T>>) -> Result<Option<T>> {
        if self.within.is_empty() {
            return Ok(None);
        }
        for entry in self.archive.entries(std::slice::from_ref(&self.within))? {
            if let Some(found) = accept(&entry?)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Tries each distinct blob once, in the first tile that has it.
    pub fn first_tile<T>(&self, mut accept: impl FnMut(&Entry, Tile) -> Result<Option<T>>) -> Result<Option<T>> {
        let mut reader = Reader::new(self.archive);
        let mut tried = FxHashSet::default();
        self.first_entry(|entry| {
            if !tried.insert(entry.blob.identity) {
                return Ok(None);
            }
            accept(entry, read_tile(self.archive, &mut reader, entry)?)
        })
    }
}
