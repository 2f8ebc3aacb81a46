//! Snapshot testing for vector-tile archives: bless a build into a small baseline that lives in git, then check
//! each later build against it, tile by tile.
//!
//! This is the library behind the `tilegate` command. It lets a generator's own `cargo test` be the gate:
//!
//! ```
//! use tilegate::{Options, Verdict};
//!
//! # let scratch = tempfile::tempdir()?;
//! # let (project, archive) = (scratch.path(), scratch.path().join("tiles"));
//! # std::fs::create_dir_all(archive.join("0/0"))?;
//! # std::fs::write(archive.join("0/0/0.mvt"), b"\x1a\x09\x0a\x05water\x78\x02")?;
//! let options = Options::new().root(project).dataset("world").set("simplify", "2");
//! let blessed = tilegate::bless(&archive, &options)?;
//! assert_eq!(blessed.root, tilegate::digest(&archive, &options)?.root);
//!
//! let checked = tilegate::check(&archive, &options)?;
//! assert!(checked.passed(), "{checked}");
//!
//! // After a change to the generator:
//! # std::fs::write(archive.join("0/0/0.mvt"), b"\x1a\x09\x0a\x05ocean\x78\x02")?;
//! let checked = tilegate::check(&archive, &options)?;
//! assert_eq!(checked.verdict, Verdict::Mismatch);
//! assert_eq!(checked.difference.tiles_changed, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Every verdict is an `Ok` value, whether the gate passed or failed. An [`Error`] means that there is no verdict.

// Data flows down this list, and a folder uses only the folders above it. Each folder's `mod.rs` opens with a tour.

mod base;

mod read;

mod snapshot;

mod compare;

mod examine;

mod gate;

mod ui;

#[cfg(test)]
mod testing;

#[cfg(fuzzing)]
#[doc(hidden)]
pub mod fuzz;

pub use base::support::error::{Error, ErrorKind};
pub use ui::api::{
    Blessed, Change, ChangeKind, Checked, DatasetDecision, Decision, Difference, Digest, DriftFinding, Drifted,
    Example, Finding, Impact, Options, Statement, Verdict, Verified, bless, check, ci, diff, digest, drift, verify,
};

/// Runs the command line. It is public only for the binary, and is not part of the API.
#[doc(hidden)]
pub fn main() -> std::process::ExitCode {
    ui::cli::main()
}
