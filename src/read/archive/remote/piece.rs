//! Requests one byte range from a web server or from S3, and reads the object's version from the answer.

use std::ops::Range;
use std::time::SystemTime;

use futures_util::TryStreamExt;
use object_store::{Attribute, GetOptions};
use reqwest::StatusCode;
use reqwest::header::{CONTENT_ENCODING, CONTENT_RANGE, ETAG, HeaderMap, IF_MATCH, LAST_MODIFIED, RANGE};

use super::failure::RequestFailure;
use super::http::{Answer, Pace};
use super::store::{RemoteObject, RemoteStore};

/// The headers that identify a version of an object.
pub(super) struct Validators {
    pub etag: Option<String>,
    pub modified: Option<SystemTime>,
}

pub(super) struct FetchedPiece {
    /// The bytes of the requested range. There are fewer only if the object ends within the range.
    pub bytes: Vec<u8>,
    /// The size of the whole object, if the server states it.
    pub size: Option<u64>,
    pub validators: Validators,
}

impl RemoteObject {
    /// Fetches a range, which must not be empty.
    pub async fn get(&self, range: Range<u64>, if_match: Option<&str>) -> Result<FetchedPiece, RequestFailure> {
        match &self.store {
            RemoteStore::Web { http, url } => {
                let wanted = format!("bytes={}-{}", range.start, range.end - 1);
                let mut headers = HeaderMap::new();
                headers.insert(RANGE, wanted.parse().expect("digits are valid in a header"));
                headers.extend(if_match.and_then(|etag| etag.parse().ok()).map(|etag| (IF_MATCH, etag)));
                let max_body = (range.end - range.start) as usize;
                http.get(url, &headers, max_body, RequestFailure::may_be_temporary, |answer| from_web(answer, &range))
                    .await
            }
            RemoteStore::S3 { bucket, key, .. } => {
                let if_match = if_match.map(str::to_owned);
                let options = GetOptions { range: Some(range.into()), if_match, ..GetOptions::default() };
                let answer = bucket.get_opts(key, options).await?;
                from_s3(answer, Pace::new(self.timeout)).await
            }
        }
    }
}

/// Checks that a web server's answer contains exactly the bytes of `range`, or as many of them as the object has.
fn from_web(answer: Answer, range: &Range<u64>) -> Result<FetchedPiece, RequestFailure> {
    // The header has the form `bytes FIRST-LAST/SIZE`, where the size may be `*`.
    let content_range = answer.header(CONTENT_RANGE).and_then(|text| text.strip_prefix("bytes")?.split_once('/'));
    let size = content_range.and_then(|(_, size)| size.trim().parse().ok());
    match answer.status {
        StatusCode::OK | StatusCode::PARTIAL_CONTENT => refuse_encoding(answer.header(CONTENT_ENCODING))?,
        StatusCode::RANGE_NOT_SATISFIABLE => return Err(RequestFailure::PastTheEnd { size }),
        _ => return Err(answer.status_failure()),
    }
    let end = range.start + answer.body.len() as u64;
    if end > range.end && answer.status == StatusCode::OK {
        return Err(RequestFailure::IgnoresRanges);
    }
    let has_right_length = size.map_or(end <= range.end, |size| end == range.end.min(size));
    let is_right_span = content_range.is_some_and(|(span, _)| parse_span(span) == Some(range.start..end));
    if !has_right_length || (answer.headers.contains_key(CONTENT_RANGE) && !is_right_span) {
        return Err(RequestFailure::OtherBytes);
    }
    let validators = Validators {
        etag: answer.headers.get(ETAG).map(|etag| String::from_utf8_lossy(etag.as_bytes()).into_owned()),
        modified: answer.header(LAST_MODIFIED).and_then(|date| httpdate::parse_http_date(date).ok()),
    };
    Ok(FetchedPiece { bytes: answer.body, size, validators })
}

/// Parses the `FIRST-LAST` of a `Content-Range` header, in which the last byte is included.
fn parse_span(text: &str) -> Option<Range<u64>> {
    let (first, last) = text.trim_start_matches([' ', '=']).split_once('-')?;
    Some(first.parse().ok()?..last.parse::<u64>().ok()?.checked_add(1)?)
}

/// Reads the body of an answer from S3, which must have exactly the length that the answer states.
async fn from_s3(answer: object_store::GetResult, mut pace: Pace) -> Result<FetchedPiece, RequestFailure> {
    refuse_encoding(answer.attributes.get(&Attribute::ContentEncoding).map(AsRef::as_ref))?;
    let meta = answer.meta.clone();
    let length = (answer.range.end - answer.range.start) as usize;
    let mut bytes = Vec::with_capacity(length);
    let mut chunks = answer.into_stream();
    while bytes.len() <= length
        && let Some(chunk) = chunks.try_next().await?
    {
        bytes.extend_from_slice(&chunk);
        pace.note(chunk.len())?;
    }
    if bytes.len() != length {
        return Err(RequestFailure::OtherBytes);
    }
    // `object_store` gives a missing date as the epoch.
    let modified = Some(meta.last_modified.into()).filter(|&date| date != SystemTime::UNIX_EPOCH);
    Ok(FetchedPiece { bytes, size: Some(meta.size), validators: Validators { etag: meta.e_tag, modified } })
}

/// Fails if the body has a content encoding. `aws-chunked` is allowed: it only describes how the object was uploaded,
/// and some stores keep it.
fn refuse_encoding(encoding: Option<&str>) -> Result<(), RequestFailure> {
    match encoding {
        None | Some("" | "identity" | "aws-chunked") => Ok(()),
        Some(encoding) => Err(RequestFailure::Encoded(encoding.to_owned())),
    }
}
