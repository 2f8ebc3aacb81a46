//! What is decided: each operation on a baseline, returning a typed result that holds its verdict.

mod against;
mod bless;
pub(crate) mod calibrate;
mod check;
mod compare;
mod diff;
pub(crate) mod gc;
pub(crate) mod init;
pub(crate) mod log;
mod previous;
mod render_manifest;
mod stale;

pub(crate) use bless::{Bless, Blessed, Outcome};
pub(crate) use check::{Check, Checked};
pub(crate) use compare::{Comparison, Detail, PictureChange};
pub(crate) use diff::{Diffed, diff};
pub(crate) use render_manifest::{RenderedManifest, render_manifest};
pub(crate) use stale::{Mend, Stale};
