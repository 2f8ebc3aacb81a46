//! A remote file. Its reads are served from caches, which request ranges of one version of it in the background.

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use futures_util::FutureExt;
use futures_util::future::try_join_all;
use reqwest::StatusCode;
use tokio::sync::Semaphore;

use super::Background;
use super::cache::{RangeCache, RangeRequest};
use super::failure::RequestFailure;
use super::http::{HEADERS_HINT, TIMEOUT_HINT};
use super::spool::Spool;
use super::store::{RemoteObject, RemoteStore};
use super::version::Version;
use crate::base::support::error::{Error, Result};
use crate::base::support::pool::locked;
use crate::read::archive::source::{ByteSource, ReadPurpose};
use crate::read::archive::{changed_while_read, could_not_run, refusal};

const MAX_PARALLEL_REQUESTS: usize = 32;
/// The maximum size of the temporary file that keeps fetched ranges.
const SPOOL_BYTES: u64 = 4 << 30;
const STRUCTURE_CACHE_BYTES: u64 = 32 << 20;
const TILE_CACHE_BYTES: u64 = 64 << 20;

/// The state that all requests for one file share.
struct Download {
    name: PathBuf,
    object: RemoteObject,
    version: Version,
    spool: Mutex<Spool>,
    /// Each request holds one of [`MAX_PARALLEL_REQUESTS`] slots while it is in progress.
    slots: Semaphore,
}

/// A file on a server. The caches live as long as the file is open, so a scan can continue where the last one stopped.
pub(in crate::read::archive) struct RemoteFile {
    download: Arc<Download>,
    background: Background,
    /// The cache for the header, the directories and the metadata.
    structure: RangeCache,
    /// The cache for the blobs.
    tiles: RangeCache,
}

impl RemoteFile {
    /// Fetches the start of the object. That answer fixes the version for all later ones.
    pub fn open(name: &Path, url: &str) -> Result<Self> {
        let name = name.to_owned();
        let object = RemoteObject::locate(url).map_err(|cause| refusal(&name, cause))?;
        let background = Background::new().map_err(|cause| could_not_run(&name, cause))?;
        let (download, first_bytes) = background.wait_for(async move {
            let (version, bytes) =
                first_answer(&object).await.map_err(|failure| first_error(&name, &object, failure))?;
            let spool = Mutex::new(Spool::new(SPOOL_BYTES));
            let slots = Semaphore::new(MAX_PARALLEL_REQUESTS);
            Ok::<_, Error>((Download { name, object, version, spool, slots }, bytes))
        })?;
        let size = download.version.size;
        let structure = RangeCache::new(size, STRUCTURE_CACHE_BYTES).starting_with(first_bytes.clone());
        let tiles = RangeCache::new(size, TILE_CACHE_BYTES).starting_with(first_bytes);
        Ok(Self { download: Arc::new(download), background, structure, tiles })
    }

    /// Sends a request, and does not wait for its answer.
    fn start(&self, range: Range<u64>) -> Arc<RangeRequest> {
        let request = Arc::new(RangeRequest { range, answer: OnceLock::new() });
        let pending = Arc::clone(&request);
        let download = Arc::clone(&self.download);
        self.background.spawn(async move {
            // A reader waits for this answer, so it must be set even after a panic.
            let outcome = AssertUnwindSafe(download.read(pending.range.clone())).catch_unwind().await;
            let outcome = outcome.unwrap_or_else(|_| Err(RequestFailure::Other("the HTTP client failed".into())));
            pending.answer.get_or_init(|| outcome.map_err(|failure| download.later_error(failure)));
        });
        request
    }
}

impl ByteSource for RemoteFile {
    fn name(&self) -> &Path {
        &self.download.name
    }

    fn size(&self) -> u64 {
        self.download.version.size
    }

    fn read(&self, purpose: ReadPurpose, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let cache = match purpose {
            ReadPurpose::Structure => &self.structure,
            ReadPurpose::Tiles => &self.tiles,
        };
        cache.read(offset, buffer, &|range| self.start(range))
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn prefetch(&self, blobs: Vec<Range<u64>>) {
        self.tiles.prefetch(blobs, &|range| self.start(range));
    }

    fn warning(&self) -> Option<Error> {
        self.download.version.doubt().map(|cause| refusal(self.name(), cause))
    }
}

impl Download {
    /// Reads a range. It takes what it can from the spool, and fetches the rest.
    async fn read(&self, range: Range<u64>) -> Result<Vec<u8>, RequestFailure> {
        let mut buffer = vec![0; (range.end - range.start) as usize];
        let gaps = locked(&self.spool).fill(range.clone(), &mut buffer);
        // If the spool has nothing of the range, the answer is returned without a copy.
        if gaps == std::slice::from_ref(&range) {
            drop(buffer);
            return self.fetch(range).await;
        }
        let fetched = try_join_all(gaps.iter().map(|gap| self.fetch(gap.clone()))).await?;
        for (gap, bytes) in gaps.iter().zip(fetched) {
            buffer[(gap.start - range.start) as usize..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(buffer)
    }

    /// Fetches a range from the server, and keeps it in the spool.
    async fn fetch(&self, range: Range<u64>) -> Result<Vec<u8>, RequestFailure> {
        let _slot = self.slots.acquire().await;
        let bytes = self.version.bytes(&self.object, range.clone()).await?;
        locked(&self.spool).keep(range.start, &bytes);
        Ok(bytes)
    }

    /// Converts a failure after the object was opened. It says nothing about the content, so it is never a refusal.
    fn later_error(&self, failure: RequestFailure) -> Error {
        match failure {
            RequestFailure::Changed
            | RequestFailure::PastTheEnd { .. }
            | RequestFailure::Status { status: StatusCode::PRECONDITION_FAILED | StatusCode::NOT_FOUND, .. } => {
                changed_while_read(&self.name)
            }
            other => could_not_run(&self.name, other.describe(self.object.timeout)),
        }
    }
}

/// Makes the first request, and returns the version of the object and its first bytes.
async fn first_answer(object: &RemoteObject) -> Result<(Version, Vec<u8>), RequestFailure> {
    // Fetch the credentials first, so that a failure of that service is not mistaken for an answer from the store.
    if let RemoteStore::S3 { credentials: Some(credentials), .. } = &object.store {
        credentials.get_credential().await.map_err(|cause| RequestFailure::NoCredentials(Box::new(cause.into())))?;
    }
    Version::fetch_first(object).await
}

/// Converts a failure of the first request. A wrong URL, or a server that cannot serve PMTiles, is a refusal because
/// the user can fix it. Anything else is a problem of the environment.
fn first_error(name: &Path, object: &RemoteObject, failure: RequestFailure) -> Error {
    let cause = failure.describe(object.timeout);
    match failure {
        RequestFailure::Status { status: StatusCode::NOT_FOUND | StatusCode::GONE, .. } => {
            refusal(name, format!("no such file: {cause}"))
        }
        RequestFailure::Empty => refusal(name, format!("not a tile archive: {cause}")),
        RequestFailure::Changed => changed_while_read(name),
        RequestFailure::IgnoresRanges => {
            refusal(name, cause).hint("enable range requests, which map clients need too, or download the file")
        }
        RequestFailure::Encoded(_) => {
            refusal(name, cause).hint("serve the file unchanged: PMTiles offsets refer to the stored bytes")
        }
        RequestFailure::Timeout => could_not_run(name, cause).hint(TIMEOUT_HINT),
        RequestFailure::Status { status: StatusCode::FORBIDDEN, .. }
            if matches!(object.store, RemoteStore::S3 { credentials: None, .. }) =>
        {
            could_not_run(name, cause).hint("the request was unsigned: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        }
        RequestFailure::Status { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, .. }
            if matches!(object.store, RemoteStore::Web { .. }) =>
        {
            could_not_run(name, cause).hint(HEADERS_HINT)
        }
        _ => could_not_run(name, cause),
    }
}
