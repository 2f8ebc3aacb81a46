//! What every other module stands on: errors, files, git, threads and safe text.

pub(crate) mod disk;
pub(crate) mod error;
pub(crate) mod git;
pub(crate) mod interrupt;
pub(crate) mod stats;
pub(crate) mod text;
pub(crate) mod typed;
pub(crate) mod varint;
pub(crate) mod work;
