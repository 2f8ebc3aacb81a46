//! Asks a tile server for tiles, several at a time, and tells a tile from an absence and from an error.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::background::Background;
use super::failure::Failure;
use super::http::{Answer, Http, PrivateHeaders};
use super::store::{timeout, variable};
use crate::base::support::error::{Error, Result};
use crate::base::tile::Address;
use crate::read::archive::{Compression, Inflater, Limit, could_not_run, refusal};
use crate::read::format::{TileFormat, mvt};

const MAX_DOCUMENT_BYTES: usize = 8 << 20;

pub(in crate::read::archive) struct TileClient {
    asker: Arc<Asker>,
    background: Background,
}

struct Asker {
    name: PathBuf,
    http: Http,
    timeout: Duration,
    headers: HeaderMap,
}

pub(in crate::read::archive) struct Document {
    /// Where the redirects ended.
    pub url: Url,
    pub body: Vec<u8>,
}

pub(in crate::read::archive) struct TileBody {
    pub bytes: Vec<u8>,
    pub has_undeclared_compression: bool,
}

/// `Name: value`, a line each. An error never quotes one.
fn private_headers() -> Result<HeaderMap, String> {
    let header = |line: &str| {
        let (name, value) = line.split_once(':')?;
        let mut value: HeaderValue = value.trim().parse().ok()?;
        value.set_sensitive(true);
        Some((name.trim().parse::<HeaderName>().ok()?, value))
    };
    let text = variable("TILEGATE_HEADERS").unwrap_or_default();
    let lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    let malformed = |index: usize| format!("TILEGATE_HEADERS, line {}: expected `Name: value`", index + 1);
    lines.map(|(index, line)| header(line).ok_or_else(|| malformed(index))).collect()
}

fn content_encoding(answer: &Answer) -> Result<Compression, Failure> {
    Ok(match answer.header(CONTENT_ENCODING).unwrap_or_default().to_ascii_lowercase().as_str() {
        "" | "identity" => Compression::None,
        "gzip" | "x-gzip" => Compression::Gzip,
        "deflate" => Compression::Zlib,
        "br" => Compression::Brotli,
        "zstd" => Compression::Zstd,
        other => return Err(not_a_tile(answer, format!("the unknown Content-Encoding {other:?}"))),
    })
}

fn not_a_tile(answer: &Answer, what: String) -> Failure {
    Failure::Other(format!("the server answered {} with {what}", answer.status))
}

/// `None` for an absent tile.
fn read_tile(answer: Answer, format: TileFormat, inflater: &mut Inflater) -> Result<Option<TileBody>, Failure> {
    match answer.status {
        StatusCode::NO_CONTENT | StatusCode::NOT_FOUND => return Ok(None),
        StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION if answer.body.is_empty() => return Ok(None),
        StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION => {}
        _ => return Err(answer.status_failure()),
    }
    // A folder of compressed tiles is often served as it is.
    let encoding = content_encoding(&answer)?;
    let compression = if encoding == Compression::None { Compression::of_tile(&answer.body, format) } else { encoding };
    let broken = |fault| not_a_tile(&answer, format!("a body that {fault}"));
    let tile = inflater.inflate(compression, &answer.body, Limit::TILE).map_err(broken)?;
    if tile.is_empty() {
        return Ok(None);
    }
    let content_type = answer.header(CONTENT_TYPE).unwrap_or("none");
    let is_still_compressed = Compression::left_in(tile, format).is_some();
    let is_tile = match format {
        TileFormat::Mvt => mvt::layers(tile).all(|layer| layer.is_ok()) || is_still_compressed,
        _ => !["html", "json", "xml", "image/"].iter().any(|other| content_type.contains(other)),
    };
    if !is_tile {
        return Err(not_a_tile(&answer, format!("a body that is no vector tile, of Content-Type {content_type:?}")));
    }
    // Brotli cannot be told from its bytes.
    let bytes = if compression == Compression::Brotli { tile.to_vec() } else { answer.body };
    Ok(Some(TileBody { bytes, has_undeclared_compression: compression != encoding || is_still_compressed }))
}

impl Asker {
    fn error(&self, subject: &str, failure: &Failure) -> Error {
        let cause = match failure {
            Failure::Other(cause) if cause.starts_with("the server") => cause.clone(),
            _ => failure.describe(self.timeout),
        };
        let error = could_not_run(&self.name, format!("{subject}{cause}"));
        match failure {
            Failure::Status { status: StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN, .. } => {
                error.hint("TILEGATE_HEADERS can hold a token, as `Authorization: Bearer TOKEN`")
            }
            Failure::Timeout => error.hint("TILEGATE_TIMEOUT sets the seconds to wait"),
            _ => error,
        }
    }

    async fn tile(
        &self,
        tile: Address,
        url: &Url,
        format: TileFormat,
        inflater: &mut Inflater,
    ) -> Result<Option<TileBody>> {
        let is_retried = |failure: &Failure| matches!(failure, Failure::Status { .. }) || failure.may_pass();
        let read = |answer: Answer| read_tile(answer, format, inflater);
        let outcome = self.http.get(url, &self.headers, Limit::TILE.bytes, is_retried, read).await;
        outcome.map_err(|failure| self.error(&format!("tile {tile}: "), &failure))
    }
}

impl TileClient {
    /// Only the server of `named` gets the user's headers.
    pub fn new(name: &Path, named: &Url) -> Result<Self> {
        let timeout = timeout().map_err(|cause| refusal(name, cause))?;
        let private = PrivateHeaders { origin: named.origin(), headers: private_headers().map_err(Error::refused)? };
        let http =
            Http::new(timeout, Some(private)).map_err(|failure| could_not_run(name, failure.describe(timeout)))?;
        let headers = HeaderMap::from_iter([(ACCEPT_ENCODING, HeaderValue::from_static("gzip"))]);
        let asker = Arc::new(Asker { name: name.to_owned(), http, timeout, headers });
        Ok(Self { asker, background: Background::new().map_err(|cause| could_not_run(name, cause))? })
    }

    pub fn document(&self, url: Url) -> Result<Document> {
        let read = |answer: Answer| {
            if answer.status != StatusCode::OK {
                return Err(answer.status_failure());
            }
            let mut inflater = Inflater::new();
            let body =
                inflater.inflate(content_encoding(&answer)?, &answer.body, Limit::TILE).unwrap_or_default().to_vec();
            Ok(Document { url: answer.url, body })
        };
        let asker = Arc::clone(&self.asker);
        self.background.wait_for(async move {
            match asker.http.get(&url, &asker.headers, MAX_DOCUMENT_BYTES, Failure::may_pass, read).await {
                Err(failure @ Failure::Status { status: StatusCode::NOT_FOUND | StatusCode::GONE, .. }) => {
                    Err(refusal(&asker.name, format!("no such file: {}", failure.describe(asker.timeout))))
                }
                outcome => outcome.map_err(|failure| asker.error("", &failure)),
            }
        })
    }

    /// In no order. Requests stop when the client is dropped.
    pub fn tiles(
        &self,
        requests: impl Iterator<Item = (Address, Url)> + Send + 'static,
        connections: NonZeroUsize,
        format: TileFormat,
    ) -> impl Iterator<Item = Result<(Address, Option<TileBody>)>> {
        let requests = Arc::new(Mutex::new(requests));
        let (sender, receiver) = std::sync::mpsc::sync_channel(2 * connections.get());
        for _ in 0..connections.get() {
            let (asker, requests, sender) = (Arc::clone(&self.asker), Arc::clone(&requests), sender.clone());
            self.background.spawn(async move {
                let mut inflater = Inflater::new();
                while let Some((tile, url)) = requests.lock().ok().and_then(|mut requests| requests.next()) {
                    let fetched = asker.tile(tile, &url, format, &mut inflater).await;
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
