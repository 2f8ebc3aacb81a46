//! Asks a tile server for tiles, several at a time.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{ACCEPT_ENCODING, HeaderMap, HeaderValue};
use url::Url;

use super::Background;
use super::answer::{Expected, TileBody, content_encoding, read_tile};
use super::failure::RequestFailure;
use super::http::{Answer, HEADERS_HINT, Http, PrivateHeaders, TIMEOUT_HINT};
use super::store::timeout;
use crate::base::support::error::{Error, Result};
use crate::base::tile::Address;
use crate::read::archive::{AbsentStatus, Inflater, Limit, could_not_run, refusal};

/// The maximum size of a TileJSON document, as it is sent.
const MAX_DOCUMENT_BYTES: usize = 8 << 20;

/// A blocking client for one tile server.
pub(in crate::read::archive) struct TileClient {
    session: Arc<ServerSession>,
    background: Background,
}

/// The state that all requests to one tile server share.
struct ServerSession {
    name: PathBuf,
    http: Http,
    timeout: Duration,
    headers: HeaderMap,
}

pub(in crate::read::archive) struct Document {
    /// The final URL, after all redirects.
    pub url: Url,
    pub body: Vec<u8>,
}

impl ServerSession {
    /// Converts a failure to an error, with a hint if there is one. `subject` goes in front of the cause.
    fn error(&self, subject: &str, failure: &RequestFailure) -> Error {
        // A cause that already names the server does not need "the request failed" in front of it.
        let cause = match failure {
            RequestFailure::Other(cause) if cause.starts_with("the server") => cause.clone(),
            _ => failure.describe(self.timeout),
        };
        let error = could_not_run(&self.name, format!("{subject}{cause}"));
        match failure {
            RequestFailure::Status { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, .. } => {
                error.hint(HEADERS_HINT)
            }
            RequestFailure::Timeout => error.hint(TIMEOUT_HINT),
            _ => error,
        }
    }

    /// Makes the error for one tile. It may suggest `--absent-status`, because S3 and CloudFront answer 403 for a
    /// missing tile, and GeoServer answers 400.
    fn tile_error(&self, tile: Address, failure: &RequestFailure) -> Error {
        let error = self.error(&format!("tile {tile}: "), failure);
        let RequestFailure::Status { status, .. } = failure else { return error };
        match status.as_str().parse::<AbsentStatus>() {
            Ok(code) if status.is_client_error() && *status != StatusCode::UNAUTHORIZED => error.hint(format!(
                "if that is how this server says that it has no tile, add --absent-status {code}, or put \
                 `absent_status = {code}` in dataset.toml"
            )),
            _ => error,
        }
    }

    /// Fetches one tile. Returns `None` if the server does not have it.
    async fn tile(
        &self,
        tile: Address,
        url: &Url,
        expected: &Expected,
        inflater: &mut Inflater,
    ) -> Result<Option<TileBody>> {
        let read = |answer: Answer| read_tile(answer, expected, inflater);
        let outcome = self.http.get(url, &self.headers, Limit::TILE.bytes, is_retried, read).await;
        outcome.map_err(|failure| self.tile_error(tile, &failure))
    }
}

/// Whether a request for a tile is tried again. Unlike for a file, every unexpected status is retried.
fn is_retried(failure: &RequestFailure) -> bool {
    matches!(failure, RequestFailure::Status { .. }) || failure.may_be_temporary()
}

/// Reads the answer to a request for a document. A body that does not decompress counts as empty.
fn read_document(answer: Answer) -> Result<Document, RequestFailure> {
    if answer.status != StatusCode::OK {
        return Err(answer.status_failure());
    }
    let encoding = content_encoding(&answer)?;
    let body = Inflater::new().inflate(encoding, &answer.body, Limit::TILE).unwrap_or_default().to_vec();
    Ok(Document { url: answer.url, body })
}

impl TileClient {
    /// Makes a client. The headers from `TILEGATE_HEADERS` are sent only to the server of `named`.
    pub fn new(name: &Path, named: &Url) -> Result<Self> {
        let timeout = timeout().map_err(|cause| refusal(name, cause))?;
        let private = PrivateHeaders::for_host_of(named).map_err(Error::refused)?;
        let http = Http::new(timeout, private).map_err(|failure| could_not_run(name, failure.describe(timeout)))?;
        let headers = HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static("gzip"))]);
        let session = Arc::new(ServerSession { name: name.to_owned(), http, timeout, headers });
        Ok(Self { session, background: Background::new().map_err(|cause| could_not_run(name, cause))? })
    }

    /// Fetches a document such as TileJSON. If it does not exist, the error is a refusal.
    pub fn document(&self, url: Url) -> Result<Document> {
        let session = Arc::clone(&self.session);
        self.background.wait_for(async move {
            let is_retried = RequestFailure::may_be_temporary;
            match session.http.get(&url, &session.headers, MAX_DOCUMENT_BYTES, is_retried, read_document).await {
                Err(failure @ RequestFailure::Status { status: StatusCode::NOT_FOUND | StatusCode::GONE, .. }) => {
                    Err(refusal(&session.name, format!("no such file: {}", failure.describe(session.timeout))))
                }
                outcome => outcome.map_err(|failure| session.error("", &failure)),
            }
        })
    }

    /// Fetches tiles over several connections, and yields them as they arrive. Dropping the client stops the requests.
    pub fn tiles(
        &self,
        requests: impl Iterator<Item = (Address, Url)> + Send + 'static,
        connections: NonZeroUsize,
        expected: Expected,
    ) -> impl Iterator<Item = Result<(Address, Option<TileBody>)>> {
        let requests = Arc::new(Mutex::new(requests));
        let (sender, receiver) = std::sync::mpsc::sync_channel(2 * connections.get());
        for _ in 0..connections.get() {
            let session = Arc::clone(&self.session);
            let requests = Arc::clone(&requests);
            let sender = sender.clone();
            let expected = expected.clone();
            self.background.spawn(async move {
                let mut inflater = Inflater::new();
                while let Some((tile, url)) = requests.lock().ok().and_then(|mut requests| requests.next()) {
                    let fetched = session.tile(tile, &url, &expected, &mut inflater).await;
                    // This blocks only while the caller writes to its file.
                    if sender.send(fetched.map(|bytes| (tile, bytes))).is_err() {
                        return;
                    }
                }
            });
        }
        receiver.into_iter()
    }
}
