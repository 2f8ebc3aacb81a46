//! MBTiles, opened read-only. `tiles` may be a table or a view, with its rows in any order.

use std::fs::File;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, Row};

use super::index::{Index, IndexBuilder};
use super::{Blob, Entry, Limit, Metadata};
use crate::support::disk::in_temp;
use crate::support::error::{At, Error, Result};
use crate::support::platform;
use crate::support::text::lossy;
use crate::tile::Address;

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";
const ALL_TILES: &str = "SELECT zoom_level, tile_column, tile_row, tile_data FROM tiles";
const ONE_TILE: &str = "SELECT zoom_level, tile_column, tile_row, tile_data FROM tiles WHERE zoom_level = ?1 AND tile_column = ?2 AND tile_row = ?3";

pub(super) struct Mbtiles {
    path: PathBuf,
    uri: String,
    /// Without an SQL index each lookup would scan every row, so blobs are copied here as they are indexed.
    pub copies: Option<File>,
}

/// MBTiles counts rows from the south.
fn flipped(tile: Address) -> i64 {
    (1 << tile.z) - 1 - i64::from(tile.y)
}

impl Mbtiles {
    pub fn open(path: &Path) -> Result<Self> {
        let real = path.canonicalize().at(path)?;
        let has_log = ["-wal", "-journal"].iter().any(|suffix| {
            let mut log = real.clone().into_os_string();
            log.push(suffix);
            std::fs::metadata(log).is_ok_and(|found| found.len() > 0)
        });
        // `immutable` creates no file beside the archive, but would overlook rows that are still in a log.
        let name = percent_encode(real.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let uri = format!("file:{name}?{}", if has_log { "mode=ro" } else { "immutable=1" });
        let mut archive = Self { path: path.to_owned(), uri, copies: None };
        let plan = archive.strings(&format!("EXPLAIN QUERY PLAN {ONE_TILE}").replace('?', ""), 3)?;
        let scans = plan.iter().any(|(_, step)| step.starts_with("SCAN") || step.contains("AUTOMATIC"));
        if scans || !plan.iter().any(|(_, step)| step.contains("tile_row=") && step.contains("tile_column=")) {
            archive.copies = Some(in_temp(tempfile::tempfile())?);
        }
        Ok(archive)
    }

    fn failure(&self, cause: rusqlite::Error) -> Error {
        use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure};
        let path = self.path.display();
        match cause.sqlite_error_code() {
            Some(
                CannotOpen | DatabaseBusy | DiskFull | OutOfMemory | PermissionDenied | ReadOnly | SystemIoFailure,
            ) => Error::could_not_run(format!("{path}: {cause}")),
            _ => Error::refused(format!("{path}: not a readable MBTiles file: {cause}")),
        }
    }

    pub fn connect(&self) -> Result<Connection> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Connection::open_with_flags(&self.uri, flags).map_err(|cause| self.failure(cause))
    }

    /// The first column and one other of every row, as text.
    fn strings(&self, sql: &str, column: usize) -> Result<Vec<(String, String)>> {
        let text = |value: ValueRef<'_>| match value {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => lossy(bytes),
            ValueRef::Integer(number) => number.to_string(),
            ValueRef::Real(number) => number.to_string(),
            ValueRef::Null => String::new(),
        };
        let pair = |row: &Row<'_>| Ok((text(row.get_ref(0)?), text(row.get_ref(column)?)));
        let connection = self.connect()?;
        let rows = connection.prepare(sql).and_then(|mut query| query.query_map([], pair)?.collect());
        rows.map_err(|cause| self.failure(cause))
    }

    pub fn metadata(&self) -> Result<Metadata> {
        if self.strings("SELECT name FROM sqlite_master WHERE name LIKE 'metadata'", 0)?.is_empty() {
            return Ok(Metadata::default());
        }
        let sizes = self.strings("SELECT total(length(CAST(value AS BLOB))) FROM metadata", 0)?;
        if sizes.iter().any(|(size, _)| size.parse::<f64>().is_ok_and(|size| size > Limit::METADATA.bytes as f64)) {
            return Err(Error::refused(format!(
                "{}: the metadata {}",
                self.path.display(),
                Limit::METADATA.exceeded()
            )));
        }
        let rows = self.strings("SELECT name, value FROM metadata", 1)?;
        Metadata::from_rows(&self.path, rows.into_iter().map(|(name, value)| (name, value.into())).collect())
    }

    /// A row's tile and bytes.
    fn tile<'a>(&self, row: &'a Row<'_>) -> Result<(Entry, &'a [u8])> {
        let cell = |index: usize| row.get_ref_unwrap(index);
        let fault = |cause: &str| {
            let shown = |index: usize| {
                cell(index).as_i64().map_or_else(|_| cell(index).data_type().to_string(), |n| n.to_string())
            };
            let path = self.path.display();
            let z = shown(0);
            let x = shown(1);
            let y = shown(2);
            Error::refused(format!("{path}: the row with zoom_level {z}, tile_column {x}, tile_row {y} {cause}"))
        };
        let (ValueRef::Integer(z), ValueRef::Integer(x), ValueRef::Integer(y)) = (cell(0), cell(1), cell(2)) else {
            return Err(fault("has a coordinate that is not an integer"));
        };
        let tile = Address::new(z, x, y).and_then(|tile| Address::new(z, x, flipped(tile)));
        let tile = tile.map_err(|cause| fault(&format!("is out of range: {cause}")))?;
        let bytes = cell(3).as_bytes().map_err(|_| fault("has no tile_data"))?;
        let id = tile.id();
        Ok((Entry { first: id, end: id + 1, blob: Blob::of(bytes, id).map_err(|cause| fault(&cause))? }, bytes))
    }

    /// Indexes every row, or those of one tile.
    pub fn index(&self, only: Option<Address>) -> Result<Index> {
        let connection = self.connect()?;
        let mut builder = IndexBuilder::default();
        let mut query = connection
            .prepare(if only.is_some() { ONE_TILE } else { ALL_TILES })
            .map_err(|cause| self.failure(cause))?;
        let key = only.into_iter().flat_map(|tile| [tile.z.into(), tile.x.into(), flipped(tile)]);
        let mut rows = query.query(rusqlite::params_from_iter(key)).map_err(|cause| self.failure(cause))?;
        let mut copied = 0;
        while let Some(row) = rows.next().map_err(|cause| self.failure(cause))? {
            builder.add(self.tile(row).and_then(|(mut entry, bytes)| {
                if let Some(copies) = &self.copies {
                    in_temp(platform::write_all_at(copies, bytes, copied))?;
                    entry.blob.at = copied;
                    copied += bytes.len() as u64;
                }
                Ok(entry)
            }))?;
        }
        builder.finish(|tile| {
            let path = self.path.display();
            let Address { z, x, .. } = tile;
            let row = flipped(tile);
            Error::refused(format!(
                "{path}: the row with zoom_level {z}, tile_column {x}, tile_row {row} (tile {tile}) is repeated"
            ))
        })
    }

    /// Fetches an indexed blob. It is found by its bytes too, in case its row is repeated or has changed.
    pub fn fetch(&self, connection: &Connection, blob: &Blob, out: &mut Vec<u8>) -> Result<()> {
        let tile = Address::from_id(blob.at);
        let mut query = connection.prepare_cached(ONE_TILE).map_err(|cause| self.failure(cause))?;
        let mut rows = query.query((tile.z, tile.x, flipped(tile))).map_err(|cause| self.failure(cause))?;
        while let Some(row) = rows.next().map_err(|cause| self.failure(cause))? {
            if let Some((_, bytes)) = self.tile(row).ok().filter(|(entry, _)| entry.blob.identity == blob.identity) {
                bytes.clone_into(out);
                return Ok(());
            }
        }
        Err(Error::refused(format!("{}: tile {tile} changed while it was being read", self.path.display())))
    }
}
