//! Requests for ranges of one version of one object, sent in the background.

use std::ops::Range;
use std::panic::AssertUnwindSafe;
use std::path::{Path, PathBuf};
use std::sync::{Arc, mpsc};

use futures_util::{FutureExt, TryStreamExt};
use object_store::{Attribute, GetOptions, GetResult, ObjectMeta};
use reqwest::StatusCode;
use reqwest::header::CONTENT_ENCODING;
use tokio::sync::Semaphore;

use super::cache::Request;
use super::failure::Failure;
use super::store::{Access, Object};
use crate::archive::pmtiles::FIRST_FETCH;
use crate::archive::{CHANGED_WHILE_READ, changed_while_read, display_name, refusal};
use crate::support::error::{Error, Result};

const MAX_PARALLEL_REQUESTS: usize = 32;

/// Callers wait on a channel or a lock and never enter it, so the library works inside another runtime too.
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
    /// Read-ahead that is still under way is abandoned.
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// The object as the first answer described it.
struct Version {
    name: PathBuf,
    object: Object,
    meta: ObjectMeta,
    slots: Semaphore,
}

pub(super) struct Client {
    version: Arc<Version>,
    background: Background,
}

impl Client {
    /// Fetches the start of the object, which is returned too. That answer fixes the version for all later ones.
    pub fn connect(url: &Path) -> Result<(Self, Vec<u8>)> {
        let name = PathBuf::from(display_name(url));
        let object = Object::locate(&url.to_string_lossy()).map_err(|cause| refusal(&name, cause))?;
        let background = Background::new().map_err(|cause| could_not_run(&name, cause))?;
        let (version, first_bytes) = background.wait_for(async move {
            match first_answer(&object).await {
                Ok((meta, bytes)) => {
                    Ok((Version { name, object, meta, slots: Semaphore::new(MAX_PARALLEL_REQUESTS) }, bytes))
                }
                Err(failure) => Err(first_error(&name, &object, failure)),
            }
        })?;
        Ok((Self { version: Arc::new(version), background }, first_bytes))
    }

    pub fn name(&self) -> &Path {
        &self.version.name
    }

    pub fn size(&self) -> u64 {
        self.version.meta.size
    }

    pub fn warning(&self) -> Option<Error> {
        let meta = &self.version.meta;
        // `object_store` gives a missing date as the epoch.
        let has_validator = meta.e_tag.is_some() || meta.last_modified.timestamp() != 0;
        let cause = "the server sends neither ETag nor Last-Modified, so a change that keeps the size would go unseen";
        (!has_validator).then(|| refusal(self.name(), cause))
    }

    pub fn start(&self, range: Range<u64>) -> Arc<Request> {
        let request = Request::new(range);
        let pending = Arc::clone(&request);
        let version = Arc::clone(&self.version);
        self.background.spawn(async move {
            // A reader waits for this answer, so not even a panic may leave it unset.
            let outcome = AssertUnwindSafe(version.fetch(pending.range.clone())).catch_unwind().await;
            let outcome = outcome.unwrap_or_else(|_| Err(Failure::Other("the HTTP client failed".into())));
            pending.answer.get_or_init(|| outcome.map_err(|failure| version.later_error(failure)));
        });
        request
    }
}

impl Version {
    async fn fetch(&self, range: Range<u64>) -> Result<Vec<u8>, Failure> {
        let _slot = self.slots.acquire().await;
        // A weak ETag never satisfies If-Match.
        let if_match = self.meta.e_tag.clone().filter(|tag| !tag.starts_with("W/"));
        let options = GetOptions { range: Some(range.into()), if_match, ..GetOptions::default() };
        let answer = self.object.store.get_opts(&self.object.key, options).await?;
        // Some servers ignore If-Match, so the answer is compared too. Mirrors may differ in their dates alone.
        let found = &answer.meta;
        let has_same_date = self.meta.e_tag.is_some() || found.last_modified == self.meta.last_modified;
        if found.size != self.meta.size || found.e_tag != self.meta.e_tag || !has_same_date {
            return Err(Failure::Changed);
        }
        body(answer).await
    }

    /// Once the object has been opened, no failure says anything about its content, so none is a refusal.
    fn later_error(&self, failure: Failure) -> Error {
        match failure {
            Failure::Changed
            | Failure::Status {
                status: StatusCode::PRECONDITION_FAILED | StatusCode::NOT_FOUND | StatusCode::RANGE_NOT_SATISFIABLE,
                ..
            } => changed_while_read(&self.name),
            other => could_not_run(&self.name, describe(&self.object, &other)),
        }
    }
}

async fn first_answer(object: &Object) -> Result<(ObjectMeta, Vec<u8>), Failure> {
    // Asked apart, so that a failure of the service for credentials is not taken for the store's answer.
    if let Access::S3Signed(credentials) = &object.access {
        credentials.get_credential().await.map_err(|cause| Failure::NoCredentials(Box::new(cause.into())))?;
    }
    let options = GetOptions { range: Some((0..FIRST_FETCH).into()), ..GetOptions::default() };
    match object.store.get_opts(&object.key, options).await.map_err(Failure::from) {
        Ok(answer) => Ok((answer.meta.clone(), body(answer).await?)),
        Err(Failure::IgnoresRanges) => {
            Err(whole_encoding(object).await.map_or(Failure::IgnoresRanges, Failure::Encoded))
        }
        Err(failure) => Err(failure),
    }
}

/// A server that compresses a file stops serving ranges of it. `object_store` hides that answer, so this asks again.
async fn whole_encoding(object: &Object) -> Option<String> {
    let Access::Http(url) = &object.access else { return None };
    let client = reqwest::Client::builder().timeout(object.timeout).build().ok()?;
    let answer = client.get(url.clone()).send().await.ok()?;
    real_encoding(answer.headers().get(CONTENT_ENCODING)?.to_str().ok()?)
}

/// `aws-chunked` tells of how an object was uploaded, and some stores keep it.
fn real_encoding(encoding: &str) -> Option<String> {
    (!["", "identity", "aws-chunked"].contains(&encoding)).then(|| encoding.to_owned())
}

async fn body(answer: GetResult) -> Result<Vec<u8>, Failure> {
    if let Some(encoding) = answer.attributes.get(&Attribute::ContentEncoding).and_then(|value| real_encoding(value)) {
        return Err(Failure::Encoded(encoding));
    }
    let size = (answer.range.end - answer.range.start) as usize;
    let mut bytes = Vec::with_capacity(size);
    let mut chunks = answer.into_stream();
    while bytes.len() <= size
        && let Some(chunk) = chunks.try_next().await?
    {
        bytes.extend_from_slice(&chunk);
    }
    if bytes.len() != size {
        return Err(Failure::Other("the body does not have the length of its Content-Range".into()));
    }
    Ok(bytes)
}

fn could_not_run(name: &Path, cause: impl std::fmt::Display) -> Error {
    Error::could_not_run(format!("{}: {cause}", name.display()))
}

fn describe(object: &Object, failure: &Failure) -> String {
    match failure {
        Failure::Status { status, s3_code: Some(code) } => format!("the server answered {status} ({code})"),
        Failure::Status { status, s3_code: None } => format!("the server answered {status}"),
        Failure::NoCredentials(cause) => format!("no AWS credentials could be fetched: {}", describe(object, cause)),
        Failure::IgnoresRanges => "the server ignores range requests, and sends the whole file".into(),
        Failure::Encoded(encoding) => format!("the server recompresses the file (Content-Encoding: {encoding})"),
        Failure::Timeout => format!("timed out: the server sent nothing for {:?}", object.timeout),
        Failure::Changed => CHANGED_WHILE_READ.into(),
        Failure::Other(cause) => format!("the request failed: {cause}"),
    }
}

/// A wrong URL, or a server that cannot serve PMTiles, is the user's to mend. The rest is the network's.
fn first_error(name: &Path, object: &Object, failure: Failure) -> Error {
    let cause = describe(object, &failure);
    match failure {
        Failure::Status { status: StatusCode::NOT_FOUND | StatusCode::GONE, .. } => {
            refusal(name, format!("no such file: {cause}"))
        }
        Failure::Status { status: StatusCode::RANGE_NOT_SATISFIABLE, .. } => {
            refusal(name, "not a tile archive: the file is empty")
        }
        Failure::IgnoresRanges => refusal(name, cause).hint("map clients need ranges too; or download the file"),
        Failure::Encoded(_) => refusal(name, cause).hint("serve it as it is: PMTiles offsets count stored bytes"),
        Failure::Timeout => could_not_run(name, cause).hint("TILEGATE_TIMEOUT sets the seconds to wait"),
        Failure::Status { status: StatusCode::FORBIDDEN, .. } if matches!(object.access, Access::S3Unsigned) => {
            could_not_run(name, cause).hint("the request was unsigned: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
        }
        _ => could_not_run(name, cause),
    }
}
