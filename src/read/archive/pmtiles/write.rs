//! Writes a clustered PMTiles archive of MVT, run by run. The `pmtiles` crate's writer takes only single tiles.

use std::collections::hash_map;
use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::directory::{Directory, DirectoryEntry};
use super::{FIRST_FETCH, FileSection, HEADER_SIZE, Header, HeaderCounts};
use crate::base::tile::Ids;
use crate::read::archive::Compression;
use crate::read::format::TileFormat;

/// The number of entries in each leaf directory at the first attempt.
const FIRST_LEAF_SIZE: usize = 4096;

/// Writes the blobs as they arrive, and the rest of the archive at the end.
///
/// The first [`FIRST_FETCH`] bytes are reserved for the header and the root directory. The tile data follows, then the
/// metadata, and then the leaf directories.
pub(crate) struct Writer<'a> {
    out: BufWriter<&'a File>,
    entries: Vec<DirectoryEntry>,
    /// The offset of each blob that was written, by the hash of its bytes.
    offsets: FxHashMap<u128, u64>,
    /// The number of bytes of tile data that have been written.
    size: u64,
}

impl<'a> Writer<'a> {
    pub fn new(mut file: &'a File) -> io::Result<Self> {
        file.seek(SeekFrom::Start(FIRST_FETCH))?;
        Ok(Self {
            out: BufWriter::with_capacity(1 << 20, file),
            entries: Vec::new(),
            offsets: FxHashMap::default(),
            size: 0,
        })
    }

    /// Adds a run of tiles that share a blob. Runs must come in id order. Equal blobs are stored once.
    pub fn add(&mut self, ids: Ids, blob: &[u8]) -> io::Result<()> {
        if ids.is_empty() {
            return Ok(());
        }
        let size = blob.len() as u64;
        let offset = match self.offsets.entry(xxh3_128(blob)) {
            hash_map::Entry::Occupied(known) => *known.get(),
            hash_map::Entry::Vacant(vacant) => {
                let offset = *vacant.insert(self.size);
                self.out.write_all(blob)?;
                self.size += size;
                offset
            }
        };
        let entry = DirectoryEntry { id: ids.start, run: ids.end - ids.start, offset, size };
        match self.entries.last_mut() {
            Some(last) if can_extend(last, &entry) => last.run += entry.run,
            _ => self.entries.push(entry),
        }
        Ok(())
    }

    /// Writes the metadata, the directories and the header. The header is a copy of `like`, except for the fields that
    /// describe the layout and the tile format of the new file.
    pub fn finish(mut self, like: &Header, metadata: &[u8]) -> io::Result<()> {
        let Directories { root, leaves } = Directories::encode(&self.entries, like.internal_compression);
        let metadata = pack(metadata, like.internal_compression);
        let tiles = FileSection { offset: FIRST_FETCH, size: self.size };
        let header = Header {
            root: FileSection { offset: HEADER_SIZE as u64, size: root.len() as u64 },
            metadata: FileSection { offset: tiles.end(), size: metadata.len() as u64 },
            leaves: FileSection { offset: tiles.end() + metadata.len() as u64, size: leaves.len() as u64 },
            tiles,
            counts: HeaderCounts {
                addressed_tiles: self.entries.iter().map(|entry| entry.run).sum(),
                tile_entries: self.entries.len() as u64,
                distinct_blobs: self.offsets.len() as u64,
            },
            tile_format: TileFormat::Mvt,
            clustered: true,
            ..like.clone()
        };
        self.out.write_all(&[metadata, leaves].concat())?;
        self.out.rewind()?;
        self.out.write_all(&[header.to_bytes(), root].concat())?;
        self.out.flush()
    }
}

/// Whether `next` continues the run of `last` with the same blob. A run length must fit in 32 bits.
fn can_extend(last: &DirectoryEntry, next: &DirectoryEntry) -> bool {
    let has_same_blob = last.offset == next.offset && last.size == next.size;
    has_same_blob && last.id + last.run == next.id && last.run + next.run <= u32::MAX.into()
}

/// Compresses a directory or the metadata.
fn pack(bytes: &[u8], compression: Compression) -> Vec<u8> {
    compression.compress(bytes, false)
}

/// The compressed bytes of the two sections that have directories.
struct Directories {
    root: Vec<u8>,
    leaves: Vec<u8>,
}

impl Directories {
    /// Encodes the entries. The root must fit in a client's first request, so until it does, the entries move into
    /// larger and larger leaves.
    fn encode(entries: &[DirectoryEntry], compression: Compression) -> Self {
        let mut directories = Self { root: pack(&Directory::encode(entries), compression), leaves: Vec::new() };
        let mut leaf_size = FIRST_LEAF_SIZE;
        while (HEADER_SIZE + directories.root.len()) as u64 > FIRST_FETCH {
            directories = Self::with_leaves_of(leaf_size, entries, compression);
            leaf_size *= 2;
        }
        directories
    }

    /// Puts `leaf_size` entries into each leaf, and a pointer to each leaf into the root.
    fn with_leaves_of(leaf_size: usize, entries: &[DirectoryEntry], compression: Compression) -> Self {
        let mut leaves = Vec::new();
        let mut pointers = Vec::new();
        for chunk in entries.chunks(leaf_size) {
            let leaf = pack(&Directory::encode(chunk), compression);
            pointers.push(DirectoryEntry {
                id: chunk[0].id,
                run: 0,
                offset: leaves.len() as u64,
                size: leaf.len() as u64,
            });
            leaves.extend(leaf);
        }
        Self { root: pack(&Directory::encode(&pointers), compression), leaves }
    }
}
