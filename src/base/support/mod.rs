//! What every other module stands on: errors, files, git, threads and safe text.

pub(crate) mod disk;
pub(crate) mod error;
pub(crate) mod git;
pub(crate) mod interrupt;
pub(crate) mod platform;
pub(crate) mod pool;
pub(crate) mod remedy;
pub(crate) mod sides;
pub(crate) mod stats;
pub(crate) mod text;
pub(crate) mod toml_file;
pub(crate) mod unpack;
pub(crate) mod varint;
pub(crate) mod verdict;
