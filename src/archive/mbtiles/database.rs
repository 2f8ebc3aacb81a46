//! A read-only connection to SQLite, on which no query can run without end.
//!
//! `tiles` and `metadata` may be views, and so programs. Each job gets a budget of work that grows with the file.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, ErrorCode, OpenFlags, Params, Row, ffi};

use crate::archive::refusal;
use crate::support::error::{Error, Result};

/// In steps of SQLite's virtual machine. A row takes a dozen or so, and at least as many bytes of the file.
const BASE_BUDGET: u64 = 20_000_000;
const BUDGET_PER_FILE_BYTE: u64 = 8;
/// Handing over this many bytes counts as a step, since one step can make a huge blob.
const BYTES_PER_STEP: u64 = 256;
const STEPS_PER_CALLBACK: c_int = 10_000;

pub(in crate::archive) struct Database {
    // Dropped in this order: the connection holds a pointer to `steps_left`.
    connection: Connection,
    steps_left: Box<Cell<u64>>,
    budget: u64,
    name: PathBuf,
}

/// SQLite interrupts the query when this returns true.
unsafe extern "C" fn spend_steps(steps_left: *mut c_void) -> c_int {
    // SAFETY: the pointer is to the cell of a `Database`, which outlives its connection and is not `Sync`.
    let steps_left = unsafe { &*steps_left.cast::<Cell<u64>>() };
    steps_left.set(steps_left.get().saturating_sub(STEPS_PER_CALLBACK as u64));
    c_int::from(steps_left.get() == 0)
}

impl Database {
    pub(super) fn open(name: &Path, uri: &str, file_size: u64) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(uri, flags).map_err(|cause| failure(name, cause))?;
        let budget = BASE_BUDGET + BUDGET_PER_FILE_BYTE * file_size;
        let database = Self { connection, steps_left: Box::new(Cell::new(budget)), budget, name: name.to_owned() };
        let steps_left = database.steps_left.as_ptr().cast();
        // SAFETY: the handle is that of an open connection, and the boxed cell stays in place until that is closed.
        unsafe {
            let handle = database.connection.handle();
            ffi::sqlite3_progress_handler(handle, STEPS_PER_CALLBACK, Some(spend_steps), steps_left);
        }
        Ok(database)
    }

    /// Starts a new job on the same connection.
    pub(super) fn refill_budget(&self) {
        self.steps_left.set(self.budget);
    }

    /// Hands `visit` each row of a query.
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
            if self.steps_left.get() == 0 {
                return Err(over_budget(&self.name));
            }
        }
        Ok(())
    }

    /// Charges the running query for bytes that it has handed over.
    pub(super) fn charge(&self, bytes: usize) {
        self.steps_left.set(self.steps_left.get().saturating_sub(bytes as u64 / BYTES_PER_STEP));
    }
}

fn over_budget(name: &Path) -> Error {
    refusal(name, "a view does not end within the limit on work for an MBTiles file of this size")
        .hint("if it does end, copy its rows into a table")
}

fn failure(name: &Path, cause: rusqlite::Error) -> Error {
    use ErrorCode::{CannotOpen, DatabaseBusy, DiskFull, OutOfMemory, PermissionDenied, ReadOnly, SystemIoFailure};
    match cause.sqlite_error_code() {
        Some(ErrorCode::OperationInterrupted) => over_budget(name),
        Some(CannotOpen | DatabaseBusy | DiskFull | OutOfMemory | PermissionDenied | ReadOnly | SystemIoFailure) => {
            Error::could_not_run(format!("{}: {cause}", name.display()))
        }
        _ => refusal(name, format!("not a readable MBTiles file: {cause}")),
    }
}
