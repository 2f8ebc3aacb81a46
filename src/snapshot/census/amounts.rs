//! Measures of how much a layer contains. They are integers, so they are equal on every platform.

use crate::base::support::sides::Sides;
use crate::base::support::stats::add;

/// The width of a tile in census units. It does not depend on the layer's extent.
pub(crate) const TILE_WIDTH: u64 = 4096;
pub(crate) const TILE_AREA: u64 = TILE_WIDTH * TILE_WIDTH;

/// The count and the size of some features. `features` includes the features in the tiles' buffers. The other fields
/// measure only what lies inside the tiles.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Amounts {
    pub features: u64,
    /// The length of lines.
    pub length: u64,
    /// The area of polygons, without their holes.
    pub area: u64,
    /// The number of line segments that are at least three quarters of a tile long.
    pub long_segments: u64,
    /// The number of points in point features.
    pub points: u64,
}

/// A figure of [`Amounts`] that stays the same however features are merged, split or buffered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dimension {
    Points,
    Length,
    Area,
}

impl Dimension {
    pub const ALL: [Self; 3] = [Self::Points, Self::Length, Self::Area];

    /// Returns roughly the smallest amount that can be seen: one point, or one pixel of a tile that is drawn 512 pixels
    /// wide.
    pub fn pixel(self) -> u64 {
        match self {
            Self::Points => 1,
            Self::Length => TILE_WIDTH / 512,
            Self::Area => TILE_AREA / (512 * 512),
        }
    }
}

impl Amounts {
    /// Adds the amounts `each` once for each of `tiles` tiles. The sums saturate.
    #[inline]
    pub fn add(&mut self, each: Self, tiles: u64) {
        add(&mut self.features, each.features, tiles);
        add(&mut self.length, each.length, tiles);
        add(&mut self.area, each.area, tiles);
        add(&mut self.long_segments, each.long_segments, tiles);
        add(&mut self.points, each.points, tiles);
    }

    /// Returns by how much each figure exceeds that of `other`, or zero where it does not.
    pub fn beyond(self, other: Self) -> Self {
        Self {
            features: self.features.saturating_sub(other.features),
            length: self.length.saturating_sub(other.length),
            area: self.area.saturating_sub(other.area),
            long_segments: self.long_segments.saturating_sub(other.long_segments),
            points: self.points.saturating_sub(other.points),
        }
    }

    pub fn of(self, dimension: Dimension) -> u64 {
        match dimension {
            Dimension::Points => self.points,
            Dimension::Length => self.length,
            Dimension::Area => self.area,
        }
    }

    /// Whether any point, length or area lies inside the tiles.
    pub fn has_size(self) -> bool {
        Dimension::ALL.into_iter().any(|dimension| self.of(dimension) > 0)
    }

    /// Returns whether the points, the length or the area decreased. If neither side has any of those, it returns
    /// whether the number of features decreased.
    pub fn fell(amounts: Sides<Self>) -> bool {
        let fall = amounts.old.beyond(amounts.new);
        if amounts.into_iter().any(Self::has_size) { fall.has_size() } else { fall.features > 0 }
    }

    /// Returns the amounts that the same features would have in tiles that are `levels` zooms higher.
    pub fn zoomed_in(self, levels: u8) -> Self {
        let factor = 2_u64.saturating_pow(levels.into());
        let area = self.area.saturating_mul(factor).saturating_mul(factor);
        Self { length: self.length.saturating_mul(factor), area, ..self }
    }

    /// Returns all figures except the number of features, in their stored order and without trailing zeros.
    pub(super) fn stored_sizes(self) -> Vec<u64> {
        let mut sizes = vec![self.length, self.area, self.long_segments, self.points];
        while sizes.pop_if(|size| *size == 0).is_some() {}
        sizes
    }

    /// Parses the figures that [`Amounts::stored_sizes`] returns. Missing figures are zero.
    pub(super) fn parse<'a>(features: u64, mut sizes: impl Iterator<Item = &'a str>) -> Option<Self> {
        let mut next = || sizes.next().map_or(Ok(0), str::parse).ok();
        Some(Self { features, length: next()?, area: next()?, long_segments: next()?, points: next()? })
    }
}
