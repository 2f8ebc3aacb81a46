//! The services that every other module uses. Nothing here knows about tiles.
//!
//! - An operation ends in a `verdict::Verdict` if it could decide, and in an `error::Error` if it could not. The kind
//!   of an error decides the exit code. An error may suggest a `remedy::Remedy`, which the `ui` folder turns into a
//!   command line.
//! - `disk` writes a file as a `DraftFile`, which gets its name only when it is complete, and locks folders.
//!   `interrupt` makes Ctrl-C wait for the writes that must not be cut short, and deletes scratch files before the
//!   process ends.
//! - `pool::Pool` spreads work over threads. It returns results and errors in the order of their inputs, so no output
//!   depends on the number of threads.
//! - `git::Git` runs the `git` program to read history, and `toml_file` reads the settings that users write.
//! - `text` makes text from an archive safe to print on a terminal or in a CI log, and formats numbers for people.
//! - `sides::Sides` holds one value for the old build and one for the new build. `stats` adds up counts without
//!   overflow.
//! - `varint` reads the variable-length integers of protobuf and PMTiles. The hot decoding loops call it.
//! - `platform` has every call that differs between operating systems.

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
pub(crate) mod varint;
pub(crate) mod verdict;
