//! A dataset's baseline: making it, checking against it, comparing two, and keeping its store tidy.

mod against;
mod bless;
mod check;
mod compare;
mod contract;
mod dataset;
mod digest;
pub(crate) mod history;
pub(crate) mod manifest;
mod pictures;
mod previous;
mod publish;
mod repaint;
mod roots;
mod snapshot;
mod stale;
pub(crate) mod starter;
pub(crate) mod upkeep;

pub(crate) use bless::{Bless, Blessed, Outcome};
pub(crate) use check::{Check, Checked};
pub(crate) use compare::{Comparison, Detail, PictureChange};
pub(crate) use contract::{Contract, Declared};
pub(crate) use dataset::{Dataset, Project};
pub(crate) use digest::Digest;
pub(crate) use publish::Written;
pub(crate) use repaint::{Repainted, repaint};
pub(crate) use roots::Roots;
pub(crate) use snapshot::Snapshot;
pub(crate) use stale::{Mend, Stale};
