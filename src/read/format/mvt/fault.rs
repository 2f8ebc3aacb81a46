//! The errors that say why a tile cannot be decoded, and where in the tile the problem is.

use std::fmt;

use crate::base::support::text::quoted;

/// What is wrong with a tile's bytes.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub(crate) enum Cause {
    #[error("broken protobuf")]
    Protobuf,
    #[error("unknown field {0}, or the wrong wire type for it (MVT 2.1, vector_tile.proto)")]
    Field(u32),
    #[error("a value has unknown field {0}, or the wrong wire type for it (MVT 2.1, 4.1)")]
    ValueField(u32),
    #[error("`tags` or `geometry` is not packed (MVT 2.1, vector_tile.proto)")]
    Unpacked,
    #[error("a 32-bit field holds a larger number")]
    Overflow,
    #[error("`tags` has a key without a value (MVT 2.1, 4.4)")]
    OddTags,
    #[error("a tag index is outside the layer's keys or values (MVT 2.1, 4.4)")]
    TagIndex,
    #[error("unknown geometry command {0} (MVT 2.1, 4.3.1)")]
    Command(u32),
    #[error("the geometry is truncated (MVT 2.1, 4.3.2)")]
    Truncated,
}

/// A [`Cause`], with the name of the layer and the index of the feature if they are known.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fault {
    pub layer: Option<String>,
    pub feature: Option<usize>,
    pub cause: Cause,
}

impl From<Cause> for Fault {
    fn from(cause: Cause) -> Self {
        Self { layer: None, feature: None, cause }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.layer, self.feature) {
            (Some(layer), Some(feature)) => write!(f, "layer {}, feature {feature}: {}", quoted(layer), self.cause),
            (Some(layer), None) => write!(f, "layer {}: {}", quoted(layer), self.cause),
            (None, _) => self.cause.fmt(f),
        }
    }
}
