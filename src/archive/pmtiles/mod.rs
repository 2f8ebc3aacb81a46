//! PMTiles version 3, read with positional reads so that a file truncated mid-run is an error, not a signal.

pub(crate) mod directory;
mod header;
mod walk;
mod write;

use std::fs::File;
use std::path::{Path, PathBuf};

pub(crate) use header::{FIRST_FETCH, HEADER_SIZE, Header, MAGIC, Section};
pub(crate) use walk::Walk;
pub(crate) use write::Writer;

use super::{Inflater, Limit};
use crate::support::error::{At, Error, Result};
use crate::support::platform;

pub(crate) struct Pmtiles {
    pub path: PathBuf,
    pub file: File,
    pub size: u64,
    pub header: Header,
}

impl Pmtiles {
    pub fn open(path: &Path, file: File) -> Result<Self> {
        let mut bytes = [0; HEADER_SIZE];
        platform::read_exact_at(&file, &mut bytes, 0).at(path)?;
        let header = Header::parse(&bytes).map_err(|cause| Error::refused(format!("{}: {cause}", path.display())))?;
        Ok(Self { path: path.to_owned(), size: file.metadata().at(path)?.len(), file, header })
    }

    fn fault(&self, cause: String) -> Error {
        Error::refused(format!("{}: {cause}", self.path.display()))
    }

    /// One error for each section that the file is too short to hold.
    pub fn missing_sections(&self) -> impl Iterator<Item = Error> {
        let past_end =
            self.header.sections().into_iter().filter(|(_, section)| section.size > 0 && section.end() > self.size);
        past_end.map(|(name, section)| {
            self.fault(format!(
                "the file is truncated: it has {} bytes, but the {name} should end at {}",
                self.size,
                section.end()
            ))
        })
    }

    /// A directory or the metadata, decompressed.
    fn read_internal(&self, section: Section, limit: Limit, inflater: &mut Inflater) -> Result<Vec<u8>> {
        let fault = |cause: &str| self.fault(format!("{} at byte {} {cause}", limit.what, section.offset));
        if section.end() > self.size {
            return Err(fault("runs past the end of the file"));
        }
        if section.size > limit.bytes as u64 {
            return Err(fault(&limit.exceeded()));
        }
        let mut stored = vec![0; section.size as usize];
        platform::read_exact_at(&self.file, &mut stored, section.offset).at(&self.path)?;
        inflater
            .inflate(self.header.internal_compression, &stored, limit)
            .map(<[u8]>::to_vec)
            .map_err(|cause| fault(&cause))
    }

    pub fn metadata_text(&self) -> Result<Vec<u8>> {
        if self.header.metadata.size == 0 {
            return Ok(b"{}".to_vec());
        }
        self.read_internal(self.header.metadata, Limit::METADATA, &mut Inflater::new())
    }
}
