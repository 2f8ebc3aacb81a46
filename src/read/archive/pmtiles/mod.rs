//! PMTiles version 3, read by byte ranges.
//!
//! [`Pmtiles`] reads the [`Header`] when it is opened, and everything else when it is asked for. A [`Walk`] goes
//! through the tree of directories in id order, and opens only the leaves that overlap the wanted tiles. It yields an
//! error for each entry that a client's search would not find. `directory` decodes the entries of one directory as they
//! are needed.
//!
//! `audit` checks the header and the directories against each other for `verify`. [`Writer`] writes a new archive for
//! `mutate`.

mod audit;
pub(crate) mod directory;
mod walk;
mod write;

use std::sync::OnceLock;

use walk::Walk;
pub(crate) use write::Writer;

use super::container::{Container, Fetcher, Reading};
use super::entry::clipped;
pub(crate) use super::header::{FileSection, HEADER_SIZE, Header, HeaderCounts, MAGIC};
pub(crate) use super::source::FIRST_FETCH;
use super::source::{ByteSource, ReadPurpose};
use super::{Blob, BlobFaultKind, Entries, Faults, Inflater, Limit, StoredMetadata, refusal};
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::tile::{EVERYWHERE, Ids};
use crate::read::format::TileFormat;

pub(super) struct Pmtiles {
    source: Box<dyn ByteSource>,
    pub size: u64,
    pub header: Header,
    /// The part of the file where leaf directories may lie. See [`room`].
    leaf_room: FileSection,
    /// The part of the file where blobs may lie. See [`room`].
    tile_room: FileSection,
    /// The cached result of [`Pmtiles::short_sections()`], which may have to walk all directories.
    short_sections: OnceLock<Result<Vec<Error>>>,
}

/// Extends a section up to the next section or the end of the file. Clients ignore the declared length of the leaf
/// directories and the tile data, so tilegate also reads what lies past that length.
fn room(section: FileSection, header: &Header, file_size: u64) -> FileSection {
    let mut end = file_size;
    for (_, other) in header.sections() {
        if other.size > 0 && other != section && other.offset >= section.end() {
            end = end.min(other.offset);
        }
    }
    FileSection { offset: section.offset, size: end.saturating_sub(section.offset) }
}

impl Pmtiles {
    pub(super) fn open(source: Box<dyn ByteSource>) -> Result<Self> {
        let size = source.size();
        if size < HEADER_SIZE as u64 {
            return Err(refusal(source.name(), "the file is truncated"));
        }
        let mut bytes = [0; HEADER_SIZE];
        source.read(ReadPurpose::Structure, 0, &mut bytes)?;
        let header = Header::parse(&bytes).map_err(|cause| refusal(source.name(), cause))?;
        let leaf_room = room(header.leaves, &header, size);
        let tile_room = room(header.tiles, &header, size);
        Ok(Self { source, size, header, leaf_room, tile_room, short_sections: OnceLock::new() })
    }

    fn fault(&self, cause: String) -> Error {
        refusal(self.source.name(), cause)
    }

    /// Yields one error for each section that ends after the end of the file.
    pub fn missing_sections(&self) -> impl Iterator<Item = Error> {
        let sections = self.header.sections().into_iter();
        sections.filter(|(_, section)| section.size > 0 && section.end() > self.size).map(|(name, section)| {
            let size = self.size;
            let end = section.end();
            self.fault(format!("the file is truncated: it has {size} bytes, but the {name} should end at {end}"))
        })
    }

    /// Returns one error for each section whose declared length is too short for what the directories point to.
    pub(super) fn short_sections(&self) -> Result<Vec<Error>> {
        self.short_sections.get_or_init(|| self.find_short_sections()).clone()
    }

    fn find_short_sections(&self) -> Result<Vec<Error>> {
        let Header { leaves, tiles, .. } = self.header;
        // If no unused bytes follow the sections, nothing can lie past their ends, so the directories need not be read.
        if self.leaf_room.size <= leaves.size && self.tile_room.size <= tiles.size {
            return Ok(Vec::new());
        }
        let mut tiles_end = 0;
        let mut walk = Walk::new(self, EVERYWHERE);
        for entry in &mut walk {
            match entry {
                Ok(entry) => tiles_end = tiles_end.max(entry.blob.byte_range().end),
                // An invalid entry is reported by whoever reads the entries.
                Err(fault) if fault.kind() == ErrorKind::Refused => {}
                Err(failure) => return Err(failure),
            }
        }
        let mut faults = Vec::new();
        for (name, section, used_end) in
            [("leaf directories", leaves, walk.leaves_end), ("tile data", tiles, tiles_end)]
        {
            if used_end > section.end() {
                let declared = section.size;
                let used = used_end - section.offset;
                let cause =
                    format!("the header declares a length of {declared} for the {name}, but {used} bytes are used");
                faults.push(self.fault(cause));
            }
        }
        Ok(faults)
    }

    fn section_fault(&self, section: FileSection, limit: Limit, cause: impl std::fmt::Display) -> Error {
        self.fault(format!("{} at byte {} {cause}", limit.what, section.offset))
    }

    /// Reads the stored bytes of a directory or of the metadata.
    fn read_section(&self, section: FileSection, limit: Limit) -> Result<Vec<u8>> {
        if section.end() > self.size {
            return Err(self.section_fault(section, limit, "runs past the end of the file"));
        }
        if section.size > limit.bytes as u64 {
            return Err(self.section_fault(section, limit, limit.exceeded()));
        }
        let mut stored = vec![0; section.size as usize];
        self.source.read(ReadPurpose::Structure, section.offset, &mut stored)?;
        Ok(stored)
    }

    /// Reads and decompresses a directory or the metadata.
    fn inflate_section(&self, section: FileSection, limit: Limit, inflater: &mut Inflater) -> Result<Vec<u8>> {
        let stored = self.read_section(section, limit)?;
        let plain = inflater.inflate(self.header.internal_compression, &stored, limit);
        plain.map(<[u8]>::to_vec).map_err(|fault| self.section_fault(section, limit, fault))
    }
}

impl Container for Pmtiles {
    fn name(&self) -> &'static str {
        "pmtiles"
    }

    fn metadata(&self) -> Result<StoredMetadata> {
        let section = self.header.metadata;
        if section.size == 0 {
            return Ok(StoredMetadata::absent());
        }
        let stored = self.read_section(section, Limit::METADATA)?;
        match Inflater::new().inflate(self.header.internal_compression, &stored, Limit::METADATA) {
            Ok(text) => Ok(StoredMetadata::from_json(self.source.name(), text)),
            Err(fault) if fault.kind == BlobFaultKind::TooLarge => {
                Err(self.section_fault(section, Limit::METADATA, fault))
            }
            Err(fault) => Ok(StoredMetadata::unreadable(self.source.name(), fault)),
        }
    }

    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        Ok(Box::new(clipped(Walk::new(self, within), within)))
    }

    /// Returns a blob from the bytes that were read last. If it is not among them, it is read together with the blobs
    /// that [`Container::expect`] announced.
    fn fetch<'r>(&'r self, blob: &Blob, fetcher: &'r mut Fetcher) -> Result<&'r [u8]> {
        let Fetcher { bytes, held, expected, .. } = fetcher;
        let wanted = blob.byte_range();
        if wanted.start < held.start || wanted.end > held.end {
            let end = if expected.contains(&wanted.start) { expected.end.max(wanted.end) } else { wanted.end };
            let size = (end - wanted.start) as usize;
            if bytes.len() < size {
                bytes.resize(size, 0);
            }
            // A read that fails may overwrite part of the buffer, so nothing is held until it has succeeded.
            *held = 0..0;
            self.source.read(ReadPurpose::Tiles, wanted.start, &mut bytes[..size])?;
            *held = wanted.start..end;
        }
        Ok(&bytes[(wanted.start - held.start) as usize..(wanted.end - held.start) as usize])
    }

    fn tile_format(&self, _: &dyn Fn() -> Result<Option<TileFormat>>) -> Result<TileFormat> {
        Ok(self.header.tile_format)
    }

    /// Plans one read for all the blobs, if they fill at least half of the range that they span. A remote source
    /// prefetches them instead.
    fn expect(&self, blobs: &mut dyn Iterator<Item = Blob>, fetcher: &mut Fetcher) {
        if self.source.is_remote() {
            return self.source.prefetch(blobs.map(|blob| blob.byte_range()).collect());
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
        if self.source.is_remote() { Reading::InOrder } else { Reading::Parallel }
    }

    fn header(&self) -> Option<&Header> {
        Some(&self.header)
    }

    fn metadata_text(&self) -> Option<Result<Vec<u8>>> {
        if self.header.metadata.size == 0 {
            return Some(Ok(b"{}".to_vec()));
        }
        Some(self.inflate_section(self.header.metadata, Limit::METADATA, &mut Inflater::new()))
    }

    fn damage(&self) -> Option<Error> {
        self.missing_sections().next()
    }

    fn warnings(&self) -> Vec<Error> {
        self.source.warning().into_iter().chain(self.short_sections().unwrap_or_default()).collect()
    }

    fn audit(&self, faults: &mut Faults) -> Result<Option<Error>> {
        audit::check(self, faults)
    }
}
