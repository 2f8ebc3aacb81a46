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
    /// Returns west, south, east and north, in that order.
    pub fn edges(self) -> [f64; 4] {
        [self.west, self.south, self.east, self.north]
    }

    /// Returns the smallest box that contains both boxes. Neither may cross the antimeridian.
    pub fn hull(self, other: Self) -> Self {
        Self {
            west: self.west.min(other.west),
            south: self.south.min(other.south),
            east: self.east.max(other.east),
            north: self.north.max(other.north),
        }
    }

    /// Returns an explanation of the fault if these bounds cross the antimeridian. MapLibre does not support that in
    /// declared bounds: it uses the smaller longitude as the west edge, and so requests the opposite region.
    pub fn antimeridian_fault(self) -> Option<String> {
        let Self { west, east, .. } = self;
        (west > east).then(|| {
            format!(
                "have west greater than east, so MapLibre shows the opposite region, from {east} to {west}; \
                 to cross the antimeridian, declare -180 to 180"
            )
        })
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
