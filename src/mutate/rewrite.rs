//! Copies any archive into a PMTiles one, with an edit on the way.

use std::path::Path;

use itertools::Itertools;
use prost::Message;

use super::shuffle::shuffle;
use crate::archive::pmtiles::{Header, Writer};
use crate::archive::{Archive, Compression, DeclaredBounds, Entry, Metadata, Reader};
use crate::canon::Policy;
use crate::format::TileFormat;
use crate::format::mvt::proto;
use crate::scan::each_blob;
use crate::support::disk::Draft;
use crate::support::error::{At, Result};
use crate::support::pool::Pool;
use crate::tile::{EVERYWHERE, zoom_of};

pub(crate) enum TileEdit<'a> {
    Nothing,
    Recompress,
    Shuffle(&'a Policy),
    /// Gives the tile with this id new uncompressed bytes, or removes it.
    Replace(u64, Option<Vec<u8>>),
}

pub(crate) struct Rewrite<'a> {
    pub archive: &'a Archive,
    pub edit: TileEdit<'a>,
    /// `None` keeps the archive's.
    pub metadata: Option<Metadata>,
    pub pool: &'a Pool,
}

impl Rewrite<'_> {
    pub fn write(&self, out: &Path) -> Result<()> {
        let mut header = self.header()?;
        if matches!(self.edit, TileEdit::Recompress) && header.tile_compression == Compression::None {
            header.tile_compression = Compression::Gzip;
        }
        let metadata = match (&self.metadata, self.archive.pmtiles()) {
            (None, Some(file)) => file.metadata_text()?,
            (given, _) => serde_json::Value::Object(given.clone().map_or_else(|| self.archive.metadata(), Ok)?.0)
                .to_string()
                .into_bytes(),
        };
        let draft = Draft::new(out)?;
        let compression = header.tile_compression;
        let mut writer = Writer::new(draft.file.as_file()).at(out)?;
        let judge = |(): &mut (), reader: &mut Reader<'_>, entry: &Entry| self.blob(reader, entry, compression);
        each_blob(
            self.pool,
            self.archive,
            EVERYWHERE,
            || (),
            judge,
            |entry, blob: &Vec<u8>, _| match &self.edit {
                TileEdit::Replace(id, tile) if entry.ids().contains(id) => {
                    writer.add(entry.first..*id, blob).at(out)?;
                    tile.iter()
                        .try_for_each(|tile| writer.add(*id..id + 1, &compression.compress(tile, false)))
                        .at(out)?;
                    writer.add(id + 1..entry.end, blob).at(out)
                }
                _ => writer.add(entry.ids(), blob).at(out),
            },
        )?;
        writer.finish(&header, &metadata).at(out)?;
        draft.publish()
    }

    fn blob(&self, reader: &mut Reader<'_>, entry: &Entry, compression: Compression) -> Result<Vec<u8>> {
        let stored = reader.stored(entry)?.to_vec();
        let is_as_wanted =
            self.archive.tile_format() == TileFormat::Mvt && self.archive.compression_of(&stored) == compression;
        match self.edit {
            TileEdit::Shuffle(policy) => {
                let mut tile =
                    proto::Tile::read(reader.tile(entry)?).map_err(|fault| self.archive.tile_refusal(entry, fault))?;
                shuffle(&mut tile, policy);
                Ok(compression.compress(&tile.encode_to_vec(), false))
            }
            TileEdit::Nothing | TileEdit::Replace(..) if is_as_wanted => Ok(stored),
            _ => {
                let tile = reader.tile(entry)?;
                Ok(Some(compression.compress(tile, true))
                    .filter(|blob| *blob != stored)
                    .unwrap_or_else(|| compression.compress(tile, false)))
            }
        }
    }

    /// The archive's own, or one that says what its metadata does.
    fn header(&self) -> Result<Header> {
        if let Some(file) = self.archive.pmtiles() {
            return Ok(file.header.clone());
        }
        let metadata = self.archive.metadata()?;
        let found = self
            .archive
            .entries(EVERYWHERE)?
            .map_ok(|entry| zoom_of(entry.first))
            .process_results(|zooms| zooms.minmax().into_option())?;
        let declared = self.archive.declared_zooms(&metadata)?;
        let (first, last) = found.unwrap_or_default();
        let world = DeclaredBounds { west: -180.0, south: -85.0, east: 180.0, north: 85.0 };
        let bounds = self.archive.declared_bounds(&metadata).unwrap_or(world);
        Ok(Header::of_tileset(declared.min.unwrap_or(first), declared.max.unwrap_or(last), bounds))
    }
}
