//! Remembers the tile hashes of blobs that were decoded before. It is used for leaves whose receipts do not match.
//!
//! The cache can never make a check pass by mistake. Its key is the hash of bytes that were just read, it is valid only
//! for this executable and this policy, and its file has a checksum.
//!
//! The cache can never block a check either. It takes no file lock, it is read once and replaced as a whole, and it is
//! skipped if anything goes wrong.
//!
//! A cache file is named `EXECUTABLE-VALIDITY`, after two hashes. It contains sorted pairs of a blob hash and a tile
//! hash, and then the checksum. Each hash is 16 little-endian bytes.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::SystemTime;

use itertools::Itertools;

use super::blob_hash::BlobHash;
use crate::base::support::disk;
use crate::base::support::error::Result;
use crate::base::support::pool::locked;
use crate::snapshot::canon::{Hash, Policy, TileHash};

/// This many entries are enough for a large country. Blobs that do not fit are decoded every time.
const MAX_ENTRIES: usize = 1 << 19;
/// The number of cache files that are kept in the folder.
const MAX_FILES: usize = 8;
const HASH_SIZE: usize = size_of::<u128>();
const MAX_FILE_SIZE: u64 = (HASH_SIZE * (2 * MAX_ENTRIES + 1)) as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct CacheEntry {
    blob: BlobHash,
    tile: TileHash,
}

/// The cache's file as this run found it.
struct CacheFile {
    path: PathBuf,
    /// The hash of the executable and the settings. The entries are valid only while both stay the same.
    validity: Hash,
    /// The entries, in sorted order.
    entries: Vec<CacheEntry>,
}

/// A map from blob hashes to tile hashes that is kept on disk between runs.
#[derive(Default)]
pub(crate) struct Cache {
    folder: PathBuf,
    /// The dataset's name and the policy, as text. Together with the executable, they select the cache file.
    settings: String,
    /// The file is read on first use, so a check whose receipts all match never opens it.
    file: OnceLock<Option<CacheFile>>,
    /// The entries that this run has asked for.
    used: Mutex<Vec<CacheEntry>>,
    hits: AtomicU64,
}

/// Returns the hash of the running program's file.
fn this_executable() -> Option<Hash> {
    // On Linux, this path refers to the running program even after a rebuild has replaced its file.
    let path: PathBuf =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe().ok()? };
    Hash::of_file(&path).ok().map(|(_, hash)| hash)
}

fn checksum(validity: Hash, entries: &[u8]) -> [u8; HASH_SIZE] {
    validity.then(Hash::of(entries)).0.to_le_bytes()
}

/// Reads a cache file. Returns `None` if the file is missing, too large or damaged.
fn read_entries(path: &Path, validity: Hash) -> Option<Vec<CacheEntry>> {
    // Reading something that is not a regular file, such as a pipe, could block for ever.
    let metadata = fs::metadata(path).ok()?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_SIZE {
        return None;
    }
    let bytes = fs::read(path).ok()?;
    let (entries, stored_checksum) = bytes.split_last_chunk::<HASH_SIZE>()?;
    if checksum(validity, entries) != *stored_checksum {
        return None;
    }
    let hashes = entries.as_chunks().0.iter().map(|bytes| Hash(u128::from_le_bytes(*bytes)));
    Some(hashes.tuples().map(|(blob, tile)| CacheEntry { blob: BlobHash(blob), tile: TileHash(tile) }).collect())
}

impl Cache {
    /// Smaller blobs are not cached, because decoding them is about as fast as looking them up.
    pub(super) const MIN_BLOB_BYTES: usize = 256;

    pub fn default_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("TILEGATE_CACHE_DIR").filter(|folder| !folder.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("tilegate")))
    }

    /// Creates the cache of one dataset. Each dataset has its own file, so datasets do not evict each other's entries.
    pub fn new(folder: &Path, dataset: &str, policy: &Policy) -> Self {
        Self { folder: folder.to_owned(), settings: format!("{dataset} {}", policy.to_text()), ..Self::default() }
    }

    fn open(&self) -> Option<CacheFile> {
        let executable = this_executable()?;
        let validity = executable.then(Hash::of(self.settings.as_bytes()));
        let path = self.folder.join(format!("{executable}-{validity}"));
        Some(CacheFile { entries: read_entries(&path, validity).unwrap_or_default(), path, validity })
    }

    /// Returns the blob's tile hash from the cache, or else from `decode`. Either way, the entry is noted for `save`.
    pub(super) fn get_or_decode(&self, blob: BlobHash, decode: impl FnOnce() -> Result<TileHash>) -> Result<TileHash> {
        let entries = self.file.get_or_init(|| self.open()).as_ref().map_or(&[][..], |file| &file.entries);
        let tile = match entries.binary_search_by_key(&blob, |entry| entry.blob) {
            Ok(index) => {
                self.hits.fetch_add(1, Ordering::Relaxed);
                entries[index].tile
            }
            Err(_) => decode()?,
        };
        let mut used = locked(&self.used);
        if used.len() < MAX_ENTRIES {
            used.push(CacheEntry { blob, tile });
        }
        Ok(tile)
    }

    /// Returns the number of blobs that were found in the cache, and so were not decoded.
    pub fn hits(&self) -> u64 {
        self.hits.load(Ordering::Relaxed)
    }

    /// Writes the entries that this run used, and as many of the older entries as fit.
    pub fn save(self) {
        let hits = self.hits();
        let Some(file) = self.file.into_inner().flatten() else { return };
        let mut entries = self.used.into_inner().expect("no holder of the lock panics");
        // If every lookup was a hit, the file already has all of these entries.
        if hits >= entries.len() as u64 {
            return;
        }
        entries.sort_unstable();
        entries.dedup();
        let unused = file.entries.into_iter().filter(|entry| entries.binary_search(entry).is_err());
        let older: Vec<CacheEntry> = unused.take(MAX_ENTRIES - entries.len()).collect();
        let hashes = entries.iter().merge(&older).flat_map(|entry| [entry.blob.0, entry.tile.0]);
        let mut bytes: Vec<u8> = hashes.flat_map(|hash| hash.0.to_le_bytes()).collect();
        bytes.extend(checksum(file.validity, &bytes));
        // The old file is removed first, so that `ensure` does not read it. Errors are ignored, because a cache that
        // cannot be written only costs time.
        let _ = fs::remove_file(&file.path);
        let _ = disk::ensure(&file.path, &bytes);
        evict(&self.folder, None);
    }

    /// Deletes the cache files of other executables, and returns the number of bytes that this frees.
    pub fn trim(folder: &Path) -> u64 {
        evict(folder, this_executable())
    }
}

/// One file in the folder of the cache.
struct Slot {
    path: PathBuf,
    executable: Hash,
    written: SystemTime,
    bytes: u64,
}

impl Slot {
    /// Returns `None` if `name` is not the name of a cache file, or if the file's metadata cannot be read.
    fn named(folder: &Path, name: &str) -> Option<Self> {
        let (executable, validity) = name.split_once('-')?;
        validity.parse::<Hash>().ok()?;
        let path = folder.join(name);
        let file = path.metadata().ok()?;
        Some(Self { executable: executable.parse().ok()?, written: file.modified().ok()?, bytes: file.len(), path })
    }
}

/// Deletes all but the newest `MAX_FILES` cache files. If `keep` is given, it also deletes the cache files of every
/// other executable. Files that are not cache files are left alone. Returns the number of bytes freed.
fn evict(folder: &Path, keep: Option<Hash>) -> u64 {
    let names = disk::names_in(folder).unwrap_or_default();
    let slots = names.iter().filter_map(|name| Slot::named(folder, name));
    let mut freed = 0;
    for (rank, slot) in slots.sorted_by_key(|slot| Reverse(slot.written)).enumerate() {
        let is_unwanted = rank >= MAX_FILES || keep.is_some_and(|keep| keep != slot.executable);
        if is_unwanted && fs::remove_file(&slot.path).is_ok() {
            freed += slot.bytes;
        }
    }
    freed
}
