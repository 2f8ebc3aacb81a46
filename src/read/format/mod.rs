//! Tile formats: the decoders that turn a tile's bytes into features.
//!
//! MVT is read in place, by a borrowing decoder. Any other format is decoded to features, which are then written in
//! MVT's encoding without loss. So every command has one reader and one fast path, and a new format is one decoder.

#[cfg(feature = "mlt")]
mod mlt;
pub(crate) mod mvt;

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TileFormat {
    /// Mapbox Vector Tiles.
    Mvt,
    /// MapLibre Tiles.
    Mlt,
}

impl fmt::Display for TileFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mvt => "MVT",
            Self::Mlt => "MLT",
        })
    }
}

const WITHOUT_MLT: &str = "the tile type is MLT, and this tilegate was built without its `mlt` feature";

impl TileFormat {
    /// An error says why this build cannot read the format.
    pub fn ensure_supported(self) -> Result<(), &'static str> {
        if self == Self::Mlt && !cfg!(feature = "mlt") { Err(WITHOUT_MLT) } else { Ok(()) }
    }

    /// A decompressed tile in MVT's encoding, of at most `max_bytes`. It is written to `buffer` unless it is MVT.
    #[inline]
    pub fn as_mvt<'a>(self, tile: &'a [u8], max_bytes: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8], String> {
        match self {
            Self::Mvt => Ok(tile),
            Self::Mlt => {
                buffer.clear();
                encode_mlt(tile, max_bytes, buffer)?;
                Ok(buffer)
            }
        }
    }
}

#[cfg(feature = "mlt")]
fn encode_mlt(tile: &[u8], max_bytes: usize, out: &mut Vec<u8>) -> Result<(), String> {
    let mut encode = || {
        for layer in mlt::layers(tile, max_bytes as u32)? {
            let mut encoder = mvt::LayerEncoder::new(layer.name(), layer.extent());
            layer.each_feature(|feature| {
                encoder.add(feature)?;
                let fits = out.len() + encoder.size() <= max_bytes;
                if fits { Ok(()) } else { Err(format!("the tile decodes to over {} MiB", max_bytes >> 20)) }
            })?;
            encoder.finish(out);
        }
        Ok(())
    };
    encode().map_err(|cause: String| format!("cannot be decoded as MLT: {cause}"))
}

#[cfg(not(feature = "mlt"))]
fn encode_mlt(_: &[u8], _: usize, _: &mut Vec<u8>) -> Result<(), String> {
    Err(WITHOUT_MLT.into())
}
