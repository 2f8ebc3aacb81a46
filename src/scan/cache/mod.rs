//! Remembers the tile hash of stored bytes that were decoded before.
//!
//! It can never cause a pass: its key is the hash of bytes that were just read, its scope is this executable, the
//! policy and the compression, and each page carries a checksum. On any trouble it is skipped.

mod pages;
mod shelf;

use std::path::{Path, PathBuf};

pub(super) use pages::{Lookups, Updates};
use shelf::Slot;

use crate::archive::Compression;
use crate::canon::{Hash, Policy};

pub(crate) struct Cache {
    // Dropped in this order: the database is closed before its slot is sealed.
    database: sled::Db,
    _slot: Slot,
    scope: Hash,
}

fn this_executable() -> Option<Hash> {
    // On Linux this stays the running program even after a rebuild has replaced its file.
    let path: PathBuf =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe().ok()? };
    Hash::of_file(&path).ok().map(|(_, hash)| hash)
}

impl Cache {
    pub fn default_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("TILEGATE_CACHE_DIR").filter(|folder| !folder.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("tilegate")))
    }

    /// `compression` is the declared one, if any. Datasets have a database each so that they do not evict one another.
    pub fn open(folder: &Path, dataset: &str, policy: &Policy, compression: Option<Compression>) -> Option<Self> {
        let executable = this_executable()?;
        let scope = Hash::of(format!("{executable} {compression:?} {dataset} {}", policy.to_text()).as_bytes());
        let slot = Slot::take(folder, executable, scope)?;
        let config = sled::Config::new().path(slot.database()).cache_capacity(16 << 20).flush_every_ms(None);
        Some(Self { database: config.open().ok()?, _slot: slot, scope })
    }

    /// Deletes what other executables left, and returns the bytes that this frees.
    pub fn trim(folder: &Path) -> u64 {
        shelf::trim(folder, this_executable())
    }
}
