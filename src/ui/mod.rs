//! Everything that users and their programs see.
//!
//! - `report` turns a typed result into a `Report`, which can be shown as text, JSON, Markdown or HTML. It also has the
//!   only mapping from verdicts to exit codes.
//! - `review` is the local server that shows two archives as maps.
//! - `api` is the public Rust interface.
//! - `cli` is the command line, and the only module that prints.
//!
//! A command parses its arguments, calls one operation of `gate` or `examine`, and passes the result to `report`. The
//! functions of `api` call the same operations, and return public types of their own.

pub(crate) mod api;
pub(crate) mod cli;
pub(crate) mod report;
pub(crate) mod review;
