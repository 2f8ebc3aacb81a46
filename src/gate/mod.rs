//! The operations on a baseline. Each returns a typed result that contains its verdict, and prints nothing.
//!
//! - `baseline` is what is stored: the datasets of a project, and each one's roots, contract and pictures.
//! - [`Bless`] makes an archive the baseline, and [`upgrade()`] rewrites a baseline in the newest format.
//! - [`Check`] compares an archive with the baseline. [`Diff`] compares two baselines, and `log` walks their history.
//! - [`Drift`] checks a build from new data against budgets, since its tiles are expected to differ.
//! - `ci` joins these gates into one decision on a branch, and `trailers` reads what the branch's commits declare.
//! - `init` starts a dataset, and `gc` deletes objects that nothing needs.
//! - `calibrate` proves that the gates catch defects.
//!
//! Most operations have the same shape. They open the old `Baseline`, and scan the archive into a *candidate*, which is
//! a baseline that is not stored yet. A [`Comparison`] of the two then says what differs, what its [`Impact`] is, and
//! whether the user's [`Intent`] allows it. So `check`, `bless` and `diff` reach their verdicts through the same code.

mod against;
pub(crate) mod baseline;
mod bless;
pub(crate) mod calibrate;
mod candidate;
mod check;
pub(crate) mod ci;
mod compare;
mod contract;
mod diff;
mod digest;
mod drift;
mod evidence;
pub(crate) mod gc;
mod growth;
pub(crate) mod init;
mod intent;
mod list;
pub(crate) mod log;
mod map;
mod map_change;
mod narrow;
mod picture_changes;
mod render_manifest;
mod rescan;
mod stale;
mod steps;
mod surroundings;
#[cfg(test)]
mod tests;
pub(crate) mod trailers;
mod upgrade;

pub(crate) use bless::{Bless, BlessOutcome, BlessPurpose, BlessResult, ModeChoice, Replaced};
pub(crate) use check::{ArchivePaths, Check, CheckResult, Shortcuts};
pub use compare::Impact;
pub(crate) use compare::{Comparison, ComparisonContext, ComparisonDetail, Explained, Incomparable, Reordering};
pub(crate) use diff::{Diff, DiffResult};
pub(crate) use digest::{Digested, digest};
pub(crate) use drift::{Drift, DriftResult};
pub(crate) use growth::{Growth, percent_gained};
pub(crate) use intent::Intent;
pub(crate) use list::Listed;
pub(crate) use map_change::{MapChange, StyleHazard};
pub(crate) use narrow::Narrowed;
pub(crate) use picture_changes::{PictureChange, PinChange};
pub(crate) use render_manifest::{RenderedManifest, render_manifest};
pub(crate) use stale::{Fix, OutdatedFile};
pub(crate) use surroundings::{NamedPlace, Surroundings};
pub(crate) use upgrade::{Upgraded, upgrade};
