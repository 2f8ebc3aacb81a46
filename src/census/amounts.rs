//! How much a layer holds, in integers that are equal on every platform.

use crate::canon::PlainStream;
use crate::feature::rings::double_area;
use crate::feature::{CommandId, Geometry};
use crate::support::stats::add;

/// A tile's width in the census's unit of length, whatever the layer's extent.
pub(crate) const TILE_WIDTH: u64 = 4096;
pub(crate) const TILE_AREA: u64 = TILE_WIDTH * TILE_WIDTH;
/// Each segment is measured to this fraction of a unit of its layer.
const LENGTH_STEPS: u128 = 16;

/// Geometry counts as it is stored, so the parts in a tile's buffer count too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amounts {
    pub features: u64,
    /// Of lines.
    pub length: u64,
    /// Of polygons, less their holes.
    pub area: u64,
}

impl Amounts {
    #[inline]
    pub fn add(&mut self, each: Self, tiles: u64) {
        add(&mut self.features, each.features, tiles);
        add(&mut self.length, each.length, tiles);
        add(&mut self.area, each.area, tiles);
    }
}

/// The length and area of one layer of a tile, in that layer's own units.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Measures {
    length_steps: u128,
    double_area: u128,
}

/// IEEE 754 fixes the result of each step, the square root too.
#[inline(always)]
fn segment_steps(step: [i64; 2]) -> u64 {
    let dx = step[0] as f64;
    let dy = step[1] as f64;
    ((dx * dx + dy * dy).sqrt() * LENGTH_STEPS as f64 + 0.5) as i64 as u64
}

impl Measures {
    #[inline]
    pub fn add_line(&mut self, geometry: &Geometry) {
        let mut cursor = [0; 2];
        for (command, points) in geometry.steps() {
            for &point in points {
                if command.id == CommandId::Line {
                    self.length_steps += u128::from(segment_steps([point[0] - cursor[0], point[1] - cursor[1]]));
                }
                cursor = point;
            }
        }
    }

    /// Viewers take the first ring's winding for the outer one's, so only the size of the sum counts.
    #[inline]
    pub fn add_polygon(&mut self, geometry: &Geometry) {
        let mut sum = 0_i128;
        let mut ring = 0..0;
        for (command, points) in geometry.steps() {
            if command.id == CommandId::Move && !points.is_empty() {
                sum = sum.wrapping_add(double_area(&geometry.points[ring.clone()]));
                ring.start = ring.end + points.len() - 1;
            }
            ring.end += points.len();
        }
        sum = sum.wrapping_add(double_area(&geometry.points[ring]));
        self.double_area = self.double_area.saturating_add(sum.unsigned_abs());
    }

    /// As [`Measures::add_line`], with no need to decode it first.
    #[inline(always)]
    pub fn add_plain_line(&mut self, stream: PlainStream<'_>) {
        let mut sum = 0;
        stream.each_step(|_, step| sum += segment_steps(step));
        self.length_steps += u128::from(sum);
    }

    /// As [`Measures::add_polygon`], with no need to decode it first.
    #[inline(always)]
    pub fn add_plain_polygon(&mut self, stream: PlainStream<'_>) {
        let mut sum = 0;
        stream.each_step(|[x, y], [dx, dy]| sum += i128::from(x) * i128::from(dy) - i128::from(y) * i128::from(dx));
        self.double_area = self.double_area.saturating_add(sum.unsigned_abs());
    }

    #[inline]
    pub fn amounts(self, features: u64, extent: u32) -> Amounts {
        let extent = u128::from(extent.max(1));
        let scaled = |raw: u128, factor: u64, divisor: u128| match raw {
            0 => 0,
            _ => u64::try_from(raw.saturating_mul(factor.into()) / divisor).unwrap_or(u64::MAX),
        };
        Amounts {
            features,
            length: scaled(self.length_steps, TILE_WIDTH, LENGTH_STEPS * extent),
            area: scaled(self.double_area, TILE_AREA, 2 * extent * extent),
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Measures;
    use crate::canon::{HashedFeature, Hasher, Observer};
    use crate::feature::Geometry;
    use crate::testing::pairs::tile_pair;

    struct BothWays;

    impl Observer for BothWays {
        fn feature(&mut self, feature: &HashedFeature<'_>) {
            let Some(stream) = feature.plain else { return };
            let mut plain = Measures::default();
            plain.add_plain_line(stream);
            plain.add_plain_polygon(stream);
            let mut geometry = Geometry::default();
            geometry.decode(feature.geometry).unwrap();
            let mut decoded = Measures::default();
            decoded.add_line(&geometry);
            decoded.add_polygon(&geometry);
            assert_eq!(plain, decoded);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(2000))]

        #[test]
        fn a_plain_stream_measures_as_its_decoded_geometry_does((tiles, policy) in tile_pair()) {
            Hasher::new(&policy).observed_tile(&tiles[1], &mut BothWays).unwrap();
        }
    }
}
