//! Cuts the rows of a table or a view into slices, so that each thread can read some on a connection of its own.

use std::sync::Mutex;

use itertools::Itertools;

use super::{Database, Mbtiles};
use crate::base::support::error::{ErrorKind, Result};
use crate::base::support::pool::locked;
use crate::base::tile::MAX_ZOOM;
use crate::read::archive::index::{Index, IndexBuilder};

/// There are many slices for each thread, so that the threads finish together even though tiles differ in size.
const SLICES_PER_THREAD: usize = 16;

/// Yields at most `count` values that divide the range from `min` to `max` evenly.
fn cuts(min: i64, max: i64, count: usize) -> impl Iterator<Item = i128> {
    let length = i128::from(max) - i128::from(min) + 1;
    (0..count as i128).map(move |index| i128::from(min) + length * index / count as i128).dedup()
}

/// Returns an SQL condition for each interval between the cuts, including the two open ends. SQLite orders values of
/// all types, so every value except NULL meets exactly one condition.
fn between_cuts(value: &str, cuts: &[String]) -> Vec<String> {
    let lower = [None].into_iter().chain(cuts.iter().map(|cut| Some(format!("{value} >= {cut}"))));
    let upper = cuts.iter().map(|cut| Some(format!("{value} < {cut}"))).chain([None]);
    lower.zip(upper).map(|(lower, upper)| lower.into_iter().chain(upper).join(" AND ")).collect()
}

/// Slices a table by row id. This follows the order of the file, which is the quickest to read.
fn by_row_id(database: &Database, table: &str, count: usize) -> Option<Vec<String>> {
    let min = database.integer(&format!("SELECT min(_rowid_) FROM {table}"))?;
    let max = database.integer(&format!("SELECT max(_rowid_) FROM {table}"))?;
    let cuts = cuts(min, max, count).map(|cut| cut.to_string()).collect_vec();
    Some([between_cuts("_rowid_", &cuts), vec!["_rowid_ IS NULL".to_owned()]].concat())
}

/// Slices a table or a view that has no row ids, by zoom and tile column.
fn by_column(database: &Database, table: &str, count: usize) -> Option<Vec<String>> {
    let mut all_cuts = Vec::new();
    for z in 0..=MAX_ZOOM {
        let columns = format!("SELECT tile_column FROM {table} WHERE zoom_level = {z} ORDER BY tile_column");
        let Some(min) = database.integer(&format!("{columns} LIMIT 1")) else { continue };
        let Some(max) = database.integer(&format!("{columns} DESC LIMIT 1")) else { continue };
        all_cuts.extend(cuts(min, max, count).map(|column| format!("({z}, {column})")));
    }
    if all_cuts.is_empty() {
        return None;
    }
    let nulls = vec!["zoom_level IS NULL OR tile_column IS NULL".to_owned()];
    Some([nulls, between_cuts("(zoom_level, tile_column)", &all_cuts)].concat())
}

impl Mbtiles {
    /// Returns SQL conditions that together cover every row.
    fn slices(&self, database: &Database, table: &str) -> Vec<String> {
        let all_rows = vec!["1".to_owned()];
        // While a log is being written, two connections may see different rows, so one connection must read them all.
        if self.log_size > 0 {
            return all_rows;
        }
        let count = SLICES_PER_THREAD * self.pool.threads();
        by_row_id(database, table, count).or_else(|| by_column(database, table, count)).unwrap_or(all_rows)
    }

    /// Indexes the rows of `table` on all threads. `read` is given a thread's own state, and a slice's condition.
    ///
    /// Returns `None` after any fault, and the caller then reads all the rows in one query to report that fault.
    pub(super) fn index_by_slices<S: Default>(
        &self,
        database: &Database,
        table: &str,
        read: impl Fn(&Database, &mut S, &str, &mut IndexBuilder) -> Result<()> + Sync,
    ) -> Result<Option<Index>> {
        let slices = Mutex::new(self.slices(database, table).into_iter());
        let threads = self.pool.threads();
        // There is one job for each thread. A job takes slices until none is left, and collects them in its own
        // builder.
        let read_slices = |state: &mut S, _: usize| {
            let database = self.connect()?;
            let mut builder = IndexBuilder::one_of(threads);
            loop {
                // The lock is released before the slice is read.
                let Some(slice) = locked(&slices).next() else { break };
                read(&database, state, &slice, &mut builder)?;
            }
            builder.spill()?;
            Ok(builder)
        };
        let mut all = IndexBuilder::new();
        let outcome = self.pool.map_in_order((0..threads).map(Ok), S::default, read_slices, |builder| {
            all.take_in(builder);
            Ok(())
        });
        match outcome.and_then(|()| all.finish(|tile| self.repeated(tile))) {
            Ok(index) if index.faults.count == 0 => Ok(Some(index)),
            Ok(_) => Ok(None),
            Err(fault) if fault.kind() == ErrorKind::Refused => Ok(None),
            Err(failure) => Err(failure),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::support::pool::Pool;

    #[test]
    fn each_row_is_in_a_slice_whatever_it_holds_and_a_tile_is_in_only_one() {
        let columns = "zoom_level, tile_column, tile_row, tile_data";
        let rows = "(0, 0, 0, 1), (5, 3, 0, 1), (5, 30, 0, 1), (5, 17, 0, 1), (9, 500, 0, 1), (NULL, 1, 0, 0), \
            (5, NULL, 0, 0), ('five', 1, 0, 0), (5, 'one', 1, 0), (-1, 0, 0, 0), (40, 0, 0, 0), (5, 3.5, 0, 0)";
        let table = format!("CREATE TABLE rows ({columns}); INSERT INTO rows VALUES {rows}");
        for rest in ["ALTER TABLE rows RENAME TO tiles", "CREATE VIEW tiles AS SELECT * FROM rows"] {
            let file = tempfile::NamedTempFile::new().unwrap();
            rusqlite::Connection::open(&file).unwrap().execute_batch(&format!("{table}; {rest}")).unwrap();
            let archive = Mbtiles::open(file.path(), &Pool::new(None)).unwrap();
            let database = archive.connect().unwrap();
            let slices = archive.slices(&database, "tiles");
            let count = |condition: &str| database.integer(&format!("SELECT count(*) FROM tiles WHERE {condition}"));
            assert!(slices.len() > 3, "{slices:?}");
            assert_eq!(count(&slices.iter().map(|slice| format!("({slice})")).join(" OR ")), Some(12));
            assert_eq!(slices.iter().filter_map(|slice| count(&format!("({slice}) AND tile_data"))).sum::<i64>(), 5);
        }
    }
}
