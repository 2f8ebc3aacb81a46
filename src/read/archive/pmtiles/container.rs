//! PMTiles as a source of tiles.

use super::{Header, Pmtiles, Walk, audit};
use crate::base::support::error::{Error, Result};
use crate::base::tile::Ids;
use crate::read::archive::container::{Container, Fetcher, Reading};
use crate::read::archive::entry::clipped;
use crate::read::archive::ranges::Purpose;
use crate::read::archive::source::ByteSource;
use crate::read::archive::{Blob, Entries, Faults, StoredMetadata};
use crate::read::format::TileFormat;

impl Container for Pmtiles {
    fn name(&self) -> &'static str {
        "pmtiles"
    }

    fn metadata(&self) -> Result<StoredMetadata> {
        self.read_metadata()
    }

    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        Ok(Box::new(clipped(Walk::new(self, within), within)))
    }

    fn fetch<'r>(&'r self, blob: &Blob, fetcher: &'r mut Fetcher) -> Result<&'r [u8]> {
        let Fetcher { bytes, held, expected, .. } = fetcher;
        let wanted = blob.byte_range();
        if wanted.start < held.start || wanted.end > held.end {
            let end = if expected.contains(&wanted.start) { expected.end.max(wanted.end) } else { wanted.end };
            let size = (end - wanted.start) as usize;
            if bytes.len() < size {
                bytes.resize(size, 0);
            }
            *held = 0..0;
            self.source.read(Purpose::Tiles, wanted.start, &mut bytes[..size])?;
            *held = wanted.start..end;
        }
        Ok(&bytes[(wanted.start - held.start) as usize..(wanted.end - held.start) as usize])
    }

    fn tile_format(&self, _: &dyn Fn() -> Result<Option<TileFormat>>) -> Result<TileFormat> {
        Ok(self.header.tile_format)
    }

    /// If the blobs lie close together, one read fetches them all.
    fn expect(&self, blobs: &mut dyn Iterator<Item = Blob>, fetcher: &mut Fetcher) {
        #[cfg(feature = "remote")]
        if let ByteSource::Url(remote) = &self.source {
            return remote.prefetch(blobs.map(|blob| blob.byte_range()).collect());
        }
        let mut start = u64::MAX;
        let mut end = 0;
        let mut total = 0;
        for blob in blobs {
            start = start.min(blob.at);
            end = end.max(blob.byte_range().end);
            total += u64::from(blob.size);
        }
        fetcher.expected = if end.saturating_sub(start) <= 2 * total { start..end } else { 0..0 };
    }

    fn reading(&self) -> Reading {
        if matches!(self.source, ByteSource::File(_)) { Reading::SideBySide } else { Reading::InOrder }
    }

    fn header(&self) -> Option<&Header> {
        Some(&self.header)
    }

    fn metadata_text(&self) -> Option<Result<Vec<u8>>> {
        Some(self.read_metadata_text())
    }

    fn truncation(&self) -> Option<Error> {
        self.missing_sections().next()
    }

    fn warnings(&self) -> Vec<Error> {
        self.source.warning().into_iter().chain(self.short_sections().unwrap_or_default()).collect()
    }

    fn audit(&self, faults: &mut Faults) -> Result<Option<Error>> {
        audit::check(self, faults)
    }
}
