//! Byte ranges of one version of one file, wherever that file is.

use std::path::Path;

use super::local::LocalFile;
use super::ranges::Purpose;
#[cfg(feature = "remote")]
use super::remote::RemoteFile;
use crate::base::support::error::{Error, Result};

/// Enough to tell every container.
const MAGIC_SIZE: u64 = 16;

pub(super) enum ByteSource {
    File(LocalFile),
    #[cfg(feature = "remote")]
    Url(Box<RemoteFile>),
}

impl ByteSource {
    #[cfg(feature = "remote")]
    pub fn open_url(url: &Path) -> Result<Self> {
        Ok(Self::Url(Box::new(RemoteFile::open(url)?)))
    }

    #[cfg(not(feature = "remote"))]
    pub fn open_url(url: &Path) -> Result<Self> {
        let name = super::display_name(url);
        Err(Error::refused(format!("{name}: this tilegate was built without its `remote` feature, and reads no URL")))
    }

    /// Why a change to the file might go unseen.
    pub fn warning(&self) -> Option<Error> {
        match self {
            Self::File(_) => None,
            #[cfg(feature = "remote")]
            Self::Url(file) => file.warning(),
        }
    }

    /// The name to print.
    pub fn name(&self) -> &Path {
        match self {
            Self::File(file) => &file.path,
            #[cfg(feature = "remote")]
            Self::Url(file) => file.name(),
        }
    }

    pub fn size(&self) -> u64 {
        match self {
            Self::File(file) => file.size(),
            #[cfg(feature = "remote")]
            Self::Url(file) => file.size(),
        }
    }

    /// Fills `buffer` from `offset`, or fails if the file is no longer the one that was opened.
    #[cfg_attr(not(feature = "remote"), expect(unused_variables))]
    pub fn read(&self, purpose: Purpose, offset: u64, buffer: &mut [u8]) -> Result<()> {
        match self {
            Self::File(file) => file.read(offset, buffer),
            #[cfg(feature = "remote")]
            Self::Url(file) => file.read(purpose, offset, buffer),
        }
    }

    pub fn first_bytes(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.size().min(MAGIC_SIZE) as usize];
        self.read(Purpose::Structure, 0, &mut bytes)?;
        Ok(bytes)
    }
}
