//! Checks that every answer comes from the same version of the object as the first answer.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use reqwest::StatusCode;

use super::failure::RequestFailure;
use super::piece::{FetchedPiece, Validators};
use super::store::RemoteObject;
use crate::read::archive::source::FIRST_FETCH;

/// An ETag with this prefix is *weak*: it promises equivalent content, but not the same bytes.
const WEAK_PREFIX: &str = "W/";
/// The search for the end of an object multiplies its guess by this until it is past the end.
const SEARCH_FACTOR: u64 = 16;

/// The version of an object that the first answer came from.
pub(super) struct Version {
    pub size: u64,
    validators: Validators,
    /// Whether the server has answered 412 to `If-Match`, which is then no longer sent. A 412 does not prove a change,
    /// because a server also sends it for the same object once its ETag has become weak.
    fails_if_match: AtomicBool,
    /// Whether a later answer had the weak form of the first, strong ETag.
    has_turned_weak: AtomicBool,
}

impl Version {
    /// Fetches the start of the object, and returns its version and those first bytes.
    pub async fn fetch_first(object: &RemoteObject) -> Result<(Self, Vec<u8>), RequestFailure> {
        let first = match object.get(0..FIRST_FETCH, None).await {
            // Some servers refuse a range that starts inside the object but ends after it.
            Err(RequestFailure::PastTheEnd { size }) => {
                let size = match size {
                    Some(size) => size,
                    None => search_size(0, |offset| object.get(offset..offset + 1, None)).await?,
                };
                if size == 0 {
                    return Err(RequestFailure::Empty);
                }
                object.get(0..size.min(FIRST_FETCH), None).await?
            }
            outcome => outcome?,
        };
        let fetched = first.bytes.len() as u64;
        let mut version = Self {
            size: fetched,
            validators: first.validators,
            fails_if_match: AtomicBool::new(false),
            has_turned_weak: AtomicBool::new(false),
        };
        version.size = match first.size {
            _ if fetched == 0 => return Err(RequestFailure::Empty),
            Some(size) => size,
            None if fetched < FIRST_FETCH => fetched,
            None => search_size(fetched, |offset| version.piece(object, offset..offset + 1)).await?,
        };
        Ok((version, first.bytes))
    }

    /// Returns the reason why a change to the object might not have been detected so far, if there is one.
    pub fn doubt(&self) -> Option<&'static str> {
        if self.has_turned_weak.load(Relaxed) {
            return Some("the server now sends a weak ETag, so a change to the file might not be detected");
        }
        let has_validator = self.validators.etag.is_some() || self.validators.modified.is_some();
        (!has_validator)
            .then_some("the server sends neither ETag nor Last-Modified in a usable form, so a change could go unseen")
    }

    /// Fetches exactly the bytes of `range`, which must lie inside the object.
    pub async fn bytes(&self, object: &RemoteObject, range: Range<u64>) -> Result<Vec<u8>, RequestFailure> {
        let length = range.end - range.start;
        let piece = self.piece(object, range).await?;
        if piece.size.is_some_and(|size| size != self.size) || piece.bytes.len() as u64 != length {
            return Err(RequestFailure::Changed);
        }
        Ok(piece.bytes)
    }

    /// Fetches a range, and fails if the answer comes from another version. The range may reach past the end.
    async fn piece(&self, object: &RemoteObject, range: Range<u64>) -> Result<FetchedPiece, RequestFailure> {
        let if_match = match self.validators.etag.as_deref() {
            // A weak ETag never satisfies If-Match.
            Some(etag) if !etag.starts_with(WEAK_PREFIX) && !self.fails_if_match.load(Relaxed) => Some(etag),
            _ => None,
        };
        let piece = match object.get(range.clone(), if_match).await {
            Err(RequestFailure::Status { status: StatusCode::PRECONDITION_FAILED, .. }) if if_match.is_some() => {
                self.fails_if_match.store(true, Relaxed);
                object.get(range, None).await?
            }
            outcome => outcome?,
        };
        // Some servers ignore If-Match, so every answer is compared.
        self.compare(&piece.validators)?;
        Ok(piece)
    }

    /// Fails unless the validators of a later answer show the same version as those of the first answer.
    fn compare(&self, found: &Validators) -> Result<(), RequestFailure> {
        let first = &self.validators;
        let is_same = match (&first.etag, &found.etag) {
            // Equal ETags are enough, because mirrors may have different dates for the same object.
            (Some(old), Some(new)) if old == new => true,
            (Some(old), Some(new)) if new.strip_prefix(WEAK_PREFIX) == Some(old) => {
                self.has_turned_weak.store(true, Relaxed);
                first.modified.zip(found.modified).is_none_or(|(old, new)| old == new)
            }
            (Some(old), Some(new)) => old.strip_prefix(WEAK_PREFIX) == Some(new),
            (Some(_), None) => return Err(RequestFailure::Unproved("ETag")),
            (None, Some(_)) => false,
            (None, None) if first.modified.is_some() && found.modified.is_none() => {
                return Err(RequestFailure::Unproved("Last-Modified"));
            }
            (None, None) => first.modified == found.modified,
        };
        if is_same { Ok(()) } else { Err(RequestFailure::Changed) }
    }
}

/// Finds the size of an object whose server does not state it, by asking for single bytes. The offset grows until it is
/// past the end, and a binary search then finds the end.
async fn search_size<F>(mut at_least: u64, byte_at: impl Fn(u64) -> F) -> Result<u64, RequestFailure>
where
    F: Future<Output = Result<FetchedPiece, RequestFailure>>,
{
    let mut at_most = None;
    while at_most != Some(at_least) {
        let offset = match at_most {
            Some(at_most) => at_least.midpoint(at_most),
            None => at_least.checked_mul(SEARCH_FACTOR).ok_or(RequestFailure::OtherBytes)?,
        };
        match byte_at(offset).await {
            Ok(FetchedPiece { size: Some(size), .. }) | Err(RequestFailure::PastTheEnd { size: Some(size) }) => {
                return if size < at_least { Err(RequestFailure::Changed) } else { Ok(size) };
            }
            Ok(piece) if !piece.bytes.is_empty() => at_least = offset + 1,
            Ok(_) | Err(RequestFailure::PastTheEnd { size: None }) => at_most = Some(offset),
            Err(failure) => return Err(failure),
        }
    }
    Ok(at_least)
}
