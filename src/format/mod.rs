//! Tile formats: the decoders that turn a tile's bytes into features.

pub(crate) mod mvt;
