//! Tile formats: the decoders that turn a tile's decompressed bytes into features.
//!
//! MVT is read in place by the borrowing decoder in [`mvt`]. A tile of any other [`TileFormat`] is first rewritten in
//! MVT's encoding, without loss, by [`TileFormat::as_mvt`]. So every command has one reader and one fast path, and a
//! new format needs only one decoder that feeds `mvt::LayerEncoder`, as `mlt` does for MapLibre Tiles.
//!
//! A caller splits a tile with [`mvt::layers`], parses each layer into an [`mvt::Layer`], and asks that layer for one
//! [`mvt::Feature`] at a time. Values and geometries come out as the types of `base::feature`.
//!
//! The decoders repair nothing and skip nothing. What they do not understand is an error, because it might be content
//! that the hash would miss.

#[cfg(feature = "mlt")]
mod mlt;
pub(crate) mod mvt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum TileFormat {
    /// Mapbox Vector Tiles.
    Mvt,
    /// MapLibre Tiles.
    Mlt,
}

const WITHOUT_MLT: &str = "the tile type is MLT, and this tilegate was built without its `mlt` feature";

impl TileFormat {
    /// Returns an error with the reason if this build of tilegate cannot read the format.
    pub fn ensure_supported(self) -> Result<(), &'static str> {
        if self == Self::Mlt && !cfg!(feature = "mlt") { Err(WITHOUT_MLT) } else { Ok(()) }
    }

    /// Returns a decompressed tile in MVT's encoding. An MVT tile is returned as it is. Any other tile is converted
    /// into `buffer`, and the result may have at most `max_bytes`.
    #[inline]
    #[cfg_attr(not(feature = "mlt"), allow(unused_variables, clippy::ptr_arg))]
    pub fn as_mvt<'a>(self, tile: &'a [u8], max_bytes: usize, buffer: &'a mut Vec<u8>) -> Result<&'a [u8], String> {
        match self {
            Self::Mvt => Ok(tile),
            #[cfg(feature = "mlt")]
            Self::Mlt => mlt::as_mvt(tile, max_bytes, buffer).map_err(|why| format!("cannot be decoded as MLT: {why}")),
            #[cfg(not(feature = "mlt"))]
            Self::Mlt => Err(WITHOUT_MLT.into()),
        }
    }
}
