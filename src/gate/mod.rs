//! What is decided: each operation on a baseline, returning a typed result that holds its verdict.

mod against;
mod bless;
pub(crate) mod calibrate;
mod candidate;
mod check;
mod compare;
mod contract;
mod diff;
mod digest;
mod drift;
pub(crate) mod gc;
pub(crate) mod init;
pub(crate) mod log;
mod previous;
mod render_manifest;
mod rescan;
mod stale;
#[cfg(test)]
mod tests;
mod upgrade;

pub(crate) use bless::{Bless, Blessed, ModeChoice, Outcome, Purpose, Replaced};
pub(crate) use check::{Check, Checked, Shortcuts};
pub(crate) use compare::{Comparison, Detail, Explained, Incomparable, Intent, PictureChange};
pub(crate) use diff::{Diff, Diffed};
pub(crate) use digest::{Digested, digest};
pub(crate) use drift::{Drift, Drifted};
pub(crate) use render_manifest::{RenderedManifest, render_manifest};
pub(crate) use stale::{Mend, Stale};
pub(crate) use upgrade::{Upgraded, upgrade};
