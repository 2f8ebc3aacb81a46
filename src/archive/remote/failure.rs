//! Why a request failed, in words that hold no secret.
//!
//! The messages of `object_store` quote the URL with its query, and the server's answer, which for S3 repeats the
//! access key and the signature. Neither is ever passed on.

use std::error::Error;

use object_store::client::{HttpError, HttpErrorKind};
use reqwest::StatusCode;

/// `object_store` keeps the type of this error to itself, so it is known by its message.
const STATUS_MESSAGE: &str = "Server returned non-2xx status code: ";

pub(super) enum Failure {
    Status {
        status: StatusCode,
        /// Such as `NoSuchBucket`.
        s3_code: Option<String>,
    },
    /// The service that should have given credentials failed in this way.
    NoCredentials(Box<Failure>),
    IgnoresRanges,
    /// The body comes with this `Content-Encoding`.
    Encoded(String),
    Timeout,
    /// The answer is of another version of the object.
    Changed,
    Other(String),
}

fn chain<'e>(error: &'e (dyn Error + 'static)) -> impl Iterator<Item = &'e (dyn Error + 'static)> {
    std::iter::successors(Some(error), |&error| error.source())
}

/// The innermost error is that of the socket, the resolver or TLS, and knows no URL.
pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    chain(error).last().map(ToString::to_string).unwrap_or_default()
}

fn s3_code(answer: &str) -> Option<String> {
    let (code, _) = answer.split_once("<Code>")?.1.split_once("</Code>")?;
    code.chars().all(|c| c.is_ascii_alphabetic()).then(|| code.to_owned())
}

impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Self {
        let is_timeout = |error: &HttpError| error.kind() == HttpErrorKind::Timeout;
        if chain(&error).any(|cause| cause.downcast_ref().is_some_and(is_timeout)) {
            return Self::Timeout;
        }
        let cause = root_cause(&error);
        if let Some(answer) = cause.strip_prefix(STATUS_MESSAGE) {
            let status = answer.get(..3).and_then(|code| code.parse().ok()).unwrap_or(StatusCode::BAD_GATEWAY);
            return Self::Status { status, s3_code: s3_code(answer) };
        }
        if matches!(error, object_store::Error::NotSupported { .. }) || cause.contains("non-partial response") {
            return Self::IgnoresRanges;
        }
        Self::Other(cause)
    }
}
