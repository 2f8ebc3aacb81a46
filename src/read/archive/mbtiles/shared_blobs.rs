//! A quicker index for the schemas that store each blob once, and join it to its addresses in a view.
//!
//! Reading the view would look up and hash the same blob again for every row. So this module reads only the table of
//! addresses, and asks the view only for the first tile with each key.

use rusqlite::types::ValueRef;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{ALL_TILES, Database, Mbtiles, skip_if_off_the_map, text};
use crate::base::support::error::Result;
use crate::read::archive::index::{Index, IndexBuilder};
use crate::read::archive::{Blob, Entry};

/// How many keys are remembered at a time. Forgetting one only means looking it up again.
const MAX_REMEMBERED: usize = 1 << 16;
/// The size of SQLite's page cache, divided among the threads. Keys are hashes, so their SQL index is read in random
/// order, and it would not fit in the default cache.
const PAGE_CACHE_KIB: usize = 32 << 10;

/// The names in a schema that has one table for the addresses of tiles, and another for their blobs.
pub(super) struct SharedBlobSchema {
    /// The table with a row for each tile.
    addresses: &'static str,
    /// The table with a row for each distinct blob.
    blobs: &'static str,
    /// The column that joins the two tables.
    key: &'static str,
    /// Whether the join also compares the zoom, so that one key can mean different blobs at different zooms.
    is_key_per_zoom: bool,
}

const SCHEMAS: [SharedBlobSchema; 3] = [
    // MBUtil, Martin and others write this schema.
    SharedBlobSchema { addresses: "map", blobs: "images", key: "tile_id", is_key_per_zoom: false },
    // tippecanoe writes this schema.
    SharedBlobSchema { addresses: "map", blobs: "images", key: "tile_id", is_key_per_zoom: true },
    // Planetiler writes this schema.
    SharedBlobSchema { addresses: "tiles_shallow", blobs: "tiles_data", key: "tile_data_id", is_key_per_zoom: false },
];

impl SharedBlobSchema {
    /// Returns the query that is equivalent to [`ALL_TILES`] in this schema.
    fn all_tiles(&self) -> String {
        let Self { addresses, blobs, key, .. } = self;
        let same_zoom = if self.is_key_per_zoom { "AND b.zoom_level = a.zoom_level" } else { "" };
        format!(
            "SELECT zoom_level, tile_column, tile_row, tile_data FROM (
                SELECT a.zoom_level, a.tile_column, a.tile_row, b.tile_data
                FROM {addresses} AS a JOIN {blobs} AS b ON b.{key} = a.{key} {same_zoom})"
        )
    }

    /// Finds the schema whose join compiles to exactly the same SQLite program as the view. Matching table names are
    /// not enough, because the view could filter or change the rows.
    pub fn of(database: &Database) -> Option<&'static Self> {
        let view = program(database, ALL_TILES)?;
        SCHEMAS.iter().find(|schema| program(database, &schema.all_tiles()).is_some_and(|join| join == view))
    }
}

/// Returns the opcode and the five operands of each instruction for a query, or `None` if the query does not compile.
fn program(database: &Database, sql: &str) -> Option<Vec<[String; 6]>> {
    database.rows(&format!("EXPLAIN {sql}"), [], |row| [1, 2, 3, 4, 5, 6].map(|column| text(row, column))).ok()
}

/// Hashes a key. Two keys get the same hash only if they are equal in SQL. NULL and real numbers give `None`.
fn hash_of_key(key: ValueRef<'_>) -> Option<u128> {
    match key {
        ValueRef::Integer(number) => Some(xxh3_128_with_seed(&number.to_le_bytes(), 0)),
        ValueRef::Text(bytes) => Some(xxh3_128_with_seed(bytes, 1)),
        ValueRef::Blob(bytes) => Some(xxh3_128_with_seed(bytes, 2)),
        ValueRef::Null | ValueRef::Real(_) => None,
    }
}

impl Mbtiles {
    /// Builds the index from the table of addresses. Returns `None` after any fault, and the caller then reads the
    /// view itself to report that fault.
    pub(super) fn index_by_keys(&self, database: &Database, schema: &SharedBlobSchema) -> Result<Option<Index>> {
        self.index_by_slices(database, schema.addresses, |database, blobs, slice, builder| {
            self.read_addresses(database, schema, slice, blobs, builder)
        })
    }

    /// Adds one slice of the table of addresses to the index. `blobs` caches the blobs by zoom and key.
    fn read_addresses(
        &self,
        database: &Database,
        SharedBlobSchema { key, addresses, .. }: &SharedBlobSchema,
        slice: &str,
        blobs: &mut FxHashMap<(u8, u128), Blob>,
        builder: &mut IndexBuilder,
    ) -> Result<()> {
        let cache_kib = PAGE_CACHE_KIB.div_ceil(self.pool.threads());
        database.each_row(&format!("PRAGMA cache_size = -{cache_kib}"), [], |_| Ok(()))?;
        let sql = format!("SELECT zoom_level, tile_column, tile_row, {key} FROM {addresses} WHERE {slice}");
        database.each_row(&sql, [], |row| {
            if skip_if_off_the_map(row, builder) {
                return Ok(());
            }
            let tile = self.address(row)?;
            let key = hash_of_key(row.get_ref_unwrap(3)).ok_or_else(|| self.row_fault(row, "has no key"))?;
            if let Some(&blob) = blobs.get(&(tile.z, key)) {
                let id = tile.id();
                return builder.add(Ok(Entry { first: id, end: id + 1, blob }));
            }
            let entry = self.look_up(database, tile)?.ok_or_else(|| self.row_fault(row, "has no blob"))?;
            if blobs.len() == MAX_REMEMBERED {
                blobs.clear();
            }
            blobs.insert((tile.z, key), entry.blob);
            builder.add(Ok(entry))
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::base::support::pool::Pool;
    use crate::base::tile::EVERYWHERE;

    const MAP_AND_IMAGES: &str = "
        CREATE TABLE map (zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_id TEXT);
        CREATE INDEX map_index ON map (zoom_level, tile_column, tile_row);
        CREATE TABLE images (zoom_level INTEGER, tile_data BLOB, tile_id TEXT);
        CREATE INDEX images_id ON images (tile_id, zoom_level);
        INSERT INTO map VALUES (1, 0, 0, 'a'), (1, 0, 1, 'b'), (1, 1, 1, 'a'), (2, 3, 3, 'c');
        INSERT INTO images VALUES (1, x'0a', 'a'), (1, x'0b', 'b'), (2, x'0c', 'c');
        CREATE VIEW tiles AS SELECT map.zoom_level AS zoom_level, tile_column, tile_row, images.tile_data AS tile_data
        FROM map JOIN images ON images.tile_id = map.tile_id";

    const SHALLOW: &str = "
        CREATE TABLE tiles_shallow (
            zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_data_id INTEGER,
            PRIMARY KEY (zoom_level, tile_column, tile_row)) WITHOUT ROWID;
        CREATE TABLE tiles_data (tile_data_id INTEGER PRIMARY KEY, tile_data BLOB);
        INSERT INTO tiles_shallow VALUES (1, 0, 0, 1), (1, 0, 1, 2), (1, 1, 1, 1);
        INSERT INTO tiles_data VALUES (1, x'0a'), (2, x'0b');
        CREATE VIEW tiles AS SELECT zoom_level, tile_column, tile_row, tile_data
        FROM tiles_shallow JOIN tiles_data ON tiles_shallow.tile_data_id = tiles_data.tile_data_id";

    /// Returns whether the quicker index is built, and asserts that it then equals the index of the view.
    fn is_indexed_by_keys(sql: &str) -> bool {
        let file = tempfile::NamedTempFile::new().unwrap();
        rusqlite::Connection::open(&file).unwrap().execute_batch(&format!("BEGIN; {sql}; COMMIT")).unwrap();
        let archive = Mbtiles::open(file.path(), &Pool::new(None)).unwrap();
        let database = archive.connect().unwrap();
        let Some(schema) = SharedBlobSchema::of(&database) else { return false };
        let Some(quick) = archive.index_by_keys(&database, schema).unwrap() else { return false };
        let content = |index: Index| {
            let entries = index.entries(EVERYWHERE[0].clone()).unwrap().map(Result::unwrap);
            entries.map(|entry| (entry.ids(), entry.blob.identity)).collect_vec()
        };
        assert_eq!(content(quick), content(archive.index_by_rows(&database).unwrap()));
        true
    }

    #[test]
    fn the_known_schemas_are_indexed_by_their_keys() {
        let same_key_at_another_zoom =
            "INSERT INTO map VALUES (2, 0, 0, 'a'); INSERT INTO images VALUES (2, x'0d', 'a')";
        let per_zoom = format!("{MAP_AND_IMAGES} AND images.zoom_level = map.zoom_level; {same_key_at_another_zoom}");
        for sql in [MAP_AND_IMAGES, SHALLOW, &per_zoom] {
            assert!(is_indexed_by_keys(sql), "{sql}");
        }
    }

    #[test]
    fn another_view_or_an_odd_row_is_left_to_the_view() {
        for rest in [
            "WHERE NOT (tile_column = 1 AND tile_row = 1)",
            "; INSERT INTO map VALUES (2, 0, 0, 'absent')",
            "; INSERT INTO map VALUES (2, 0, 0, NULL)",
            "; INSERT INTO map VALUES (1, 1, 1, 'b')",
            "; INSERT INTO map VALUES (40, 2, 2, 'b')",
            "; INSERT INTO images VALUES (1, x'0e', 'a')",
        ] {
            assert!(!is_indexed_by_keys(&format!("{MAP_AND_IMAGES} {rest}")), "{rest}");
        }
        assert!(!is_indexed_by_keys(&MAP_AND_IMAGES.replace("images.tile_data AS", "images.tile_data || tile_row AS")));
    }
}
