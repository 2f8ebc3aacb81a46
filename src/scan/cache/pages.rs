//! A page holds the entries of one stretch of ids, so a scan makes few, large database calls.

use super::Cache;
use crate::canon::Hash;

/// A page covers 4,096 ids.
const PAGE_BITS: u32 = 12;
/// With 32 bytes each, this bounds a database. Later blobs are simply decoded every time.
const MAX_ENTRIES: usize = 1 << 20;

/// The hash of the stored bytes, then the tile hash.
type Entry = [[u8; 16]; 2];

impl Cache {
    fn checksum(&self, entries: &[u8]) -> [u8; 16] {
        self.scope.then(Hash::of(entries)).0.to_le_bytes()
    }
}

/// One thread's view of the page that it is in.
pub(crate) struct Lookups<'a> {
    cache: &'a Cache,
    number: Option<u64>,
    page: sled::IVec,
}

impl<'a> Lookups<'a> {
    pub fn new(cache: &'a Cache) -> Self {
        Self { cache, number: None, page: sled::IVec::default() }
    }

    pub fn get(&mut self, id: u64, stored: Hash) -> Option<Hash> {
        let number = id >> PAGE_BITS;
        if self.number.replace(number) != Some(number) {
            let whole = |page: &sled::IVec| {
                page.split_last_chunk().is_some_and(|(entries, sum)| self.cache.checksum(entries) == *sum)
            };
            self.page = self.cache.database.get(number.to_be_bytes()).ok().flatten().filter(whole).unwrap_or_default();
        }
        let entries: &[Entry] = self.page.as_chunks().0.as_chunks().0;
        let found = entries.binary_search_by_key(&stored.0, |entry| u128::from_le_bytes(entry[0])).ok()?;
        Some(Hash(u128::from_le_bytes(entries[found][1])))
    }
}

/// Replaces each page that lacked a blob by the blobs that the archive has there now.
pub(crate) struct Updates<'a> {
    cache: &'a Cache,
    number: u64,
    entries: Vec<Entry>,
    outdated: bool,
    room: usize,
}

impl<'a> Updates<'a> {
    pub fn new(cache: &'a Cache) -> Self {
        Self { cache, number: 0, entries: Vec::new(), outdated: false, room: MAX_ENTRIES }
    }

    pub fn add(&mut self, id: u64, stored: Hash, hash: Hash, missed: bool) {
        if self.room == 0 {
            return;
        }
        if id >> PAGE_BITS != self.number {
            self.flush();
        }
        self.number = id >> PAGE_BITS;
        self.room = self.room - 1;
        self.outdated = self.outdated || missed;
        self.entries.push([stored.0.to_le_bytes(), hash.0.to_le_bytes()]);
    }

    pub fn flush(&mut self) {
        if std::mem::take(&mut self.outdated) {
            self.entries.sort_unstable_by_key(|entry| u128::from_le_bytes(entry[0]));
            let entries = self.entries.as_flattened().as_flattened();
            if self
                .cache
                .database
                .insert(self.number.to_be_bytes(), [entries, &self.cache.checksum(entries)].concat())
                .is_err()
            {
                self.room = 0;
            }
        }
        self.entries.clear();
    }
}
