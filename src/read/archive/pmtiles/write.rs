//! Writes a clustered PMTiles archive of MVT, run by run. The `pmtiles` crate's writer takes only single tiles.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::directory::{Directory, DirectoryEntry};
use super::{FIRST_FETCH, FileSection, HEADER_SIZE, Header, HeaderCounts};
use crate::base::tile::Ids;
use crate::read::format::TileFormat;

pub(crate) struct Writer<'a> {
    out: BufWriter<&'a File>,
    entries: Vec<DirectoryEntry>,
    /// The offset of each blob that was written, by the hash of its bytes.
    offsets: FxHashMap<u128, u64>,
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
        let known = self.offsets.len();
        let offset = *self.offsets.entry(xxh3_128(blob)).or_insert(self.size);
        if self.offsets.len() > known {
            self.out.write_all(blob)?;
            self.size += size;
        }
        let run = ids.end - ids.start;
        let is_continued = |last: &&mut DirectoryEntry| {
            let has_same_blob = last.offset == offset && last.size == size;
            has_same_blob && last.id + last.run == ids.start && last.run + run <= u32::MAX.into()
        };
        match self.entries.last_mut().filter(is_continued) {
            Some(last) => last.run += run,
            None => self.entries.push(DirectoryEntry { id: ids.start, run, offset, size }),
        }
        Ok(())
    }

    /// Writes the metadata, the directories and the header. The header is a copy of `like`, except for the fields that
    /// describe the layout and the tile format of the new file.
    pub fn finish(mut self, like: &Header, metadata: &[u8]) -> io::Result<()> {
        let pack = |bytes: &[u8]| like.internal_compression.compress(bytes, false);
        let mut root = pack(&Directory::encode(&self.entries));
        let mut leaves = Vec::new();
        let mut leaf_size = 4096;
        // The root must fit in a client's first request. Until it does, move the entries into larger and larger leaves.
        while (HEADER_SIZE + root.len()) as u64 > FIRST_FETCH {
            leaves.clear();
            let pointer = |entries: &[DirectoryEntry]| {
                let offset = leaves.len() as u64;
                leaves.extend(pack(&Directory::encode(entries)));
                DirectoryEntry { id: entries[0].id, run: 0, offset, size: leaves.len() as u64 - offset }
            };
            root = pack(&Directory::encode(&self.entries.chunks(leaf_size).map(pointer).collect::<Vec<_>>()));
            leaf_size *= 2;
        }
        let metadata = pack(metadata);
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
