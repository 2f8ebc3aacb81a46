//! Handles Ctrl-C: it waits for the writes in progress, deletes scratch files, and then ends the process.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::pool::locked;

struct InterruptState {
    /// The number of [`Hold`] guards that exist.
    holds: usize,
    /// Whether the signal has arrived.
    interrupted: bool,
    /// The files and folders to delete before the process ends.
    scratch: BTreeSet<PathBuf>,
}

static STATE: Mutex<InterruptState> =
    Mutex::new(InterruptState { holds: 0, interrupted: false, scratch: BTreeSet::new() });

/// Ends the process if the signal has arrived and nothing holds it back. Shells use exit code 130 for Ctrl-C.
fn exit_if_due(state: &InterruptState) {
    if state.interrupted && state.holds == 0 {
        for path in &state.scratch {
            let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
        }
        std::process::exit(130);
    }
}

/// Handles the signal. If writes are in progress, the process exits when the last of them finishes.
pub(crate) fn on_signal() {
    let mut state = locked(&STATE);
    state.interrupted = true;
    exit_if_due(&state);
}

/// A guard that delays the exit after Ctrl-C until it is dropped.
pub(crate) struct Hold(());

pub(crate) fn hold() -> Hold {
    locked(&STATE).holds += 1;
    Hold(())
}

impl Drop for Hold {
    fn drop(&mut self) {
        let mut state = locked(&STATE);
        state.holds -= 1;
        exit_if_due(&state);
    }
}

/// A guard for a temporary file or folder. Until the guard is dropped, Ctrl-C deletes that path.
pub(crate) struct ScratchGuard(PathBuf);

pub(crate) fn scratch(path: &Path) -> ScratchGuard {
    locked(&STATE).scratch.insert(path.to_owned());
    ScratchGuard(path.to_owned())
}

impl Drop for ScratchGuard {
    fn drop(&mut self) {
        locked(&STATE).scratch.remove(&self.0);
    }
}
