//! Measures in which direction a layer's lines run. Unlike a hash, this measure still works after small changes to
//! the coordinates.
//!
//! Each line has a *heading*, which is the vector from its start to its end. Reversing the line negates its heading, so
//! the sum of all headings changes. Moving the ends of a line changes that sum too, so each line also has an *axis*. An
//! axis is three figures that a move changes at least as much as the heading, and that a reversal does not change at
//! all. If the sum of the headings changed far more than the sum of the axes, some lines were reversed.
//!
//! In a single sum, lines in opposite directions would cancel each other. There are therefore several sums, in which
//! features and tiles have different weights. A second set of sums also weights each line by its position, which
//! separates the two sides of a divided road.

use std::array::from_fn;

use super::measure::nearest;
use crate::base::feature::Point;
use crate::base::support::sides::Sides;
use crate::base::tile::Ids;
use crate::snapshot::canon::Mark;

/// The features of a layer are divided into this many groups, by a hash of everything except their coordinates.
pub(super) const GROUPS: usize = 4;
/// Each group has two sums, in which the tiles have different weights.
const SUMS: usize = 2 * GROUPS;
/// A line has two figures for its heading, and then three for its axis.
const FIGURES: usize = 5;
/// The weight of a position rises and falls along x and y with these periods, in census units.
const PERIODS: [f64; 2] = [509.0, 701.0];

/// To show a reversal, the headings must change more than this many times as much as the axes.
const MIN_RATIO: f64 = 5.0;
/// The headings must exceed that limit by this margin, which is about the effect of reversing a line of two pixels.
const MIN_CHANGE: f64 = 256.0;

/// The summed figures of some lines. The first array is unweighted, and the second is weighted by each line's position.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct LineSums([[i64; FIGURES]; 2]);

/// A triangle wave with period 1. It is -0.5 at each integer, and 0.5 halfway between two integers.
#[inline(always)]
fn wave(position: f64) -> f64 {
    2.0 * (position - nearest(position) as f64).abs() - 0.5
}

impl LineSums {
    /// Adds one line. A closed line ends where it starts, so its heading is made from its area and winding direction.
    /// `scale` converts the layer's unit of length to census units.
    #[inline(always)]
    pub fn add_line(&mut self, first: Point, last: Point, double_area: i64, scale: f64) {
        let [dx, dy] = if first == last {
            [(double_area as f64).abs().sqrt().copysign(double_area as f64) * scale, 0.0]
        } else {
            [0, 1].map(|axis| (last[axis] - first[axis]) as f64 * scale)
        };
        let length = (dx * dx + dy * dy).sqrt();
        if length == 0.0 {
            return;
        }
        // The axis is the heading with its angle doubled, followed by the length. A reversal turns the heading by 180
        // degrees, and so turns the axis by a full circle.
        let inverse = 1.0 / length;
        let figures = [dx, dy, (dx * dx - dy * dy) * inverse, 2.0 * dx * dy * inverse, length];
        let [x, y] = [0, 1].map(|axis| wave((first[axis] + last[axis]) as f64 * scale * (0.5 / PERIODS[axis])));
        for (sums, weight) in self.0.iter_mut().zip([1.0, x + y]) {
            for (sum, figure) in sums.iter_mut().zip(figures) {
                *sum = sum.wrapping_add(nearest(figure * weight));
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, other: &Self, weight: i64) {
        for (sum, figure) in self.0.as_flattened_mut().iter_mut().zip(other.0.as_flattened()) {
            *sum = sum.wrapping_add(figure.wrapping_mul(weight));
        }
    }
}

/// The weight of some tiles in each sum. The weights of the parts of a run add up to the weight of the whole run.
#[derive(Clone, Copy)]
pub(super) struct TileWeights([i32; SUMS]);

impl TileWeights {
    /// Returns the weights of a run of tiles, which are `level(end) - level(start)`.
    ///
    /// In each sum, every second id has a pseudo-random level of 8 to 15, positive or negative, and the ids between
    /// them have level 0. The weight of a single tile is therefore never 0.
    pub fn of(ids: &Ids) -> Self {
        let level = |id: u64, sum: usize| {
            let bits = (Mark::mix(id, 0).0 >> (8 * sum)) as i32;
            let sign = if bits & 8 == 0 { 1 } else { -1 };
            if (id % 2) as usize == sum / GROUPS { sign * (8 + (bits & 7)) } else { 0 }
        };
        Self(from_fn(|sum| level(ids.end, sum) - level(ids.start, sum)))
    }

    pub fn add(&mut self, other: Self) {
        self.0 = from_fn(|sum| self.0[sum].wrapping_add(other.0[sum]));
    }
}

/// The sums over all the lines of a layer at one zoom.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Headings([LineSums; SUMS]);

impl Headings {
    pub(super) fn add_tiles(&mut self, groups: &[LineSums; GROUPS], weights: TileWeights) {
        for (index, sum) in self.0.iter_mut().enumerate() {
            sum.add(&groups[index % GROUPS], weights.0[index].into());
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (sum, more) in self.0.iter_mut().zip(&other.0) {
            sum.add(more, 1);
        }
    }

    pub(super) fn figures(&self) -> impl Iterator<Item = &i64> {
        self.0.iter().flat_map(|sum| sum.0.as_flattened())
    }

    pub(super) fn figures_mut(&mut self) -> impl Iterator<Item = &mut i64> {
        self.0.iter_mut().flat_map(|sum| sum.0.as_flattened_mut())
    }

    /// Returns whether some lines were reversed. The features of the two sides must differ only in their coordinates.
    pub fn show_reversal(sides: Sides<&Self>) -> bool {
        (0..2).any(|set| Self::set_shows_reversal(sides, set))
    }

    /// Tests one set of sums. Set 0 is unweighted, and set 1 is weighted by position.
    fn set_shows_reversal(sides: Sides<&Self>, set: usize) -> bool {
        let mut squares = [0.0; FIGURES];
        for (old, new) in sides.old.0.iter().zip(&sides.new.0) {
            for (index, square) in squares.iter_mut().enumerate() {
                let change = new.0[set][index].wrapping_sub(old.0[set][index]) as f64;
                *square += change * change;
            }
        }
        let [headings, axes] = [&squares[..2], &squares[2..]].map(|part| part.iter().sum::<f64>().sqrt());
        headings > MIN_RATIO * axes + MIN_CHANGE
    }
}
