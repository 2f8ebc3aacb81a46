//! Reads a tile server's answer, and decides whether it is a tile, a missing tile or an error.

use reqwest::StatusCode;
use reqwest::header::{CONTENT_ENCODING, CONTENT_TYPE};
use url::Url;

use super::failure::RequestFailure;
use super::http::Answer;
use crate::read::archive::{AbsentStatus, BlobFault, BlobFaultKind, Compression, Inflater, Limit};
use crate::read::format::{TileFormat, mvt};

/// What is known about a server's answers in advance.
#[derive(Clone)]
pub(in crate::read::archive) struct Expected {
    /// The tile format. If it is `None`, the `Content-Type` of each answer decides.
    pub format: Option<TileFormat>,
    pub absent_statuses: Vec<AbsentStatus>,
}

/// A tile that a server has sent.
pub(in crate::read::archive) struct TileBody {
    /// The final URL, after all redirects.
    pub url: Url,
    /// The body as it was sent, except that Brotli has been decompressed.
    pub bytes: Vec<u8>,
    pub format: TileFormat,
    /// Why browsers cannot read the tile as it was sent.
    pub fault: Option<BlobFault>,
}

/// Returns the compression that the `Content-Encoding` header declares.
pub(super) fn content_encoding(answer: &Answer) -> Result<Compression, RequestFailure> {
    Ok(match answer.header(CONTENT_ENCODING).unwrap_or_default().to_ascii_lowercase().as_str() {
        "" | "identity" => Compression::None,
        "gzip" | "x-gzip" => Compression::Gzip,
        "deflate" => Compression::Zlib,
        "br" => Compression::Brotli,
        "zstd" => Compression::Zstd,
        other => return Err(not_a_tile(answer, format!("the unknown Content-Encoding {other:?}"))),
    })
}

fn not_a_tile(answer: &Answer, what: String) -> RequestFailure {
    RequestFailure::Other(format!("the server answered {} with {what}", answer.status))
}

/// MLT's media type is `application/vnd.maplibre-tile`, and was `application/vnd.maplibre-vector-tile`.
fn format_of(content_type: &str) -> TileFormat {
    let media_type = content_type.split(';').next().unwrap_or_default().to_ascii_lowercase();
    if media_type.contains("maplibre") || media_type.contains("mlt") { TileFormat::Mlt } else { TileFormat::Mvt }
}

/// Returns the tile in an answer, or `None` if the server says that the tile does not exist or is empty.
pub(super) fn read_tile(
    answer: Answer,
    expected: &Expected,
    inflater: &mut Inflater,
) -> Result<Option<TileBody>, RequestFailure> {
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
    // A body that the header calls uncompressed may be compressed all the same. That is reported as a fault below.
    let compression = if encoding == Compression::None { Compression::of_tile(&answer.body, format) } else { encoding };
    let tile = match inflater.inflate(compression, &answer.body, Limit::TILE) {
        Ok(tile) => tile,
        // Bytes after the stream come from the server, which sends them every time, so they are a fault of the tile.
        // Other damage may come from the network, so it fails the request.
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
    // Some servers send an error page with status 200. MLT has no cheap test, so there the `Content-Type` decides.
    let is_tile = match format {
        TileFormat::Mvt => mvt::layers(tile).all(|layer| layer.is_ok()) || inner.is_some(),
        _ => !["html", "json", "xml", "image/"].iter().any(|other| content_type.contains(other)),
    };
    if !is_tile {
        return Err(not_a_tile(&answer, format!("a body that is not a vector tile (Content-Type {content_type:?})")));
    }
    let undeclared = if compression == encoding { inner } else { Some(compression) };
    let fault = undeclared.map(|undeclared| undeclared_compression(encoding, undeclared));
    // Brotli has no signature and could not be detected later, so such a tile is stored decompressed.
    let bytes = if compression == Compression::Brotli { tile.to_vec() } else { answer.body };
    Ok(Some(TileBody { url: answer.url, bytes, format, fault }))
}

/// Returns the fault for a compression that `Content-Encoding` does not declare. A browser decompresses only what that
/// header declares, and MapLibre decompresses nothing.
fn undeclared_compression(declared: Compression, undeclared: Compression) -> BlobFault {
    let cause = match declared {
        Compression::None => format!("the server sends {undeclared} with no Content-Encoding header"),
        _ => format!("the server sends {undeclared} inside the {declared} that its Content-Encoding header declares"),
    };
    BlobFault { kind: BlobFaultKind::BadCompression, message: format!("{cause}, so no browser can read the tile") }
}
