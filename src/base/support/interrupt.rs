//! Lets Ctrl-C end the process only between writes, and takes scratch files with it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::pool::locked;

struct State {
    holds: usize,
    interrupted: bool,
    scratch: BTreeSet<PathBuf>,
}

static STATE: Mutex<State> = Mutex::new(State { holds: 0, interrupted: false, scratch: BTreeSet::new() });

fn exit_if_due(state: &State) {
    if state.interrupted && state.holds == 0 {
        for path in &state.scratch {
            let _ = std::fs::remove_file(path).or_else(|_| std::fs::remove_dir_all(path));
        }
        std::process::exit(130);
    }
}

/// The signal handler. If writes are under way, the last of them to finish exits instead.
pub(crate) fn on_signal() {
    let mut state = locked(&STATE);
    state.interrupted = true;
    exit_if_due(&state);
}

/// While one lives, an interrupt waits.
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

/// While one lives, an interrupt deletes its file or folder.
pub(crate) struct Scratch(PathBuf);

pub(crate) fn scratch(path: &Path) -> Scratch {
    locked(&STATE).scratch.insert(path.to_owned());
    Scratch(path.to_owned())
}

impl Drop for Scratch {
    fn drop(&mut self) {
        locked(&STATE).scratch.remove(&self.0);
    }
}
