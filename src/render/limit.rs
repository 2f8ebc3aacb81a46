//! Decodes a tile whole, if that fits in memory. A decoded tile can take fifty times the bytes of an encoded one.

use super::Picture;
use crate::canon::{Policy, Tile};
use crate::format::mvt::{self, LayerField};
use crate::support::text::{grouped, size};

/// The most layers, features, keys and values in a tile, together.
const MAX_RECORDS: u64 = 2_000_000;
/// The most vertices and attributes in a tile, together.
const MAX_PARTS: u64 = 8_000_000;
const MAX_PICTURE_BYTES: usize = 256_000_000;

fn varints(packed: &[u8]) -> u64 {
    packed.iter().filter(|&&byte| byte < 0x80).count() as u64
}

fn exceeded(limit: u64, what: &str) -> String {
    format!("it has over {} {what}, the limit for a tile that is drawn or compared by feature", grouped(limit))
}

/// Counts what decoding would allocate. Faults are left for the decoder to name.
pub(crate) fn check_decodable(tile: &[u8]) -> Result<(), String> {
    // A record, a vertex and an attribute each take two bytes at least.
    if tile.len() as u64 / 2 <= MAX_RECORDS {
        return Ok(());
    }
    let mut records = 0;
    let mut numbers = 0;
    for layer in mvt::layers(tile).map_while(Result::ok) {
        records += 1;
        for field in mvt::layer_fields(layer).map_while(Result::ok) {
            match field {
                LayerField::Feature(bytes) => {
                    let feature = mvt::Feature::parse(bytes).unwrap_or_default();
                    numbers += varints(&feature.geometry) + varints(&feature.tags);
                    records += 1;
                }
                LayerField::Key(_) | LayerField::Value(_) => records += 1,
                _ => {}
            }
        }
    }
    if records > MAX_RECORDS {
        Err(exceeded(MAX_RECORDS, "layers, features, keys and values"))
    } else if numbers / 2 > MAX_PARTS {
        Err(exceeded(MAX_PARTS, "vertices and attributes"))
    } else {
        Ok(())
    }
}

/// The named layers of a tile; all if none is named. An error says what is wrong with the tile.
pub(crate) fn decode<'t>(bytes: &'t [u8], layers: &[String], policy: &Policy) -> Result<Tile<'t>, String> {
    check_decodable(bytes)?;
    let tile = Tile::decode(bytes, policy).map_err(|fault| fault.to_string())?;
    Ok(tile.only(layers))
}

pub(crate) fn check_drawable(tile: &Tile<'_>) -> Result<(), String> {
    if Picture::least_bytes(tile) > MAX_PICTURE_BYTES {
        return Err(format!("its picture would be over the limit of {}", size(MAX_PICTURE_BYTES as u64)));
    }
    Ok(())
}
