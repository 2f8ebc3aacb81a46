//! PMTiles version 3, read by byte ranges.

mod audit;
mod container;
pub(crate) mod directory;
mod walk;
mod write;

use std::sync::OnceLock;

use walk::Walk;
pub(crate) use write::Writer;

pub(crate) use super::header::{Counts, HEADER_SIZE, Header, MAGIC, Section};
pub(crate) use super::ranges::FIRST_FETCH;
use super::ranges::Purpose;
use super::source::ByteSource;
use super::{BlobFaultKind, Inflater, Limit, StoredMetadata, refusal};
use crate::base::support::error::{Error, ErrorKind, Result};
use crate::base::tile::EVERYWHERE;

pub(super) struct Pmtiles {
    pub(super) source: ByteSource,
    pub size: u64,
    pub header: Header,
    /// Where leaf directories may lie. See [`room`].
    leaf_room: Section,
    /// Where blobs may lie.
    tile_room: Section,
    short_sections: OnceLock<Result<Vec<Error>>>,
}

/// A section and the unclaimed bytes after it, as far as the file goes. Clients never look at the declared length of
/// the leaf directories or the tile data, so what lies past it is read too.
fn room(section: Section, header: &Header, file_size: u64) -> Section {
    let others = header.sections().into_iter().map(|(_, other)| other).filter(|other| other.size > 0);
    let next =
        others.filter(|other| *other != section && other.offset >= section.end()).map(|other| other.offset).min();
    let end = next.unwrap_or(file_size).min(file_size);
    Section { offset: section.offset, size: end.saturating_sub(section.offset) }
}

impl Pmtiles {
    pub(super) fn open(source: ByteSource) -> Result<Self> {
        let size = source.size();
        if size < HEADER_SIZE as u64 {
            return Err(refusal(source.name(), "the file is truncated"));
        }
        let mut bytes = [0; HEADER_SIZE];
        source.read(Purpose::Structure, 0, &mut bytes)?;
        let header = Header::parse(&bytes).map_err(|cause| refusal(source.name(), cause))?;
        let leaf_room = room(header.leaves, &header, size);
        let tile_room = room(header.tiles, &header, size);
        Ok(Self { source, size, header, leaf_room, tile_room, short_sections: OnceLock::new() })
    }

    fn fault(&self, cause: String) -> Error {
        refusal(self.source.name(), cause)
    }

    /// One error for each section that the file is too short to hold.
    pub fn missing_sections(&self) -> impl Iterator<Item = Error> {
        let sections = self.header.sections().into_iter();
        sections.filter(|(_, section)| section.size > 0 && section.end() > self.size).map(|(name, section)| {
            let size = self.size;
            let end = section.end();
            self.fault(format!("the file is truncated: it has {size} bytes, but the {name} should end at {end}"))
        })
    }

    /// One error for each section whose declared length ends before what the directories point to.
    pub(super) fn short_sections(&self) -> Result<Vec<Error>> {
        self.short_sections.get_or_init(|| self.find_short_sections()).clone()
    }

    fn find_short_sections(&self) -> Result<Vec<Error>> {
        let Header { leaves, tiles, .. } = self.header;
        // With no unclaimed bytes nothing can lie past a declared end, and the directories need not be read.
        if self.leaf_room.size <= leaves.size && self.tile_room.size <= tiles.size {
            return Ok(Vec::new());
        }
        let mut tiles_end = 0;
        let mut walk = Walk::new(self, EVERYWHERE);
        for entry in &mut walk {
            match entry {
                Ok(entry) => tiles_end = tiles_end.max(entry.blob.byte_range().end),
                Err(fault) if fault.kind() == ErrorKind::Refused => {}
                Err(failure) => return Err(failure),
            }
        }
        let fault = |name: &str, section: Section, used_end: u64| {
            (used_end > section.end()).then(|| {
                let declared = section.size;
                let used = used_end - section.offset;
                self.fault(format!(
                    "the header declares a length of {declared} for the {name}, but {used} bytes are used"
                ))
            })
        };
        let faults = [fault("leaf directories", leaves, walk.leaves_end()), fault("tile data", tiles, tiles_end)];
        Ok(faults.into_iter().flatten().collect())
    }

    fn section_fault(&self, section: Section, limit: Limit, cause: impl std::fmt::Display) -> Error {
        self.fault(format!("{} at byte {} {cause}", limit.what, section.offset))
    }

    /// A directory or the metadata, as stored.
    fn read_section(&self, section: Section, limit: Limit) -> Result<Vec<u8>> {
        if section.end() > self.size {
            return Err(self.section_fault(section, limit, "runs past the end of the file"));
        }
        if section.size > limit.bytes as u64 {
            return Err(self.section_fault(section, limit, limit.exceeded()));
        }
        let mut stored = vec![0; section.size as usize];
        self.source.read(Purpose::Structure, section.offset, &mut stored)?;
        Ok(stored)
    }

    /// A directory or the metadata, decompressed.
    fn inflate_section(&self, section: Section, limit: Limit, inflater: &mut Inflater) -> Result<Vec<u8>> {
        let stored = self.read_section(section, limit)?;
        let plain = inflater.inflate(self.header.internal_compression, &stored, limit);
        plain.map(<[u8]>::to_vec).map_err(|fault| self.section_fault(section, limit, fault))
    }

    /// The metadata's JSON, unparsed.
    fn read_metadata_text(&self) -> Result<Vec<u8>> {
        if self.header.metadata.size == 0 {
            return Ok(b"{}".to_vec());
        }
        self.inflate_section(self.header.metadata, Limit::METADATA, &mut Inflater::new())
    }

    fn read_metadata(&self) -> Result<StoredMetadata> {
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
}
