//! The figures of a key's numbers, from a histogram over their bits, which merges exactly.

use itertools::Itertools;
use rustc_hash::FxHashMap;

/// A bin holds the numbers that agree in sign, exponent and six more bits: they are within a 64th of each other.
const BITS_WITHIN_BIN: u32 = 46;
/// The percentages of [`Numbers::quantiles`].
pub(crate) const QUANTILES: [u8; 5] = [10, 25, 50, 75, 90];

/// Of finite numbers. An integer beyond 2^53 counts as the nearest double.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Numbers {
    pub count: u64,
    pub least: f64,
    pub greatest: f64,
    pub mean: f64,
    /// Each is the mean of its bin.
    pub quantiles: [f64; QUANTILES.len()],
    pub fullest_bin: NumberRange,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct NumberRange {
    pub count: u64,
    pub least: f64,
    pub greatest: f64,
}

#[derive(Clone, Copy, Debug)]
struct Bin {
    count: u64,
    /// Of the bits within the bin, so that no order of adding rounds otherwise than another.
    sum: u128,
    least_bits: u64,
    greatest_bits: u64,
}

impl Bin {
    const EMPTY: Self = Self { count: 0, sum: 0, least_bits: u64::MAX, greatest_bits: 0 };

    #[inline(always)]
    fn add(&mut self, other: Self) {
        self.count = self.count.saturating_add(other.count);
        self.sum = self.sum.saturating_add(other.sum);
        self.least_bits = self.least_bits.min(other.least_bits);
        self.greatest_bits = self.greatest_bits.max(other.greatest_bits);
    }

    fn range(&self) -> NumberRange {
        let [a, b] = [self.least_bits, self.greatest_bits].map(f64::from_bits);
        NumberRange { count: self.count, least: a.min(b), greatest: a.max(b) }
    }

    fn mean(&self) -> f64 {
        let start = self.least_bits >> BITS_WITHIN_BIN << BITS_WITHIN_BIN;
        let bits = start.saturating_add((self.sum / u128::from(self.count)) as u64);
        f64::from_bits(bits.clamp(self.least_bits, self.greatest_bits))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Histogram(FxHashMap<u32, Bin>);

impl Histogram {
    #[inline]
    pub fn add(&mut self, number: f64, count: u64) {
        if number.is_finite() && count > 0 {
            // Adding zero makes one number of 0 and -0.
            let bits = (number + 0.0).to_bits();
            let sum = u128::from(bits % (1 << BITS_WITHIN_BIN)) * u128::from(count);
            let bin = self.0.entry((bits >> BITS_WITHIN_BIN) as u32).or_insert(Bin::EMPTY);
            bin.add(Bin { count, sum, least_bits: bits, greatest_bits: bits });
        }
    }

    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(index, bin)| self.0.entry(index).or_insert(Bin::EMPTY).add(bin));
    }

    /// `None` if it holds no number.
    pub fn into_numbers(self) -> Option<Numbers> {
        let bins = self.0.into_values().sorted_by(|a, b| a.mean().total_cmp(&b.mean())).collect_vec();
        let count = bins.iter().fold(0, |sum: u64, bin| sum.saturating_add(bin.count));
        let quantile = |percent: u8| {
            let mut left = (u128::from(count) * u128::from(percent)).div_ceil(100) as u64;
            let reaches_it = |bin: &&Bin| {
                left = left.saturating_sub(bin.count);
                left == 0
            };
            bins.iter().find(reaches_it).map_or(0.0, Bin::mean)
        };
        let least = bins.first()?.range().least;
        let greatest = bins.last()?.range().greatest;
        let mean: f64 = bins.iter().map(|bin| bin.mean() * (bin.count as f64 / count as f64)).sum();
        Some(Numbers {
            count,
            least,
            greatest,
            mean: mean.clamp(least, greatest),
            quantiles: QUANTILES.map(quantile),
            fullest_bin: bins.iter().max_by_key(|bin| bin.count)?.range(),
        })
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::{Histogram, QUANTILES};

    fn histogram<'a>(numbers: impl Iterator<Item = &'a f64>) -> Histogram {
        let mut histogram = Histogram::default();
        numbers.for_each(|number| histogram.add(*number, 1));
        histogram
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(300))]

        #[test]
        fn figures_are_true_and_the_same_in_any_order(numbers in vec(-1e6..1e9, 1..200), cut in 0..200_usize) {
            let figures = histogram(numbers.iter()).into_numbers().unwrap();
            let mut merged = histogram(numbers.iter().skip(cut).rev());
            merged.merge(histogram(numbers.iter().take(cut)));
            prop_assert_eq!(merged.into_numbers(), Some(figures));

            let sorted = numbers.iter().copied().sorted_by(f64::total_cmp).collect_vec();
            prop_assert_eq!([figures.least, figures.greatest], [sorted[0], sorted[sorted.len() - 1]]);
            prop_assert!((figures.mean - sorted.iter().sum::<f64>() / sorted.len() as f64).abs() < 1e-3);
            for (percent, quantile) in QUANTILES.into_iter().zip(figures.quantiles) {
                let exact = sorted[(sorted.len() * usize::from(percent)).div_ceil(100) - 1];
                prop_assert!((quantile - exact).abs() <= exact.abs() / 64.0);
            }
        }
    }
}
