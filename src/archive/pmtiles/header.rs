//! The 127-byte header of PMTiles version 3.

use crate::archive::Compression;

pub(crate) const HEADER_SIZE: usize = 127;
pub(crate) const MAGIC: &[u8] = b"PMTiles";
/// Clients fetch this many bytes first, and expect the root directory among them.
pub(crate) const FIRST_FETCH: u64 = 16_384;

const COMPRESSIONS: [Compression; 4] = [Compression::None, Compression::Gzip, Compression::Brotli, Compression::Zstd];

/// A stretch of the file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Section {
    pub offset: u64,
    pub size: u64,
}

impl Section {
    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    /// A stretch given relative to this one, if it stays inside.
    pub fn part(self, offset: u64, size: u64) -> Option<Self> {
        (offset.checked_add(size)? <= self.size).then_some(Self { offset: self.offset.checked_add(offset)?, size })
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub root: Section,
    pub metadata: Section,
    pub leaves: Section,
    pub tiles: Section,
    /// Addressed tiles, tile entries and distinct blobs. 0 means unknown.
    pub counts: [u64; 3],
    pub clustered: bool,
    pub internal_compression: Compression,
    pub tile_compression: Compression,
    pub zooms: [u8; 2],
    /// West, south, east and north, in ten-millionths of a degree.
    pub bounds: [i32; 4],
    /// The zoom and position that a viewer opens at, as stored.
    pub center: [u8; 9],
}

impl Header {
    pub fn parse(bytes: &[u8; HEADER_SIZE]) -> Result<Self, String> {
        if bytes[7] != 3 {
            return Err(format!("PMTiles version {} is not supported, only version 3", bytes[7]));
        }
        if bytes[99] != 1 {
            let names = ["unknown", "MVT", "PNG", "JPEG", "WebP", "AVIF", "MLT"];
            let name = names.get(usize::from(bytes[99])).unwrap_or(&names[0]);
            return Err(format!("the tile type is {name} ({}); only MVT vector tiles are supported", bytes[99]));
        }
        let compression = |at: usize, what: &str| {
            let known = COMPRESSIONS.get(usize::from(bytes[at]).wrapping_sub(1)).copied();
            known.ok_or_else(|| format!("the header declares an unknown {what} compression ({})", bytes[at]))
        };
        let word = |index: usize| u64::from_le_bytes(bytes[8..].as_chunks().0[index]);
        let section = |index: usize| Section { offset: word(2 * index), size: word(2 * index + 1) };
        Ok(Self {
            root: section(0),
            metadata: section(1),
            leaves: section(2),
            tiles: section(3),
            counts: [8, 9, 10].map(word),
            clustered: bytes[96] == 1,
            internal_compression: compression(97, "directory")?,
            tile_compression: compression(98, "tile")?,
            zooms: [bytes[100], bytes[101]],
            bounds: std::array::from_fn(|index| i32::from_le_bytes(bytes[102..].as_chunks().0[index])),
            center: std::array::from_fn(|index| bytes[118 + index]),
        })
    }

    pub fn sections(&self) -> [(&'static str, Section); 4] {
        [
            ("root directory", self.root),
            ("metadata", self.metadata),
            ("leaf directories", self.leaves),
            ("tile data", self.tiles),
        ]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let code =
            |compression: Compression| COMPRESSIONS.iter().position(|&c| c == compression).map_or(0, |at| at as u8 + 1);
        let mut bytes = [MAGIC, &[3]].concat();
        let words =
            self.sections().into_iter().flat_map(|(_, section)| [section.offset, section.size]).chain(self.counts);
        bytes.extend(words.flat_map(u64::to_le_bytes));
        bytes.extend([u8::from(self.clustered), code(self.internal_compression), code(self.tile_compression), 1]);
        bytes.extend(self.zooms);
        bytes.extend(self.bounds.into_iter().flat_map(i32::to_le_bytes));
        bytes.extend(self.center);
        bytes
    }
}
