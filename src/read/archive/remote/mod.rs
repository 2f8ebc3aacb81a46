//! Fetches bytes from web servers and S3 buckets.
//!
//! A [`RemoteFile`] reads one file by byte ranges. A read passes through these modules in turn:
//!
//! 1. `cache` keeps recent ranges in memory and requests the missing ones. `read_ahead` decides how much more to
//!    request.
//! 2. `spool` keeps fetched ranges in a temporary file, so that a second scan downloads nothing.
//! 3. `version` checks that every answer comes from the same version of the file as the first one.
//! 4. `piece` asks the `store` that the URL names for one range. For a web server, `http` handles retries and
//!    redirects.
//!
//! [`tiles`] uses the same HTTP code to ask a tile server for single tiles, and [`answer`] reads each reply. All
//! requests run on the thread of a [`Background`], and callers block until they have an answer. A request that fails
//! gives a `RequestFailure`, whose message contains no secret.

pub(super) mod answer;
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

use std::sync::mpsc;

pub(super) use file::RemoteFile;

/// The thread and the async runtime on which requests are made. Callers wait on a channel or a lock and never enter
/// this runtime, so the library also works inside another runtime.
struct Background(Option<tokio::runtime::Runtime>);

impl Background {
    fn new() -> std::io::Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Self(Some(runtime)))
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.0.as_ref().expect("only `drop` takes the runtime").spawn(task);
    }

    fn wait_for<T: Send + 'static>(&self, task: impl Future<Output = T> + Send + 'static) -> T {
        let (sender, receiver) = mpsc::channel();
        self.spawn(async move { drop(sender.send(task.await)) });
        receiver.recv().expect("the task ends")
    }
}

impl Drop for Background {
    /// Stops the runtime without waiting for the read-ahead requests that are still in progress.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}
