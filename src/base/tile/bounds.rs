//! A box on the globe.

use std::str::FromStr;

/// A box in degrees. If west is greater than east, the box crosses the antimeridian.
///
/// Parsing checks that the box lies on the globe. A box that an archive declares may be empty or impossible.
#[derive(Clone, Copy, Debug, PartialEq, derive_more::Display)]
#[display("{west},{south},{east},{north}")]
pub(crate) struct Bounds {
    pub west: f64,
    pub south: f64,
    pub east: f64,
    pub north: f64,
}

impl Bounds {
    /// West, south, east and north.
    pub fn edges(self) -> [f64; 4] {
        [self.west, self.south, self.east, self.north]
    }
}

impl FromStr for Bounds {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Option<Vec<f64>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
        if let Some(&[west, south, east, north]) = numbers.as_deref() {
            let longitudes_are_valid = west.abs() <= 180.0 && east.abs() <= 180.0;
            let latitudes_are_valid = -90.0 <= south && south <= north && north <= 90.0;
            if longitudes_are_valid && latitudes_are_valid {
                return Ok(Self { west, south, east, north });
            }
        }
        Err("expected WEST,SOUTH,EAST,NORTH in degrees, with south not above north".into())
    }
}
