//! What is decided: each operation on a baseline, returning a typed result that holds its verdict.

mod against;
pub(crate) mod baseline;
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
mod growth;
pub(crate) mod init;
mod intent;
mod list;
pub(crate) mod log;
mod map;
mod render_manifest;
mod rescan;
mod stale;
#[cfg(test)]
mod tests;
pub(crate) mod trailers;
mod upgrade;

pub(crate) use bless::{Bless, Blessed, ModeChoice, Outcome, Purpose, Replaced};
pub(crate) use check::{ArchivePaths, Check, Checked, Shortcuts};
pub(crate) use compare::{Comparison, Detail, Explained, Incomparable, MapChange, PictureChange};
pub(crate) use diff::{Diff, Diffed};
pub(crate) use digest::{Digested, digest};
pub(crate) use drift::{Drift, Drifted};
pub(crate) use growth::{Growth, percent_gained};
pub(crate) use intent::Intent;
pub(crate) use list::Listed;
pub(crate) use render_manifest::{RenderedManifest, render_manifest};
pub(crate) use stale::{Mend, Stale};
pub(crate) use upgrade::{Upgraded, upgrade};
