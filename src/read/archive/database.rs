//! A read-only connection to SQLite, on which no query can run forever.
//!
//! `tiles` and `metadata` may be views, and a view can run any query. So each job gets a budget of work, which grows
//! with the size of the file.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row};

use super::{could_not_run, refusal};
use crate::base::support::error::{Error, Result};

/// The budget is counted in steps of SQLite's virtual machine. Reading a row takes about a dozen steps, and a row takes
/// at least that many bytes of the file.
const BASE_BUDGET: u64 = 20_000_000;
const BUDGET_PER_FILE_BYTE: u64 = 8;
/// Returning this many bytes also counts as one step, because a single real step can produce a huge blob.
const BYTES_PER_STEP: u64 = 256;
/// SQLite calls the progress handler after this many steps. The handler interrupts a query that is over budget.
const STEPS_PER_CALLBACK: u16 = 10_000;

pub(super) struct Database {
    connection: Connection,
    /// The rest of the budget. It is shared with the connection's progress handler, which runs on the same thread.
    steps_left: Arc<AtomicU64>,
    /// The number of steps with which each job starts.
    budget: u64,
    name: PathBuf,
}

/// Subtracts steps from the budget, and returns whether the budget is used up.
fn spend(steps_left: &AtomicU64, steps: u64) -> bool {
    let left = steps_left.load(Relaxed).saturating_sub(steps);
    steps_left.store(left, Relaxed);
    left == 0
}

impl Database {
    /// Opens the SQLite URI `uri`. `name` is the name of the file in messages.
    pub(super) fn open(name: &Path, uri: &str, file_size: u64) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connection = Connection::open_with_flags(uri, flags).map_err(|cause| failure(name, cause))?;
        let budget = BASE_BUDGET + BUDGET_PER_FILE_BYTE * file_size;
        let steps_left = Arc::new(AtomicU64::new(budget));
        let shared = Arc::clone(&steps_left);
        let is_spent = move || spend(&shared, STEPS_PER_CALLBACK.into());
        connection.progress_handler(STEPS_PER_CALLBACK.into(), Some(is_spent)).map_err(|cause| failure(name, cause))?;
        Ok(Self { connection, steps_left, budget, name: name.to_owned() })
    }

    /// Starts a new job on the same connection.
    pub(super) fn refill_budget(&self) {
        self.steps_left.store(self.budget, Relaxed);
    }

    /// Calls `visit` with each row of a query.
    pub(super) fn each_row(
        &self,
        sql: &str,
        parameters: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut query = self.connection.prepare_cached(sql).map_err(|cause| failure(&self.name, cause))?;
        let mut rows = query.query(parameters).map_err(|cause| failure(&self.name, cause))?;
        while let Some(row) = rows.next().map_err(|cause| failure(&self.name, cause))? {
            visit(row)?;
            if self.steps_left.load(Relaxed) == 0 {
                return Err(over_budget(&self.name));
            }
        }
        Ok(())
    }

    /// Collects the result of `read` for each row. Use it only for a query that has few rows.
    pub(super) fn rows<T>(&self, sql: &str, parameters: impl Params, read: impl Fn(&Row<'_>) -> T) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each_row(sql, parameters, |row| {
            rows.push(read(row));
            Ok(())
        })?;
        Ok(rows)
    }

    /// Returns the first column of a query's last row, or `None` if that is not an integer or the query fails.
    pub(super) fn integer(&self, sql: &str) -> Option<i64> {
        self.rows(sql, [], |row| row.get_ref_unwrap(0).as_i64().ok()).ok()?.pop()?
    }

    /// Subtracts the cost of bytes that the running query returned from the budget.
    pub(super) fn charge(&self, bytes: usize) {
        spend(&self.steps_left, bytes as u64 / BYTES_PER_STEP);
    }
}

fn over_budget(name: &Path) -> Error {
    refusal(name, "a view does not end within the work limit for an MBTiles file of this size")
        .hint("if the view is only slow, copy its rows into a table")
}

/// Converts an error of SQLite. It is a refusal unless the environment caused it, for example with a full disk.
fn failure(name: &Path, cause: rusqlite::Error) -> Error {
    use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure};
    match cause.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => over_budget(name),
        Some(CannotOpen | DatabaseBusy | DiskFull | OutOfMemory | PermissionDenied | ReadOnly | SystemIoFailure) => {
            could_not_run(name, cause)
        }
        _ => refusal(name, format!("not a readable MBTiles file: {cause}")),
    }
}
