//! Reads an MBTiles file, which is opened read-only. `tiles` may be a table or a view, with its rows in any order.
//!
//! When entries are first asked for, [`Mbtiles`] builds an [`Index`] of all rows, in which a blob is known by the hash
//! of its bytes. `slices` spreads that work over threads, and `shared_blobs` shortens it for the schemas that store
//! each blob once. If either of them finds a fault, one plain query reads all rows again to report that fault.
//!
//! A blob is later fetched by the address of a tile that has it, and must still have the bytes that were indexed. In a
//! file with no SQL index each such lookup would scan the table, so `copies` keeps the blobs in a temporary file.

mod copies;
mod shared_blobs;
mod slices;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::Row;
use rusqlite::types::ValueRef;
use serde_json::Map;

use self::copies::BlobCopies;
use self::shared_blobs::SharedBlobSchema;
use super::container::{Container, Fetcher};
use super::database::Database;
use super::index::{Index, IndexBuilder};
use super::local::LocalFile;
use super::source::ByteSource;
use super::{Blob, Entries, Entry, Faults, Limit, SkippedTiles, StoredMetadata, changed_while_read, refusal};
use crate::base::support::error::{At, Error, Result};
use crate::base::support::pool::Pool;
use crate::base::support::text::lossy;
use crate::base::tile::{Address, Ids};

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";
const ALL_TILES: &str = "SELECT zoom_level, tile_column, tile_row, tile_data FROM tiles";
const ONE_TILE: &str = "SELECT zoom_level, tile_column, tile_row, tile_data FROM tiles \
    WHERE zoom_level = ?1 AND tile_column = ?2 AND tile_row = ?3";

pub(super) struct Mbtiles {
    path: PathBuf,
    /// The `file:` URI with which SQLite opens the file.
    uri: String,
    /// A handle that is used only to detect changes. SQLite opens the file separately.
    file: LocalFile,
    /// The size of the rollback journal or the write-ahead log.
    log_size: u64,
    /// Copies of the blobs. They are made only if the file has no SQL index for looking up a tile.
    copies: Option<BlobCopies>,
    /// The index of all tiles, which is built on first use.
    index: OnceLock<Result<Index>>,
    /// The threads that build the index.
    pool: Pool,
}

/// The parameters of [`ONE_TILE`].
fn coordinates(tile: Address) -> [u32; 3] {
    [tile.z.into(), tile.x, tile.row_from_south()]
}

/// Returns a column as text, whatever its type is. NULL gives an empty string.
fn text(row: &Row<'_>, column: usize) -> String {
    match row.get_ref_unwrap(column) {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => lossy(bytes),
        ValueRef::Integer(number) => number.to_string(),
        ValueRef::Real(number) => number.to_string(),
        ValueRef::Null => String::new(),
    }
}

/// Names a row in a message. A coordinate that is not an integer is shown as its type.
fn describe_row(row: &Row<'_>) -> String {
    let [z, x, y] = [0, 1, 2].map(|column| match row.get_ref_unwrap(column) {
        ValueRef::Integer(number) => number.to_string(),
        other => other.data_type().to_string(),
    });
    format!("the row with zoom_level {z}, tile_column {x}, tile_row {y}")
}

/// Records a row as skipped if it lies beyond the edge of the map, and returns whether it does.
#[inline]
fn skip_if_off_the_map(row: &Row<'_>, builder: &mut IndexBuilder) -> bool {
    let [Ok(z), Ok(x), Ok(y)] = [0, 1, 2].map(|column| row.get_ref_unwrap(column).as_i64()) else { return false };
    let is_off_the_map = Address::is_off_the_map(z, x, y);
    if is_off_the_map {
        builder.skip(describe_row(row));
    }
    is_off_the_map
}

impl Mbtiles {
    pub fn open(path: &Path, pool: &Pool) -> Result<Self> {
        let real_path = path.canonicalize().at(path)?;
        let file = LocalFile::open(path)?;
        let mut log_size = 0;
        for suffix in ["-wal", "-journal"] {
            let mut log = real_path.clone().into_os_string();
            log.push(suffix);
            log_size += std::fs::metadata(log).map_or(0, |found| found.len());
        }
        // With `immutable`, SQLite creates no file beside the archive, but it misses rows that are still in a log.
        let mode = if log_size > 0 { "mode=ro" } else { "immutable=1" };
        let uri = format!("file:{}?{mode}", percent_encode(real_path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC));
        let pool = pool.unwatched();
        let mut archive =
            Self { path: path.to_owned(), uri, file, log_size, copies: None, index: OnceLock::new(), pool };
        if !archive.query(finds_tiles_by_index)? {
            archive.copies = Some(BlobCopies::new()?);
        }
        Ok(archive)
    }

    fn has_sql_index(&self) -> bool {
        self.copies.is_none()
    }

    fn connect(&self) -> Result<Database> {
        Database::open(&self.path, &self.uri, self.file.size() + self.log_size)
    }

    /// Runs `read` on a new connection. If the file has changed by the end, that error replaces any other result.
    fn query<T>(&self, read: impl FnOnce(&Database) -> Result<T>) -> Result<T> {
        let outcome = self.connect().and_then(|database| read(&database));
        self.file.ensure_unchanged()?;
        outcome
    }

    /// The tile that a row's first three columns name.
    #[inline]
    fn address(&self, row: &Row<'_>) -> Result<Address> {
        let coordinate = |column: usize| row.get_ref_unwrap(column).as_i64().ok();
        let (Some(z), Some(x), Some(y)) = (coordinate(0), coordinate(1), coordinate(2)) else {
            return Err(self.row_fault(row, "has a coordinate that is not an integer"));
        };
        // MBTiles counts rows from the south, and the same flip converts in both directions.
        let from_south = Address::new(z, x, y);
        let tile = from_south.and_then(|tile| Address::new(z, x, tile.row_from_south().into()));
        tile.map_err(|cause| self.row_fault(row, &format!("is out of range: {cause}")))
    }

    /// The entry of a row of `tiles`.
    #[inline]
    fn entry(&self, row: &Row<'_>, bytes: Option<&[u8]>) -> Result<Entry> {
        let tile = self.address(row)?;
        let bytes = bytes.ok_or_else(|| self.row_fault(row, "has no tile_data"))?;
        Entry::of_tile(tile, bytes).map_err(|cause| self.row_fault(row, &cause))
    }

    #[cold]
    fn row_fault(&self, row: &Row<'_>, cause: &str) -> Error {
        refusal(&self.path, format!("{} {cause}", describe_row(row)))
    }

    /// Returns the refusal for a tile that has more than one row.
    fn repeated(&self, tile: Address) -> Error {
        let [z, x, y] = coordinates(tile);
        let row = format!("the row with zoom_level {z}, tile_column {x}, tile_row {y}");
        refusal(&self.path, format!("{row} (tile {tile}) is repeated"))
    }

    fn index(&self) -> Result<&Index> {
        let index = self.index.get_or_init(|| self.query(|database| self.build_index(database)));
        index.as_ref().map_err(Error::clone)
    }

    /// Builds the index on all threads if it can, and falls back to one plain query.
    fn build_index(&self, database: &Database) -> Result<Index> {
        let quick = match SharedBlobSchema::of(database) {
            _ if !self.has_sql_index() => None,
            Some(schema) => self.index_by_keys(database, schema)?,
            None => self.index_by_slices(database, "tiles", |database, (): &mut (), slice, builder| {
                self.read_slice(database, slice, builder)
            })?,
        };
        database.refill_budget();
        match quick {
            Some(index) => Ok(index),
            None => self.index_by_rows(database),
        }
    }

    /// Adds the rows of `tiles` that meet the SQL condition `slice` to the index.
    fn read_slice(&self, database: &Database, slice: &str, builder: &mut IndexBuilder) -> Result<()> {
        database.each_row(&format!("{ALL_TILES} WHERE {slice}"), [], |row| {
            let bytes = tile_data(database, row);
            if skip_if_off_the_map(row, builder) {
                return Ok(());
            }
            builder.add(self.entry(row, bytes))
        })
    }

    /// Builds the index with one query over all rows. It records each fault, and copies the blobs if that is needed.
    fn index_by_rows(&self, database: &Database) -> Result<Index> {
        let mut builder = IndexBuilder::new();
        let mut copies = self.copies.as_ref().map(BlobCopies::writer);
        database.each_row(ALL_TILES, [], |row| {
            let bytes = tile_data(database, row);
            if skip_if_off_the_map(row, &mut builder) {
                return Ok(());
            }
            let mut entry = self.entry(row, bytes);
            if let (Some(copies), Ok(entry), Some(bytes)) = (&mut copies, &mut entry, bytes) {
                entry.blob.at = copies.add(&entry.blob, bytes)?;
            }
            builder.add(entry)
        })?;
        if let Some(copies) = copies {
            copies.finish()?;
        }
        builder.finish(|tile| self.repeated(tile))
    }

    /// Finds one tile with an SQL query. A tile that has more than one row is a refusal.
    fn look_up(&self, database: &Database, tile: Address) -> Result<Option<Entry>> {
        let mut found = None;
        database.each_row(ONE_TILE, coordinates(tile), |row| {
            let earlier = found.replace(self.entry(row, tile_data(database, row))?);
            if earlier.is_some() { Err(self.repeated(tile)) } else { Ok(()) }
        })?;
        Ok(found)
    }

    /// Reads an indexed blob into `out`, on a connection that is kept for the next one.
    ///
    /// The row must have the bytes that were indexed. This selects the right row if the tile is repeated, and detects
    /// a change that is only in the write-ahead log.
    fn fetch_row(&self, kept: &mut Option<Database>, blob: &Blob, out: &mut Vec<u8>) -> Result<()> {
        let database = match kept {
            Some(database) => database,
            None => kept.insert(self.connect()?),
        };
        database.refill_budget();
        let mut is_found = false;
        database.each_row(ONE_TILE, coordinates(Address::from_id(blob.at)), |row| {
            if let Some(bytes) = tile_data(database, row)
                && Blob::of(bytes, blob.at).is_ok_and(|found| found == *blob)
            {
                bytes.clone_into(out);
                is_found = true;
            }
            Ok(())
        })?;
        if is_found { Ok(()) } else { Err(changed_while_read(&self.path)) }
    }
}

/// Returns the `tile_data` of a row, and subtracts its size from the query's budget.
#[inline]
fn tile_data<'r>(database: &Database, row: &'r Row<'_>) -> Option<&'r [u8]> {
    row.get_ref_unwrap(3).as_bytes().ok().inspect(|bytes| database.charge(bytes.len()))
}

/// Whether SQLite would find one tile without scanning a table.
fn finds_tiles_by_index(database: &Database) -> Result<bool> {
    let plan = database.rows(&format!("EXPLAIN QUERY PLAN {ONE_TILE}"), [0, 0, 0], |row| text(row, 3))?;
    // An automatic index is one that SQLite builds for a single query, which needs a scan too.
    let scans = plan.iter().any(|step| step.starts_with("SCAN") || step.contains("AUTOMATIC"));
    Ok(!scans && plan.iter().any(|step| step.contains("tile_row=") && step.contains("tile_column=")))
}

impl Container for Mbtiles {
    fn name(&self) -> &'static str {
        "mbtiles"
    }

    fn metadata(&self) -> Result<StoredMetadata> {
        self.query(|database| {
            // `LIKE` ignores case, as SQLite does for the names of tables.
            if database.rows("SELECT 1 FROM sqlite_master WHERE name LIKE 'metadata'", [], |_| ())?.is_empty() {
                return Ok(StoredMetadata::absent());
            }
            let mut rows = Map::new();
            let mut size = 0;
            database.each_row("SELECT name, value FROM metadata", [], |row| {
                let name = text(row, 0);
                let value = text(row, 1);
                size += name.len() + value.len();
                if size > Limit::METADATA.bytes {
                    return Err(refusal(&self.path, format!("the metadata {}", Limit::METADATA.exceeded())));
                }
                rows.insert(name, value.into());
                Ok(())
            })?;
            Ok(StoredMetadata::from_rows(&self.path, rows))
        })
    }

    fn entries<'a>(&'a self, within: &'a [Ids]) -> Result<Entries<'a>> {
        self.index()?.entries_within(within)
    }

    fn fetch<'r>(&'r self, blob: &Blob, fetcher: &'r mut Fetcher) -> Result<&'r [u8]> {
        let outcome = match &self.copies {
            Some(copies) => copies.read(blob, &mut fetcher.bytes),
            None => self.fetch_row(&mut fetcher.database, blob, &mut fetcher.bytes),
        };
        self.file.ensure_unchanged()?;
        outcome.map(|()| fetcher.bytes.as_slice())
    }

    fn find(&self, tile: Address) -> Option<Result<Option<Entry>>> {
        self.has_sql_index().then(|| self.query(|database| self.look_up(database, tile)))
    }

    fn left_out(&self) -> Result<Option<&Faults>> {
        Ok(Some(&self.index()?.faults))
    }

    fn skipped(&self) -> Result<SkippedTiles> {
        Ok(self.index()?.skipped.clone())
    }
}
