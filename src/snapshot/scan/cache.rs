//! Remembers the tile hashes of blobs that were decoded before, for the leaves whose receipts miss.
//!
//! It can never cause a pass: its key is the hash of bytes that were just read, it is valid only for this executable
//! and the policy, and its file carries a checksum. It can never block a check either: it takes no lock, is
//! read once and replaced whole, and is skipped on any trouble.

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

/// Enough for a large country. Later blobs are decoded every time.
const MAX_ENTRIES: usize = 1 << 19;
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
    validity: Hash,
    /// Sorted.
    entries: Vec<CacheEntry>,
}

#[derive(Default)]
pub(crate) struct Cache {
    folder: PathBuf,
    /// What the tile hashes depend on, besides the executable.
    settings: String,
    /// Read on first use, so a check whose receipts all hit never touches it.
    file: OnceLock<Option<CacheFile>>,
    /// The entries that this run has asked for.
    used: Mutex<Vec<CacheEntry>>,
    hits: AtomicU64,
}

fn this_executable() -> Option<Hash> {
    // On Linux this stays the running program even after a rebuild has replaced its file.
    let path: PathBuf =
        if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe().ok()? };
    Hash::of_file(&path).ok().map(|(_, hash)| hash)
}

fn checksum(validity: Hash, entries: &[u8]) -> [u8; HASH_SIZE] {
    validity.then(Hash::of(entries)).0.to_le_bytes()
}

fn read_entries(path: &Path, validity: Hash) -> Option<Vec<CacheEntry>> {
    // Reading anything but a plain file, such as a pipe, could wait for ever.
    fs::metadata(path).ok().filter(|found| found.is_file() && found.len() <= MAX_FILE_SIZE)?;
    let bytes = fs::read(path).ok()?;
    let (entries, _) = bytes.split_last_chunk().filter(|(entries, sum)| checksum(validity, entries) == **sum)?;
    let hashes = entries.as_chunks().0.iter().map(|bytes| Hash(u128::from_le_bytes(*bytes)));
    Some(hashes.tuples().map(|(blob, tile)| CacheEntry { blob: BlobHash(blob), tile: TileHash(tile) }).collect())
}

impl Cache {
    /// A smaller blob is decoded about as quickly as it is looked up.
    pub(super) const MIN_BLOB_BYTES: usize = 256;

    pub fn default_folder() -> Option<PathBuf> {
        let chosen = std::env::var_os("TILEGATE_CACHE_DIR").filter(|folder| !folder.is_empty());
        chosen.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("tilegate")))
    }

    /// Datasets have a file each so that they do not evict one another.
    pub fn new(folder: &Path, dataset: &str, policy: &Policy) -> Self {
        Self { folder: folder.to_owned(), settings: format!("{dataset} {}", policy.to_text()), ..Self::default() }
    }

    fn open(&self) -> Option<CacheFile> {
        let executable = this_executable()?;
        let validity = executable.then(Hash::of(self.settings.as_bytes()));
        let path = self.folder.join(format!("{executable}-{validity}"));
        Some(CacheFile { entries: read_entries(&path, validity).unwrap_or_default(), path, validity })
    }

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

    /// How many blobs it has spared from being decoded.
    pub fn hits(&self) -> u64 {
        self.hits.load(Ordering::Relaxed)
    }

    /// Keeps what this run used, and as many of the older entries as fit.
    pub fn save(self) {
        let hits = self.hits();
        let Some(file) = self.file.into_inner().flatten() else { return };
        let mut entries = self.used.into_inner().expect("no holder of the lock panics");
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
        // Whatever is in its place goes first, unread. A cache that cannot be written only costs time.
        let _ = fs::remove_file(&file.path);
        let _ = disk::ensure(&file.path, &bytes);
        evict(&self.folder, None);
    }

    /// Deletes what other executables left, and returns the bytes that this frees.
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
    /// `None` for any name that a cache would not have.
    fn named(folder: &Path, name: &str) -> Option<Self> {
        let (executable, validity) = name.split_once('-')?;
        validity.parse::<Hash>().ok()?;
        let path = folder.join(name);
        let file = path.metadata().ok()?;
        Some(Self { executable: executable.parse().ok()?, written: file.modified().ok()?, bytes: file.len(), path })
    }
}

/// Deletes the oldest slots, and those of any executable but `keep`. Other files are left alone.
fn evict(folder: &Path, keep: Option<Hash>) -> u64 {
    let names = disk::names_in(folder).unwrap_or_default();
    let slots = names.iter().filter_map(|name| Slot::named(folder, name));
    let newest_first = slots.sorted_by_key(|slot| Reverse(slot.written)).enumerate();
    let unwanted =
        newest_first.filter(|(rank, slot)| *rank >= MAX_FILES || keep.is_some_and(|keep| keep != slot.executable));
    unwanted.filter_map(|(_, slot)| fs::remove_file(&slot.path).is_ok().then_some(slot.bytes)).sum()
}
