//! Reads a tile server's answer, and tells a tile from an absence and from an error.

use reqwest::StatusCode;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use url::Url;

use super::failure::Failure;
use super::http::Answer;
use crate::read::archive::{AbsentStatus, BlobFault, BlobFaultKind, Compression, Inflater, Limit};
use crate::read::format::{TileFormat, mvt};

/// What is known of a server's answers beforehand.
#[derive(Clone)]
pub(in crate::read::archive) struct Expected {
    /// `None` leaves the format to each answer's `Content-Type`.
    pub format: Option<TileFormat>,
    pub absent_statuses: Vec<AbsentStatus>,
}

pub(in crate::read::archive) struct TileBody {
    /// Where the redirects ended.
    pub url: Url,
    pub bytes: Vec<u8>,
    pub format: TileFormat,
    /// Why browsers cannot read the tile as it was sent.
    pub fault: Option<BlobFault>,
}

pub(super) fn content_encoding(answer: &Answer) -> Result<Compression, Failure> {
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

/// MLT's media type is `application/vnd.maplibre-tile`, and was `application/vnd.maplibre-vector-tile`.
fn format_of(content_type: &str) -> TileFormat {
    let media_type = content_type.split(';').next().unwrap_or_default().to_ascii_lowercase();
    if media_type.contains("maplibre") || media_type.contains("mlt") { TileFormat::Mlt } else { TileFormat::Mvt }
}

/// `None` for an absent tile.
pub(super) fn read_tile(
    answer: Answer,
    expected: &Expected,
    inflater: &mut Inflater,
) -> Result<Option<TileBody>, Failure> {
    match answer.status {
        StatusCode::NO_CONTENT | StatusCode::NOT_FOUND => return Ok(None),
        status if expected.absent_statuses.contains(&AbsentStatus(status.as_u16())) => return Ok(None),
        StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION if answer.body.is_empty() => return Ok(None),
        StatusCode::OK | StatusCode::NON_AUTHORITATIVE_INFORMATION => {}
        _ => return Err(answer.status_failure()),
    }
    let content_type = answer.header(CONTENT_TYPE).unwrap_or("none");
    let format = expected.format.unwrap_or_else(|| format_of(content_type));
    let encoding = content_encoding(&answer)?;
    let compression = if encoding == Compression::None { Compression::of_tile(&answer.body, format) } else { encoding };
    let tile = match inflater.inflate(compression, &answer.body, Limit::TILE) {
        Ok(tile) => tile,
        // A server that joins two streams does so each time, so that is a fault of the tile. Other damage may come from
        // the network, so it fails the request.
        Err(fault) if fault.kind == BlobFaultKind::BytesAfterStream => {
            let fault = BlobFault { message: format!("the body {fault}"), ..fault };
            return Ok(Some(TileBody { url: answer.url, bytes: answer.body, format, fault: Some(fault) }));
        }
        Err(fault) => return Err(not_a_tile(&answer, format!("a body that {fault}"))),
    };
    if tile.is_empty() {
        return Ok(None);
    }
    let inner = Compression::left_in(tile, format);
    let is_tile = match format {
        TileFormat::Mvt => mvt::layers(tile).all(|layer| layer.is_ok()) || inner.is_some(),
        _ => !["html", "json", "xml", "image/"].iter().any(|other| content_type.contains(other)),
    };
    if !is_tile {
        return Err(not_a_tile(&answer, format!("a body that is no vector tile, of Content-Type {content_type:?}")));
    }
    let undeclared = if compression == encoding { inner } else { Some(compression) };
    let fault = undeclared.map(|undeclared| undeclared_compression(encoding, undeclared));
    // Brotli cannot be told from its bytes.
    let bytes = if compression == Compression::Brotli { tile.to_vec() } else { answer.body };
    Ok(Some(TileBody { url: answer.url, bytes, format, fault }))
}

/// A browser undoes only the compression that `Content-Encoding` declares, and MapLibre undoes none.
fn undeclared_compression(declared: Compression, undeclared: Compression) -> BlobFault {
    let cause = match declared {
        Compression::None => format!("the server sends {undeclared} with no Content-Encoding header"),
        _ => format!("the server sends {undeclared} inside the {declared} that its Content-Encoding header declares"),
    };
    BlobFault { kind: BlobFaultKind::BadCompression, message: format!("{cause}, so no browser can read the tile") }
}
