//! Decodes a whole tile, unless it would take too much memory. A decoded tile can be 50 times as large as its encoding.

use super::Picture;
use crate::base::support::text::{grouped, size};
use crate::read::format::mvt::{self, LayerField};
use crate::snapshot::canon::{CanonicalTile, Policy};

const MAX_LAYERS: u64 = 200_000;
/// The maximum total number of features, keys and values in a tile.
const MAX_RECORDS: u64 = 2_000_000;
/// The maximum total number of vertices and attributes in a tile.
const MAX_PARTS: u64 = 8_000_000;
const MAX_FEATURE_VERTICES: u64 = 1_000_000;
const MAX_PICTURE_BYTES: usize = 256_000_000;

/// Counts the pairs of varints in a packed field. For tags, this is the number of attributes. For a geometry, it is
/// roughly the number of vertices.
fn pairs(packed: &[u8]) -> u64 {
    packed.iter().filter(|&&byte| byte < 0x80).count() as u64 / 2
}

fn check(count: u64, limit: u64, what: &str) -> Result<(), String> {
    if count <= limit {
        return Ok(());
    }
    Err(format!("it has over {} {what}, the limit for a tile that is drawn or compared by feature", grouped(limit)))
}

/// Fails if decoding the tile would allocate too much. A malformed tile is not an error here, because the decoder
/// reports it with a better message.
pub(crate) fn check_decodable(tile: &[u8]) -> Result<(), String> {
    // Everything that is counted takes at least two bytes, so a small tile cannot exceed even the lowest limit.
    if tile.len() as u64 / 2 <= MAX_LAYERS {
        return Ok(());
    }
    let mut records = 0;
    let mut parts = 0;
    for (layer, number) in mvt::layers(tile).map_while(Result::ok).zip(1..) {
        check(number, MAX_LAYERS, "layers")?;
        for field in mvt::layer_fields(layer).map_while(Result::ok) {
            if let LayerField::Feature(bytes) = field {
                let feature = mvt::Feature::parse(bytes).unwrap_or_default();
                let vertices = pairs(&feature.geometry);
                check(vertices, MAX_FEATURE_VERTICES, "vertices in one feature")?;
                parts += vertices + pairs(&feature.tags);
                check(parts, MAX_PARTS, "vertices and attributes")?;
            }
            records += u64::from(matches!(field, LayerField::Feature(_) | LayerField::Key(_) | LayerField::Value(_)));
            check(records, MAX_RECORDS, "features, keys and values")?;
        }
    }
    Ok(())
}

/// Decodes the named layers of a tile, or all layers if `layers` is empty. An error says what is wrong with the tile.
pub(crate) fn decode<'t>(bytes: &'t [u8], layers: &[String], policy: &Policy) -> Result<CanonicalTile<'t>, String> {
    check_decodable(bytes)?;
    let tile = CanonicalTile::decode(bytes, policy).map_err(|fault| fault.to_string())?;
    Ok(tile.only(layers))
}

/// Fails if the picture of the tile would be too large.
pub(crate) fn check_drawable(tile: &CanonicalTile<'_>) -> Result<(), String> {
    if Picture::min_bytes(tile) > MAX_PICTURE_BYTES {
        return Err(format!("its picture would be over the limit of {}", size(MAX_PICTURE_BYTES as u64)));
    }
    Ok(())
}
