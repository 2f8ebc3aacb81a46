//! Fetches bytes from web servers and S3 buckets.
//!
//! A [`RemoteFile`] reads one file by byte ranges. A read passes through these modules in turn:
//!
//! 1. `cache` holds recent ranges in memory and requests the missing ones. `read_ahead` decides how much more to
//!    request.
//! 2. `spool` keeps fetched ranges in a temporary file, so that a second scan downloads nothing.
//! 3. `version` checks that every answer comes from the same version of the file as the first one.
//! 4. `piece` asks the `store` that the URL names for one range. For a web server, `http` handles retries and
//!    redirects.
//!
//! [`tiles`] uses the same HTTP code to ask a tile server for single tiles, and [`answer`] reads each reply. All
//! requests run on the thread of `background`, and callers block until they have an answer. A request that fails gives
//! a `Failure`, whose words hold no secret.

pub(super) mod answer;
mod background;
mod cache;
mod failure;
mod file;
mod http;
mod piece;
mod read_ahead;
mod spool;
mod store;
pub(super) mod tiles;
mod version;

pub(super) use file::RemoteFile;
