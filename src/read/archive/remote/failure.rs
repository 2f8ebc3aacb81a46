//! Describes why a request failed, without revealing any secret.
//!
//! The messages of `object_store` quote the URL with its query, and the server's answer, which for S3 repeats the
//! access key and the signature. Neither is ever passed on.

use std::error::Error;
use std::time::Duration;

use object_store::client::{HttpError, HttpErrorKind};
use reqwest::StatusCode;

use crate::read::archive::CHANGED_WHILE_READ;

/// The start of `object_store`'s message for an HTTP error. The error's type is private, so it is recognised by this.
const STATUS_MESSAGE: &str = "Server returned non-2xx status code: ";
/// The longest total time that one request may wait because a server says `Retry-After`.
pub(super) const MAX_RETRY_AFTER: Duration = Duration::from_secs(120);

pub(super) enum RequestFailure {
    Status {
        status: StatusCode,
        /// The error code in an answer from S3, such as `NoSuchBucket`.
        s3_code: Option<String>,
    },
    /// The request to the credentials service failed with the inner failure.
    NoCredentials(Box<RequestFailure>),
    /// The server answered 416, and may have stated the size of the object.
    PastTheEnd {
        size: Option<u64>,
    },
    /// The object has no bytes at all.
    Empty,
    /// The server sends the whole object instead of the range.
    IgnoresRanges,
    /// The answer contains different bytes from the range that was asked for.
    OtherBytes,
    /// The body comes with this `Content-Encoding`.
    Encoded(String),
    /// The server was silent for longer than the timeout.
    Timeout,
    /// The body arrives more slowly than the minimum speed.
    TooSlow,
    /// The request failed with the inner failure, and `Retry-After` asks to wait longer than [`MAX_RETRY_AFTER`].
    Busy(Box<RequestFailure>),
    /// The answer comes from a different version of the object.
    Changed,
    /// The answer lacks this header, which identifies the version.
    Unproved(&'static str),
    Other(String),
}

impl RequestFailure {
    /// Returns the cause for a message. `timeout` is the limit that applied to the request.
    pub fn describe(&self, timeout: Duration) -> String {
        match self {
            Self::Status { status, s3_code: Some(code) } => format!("the server answered {status} ({code})"),
            Self::Status { status, s3_code: None } => format!("the server answered {status}"),
            Self::NoCredentials(cause) => format!("no AWS credentials could be fetched: {}", cause.describe(timeout)),
            Self::PastTheEnd { .. } => format!("the server answered {}", StatusCode::RANGE_NOT_SATISFIABLE),
            Self::Empty => "the file is empty".into(),
            Self::OtherBytes => "the request failed: the answer is not the range that was asked for".into(),
            Self::IgnoresRanges => "the server ignores range requests, and sends the whole file".into(),
            Self::Encoded(encoding) => format!("the server recompresses the file (Content-Encoding: {encoding})"),
            Self::Timeout => format!("timed out: the server sent nothing for {timeout:?}"),
            Self::TooSlow => "timed out: the server sends less than a kilobyte a second".into(),
            Self::Busy(cause) => format!("{}, and asks to wait for over {MAX_RETRY_AFTER:?}", cause.describe(timeout)),
            Self::Changed => CHANGED_WHILE_READ.into(),
            Self::Unproved(header) => {
                format!("the server stopped sending {header}, so a change to the file can no longer be detected")
            }
            Self::Other(cause) => format!("the request failed: {cause}"),
        }
    }
}

/// Yields an error and all its causes, from the outside in.
fn chain<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// Returns the message of the innermost error. It comes from the socket, the resolver or TLS, so it contains no URL.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    chain(error).last().map(ToString::to_string).unwrap_or_default()
}

/// Takes the error code out of an XML answer from S3. Only letters are accepted, so that no secret is passed on.
fn s3_code(answer: &str) -> Option<String> {
    let (code, _) = answer.split_once("<Code>")?.1.split_once("</Code>")?;
    code.chars().all(|c| c.is_ascii_alphabetic()).then(|| code.to_owned())
}

impl From<object_store::Error> for RequestFailure {
    fn from(error: object_store::Error) -> Self {
        let is_timeout = |error: &HttpError| error.kind() == HttpErrorKind::Timeout;
        if chain(&error).any(|cause| cause.downcast_ref().is_some_and(is_timeout)) {
            return Self::Timeout;
        }
        let cause = root_cause(&error);
        if let Some(answer) = cause.strip_prefix(STATUS_MESSAGE) {
            let status = answer.get(..3).and_then(|code| code.parse().ok()).unwrap_or(StatusCode::BAD_GATEWAY);
            if status == StatusCode::RANGE_NOT_SATISFIABLE {
                return Self::PastTheEnd { size: None };
            }
            return Self::Status { status, s3_code: s3_code(answer) };
        }
        if cause.contains("non-partial response") {
            return Self::IgnoresRanges;
        }
        Self::Other(cause)
    }
}
