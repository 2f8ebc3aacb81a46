//! The units of a picture.

/// The side of a tile in a picture's units, whatever its extent.
pub(crate) const SIDE: f64 = 4096.0;

/// How many of a layer's units make one unit of the picture.
pub(crate) fn unit(extent: u32) -> f64 {
    f64::from(extent.max(1)) / SIDE
}
