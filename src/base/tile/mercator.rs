//! Converts between degrees, metres and positions on the square Web Mercator map.

use std::f64::consts::PI;

const EQUATOR_METRES: f64 = 40_075_017.0;

/// A point on the map, as fractions of the map's width and height, measured from the north-west corner. A value
/// outside 0 to 1 is beyond the edge of the map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct MapPoint {
    pub x: f64,
    pub y: f64,
}

impl MapPoint {
    /// Converts from degrees. A latitude beyond a pole counts as the pole.
    pub fn at(longitude: f64, latitude: f64) -> Self {
        let northing = latitude.clamp(-90.0, 90.0).to_radians().tan().asinh();
        Self { x: longitude / 360.0 + 0.5, y: 0.5 - northing / (2.0 * PI) }
    }

    /// Converts from Web Mercator's own coordinates, which are metres east and north of 0°, 0°.
    #[cfg(feature = "remote")]
    pub fn of_metres(east: f64, north: f64) -> Self {
        Self { x: 0.5 + east / EQUATOR_METRES, y: 0.5 - north / EQUATOR_METRES }
    }

    /// Returns the longitude and the latitude in degrees.
    pub fn lon_lat(self) -> (f64, f64) {
        (self.x * 360.0 - 180.0, (PI * (1.0 - 2.0 * self.y)).sinh().atan().to_degrees())
    }

    /// Returns the fractional column and row at a zoom. A point beyond the edge of the map is moved to that edge.
    pub fn on_grid(self, z: u8) -> [f64; 2] {
        [self.x, self.y].map(|share| share.clamp(0.0, 1.0) * f64::from(z).exp2())
    }

    /// Returns the distance to another point, as a fraction of the map's width.
    pub fn distance(self, other: Self) -> f64 {
        (self.x - other.x).hypot(self.y - other.y)
    }

    /// Converts a distance from a fraction of the map's width to metres, at the latitude of this point.
    pub fn metres(self, distance: f64) -> f64 {
        let (_, latitude) = self.lon_lat();
        distance * EQUATOR_METRES * latitude.to_radians().cos()
    }
}

#[cfg(test)]
mod tests {
    use super::MapPoint;

    #[test]
    fn degrees_come_back_and_the_map_is_half_as_wide_at_60_degrees() {
        let oslo = MapPoint::at(10.75, 60.0);
        let (longitude, latitude) = oslo.lon_lat();
        assert!((longitude - 10.75).abs() < 1e-9 && (latitude - 60.0).abs() < 1e-9);
        assert_eq!(oslo.on_grid(10).map(f64::floor), [542.0, 297.0]);
        assert!((oslo.metres(1.0) - MapPoint::at(0.0, 0.0).metres(0.5)).abs() < 1e-3);
    }

    #[test]
    fn a_point_at_or_beyond_a_pole_is_on_that_edge_of_the_grid() {
        for latitude in [85.06, 90.0, 90.01, 180.0] {
            assert_eq!(MapPoint::at(-181.0, latitude).on_grid(3), [0.0, 0.0]);
            assert_eq!(MapPoint::at(181.0, -latitude).on_grid(3), [8.0, 8.0]);
        }
    }
}
