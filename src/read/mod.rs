//! Reading tiles, from any container and in any tile format.
//!
//! - `archive` opens a PMTiles file, an MBTiles file, a folder or a tile server as one type, `Archive`. An archive
//!   yields `Entry` values in the order of tile ids. Each entry is a run of tiles that share one blob of stored bytes.
//! - `format` decodes one tile. It reads MVT directly, and converts an MLT tile to MVT first.
//!
//! A `Reader` takes an entry, fetches its blob and decompresses it. What leaves this folder is always the bytes of an
//! MVT tile, so later folders hash and count every source in the same way.

pub(crate) mod archive;
pub(crate) mod format;
