//! The 127-byte header of PMTiles version 3.

use super::{Compression, unsupported_tile_type};
use crate::base::tile::Bounds;
use crate::read::format::TileFormat;

pub(crate) const HEADER_SIZE: usize = 127;
pub(crate) const MAGIC: &[u8] = b"PMTiles";

const VERSION: u8 = 3;
/// The compressions in the order of their codes, which start at 1.
const COMPRESSIONS: [Compression; 4] = [Compression::None, Compression::Gzip, Compression::Brotli, Compression::Zstd];
/// The names of the tile types in the order of their codes, which start at 0.
const TILE_TYPES: [&str; 7] = ["unknown", "MVT", "PNG", "JPEG", "WebP", "AVIF", "MLT"];
const MVT_CODE: u8 = 1;
const MLT_CODE: u8 = 6;
/// Positions are stored in ten-millionths of a degree.
const UNITS_PER_DEGREE: f64 = 1e7;

/// A byte range of the file.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct FileSection {
    pub offset: u64,
    pub size: u64,
}

impl FileSection {
    pub fn end(self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    /// Returns the range at `offset` from the start of this section, or `None` if it does not fit inside.
    #[inline]
    pub fn part(self, offset: u64, size: u64) -> Option<Self> {
        (offset.checked_add(size)? <= self.size).then_some(Self { offset: self.offset.checked_add(offset)?, size })
    }
}

/// The counts that a header declares. A count of 0 means that it is unknown.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct HeaderCounts {
    pub addressed_tiles: u64,
    pub tile_entries: u64,
    pub distinct_blobs: u64,
}

/// Where a viewer opens the map, in degrees.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Center {
    pub zoom: u8,
    pub longitude: f64,
    pub latitude: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub root: FileSection,
    pub metadata: FileSection,
    pub leaves: FileSection,
    pub tiles: FileSection,
    pub counts: HeaderCounts,
    /// Whether the blobs lie in the file in the order in which the tile ids first use them.
    pub clustered: bool,
    /// The compression of the directories and the metadata.
    pub internal_compression: Compression,
    pub tile_compression: Compression,
    pub tile_format: TileFormat,
    pub min_zoom: u8,
    pub max_zoom: u8,
    pub bounds: Bounds,
    pub center: Center,
}

impl Header {
    /// Returns a header for a new archive of gzipped MVT tiles. The writer fills in the sections and the counts.
    pub fn of_tileset(min_zoom: u8, max_zoom: u8, bounds: Bounds) -> Self {
        Self {
            root: FileSection::default(),
            metadata: FileSection::default(),
            leaves: FileSection::default(),
            tiles: FileSection::default(),
            counts: HeaderCounts::default(),
            clustered: true,
            internal_compression: Compression::Gzip,
            tile_compression: Compression::Gzip,
            tile_format: TileFormat::Mvt,
            min_zoom,
            max_zoom,
            bounds,
            center: Center {
                zoom: min_zoom,
                longitude: bounds.west.midpoint(bounds.east),
                latitude: bounds.south.midpoint(bounds.north),
            },
        }
    }

    /// Parses a header. The caller has checked [`MAGIC`]. The byte offsets are those of the PMTiles specification.
    pub fn parse(bytes: &[u8; HEADER_SIZE]) -> Result<Self, String> {
        if bytes[7] != VERSION {
            return Err(format!("PMTiles version {} is not supported, only version {VERSION}", bytes[7]));
        }
        let tile_format = match bytes[99] {
            MVT_CODE => TileFormat::Mvt,
            MLT_CODE => TileFormat::Mlt,
            code => {
                let name = TILE_TYPES.get(usize::from(code)).unwrap_or(&TILE_TYPES[0]);
                return Err(unsupported_tile_type(format!("{name} ({code})")));
            }
        };
        Ok(Self {
            root: section_at(bytes, 8),
            metadata: section_at(bytes, 24),
            leaves: section_at(bytes, 40),
            tiles: section_at(bytes, 56),
            counts: HeaderCounts {
                addressed_tiles: number_at(bytes, 72),
                tile_entries: number_at(bytes, 80),
                distinct_blobs: number_at(bytes, 88),
            },
            clustered: bytes[96] == 1,
            internal_compression: compression_of_code(bytes[97], "directory")?,
            tile_compression: compression_of_code(bytes[98], "tile")?,
            tile_format,
            min_zoom: bytes[100],
            max_zoom: bytes[101],
            bounds: Bounds {
                west: degrees_at(bytes, 102),
                south: degrees_at(bytes, 106),
                east: degrees_at(bytes, 110),
                north: degrees_at(bytes, 114),
            },
            center: Center { zoom: bytes[118], longitude: degrees_at(bytes, 119), latitude: degrees_at(bytes, 123) },
        })
    }

    /// Returns each section with its name for messages, in the order in which the header lists them.
    pub fn sections(&self) -> [(&'static str, FileSection); 4] {
        [
            ("root directory", self.root),
            ("metadata", self.metadata),
            ("leaf directories", self.leaves),
            ("tile data", self.tiles),
        ]
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let HeaderCounts { addressed_tiles, tile_entries, distinct_blobs } = self.counts;
        let mut bytes = [MAGIC, &[VERSION]].concat();
        for (_, section) in self.sections() {
            bytes.extend(section.offset.to_le_bytes());
            bytes.extend(section.size.to_le_bytes());
        }
        bytes.extend([addressed_tiles, tile_entries, distinct_blobs].into_iter().flat_map(u64::to_le_bytes));
        bytes.push(self.clustered.into());
        bytes.push(code_of_compression(self.internal_compression));
        bytes.push(code_of_compression(self.tile_compression));
        bytes.push(match self.tile_format {
            TileFormat::Mvt => MVT_CODE,
            TileFormat::Mlt => MLT_CODE,
        });
        bytes.extend([self.min_zoom, self.max_zoom]);
        bytes.extend(self.bounds.edges().into_iter().flat_map(encode_degrees));
        bytes.push(self.center.zoom);
        bytes.extend(encode_degrees(self.center.longitude));
        bytes.extend(encode_degrees(self.center.latitude));
        bytes
    }
}

fn number_at(bytes: &[u8], at: usize) -> u64 {
    u64::from_le_bytes(bytes[at..].as_chunks().0[0])
}

fn section_at(bytes: &[u8], at: usize) -> FileSection {
    FileSection { offset: number_at(bytes, at), size: number_at(bytes, at + 8) }
}

fn degrees_at(bytes: &[u8], at: usize) -> f64 {
    f64::from(i32::from_le_bytes(bytes[at..].as_chunks().0[0])) / UNITS_PER_DEGREE
}

fn encode_degrees(degrees: f64) -> [u8; 4] {
    ((degrees * UNITS_PER_DEGREE).round() as i32).to_le_bytes()
}

/// Returns the compression that has this code. `what` says in the error message what is compressed.
fn compression_of_code(code: u8, what: &str) -> Result<Compression, String> {
    let known = COMPRESSIONS.get(usize::from(code).wrapping_sub(1)).copied();
    known.ok_or_else(|| format!("the header declares an unknown {what} compression ({code})"))
}

/// Returns the code of a compression. Zlib has none, and gets 0, which means unknown.
fn code_of_compression(compression: Compression) -> u8 {
    COMPRESSIONS.iter().position(|&known| known == compression).map_or(0, |index| index as u8 + 1)
}
